"""Labels from the API servers of many clusters, of which a fifth hang. It runs in real time, with default settings.

Each change is made at the worst moment: just after the list that would have shown it.

Each cluster has 500 namespaces, 2,000 claims with their volumes, and 3 node groups. A key is mapped from the claim's
label or else its namespace's. Everything starts tagged, and the servers hang from the daemon's start. Meanwhile groups
of both sorts of cluster are tampered with.
"""

import gc
import statistics
import subprocess
import time
from collections import Counter, namedtuple
from concurrent.futures import ProcessPoolExecutor

from harness.billed import cluster_rule
from harness.program import BINARY
from standin import StandIn, faults, make_certificate
from standin.kubernetes import ApiServer
from standin.workloads import Workloads

from . import fleet, measure
from .reaction import SETTLED_READ
from .report import Report

NAMESPACES = 500
CLAIMS_A_NAMESPACE = 4
TEAMS = 20
GROUPS = 3
ONE_HANGS_IN = 5
CHANGED = "changed"
TEAM = {"from": ["object_label:team", "namespace_label:team"], "allowed": ["*"]}
SETTINGS = {"clusters": ["*"], "defaults": fleet.SOURCES, "interval": None, "refresh": None,
            "groups": [cluster_rule("persistent_volumes", mapped_tags={"Team": TEAM})]}

Outcome = namedtuple("Outcome", "labels repairs memory cpu server_cpu seconds")


class Cluster:
    def __init__(self, aws, number, certificate):
        self.name = f"cluster-{number:03}"
        self.hangs = number % ONE_HANGS_IN == 0
        workloads = Workloads(aws.region(), self.name)
        self.api = ApiServer(aws, workloads.cluster, certificate)
        self.groups = [fleet.add_group(aws.region(), self.name, each) for each in range(GROUPS)]
        self.heirs = {}  # by namespace, the volumes that take its label
        for each in range(NAMESPACES):
            self._add_namespace(workloads, f"space-{each:03}", f"team-{each % TEAMS}")

    def _add_namespace(self, workloads, name, team):
        """Its first claim has a label of its own."""
        self.api.put("namespaces", name, {"kubernetes.io/metadata.name": name, "team": team})
        volumes = []
        for number in range(CLAIMS_A_NAMESPACE):
            claim = f"data-postgres-{number}"
            self.api.put("persistentvolumeclaims", f"{name}/{claim}",
                         {"app.kubernetes.io/name": "postgres", **({} if number else {"team": "databases"})},
                         {"pv.kubernetes.io/bind-completed": "yes",
                          "volume.kubernetes.io/storage-provisioner": "ebs.csi.aws.com"})
            volumes.append(workloads.add_volume(name, claim=claim))
        self.heirs[name] = volumes[1:]


class Trials:
    """Its changes are made by faults, between reading a list and sending it."""

    def __init__(self, aws, clusters):
        self._aws = aws
        self._to_relabel = {each.name: each for each in clusters if not each.hangs}
        hanging = [group for each in clusters if each.hangs for group in each.groups]
        others = [group for each in self._to_relabel.values() for group in each.groups]
        self._to_tamper = [hanging, others]
        self._reads = Counter()
        self._open = []
        self.labels, self.repairs = [], []
        self._hanging = {each.name for each in clusters if each.hangs}
        aws.inject(faults.hang(), when=self._goes_to_hanging_server)
        aws.inject(self._relabel, action="ListNamespaces")
        aws.inject(self._tamper, action="DescribeAutoScalingGroups",
                   when=lambda call: "AutoScalingGroupNames.member.1" not in call.params)

    def are_over(self):
        with self._aws.lock:
            for trial in list(self._open):
                delays, has_landed, began = trial
                if has_landed():
                    self._open.remove(trial)
                    delays.append(time.monotonic() - began)
            return not (self._to_relabel or self._open)

    def _goes_to_hanging_server(self, call):
        return call.service == "kubernetes" and call.params["cluster"] in self._hanging

    def _relabel(self, exchange):
        reply, name = exchange.execute(), exchange.call.params["cluster"]
        with self._aws.lock:
            self._reads[name] += 1
            if self._reads[name] == SETTLED_READ:
                cluster = self._to_relabel.pop(name)
                namespace, volumes = cluster.heirs.popitem()
                cluster.api.put("namespaces", namespace, {"team": CHANGED})
                self._open.append((self.labels, lambda: all(each.tags()["Team"] == CHANGED for each in volumes),
                                   time.monotonic()))
        exchange.send(reply)

    def _tamper(self, exchange):
        """While labels are on their way, each page costs a tag in a cluster that hangs, and in one that does not."""
        reply = exchange.execute()
        with self._aws.lock:
            self._reads[None] += "NextToken" not in exchange.call.params
            is_wanted = self._to_relabel or any(delays is self.labels for delays, _, _ in self._open)
            for groups in self._to_tamper if is_wanted and self._reads[None] >= SETTLED_READ else []:
                if group := next((each for each in groups if each.asg.name.encode() in reply.body), None):
                    groups.remove(group)
                    group.asg.set_tags({"team": "someone else's"})
                    self._open.append((self.repairs, lambda group=group: fleet.is_tagged(group), time.monotonic()))
        exchange.send(reply)


def live(count):
    gc.disable()  # Each collection would walk the whole fleet.
    with StandIn(latency=fleet.LATENCY, check_signatures=False) as aws, measure.program_for(aws) as program:
        certificate = make_certificate(program.directory)
        clusters = [Cluster(aws, number, certificate) for number in range(count)]
        subprocess.run([BINARY, "apply", "--config", program.config(**SETTINGS, rate_limit=fleet.NO_RATE_LIMIT)],
                       env=program.environment, stdout=subprocess.DEVNULL, check=True, timeout=measure.PATIENCE)
        trials, server_cpu = Trials(aws, clusters), time.process_time()
        with measure.running(program, **SETTINGS, rate_limit=None) as daemon:
            seconds = measure.wait_for(trials.are_over, daemon)
            assert not aws.violations, aws.violations[0]
            assert {each["cluster"] for each in daemon.events("sync.failed")} == \
                {each.name for each in clusters if each.hangs}, daemon.log()[-4000:]
            return Outcome(trials.labels, trials.repairs, measure.peak_memory(daemon), measure.cpu_time(daemon),
                           time.process_time() - server_cpu, seconds)


def labels(options):
    count = options.clusters
    with ProcessPoolExecutor(1) as pool:
        outcome = pool.submit(live, count).result()
    report = Report(f"Labels from {count} clusters, of which {len(range(0, count, ONE_HANGS_IN))} hang",
                    ["Volumes", "Run", "CPU", "Server's CPU", "A changed label, median"],
                    [[f"{count * NAMESPACES * CLAIMS_A_NAMESPACE:,}", f"{outcome.seconds:.0f} s",
                      f"{outcome.cpu:.1f} s", f"{outcome.server_cpu:.1f} s",
                      f"{statistics.median(outcome.labels):.1f} s"]])
    report.at_most(f"A namespace's changed label lands, worst of {len(outcome.labels)}", max(outcome.labels), 75,
                   "{:.1f} s")
    report.at_most("Peak memory", outcome.memory, 200, "{:.0f} MiB")
    report.at_most(f"An Auto Scaling group is repaired, worst of {len(outcome.repairs)}", max(outcome.repairs), 20,
                   "{:.1f} s")
    return report
