"""EKS Auto Mode: the cluster's tags reach the resources of its pools."""

import pytest

from harness import added_tags, marked
from harness.compute import NODE_PARTS, assert_tags, parts_of, wait_for_refreshes, wait_for_user_tags
from standin import faults
from standin.state import auto_mode_tags

RECIPE = {"match": {"kind": "auto-mode"}, "cluster_tags": True, "running": NODE_PARTS}
WITH_TEMPLATES = {**RECIPE, "running": [*NODE_PARTS, "launch_templates"]}
COST = marked({"cost": "7"})


@pytest.fixture
def cluster(aws):
    return aws.add_cluster("prod", tags={"cost": "7"})


def test_the_recipe_tags_a_pool_and_disabling_the_source_cleans_it(aws, ekstagd, cluster):
    cluster.update(tags={"cost": "7", "eks:eks-cluster-name": "other", "aws:cloudformation:stack-name": "s"})
    nodes = cluster.launch("system", 2) + cluster.launch("general-purpose")
    templates = [cluster.add_pool_template("system"), cluster.add_pool_template()]
    staging, group = aws.add_cluster("staging"), aws.add_nodegroup("prod", "web")
    others = [nodes[0].add_volume({"eks:eks-cluster-name": "prod"}), *staging.launch("system")[0].parts(),
              staging.add_pool_template("system"), *group.asg.launch()[0].parts(), group.asg.template]
    before = {each: each.tags() for each in parts_of(nodes) + templates + others}
    aws.page_size = 2

    report = ekstagd.apply(groups=[RECIPE])
    assert {(change["kind"], change["group"]) for change in report["changes"]} == {
        ("auto-mode", "system"), ("auto-mode", "general-purpose")}
    assert nodes[0].tags() == {**auto_mode_tags("prod", "system"), **COST}
    assert_tags(parts_of(nodes), COST)
    assert_tags(templates + others, {})
    assert aws.calls_to("DescribeLaunchTemplates") == []

    ekstagd.apply(groups=[WITH_TEMPLATES])
    assert_tags(templates, COST)
    assert_tags(others, {})
    assert added_tags(group) == {}

    ekstagd.apply(groups=[{**WITH_TEMPLATES, "cluster_tags": False}])
    assert {each: each.tags() for each in before} == before


def test_the_daemon_follows_nodes_pools_and_tags(aws, ekstagd, cluster):
    daemon = ekstagd.start(groups=[RECIPE])
    wait_for_refreshes(aws, 2)
    [first] = cluster.launch("system")
    wait_for_user_tags(first.parts(), COST)
    nodes = cluster.launch("system") + cluster.launch("gpu")
    wait_for_user_tags(parts_of(nodes), COST)

    for node in first, nodes.pop():
        node.terminate()
    wait_for_refreshes(aws)
    nodes += cluster.launch("gpu")
    cluster.update(tags={"team": "data"})
    wait_for_user_tags(parts_of(nodes), marked({"team": "data"}))
    assert daemon.events(level="warning") == daemon.events(level="error") == []


def test_a_new_node_is_tagged_by_the_refresh_that_first_lists_it(aws, ekstagd, cluster):
    [first] = cluster.launch("system")
    ekstagd.start(groups=[RECIPE], refresh="1500ms")
    wait_for_user_tags(first.parts(), COST)
    with aws.lock:
        [node], start = cluster.launch("system"), len(aws.calls)
    wait_for_user_tags(node.parts(), COST)
    calls = aws.calls[start:]
    write = next(call for call in calls if call.is_write and node.volume.id.encode() in call.body)
    assert [call.action for call in calls[:calls.index(write)]].count("DescribeVolumes") == 1


def test_a_quiet_daemon_logs_nothing_and_reads_each_kind_once_a_refresh(aws, ekstagd, cluster):
    cluster.launch("system", 2), cluster.launch("general-purpose", 2), cluster.add_pool_template("system")
    ekstagd.apply(groups=[WITH_TEMPLATES])
    writes, daemon = len(aws.writes()), ekstagd.start(groups=[WITH_TEMPLATES])
    wait_for_refreshes(aws, 2)
    start = len(aws.calls)
    wait_for_refreshes(aws, 6)
    actions = [call.action for call in aws.calls[start:]]
    for action in "DescribeInstances", "DescribeVolumes", "DescribeNetworkInterfaces", "DescribeLaunchTemplates":
        assert 1 <= actions.count(action) <= actions.count("ListNodegroups") + 2, action
    assert len(aws.writes()) == writes
    assert [event["event"] for event in daemon.events() if "group" in event] == []


def test_a_cluster_with_no_instance_is_no_error(aws, ekstagd, cluster):
    assert ekstagd.apply(groups=[WITH_TEMPLATES]) == {"version": 1, "changes": [], "skipped": [], "errors": []}
    assert aws.calls_to("DescribeVolumes") == []


def test_a_rule_can_name_pools(ekstagd, cluster):
    [gpu], [system] = cluster.launch("gpu-a"), cluster.launch("system")
    ekstagd.apply(groups=[{**RECIPE, "match": {"kind": "auto-mode", "name": "gpu-*"}, "extra_tags": {"p": "${group}"}}])
    assert_tags(gpu.parts(), marked({"cost": "7", "p": "gpu-a"}))
    assert_tags(system.parts(), {})


