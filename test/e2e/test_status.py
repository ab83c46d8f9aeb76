"""Seeing what goes on: /status, the reload's digest, --only, --wait, --strict and the warnings."""

import json
import threading

import pytest

from harness import added_tags, marked, wait_for_passes, wait_until
from harness.billed import cluster_rule, rule
from harness.metrics import ANY_PORT, Endpoint
from standin import ACCOUNT, REGION, faults
from standin.workloads import Workloads

TAGS = {"tags": True}
TEAM = {"team": "data"}


def status_of(endpoint):
    code, content_type, text = endpoint.request("/status")
    assert (code, content_type) == (200, "application/json")
    return json.loads(text)


def messages(source):
    return [event["message"] for event in source.events(event="config.warning")]


def test_status_shows_holds_pauses_and_failures_and_no_tag(aws, ekstagd):
    secret = {"secret-key": "secret-value"}
    aws.add_nodegroup("prod", "synced")
    aws.add_nodegroup("prod", "held").asg.set_tags(marked(secret))
    aws.add_nodegroup("prod", "refused", tags=secret)
    aws.add_nodegroup("test", "paused", tags=secret)
    aws.inject(faults.error("ValidationError", "secret-key is not allowed"), action="CreateOrUpdateTags",
               when=lambda call: "secret-key" in call.params.values())
    daemon = ekstagd.start(clusters=["*"], defaults=TAGS, max_removals=0, paused=["test"], listen=ANY_PORT)
    endpoint = Endpoint(daemon)
    daemon.wait_for("removals.held")
    daemon.wait_for("tag.skipped", reason="refused")

    status = status_of(endpoint)
    assert "secret" not in json.dumps(status)
    assert status["version"] in ekstagd.run("--version").stdout and status["config"]["paused"] == ["test"]
    [target] = status["targets"]
    assert (target["account"], target["region"], target["held"]) == (ACCOUNT, REGION, 1)
    assert target["groups"] == {"pending": 0, "synced": 1, "drifted": 1, "paused": 1, "deleting": 0, "failed": 1}
    assert target["failures"] == [
        {"what": "set", "code": "ValidationError", "cluster": "prod", "group": "refused", "count": 1}]
    wait_until(lambda: status_of(endpoint)["targets"][0]["pending"] == 1)

    text = ekstagd.run("status", "--listen", endpoint.text, env={"EKSTAGD_CONFIG": "missing"}).stdout
    for part in status["config"]["digest"], "paused: test", "removals held: 1", "in prod/refused: ValidationError":
        assert part in text
    other = ekstagd.write("other.yaml", f"clusters: [prod]\nlisten: {endpoint.text}\n")
    assert ekstagd.run("status", "-c", other, "--output", "json").json()["config"] == status["config"]

    daemon.stop()
    assert "is the daemon running" in ekstagd.run("status", "--listen", endpoint.text, status=1).stderr
    assert "--listen" in ekstagd.run("status", status=64).stderr


@pytest.mark.parametrize("action", ["DescribeInstances", "DescribeVolumes", "DescribeNetworkInterfaces"])
def test_a_group_is_pending_until_each_of_its_types_has_been_read(aws, ekstagd, action):
    group, may_answer = aws.add_nodegroup("prod", "web", tags=TEAM), threading.Event()
    group.asg.launch()
    settings = {"defaults": {"tags": {"enabled": True, "propagate_at_launch": True},
                             "running": ["instances", "volumes", "interfaces"]}}
    ekstagd.apply(**settings)
    aws.inject(faults.before(lambda _: may_answer.wait(20)), action=action)
    endpoint = Endpoint(ekstagd.start(**settings, listen=ANY_PORT))
    wait_for_passes(aws)
    assert status_of(endpoint)["targets"][0]["groups"].items() >= {"pending": 1, "synced": 0}.items()
    may_answer.set()
    wait_until(lambda: status_of(endpoint)["targets"][0]["groups"]["synced"] == 1)


def states(endpoint):
    return {state: count for target in status_of(endpoint)["targets"] for state, count in target["groups"].items()
            if count}


def wait_for_states(endpoint, **expected):
    wait_until(lambda: states(endpoint) == expected, lambda: f"{expected}; found {states(endpoint)}")


def test_a_cluster_with_nothing_to_tag_is_synced(aws, ekstagd):
    aws.add_cluster("prod")
    endpoint = Endpoint(ekstagd.start(groups=[cluster_rule()], refresh="1s", listen=ANY_PORT))
    wait_for_states(endpoint, synced=1)


