"""Judging the tags of self-managed groups and of EC2 resources."""

from standin.services.ec2 import resources_of

from .waiting import wait_until

NODE_PARTS = ["instances", "volumes", "interfaces"]
_SET_BY_AWS = ("aws:", "eks:", "kubernetes.io/cluster/", "k8s.io/cluster-autoscaler/enabled",
               "k8s.io/cluster-autoscaler/prod")


def user_tags(resource):
    """Its tags, less those that AWS and EKS put there."""
    return {key: value for key, value in resource.tags().items() if not key.startswith(_SET_BY_AWS)}


def parts_of(nodes):
    return [part for node in nodes for part in node.parts()]


def assert_tags(resources, expected):
    assert resources
    assert {each.id: user_tags(each) for each in resources} == {each.id: expected for each in resources}


def wait_for_user_tags(resources, expected):
    wait_until(lambda: all(user_tags(each) == expected for each in resources),
               lambda: f"{expected}; found {[user_tags(each) for each in resources]}")


def wait_for_refreshes(standin, count=3):
    """Let a daemon begin `count` more refreshes of its one cluster: the way to show that something does not happen."""
    target = len(standin.calls_to("ListNodegroups")) + count
    wait_until(lambda: len(standin.calls_to("ListNodegroups")) >= target, f"{count} more refreshes")


def naming(resource):
    """A `when` for StandIn.inject(): the EC2 writes to this resource."""
    return lambda call: resource.id in resources_of(call)
