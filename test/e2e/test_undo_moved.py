"""What has left its node, its group or its cluster is undone, or named if it still has tags to undo."""

import pytest

from harness import MARKER
from harness.billed import add_mixed_cluster, cluster_rule, rule
from harness.compute import user_tags
from harness.iam import policy_for, record_requests
from harness.undo import gaps, output_of, skips, undo
from standin import faults
from standin.workloads import Workloads

BAD = {"team": {"value": "bad", "propagate_at_launch": True}}


def named(report):
    assert set(gaps(report)) <= {"out_of_scope"} and not report["errors"]
    return sorted(warning["resource"] for warning in report.get("warnings", []))


def test_an_attached_volume_is_reached_whatever_the_file_says(aws, ekstagd):
    aws.add_cluster("prod")
    workloads = Workloads(aws.region(), "prod")
    volume = workloads.add_volume("shop", "helm").attach(workloads.launch("spot")[0])
    log = output_of(ekstagd, "apply", groups=[cluster_rule("persistent_volumes", attached_volumes=True)])
    assert "CostCenter" in volume.tags()
    assert skips(undo(ekstagd, log, groups=[cluster_rule(attached_volumes=False)])) == []
    assert "CostCenter" not in volume.tags()


@pytest.mark.parametrize("fate", ["deleted", "detached", "detached, with the cluster's tag", "moved"])
@pytest.mark.parametrize("rules", [[], [cluster_rule("persistent_volumes")]], ids=["nodes", "and the cluster"])
def test_a_disk_that_outlives_its_node_is_undone_or_named(aws, ekstagd, fate, rules):
    node, other = aws.add_nodegroup("prod", "web").asg.launch(2)
    disk, cluster_tag = node.volume, {"kubernetes.io/cluster/prod": "owned"}
    given = {"defaults": {"extra_tags": BAD, "running": ["volumes"]}, "groups": rules}
    record = record_requests(aws)
    record.policy = policy_for(ekstagd, given)
    log = output_of(ekstagd, "apply", **given)
    assert disk.tags()["team"] == "bad"
    if fate != "deleted":
        disk.attach(other if fate == "moved" else None)
    disk.set_tags(cluster_tag if "tag" in fate else {})
    node.terminate()

    is_left = fate == "detached" or (fate != "deleted" and not rules)
    report = undo(ekstagd, log, status=int(is_left), **given)
    assert not report["errors"] and user_tags(other.volume) == {}
    assert gaps(report) == ["out_of_scope"] * is_left
    if is_left:
        assert disk.id in report["warnings"][0]["message"]
        disk.set_tags(cluster_tag)
        remedy = {"groups": [cluster_rule("persistent_volumes")]}
        record.policy = policy_for(ekstagd, remedy)
        undo(ekstagd, log, **remedy)
    assert fate == "deleted" or disk.tags().keys() <= cluster_tag.keys()


def test_each_resource_that_keeps_tags_out_of_reach_is_named_until_they_are_gone(aws, ekstagd):
    made = add_mixed_cluster(aws.region())
    given = {"defaults": {"extra_tags": BAD, "running": ["instances", "volumes", "interfaces"]},
             "groups": [{"match": {"kind": "self-managed"}}, {"match": {"kind": "karpenter"}}, cluster_rule(),
                        rule("auto-mode", ["launch_templates"])]}
    template = aws.region().clusters["prod"].add_pool_template("system")
    record_requests(aws).policy = policy_for(ekstagd, given)
    log = output_of(ekstagd, "apply", **given)

    detached, ended = made["managed", "instances"]
    stays, asg = made["karpenter", "instances"][0], aws.region().asgs["workers-prod"]
    strays = [*made["cluster", "load_balancers"], made["cluster", "persistent_volumes"][0],
              made["cluster", "snapshots"][0], asg]
    for each in strays:
        each.delete_tags(*(key for key, value in each.tags().items() if "prod" in key + value))
    detached.delete_tags("aws:autoscaling:groupName")
    stays.interface.attach(None)
    template.delete_tags("kubernetes.io/cluster/prod")
    template.set_tags({"eks:eks-cluster-name": "other"})
    ended.terminate()
    left = [*strays, *made["self-managed", "instances"][0].parts(), *detached.parts(), stays.interface, template]
    assert all(MARKER in each.tags() for each in left)

    def id_of(resource):
        return resource.name if resource is asg else resource.id

    assert named(undo(ekstagd, log, status=1, **given)) == sorted(map(id_of, left))
    for each in left[1:]:
        each.delete_tags("team", "CostCenter")
    assert named(undo(ekstagd, log, status=1, **given)) == [left[0].id]
    left[0].set_tags({"team": "theirs", "CostCenter": "theirs"})
    assert named(undo(ekstagd, log, **given)) == []


def test_a_failed_look_is_not_taken_for_a_deletion(aws, ekstagd):
    [node] = aws.add_nodegroup("prod", "web").asg.launch()
    log = output_of(ekstagd, "apply", defaults={"extra_tags": BAD, "running": ["volumes"]})
    node.terminate()
    aws.inject(faults.error("UnauthorizedOperation", status=403), action="DescribeVolumes")
    [error] = undo(ekstagd, log, status=1)["errors"]
    assert "look up" in error["message"]


@pytest.mark.parametrize("is_a_disk", [True, False])
def test_a_volume_that_has_changed_clusters_goes_back_to_before_both(aws, ekstagd, is_a_disk):
    first, second = (aws.add_nodegroup(cluster, "web").asg.launch()[0] for cluster in ("prod", "dev"))
    volume = first.add_volume(ends_with_instance=is_a_disk)
    given = {"clusters": ["prod", "dev"], "groups": [{"match": {"kind": "cluster"}, "attached_volumes": True}],
             "defaults": {"extra_tags": {"Env": {"value": "${cluster}", "propagate_at_launch": True}},
                          "running": ["volumes", "persistent_volumes"]}}
    log = output_of(ekstagd, "apply", **given)
    assert volume.tags()["Env"] == "prod"
    volume.attach(second, is_a_disk)
    log += output_of(ekstagd, "apply", **given)
    assert volume.tags()["Env"] == "dev"
    assert skips(undo(ekstagd, log, **given)) == []
    assert volume.tags() == {}
