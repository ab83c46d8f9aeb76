"""A reload's `interval` and `refresh` reach everything that is polled."""

from collections import Counter

import pytest

from harness import wait_for_passes, wait_until
from harness.compute import NODE_PARTS

POLLED = ["ListClusters", "DescribeCluster", "ListNodegroups", "DescribeNodegroup", "DescribeInstances",
          "DescribeVolumes", "DescribeNetworkInterfaces", "DescribeLaunchTemplates", "DescribeLaunchTemplateVersions"]
SETTINGS = {
    "clusters": ["pro*"],
    "defaults": {"hints": True, "cluster_tags": {"enabled": True, "propagate_at_launch": True}, "running": NODE_PARTS},
    "groups": [{"match": {"kind": "self-managed"}},
               {"match": {"kind": "auto-mode"}, "running": [*NODE_PARTS, "launch_templates"]}],
}


@pytest.fixture(autouse=True)
def synced_cluster(aws, ekstagd):
    cluster = aws.add_cluster("prod", tags={"cost": "7"})
    cluster.launch("system")
    cluster.add_pool_template("system")
    aws.add_nodegroup("prod", "web").asg.launch()
    workers = aws.region().add_self_managed("prod", "workers")
    workers.use_template(aws.region().add_launch_template("workers", disks={"/dev/xvda": 80}), "$Latest")
    ekstagd.apply(**SETTINGS)
    aws.calls.clear()


def counts(aws):
    return Counter(call.action for call in aws.calls)


def wait_for_more(aws, actions, count):
    before = counts(aws)

    def lagging():
        return [action for action in actions if counts(aws)[action] < before[action] + count]

    wait_until(lambda: not lagging(), lambda: f"more of {lagging()}")


def test_faster_clocks_take_effect_at_once(aws, ekstagd):
    daemon = ekstagd.start(**SETTINGS, interval="1h", refresh="1h")
    wait_until(lambda: counts(aws).keys() >= set(POLLED), "the first reads")
    ekstagd.config(**SETTINGS)
    daemon.reload()
    wait_for_more(aws, [*POLLED, "DescribeAutoScalingGroups"], 6)


def test_a_slower_refresh_takes_effect_at_once(aws, ekstagd):
    def is_quiet():
        before = counts(aws)
        wait_for_passes(aws, 10)
        return (counts(aws) - before).keys() == {"DescribeAutoScalingGroups"}

    daemon = ekstagd.start(**SETTINGS)
    wait_for_more(aws, POLLED, 2)
    ekstagd.config(**SETTINGS, refresh="1h")
    daemon.reload()
    wait_until(is_quiet, "ten listings with no other call")
