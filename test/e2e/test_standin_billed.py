"""The stand-in's snapshots, load balancers and log groups, as botocore sees them, and the limits that they enforce."""

import pytest
from botocore.exceptions import ClientError

from harness.moto import make_client
from standin import StandIn
from standin.compute import Snapshot
from standin.workloads import Workloads


@pytest.fixture
def aws():
    """These tests break the limits on purpose."""
    with StandIn() as standin:
        yield standin


def client(aws, service):
    return make_client(service, aws.url, aws.identity.access_key, aws.identity.secret_key)


def code_of(method, **arguments):
    with pytest.raises(ClientError) as caught:
        method(**arguments)
    return caught.value.response["Error"]["Code"]


def test_snapshots_of_other_accounts_come_unless_the_owner_is_named(aws):
    prod, ec2 = Workloads(aws.region(), "prod"), client(aws, "ec2")
    volume = prod.add_volume()
    ours = prod.add_snapshot(volume)
    Snapshot(aws.region().compute, "vol-ffffffff", public=True)
    assert len(ec2.describe_snapshots()["Snapshots"]) == 2
    [found] = ec2.describe_snapshots(OwnerIds=["self"])["Snapshots"]
    assert (found["SnapshotId"], found["VolumeId"]) == (ours.id, volume.id)


@pytest.mark.parametrize("service, scheme, listed, ids, removal", [
    ("elbv2", "app", "LoadBalancers", "ResourceArns", {"TagKeys": ["a"]}),
    ("elb", "classic", "LoadBalancerDescriptions", "LoadBalancerNames", {"Tags": [{"Key": "a"}]}),
])
def test_load_balancers(aws, service, scheme, listed, ids, removal):
    prod, elb = Workloads(aws.region(), "prod"), client(aws, service)
    balancers = [prod.add_balancer(scheme=scheme) for _ in range(21)]
    first, names = balancers[0], [each.id for each in balancers]
    pages = elb.get_paginator("describe_load_balancers").paginate(PaginationConfig={"PageSize": 20})
    assert [len(page[listed]) for page in pages] == [20, 1]

    elb.add_tags(**{ids: names[:1]}, Tags=[{"Key": "a", "Value": "é 1"}])
    assert {"Key": "a", "Value": "é 1"} in elb.describe_tags(**{ids: names[:20]})["TagDescriptions"][0]["Tags"]
    elb.remove_tags(**{ids: names[:1]}, **removal)
    assert "a" not in first.tags()

    assert code_of(elb.describe_tags, **{ids: names}) == "ValidationError"
    assert code_of(elb.add_tags, **{ids: names[:2]}, Tags=[{"Key": "a"}]) == "ValidationError"
    assert code_of(elb.add_tags, **{ids: names[:1]}, Tags=[{"Key": "a", "Value": "b,c"}]) == "ValidationError"
    assert code_of(elb.add_tags, **{ids: names[:1]}, Tags=[{"Key": f"k{n}"} for n in range(48)]) == "TooManyTags"
    first.vanish()
    assert code_of(elb.describe_tags, **{ids: names[:20]}) == "LoadBalancerNotFound"


def test_log_groups(aws):
    group, logs = Workloads(aws.region(), "prod").add_log_group(), client(aws, "logs")
    logs.tag_resource(resourceArn=group.arn, tags={"a": "1", "b": "2"})
    logs.untag_resource(resourceArn=group.arn, tagKeys=["a"])
    assert logs.list_tags_for_resource(resourceArn=group.arn)["tags"] == {"b": "2"}

    assert code_of(logs.tag_resource, resourceArn=group.arn, tags={"a": "(1)"}) == "InvalidParameterException"
    assert code_of(logs.list_tags_for_resource, resourceArn=group.arn + ":*") == "ValidationException"
    assert code_of(logs.list_tags_for_resource, resourceArn=group.arn + "2") == "ResourceNotFoundException"
