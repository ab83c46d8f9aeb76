"""Flags, variables, exit codes and the two forms of output."""

import re

import pytest

from harness import LABEL, TAINT, added_tags, marked
from standin import ACCOUNT, REGION

LABELS = ("--cluster", "prod", "--propagate", "labels")


@pytest.fixture
def group(aws):
    return aws.add_nodegroup("prod", "gpu", labels={"env": "test"}, taints=["dedicated=gpu:NO_SCHEDULE"])


@pytest.fixture
def mixed_changes(aws, ekstagd):
    """A group and a configuration between which there is one change of each kind, and one conflict."""
    group = aws.add_nodegroup("prod", "web", tags={"new": "1", "changed": "2", "equal": "3", "taken": "mine"})
    group.asg.set_tags({**marked({"changed": "old", "stale": "4"}), "equal": "3", "taken": "theirs"})
    return group, ekstagd.config(defaults={"tags": True, "on_conflict": "adopt"})


def test_help_lists_the_commands(ekstagd):
    text = ekstagd.run("--help").stdout
    assert all(command in text for command in ("run", "plan", "apply", "check-config"))


@pytest.mark.parametrize("command, flag", [
    ("run", "--dry-run"), ("plan", "--detailed-exitcode"), ("apply", "--propagate"), ("check-config", "--config")])
def test_each_command_has_help(aws, ekstagd, command, flag):
    assert flag in ekstagd.run(command, "--help").stdout
    assert aws.calls == []


def test_version(ekstagd):
    assert re.match(r"ekstagd \d+\.\d+", ekstagd.run("--version").stdout)


@pytest.mark.parametrize("args, named", [
    ((), "plan"),
    (("frobnicate",), "frobnicate"),
    (("plan", *LABELS, "--frobnicate"), "--frobnicate"),
    (("plan", *LABELS, "stray"), "stray"),
    (("plan", *LABELS, "--region"), "--region"),
    (("plan", *LABELS, "--output", "xml"), "xml"),
    (("apply", "--cluster", "prod"), "--propagate"),
    (("run", "--cluster", "prod"), "--propagate"),
], ids=lambda value: " ".join(value) if isinstance(value, tuple) else "")
def test_bad_usage_exits_64(aws, ekstagd, args, named):
    result = ekstagd.run(*args, status=64)
    assert named in result.stderr
    assert result.stdout == ""
    assert aws.calls == []


@pytest.mark.parametrize("flag, value", [
    ("--propagate", "lables"), ("--interval", "99ms"), ("--interval", "soon"), ("--owner", "Not_Valid"),
    ("--log-format", "morse"), ("--log-level", "loud")])
def test_a_bad_value_is_refused_and_named(aws, ekstagd, flag, value):
    result = ekstagd.run("run", *LABELS, flag, value, status=(64, 78))
    assert value in result.stderr or flag in result.stderr
    assert aws.calls == []


def test_a_missing_cluster_setting_says_what_to_set(ekstagd):
    assert "--cluster" in ekstagd.run("plan", "--propagate", "labels", status=(64, 78)).stderr


def test_a_missing_region_says_what_to_set(ekstagd):
    stderr = ekstagd.run("plan", *LABELS, env={"AWS_REGION": None}, status=78).stderr
    assert "--region" in stderr and "AWS_REGION" in stderr


