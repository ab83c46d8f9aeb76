"""The job as a careful boto3 script does it: tags listed in pages, node groups read by a pool of threads.

It only adds and updates tags. It has one write in flight at a time, as ekstagd does.
"""

from concurrent.futures import ThreadPoolExecutor

import boto3
from botocore.config import Config

THREADS = 16
TEMPLATE = "k8s.io/cluster-autoscaler/node-template"
EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}


def listing(client, operation, member, **parameters):
    for page in client.get_paginator(operation).paginate(**parameters):
        yield from page[member]


def wanted_tags(nodegroup):
    tags = dict(nodegroup["tags"])
    for key, value in nodegroup["labels"].items():
        tags[f"{TEMPLATE}/label/{key}"] = value
    for taint in nodegroup["taints"]:
        tags[f"{TEMPLATE}/taint/{taint['key']}"] = f"{taint.get('value', '')}:{EFFECTS[taint['effect']]}"
    return tags


def repair(autoscaling, name, present, wanted):
    changes = [dict(ResourceType="auto-scaling-group", ResourceId=name, Key=key, Value=value, PropagateAtLaunch=False)
               for key, value in wanted.items() if present.get(key) != value]
    if changes:
        autoscaling.create_or_update_tags(Tags=changes)


def main():
    eks = boto3.client("eks", config=Config(max_pool_connections=THREADS))
    autoscaling = boto3.client("autoscaling")
    present = {}
    for group in listing(autoscaling, "describe_auto_scaling_groups", "AutoScalingGroups", MaxRecords=100,
                         IncludeInstances=False):
        present[group["AutoScalingGroupName"]] = {tag["Key"]: tag["Value"] for tag in group["Tags"]}

    with ThreadPoolExecutor(THREADS) as pool:
        reads = [pool.submit(eks.describe_nodegroup, clusterName=cluster, nodegroupName=name)
                 for cluster in listing(eks, "list_clusters", "clusters")
                 for name in listing(eks, "list_nodegroups", "nodegroups", clusterName=cluster)]
        for read in reads:
            nodegroup = read.result()["nodegroup"]
            for group in nodegroup["resources"]["autoScalingGroups"]:
                repair(autoscaling, group["name"], present[group["name"]], wanted_tags(nodegroup))


if __name__ == "__main__":
    main()
