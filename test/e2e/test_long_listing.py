"""The daemon, with a listing of many pages."""

import time

import pytest

from harness import added_tags, wait_for_passes, wait_for_tags, wait_until
from harness.billed import cluster_rule
from standin import faults
from standin.compute import Instance
from standin.workloads import Workloads


def test_tampering_is_seen_on_every_page_and_the_rest_is_left_alone(aws, ekstagd):
    aws.page_size = 2
    groups = aws.region().add_fleet("prod", 5)
    ekstagd.apply(defaults={"tags": True})
    synced = list(map(added_tags, groups))
    daemon = ekstagd.start(defaults={"tags": True}, refresh="1h")
    wait_for_passes(aws)
    for group, tags in list(zip(groups, synced))[::2]:
        group.asg.delete_tags("team")
        wait_for_tags(group, tags)
    wait_for_passes(aws)
    assert list(map(added_tags, groups)) == synced
    assert len(aws.writes()) == 5 + 3
    assert [event["group"] for event in daemon.events("drift.detected")] == [group.name for group in groups[::2]]


@pytest.mark.parametrize("slow", ["DescribeVolumes", "DescribeInstances"])
def test_snapshots_are_listed_though_their_volumes_or_hosts_are_read_without_a_break(aws, ekstagd, slow):
    aws.add_cluster("prod")
    prod = Workloads(aws.region(), "prod")

    def add_volume():
        return prod.add_volume().attach(Instance(prod.region.compute, {"kubernetes.io/cluster/prod": "owned"}))

    def grow_meanwhile(_):
        with aws.lock:
            add_volume()
        time.sleep(1.5)

    volume = add_volume()
    aws.inject(faults.before(grow_meanwhile), action=slow)
    rule = cluster_rule("persistent_volumes", "snapshots", extra_tags={"a": "1"}, attached_volumes=True)
    daemon = ekstagd.start(groups=[rule], refresh="1s")
    for _ in range(2):
        snapshot = prod.add_snapshot(volume)
        wait_until(lambda: "a" in snapshot.tags(), daemon.log)
