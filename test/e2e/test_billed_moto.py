"""Each billed type against moto, whose replies were written by others."""

import pytest

from harness import marked
from harness.billed import COST, cluster_rule, rule
from standin import REGION
from standin.workloads import balancer_tags, karpenter_tags, snapshot_tags, volume_tags

pytestmark = pytest.mark.xdist_group("moto")


def listed(tags):
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def as_dict(tags):
    return {tag["Key"]: tag["Value"] for tag in tags}


def specified(kind, tags):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": listed(tags)}]}


def populate(moto):
    """A function for each resource that gives its tags, and the Team that it should get."""
    ec2, elbv2, elb, logs = map(moto.client, ("ec2", "elbv2", "elb", "logs"))
    moto.add_cluster("prod")
    node = ec2.run_instances(ImageId="ami-12c6146b", MinCount=1, MaxCount=1,
                             **specified("instance", karpenter_tags("prod", "spot")))["Instances"][0]["InstanceId"]
    volume = ec2.create_volume(AvailabilityZone=REGION + "a", Size=1,
                               **specified("volume", volume_tags("prod", "shop")))["VolumeId"]
    snapshot = ec2.create_snapshot(VolumeId=volume, **specified("snapshot", snapshot_tags("prod")))["SnapshotId"]
    subnets = [subnet["SubnetId"] for subnet in ec2.describe_subnets()["Subnets"][:2]]
    arn = elbv2.create_load_balancer(Name="web", Subnets=subnets, Tags=listed(balancer_tags("prod", "api/web"))
                                     )["LoadBalancers"][0]["LoadBalancerArn"]
    elb.create_load_balancer(LoadBalancerName="old", Subnets=subnets,
                             Listeners=[{"Protocol": "tcp", "LoadBalancerPort": 80, "InstancePort": 80}],
                             Tags=listed(balancer_tags("prod", "legacy/web", "legacy")))
    logs.create_log_group(logGroupName="/aws/eks/prod/cluster")
    group = logs.describe_log_groups()["logGroups"][0]["arn"].removesuffix(":*")

    def in_ec2(name):
        return lambda: as_dict(ec2.describe_tags(Filters=[{"Name": "resource-id", "Values": [name]}])["Tags"])

    return {
        in_ec2(node): "nobody", in_ec2(volume): "shop", in_ec2(snapshot): "shop",
        lambda: as_dict(elbv2.describe_tags(ResourceArns=[arn])["TagDescriptions"][0]["Tags"]): "api",
        lambda: as_dict(elb.describe_tags(LoadBalancerNames=["old"])["TagDescriptions"][0]["Tags"]): "legacy",
        lambda: logs.list_tags_for_resource(resourceArn=group)["tags"]: "nobody",
    }


def test_each_type_is_tagged_reported_and_cleaned(moto, ekstagd):
    teams = populate(moto)
    before = {read: read() for read in teams}
    config = ekstagd.config(defaults={"mapped_tags": {"Team": {"from": ["namespace"], "default": "nobody"}}},
                            groups=[cluster_rule(), rule("karpenter", ["instances"])])
    ekstagd.run("apply", "-c", config)
    assert [read() for read in teams] == [{**before[read], **marked({**COST, "Team": teams[read]})} for read in teams]
    rows = ekstagd.run("report", "-c", config, "--require", "Team", "--output", "json").json()["resources"]
    assert sorted(row["tags"]["Team"] for row in rows if row["type"] != "volumes") == sorted(teams.values())
    ekstagd.run("purge", "-c", config)
    assert [read() for read in teams] == list(before.values())
