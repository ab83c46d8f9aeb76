"""The daemon's memory and CPU as the fleet grows: through a first sync and then at rest, over TLS.

One daemon for each size runs from an untagged fleet until four `refresh` after the last write, with its rate limits
lifted. Its clocks run five times as fast as the defaults, so a `refresh` stands for a minute. Routine reads go on
through a first sync, so that sync's CPU grows faster than the fleet.
"""

import time
from collections import namedtuple

from . import fleet, measure
from .front import Front
from .report import Report

MEMORY_TARGETS = {30: 20, 500: 24, 5000: 48}

# The defaults, five times as fast.
INTERVAL = 3
REFRESH = 12

ROUNDS = 2
Life = namedtuple("Life", "memory sync_cpu round_cpu round_calls")


def calls(front):
    return front.run(Front.usage)[0]


def live(count):
    with measure.lean_server(tls=True) as (front, program):
        front.run(fleet.rebuild, count, False)
        with measure.running(program, clusters=["*"], defaults=fleet.SOURCES, rate_limit=fleet.NO_RATE_LIMIT,
                             interval=f"{INTERVAL}s", refresh=f"{REFRESH}s") as daemon:
            deadline = time.monotonic() + 60 + 10 * count * fleet.LATENCY
            while calls(front)["CreateOrUpdateTags"] < count:
                assert time.monotonic() < deadline, f"the first sync did not end:\n{daemon.log()[-4000:]}"
                time.sleep(0.1)
            sync_cpu = measure.cpu_time(daemon)

            time.sleep(2 * REFRESH)  # Reads are being spread out until then.
            cpu_before, calls_before = measure.cpu_time(daemon), calls(front)
            time.sleep(ROUNDS * REFRESH)
            cpu, made = measure.cpu_time(daemon) - cpu_before, calls(front) - calls_before
            assert front.run(fleet.all_tagged)
            return Life(measure.peak_memory(daemon), sync_cpu, cpu / ROUNDS, made.total() / ROUNDS)


def growth(options):
    report = Report("The daemon, by the size of the fleet",
                    ["Groups", "Peak memory", "CPU until all are tagged", "CPU a `refresh`, at rest",
                     "Calls a `refresh`", "By the formula"])
    lives = {count: live(count) for count in options.groups or MEMORY_TARGETS}
    for count, life in lives.items():
        report.rows.append([f"{count:,}", f"{life.memory:.1f} MiB", f"{life.sync_cpu:.2f} s", f"{life.round_cpu:.3f} s",
                            f"{life.round_calls:,.0f}", f"{fleet.calls_a_refresh(count, REFRESH / INTERVAL):,.0f}"])
        report.at_most(f"Peak memory at {count:,} groups", life.memory, MEMORY_TARGETS[count], "{:.1f} MiB")
    if {500, 5000} <= lives.keys():
        report.at_most("CPU at rest, 5,000 groups against 500", lives[5000].round_cpu / lives[500].round_cpu, 10,
                       "{:.1f}x")
        # A daemon that is short of CPU skips reads, which would flatter that ratio.
        report.at_least("Calls made at 5,000 groups, of those due",
                        lives[5000].round_calls / fleet.calls_a_refresh(5000, REFRESH / INTERVAL), 0.95, "{:.0%}")
    return report