def test_a_group_is_pending_while_the_disk_of_one_node_is_unread(aws, ekstagd):
    aws.add_cluster("prod")
    prod, asked, may_answer = Workloads(aws.region(), "prod"), threading.Event(), threading.Event()
    prod.launch("spot")
    endpoint = Endpoint(ekstagd.start(groups=[rule("karpenter", ["volumes"])], refresh="1s", listen=ANY_PORT))
    wait_for_states(endpoint, synced=1)
    [node] = prod.launch("spot")
    aws.inject(faults.before(lambda _: asked.set() or may_answer.wait(20)), action="DescribeVolumes",
               when=lambda call: node.id in call.params.values())
    assert asked.wait(20) and states(endpoint) == {"pending": 1}
    may_answer.set()
    wait_for_states(endpoint, synced=1)
    assert "CostCenter" in node.volume.tags()


def test_a_pool_is_pending_until_its_launch_templates_have_been_read(aws, ekstagd):
    [node], may_answer = aws.add_cluster("prod").launch("system"), threading.Event()
    aws.inject(faults.before(lambda _: may_answer.wait(20)), action="DescribeLaunchTemplates")
    endpoint = Endpoint(ekstagd.start(groups=[rule("auto-mode", ["instances", "launch_templates"])], listen=ANY_PORT))
    wait_until(lambda: "CostCenter" in node.tags())
    wait_for_states(endpoint, pending=1)
    may_answer.set()
    wait_for_states(endpoint, synced=1)


def test_a_cluster_is_pending_while_a_snapshot_waits_for_its_node(aws, ekstagd):
    aws.add_cluster("prod")
    prod = Workloads(aws.region(), "prod")
    [node] = aws.region().add_self_managed("prod", "workers").launch()
    backup, volume, may_answer = prod.add_snapshot(node.volume), prod.add_volume(), threading.Event()
    aws.inject(faults.before(lambda _: may_answer.wait(20)), action="DescribeAutoScalingGroups")
    team = {"Team": {"from": ["parent"], "default": "none", "propagate_at_launch": True}}
    endpoint = Endpoint(ekstagd.start(
        defaults={"mapped_tags": team, "running": ["instances", "volumes"]}, listen=ANY_PORT,
        groups=[{"match": {"kind": "self-managed"}}, cluster_rule("persistent_volumes", "snapshots")]))
    wait_until(lambda: "Team" in volume.tags() and "CostCenter" in backup.tags())
    wait_for_states(endpoint, pending=1)
    may_answer.set()
    wait_for_states(endpoint, synced=2)
    assert "Team" in backup.tags()


def test_a_reload_gives_the_digest_and_what_changed(aws, ekstagd):
    aws.add_nodegroup("prod", "web")
    daemon = ekstagd.start(defaults=TAGS, listen=ANY_PORT)
    endpoint = Endpoint(daemon)
    wait_until(lambda: [target for target in status_of(endpoint)["targets"] if target["last_success"]])
    first = status_of(endpoint)["config"]["digest"]
    ekstagd.write("ekstagd.yaml", "# a comment\n" + (ekstagd.directory / "ekstagd.yaml").read_text())
    daemon.reload()
    assert daemon.wait_for("config.reloaded", changed="")["digest"] == first

    ekstagd.config(defaults={"extra_tags": TEAM}, paused=True, listen=ANY_PORT)
    daemon.reload()
    second = daemon.wait_for("config.reloaded", changed="defaults.tags, defaults.extra_tags, paused")["digest"]
    assert status_of(endpoint)["config"]["digest"] == second != first


def test_only_narrows_a_pass_over_several_targets(aws, ekstagd):
    other = "444455556666"
    role = aws.add_role("ekstagd", account=other)
    places = [(account, region, cluster, name) for account in (ACCOUNT, other) for region in (REGION, "us-east-1")
              for cluster in ("prod", "test") for name in ("gpu-a", "web")]
    for account, region, cluster, name in places:
        aws.region(account, region).add_nodegroup(cluster, name, tags=TEAM)
    target = {"clusters": ["*"], "regions": [REGION, "us-east-1"]}
    settings = {"clusters": None, "targets": [target, {**target, "role_arn": role.arn}], "defaults": TAGS}

    def changed(report):
        return {(entry["account"], entry["region"], entry["cluster"], entry["group"]) for entry in report["changes"]}

    applied = ekstagd.apply("--only", f"{ACCOUNT}/us-*/prod", "--only", "4444*/eu-west-1/*/gpu-*", **settings)
    assert changed(applied) == {(ACCOUNT, "us-east-1", "prod", "gpu-a"), (ACCOUNT, "us-east-1", "prod", "web"),
                                (other, REGION, "prod", "gpu-a"), (other, REGION, "test", "gpu-a")}
    assert len(aws.calls_to("DescribeNodegroup")) == len(aws.writes()) == 4
    assert changed(ekstagd.plan(**settings)) == set(places) - changed(applied)

    config = ekstagd.config(**settings)
    for path in "*/*/prod/none", "*/ap-south-1/*", "9*/*/*":
        assert "matches no group" in ekstagd.run("purge", "-c", config, "--only", path, status=1).stderr


