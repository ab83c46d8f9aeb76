"""`run`: following changes, repairing drift, and the events that tell of it."""

import os
import time
from pathlib import Path

import pytest

from harness import MARKER, added_tags, marked, wait_for_passes, wait_for_tags, wait_until, written_keys
from standin import ACCOUNT, REGION, faults

TAGS = {"tags": True}
SYNCED = marked({"team": "data"})


@pytest.fixture
def group(aws):
    return aws.add_nodegroup("prod", "web", tags={"team": "data"})


def start_synced(aws, ekstagd, group, *args, **settings):
    """Start the daemon on a group that needs nothing, and let it see that."""
    group.asg.set_tags(SYNCED)
    daemon = ekstagd.start(*args, defaults=TAGS, **settings)
    wait_until(lambda: aws.calls_to("DescribeNodegroup"))
    wait_for_passes(aws, 2)
    return daemon


def names(events):
    return [event["event"] for event in events]


def wakeups(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt_switches"))


def stat_fields(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(process):
    fields = stat_fields(process)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_a_quiet_daemon_writes_nothing_and_logs_nothing(aws, ekstagd, group):
    daemon = start_synced(aws, ekstagd, group)
    wait_for_passes(aws, 10)
    daemon.stop()
    assert aws.writes() == []
    assert names(daemon.events()) == ["daemon.started", "daemon.stopped"]
    assert len({call.connection for call in aws.calls}) <= 4


def test_the_daemon_sleeps_between_polls(aws, ekstagd, group):
    daemon = ekstagd.start(defaults=TAGS, interval="1h", refresh="1h")
    daemon.wait_for("tag.added")
    calls, woken, used = len(aws.calls), wakeups(daemon.process), cpu_seconds(daemon.process)
    # One that would spin, and gets no CPU, is not asleep.
    for _ in range(50):
        time.sleep(0.02)
        wait_until(lambda: stat_fields(daemon.process)[0] == "S", "the daemon to sleep")
    assert len(aws.calls) == calls
    assert wakeups(daemon.process) - woken < 20
    assert cpu_seconds(daemon.process) - used < 0.1


def test_node_groups_are_read_only_on_the_slow_clock(aws, ekstagd, group):
    start_synced(aws, ekstagd, group, refresh="1h")
    wait_for_passes(aws, 5)
    assert [call.action for call in aws.calls if call.service == "eks"] == ["ListNodegroups", "DescribeNodegroup"]


def test_a_new_group_does_not_wait_for_the_slow_clock(aws, ekstagd, group):
    start_synced(aws, ekstagd, group, refresh="1h")
    wait_for_tags(aws.add_nodegroup("prod", "new", tags={"team": "data"}), SYNCED)


def test_a_new_cluster_that_matches_a_glob_is_found(aws, ekstagd, group):
    start_synced(aws, ekstagd, group, clusters=["prod*"])
    wait_for_tags(aws.add_nodegroup("prod-2", "web", tags={"team": "data"}), SYNCED)


def test_a_pending_group_is_tagged_once_it_has_an_auto_scaling_group(aws, ekstagd, group):
    pending = aws.add_nodegroup("prod", "pending", tags={"team": "data"}, asg_count=0)
    daemon = start_synced(aws, ekstagd, group, refresh="1h")
    aws.region().attach_asg(pending)
    wait_for_tags(pending, SYNCED)
    assert daemon.events("sync.failed") == []


def test_a_group_deleted_and_made_again_is_no_error(aws, ekstagd, group):
    daemon = start_synced(aws, ekstagd, group)
    aws.region().delete_nodegroup(group)
    wait_for_passes(aws)
    wait_for_tags(aws.add_nodegroup("prod", "web", tags={"team": "new"}), marked({"team": "new"}))
    assert daemon.events("sync.failed") == daemon.events("drift.detected") == []


def test_a_change_of_source_is_followed_and_is_not_drift(aws, ekstagd, group):
    daemon = start_synced(aws, ekstagd, group)
    group.update(tags={"team": "ml"})
    assert daemon.wait_for("tag.updated").items() >= {
        "level": "info", "account": ACCOUNT, "region": REGION, "cluster": "prod", "group": "web", "kind": "managed",
        "resource": group.asg.name, "key": "team", "old": "data", "new": "ml", "source": "tags"}.items()
    group.update(tags={})
    daemon.wait_for("tag.removed", key="team", old="ml")
    wait_for_tags(group, {})
    assert daemon.events("drift.detected") == []
    assert all(event["time"] and event["message"] for event in daemon.events())


@pytest.mark.parametrize("tamper", [
    pytest.param(lambda asg: asg.set_tags({"team": "wrong"}), id="changed"),
    pytest.param(lambda asg: asg.delete_tags("team"), id="removed"),
    pytest.param(lambda asg: asg.delete_tags("team", MARKER), id="removed with the marker"),
    pytest.param(lambda asg: asg.set_tags({"team": "data"}, propagate_at_launch=True), id="launch flag")])
def test_tampering_is_reported_once_and_repaired(aws, ekstagd, group, tamper):
    daemon = start_synced(aws, ekstagd, group)
    tamper(group.asg)
    daemon.wait_for("drift.resolved", key="team")
    wait_for_passes(aws)
    assert added_tags(group) == SYNCED
    assert "team" not in group.asg.launch_keys()
    [alert] = daemon.events("drift.detected", key="team")
    assert (alert["level"], alert["reason"], alert["group"]) == ("warning", "tampered", "web")


def test_a_controller_that_keeps_deleting_a_tag_is_reported_once_and_fought_less_and_less(aws, ekstagd, group):
    daemon = ekstagd.start(defaults=TAGS)
    for repairs in range(1, 7):
        daemon.wait_for("tag.added", count=repairs)
        # A read that begins just after a write is not believed against it.
        wait_for_passes(aws)
        group.asg.delete_tags("team")
    daemon.wait_for("tag.added", count=7)
    assert [event["key"] for event in daemon.events("tag.contested")] == ["team"]
    assert len(daemon.events("drift.detected")) == 2
    # The waits are twice, four, eight and sixteen times the interval of 100 ms.
    *_, earlier, last = aws.calls_to("CreateOrUpdateTags")
    assert last.answered - earlier.answered >= 1.6


def test_a_deleted_marker_is_restored(aws, ekstagd, group):
    start_synced(aws, ekstagd, group)
    group.asg.delete_tags(MARKER)
    wait_for_tags(group, SYNCED)


def test_a_write_is_never_made_from_the_cache(aws, ekstagd, group):
    start_synced(aws, ekstagd, group, refresh="1h")
    with aws.lock:
        group.update(tags={"team": "ml"})
        group.asg.delete_tags("team")
    wait_for_tags(group, marked({"team": "ml"}))
    assert not any("data" in call.params.values() for call in aws.writes())


def test_no_repair_is_made_while_the_source_cannot_be_read(aws, ekstagd, group):
    daemon = start_synced(aws, ekstagd, group, refresh="1h")
    aws.inject(faults.error("AccessDeniedException"), action="DescribeNodegroup")
    group.asg.delete_tags("team")
    daemon.wait_for("sync.failed", group="web")
    wait_for_passes(aws)
    assert aws.writes() == []


def test_a_dry_run_reports_once_and_never_writes(aws, ekstagd, group):
    daemon = ekstagd.start("--dry-run", defaults=TAGS, refresh="1h")
    daemon.wait_for("drift.detected", key="team", reason="unsynced")
    wait_for_passes(aws, 5)
    assert len(daemon.events("drift.detected", key="team")) == 1
    assert len(aws.calls_to("DescribeNodegroup")) == 1
    group.asg.set_tags(SYNCED)
    daemon.wait_for("drift.resolved", key="team")
    assert aws.writes() == []


def test_a_paused_group_is_reported_and_repaired_when_the_pause_ends(aws, ekstagd, group):
    group.asg.set_tags({"ekstagd:pause": "true"})
    daemon = ekstagd.start(defaults=TAGS)
    daemon.wait_for("drift.detected", key="team", reason="unsynced")
    wait_for_passes(aws)
    assert aws.writes() == []
    group.asg.delete_tags("ekstagd:pause")
    daemon.wait_for("drift.resolved", key="team")
    assert added_tags(group) == SYNCED


def test_a_lasting_skip_is_logged_once(aws, ekstagd, group):
    group.update(tags={"team": "data", "eks:protected": "1"})
    group.asg.set_tags({"team": "theirs"})
    daemon = ekstagd.start(defaults=TAGS)
    daemon.wait_for("tag.skipped", key="team", reason="conflict", level="warning")
    wait_for_passes(aws, 8)
    assert len(daemon.events("tag.skipped")) == 1


def test_adoption_is_logged(aws, ekstagd, group):
    group.asg.set_tags({"team": "data"})
    ekstagd.start(defaults={**TAGS, "on_conflict": "adopt"}).wait_for("tag.adopted", key="team")
    assert added_tags(group) == SYNCED


@pytest.mark.parametrize("iam_action, code", [
    ("eks:ListNodegroups", "AccessDeniedException"), ("eks:DescribeNodegroup", "AccessDeniedException"),
    ("autoscaling:DescribeAutoScalingGroups", "AccessDenied"), ("autoscaling:CreateOrUpdateTags", "AccessDenied")])
def test_a_lasting_failure_is_logged_once_and_so_is_the_recovery(aws, ekstagd, group, iam_action, code):
    rule = aws.inject(faults.error(code), action=iam_action.partition(":")[2])
    daemon = ekstagd.start(defaults=TAGS)
    wait_until(lambda: rule.hits >= 3, "three attempts")
    rule.clear()
    daemon.wait_for("sync.recovered")
    wait_for_tags(group, SYNCED)
    [failure] = daemon.events("sync.failed")
    assert (failure["level"], failure["code"]) == ("error", code)
    assert iam_action in failure["message"]


def test_a_refused_tag_is_not_tried_on_every_pass(aws, ekstagd, group):
    group.update(tags={"team": "data", "odd": "bad"})
    rule = aws.inject(faults.error("ValidationError", "The tag is not valid"), action="CreateOrUpdateTags",
                      when=lambda call: "bad" in call.params.values())
    daemon = ekstagd.start(defaults=TAGS)
    daemon.wait_for("tag.skipped", key="odd", reason="refused")
    wait_for_tags(group, SYNCED)
    hits = rule.hits
    wait_for_passes(aws, 16)
    assert rule.hits - hits < 12
    group.update(tags={"team": "data", "odd": "good"})
    wait_for_tags(group, marked({"team": "data", "odd": "good"}))


def test_a_write_whose_outcome_is_unknown_is_settled(aws, ekstagd, group):
    aws.inject(faults.lost_reply(), action="CreateOrUpdateTags", times=2)
    ekstagd.start(defaults=TAGS)
    wait_for_tags(group, SYNCED)
    group.update(tags={})
    wait_for_tags(group, {})
    assert written_keys(aws.writes()[-1]) == [MARKER]


def test_a_failed_write_does_not_claim_a_tag_that_had_its_value_already(aws, ekstagd, group):
    group.asg.set_tags({"team": "data"}, propagate_at_launch=True)

    def fail_and_lose_the_source(exchange):
        group.update(tags={})
        group.asg.set_tags({"unrelated": "x"})  # so that the next read differs from the cache
        faults.error("InternalFailure")(exchange)

    rule = aws.inject(fail_and_lose_the_source, action="CreateOrUpdateTags", times=1)
    ekstagd.start(defaults={**TAGS, "on_conflict": "overwrite"})
    wait_until(lambda: rule.hits)
    wait_for_passes(aws, 10)
    assert (added_tags(group), len(aws.writes())) == ({"team": "data", "unrelated": "x"}, 1)


def test_a_group_that_hangs_does_not_hold_up_the_others(aws, ekstagd, group):
    aws.add_nodegroup("prod", "stuck", tags={"team": "data"})
    aws.inject(faults.hang(), when=lambda call: call.params.get("nodegroup") == "stuck")
    ekstagd.start(defaults=TAGS)
    wait_for_tags(group, SYNCED)


def test_the_daemon_outlives_missing_credentials(ekstagd):
    daemon = ekstagd.start(defaults=TAGS, env={"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None})
    assert "AWS_ACCESS_KEY_ID" in daemon.wait_for("sync.failed")["message"]
    daemon.stop()


def test_the_daemon_waits_for_a_cluster_that_does_not_exist_yet(aws, ekstagd):
    daemon = ekstagd.start(defaults=TAGS)
    daemon.wait_for("sync.failed", cluster="prod")
    wait_for_tags(aws.add_nodegroup("prod", "web", tags={"team": "data"}), SYNCED)


def test_connections_closed_by_the_server_are_opened_again(aws, ekstagd, group):
    daemon = start_synced(aws, ekstagd, group)
    aws.drop_connections()
    group.asg.delete_tags("team")
    wait_for_tags(group, SYNCED)
    assert daemon.events("sync.failed") == []


def test_two_copies_agree_and_fall_quiet(aws, ekstagd, group):
    for _ in range(2):
        ekstagd.start(defaults=TAGS)
    wait_for_tags(group, SYNCED)
    wait_for_passes(aws, 20)
    assert added_tags(group) == SYNCED
    assert len(aws.writes()) <= 2
