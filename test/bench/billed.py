"""A cluster with many persistent volumes, snapshots and load balancers, at default limits. It runs in real time."""

import time
from collections import namedtuple
from concurrent.futures import ProcessPoolExecutor

from harness import MARKER
from harness.billed import cluster_rule
from standin import StandIn
from standin.workloads import Workloads

from . import fleet, measure
from .report import Report

VOLUMES = 5000
NAMESPACES = 50
SNAPSHOTS_A_VOLUME = 4
BALANCERS = 200
REFRESH = 60
SETTINGS = {"clusters": ["prod"], "defaults": fleet.SOURCES, "interval": None, "refresh": None,
            "groups": [cluster_rule(mapped_tags={"Team": {"from": ["namespace"], "default": "unallocated"}})]}

Life = namedtuple("Life", "seconds calls repair memory calls_at_rest")


def populate(region, volumes, balancers):
    prod = Workloads(region, "prod")
    made = [prod.add_volume(f"team-{number % NAMESPACES}") for number in range(volumes)]
    made += [prod.add_snapshot(volume) for _ in range(SNAPSHOTS_A_VOLUME) for volume in made]
    return [*made, *(prod.add_balancer(f"team-{number % NAMESPACES}/web") for number in range(balancers)),
            prod.add_log_group()]


def sync(untagged, group):
    """Wait for the tags, and meanwhile tamper with a group each time that it is whole. Returns the slowest repair."""
    began, tampered, slowest, victims = time.monotonic(), None, 0, iter(fleet.wanted_tags(group))
    while untagged or tampered:
        assert time.monotonic() < began + 15 * REFRESH, f"{len(untagged)} resources were never tagged"
        while untagged and MARKER in untagged[-1].tags():
            untagged.pop()
        if fleet.is_tagged(group):
            slowest, tampered = max(slowest, time.monotonic() - tampered) if tampered else slowest, None
            # Each time another key, or ekstagd would rightly take it for contested.
            if untagged and (key := next(victims, None)):
                group.asg.set_tags({key: "someone else's"})
                tampered = time.monotonic()
        time.sleep(0.1)
    return slowest


def live():
    with StandIn(latency=fleet.LATENCY, check_signatures=False) as aws, measure.program_for(aws) as program:
        group = fleet.add_group(aws.region(), "prod", 0)
        made, began = populate(aws.region(), VOLUMES, BALANCERS), time.monotonic()
        with measure.running(program, **SETTINGS, rate_limit=None) as daemon:
            repair = sync(made, group)
            seconds = max(call.time for call in aws.writes() if call.service != "autoscaling") - began
            calls = len(aws.calls)
            time.sleep(REFRESH / 2)
            before = len(aws.calls)
            time.sleep(REFRESH)
            return Life(seconds, calls, repair, measure.peak_memory(daemon), len(aws.calls) - before)


def cpu_of_first_sync(volumes):
    """At default limits too: without them a small sync ends before any tag must be read again, and does less."""
    with StandIn(check_signatures=False) as aws, measure.program_for(aws) as program:
        made = populate(aws.region(), volumes, 0)
        with measure.running(program, **SETTINGS, rate_limit=None) as daemon:
            while made:
                assert daemon.process.poll() is None, daemon.log()[-4000:]
                made.pop() if MARKER in made[-1].tags() else time.sleep(0.02)
            return measure.cpu_time(daemon)


def billed(_):
    with ProcessPoolExecutor(2) as pool:
        living = pool.submit(live)
        small, large = pool.map(cpu_of_first_sync, (VOLUMES // 10, VOLUMES))
    life = living.result()
    report = Report(f"{VOLUMES:,} persistent volumes, {VOLUMES * SNAPSHOTS_A_VOLUME:,} snapshots and {BALANCERS} "
                    "load balancers", ["Figure", "Measured"],
                    [["Calls of the first sync", life.calls],
                     [f"CPU of a first sync, {VOLUMES // 10:,} volumes and their snapshots", f"{small:.2f} s"],
                     [f"The same, {VOLUMES:,} volumes", f"{large:.2f} s"]])
    report.at_most("A first sync", life.seconds, 300, "{:.0f} s")
    report.at_most("Peak memory", life.memory, 96, "{:.1f} MiB")
    report.at_most("Calls a `refresh`, at rest", life.calls_at_rest, 60, "{}")
    report.at_most("The slowest repair of an Auto Scaling group meanwhile", life.repair, 20, "{:.1f} s")
    report.at_most("CPU for ten times the volumes", large / small, 11, "{:.1f}x")
    return report
