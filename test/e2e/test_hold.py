"""max_removals and paused: a bad file does no harm until a person lets it."""

import pytest

from harness import added_tags, marked, wait_for_passes, wait_for_tags, wait_until
from harness.compute import user_tags
from harness.metrics import ANY_PORT, Endpoint
from standin import faults

TAGS = {"tags": True}
OWNED = {"team": "data", "env": "test"}


def add_groups(aws, count, cluster="prod"):
    """Groups that are already as TAGS asks."""
    groups = [aws.add_nodegroup(cluster, f"g{number:02}", tags=dict(OWNED)) for number in range(count)]
    for group in groups:
        group.asg.set_tags(marked(OWNED))
    return groups


def reasons(report):
    return [entry["reason"] for entry in report["skipped"]]


def reload(ekstagd, daemon, **settings):
    count = len(daemon.events("config.reloaded"))
    ekstagd.config(**settings)
    daemon.reload()
    daemon.wait_for("config.reloaded", count + 1)


def test_a_file_that_has_lost_its_defaults_and_its_limit_removes_nothing(aws, ekstagd):
    groups = add_groups(aws, 20)
    daemon = ekstagd.start(defaults=TAGS, max_removals="20%", listen=ANY_PORT)
    endpoint = Endpoint(daemon)
    endpoint.wait_for("groups", 20, state="synced")

    reload(ekstagd, daemon, listen=ANY_PORT)
    held = daemon.wait_for("removals.held")
    assert (held["level"], held["removals"]) == ("error", 40)
    scrape = endpoint.wait_for("tags_skipped", 40, reason="held")
    assert scrape.values("removals_held") == [40] and scrape.values("groups", state="synced") == [0]
    assert any("enables nothing" in event["message"] for event in daemon.events("config.warning"))

    reload(ekstagd, daemon, defaults=TAGS, listen=ANY_PORT)
    daemon.wait_for("removals.released")
    endpoint.wait_for("removals_held", 0)
    assert aws.writes() == [] and all(added_tags(group) == marked(OWNED) for group in groups)
    assert len(daemon.events("removals.held")) == 1


def test_a_restart_lets_nothing_through_and_a_person_does(aws, ekstagd):
    groups = add_groups(aws, 6)
    for _ in range(2):
        daemon = ekstagd.start(max_removals=11)
        daemon.wait_for("removals.held")
        daemon.kill()
    assert aws.writes() == []

    daemon = ekstagd.start(max_removals=11)
    daemon.wait_for("removals.held")
    ekstagd.apply("--max-removals", "none", max_removals=11)
    daemon.wait_for("removals.released")
    assert all(added_tags(group) == {} for group in groups)


def test_additions_updates_and_repairs_go_on_during_a_hold(aws, ekstagd):
    first, second, _ = add_groups(aws, 3)
    daemon = ekstagd.start(max_removals=2, defaults={"tags": {"enabled": True, "exclude": ["env"]}})
    daemon.wait_for("removals.held")
    first.update(tags={"team": "ml", "new": "1"})
    second.asg.delete_tags("team")
    wait_for_tags(first, marked({"team": "ml", "new": "1", "env": "test"}))
    wait_for_tags(second, marked(OWNED))
    assert daemon.events("tag.removed") == []


def test_a_source_that_goes_everywhere_is_held_whatever_the_order_of_reads(aws, ekstagd):
    groups = add_groups(aws, 12)
    daemon = ekstagd.start(defaults=TAGS, max_removals=5, refresh="2s", listen=ANY_PORT)
    Endpoint(daemon).wait_for("groups", 12, state="synced")
    with aws.lock:
        for group in groups:
            group.update(tags={"team": "data"})
    assert daemon.wait_for("removals.held")["removals"] == 12
    assert aws.writes() == []


