"""How soon the daemon reacts with default settings, and for how many calls. It runs in real time.

Each change is made at the worst moment: just after the read that would have shown it.
"""

import contextlib
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from standin import StandIn

from . import fleet, measure
from .report import Report

GROUPS = 30
INTERVAL = 15
REFRESH = 60
TRIALS = 8

# Two periods are cut short to spread the reads, so the third read is the first that a whole period follows.
SETTLED_READ = 3
NOT_A_FIRST_PAGE = {"AutoScalingGroupNames.member.1", "NextToken"}
TAMPERED, NEW, RELABELLED = "A tampered tag is repaired", "A new group is tagged", "A changed label arrives"


@contextlib.contextmanager
def default_daemon():
    with StandIn(latency=fleet.LATENCY) as aws, measure.program_for(aws) as program:
        groups = fleet.populate(aws.region(), GROUPS)
        with measure.running(program, clusters=["*"], defaults=fleet.SOURCES, interval=None, refresh=None,
                             rate_limit=None):
            yield aws, groups


def calls_by_minute():
    with default_daemon() as (aws, _):
        began = time.monotonic()
        time.sleep(3 * REFRESH)
    minutes = Counter(int((call.time - began) // 60) for call in aws.calls)
    return minutes[-1] + minutes[0], minutes[1], minutes[2]


class Trials:
    def __init__(self, aws, groups, settled_read):
        self._aws = aws
        self._settled_read = settled_read
        self._to_tamper = groups[:TRIALS]
        self._to_relabel = {group.name: group for group in groups[-TRIALS:]}
        self._reads = Counter()
        self._open = []
        self.delays = defaultdict(list)

    def after(self, call):
        if call.action == "DescribeNodegroup":
            self._after_description(call.params["nodegroup"])
        elif call.action == "DescribeAutoScalingGroups" and not NOT_A_FIRST_PAGE & call.params.keys():
            self._after_listing()
        elif call.is_write and call.service == "autoscaling":
            self._after_write(call)

    def are_over(self):
        return not (self._to_tamper or self._to_relabel or self._open)

    def _begin(self, kind, group):
        self._open.append((kind, group, time.monotonic()))

    def _after_description(self, name):
        self._reads[name] += 1
        if self._reads[name] == self._settled_read and (group := self._to_relabel.pop(name, None)):
            group.update(labels={**group.members["labels"], "env": "changed"})
            self._begin(RELABELLED, group)

    def _after_listing(self):
        self._reads[None] += 1
        if self._reads[None] >= self._settled_read and self._to_tamper:
            group = self._to_tamper.pop()
            group.asg.set_tags({"team": "someone else's"})
            self._begin(TAMPERED, group)
            self._begin(NEW, fleet.add_group(self._aws.region(), group.cluster, len(self._aws.region().asgs)))

    def _after_write(self, call):
        for kind, group, began in list(self._open):
            if call.params["Tags.member.1.ResourceId"] == group.asg.name and fleet.is_tagged(group):
                self._open.remove((kind, group, began))
                self.delays[kind].append(call.answered - began)


def time_changes(aws, groups, settled_read):
    """The delays of each kind of change, made from that read on."""
    trials, seen, deadline = Trials(aws, groups, settled_read), len(aws.calls), time.monotonic() + 5 * REFRESH
    while not trials.are_over():
        assert time.monotonic() < deadline, "a change never arrived"
        if seen < len(aws.calls) and aws.calls[seen].outcome:
            trials.after(aws.calls[seen])
            seen += 1
        else:
            time.sleep(0.005)
    return trials.delays


def delays():
    with default_daemon() as (aws, groups):
        return time_changes(aws, groups, SETTLED_READ)


def reaction(_):
    with ThreadPoolExecutor() as pool:
        counting, timing = pool.submit(calls_by_minute), pool.submit(delays)
    first, second, at_rest = counting.result()
    report = Report(f"Default settings, {GROUPS} groups", ["Minute", "Calls"],
                    [["First, with the first sync", first], ["Second", second], ["Third, at rest", at_rest],
                     ["At rest, by the formula", f"{fleet.calls_a_refresh(GROUPS, REFRESH / INTERVAL):.0f}"]])
    for kind, period in (TAMPERED, INTERVAL), (NEW, INTERVAL), (RELABELLED, REFRESH):
        report.at_most(f"{kind}, worst of {TRIALS}", max(timing.result()[kind]), period + 1, "{:.2f} s")
    report.at_most("Calls a minute, at rest", at_rest, 40, "{}")
    return report
