"""`doctor`: what AWS allows, found out without a write."""

import pytest

from harness import MARKER
from harness.billed import Watched, add_mixed_cluster, cluster_rule
from harness.iam import policy_for, record_requests
from standin import ACCOUNT, REGION, faults, make_certificate
from standin.kubernetes import ApiServer, point_at
from standin.services.ec2 import tags_of
from standin.workloads import Workloads

LAUNCH = {"propagate_at_launch": True}
EC2_TYPES = ["instances", "volumes", "persistent_volumes", "snapshots"]
BILL = {"defaults": {"labels": True, "hints": True, "extra_tags": {"Team": {"value": "ml", **LAUNCH}},
                     "running": [*EC2_TYPES, "load_balancers", "log_groups"]},
        "groups": [{"match": {"kind": kind}} for kind in ("self-managed", "auto-mode", "karpenter", "cluster")]}
NODES = {"defaults": {"extra_tags": {"Team": {"value": "ml", **LAUNCH}}, "running": ["instances"]}}
BILLING = "ce:ListCostAllocationTags"


class Checks(list):
    def of(self, action, **fields):
        return [each for each in self if each["action"] == action and fields.items() <= each.items()]

    def statuses(self, action, **fields):
        return {each["status"] for each in self.of(action, **fields)}

    def failed(self):
        return {each["action"] for each in self if each["status"] == "failed"}


@pytest.fixture
def doctor(aws, ekstagd):
    def run(*args, status=0, env=None, **settings):
        first = len(aws.calls)
        checks = Checks(ekstagd.run("doctor", "-c", ekstagd.config(**settings), "--output", "json", *args,
                                    status=status, env=env).json()["checks"])
        assert all(call.params.get("DryRun") == "true" for call in aws.calls[first:] if call.is_write)
        assert all(bool(each["remedy"]) == (each["status"] != "ok") for each in checks)
        assert bool(checks.failed()) == bool(status)
        return checks
    return run


@pytest.fixture
def node(aws):
    return aws.add_nodegroup("prod", "gpu").asg.launch()[0]


def test_under_the_printed_policy_nothing_fails_and_every_action_has_a_check(aws, ekstagd, doctor):
    watched = Watched(*(each for resources in add_mixed_cluster(aws.region()).values() for each in resources))
    record = record_requests(aws)
    record.policy = policy_for(ekstagd, BILL)
    checks = doctor(**BILL)
    watched.check({})
    assert all(checks.of(action) for action in record.policy.actions())
    assert f"arn:aws:iam::{ACCOUNT}:user/" in checks.of("credentials", status="ok")[0]["message"]
    assert {(each["kind"], each["type"]) for each in checks.of("ec2:CreateTags", status="ok")} == {
        *((kind, part) for kind in ("managed", "self-managed", "auto-mode", "karpenter") for part in EC2_TYPES[:2]),
        *(("cluster", part) for part in EC2_TYPES[2:])}
    assert {frozenset(tag["Key"] for tag in tags_of(call)) for call in aws.writes()} == {frozenset(["Team", MARKER])}
    assert checks.statuses("ec2:DeleteTags", type="snapshots") == {"unproven"}
    for action in "autoscaling:CreateOrUpdateTags", "elasticloadbalancing:AddTags", "logs:TagResource", BILLING:
        assert checks.statuses(action) == {"unproven"}

    ekstagd.apply(**BILL)
    aws.region().asgs["workers-prod"].launch()
    checks = doctor(**BILL)
    assert checks.statuses("ec2:DeleteTags") == checks.statuses("ec2:CreateTags") == {"ok"}
    assert {each["status"] for each in checks if each["action"].startswith("assumption:")} == {"ok"}
    assert checks.of("assumption:inherited_marker")


@pytest.mark.parametrize("action", [
    "eks:ListClusters", "ec2:DescribeInstanceTypes",
    "eks:ListNodegroups", "eks:DescribeNodegroup", "eks:DescribeCluster", "autoscaling:DescribeAutoScalingGroups",
    "ec2:DescribeInstances", "ec2:DescribeVolumes", "ec2:DescribeSnapshots", "ec2:DescribeLaunchTemplateVersions",
    "elasticloadbalancing:DescribeTags", "logs:ListTagsForResource", "ec2:CreateTags", "ec2:DeleteTags"])
def test_a_denial_fails_its_own_action_alone(aws, doctor, action):
    add_mixed_cluster(aws.region())
    aws.region().asgs["workers-prod"].use_template(aws.region().add_launch_template("workers"))
    aws.inject(faults.error("AccessDenied"), action=action.split(":")[1])
    checks = doctor(**BILL, status=1)
    assert checks.failed() == {action} and "ok" not in checks.statuses(action)
    assert "iam-policy" in checks.of(action, status="failed")[0]["remedy"]


