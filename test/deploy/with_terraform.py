"""The Terraform module, applied to moto. `make test-terraform` runs this."""

import json
from pathlib import Path

import pytest

from harness.billed import whole_bill
from harness.iam import assert_divides, managed_policy
from harness.program import CHECKOUT
from standin import Reply
from test_forwarding import PATTERNS, check_an_event_lands
from tools import need, run

MODULE = CHECKOUT / "deploy/terraform"
ISSUER = "oidc.eks.eu-west-1.amazonaws.com/id/EXAMPLE"
PROVIDER = f"arn:aws:iam::123456789012:oidc-provider/{ISSUER}"


class Terraform:
    """A root module that calls ours. All that it asks of AWS goes to `environment`'s loopback endpoints."""

    def __init__(self, directory, environment):
        self._program = Path(need("terraform"))
        self._directory = directory
        self.environment = {**environment, "HOME": str(directory), "CHECKPOINT_DISABLE": "1"}

    def run(self, *arguments, status=0):
        return run(self._program, *arguments, "-no-color", status=status, env=self.environment, cwd=self._directory)

    def apply(self, status=0, **variables):
        """The variables go by a file, so that nothing in them is taken for a template."""
        (self._directory / "variables.json").write_text(json.dumps(variables))
        arguments = {name: f'${{jsondecode(file("variables.json")).{name}}}' for name in variables}
        (self._directory / "main.tf.json").write_text(json.dumps({
            "module": {"ekstagd": {"source": str(MODULE), **arguments}},
            "output": {"module": {"value": "${module.ekstagd}"}}}))
        self.run("init", f"-plugin-dir={self._program.parents[1] / 'plugins'}")
        return self.run("apply", "-auto-approve", status=status)

    def outputs(self):
        return json.loads(self.run("output", "-json").stdout)["module"]["value"]


@pytest.fixture
def terraform(moto, tmp_path):
    return Terraform(tmp_path, moto.environment())


def role_of(moto, terraform):
    """Its trust policy's one statement, and its policy."""
    iam, name = moto.client("iam"), terraform.outputs()["role_arn"].rpartition("/")[2]
    trust, = iam.get_role(RoleName=name)["Role"]["AssumeRolePolicyDocument"]["Statement"]
    return trust, iam.get_role_policy(RoleName=name, PolicyName="ekstagd")["PolicyDocument"]


def test_it_is_formatted(terraform):
    run(need("terraform"), "fmt", "-check", "-diff", MODULE, env=terraform.environment)


def test_irsa(moto, terraform, ekstagd):
    printed = ekstagd.run("iam-policy", "-c", ekstagd.config(defaults={"extra_tags": {"a*": "1"}}))
    terraform.apply(policy=printed.stdout, oidc_provider_arn=PROVIDER, namespace="tools")
    trust, policy = role_of(moto, terraform)
    assert policy == printed.json()
    assert (trust["Principal"], trust["Action"]) == ({"Federated": PROVIDER}, "sts:AssumeRoleWithWebIdentity")
    assert trust["Condition"] == {"StringEquals": {f"{ISSUER}:aud": "sts.amazonaws.com",
                                                   f"{ISSUER}:sub": "system:serviceaccount:tools:ekstagd"}}
    terraform.run("plan", "-detailed-exitcode")


def test_a_long_policy_takes_as_many_managed_ones_as_it_needs(moto, terraform, ekstagd):
    iam, counts = moto.client("iam"), []
    for count in 1, 18, 2:
        clusters = [f"cluster-{number}" for number in range(count)]
        printed = ekstagd.run("iam-policy", "-c", ekstagd.config(**whole_bill(clusters=clusters)))
        terraform.apply(policy=printed.stdout, oidc_provider_arn=PROVIDER)
        attached = iam.list_attached_role_policies(RoleName="ekstagd-pod")["AttachedPolicies"]
        attached.sort(key=lambda each: int(each["PolicyName"].removeprefix("ekstagd-pod-")))
        assert_divides([role_of(moto, terraform)[1], *(managed_policy(iam, each["PolicyArn"]) for each in attached)],
                       printed.json())
        assert len(iam.list_policies(Scope="Local")["Policies"]) == len(attached)
        counts.append(len(attached))
    assert counts[0] == counts[2] == 1 and counts[1] > 5
    terraform.run("plan", "-detailed-exitcode")


