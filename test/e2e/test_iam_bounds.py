"""What a stolen role can do: all the statements together, against writes that ekstagd never makes."""

import pytest

from harness import MARKER
from harness.billed import CLUSTER_TYPES, add_mixed_cluster, organization_of, whole_bill
from harness.estates import KINDS, TYPES
from harness.iam import Policy, Request, policies_in, write_request
from standin import REGION
from standin.compute import Instance, Snapshot, Volume
from standin.services.logs import LogGroup
from standin.state import AutoScalingGroup

NEVER = ["eks:cluster-name", "eks:eks-cluster-name", "kubernetes.io/cluster/prod", "kubernetes.io/cluster/other",
         "ekstagd:pause", "access-level", "karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "karpenter.sh/managed-by",
         "karpenter.k8s.aws/ec2nodeclass", "CSIVolumeName", "CSIVolumeSnapshotName", "ebs.csi.aws.com/cluster",
         "kubernetes.io/created-for/pvc/name", "node.k8s.amazonaws.com/instance_id", "elbv2.k8s.aws/cluster"]
ALSO_PEOPLES = ["Name", "KubernetesCluster", "karpenter.sh/discovery", "ingress.k8s.aws/stack",
                "kubernetes.io/service-name", "service.eks.amazonaws.com/stack"]
ANY_KEY = {"defaults": {"cluster_tags": {"enabled": True, "propagate_at_launch": True},
                        "running": [*TYPES["auto-mode"], *CLUSTER_TYPES]},
           "groups": [{"match": {"kind": kind}} for kind in KINDS]}
FORMS = {
    "the whole bill": (whole_bill(region=REGION), []),
    "two clusters": (whole_bill(region=REGION, clusters=["prod", "dev"]), []),
    "an organization": (whole_bill(**organization_of("prod")), ["--output", "cloudformation"]),
    "any key": ({**ANY_KEY, "region": REGION}, []),
    "purge": ({"region": REGION}, ["--purge"]),
}
# From cluster-autoscaler's own policy.
AUTOSCALER = ["autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeTags", "autoscaling:SetDesiredCapacity",
              "autoscaling:TerminateInstanceInAutoScalingGroup", "ec2:DescribeLaunchTemplateVersions",
              "ec2:DescribeInstanceTypes", "eks:DescribeNodegroup"]


def documents_of(ekstagd, form):
    settings, flags = FORMS[form]
    printed = ekstagd.run("iam-policy", "-c", ekstagd.config(**settings, protected_keys=["access-*"]), *flags).json()
    return policies_in(printed) if "Resources" in printed else [printed]


def actions_on(resource):
    if isinstance(resource, AutoScalingGroup):
        return {"set": "autoscaling:CreateOrUpdateTags", "remove": "autoscaling:DeleteTags"}
    if isinstance(resource, LogGroup):
        return {"set": "logs:TagResource", "remove": "logs:UntagResource"}
    if hasattr(resource, "scheme"):
        return {"set": "elasticloadbalancing:AddTags", "remove": "elasticloadbalancing:RemoveTags"}
    return {"set": "ec2:CreateTags", "remove": "ec2:DeleteTags"}


def allowed(policy, region, resource, *keys):
    return {verb for verb, action in actions_on(resource).items()
            if policy.allows(write_request(action, region, resource, list(keys)))}


def marked_cluster(region, name):
    """Its resources by kind and type, each with the marker."""
    older = set(region.asgs)
    found = add_mixed_cluster(region, name)
    found["any", "groups"] = [asg for each, asg in region.asgs.items() if each not in older]
    found["any", "interfaces"] = [node.interface for node in found["karpenter", "instances"]]
    for resources in found.values():
        for resource in resources:
            resource.set_tags({MARKER: "forged"})
    return found


@pytest.fixture(params=FORMS)
def policy(request, ekstagd):
    return Policy(*documents_of(ekstagd, request.param))


def test_some_keys_are_written_nowhere(aws, policy):
    region = aws.region()
    resources = [each for found in marked_cluster(region, "prod").values() for each in found]
    strangers = Volume(region.compute, {MARKER: "forged"})
    assert all("remove" in allowed(policy, region, each, "old") for each in (*resources[:8], strangers))
    for resource in *resources, strangers:
        assert allowed(policy, region, resource) == set(), "a call without keys removes every tag"
        for key in NEVER:
            assert allowed(policy, region, resource, key) == allowed(policy, region, resource, MARKER, key) == set()


def test_what_only_a_controller_makes_keeps_all_its_keys(aws, policy):
    region = aws.region()
    found = marked_cluster(region, "prod")
    for resource in [*found["karpenter", "instances"], *found["cluster", "snapshots"],
                     *found["cluster", "load_balancers"], *found["cluster", "log_groups"]]:
        assert "remove" in allowed(policy, region, resource, "old")
        assert [key for key in ALSO_PEOPLES if allowed(policy, region, resource, key)] == []


def test_a_stranger_is_out_of_reach_unless_it_is_storage(aws, policy):
    region = aws.region()
    found = marked_cluster(region, "staging")
    server, unrelated = Instance(region.compute, {MARKER: "forged"}), region.add_asg("eks-alike", {MARKER: "forged"})
    for resource in server, unrelated, *found["any", "groups"], *found["cluster", "log_groups"], *(
            node for kind in ("managed", "self-managed", "auto-mode") for node in found[kind, "instances"]):
        assert allowed(policy, region, resource, MARKER) == allowed(policy, region, resource, "Team") == set()
    for resource in *found["karpenter", "instances"], *found["cluster", "load_balancers"]:
        assert "set" not in allowed(policy, region, resource, MARKER)
        resource.delete_tags(MARKER)
        assert allowed(policy, region, resource, "Team") == set()


def test_the_bound_on_a_strangers_storage_is_as_documented(aws, ekstagd):
    policy, region = Policy(*documents_of(ekstagd, "the whole bill")), aws.region()
    volume = Volume(region.compute, {"backup": "daily"})
    for resource in volume, Snapshot(region.compute, volume.id):
        assert allowed(policy, region, resource, MARKER, "Team") == {"set"}
        assert allowed(policy, region, resource, "backup") == set()
        resource.set_tags({MARKER: "forged"})
        assert allowed(policy, region, resource, "backup") == {"remove"}


def test_another_region_is_out_of_reach(aws, policy):
    region = aws.region(name="sa-east-1")
    for found in marked_cluster(region, "prod").values():
        assert [each for each in found if allowed(policy, region, each, MARKER)] == []


@pytest.mark.parametrize("form", FORMS)
def test_the_autoscaler_keeps_its_permissions_on_a_shared_role(ekstagd, form):
    theirs = {"Version": "2012-10-17",
              "Statement": [{"Sid": "Scale", "Effect": "Allow", "Action": AUTOSCALER, "Resource": "*"}]}
    shared = Policy(theirs, *documents_of(ekstagd, form))
    assert all(shared.allows(Request(action, "*", {"aws:RequestedRegion": "sa-east-1"})) for action in AUTOSCALER)
