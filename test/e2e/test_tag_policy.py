"""tag_policy: true."""

import pytest

from harness import added_tags, marked, wait_until
from harness.billed import cluster_rule, values_of
from harness.iam import policy_for, record_requests
from harness.metrics import Endpoint
from standin import ACCOUNT, REGION, faults
from standin.workloads import Workloads

READ = "DescribeEffectivePolicy"
TEAMS = {"team": {"tag_key": "Team", "tag_value": ["ml", "web-*"]}}
LAUNCH = {"propagate_at_launch": True}


@pytest.fixture
def policies(aws):
    aws.services["organizations"].tag_policies[ACCOUNT] = dict(TEAMS)
    return aws.services["organizations"].tag_policies


def reasons(result):
    return sorted((each["key"], each["reason"]) for each in result["skipped"])


def test_what_breaks_it_never_reaches_a_group_at_zero(aws, ekstagd, policies):
    policies[ACCOUNT]["env"] = {"tag_key": "Env"}
    group = aws.add_nodegroup("prod", "gpu", tags={"Team": "banana", "ENV": "a", "Other": "b"})
    settings = {"tag_policy": True, "defaults": {"tags": {"enabled": True, **LAUNCH}}}
    record = record_requests(aws)
    record.policy = policy_for(ekstagd, settings)
    assert reasons(ekstagd.apply(**settings)) == [("ENV", "tag_policy"), ("Team", "tag_policy")]
    assert added_tags(group) == marked({"Other": "b"})
    assert len(aws.calls_to(READ)) == 1


def test_it_is_not_read_unless_asked_for_nor_by_purge(aws, ekstagd, policies):
    group = aws.add_nodegroup("prod", "gpu", tags={"Team": "banana"})
    ekstagd.apply(defaults={"tags": True})
    assert values_of("Team", group.asg) == ["banana"]
    ekstagd.run("purge", "-c", ekstagd.config(tag_policy=True))
    assert added_tags(group) == {} and aws.calls_to(READ) == []


def test_a_mapping_tries_its_next_source(aws, ekstagd, policies):
    groups = [aws.add_nodegroup("prod", name, tags={"team": "banana"}, labels={"team": label})
              for name, label in [("a", "web-shop"), ("b", "pear")]]
    team = {"from": ["tag:team", "label:team"]}
    result = ekstagd.apply(tag_policy=True, defaults={"mapped_tags": {"Team": team}})
    assert values_of("Team", *(group.asg for group in groups)) == ["web-shop", None]
    assert [(each["group"], each["reason"], each["new"]) for each in result["skipped"]] == \
        [("b", "tag_policy", "banana")]
    for default, expected in ("nobody", None), ("ml", "ml"):
        ekstagd.apply(tag_policy=True, defaults={"mapped_tags": {"Team": {**team, "default": default}}})
        assert values_of("Team", groups[1].asg) == [expected]


@pytest.mark.parametrize("code", [None, "AWSOrganizationsNotInUseException"])
def test_an_account_may_have_none(aws, ekstagd, code):
    if code:
        aws.inject(faults.error(code), action=READ)
    volume = Workloads(aws.region(), "prod").add_volume()
    ekstagd.apply(tag_policy=True, groups=[cluster_rule()])
    assert values_of("CostCenter", volume) == ["7"]


def test_until_it_is_read_only_what_stays_on_a_group_is_written(aws, ekstagd, policies):
    group = aws.add_nodegroup("prod", "web")
    [node], volume = group.asg.launch(), Workloads(aws.region(), "prod").add_volume()
    fault = aws.inject(faults.error("AccessDeniedException"), action=READ)
    daemon = ekstagd.start(tag_policy=True, groups=[cluster_rule()], defaults={
        "running": ["instances"], "extra_tags": {"Stays": "1", "Team": {"value": "ml", **LAUNCH}}})
    assert "organizations:DescribeEffectivePolicy" in daemon.wait_for("sync.failed")["message"]
    wait_until(lambda: "Stays" in group.asg.tags() and len(aws.calls_to(READ)) > 3)
    assert values_of("Team", group.asg, node, volume) == [None] * 3 and len(aws.writes()) == 1
    fault.clear()
    wait_until(lambda: values_of("Team", group.asg, node, volume) == ["ml"] * 3)
    daemon.wait_for("sync.recovered")


