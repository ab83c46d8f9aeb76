"""How soon a change lands after its message reaches the queue, and what a storm of messages costs. In real time.

One change of each sort is made every 2.5 s, shared by two daemons. Calls at rest are counted on hastened clocks. The
storm is 10,000 messages in 10 s about 10 groups that keep changing, with the limits lifted, and is counted until 30 s
after its last change has landed.
"""

import contextlib
import math
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from harness import marked, wait_until
from harness.compute import NODE_PARTS
from standin import ACCOUNT, REGION, StandIn
from standin.events import Events

from . import fleet, measure
from .report import Report

GROUPS = 300
GROUPS_WITH_NODES, NODES_A_GROUP = 100, 10
ROUND = 2.5  # seconds for one event of each sort
DAEMONS = 2  # that share the events, each with a fleet of its own, so that the part ends in five minutes
CLOCKS = {"default clocks": (15, 60), "5m and 15m": (300, 900)}
HASTENED_REFRESH = 45  # for counting the calls at rest, all clocks run so fast that a `refresh` takes this long
STORM_MESSAGES, STORM_SECONDS, STORM_GROUPS, AFTER_STORM = 10000, 10, 10, 30

EVENTS = Events(ACCOUNT, REGION)
BILLED = {"billed-to": "data"}
POLICY = {**fleet.SOURCES, "running": NODE_PARTS,
          "extra_tags": {key: {"value": value, "propagate_at_launch": True} for key, value in BILLED.items()}}


def populate(aws):
    """A fleet that is in step already."""
    groups = fleet.populate(aws.region(), GROUPS)
    for group in groups:
        group.asg.set_tags(marked({**fleet.wanted_tags(group), **BILLED}))
        group.asg.set_tags(BILLED, propagate_at_launch=True)
    for group in groups[:GROUPS_WITH_NODES]:
        for node in group.asg.launch(NODES_A_GROUP):
            for part in node.volume, node.interface:
                part.set_tags(marked(BILLED))
    return groups


def first_sync_is_over(aws):
    last_of_ec2 = max((call.time for call in aws.calls if call.service == "ec2"), default=math.inf)
    return (len({call.params["nodegroup"] for call in aws.calls_to("DescribeNodegroup")}) == GROUPS
            and time.monotonic() > last_of_ec2 + 4)


@contextlib.contextmanager
def running(interval, refresh, rate_limit=None, with_queue=True):
    with StandIn(latency=fleet.LATENCY, check_signatures=False) as aws, measure.program_for(aws) as program:
        groups, queue = populate(aws), aws.add_queue()
        with measure.running(program, clusters=["*"], defaults=POLICY, interval=f"{interval}s", refresh=f"{refresh}s",
                             rate_limit=rate_limit, queue_url=queue.url if with_queue else None) as daemon:
            while not first_sync_is_over(aws):
                assert daemon.process.poll() is None
                time.sleep(0.5)
            yield aws, groups, queue, daemon


class Changes:
    """Each method makes a change, and gives its event and the test of its having landed."""

    def __init__(self, aws, groups):
        self._region, self._groups = aws.region(), groups
        self._spare = groups[-GROUPS_WITH_NODES:]

    def label(self, number):
        group = self._groups[number % (GROUPS - len(self._spare))]
        group.update(labels={**group.members["labels"], "env": f"changed-{number}"})
        return EVENTS.nodegroup(group), lambda: fleet.is_tagged(group)

    def tamper(self, number):
        group = self._groups[(number + 50) % (GROUPS - len(self._spare))]
        group.asg.set_tags({"team": "someone else's"})
        return EVENTS.asg_tagged(group.asg, {"team": "someone else's"}), lambda: fleet.is_tagged(group)

    def group(self, number):
        """It replaces an old one, so that the fleet keeps its size."""
        old = self._spare.pop(0)
        self._region.delete_nodegroup(old)
        group = fleet.add_group(self._region, old.cluster, GROUPS + number)
        self._spare.append(group)
        return EVENTS.nodegroup(group, "CreateNodegroup"), lambda: fleet.is_tagged(group)

    def node(self, number):
        node, = self._groups[(number + 25) % GROUPS_WITH_NODES].asg.launch()
        parts = node.parts()
        return EVENTS.instance_state(node.id), lambda: all(BILLED.items() <= each.tags().items() for each in parts)


