"""The moves that docs/terraform.md describes."""

from harness import LABEL, MARKER, TAINT, added_tags, marked, wait_for_tags, written_keys

SOURCES = {"labels": True, "taints": True}


def test_from_terraform_and_back(aws, ekstagd):
    group = aws.add_nodegroup("prod", "gpu", labels={"env": "test"}, taints=["gpu=true:NO_SCHEDULE"])
    declared, unrelated = {LABEL + "env": "test", TAINT + "gpu": "true:NoSchedule"}, {"backup": "never"}
    group.asg.set_tags({**declared, **unrelated})
    defaults = {**SOURCES, "on_conflict": "adopt"}
    assert [change["action"] for change in ekstagd.plan(defaults=defaults)["changes"]] == ["adopt", "adopt"]

    daemon = ekstagd.start(defaults=defaults)
    daemon.wait_for("tag.adopted", count=2)
    assert added_tags(group) == {**marked(declared), **unrelated}
    assert [written_keys(call) for call in aws.writes()] == [[MARKER]]

    group.update(labels={"env": "live"})
    declared[LABEL + "env"] = "live"
    wait_for_tags(group, {**marked(declared), **unrelated})
    daemon.stop()
    assert aws.calls_to("DeleteTags") == []

    ekstagd.run("purge", "--cluster", "prod", "--keep-tags")
    assert added_tags(group) == {**declared, **unrelated}


def test_adopting_corrects_the_launch_flag_in_place_and_leaves_another_value(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web", labels={"env": "test", "tier": "new"})
    group.asg.set_tags({LABEL + "env": "test", LABEL + "tier": "old"}, propagate_at_launch=True)
    report = ekstagd.apply(defaults={**SOURCES, "on_conflict": "adopt"})
    assert [(skip["key"], skip["reason"]) for skip in report["skipped"]] == [(LABEL + "tier", "conflict")]
    assert added_tags(group) == {**marked({LABEL + "env": "test"}), LABEL + "tier": "old"}
    assert LABEL + "env" not in group.asg.launch_keys() and aws.calls_to("DeleteTags") == []


def test_no_tag_is_left_without_a_manager(aws, ekstagd):
    def left_over(**settings):
        report = ekstagd.run("explain", "prod/gpu", "-c", ekstagd.config(**settings), "--output", "json").json()
        return {tag["key"]: tag.get("reason", tag["status"]) for tag in report["groups"][0]["resources"][0]["tags"]
                if "old" in tag and "owner" not in tag and tag.get("message") != "protected"
                and tag["status"] in ("kept", "skipped", "synced")}

    group = aws.add_nodegroup("prod", "gpu", labels={"env": "test", "tier": "new", "size": "l"})
    right = {"team": "data", LABEL + "size": "xl"}
    group.asg.set_tags({**right, LABEL + "env": "test", LABEL + "tier": "old"})
    unsettled = {"team": "kept", LABEL + "size": "conflict", LABEL + "tier": "conflict"}
    assert left_over(defaults=SOURCES) == {**unsettled, LABEL + "env": "synced"}
    defaults = {**SOURCES, "on_conflict": "adopt"}
    assert left_over(defaults=defaults) == unsettled

    settings = {"defaults": {**defaults, "extra_tags": right},
                "groups": [{"match": {"name": "gpu"}, "on_conflict": "overwrite"}]}
    assert left_over(**settings) == {}
    ekstagd.apply(**settings)
    assert added_tags(group) == marked({**right, LABEL + "env": "test", LABEL + "tier": "new"})


def test_from_eksctl_and_then_a_purge(aws, ekstagd):
    group = aws.add_nodegroup("prod", "gpu", labels={"env": "test"}, taints=["gpu=true:NO_SCHEDULE"])
    never_owned = {"alpha.eksctl.io/nodegroup-name": "gpu", LABEL + "env": "test"}
    group.asg.set_tags({**never_owned, TAINT + "gpu": "true"})
    assert "taint_dropped" in ekstagd.run("audit", "--cluster", "prod", "--detailed-exitcode", status=2).stdout
    assert ekstagd.apply(defaults={"taints": True, "on_conflict": "adopt"})["changes"] == []

    ekstagd.apply(defaults={"taints": True, "on_conflict": "overwrite"})
    assert added_tags(group) == {**never_owned, **marked({TAINT + "gpu": "true:NoSchedule"})}
    assert aws.calls_to("DeleteTags") == []
    ekstagd.run("audit", "--cluster", "prod", "--detailed-exitcode", status=0)

    ekstagd.run("purge", "--cluster", "prod")
    assert added_tags(group) == never_owned