def test_a_failed_read_undoes_no_choice_of_the_policy(aws, ekstagd, policies):
    group = aws.add_nodegroup("prod", "web", tags={"team": "banana"}, labels={"team": "ml"})
    volume = Workloads(aws.region(), "prod").add_volume("ml", tags={"team": "banana"})
    settings = {"tag_policy": True, "groups": [cluster_rule()], "defaults": {
        "mapped_tags": {"Team": {"from": ["tag:team", "resource_tag:team", "label:team", "namespace"]}}}}
    ekstagd.apply(**settings)
    aws.inject(faults.error("AccessDeniedException"), action=READ)
    assert ekstagd.apply(**settings, status=1)["changes"] == []
    assert values_of("Team", group.asg, volume) == ["ml"] * 2


def test_a_read_that_hangs_is_no_success(aws, ekstagd, policies):
    group = aws.add_nodegroup("prod", "web")
    aws.inject(faults.hang(), action=READ)
    daemon = ekstagd.start(tag_policy=True, listen="127.0.0.1:0", defaults={"extra_tags": {"Stays": "1"}})
    wait_until(lambda: "Stays" in group.asg.tags())
    assert Endpoint(daemon).wait_for("groups", 1, state="failed").values("last_success_timestamp_seconds") == [0]


@pytest.mark.parametrize("enforced", [[], ["ec2:instance"]])
def test_what_comes_to_break_it_is_held_unless_it_stops_launches(aws, ekstagd, policies, enforced):
    asgs = [aws.add_nodegroup("prod", f"g{number}").asg for number in range(20)]
    settings = {"tag_policy": True, "defaults": {"extra_tags": {"Team": {"value": "ml", **LAUNCH}}}}
    ekstagd.apply(**settings)
    policies[ACCOUNT] = {"team": {"tag_key": "Team", "tag_value": ["ML"], "enforced_for": enforced}}
    ekstagd.apply(**settings, status=0 if enforced else 1)
    assert values_of("Team", *asgs) == [None if enforced else "ml"] * 20


def test_a_correction_by_hand_stays(aws, ekstagd, policies):
    volume, asg = Workloads(aws.region(), "prod").add_volume(), aws.add_nodegroup("prod", "web").asg
    settings = {"defaults": {"extra_tags": {"Team": "old"}}, "groups": [cluster_rule()]}
    ekstagd.apply(**settings)
    for each in volume, asg:
        each.set_tags({"Team": "ml"})
    assert len(ekstagd.apply(**settings, tag_policy=True)["released"]) == 2
    assert [each.tags()["Team"] for each in (volume, asg)] == ["ml"] * 2


def test_the_regions_of_an_account_share_one_read_that_a_reload_keeps(aws, ekstagd, policies):
    regions = [REGION, "us-east-1", "us-west-2"]
    asgs = [aws.region(name=name).add_nodegroup("prod", "web", tags={"Team": "ml"}).asg for name in regions]
    settings = {"tag_policy": True, "clusters": None, "targets": [{"clusters": ["prod"], "regions": regions}]}
    daemon = ekstagd.start(**settings, defaults={"tags": {"enabled": True, **LAUNCH}})
    wait_until(lambda: values_of("Team", *asgs) == ["ml"] * 3)
    ekstagd.config(**settings, defaults={"tags": {"enabled": True, **LAUNCH}, "extra_tags": {"a": "1"}})
    daemon.reload()
    wait_until(lambda: values_of("a", *asgs) == ["1"] * 3)
    assert len(aws.calls_to(READ)) == 1


def test_report_takes_its_keys_and_its_values(aws, ekstagd, policies):
    prod = Workloads(aws.region(), "prod")
    made = [prod.add_volume(tags=tags) for tags in ({"Team": "ml"}, {"Team": "banana"}, {"team": "ml"})]
    backup = prod.add_snapshot(made[0])

    def judged(*args, status=2):
        result = ekstagd.run("report", "-c", ekstagd.config(tag_policy=True), "--output", "json",
                             "--detailed-exitcode", *args, status=status).json()
        rows = {row["resource"]: (row["missing"], row["invalid"]) for row in result["resources"]}
        return [rows[each.id] for each in (*made, backup)]

    assert judged() == [([], []), ([], ["Team"]), (["Team"], []), (["Team"], [])]
    policies[ACCOUNT] = {**TEAMS, "env": {"tag_key": "Env", "report_required_tag_for": ["ec2:volume"]}}
    assert judged() == [(["Env"], []), (["Env"], ["Team"]), (["Env"], []), ([], [])]
    assert judged("--require", "Team") == [([], []), ([], ["Team"]), (["Team"], []), (["Team"], [])]
    del policies[ACCOUNT]
    assert "give --require" in ekstagd.run("report", "-c", ekstagd.config(tag_policy=True), status=1).stderr