SORTS = {"A changed label": Changes.label, "A tampered tag": Changes.tamper, "A new group": Changes.group,
         "A new node": Changes.node}


def delays(interval, refresh, rounds):
    with running(interval, refresh) as (aws, groups, queue, _):
        changes, found, pending = Changes(aws, groups), defaultdict(list), []
        plan = [(number, sort) for number in range(rounds) for sort in SORTS]
        due = time.monotonic()
        while plan or (pending and time.monotonic() < due + 10):
            if plan and time.monotonic() >= due:
                number, sort = plan.pop(0)
                event, has_landed = SORTS[sort](changes, number)
                pending.append((sort, has_landed, time.monotonic()))
                queue.send(event)
                due += ROUND / len(SORTS)
            for trial in [each for each in pending if each[1]()]:
                pending.remove(trial)
                found[trial[0]].append(time.monotonic() - trial[2])
            time.sleep(0.01)
    for sort, *_ in pending:
        found[sort].append(math.inf)
    return found


def calls_a_minute_at_rest(interval, refresh, with_queue):
    """In the third `refresh`, since the first two are cut short to spread the reads."""
    haste = refresh / HASTENED_REFRESH
    with running(interval / haste, refresh / haste, fleet.NO_RATE_LIMIT, with_queue) as (aws, _, queue, _):
        queue.longest_wait /= haste
        time.sleep(2 * HASTENED_REFRESH)
        before = len(aws.calls)
        time.sleep(HASTENED_REFRESH)
        return (len(aws.calls) - before) * 60 / refresh


def storm():
    """Every message stands for a real change, of a label or of a tag in place. Polling is as good as off."""
    with running(3600, 168 * 3600, fleet.NO_RATE_LIMIT) as (aws, groups, queue, daemon):
        began, before, memory = time.monotonic(), len(aws.calls), measure.peak_memory(daemon)
        for number in range(STORM_MESSAGES):
            group = groups[number % STORM_GROUPS]
            if number // STORM_GROUPS % 2:
                group.update(labels={**group.members["labels"], "env": f"changed-{number}"})
                queue.send(EVENTS.nodegroup(group))
            else:
                group.asg.set_tags({"note": str(number)})
                queue.send(EVENTS.asg_tagged(group.asg, {"note": str(number)}))
            time.sleep(max(0, began + STORM_SECONDS * number / STORM_MESSAGES - time.monotonic()))
        ended = time.monotonic()
        wait_until(lambda: all(map(fleet.is_tagged, groups[:STORM_GROUPS])), "the last change")
        last = time.monotonic() - ended
        time.sleep(AFTER_STORM)
        return (sum(call.service != "sqs" for call in aws.calls[before:]), last, measure.peak_memory(daemon) - memory)


def events(options):
    default, slow = CLOCKS.values()
    with ProcessPoolExecutor(len(CLOCKS) * DAEMONS + 3) as pool:
        timings = {name: [pool.submit(delays, *clocks, options.events // DAEMONS) for _ in range(DAEMONS)]
                   for name, clocks in CLOCKS.items()}
        others = [pool.submit(calls_a_minute_at_rest, *default, False),
                  pool.submit(calls_a_minute_at_rest, *slow, True), pool.submit(storm)]
    polling, resting, (calls, last, memory) = (each.result() for each in others)
    report = Report(f"Events: {GROUPS} groups and {GROUPS_WITH_NODES * NODES_A_GROUP:,} nodes",
                    ["From the queue to the tag", "Median", "Worst"])
    for name, runs in timings.items():
        for sort in SORTS:
            values = sorted(value for run in runs for value in run.result()[sort])
            report.rows.append([f"{sort}, {name}", f"{statistics.median(values):.2f} s", f"{values[-1]:.2f} s"])
            report.at_most(f"{sort}, {name}: 99th percentile of {len(values)}",
                           values[math.ceil(len(values) * 0.99) - 1], 1, "{:.2f} s")
    report.at_most(f"Calls a minute at rest, 5m and 15m with a queue; {polling:.0f} by default", resting,
                   polling / 10, "{:.1f}")
    report.at_most(f"Calls for {STORM_MESSAGES:,} messages; the last change took {last:.1f} s, and the peak of memory "
                   f"rose by {memory:.1f} MiB", calls, 200, "{}")
    return report
