"""The fleet that every part measures, and what ekstagd is told about it."""

import math

from harness import LABEL, TAINT, marked

LATENCY = 0.020
GROUPS_PER_CLUSTER = 30
PAGE = 100
SOURCES = {"labels": True, "taints": True, "tags": True}
NO_RATE_LIMIT = {"eks": 10000, "autoscaling": 10000, "ec2": 10000}
EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute"}
METRICS = [{"Metric": name, "Granularity": "1Minute"} for name in """
    GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances GroupStandbyInstances
    GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity GroupStandbyCapacity
    GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity WarmPoolPendingCapacity
    WarmPoolTerminatingCapacity WarmPoolTotalCapacity GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity
    """.split()]


def add_group(region, cluster, number):
    return region.add_nodegroup(
        cluster, f"group-{number:04}",
        labels={"env": "prod", "pool": f"pool-{number}", "example.com/disk": "ssd", "example.com/tier": "batch",
                "workload": "general"},
        taints=[f"dedicated=pool-{number}:NO_SCHEDULE", "example.com/spot=true:NO_EXECUTE"],
        tags={"team": "data", "cost-center": str(4000 + number), "service": f"service-{number}"})


def populate(region, count):
    return [add_group(region, f"cluster-{number // GROUPS_PER_CLUSTER:03}", number) for number in range(count)]


def groups_of(region):
    return [group for cluster in region.clusters.values() for group in cluster.nodegroups.values()]


def wanted_tags(group):
    members = group.members
    return {**members["tags"], **{LABEL + key: value for key, value in members["labels"].items()},
            **{TAINT + each["key"]: f"{each['value']}:{EFFECTS[each['effect']]}" for each in members["taints"]}}


def is_tagged(group):
    return wanted_tags(group).items() <= group.asg.tags().items()


def rebuild(front, count, tagged):
    """For StandInProcess.run: replace the fleet. Returns the cluster, name, Auto Scaling group and tags of each."""
    region = front.aws.region()
    region.clusters.clear()
    region.asgs.clear()
    front.forget_replies()
    groups = populate(region, count)
    for group in groups:
        group.asg.overrides["EnabledMetrics"] = METRICS
        if tagged:
            group.asg.set_tags(marked(wanted_tags(group)))
    return [(group.cluster, group.name, group.asg.name, wanted_tags(group)) for group in groups]


def all_tagged(front):
    return all(map(is_tagged, groups_of(front.aws.region())))


def calls_a_refresh(count, listings):
    """The calls of docs/performance.md, for `clusters: ["*"]` and this many listings of tags."""
    clusters = math.ceil(count / GROUPS_PER_CLUSTER)
    return listings * math.ceil(count / PAGE) + math.ceil(clusters / PAGE) + clusters + count
