"""One pass over 300 groups, over TLS, beside the peers: with nothing to do, and with everything to do.

`quiet` is the median of 21 runs, with ekstagd and the script taking turns, and one `terraform plan`. `first-sync` is
the median of 3. ekstagd's rate limits are lifted, since the peers have none, and all three use the server of front.py.
The script removes nothing and records no ownership. Terraform's state is written directly, and it is spared TLS.

With 20 reads in flight, 300 calls of 20 ms take 0.3 s in themselves. More connections would cost more CPU, of which key
exchange is much, above all where the host's OpenSSL prefers P-384.
"""

import math
from pathlib import Path

from harness.program import BINARY

from . import fleet, measure, terraform
from .report import Report

GROUPS = 300
FLOOR = GROUPS + math.ceil(GROUPS / fleet.PAGE)
QUIET_RUNS = 21
FIRST_SYNC_RUNS = 3
SCRIPT = Path(__file__).with_name("peers") / "script.py"
HEADER = ["", "Calls", "Writes", "Wall", "CPU", "Peak memory", "Server's CPU"]


def row(name, cost):
    return [name, f"{cost.calls:,}", cost.writes, f"{cost.wall:.3f} s", f"{cost.cpu:.3f} s", f"{cost.memory:.1f} MiB",
            f"{cost.server_cpu:.3f} s"]


def race(front, program, tools, runs, prepare=lambda: None):
    """The median costs of ekstagd and of the script. They take turns, so that noise falls on both."""
    def once(command):
        prepare()
        cost = measure.run(front, program, command)
        assert front.run(fleet.all_tagged), f"{command[0]} left a group untagged"
        return cost

    config = program.config(clusters=["*"], defaults=fleet.SOURCES, rate_limit=fleet.NO_RATE_LIMIT, interval=None,
                            refresh=None)
    commands = [BINARY, "apply", "--config", config], [tools / "bin/python", SCRIPT]
    rounds = [list(map(once, commands)) for _ in range(runs)]
    return map(measure.median, zip(*rounds))


def quiet(options):
    with measure.lean_server(tls=True) as (front, program):
        front.run(fleet.rebuild, GROUPS, True)
        ours, script = race(front, program, options.tools, QUIET_RUNS)
    report = Report(f"A pass over {GROUPS} groups that finds nothing to do", HEADER,
                    [row("ekstagd", ours), row("boto3, 16 threads", script)])
    report.at_most(f"Calls, against the floor of {FLOOR}", ours.calls / FLOOR, 1.05, "{:.3f}x")
    report.at_least("Faster than the script", script.wall / ours.wall, 4, "{:.1f}x")
    report.at_least("Less CPU than the script", script.cpu / ours.cpu, 6, "{:.1f}x")
    if options.terraform:
        with measure.lean_server() as (front, program):
            recipe = terraform.quiet_plan(front, program, options.tools, front.run(fleet.rebuild, GROUPS, True))
        report.rows.append(row("Terraform, without TLS", recipe))
        report.at_least("Faster than Terraform", recipe.wall / ours.wall, 50, "{:.0f}x")
    return report


def first_sync(options):
    with measure.lean_server(tls=True) as (front, program):
        ours, script = race(front, program, options.tools, FIRST_SYNC_RUNS,
                            prepare=lambda: front.run(fleet.rebuild, GROUPS, False))
    report = Report(f"A first sync of {GROUPS} groups", HEADER,
                    [row("ekstagd", ours), row("boto3, 16 threads", script)])
    report.at_most("Writes a group", ours.writes / GROUPS, 1, "{:.2f}")
    report.at_most("Wall time, against the script's", ours.wall / script.wall, 1, "{:.2f}x")
    return report
