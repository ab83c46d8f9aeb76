"""The scene of the kinds `karpenter` and `cluster`."""

from harness import marked
from harness.billed import CLUSTER_TYPES
from standin.workloads import Workloads

from .scene import AFTER, BEFORE, Scene

GROUPS = [{"match": {"kind": "karpenter"}, "cluster_tags": True},
          {"match": {"kind": "cluster"}, "cluster_tags": True, "running": CLUSTER_TYPES, "attached_volumes": True,
           "mapped_tags": {"added": {"from": ["namespace", "cluster_tag:added"]}}}]


class BilledScene(Scene):
    """A pass adds, updates and removes on one resource of each type. One key comes from the namespace."""

    services = ("ec2", "elasticloadbalancing", "logs")

    def arrange(self, aws):
        prod = Workloads(aws.region(), "prod")
        prod.cluster.update(tags={**AFTER, "wanted-by-both": "ours"})
        [node] = prod.launch("spot")
        volume = prod.add_volume("shop", "helm").attach(node)
        for each in node, node.volume, prod.add_log_group():
            self._add(each.id, each, marked(BEFORE), AFTER)
        for each in volume, prod.add_snapshot(volume), prod.add_balancer("shop/a"), prod.add_classic_balancer("shop/b"):
            self._add(each.id, each, marked(BEFORE), {**AFTER, "added": "shop"})
        shared = prod.add_classic_balancer(tags={"kubernetes.io/cluster/prod": "shared"})
        self._add(shared.id, shared, {}, {})
