"""Rules for what a cluster bills, a cluster that has some of everything, and judging its tags."""

import yaml

from standin.workloads import Workloads

from .program import CHECKOUT
from .tags import MARKER
from .waiting import wait_until

CLUSTER_TYPES = ["persistent_volumes", "snapshots", "load_balancers", "auto_mode_load_balancers", "log_groups"]
COST = {"CostCenter": "7"}


def rule(kind, running, **policy):
    return {"match": {"kind": kind}, "running": running, "extra_tags": COST, **policy}


def cluster_rule(*running, **policy):
    return rule("cluster", list(running or CLUSTER_TYPES), **policy)


class Watched:
    """Resources, and the tags that they had at first, which must stay."""

    def __init__(self, *resources):
        assert resources
        self._before = [(each, each.tags()) for each in resources]

    def added(self):
        for resource, before in self._before:
            assert resource.tags().items() >= before.items(), f"a tag that {resource} had was changed"
        return [{key: value for key, value in each.tags().items() if key not in before}
                for each, before in self._before]

    def have(self, expected):
        return self.added() == [expected] * len(self._before)

    def check(self, expected):
        assert self.added() == [expected] * len(self._before)

    def wait_for(self, expected):
        wait_until(lambda: self.have(expected), lambda: f"{expected}; found {self.added()}")


def values_of(key, *resources):
    """The key's value on each, where there must be a marker too."""
    assert all(MARKER in each.tags() for each in resources if key in each.tags())
    return [each.tags().get(key) for each in resources]


def add_mixed_cluster(region, name="prod"):
    """Every kind of group and every billed type, as a dict from (kind, type) to the resources."""
    cluster = region.add_cluster(name, tags={"cost-center": "4711"})
    workloads = Workloads(region, name)
    nodes = {
        "managed": region.add_nodegroup(name, "gpu", size=2, labels={"team": "ml-training"}).asg.launch(2),
        "self-managed": region.add_self_managed(name, f"workers-{name}").launch(),
        "auto-mode": cluster.launch("system"),
        "karpenter": workloads.launch("spot", 3),
    }
    volumes = [workloads.add_volume("payments"), workloads.add_volume("search"),
               workloads.add_volume("ml-serving", "helm").attach(nodes["karpenter"][0])]
    return {
        **{(kind, "instances"): found for kind, found in nodes.items()},
        **{(kind, "volumes"): [node.volume for node in found] for kind, found in nodes.items()},
        ("cluster", "persistent_volumes"): volumes,
        ("cluster", "snapshots"): [workloads.add_snapshot(volume) for volume in volumes[:2]],
        ("cluster", "load_balancers"): [workloads.add_balancer("payments/api"),
                                        workloads.add_classic_balancer("search/web")],
        ("cluster", "log_groups"): [workloads.add_log_group()],
    }


def whole_bill(**scope):
    """The shipped example as settings, with another scope."""
    return {**yaml.safe_load((CHECKOUT / "conf/examples/whole-bill.yaml").read_text()), **scope}


def organization_of(*clusters):
    """A scope of six regions in every account."""
    regions = ["eu-west-1", "eu-central-1", "us-east-1", "us-west-2", "ap-northeast-1", "ap-southeast-2"]
    return {"clusters": None,
            "targets": [{"organization": {"role_name": "ekstagd"}, "regions": regions, "clusters": list(clusters)}]}
