"""Large fleets whose nodes keep being replaced, with default settings. It runs in real time.

Each group has 100 nodes and tags of its own, so groups share no write. A sync ends when every group is tagged, and
every node that was there at its start and still runs. Changes are then made as in reaction.py. The calls at rest are
those of a second `apply` over 10 groups with 1,000 nodes, for instances and volumes.

Churn costs calls because a group's nodes straddle the reads of 200 ids, and because a new node that has inherited a
marker needs a write of its own.
"""

import contextlib
import itertools
import threading
import time
from collections import deque, namedtuple
from concurrent.futures import ProcessPoolExecutor

from harness import MARKER
from harness.compute import NODE_PARTS
from standin import StandIn
from standin.services.ec2 import render

from . import fleet, measure, reaction
from .measure import wait_for
from .report import Report

NODES_PER_GROUP = 100
REPLACED_A_SECOND = 5
MANY_GROUPS = 1000
OTHER_GROUPS = 13000
POLICY = {**fleet.SOURCES, "tags": {"enabled": True, "propagate_at_launch": True}, "running": NODE_PARTS}

Sync = namedtuple("Sync", "seconds ec2_calls")


@contextlib.contextmanager
def default_daemon(aws, policy):
    with measure.program_for(aws) as program, measure.running(program, clusters=["*"], defaults=policy, interval=None,
                                                              refresh=None, rate_limit=None) as daemon:
        yield daemon


def stand_in():
    return StandIn(latency=fleet.LATENCY, check_signatures=False)


def launch_fleet(aws, count):
    """The groups, and for each its nodes, oldest first. They are rendered beforehand, which is slow."""
    groups = fleet.populate(aws.region(), count // NODES_PER_GROUP)
    nodes = [deque(group.asg.launch(NODES_PER_GROUP)) for group in groups]
    for resource in aws.region().compute.resources.values():
        render(aws.region(), resource)
    return groups, nodes


@contextlib.contextmanager
def replacing(groups, nodes):
    def replace():
        began = time.monotonic()
        for count, (group, its_nodes) in enumerate(itertools.cycle(zip(groups, nodes))):
            if over.wait(began + count / REPLACED_A_SECOND - time.monotonic()):
                return
            its_nodes.popleft().terminate()
            its_nodes.extend(group.asg.launch())

    over, thread = threading.Event(), threading.Thread(target=replace)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def time_first_sync(aws, groups, nodes):
    """Until every group is tagged, and every part of each of these nodes that still runs."""
    def is_over():
        while nodes and (nodes[-1].state != "running" or all(MARKER in part.tags() for part in nodes[-1].parts())):
            nodes.pop()
        return not nodes and all(map(fleet.is_tagged, groups))

    return Sync(wait_for(is_over), sum(call.service == "ec2" for call in aws.calls))


def with_churn(count):
    with stand_in() as aws:
        groups, nodes = launch_fleet(aws, count)
        first_nodes = list(itertools.chain(*nodes))
        with replacing(groups, nodes), default_daemon(aws, POLICY) as daemon:
            sync = time_first_sync(aws, groups, first_nodes)
            return sync, reaction.time_changes(aws, groups, settled_read=1), measure.peak_memory(daemon)


def without_churn(count):
    with stand_in() as aws:
        groups, nodes = launch_fleet(aws, count)
        with default_daemon(aws, POLICY):
            return time_first_sync(aws, groups, list(itertools.chain(*nodes)))


def ec2_calls_at_rest(count):
    """Of an `apply` that follows the one which did the work."""
    with stand_in() as aws, measure.program_for(aws) as program:
        launch_fleet(aws, count)
        settings = {"clusters": ["*"], "defaults": {**POLICY, "running": ["instances", "volumes"]}, "interval": None,
                    "refresh": None}
        program.apply(**settings)
        before = len(aws.calls)
        program.apply(**settings)
        assert not any(call.is_write for call in aws.calls[before:])
        return sum(call.service == "ec2" for call in aws.calls[before:])


def repairs_in_first_sync():
    """Each tag is changed as soon as the last is repaired, and so just after a listing."""
    def repair(group):
        group.asg.set_tags({"team": "someone else's"})
        return wait_for(lambda: fleet.is_tagged(group))

    with stand_in() as aws:
        groups = fleet.populate(aws.region(), MANY_GROUPS)
        with default_daemon(aws, fleet.SOURCES):
            wait_for(lambda: len(aws.writes()) >= 50)
            return [repair(group) for group in list(filter(fleet.is_tagged, groups))[:4]]


def memory_beside_other_groups():
    with stand_in() as aws:
        groups = fleet.populate(aws.region(), reaction.GROUPS)
        for number in range(OTHER_GROUPS):
            aws.region().add_asg(f"other-{number}", {f"{key:k>128}": f"{number:v>256}" for key in range(50)})
        with default_daemon(aws, fleet.SOURCES) as daemon:
            pages = OTHER_GROUPS / fleet.PAGE
            wait_for(lambda: sum("NextToken" in call.params for call in aws.calls) > 2 * pages)
            wait_for(lambda: all(map(fleet.is_tagged, groups)))
            return measure.peak_memory(daemon)


def churn(options):
    count = options.nodes
    with ProcessPoolExecutor(3) as pool:
        jobs = [pool.submit(with_churn, count), pool.submit(without_churn, count), pool.submit(repairs_in_first_sync),
                pool.submit(without_churn, count // 10), pool.submit(memory_beside_other_groups),
                pool.submit(ec2_calls_at_rest, count // 10)]
    (busy, delays, memory), large, repairs, small, other_memory, at_rest = (job.result() for job in jobs)

    rows = [[f"{count // 10:,}", 0, small], [f"{count:,}", 0, large], [f"{count:,}", REPLACED_A_SECOND, busy]]
    report = Report("Fleets that keep changing", ["Nodes", "Replaced a second", "First sync", "Its calls to EC2"],
                    [[nodes, replaced, f"{sync.seconds:.0f} s", sync.ec2_calls] for nodes, replaced, sync in rows])
    report.at_most("With churn: the first sync", busy.seconds, 180, "{:.0f} s")
    report.at_most("With churn: its calls to EC2", busy.ec2_calls, 800, "{}")
    report.at_most("With churn: peak memory", memory, 64, "{:.1f} MiB")
    report.at_most(f"With churn: a repair, worst of {reaction.TRIALS}", max(delays[reaction.TAMPERED]), 20, "{:.1f} s")
    report.at_most(f"With churn: a changed label, worst of {reaction.TRIALS}", max(delays[reaction.RELABELLED]), 65,
                   "{:.1f} s")
    report.at_most(f"Calls to EC2, {count:,} nodes against {count // 10:,}", large.ec2_calls / small.ec2_calls, 11,
                   "{:.1f}x")
    report.at_most(f"Calls to EC2 of an `apply` at rest, {count // 10:,} nodes and their volumes", at_rest, 4, "{}")
    report.at_most(f"A repair in the first sync of {MANY_GROUPS:,} groups, worst of {len(repairs)}", max(repairs), 20,
                   "{:.1f} s")
    report.at_most(f"Peak memory beside {OTHER_GROUPS:,} other Auto Scaling groups of 50 long tags", other_memory, 64,
                   "{:.1f} MiB")
    return report
