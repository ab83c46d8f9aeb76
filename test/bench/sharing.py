"""A first sync with default limits, beside a client that polls the same bucket of calls. It runs in real time.

AWS does not publish that bucket's size or refill, so there are two here: one that bears ekstagd's default of five calls
a second, and one that does not. One sync sees too few polls to show 99%, so many regions sync side by side.

The other client makes three attempts, with the back-off of the SDKs' standard mode.
"""

import contextlib
import subprocess

from harness.neighbour import Bucket, Neighbour
from harness.program import BINARY
from standin import StandIn

from . import fleet, measure
from .report import Report

GROUPS = 500
POLL_PERIOD = 10  # cluster-autoscaler's loop; it lists the groups on only one loop in six
REGIONS_BY_BUCKET = {(40, 10): [f"eu-west-{number}" for number in range(1, 5)],
                     (20, 4): [f"us-east-{number}" for number in range(1, 13)]}


def sync_beside_neighbours(aws):
    neighbours = {}
    with contextlib.ExitStack() as stack:
        for (size, refill), regions in REGIONS_BY_BUCKET.items():
            for region in regions:
                fleet.populate(aws.region(name=region), GROUPS)
                Bucket(aws, size, refill, region)
                neighbours[region] = Neighbour(aws, POLL_PERIOD, region)
        for neighbour in neighbours.values():
            stack.enter_context(neighbour)
        program = stack.enter_context(measure.program_for(aws))
        config = program.config(clusters=None, targets=[{"regions": list(neighbours), "clusters": ["*"]}],
                                defaults=fleet.SOURCES, interval=None, refresh=None, rate_limit=None)
        subprocess.run([BINARY, "apply", "--config", config], env=program.environment, stdout=subprocess.DEVNULL,
                       timeout=30 * 60, check=True)
    return neighbours


def polls_during_sync(neighbour, calls):
    return [succeeded for began, succeeded in neighbour.polls if calls[0].time <= began <= calls[-1].time]


def sharing(_):
    with StandIn(latency=fleet.LATENCY, check_signatures=False) as aws:
        neighbours = sync_beside_neighbours(aws)
    report = Report(f"A first sync of {GROUPS} groups, beside another client",
                    ["Bucket", "Syncs", "Longest", "ekstagd's calls", "Throttled", "The other's polls", "Failed"])
    for (size, refill), regions in REGIONS_BY_BUCKET.items():
        assert all(fleet.is_tagged(group) for name in regions for group in fleet.groups_of(aws.region(name=name)))
        ours = {region: [call for call in aws.calls if call.identity is aws.identity and call.region == region
                         and call.service == "autoscaling"] for region in regions}
        polls = [poll for region in regions for poll in polls_during_sync(neighbours[region], ours[region])]
        outcomes = [call.outcome for calls in ours.values() for call in calls]
        longest = max(calls[-1].time - calls[0].time for calls in ours.values())
        bucket = f"{size} calls, refilled at {refill} a second"
        report.rows.append([bucket, len(regions), f"{longest:.0f} s", f"{len(outcomes):,}",
                            outcomes.count("Throttling"), len(polls), polls.count(False)])
        report.at_least(f"Polls that succeed: {bucket}", sum(polls) / len(polls), 0.99, "{:.1%}")
    return report