def test_pod_identity_for_a_caller_that_assumes_roles(moto, aws, terraform, ekstagd):
    def associate(exchange):
        """moto has no Pod Identity."""
        if exchange.call.method == "POST":
            association.update(json.loads(exchange.call.body), associationId="a-1", associationArn="arn:aws:eks:::a")
        exchange.send(Reply(json.dumps({"association": association}).encode(), content_type="application/json"))

    association = {"clusterName": "hub"}
    aws.inject(associate, when=lambda call: call.path.startswith("/clusters/hub/pod-identity-associations"))
    terraform.environment.update(aws.identity.environment(), AWS_ENDPOINT_URL_EKS=aws.url)
    targets = [{"clusters": ["*"], "role_arn": "arn:aws:iam::444455556666:role/ekstagd"}]
    printed = ekstagd.run("iam-policy", "-c", ekstagd.config(clusters=None, targets=targets))
    terraform.apply(policy=printed.stdout, cluster_name="hub")

    trust, policy = role_of(moto, terraform)
    assert policy == printed.json()["callers"][0]["policy"]
    assert trust["Principal"] == {"Service": "pods.eks.amazonaws.com"}
    assert sorted(trust["Action"]) == ["sts:AssumeRole", "sts:TagSession"]
    assert [association[name] for name in ("namespace", "serviceAccount", "roleArn")] == [
        "kube-system", "ekstagd", terraform.outputs()["role_arn"]]


def test_an_event_passes_through_the_rules_and_the_queue(moto, terraform, ekstagd):
    printed = ekstagd.run("iam-policy", "--cluster", "prod")
    terraform.apply(policy=printed.stdout, oidc_provider_arn=PROVIDER, queue=True)
    url = terraform.outputs()["queue_url"]
    rules = moto.client("events").list_rules()["Rules"]
    assert {rule["Name"].removeprefix("ekstagd-"): json.loads(rule["EventPattern"]) for rule in rules} == PATTERNS

    # moto delivers whatever the queue's policy says.
    attributes = moto.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    statement, = json.loads(attributes["Policy"])["Statement"]
    assert sorted(statement["Condition"]["ArnEquals"]["aws:SourceArn"]) == sorted(rule["Arn"] for rule in rules)
    check_an_event_lands(moto, ekstagd, url)


@pytest.mark.parametrize("variables, message", [
    ({}, "Set exactly one of"),
    ({"cluster_name": "hub", "policy": "policy.json"}, "must be the output of"),
])
def test_a_mistake_makes_nothing(moto, terraform, ekstagd, variables, message):
    policy = ekstagd.run("iam-policy", "--cluster", "prod").stdout
    assert message in terraform.apply(status=1, **{"policy": policy, **variables}).stderr
    assert moto.client("iam").list_roles()["Roles"] == []


def test_access_entries(moto, aws, terraform, ekstagd):
    def answer(exchange):
        """moto has no access entries."""
        cluster = exchange.call.path.split("/")[2]
        if exchange.call.method == "POST":
            entries[cluster] = {**json.loads(exchange.call.body), "clusterName": cluster}
        exchange.send(Reply(json.dumps({"accessEntry": entries[cluster]}).encode(), content_type="application/json"))

    entries = {}
    aws.inject(answer, when=lambda call: "/access-entries" in call.path)
    terraform.environment.update(aws.identity.environment(), AWS_ENDPOINT_URL_EKS=aws.url)
    example = CHECKOUT / "conf/examples/namespace-labels.yaml"
    terraform.apply(policy=ekstagd.run("iam-policy", "-c", example).stdout, oidc_provider_arn=PROVIDER,
                    read_labels_in=["prod", "dev"])
    bound = ekstagd.run("iam-policy", "-c", example, "--output", "kubernetes").stdout.split()[-1]
    assert {cluster: (entry["principalArn"], entry["kubernetesGroups"]) for cluster, entry in entries.items()} == \
        dict.fromkeys(["prod", "dev"], (terraform.outputs()["role_arn"], [bound]))
