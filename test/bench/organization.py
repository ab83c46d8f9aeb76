"""A whole organization, with default settings and over TLS: how soon it is tagged, and at what cost.

One account in ten has a cluster of 10 groups, and the daemon has 1,024 open files. It runs once with no trouble, once
with a tenth of the accounts denying, and once with a tenth hanging. Then the same accounts in 17 regions go through a
reload that changes nothing, until every region has been read again.
"""

import contextlib
import os
import resource
import time
from collections import namedtuple

from standin import AwsError
from standin.auth import read_scope

from . import fleet, measure
from .front import Front, parse_call
from .report import Report

REGIONS = ["eu-west-1", "us-east-1", "ap-south-2"]
ALL_REGIONS = [*REGIONS, *"""us-east-2 us-west-1 us-west-2 ca-central-1 sa-east-1 eu-west-2 eu-west-3 eu-central-1
    eu-north-1 ap-south-1 ap-northeast-1 ap-northeast-2 ap-southeast-1 ap-southeast-2""".split()]
GROUPS = 10
DESCRIPTORS = 1024
SETTLING = 65  # after which everything has been read a second time

Outcome = namedtuple("Outcome", "seconds memory descriptors assumptions")


class OrganizationFront(Front):
    """Knows who calls, and where."""

    def __init__(self, **options):
        super().__init__(**options)
        self.hanging = set()
        self.groups = []

    def answer(self, head, body):
        call = parse_call(head, body)
        scope = read_scope(call)
        service = self.aws.services[scope.service]
        with self.aws.lock:
            call.identity, call.region = self.aws.identity_of(scope.access_key), scope.region
            call.account = call.identity.account
            service.parse(call)
            self._calls[call.action] += 1
            try:
                return b"" if call.account in self.hanging else service.answer(call).encode()
            except AwsError as error:
                return service.error_reply(call, error).encode()

    def populate(self, accounts, trouble):
        """Of each ten accounts, the first may have the trouble, and the last has a cluster."""
        for number in range(1, accounts + 1):
            member = self.aws.services["organizations"].add_account(number)
            if number % 10 == 0:
                self.groups += fleet.populate(self.aws.region(member.id, REGIONS[number % 3]), GROUPS)
            elif number % 10 == 1 and trouble == "deny":
                member.role.denied = True
            elif number % 10 == 1 and trouble == "hang":
                self.hanging.add(member.id)

    def all_tagged(self):
        with self.aws.lock:
            return all(map(fleet.is_tagged, self.groups))


@contextlib.contextmanager
def serving(accounts, regions, trouble=None):
    with measure.lean_server(tls=True, kind=OrganizationFront) as (front, program):
        front.run(OrganizationFront.populate, accounts, trouble)
        targets = [{"organization": {"role_name": "ekstagd"}, "regions": regions, "clusters": ["*"]}]
        with measure.running(program, clusters=None, targets=targets, defaults=fleet.SOURCES, interval=None,
                             refresh=None, rate_limit=None) as daemon:
            resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
            yield front, daemon


def trial(accounts, trouble):
    with serving(accounts, REGIONS, trouble) as (front, daemon):
        began, seconds, descriptors = time.monotonic(), None, 0
        while (elapsed := time.monotonic() - began) < (seconds or 240) + (SETTLING if trouble == "hang" else 2):
            descriptors = max(descriptors, len(os.listdir(f"/proc/{daemon.process.pid}/fd")))
            seconds = seconds or (front.run(OrganizationFront.all_tagged) and elapsed)
            time.sleep(0.2)
        assert seconds, "some groups were never tagged"
        return Outcome(seconds, measure.peak_memory(daemon), descriptors, front.run(Front.usage)[0]["AssumeRole"])


def memory_through_reload(accounts):
    """The peak before a reload that changes nothing, and once that has had every region read again."""
    def listings():
        return front.run(Front.usage)[0]["ListClusters"]

    places = accounts * len(ALL_REGIONS)
    with serving(accounts, ALL_REGIONS) as (front, daemon):
        measure.wait_for(lambda: listings() >= places and front.run(OrganizationFront.all_tagged), daemon)
        before, listed = measure.peak_memory(daemon), listings()
        daemon.reload()
        measure.wait_for(lambda: listings() >= listed + places, daemon)
        return before, measure.peak_memory(daemon)


def organization(options):
    accounts = options.accounts
    outcomes = {"None": trial(accounts, None), f"{accounts // 10} deny": trial(accounts, "deny"),
                f"{accounts // 10} hang": trial(accounts, "hang")}
    report = Report(f"{accounts} accounts in {len(REGIONS)} regions, one in ten with a cluster of {GROUPS} groups",
                    ["Accounts in trouble", "All tagged", "Peak memory", "Open files", "AssumeRole calls"],
                    [[name, f"{each.seconds:.1f} s", f"{each.memory:.0f} MiB", each.descriptors, each.assumptions]
                     for name, each in outcomes.items()])
    worst, calm = Outcome(*map(max, zip(*outcomes.values()))), outcomes["None"]
    report.at_most("Every group is tagged", worst.seconds, 120, "{:.1f} s")
    report.at_most("Peak memory", worst.memory, 128, "{:.0f} MiB")
    report.at_most("Open files", worst.descriptors, DESCRIPTORS - 1, "{}")
    report.at_most("AssumeRole calls", worst.assumptions, accounts, "{}")
    report.at_most("Delay from accounts in trouble", worst.seconds - calm.seconds, 2, "{:.1f} s")
    before, after = memory_through_reload(accounts)
    report.at_most(f"In {len(ALL_REGIONS)} regions, peak memory through a reload; {before:.0f} MiB before it", after,
                   200, "{:.0f} MiB")
    return report
