"""The emulators themselves, driven by botocore: other tests are only as good as these are."""

import pytest
from botocore.exceptions import ClientError

from harness import MARKER, added_tags, marked
from harness.moto import MotoAsg, make_client
from standin import StandInProcess, faults


def client(emulator, service, **changes):
    variables = emulator.environment()
    keys = {"access_key": variables["AWS_ACCESS_KEY_ID"], "secret_key": variables["AWS_SECRET_ACCESS_KEY"], **changes}
    return make_client(service, variables["AWS_ENDPOINT_URL"], **keys)


def add_fleet(standin, count):
    standin.region().add_fleet("prod", count)


def numbered(start, stop):
    return {f"key-{number}": "" for number in range(start, stop)}


def test_the_expected_marker_is_the_documented_one():
    assert marked({"team": "a", "Name": "b"})[MARKER] == "1:3NHVIyosi0"


def test_both_emulators_store_tags_and_count_writes(cloud):
    group = cloud.add_nodegroup("prod", "gpu", labels={"env": "test"}, taints=["dedicated=gpu:NO_SCHEDULE"])
    described = client(cloud, "eks").describe_nodegroup(clusterName="prod", nodegroupName="gpu")["nodegroup"]
    assert described["labels"] == {"env": "test"}
    assert described["taints"] == [{"key": "dedicated", "value": "gpu", "effect": "NO_SCHEDULE"}]
    assert cloud.writes() == []

    asg = MotoAsg(client(cloud, "autoscaling"), described["resources"]["autoScalingGroups"][0]["name"])
    asg.set_tags({"a": "<é & ü>", "b": "2"})
    asg.delete_tags("b")
    assert added_tags(group) == {"a": "<é & ü>"}
    assert asg.tags() == group.asg.tags()
    assert len(cloud.writes()) == 2


def test_the_standin_refuses_a_wrong_signature(aws):
    with pytest.raises(ClientError, match="InvalidSignatureException"):
        client(aws, "eks", secret_key="wrong").list_clusters()
    assert aws.violations.pop().startswith("ListClusters")


def test_the_standin_keeps_accounts_and_regions_apart(aws):
    aws.add_cluster("prod")
    aws.region("444455556666").add_cluster("other")
    other = aws.add_identity("444455556666")
    assert client(aws, "eks", region="us-east-1").list_clusters()["clusters"] == []
    eks = client(aws, "eks", access_key=other.access_key, secret_key=other.secret_key)
    assert eks.list_clusters()["clusters"] == ["other"]


def test_the_standin_pages_and_filters(aws):
    add_fleet(aws, 5)
    aws.add_nodegroup("staging", "web")
    aws.page_size = 2
    pages = list(client(aws, "eks").get_paginator("list_nodegroups").paginate(clusterName="prod"))
    assert [len(page["nodegroups"]) for page in pages] == [2, 2, 1]
    assert set("+/=") <= set(pages[0]["nextToken"])
    pages = client(aws, "autoscaling").get_paginator("describe_auto_scaling_groups").paginate(
        Filters=[{"Name": "tag:eks:cluster-name", "Values": ["prod"]}])
    assert [len(page["AutoScalingGroups"]) for page in pages] == [2, 2, 1]


def test_the_standin_enforces_the_tag_limits(aws):
    asg = MotoAsg(client(aws, "autoscaling"), aws.add_nodegroup("prod", "gpu").asg.name)
    with pytest.raises(ClientError, match="ValidationError"):
        asg.set_tags(numbered(0, 26))
    aws.violations.pop()
    asg.set_tags(numbered(0, 25))
    asg.set_tags(numbered(25, 45))
    with pytest.raises(ClientError, match="LimitExceeded"):
        asg.set_tags(numbered(45, 46))


def test_a_fault_strikes_only_the_chosen_call(aws):
    group = aws.add_nodegroup("prod", "gpu")
    asg = MotoAsg(client(aws, "autoscaling"), group.asg.name)
    aws.inject(faults.partial_write(1), action="CreateOrUpdateTags", nth=2, times=1)
    asg.set_tags(numbered(0, 1))
    with pytest.raises(ClientError, match="InternalFailure"):
        asg.set_tags(numbered(1, 3))
    asg.set_tags(numbered(3, 4))
    assert sorted(added_tags(group)) == ["key-0", "key-1", "key-3"]


def test_the_standin_runs_as_a_process():
    with StandInProcess() as standin:
        standin.run(add_fleet, 2)
        assert client(standin, "eks").list_nodegroups(clusterName="prod")["nodegroups"] == ["group-0000", "group-0001"]
