"""A node that was launched under the bad file ends as if it had been launched under the good one."""

import pytest

from harness import marked
from harness.compute import user_tags
from harness.undo import output_of, skips, undo


def launching(value, **more):
    return {"extra_tags": {"team": {"value": value, "propagate_at_launch": True}}, **more}


def apply(ekstagd, defaults):
    return output_of(ekstagd, "apply", defaults=defaults, groups=[{"match": {"kind": "self-managed"}}],
                     max_removals="none")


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
