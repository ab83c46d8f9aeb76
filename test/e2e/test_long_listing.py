"""The daemon, with a listing of many pages."""

import json
import threading
import time

from harness import added_tags, wait_for_passes, wait_for_tags, wait_until
from harness.billed import cluster_rule
from harness.metrics import ANY_PORT, Endpoint
from standin import faults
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


def test_snapshots_are_listed_though_volumes_always_are_and_the_group_is_pending_until_then(aws, ekstagd):
    aws.add_cluster("prod")
    prod, may_answer = Workloads(aws.region(), "prod"), threading.Event()
    volume = prod.add_volume()
    snapshot = prod.add_snapshot(volume)
    aws.inject(faults.before(lambda _: time.sleep(1.1)), action="DescribeVolumes")
    aws.inject(faults.before(lambda _: may_answer.wait(20)), action="DescribeSnapshots")
    endpoint = Endpoint(ekstagd.start(groups=[cluster_rule("persistent_volumes", "snapshots", extra_tags={"a": "1"})],
                                      refresh="1s", listen=ANY_PORT))

    def is_at(state):
        _, _, text = endpoint.request("/status")
        return json.loads(text)["targets"][0]["groups"][state] == 1

    wait_until(lambda: "a" in volume.tags() and aws.calls_to("DescribeSnapshots"), "a listing of snapshots")
    wait_until(lambda: is_at("pending"), "the state")
    may_answer.set()
    wait_until(lambda: "a" in snapshot.tags() and is_at("synced"), "the snapshot's tag")
