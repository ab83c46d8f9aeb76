"""undo, from each kind of input."""

import json

import pytest

from harness import MARKER, added_tags, marked, wait_until
from harness.compute import user_tags
from harness.undo import RUNNING, WRONG, add_billed, everything, gaps, output_of, skips, undo
from standin import faults
from standin.workloads import Workloads


def test_an_overwrite_and_the_revert_that_deleted_it_are_undone_from_the_log(aws, ekstagd):
    groups, nodes = add_billed(aws, 20)
    start = everything(groups, nodes)
    daemon = ekstagd.start("--max-removals", "none", defaults=WRONG)
    wait_until(lambda: all(added_tags(group) == marked({"CostCenter": "wrong"}) for group in groups))
    ekstagd.config(defaults=RUNNING)
    daemon.reload()
    daemon.wait_for("tag.removed", 20, type="auto_scaling_groups")
    wait_until(lambda: not any(user_tags(part) for node in nodes for part in node.parts()))
    daemon.stop()

    writes = len(aws.writes())
    planned = undo(ekstagd, daemon.log(), "--dry-run")
    assert len(aws.writes()) == writes
    done = undo(ekstagd, daemon.log())
    assert everything(groups, nodes) == start
    assert len(done["changes"]) == len(planned["changes"]) == len(done["released"]) == len(planned["released"]) == 60

    writes = len(aws.writes())
    assert undo(ekstagd, daemon.log()) == {"version": 1, "changes": [], "skipped": [], "errors": []}
    assert len(aws.writes()) == writes


def test_a_cut_file_without_a_limit_is_undone_from_the_log(aws, ekstagd):
    groups = [aws.add_nodegroup("prod", f"g{number}", tags={"team": "data"}, labels={"a": ""}) for number in range(6)]
    daemon = ekstagd.start("--max-removals", "none",
                           defaults={"tags": {"enabled": True, "propagate_at_launch": True}, "labels": True})
    daemon.wait_for("tag.added", 12)
    start = everything(groups)
    ekstagd.config()
    daemon.reload()
    since = daemon.wait_for("config.reloaded")["time"]
    daemon.wait_for("tag.removed", 12)
    daemon.stop()
    undo(ekstagd, daemon.log(), "--since", since, max_removals=0)
    assert everything(groups) == start
    undo(ekstagd, daemon.log().split("config.reloaded")[0], "--since", "1h", max_removals=0, status=1)
    assert all(added_tags(group) == {} for group in groups)


@pytest.mark.parametrize("command", [["purge"], ["purge", "--keep-tags"]])
def test_a_purge_is_undone_and_so_is_the_undo(aws, ekstagd, command):
    groups, nodes = add_billed(aws, 2)
    ekstagd.apply(defaults=WRONG)
    start = everything(groups, nodes)
    purged = output_of(ekstagd, *command, defaults=RUNNING)
    after = everything(groups, nodes)
    undone = undo(ekstagd, purged)
    assert everything(groups, nodes) == start != after
    undo(ekstagd, json.dumps(undone, indent=2).replace("\n", "\r\n"))
    assert everything(groups, nodes) == after


def test_other_kinds_of_group_need_no_rule_in_the_good_file(aws, ekstagd):
    cluster = aws.add_cluster("prod")
    resources = [*cluster.launch("system")[0].parts(), cluster.add_pool_template("system"),
                 aws.region().add_self_managed("prod", "workers")]
    start = [resource.tags() for resource in resources]
    running = ["instances", "volumes", "interfaces", "launch_templates"]
    applied = output_of(ekstagd, "apply", defaults={"extra_tags": {"team": "data"}}, groups=[
        {"match": {"kind": "auto-mode"}, "running": running}, {"match": {"kind": "self-managed"}}])
    assert all("team" in resource.tags() for resource in resources)
    undo(ekstagd, applied)
    assert [resource.tags() for resource in resources] == start


def test_all_that_a_cluster_bills_is_undone(aws, ekstagd):
    prod = Workloads(aws.region(), "prod")
    [node] = prod.launch("spot")
    volume = prod.add_volume()
    resources = [*node.parts(), volume, prod.add_snapshot(volume), prod.add_balancer(), prod.add_classic_balancer(),
                 prod.add_log_group(), prod.add_volume("ml", "helm").attach(node)]
    volume.set_tags({"team": "theirs"})
    start = [resource.tags() for resource in resources]
    defaults = {"extra_tags": {"team": "data"}, "on_conflict": "overwrite"}
    applied = output_of(ekstagd, "apply", defaults=defaults, groups=[
        {"match": {"kind": "karpenter"}, "running": ["instances", "volumes", "interfaces"]},
        {"match": {"kind": "cluster"}, "attached_volumes": True,
         "running": ["persistent_volumes", "snapshots", "load_balancers", "log_groups"]}])
    assert [resource.tags().get("team") for resource in resources] == ["data"] * len(resources)
    assert skips(undo(ekstagd, applied)) == []
    assert [resource.tags() for resource in resources] == start


