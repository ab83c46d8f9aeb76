"""What ends with a rule, a group or a cluster: its tags, and the failures that were reported of it."""

import pytest

from harness import added_tags, marked, wait_until
from harness.compute import NODE_PARTS, assert_tags, parts_of, user_tags, wait_for_user_tags
from standin import faults

COST = marked({"cost": "7"})
DEFAULTS = {"cluster_tags": {"enabled": True, "propagate_at_launch": True}, "running": NODE_PARTS}
DENIAL = faults.error("AccessDenied")


@pytest.fixture
def cluster(aws):
    return aws.add_cluster("prod", tags={"cost": "7"})


@pytest.fixture(params=["auto-mode", "self-managed"])
def ruled(request, aws, ekstagd, cluster):
    """The settings with a rule of that kind, and what they have tagged."""
    if request.param == "auto-mode":
        resources = parts_of(cluster.launch("system", 2))
    else:
        asg = aws.region().add_self_managed("prod", "workers")
        resources = [asg, *parts_of(asg.launch(2))]
    settings = {"defaults": DEFAULTS, "groups": [{"match": {"kind": request.param}}]}
    ekstagd.apply(**settings)
    assert [user_tags(each) for each in resources] == [COST] * len(resources)
    return settings, resources


@pytest.mark.parametrize("command", ["apply", "purge", "run"])
def test_the_tags_of_a_kind_go_with_its_last_rule(ekstagd, ruled, command):
    _, resources = ruled
    if command == "run":
        ekstagd.start(defaults=DEFAULTS)
    else:
        ekstagd.run(command, "--config", ekstagd.config(defaults=DEFAULTS))
    wait_for_user_tags(resources, {})


def test_the_tags_of_a_kind_go_when_a_reload_drops_its_last_rule(ekstagd, ruled):
    settings, resources = ruled
    daemon = ekstagd.start(**settings)
    ekstagd.config(defaults=DEFAULTS)
    daemon.reload()
    wait_for_user_tags(resources, {})


def open_failures(daemon):
    """What an alert on the log would still show."""
    places = set()
    for event in daemon.events():
        place = tuple(event.get(name) for name in ("account", "region", "cluster", "group"))
        if event["event"] == "sync.failed":
            places.add(place)
        elif event["event"] == "sync.recovered":
            places.discard(place)
    return places


def delete_group(aws, _, group):
    aws.region().delete_nodegroup(group)


def delete_cluster(aws, _, group):
    with aws.lock:
        aws.region().delete_nodegroup(group)
        del aws.region().clusters["prod"]


def leave_scope(_, reload, __):
    reload(clusters=["staging"])


def leave_region(_, reload, __):
    reload(clusters=["*"], region="us-east-1")


@pytest.mark.parametrize("action, end", [
    *((action, end) for action in ("DescribeNodegroup", "CreateOrUpdateTags", "CreateTags")
      for end in (delete_group, delete_cluster)),
    ("ListNodegroups", delete_cluster), ("DescribeCluster", delete_cluster), ("DescribeInstances", delete_group),
    ("CreateOrUpdateTags", leave_scope), ("DescribeCluster", leave_scope), ("DescribeAutoScalingGroups", leave_region),
])
def test_a_failure_ends_with_what_it_was_about(aws, ekstagd, cluster, action, end):
    def reload(**settings):
        ekstagd.config(defaults=DEFAULTS, **settings)
        daemon.reload()

    aws.add_cluster("staging")
    group = aws.add_nodegroup("prod", "web")
    group.asg.launch()
    aws.inject(DENIAL, action, when=lambda call: call.region == aws.region().name)
    daemon = ekstagd.start(defaults=DEFAULTS, clusters=["pro*"])
    daemon.wait_for("sync.failed")
    end(aws, reload, group)
    wait_until(lambda: not open_failures(daemon), lambda: f"the end of {open_failures(daemon)}")


def test_a_failure_ends_with_its_node_pool(aws, ekstagd, cluster):
    [node] = cluster.launch("system")
    aws.inject(DENIAL, "CreateTags")
    daemon = ekstagd.start(defaults=DEFAULTS, groups=[{"match": {"kind": "auto-mode"}}])
    daemon.wait_for("sync.failed")
    node.terminate()
    wait_until(lambda: not open_failures(daemon), lambda: f"the end of {open_failures(daemon)}")


@pytest.mark.parametrize("action", ["DescribeInstances", "DescribeVolumes", "CreateTags"])
def test_a_failure_and_its_back_off_end_when_running_is_turned_off(aws, ekstagd, cluster, action):
    group = aws.add_nodegroup("prod", "web")
    nodes = group.asg.launch()
    aws.inject(DENIAL, action)
    clocks = {"interval": "1h", "refresh": "1h"}
    daemon = ekstagd.start(defaults=DEFAULTS, **clocks)
    daemon.wait_for("sync.failed")
    ekstagd.config(defaults={**DEFAULTS, "running": [], "extra_tags": {"team": "data"}}, **clocks)
    daemon.reload()
    wait_until(lambda: added_tags(group) == marked({"cost": "7", "team": "data"}) and not open_failures(daemon),
               lambda: f"the tags, and the end of {open_failures(daemon)}; found {added_tags(group)}")
    assert_tags([nodes[0].volume], {})