def test_the_template_of_a_pool_without_nodes_is_tagged(ekstagd, cluster):
    template = cluster.add_pool_template("gpu")
    ekstagd.apply(groups=[WITH_TEMPLATES])
    assert_tags([template], COST)


def test_a_shared_template_goes_to_a_pool_and_never_to_a_node_group(aws, ekstagd, cluster):
    aws.add_nodegroup("prod", "a-managed").asg.launch()
    cluster.launch("system"), cluster.launch("gpu")
    template = cluster.add_pool_template()
    ekstagd.apply(defaults={"running": WITH_TEMPLATES["running"], "extra_tags": {"p": "${group}"}},
                  groups=[{"match": {"kind": "auto-mode"}}])
    assert_tags([template], marked({"p": "gpu"}))


def test_pools_of_one_name_in_two_clusters_are_kept_apart(aws, ekstagd, cluster):
    [ours], [theirs] = cluster.launch("system"), aws.add_cluster("staging", tags={"cost": "9"}).launch("system")
    ekstagd.apply(clusters=["*"], groups=[RECIPE])
    assert_tags(ours.parts(), COST)
    assert_tags(theirs.parts(), marked({"cost": "9"}))


def test_a_hostile_pool_name_stays_text(ekstagd, cluster):
    names = ["a\nlevel=error", "\u009b2J\u202e", "%s%n", "*", "../../x", "<&>", "${cluster}", "é" * 256]
    nodes = {name: cluster.launch(name)[0] for name in names}
    [nameless] = cluster.launch("")
    rule = {**RECIPE, "cluster_tags": False, "extra_tags": {"pool": "${group}"}}
    text = ekstagd.run("plan", "--config", ekstagd.config(groups=[rule])).stdout
    assert "\u009b" not in text and "\nlevel" not in text
    assert {change["group"] for change in ekstagd.apply(groups=[rule])["changes"]} == set(names)
    for name, node in nodes.items():
        assert_tags(node.parts(), marked({"pool": name}))
    assert_tags(nameless.parts(), {})


def test_a_pause_on_the_cluster_stops_apply_and_purge(aws, ekstagd, cluster):
    [node] = cluster.launch("system")
    node.set_tags(marked({"cost": "6"}))
    cluster.update(tags={"cost": "7", "ekstagd:pause": "true"})
    assert {entry.get("resource") for entry in ekstagd.apply(groups=[RECIPE])["skipped"]} >= {node.id, node.volume.id}
    ekstagd.run("purge", "--config", ekstagd.config(groups=[RECIPE]))
    assert aws.writes() == []

    cluster.update(tags={"cost": "7"})
    ekstagd.run("purge", "--dry-run", "--config", ekstagd.config(groups=[RECIPE]))
    assert aws.writes() == []
    ekstagd.run("purge", "--config", ekstagd.config(groups=[RECIPE]))
    assert_tags(node.parts(), {})


@pytest.mark.parametrize("action", ["DescribeCluster", "DescribeInstances"])
def test_a_failed_read_causes_no_write(aws, ekstagd, cluster, action):
    [node] = cluster.launch("system")
    node.set_tags(marked({"cost": "6"}))
    failure = aws.inject(faults.error("AccessDeniedException"), action=action)
    [error] = ekstagd.apply(groups=[RECIPE], status=1)["errors"]
    assert f":{action}" in error["message"]
    daemon = ekstagd.start(groups=[RECIPE])
    daemon.wait_for("sync.failed")
    assert aws.writes() == []
    failure.clear()
    wait_for_user_tags(node.parts(), COST)


def test_a_reload_takes_pools_out_of_scope_and_brings_them_back(aws, ekstagd, cluster):
    [first] = cluster.launch("system")
    daemon = ekstagd.start(groups=[RECIPE])
    wait_for_user_tags(first.parts(), COST)
    ekstagd.config(groups=[])
    daemon.reload()
    daemon.wait_for("config.reloaded")
    wait_for_refreshes(aws, 2)
    [second], start = cluster.launch("system"), len(aws.calls)
    wait_for_refreshes(aws, 2)
    assert [call for call in aws.calls[start:] if call.service == "ec2"] == []
    assert_tags(first.parts(), COST)

    ekstagd.config(groups=[RECIPE])
    daemon.reload()
    wait_for_user_tags(second.parts(), COST)


def test_plan_tells_a_pool_from_a_node_group_of_the_same_name(aws, ekstagd):
    aws.add_nodegroup("prod", "system").asg.launch()
    aws.region().clusters["prod"].launch("system")
    file = ekstagd.config(defaults={"running": ["instances"], "extra_tags": {
        "a": {"value": "b", "propagate_at_launch": True}}}, groups=[{"match": {"kind": "auto-mode"}}])
    text = ekstagd.run("plan", "-c", file).stdout
    assert all(f"prod/system (running resources of kind {kind})" in text for kind in ("auto-mode", "managed"))