@pytest.mark.parametrize("unset", [("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), ("AWS_SECRET_ACCESS_KEY",)])
def test_missing_credentials_say_what_to_set(aws, ekstagd, unset):
    result = ekstagd.run("plan", *LABELS, env=dict.fromkeys(unset), status=1)
    assert unset[0] in result.stdout + result.stderr
    assert aws.calls == []


def test_a_cluster_that_does_not_exist_is_named_and_costs_no_other(ekstagd, group):
    result = ekstagd.run("apply", "--cluster", "absent", *LABELS, status=1)
    assert "absent" in result.stderr and REGION in result.stderr
    assert added_tags(group) == marked({LABEL + "env": "test"})


def test_variables_alone_are_a_whole_configuration(aws, ekstagd, group):
    other = aws.add_nodegroup("staging", "web", labels={"env": "staging"})
    report = ekstagd.run("apply", env={
        "EKSTAGD_CLUSTER": "prod,staging", "EKSTAGD_PROPAGATE": "labels,taints", "EKSTAGD_OWNER": "blue",
        "EKSTAGD_LABEL_PREFIX": "l/", "EKSTAGD_TAINT_PREFIX": "t/", "EKSTAGD_OUTPUT": "json"}).json()
    assert len(report["changes"]) == 3
    assert added_tags(group) == marked({"l/env": "test", "t/dedicated": "gpu:NoSchedule"}, owner="blue")
    assert added_tags(other) == marked({"l/env": "staging"}, owner="blue")


@pytest.mark.parametrize("args, env, expected", [
    ((), {}, "file/env"),
    ((), {"EKSTAGD_LABEL_PREFIX": "variable/"}, "variable/env"),
    (("--label-prefix", "flag/"), {"EKSTAGD_LABEL_PREFIX": "variable/"}, "flag/env")])
def test_a_flag_beats_a_variable_which_beats_the_file(ekstagd, group, args, env, expected):
    report = ekstagd.plan(*args, env=env, defaults={"labels": {"enabled": True, "prefix": "file/"}})
    assert [change["key"] for change in report["changes"]] == [expected]


def test_the_cluster_flag_replaces_the_list_in_the_file(aws, ekstagd, group):
    aws.add_nodegroup("staging", "web", labels={"env": "staging"})
    report = ekstagd.plan("--cluster", "staging", defaults={"labels": True})
    assert [change["cluster"] for change in report["changes"]] == ["staging"]


def test_propagate_replaces_the_defaults_but_rules_still_apply(aws, ekstagd, group):
    group.update(tags={"team": "ml"})
    ekstagd.apply("--propagate", "taints", defaults={"labels": True}, groups=[{"match": {"name": "gpu"}, "tags": True}])
    assert added_tags(group) == marked({TAINT + "dedicated": "gpu:NoSchedule", "team": "ml"})


@pytest.mark.parametrize("args, file_region, env", [
    (("--region", "us-east-2"), "ap-south-1", {}),
    ((), "us-east-2", {}),
    ((), "ap-south-1", {"EKSTAGD_REGION": "us-east-2"}),
    ((), None, {"AWS_REGION": "us-east-2", "AWS_DEFAULT_REGION": "ap-south-1"}),
    ((), None, {"AWS_REGION": None, "AWS_DEFAULT_REGION": "us-east-2"})])
def test_where_the_region_comes_from(aws, ekstagd, args, file_region, env):
    aws.region(name="us-east-2").add_nodegroup("prod", "web", labels={"env": "test"})
    ekstagd.plan(*args, env=env, region=file_region, defaults={"labels": True})
    assert {call.region for call in aws.calls} == {"us-east-2"}


def test_detailed_exitcode(ekstagd, group):
    ekstagd.run("plan", *LABELS, status=0)
    ekstagd.run("plan", *LABELS, "--detailed-exitcode", status=2)
    ekstagd.run("plan", *LABELS, "--cluster", "absent", "--detailed-exitcode", status=1)
    ekstagd.run("apply", *LABELS)
    assert ekstagd.run("plan", *LABELS, "--detailed-exitcode", status=0).stdout.startswith("No changes")


@pytest.mark.parametrize("command, closing", [
    ("plan", "Plan: 1 to add, 1 to update, 1 to remove, 1 to adopt; 1 skipped."),
    ("apply", "Applied: 1 added, 1 updated, 1 removed, 1 adopted; 1 skipped.")], ids=["plan", "apply"])
def test_text_output(ekstagd, mixed_changes, command, closing):
    group, config = mixed_changes
    stdout = ekstagd.run(command, "-c", config).stdout
    heading, *lines, last = filter(None, stdout.splitlines())
    skip, *changes = sorted(lines)
    assert heading == f"prod/web ({group.asg.name})"
    assert changes == ["  + new=1", "  - stale=4", "  = equal=3 (adopt)", "  ~ changed=old -> 2"]
    assert skip.startswith("  ! taken: conflict")
    assert last == closing


@pytest.mark.parametrize("command", ["plan", "apply"])
def test_json_output(ekstagd, mixed_changes, command):
    group, config = mixed_changes
    report = ekstagd.run(command, "-c", config, "--output", "json").json()
    assert (report["version"], report["errors"]) == (1, [])
    changes = {change["key"]: change for change in report["changes"]}
    assert {key: change["action"] for key, change in changes.items()} == {
        "new": "add", "changed": "update", "stale": "remove", "equal": "adopt"}
    assert changes["changed"].items() >= {
        "account": ACCOUNT, "region": REGION, "cluster": "prod", "group": "web", "kind": "managed",
        "resource": group.asg.name, "old": "old", "new": "2", "source": "tags", "propagate_at_launch": False}.items()
    assert [(skip["key"], skip["reason"]) for skip in report["skipped"]] == [("taken", "conflict")]


def test_plan_never_writes(aws, ekstagd, mixed_changes):
    assert "Plan: 1 to add" in ekstagd.run("plan", "-c", mixed_changes[1]).stdout
    assert aws.writes() == []