def test_what_has_changed_or_is_out_of_reach_is_skipped(aws, ekstagd):
    names = "changed", "paused", "gone", "other", "plain"
    groups = {name: aws.add_nodegroup("prod", name, tags={"team": "data"}) for name in names}
    groups["secret"] = aws.add_nodegroup("prod", "secret", tags={"access": "all"})
    groups["far"] = aws.add_nodegroup("test", "far", tags={"team": "data"})
    applied = output_of(ekstagd, "apply", clusters=["*"], defaults={"tags": True})
    groups["changed"].asg.set_tags({"team": "ml"})
    groups["paused"].asg.set_tags({"ekstagd:pause": "true"})
    aws.region().delete_nodegroup(groups.pop("gone"))

    assert skips(undo(ekstagd, applied, "--only", "*/*/prod/other")) == []
    assert [name for name, group in groups.items() if MARKER not in group.asg.tags()] == ["other"]
    report = undo(ekstagd, applied, protected_keys=["access"], status=1)
    assert gaps(report) == ["out_of_scope"] and skips(report) == [
        ("changed", "changed"), ("far", "not_found"), ("gone", "not_found"), ("paused", "paused"),
        ("secret", "protected")]
    assert [name for name, group in groups.items() if MARKER not in group.asg.tags()] == ["other", "plain"]


def test_an_undo_that_failed_half_way_is_finished_by_another(aws, ekstagd):
    groups, _ = add_billed(aws, 1)
    start = everything(groups)
    applied = output_of(ekstagd, "apply", defaults={**WRONG, "running": []})
    fault = aws.inject(faults.error("AccessDenied"), action="DeleteTags")
    undo(ekstagd, applied, status=1)
    assert added_tags(groups[0]) == marked({"CostCenter": "cc-0"})
    fault.clear()
    undo(ekstagd, applied)
    assert everything(groups) == start


def test_a_write_whose_answer_was_lost_is_undone(aws, ekstagd):
    groups, _ = add_billed(aws, 1)
    start = everything(groups)
    aws.inject(faults.lost_reply(), action="CreateOrUpdateTags", times=1)
    daemon = ekstagd.start(defaults={**WRONG, "running": []})
    daemon.wait_for("tag.unconfirmed", action="update")
    daemon.stop()
    assert everything(groups) != start
    undo(ekstagd, daemon.log())
    assert everything(groups) == start


def test_a_write_that_a_stop_cut_off_may_not_have_been_applied(aws, ekstagd):
    groups, _ = add_billed(aws, 1)
    start = everything(groups)
    daemon = ekstagd.start(defaults={**WRONG, "running": []})
    daemon.wait_for("tag.updated")
    fault = aws.inject(faults.hang(), action="DeleteTags")
    ekstagd.config()
    daemon.reload()
    wait_until(lambda: aws.calls_to("DeleteTags"))
    daemon.stop()
    fault.clear()
    assert len(daemon.events("tag.unconfirmed", action="remove")) == 1
    undo(ekstagd, daemon.log())
    assert everything(groups) == start


def test_a_command_lists_the_write_whose_answer_was_lost(aws, ekstagd):
    groups, _ = add_billed(aws, 1)
    start = everything(groups)
    aws.inject(faults.lost_reply(), action="CreateOrUpdateTags", times=1)
    applied = ekstagd.apply(defaults={"extra_tags": {"CostCenter": "wrong", "new": "1"}, "on_conflict": "overwrite"},
                            status=(0, 1))
    assert [entry["action"] for entry in applied["unconfirmed"]] == ["update", "add"] and everything(groups) != start
    undo(ekstagd, json.dumps(applied, indent=2))
    assert everything(groups) == start


def test_under_a_paused_file_it_says_that_it_did_nothing(aws, ekstagd):
    add_billed(aws, 1)
    applied = ekstagd.write("applied", output_of(ekstagd, "apply", defaults=WRONG))
    writes = len(aws.writes())
    result = ekstagd.run("undo", "-c", ekstagd.config(paused=True), "--from", applied, status=1)
    assert 'nothing was undone, because "paused" covers the cluster prod' in result.stderr
    assert len(aws.writes()) == writes


@pytest.mark.parametrize("args, status, complaint", [
    ([], 64, "undo needs --from"),
    (["--from", "-", "--since", "2026-03-02T09:00:00"], 64, "a time with its zone"),
    (["--from", "-", "--since", "9999-01-01T00:00:00Z"], 64, "in the future"),
    (["--from", "missing"], 1, "cannot open missing"),
    (["--from", "."], 1, "Is a directory"),
    (["--from", "-"], 1, "has no JSON log"),
])
def test_bad_input_changes_nothing(aws, ekstagd, args, status, complaint):
    assert complaint in ekstagd.run("undo", "--cluster", "prod", *args, status=status).stderr
    assert aws.calls_to("DescribeAutoScalingGroups") == []