def test_removals_within_the_limit_do_not_add_up(aws, ekstagd):
    groups = add_groups(aws, 3)
    daemon = ekstagd.start(defaults=TAGS, max_removals=1)
    for group in groups:
        group.update(tags={"team": "data"})
        wait_for_tags(group, marked({"team": "data"}))
    assert daemon.events("removals.held") == []


@pytest.mark.parametrize("error", ["AccessDeniedException", "ServerException"])
@pytest.mark.parametrize("count, status", [(5, 0), (6, 1)])
def test_a_group_that_cannot_be_read_is_taken_to_lose_too(aws, ekstagd, error, count, status):
    *readable, unreadable = add_groups(aws, count)
    aws.inject(faults.error(error), action="DescribeNodegroup",
               when=lambda call: unreadable.name in call.params.values())
    report = ekstagd.apply(status=1)
    assert len(report.get("warnings", [])) == status
    assert [added_tags(group) for group in readable] == [marked(OWNED) if status else {}] * (count - 1)


def test_while_resources_cannot_be_listed_losses_are_held_however_few_they_seem(aws, ekstagd):
    [group], [elsewhere] = add_groups(aws, 1), add_groups(aws, 1, "test")
    aws.inject(faults.error("InternalError"), action="DescribeInstances")
    rules = [{"match": {"cluster": "prod"}, "running": ["instances"]}]
    [hold] = ekstagd.apply(status=1, clusters=["*"], groups=rules)["warnings"]
    assert (added_tags(group), added_tags(elsewhere)) == (marked(OWNED), {})
    ekstagd.apply(status=1, clusters=["*"], groups=rules, approve=[hold["token"]])
    assert added_tags(group) == {}


def test_an_outage_does_not_end_a_hold(aws, ekstagd):
    add_groups(aws, 3)
    daemon = ekstagd.start(max_removals=2)
    daemon.wait_for("removals.held")
    fault = aws.inject(faults.error("AccessDeniedException"), action="DescribeNodegroup")
    daemon.wait_for("sync.failed", 3)
    wait_for_passes(aws, 12)
    fault.clear()
    daemon.wait_for("sync.recovered", 3)
    assert daemon.events("removals.released") == [] and aws.writes() == []


def test_plan_shows_the_hold_and_apply_does_the_rest(aws, ekstagd):
    groups = add_groups(aws, 3)
    settings = {"max_removals": 5, "defaults": {"extra_tags": {"new": "1"}}}
    planned = ekstagd.plan(**settings)
    assert reasons(planned) == ["held"] * 6 and [warning["reason"] for warning in planned["warnings"]] == ["held"]
    assert '! env: held (is "test" and would be removed' in ekstagd.run("plan", "-c", ekstagd.config(**settings)).stdout

    applied = ekstagd.apply(status=1, **settings)
    assert applied["skipped"] == planned["skipped"] and len(applied["changes"]) == len(planned["changes"]) == 3
    assert all(added_tags(group) == marked({**OWNED, "new": "1"}) for group in groups)
    ekstagd.plan("--detailed-exitcode", status=2, **settings)

    ekstagd.apply(env={"EKSTAGD_MAX_REMOVALS": "6"}, **settings)
    assert all(added_tags(group) == marked({"new": "1"}) for group in groups)


@pytest.mark.parametrize("limit, losing, status", [
    ("auto", 12, 0), ("auto", 13, 1), ("1%", 10, 0), ("1%", 11, 1), ("100%", 60, 0), (12, 12, 0), (12, 13, 1)])
def test_a_share_is_of_the_resources_that_have_the_key(aws, ekstagd, limit, losing, status):
    for group in add_groups(aws, 60)[:losing]:
        group.update(tags={"team": "data"})
    ekstagd.apply(status=status, max_removals=limit, defaults=TAGS)
    assert (aws.writes() == []) == bool(status)