@pytest.mark.parametrize("action", ["ec2:DescribeVolumes", "ec2:DescribeLaunchTemplateVersions", "eks:DescribeCluster"])
def test_a_read_is_tried_though_nothing_calls_for_it_yet(aws, doctor, action):
    aws.add_cluster("prod")
    settings = {"defaults": {"cluster_tags": {"enabled": True, **LAUNCH}, "running": ["volumes"]}}
    assert doctor(**settings).statuses(action) == {"ok"}
    aws.inject(faults.error("AccessDenied"), action=action.split(":")[1])
    assert doctor(**settings, status=1).failed() == {action}


def test_a_policy_for_other_keys_fails(aws, ekstagd, doctor, node):
    record_requests(aws).policy = policy_for(ekstagd, NODES)
    wider = {"defaults": {**NODES["defaults"], "extra_tags": {"Cost": {"value": "7", **LAUNCH}}}}
    [check] = doctor(**wider, status=1).of("ec2:CreateTags")
    assert (check["status"], check["resource"]) == ("failed", node.id)


@pytest.mark.parametrize("applied", [False, True])
def test_a_server_that_ignores_dry_run_is_caught_before_it_changes_anything(aws, ekstagd, doctor, node, applied):
    if applied:
        ekstagd.apply(**NODES)
    aws.services["ec2"].honours_dry_run = False
    before, first = node.tags(), len(aws.writes())
    [check] = doctor(**NODES, status=1).of("ec2:DeleteTags")
    assert "DryRun was ignored" in check["message"] and node.tags() == before and len(aws.writes()) == first + 1


def test_a_dry_run_never_carries_an_overwrite(aws, doctor, node):
    node.set_tags({"Team": "theirs"})
    checks = doctor(defaults={**NODES["defaults"], "on_conflict": "overwrite"})
    assert aws.writes() == [] and checks.statuses("ec2:CreateTags") == {"unproven"}


def test_any_other_answer_to_a_dry_run_proves_nothing(aws, doctor, node):
    aws.inject(faults.server_error(), action="CreateTags")
    assert doctor(**NODES).statuses("ec2:CreateTags") == {"unproven"}


def test_a_large_fleet_takes_few_dry_runs(aws, doctor):
    for number in range(12):
        aws.add_nodegroup("prod", f"g{number}", tags={f"key{number}": "a"}).asg.launch(5)
    doctor(defaults={"tags": {"enabled": True, **LAUNCH}, "running": ["instances"]})
    assert len(aws.writes()) == 8


def test_bad_credentials_are_one_cause(doctor, node):
    assert doctor(**NODES, status=1, env={"AWS_ACCESS_KEY_ID": "AKIAUNKNOWN"}).failed() == {"credentials"}
    none = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    checks = doctor(**NODES, status=1, env=none)
    assert checks.failed() == {"credentials"} and "ok" not in {each["status"] for each in checks}


def test_each_role_is_checked_and_one_that_fails_stops_no_other(aws, doctor):
    org = aws.services["organizations"]
    members = [org.add_account(1), org.add_account(2, role_name="another")]
    aws.region(members[0].id).add_nodegroup("prod", "gpu").asg.launch()
    absent = "arn:aws:iam::444455556666:role/absent"
    targets = [{"organization": {"role_name": "ekstagd", "exclude_accounts": [ACCOUNT]}, "clusters": ["*"],
                "regions": [REGION, "us-east-1"]}, {"role_arn": absent, "clusters": ["prod"]}]
    checks = doctor(**NODES, clusters=None, targets=targets, status=1)
    assert checks.failed() == {"sts:AssumeRole"}
    assert {(each["account"], each["status"]) for each in checks.of("sts:AssumeRole")} == {
        (members[0].id, "ok"), (members[1].id, "failed"), ("444455556666", "failed")}
    assert checks.statuses("organizations:ListAccounts") == checks.statuses("ec2:CreateTags") == {"ok"}
    assert [call.account for call in aws.calls_to("ListCostAllocationTags")] == [ACCOUNT]


def test_a_scope_that_matches_nothing_fails(doctor, node):
    assert doctor(**NODES, clusters=["prd-*"], status=1).failed() == {"configuration"}
    assert "name" in doctor(**NODES, clusters=["prd"], status=1).of("eks:ListNodegroups", status="failed")[0]["remedy"]


def test_the_queue_is_read_and_its_message_stays_for_the_daemon(aws, doctor, node):
    queue = aws.add_queue()
    queue.send("news")
    checks = doctor(queue_url=queue.url)
    assert (checks.statuses("sqs:ReceiveMessage"), checks.statuses("sqs:DeleteMessage")) == ({"ok"}, {"unproven"})
    with aws.lock:
        assert [each.body for each in queue.receive(1, 0, lambda: True).values()] == ["news"]
    assert doctor(queue_url=queue.url + "2", status=1).failed() == {"sqs:ReceiveMessage"}


