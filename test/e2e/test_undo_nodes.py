"""A node that was launched under the bad file ends as if it had been launched under the good one."""

import pytest

from harness import marked, wait_until
from harness.billed import cluster_rule
from harness.compute import user_tags
from harness.iam import Policy, record_requests
from harness.undo import gaps, output_of, skips, undo
from standin import faults
from standin.workloads import Workloads


def launching(value, **more):
    return {"extra_tags": {"team": {"value": value, "propagate_at_launch": True}}, **more}


def apply(ekstagd, defaults):
    return output_of(ekstagd, "apply", defaults=defaults, groups=[{"match": {"kind": "self-managed"}}],
                     max_removals="none")


def policy_for(ekstagd, settings):
    return Policy(ekstagd.run("iam-policy", "-c", ekstagd.config(**settings)).json())


@pytest.fixture
def asg(aws):
    aws.add_cluster("prod")
    return aws.region().add_self_managed("prod", "workers")


def give(asg, value):
    asg.use_template(asg.template, asg.template.add_version(gives={"instance": {"team": value}}))


@pytest.mark.parametrize("running", [[], ["instances", "volumes"]], ids=["launched", "then tagged"])
@pytest.mark.parametrize("before, expected", [
    ("absent", {}), ("the template's", {"team": "given"}), ("ours", marked({"team": "good"})),
    ("theirs", {"team": "good"})])
def test_an_inherited_value_goes_back(aws, ekstagd, asg, before, expected, running):
    if before == "the template's":
        give(asg, "given")
    elif before == "ours":
        apply(ekstagd, launching("good"))
    elif before == "theirs":
        asg.set_tags({"team": "good"}, propagate_at_launch=True)
    [old] = asg.launch()
    log = apply(ekstagd, launching("bad", on_conflict="overwrite", running=running))
    [new] = asg.launch()
    assert user_tags(new) == marked({"team": "bad"})
    log += apply(ekstagd, launching("worse", on_conflict="overwrite", running=running))

    assert skips(undo(ekstagd, log)) == []
    assert [user_tags(each) for each in (new, old, new.volume)] == [expected, expected, {}]
    writes = len(aws.writes())
    assert skips(undo(ekstagd, log)) == [] and len(aws.writes()) == writes


def test_a_node_gets_the_tag_that_its_group_had_lost(aws, ekstagd):
    asg = aws.add_nodegroup("prod", "web").asg
    [old] = asg.launch()
    old.launched_at -= 60
    asg.set_tags({"team": "good"}, propagate_at_launch=True)
    log = apply(ekstagd, launching("bad", on_conflict="overwrite"))
    inherited, changed = asg.launch(2)
    changed.set_tags({"team": "by hand"})
    log += apply(ekstagd, {})
    [bare] = asg.launch()
    undo(ekstagd, log)
    assert [node.tags().get("team") for node in (old, inherited, changed, bare)] == [None, "good", "by hand", "good"]


def test_a_revert_does_not_hide_the_nodes_that_came_before_it(ekstagd, asg):
    apply(ekstagd, launching("good"))
    log = apply(ekstagd, launching("bad"))
    [node] = asg.launch()
    log += apply(ekstagd, launching("good"))
    undo(ekstagd, log)
    assert user_tags(node) == marked({"team": "good"})


def test_without_its_templates_version_a_node_keeps_the_key_and_that_is_said(ekstagd, asg):
    give(asg, "given")
    log = apply(ekstagd, launching("bad"))
    [node] = asg.launch()
    give(asg, "newer")
    del asg.template.versions[2]
    assert skips(undo(ekstagd, log, status=1)) == [("workers", "waiting")]
    assert node.tags()["team"] == "bad" and "team" not in asg.tags()


def test_an_old_instance_that_was_stopped_and_started_keeps_its_own_tag(ekstagd, asg):
    [old] = asg.launch()
    old.made_at -= 3600
    old.set_tags({"team": "same"})
    log = apply(ekstagd, launching("same"))
    old.launched_at += 5
    undo(ekstagd, log)
    assert user_tags(old) == {"team": "same"}


def test_an_old_instance_keeps_what_the_good_file_gave_it(ekstagd, asg):
    [old] = asg.launch()
    old.made_at -= 5
    asg.set_tags({"team": "theirs"})
    apply(ekstagd, launching("ml", running=["instances"]))
    undo(ekstagd, apply(ekstagd, launching("ml", running=["instances"], on_conflict="overwrite")))
    assert asg.tags()["team"] == "theirs" and user_tags(old) == marked({"team": "ml"})


def test_no_marker_is_left_on_a_node_that_was_marked_meanwhile(aws, ekstagd):
    asg = aws.add_nodegroup("prod", "web").asg
    log = apply(ekstagd, launching("bad", running=["instances"]))
    [node] = asg.launch()
    log += apply(ekstagd, launching("bad", running=["instances"]))
    undo(ekstagd, log)
    assert user_tags(node) == {}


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
    given = {"defaults": launching("bad", running=["volumes"]), "groups": rules}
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


def test_a_former_disk_is_named_though_another_cluster_answers_first(aws, ekstagd):
    nodes = [aws.add_nodegroup(cluster, "web").asg.launch()[0] for cluster in ("blue", "prod")]
    log = output_of(ekstagd, "apply", clusters=["prod"], defaults=launching("bad", running=["volumes"]))
    nodes[1].volume.attach(None)
    described = len(aws.calls_to("DescribeNodegroup"))
    aws.inject(faults.before(lambda _: wait_until(lambda: aws.calls_to("DescribeNodegroup")[described:])),
               action="ListNodegroups", when=lambda call: "prod" in call.path)
    assert gaps(undo(ekstagd, log, status=1, clusters=["blue", "prod"])) == ["out_of_scope"]