def test_only_the_keys_at_risk_are_held_and_their_losses_add_up_across_clusters(aws, ekstagd):
    prod, test = add_groups(aws, 6), add_groups(aws, 6, "test")
    for group in prod + test:
        group.update(tags={} if group is prod[0] else {"team": "data"})
    report = ekstagd.apply(status=1, clusters=["*"], defaults=TAGS)
    assert [(change["group"], change["key"]) for change in report["changes"]] == [(prod[0].name, "team")]
    assert [skip["key"] for skip in report["skipped"]] == ["env"] * 12


def test_an_overwrite_counts_for_each_resource(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web")
    group.asg.set_tags({"cost": "7"}, propagate_at_launch=True)
    nodes = group.asg.launch(3)
    defaults = {"extra_tags": {"cost": {"value": "8", "propagate_at_launch": True}}, "on_conflict": "overwrite",
                "running": ["instances"]}
    assert reasons(ekstagd.apply(status=1, max_removals=3, defaults=defaults)) == ["held"] * 4
    assert aws.writes() == []
    ekstagd.apply(max_removals=4, defaults=defaults)
    assert all(user_tags(node) == marked({"cost": "8"}) for node in nodes)


def test_removals_that_were_asked_for_do_not_thin_out_the_share(aws, ekstagd):
    add_groups(aws, 60)
    report = ekstagd.plan(defaults=TAGS, groups=[
        {"match": {"name": "g*"}, "tags": False},
        {"match": {"name": "g0*"}, "tags": {"enabled": True, "include": ["other"]}}])
    assert reasons(report) == ["held"] * 20


def test_purge_is_exempt(aws, ekstagd):
    [group] = add_groups(aws, 1)
    ekstagd.run("purge", "-c", ekstagd.config(max_removals=0))
    assert added_tags(group) == {}


def test_none_lifts_the_limit_at_a_reload_and_many_removals_then_bring_a_warning(aws, ekstagd):
    groups = add_groups(aws, 6)
    daemon = ekstagd.start(max_removals=1, listen=ANY_PORT)
    daemon.wait_for("removals.held")
    assert daemon.events("removals.many") == []
    reload(ekstagd, daemon, max_removals="none", listen=ANY_PORT)
    assert daemon.wait_for("removals.many")["level"] == "warning"
    daemon.wait_for("removals.released")
    wait_until(lambda: all(added_tags(group) == {} for group in groups))
    assert Endpoint(daemon).scrape().values("removals_many_timestamp_seconds")[0] > 0


@pytest.mark.parametrize("groups, warnings", [(5, 0), (6, 1)])
def test_a_start_warns_of_more_than_ten(aws, ekstagd, groups, warnings):
    add_groups(aws, groups)
    daemon = ekstagd.start(max_removals="none")
    daemon.wait_for("tag.removed", 2 * groups)
    assert len(daemon.events("removals.many")) == warnings


def test_paused_stops_writes_in_its_clusters_until_a_reload(aws, ekstagd):
    stopped, other = (aws.add_nodegroup(cluster, "web", tags=OWNED) for cluster in ("prod-1", "test"))
    settings = {"clusters": ["*"], "defaults": TAGS}
    assert reasons(ekstagd.apply(paused=True, **settings)) == ["paused"] * 4
    daemon = ekstagd.start(paused=["prod-*"], **settings)
    wait_for_tags(other, marked(OWNED))
    daemon.wait_for("drift.detected", cluster="prod-1", reason="unsynced")
    assert added_tags(stopped) == {}
    reload(ekstagd, daemon, paused=False, **settings)
    wait_for_tags(stopped, marked(OWNED))


@pytest.mark.parametrize("text", ["max_removals:", "max_removals: -1", "max_removals: 101%", "max_removals: 2.5%",
                                  "max_removals: [1]", "paused: prod", "paused:", "paused: [a/b]",
                                  "approve: [a b]", "approve: {a: b}"])
def test_a_bad_value_is_refused_with_its_line(ekstagd, text):
    path = ekstagd.write("bad.yaml", f"clusters: [prod]\n{text}\n")
    assert "bad.yaml:2:" in ekstagd.run("check-config", "-c", path, status=78).stderr
