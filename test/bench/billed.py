"""A cluster with many persistent volumes, snapshots and load balancers, at default limits. It runs in real time.

A key is mapped from the namespace. The CPU figures are those of two more first syncs, with no load balancers. A reload
then stops their clocks, and new volumes come through a queue one at a time; the median counts. Peak memory includes
that reload. `report` runs over the same two fleets, tagged, and the least CPU of 3 runs counts.

The larger sync outlasts a `refresh`, so all is listed again meanwhile. Its memory is high because each volume's CSI
tags are text that no other shares.
"""

import gc
import statistics
import subprocess
import time
from collections import namedtuple
from concurrent.futures import ProcessPoolExecutor

from harness import MARKER
from harness.billed import cluster_rule
from harness.program import BINARY
from standin import ACCOUNT, REGION, StandIn
from standin.events import Events
from standin.workloads import Workloads

from . import fleet, measure
from .report import Report

NAMESPACES = 50
SNAPSHOTS_A_VOLUME = 4
BALANCERS = 200
NEW_VOLUMES = 21
REFRESH = 60
SETTINGS = {"clusters": ["prod"], "defaults": fleet.SOURCES, "interval": None, "refresh": None,
            "groups": [cluster_rule(mapped_tags={"Team": {"from": ["namespace"], "default": "unallocated"}})]}

Life = namedtuple("Life", "seconds calls repair memory calls_at_rest")
Cost = namedtuple("Cost", "seconds cpu cpu_of_new_volume memory")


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


def live(volumes):
    with StandIn(latency=fleet.LATENCY, check_signatures=False) as aws, measure.program_for(aws) as program:
        group = fleet.add_group(aws.region(), "prod", 0)
        made, began = populate(aws.region(), volumes, BALANCERS), time.monotonic()
        with measure.running(program, **SETTINGS, rate_limit=None) as daemon:
            repair = sync(made, group)
            seconds = max(call.time for call in aws.writes() if call.service != "autoscaling") - began
            calls = len(aws.calls)
            time.sleep(REFRESH / 2)
            before = len(aws.calls)
            time.sleep(REFRESH)
            return Life(seconds, calls, repair, measure.peak_memory(daemon), len(aws.calls) - before)


def cpu_of_new_volume(aws, queue, daemon):
    before, volume = measure.cpu_time(daemon), Workloads(aws.region(), "prod").add_volume("team-0")
    queue.send(Events(ACCOUNT, REGION).volume_made(volume.id))
    measure.wait_for(lambda: MARKER in volume.tags(), daemon)
    time.sleep(0.5)  # for what follows the write
    return measure.cpu_time(daemon) - before


def come_to_rest(aws, program, queue, daemon):
    """Stop the clocks, so that no listing is counted with what comes next."""
    program.config(**{**SETTINGS, "interval": "1h", "refresh": "168h"}, queue_url=queue.url)
    daemon.reload()
    measure.wait_for(lambda: aws.calls_to("ReceiveMessage"), daemon)
    time.sleep(5)
    measure.wait_for(lambda: time.monotonic() > max(call.time for call in aws.calls if call.service == "ec2") + 5)


def cost_of(volumes):
    """At default limits too: without them a small sync ends before any tag must be read again, and does less."""
    def all_are_tagged():
        while made and MARKER in made[-1].tags():
            made.pop()
        return not made

    gc.disable()  # Each collection would walk the whole fleet.
    with StandIn(check_signatures=False) as aws, measure.program_for(aws) as program:
        made, queue = populate(aws.region(), volumes, 0), aws.add_queue()
        with measure.running(program, **SETTINGS, rate_limit=None) as daemon:
            seconds, cpu = measure.wait_for(all_are_tagged, daemon), measure.cpu_time(daemon)
            come_to_rest(aws, program, queue, daemon)
            new_volume = statistics.median(cpu_of_new_volume(aws, queue, daemon) for _ in range(NEW_VOLUMES))
            return Cost(seconds, cpu, new_volume, measure.peak_memory(daemon))


def cost_of_report(volumes):
    """The CPU and the peak memory, with every resource tagged, a third of them only by a default."""
    gc.disable()
    with StandIn(check_signatures=False) as aws, measure.program_for(aws) as program:
        for number, resource in enumerate(populate(aws.region(), volumes, 0)):
            resource.set_tags({"Team": f"team-{number % NAMESPACES}" if number % 3 else "unallocated", MARKER: "1:"})
        figures = program.directory / "figures"
        subprocess.run(["/usr/bin/time", "--format=%U %S %M", f"--output={figures}", BINARY, "report", "--config",
                        program.config(**SETTINGS), "--require", "Team,CostCenter", "--output", "json"],
                       env=program.environment, stdout=subprocess.DEVNULL, check=True)
        user, system, memory = map(float, figures.read_text().split())
        return user + system, memory / 1024


def reporting(options):
    most = options.billed // (1 + SNAPSHOTS_A_VOLUME)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = (min(pool.map(cost_of_report, [volumes] * 3)) for volumes in (most // 10, most))
    report = Report("The report", ["Volumes and snapshots", "CPU", "Peak memory"],
                    [[f"{count:,}", f"{cpu:.2f} s", f"{memory:.0f} MiB"]
                     for count, (cpu, memory) in ((options.billed // 10, small), (options.billed, large))])
    report.at_most("CPU, for ten times as many", large[0] / small[0], 11, "{:.1f}x")
    report.at_most(f"Peak memory with {options.billed:,}", large[1], 256, "{:.0f} MiB")
    return report


def billed(options):
    most = options.billed // (1 + SNAPSHOTS_A_VOLUME)
    volumes = most // 10
    with ProcessPoolExecutor(3) as pool:
        jobs = [pool.submit(live, volumes), pool.submit(cost_of, volumes), pool.submit(cost_of, most)]
    life, small, large = (job.result() for job in jobs)
    report = Report("What a cluster bills",
                    ["Volumes and snapshots", "First sync", "Its CPU", "CPU of a new volume", "Peak memory"],
                    [[f"{count:,}", f"{cost.seconds:.0f} s", f"{cost.cpu:.2f} s",
                      f"{cost.cpu_of_new_volume * 1000:.1f} ms", f"{cost.memory:.0f} MiB"]
                     for count, cost in ((options.billed // 10, small), (options.billed, large))])
    report.at_most("CPU of a first sync, for ten times as many", large.cpu / small.cpu, 11, "{:.1f}x")
    report.at_most("CPU of a new volume, beside ten times as many", large.cpu_of_new_volume / small.cpu_of_new_volume,
                   1.5, "{:.1f}x")
    report.at_most(f"Peak memory with {options.billed:,}", large.memory, 200, "{:.0f} MiB")
    setting = f"{options.billed // 10:,} and {BALANCERS} load balancers"
    report.at_most(f"{setting}: a first sync, of {life.calls} calls", life.seconds, 300, "{:.0f} s")
    report.at_most(f"{setting}: peak memory", life.memory, 96, "{:.1f} MiB")
    report.at_most(f"{setting}: calls a `refresh`, at rest", life.calls_at_rest, 60, "{}")
    report.at_most(f"{setting}: the slowest repair of an Auto Scaling group", life.repair, 20, "{:.1f} s")
    return report
