"""docs/organizations.md, followed against moto. `make test-organization` runs this."""

import ast
import json
import re

from harness import LABEL, added_tags, marked
from harness.billed import organization_of, whole_bill
from harness.iam import assert_divides, managed_policy
from harness.program import CHECKOUT

MANAGEMENT = "123456789012"
CALLER = f"arn:aws:iam::{MANAGEMENT}:role/ekstagd-pod"
EXAMPLE = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs/organizations.md").read_text(), re.S)[1]


def make_organization(organizations):
    """A unit with four accounts, of which one is in a unit below it; and an account outside."""
    def add_account(name, parent):
        created = organizations.create_account(AccountName=name, Email=f"{name}@example.com")["CreateAccountStatus"]
        if parent != root:
            organizations.move_account(AccountId=created["AccountId"], SourceParentId=root, DestinationParentId=parent)
        return created["AccountId"]

    def add_unit(name, parent):
        return organizations.create_organizational_unit(Name=name, ParentId=parent)["OrganizationalUnit"]["Id"]

    organizations.create_organization(FeatureSet="ALL")
    root = organizations.list_roots()["Roots"][0]["Id"]
    prod = add_unit("prod", root)
    nested = add_unit("nested", prod)
    parents = [prod, prod, nested, prod, root]
    return prod, [add_account(f"a{number}", parent) for number, parent in enumerate(parents)]


def test_a_stack_set_and_the_example_tag_three_accounts(moto, ekstagd):
    unit, accounts = make_organization(moto.client("organizations"))
    *served, excluded, outside = accounts
    config = ekstagd.write("org.yaml", EXAMPLE.replace("ou-ab12-prod1234", unit).replace("444455556666", excluded))
    template = ekstagd.run("iam-policy", "-c", config, "--output", "cloudformation").stdout

    cloudformation = moto.client("cloudformation")
    common = {"TemplateBody": template, "Capabilities": ["CAPABILITY_NAMED_IAM"],
              "Parameters": [{"ParameterKey": "CallerArn", "ParameterValue": CALLER}]}
    cloudformation.create_stack_set(StackSetName="ekstagd", PermissionModel="SERVICE_MANAGED", **common)
    cloudformation.create_stack_instances(StackSetName="ekstagd", Regions=["eu-west-1"],
                                          DeploymentTargets={"OrganizationalUnitIds": [unit]})
    cloudformation.create_stack(StackName="ekstagd", **common)

    # moto lets anyone assume any role, even one that is absent, so the roles are read back.
    printed, = json.loads(template)["Resources"]["Role"]["Properties"]["Policies"]
    for account in (MANAGEMENT, *served):
        iam = moto.account(account).client("iam")
        assert CALLER in json.dumps(iam.get_role(RoleName="ekstagd")["Role"]["AssumeRolePolicyDocument"])
        stored = iam.get_role_policy(RoleName="ekstagd", PolicyName="ekstagd")["PolicyDocument"]
        assert str(stored) == str(printed["PolicyDocument"])  # moto keeps it as Python prints it

    places = [(served[0], "eu-west-1", "one"), (served[1], "us-east-1", "two"), (served[2], "eu-west-1", "three"),
              (served[0], "eu-west-1", "sandbox-1"), (excluded, "eu-west-1", "one"), (outside, "eu-west-1", "one")]
    groups = [moto.account(account, region).add_nodegroup(cluster, "web", labels={"env": account})
              for account, region, cluster in places]
    ekstagd.run("apply", "-c", config)
    assert list(map(added_tags, groups)) == [*(marked({LABEL + "env": account}) for account in served), {}, {}, {}]


def test_the_whole_bill_in_six_regions_takes_a_managed_policy(moto, ekstagd):
    config = ekstagd.config(**whole_bill(**organization_of("*")))
    moto.client("cloudformation").create_stack(
        StackName="ekstagd", TemplateBody=ekstagd.run("iam-policy", "-c", config, "--output", "cloudformation").stdout,
        Capabilities=["CAPABILITY_NAMED_IAM"], Parameters=[{"ParameterKey": "CallerArn", "ParameterValue": CALLER}])
    iam = moto.client("iam")
    inline = ast.literal_eval(str(iam.get_role_policy(RoleName="ekstagd", PolicyName="ekstagd")["PolicyDocument"]))
    attached, = iam.list_attached_role_policies(RoleName="ekstagd")["AttachedPolicies"]
    assert_divides([inline, managed_policy(iam, attached["PolicyArn"])],
                   ekstagd.run("iam-policy", "-c", config).json()["roles"][0]["policy"])