@pytest.mark.parametrize("path", ["prod", "prod/web", "prod/eu-west-1/web", "*//prod", "*/*/prod/"])
def test_only_refuses_what_is_no_path(ekstagd, path):
    assert "--only: " in ekstagd.run("plan", "--cluster", "prod", "--only", path, status=64).stderr


def test_the_daemon_does_not_ignore_the_variable_of_only(ekstagd):
    ekstagd.run("run", "-c", ekstagd.config(), env={"EKSTAGD_ONLY": "*/*/prod"}, status=64)


def test_a_group_without_an_auto_scaling_group_is_mentioned_or_waited_for(aws, ekstagd):
    group = aws.add_nodegroup("prod", "new", tags=TEAM, asg_count=0)
    config = ekstagd.config(defaults=TAGS)
    assert "prod/new has no Auto Scaling group yet" in ekstagd.run("apply", "-c", config).stdout
    [warning] = ekstagd.apply("--wait", "200ms", status=1, defaults=TAGS)["warnings"]
    assert (warning["group"], warning["reason"]) == ("new", "no_auto_scaling_group")

    aws.inject(faults.before(lambda *_: aws.region().attach_asg(group)), action="DescribeNodegroup", nth=3, times=1)
    assert "warnings" not in ekstagd.apply("--wait", "1m", defaults=TAGS)
    assert added_tags(group) == marked(TEAM)


@pytest.mark.parametrize("settings, warning", [
    ({"clusters": ["prod", "stag*"], "defaults": TAGS}, '"stag*" matches no cluster'),
    ({"groups": [{"match": {"name": "gpu-*"}, **TAGS}]}, "this rule matches no group"),
    ({}, "enables nothing"),
])
def test_a_file_that_misses_brings_a_warning(aws, ekstagd, settings, warning):
    aws.add_nodegroup("prod", "web")
    planned = ekstagd.run("plan", "-c", ekstagd.config(**settings), "--log-format", "json", "--detailed-exitcode")
    [message] = messages(planned)
    assert warning in message
    ekstagd.plan("--strict", "--detailed-exitcode", status=2, **settings)
    assert ekstagd.start(**settings).wait_for("config.warning")["message"] == message


def test_strict_minds_a_conflict_and_not_what_is_intended(aws, ekstagd):
    aws.add_cluster("prod", tags={"team": "all"})
    group = aws.add_nodegroup("prod", "web", tags={**TEAM, "eks:x": "1"})
    config = ekstagd.config(clusters=["p*"], defaults={"tags": True, "cluster_tags": True},
                            groups=[{"match": {"name": "w*"}, "labels": True}])
    ekstagd.run("apply", "-c", config)
    planned = ekstagd.run("plan", "-c", config, "--strict", "--detailed-exitcode", "--output", "json")
    assert {entry["reason"] for entry in planned.json()["skipped"]} == {"protected", "shadowed"}
    assert planned.stderr == ""

    group.update(tags={**TEAM, "cost": "8"})
    group.asg.set_tags({"cost": "7"})
    ekstagd.run("plan", "-c", config, "--detailed-exitcode")
    planned = ekstagd.run("plan", "-c", config, "--strict", "--detailed-exitcode", status=2)
    assert '! cost: conflict (is "7" and would be "8"' in planned.stdout
    assert planned.stderr == ""
    assert 'cost is "7" and should be "8"' in ekstagd.run("apply", "-c", config).events()[0]["message"]


def test_a_reload_that_strands_owned_tags_says_so(aws, ekstagd):
    aws.add_nodegroup("prod", "web", tags=TEAM).asg.launch(2)
    aws.add_nodegroup("test", "web", tags=TEAM)
    aws.add_nodegroup("bare", "web")
    defaults = {"tags": {"enabled": True, "propagate_at_launch": True}}
    daemon = ekstagd.start(clusters=["*"], defaults={**defaults, "running": ["instances"]})
    daemon.wait_for("tag.added", 2, type="auto_scaling_groups")
    ekstagd.config(defaults=defaults)
    daemon.reload()
    daemon.wait_for("config.reloaded")
    found = {event["cluster"]: event["message"] for event in daemon.events("config.warning")}
    assert found.keys() == {"prod", "test"}
    assert "on 2 instances;" in found["prod"] and "on 1 auto_scaling_groups;" in found["test"]