def test_kubernetes_tells_the_network_the_access_entry_and_rbac_apart(aws, doctor, tmp_path):
    prod, authority = Workloads(aws.region(), "prod"), make_certificate(tmp_path)
    ApiServer(aws, prod.cluster, authority)
    action = "kubernetes:ListNamespaces"
    settings = {"groups": [cluster_rule("persistent_volumes", mapped_tags={"Team": {"from": ["namespace_label:t"]}})]}
    assert doctor(**settings).statuses(action) == {"ok"}
    for code, status, word in ("Unauthorized", 401, "an access entry"), ("Forbidden", 403, "--output kubernetes"):
        rule = aws.inject(faults.error(code, status=status), action="ListNamespaces")
        assert word in doctor(**settings, status=1).of(action, status="failed")[0]["remedy"]
        rule.clear()
    point_at(prod.cluster, "https://127.0.0.1:1", authority.path)
    assert "VPC" in doctor(**settings, status=1).of(action, status="failed")[0]["remedy"]


def test_the_tag_policy_is_read_and_a_value_that_breaks_it_fails(aws, doctor, node):
    assert doctor(**NODES, tag_policy=True).statuses("organizations:DescribeEffectivePolicy") == {"ok"}
    aws.services["organizations"].tag_policies[ACCOUNT] = {"team": {"tag_key": "Team", "tag_value": ["web"]}}
    [check] = doctor(**NODES, tag_policy=True, status=1).of("tag_policy")
    assert "Team=ml" in check["message"]
    assert doctor(**NODES).statuses("tag_policy") == {"unproven"}


def test_a_pause_and_a_hold_are_named(aws, ekstagd, doctor):
    aws.add_nodegroup("prod", "gpu").asg.launch(12)
    ekstagd.apply(**NODES)
    assert doctor(**NODES).of("configuration") == []
    assert "paused" in doctor(**NODES, paused=True).of("configuration")[0]["message"]
    assert "approve" in doctor(defaults={"running": ["instances"]}).of("configuration")[0]["message"]


def test_billing_is_asked_once_about_the_keys_that_reach_the_bill(aws, doctor):
    aws.page_size = 1
    aws.add_nodegroup("prod", "idle", labels={"a": "b"}, tags={"Copied": "x"})
    billing = aws.services["ce"]
    billing.statuses = {"On": "Active", "Off": "Inactive", "Copied": "Inactive", "Stays": "Inactive"}
    settings = {"defaults": {"labels": True, "tags": {"enabled": True, **LAUNCH}, "extra_tags": {
        "Stays": "x", **{key: {"value": "x", **LAUNCH} for key in ("On", "Off", "New")}}}}
    assert {each["key"]: each["status"] for each in doctor(**settings, status=1).of(BILLING)} == {
        "On": "ok", "Off": "failed", "New": "unproven", "Copied": "unproven"}

    billing.payer, first = "444455556666", len(aws.calls_to("ListCostAllocationTags"))
    [check] = doctor(**settings).of(BILLING)
    assert check["status"] == "unproven" and "management account" in check["remedy"]
    assert "no key reaches the bill" in doctor(defaults={"labels": True}).of(BILLING)[0]["message"]
    assert len(aws.calls_to("ListCostAllocationTags")) == first + 1


def test_assumptions_that_do_not_hold(aws, doctor):
    asg = aws.add_nodegroup("prod", "gpu").asg
    asg.delete_tags("eks:nodegroup-name")
    asg.override(Operator={"Principal": "eks.amazonaws.com"})
    aws.inject(faults.error("ValidationError", "not found"), action="DescribeAutoScalingGroups",
               when=lambda call: "doctor" in str(call.params))
    checks = doctor(defaults={"labels": True}, status=1)
    assert checks.failed() == {"assumption:nodegroup_tags", "assumption:missing_group"}
    assert checks.statuses("assumption:operator", resource=asg.name) == {"unproven"}


def test_the_text_sums_up_what_is_alike_and_ends_with_what_failed(aws, ekstagd):
    for number in range(5):
        aws.add_nodegroup("prod", f"g{number}")
    aws.inject(faults.error("AccessDenied", "no\x1b[2J"), action="DescribeNodegroup")
    text = ekstagd.run("doctor", "-c", ekstagd.config(**NODES), status=1).stdout
    *_, last = text.split("failed    eks:DescribeNodegroup (5 checks)\n")
    assert last.count("Cannot") == 3 and "And 2 more" in last and last.count("Remedy") == 1 and "\x1b" not in text
    assert last.endswith(" 5 failed.\n") and "unproven " not in last
