"""No tag may leave a group worse off than it was without one."""

import pytest

from harness import LABEL, TAINT, added_tags, marked, wait_until

PREFIX = LABEL.removesuffix("label/")
EBS = "ebs.csi.aws.com/agent-not-ready"
CILIUM = "node.cilium.io/agent-not-ready"


def add_with_flags(aws, name, flags):
    script = f"#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '{flags}'\n"
    asg = aws.region().add_self_managed("prod", name)
    asg.use_template(aws.region().add_launch_template(name, user_data=script))
    return asg


def node_template(asg):
    return {key: value for key, value in asg.tags().items() if key.startswith(PREFIX)}


def skips(report):
    return {(skip["group"], skip["key"], skip["reason"]) for skip in report["skipped"]}


def test_a_startup_taint_is_tagged_from_no_source(aws, ekstagd):
    web = aws.add_nodegroup("prod", "web", taints=[EBS + ":NO_EXECUTE", "gpu=true:NO_SCHEDULE"],
                            tags={TAINT + CILIUM: "true:NoExecute"})
    own = add_with_flags(aws, "own", f"--register-with-taints={CILIUM}=true:NoExecute,etl:NoSchedule")
    report = ekstagd.apply(defaults={"taints": True, "tags": True},
                           groups=[{"match": {"kind": "self-managed"}, "hints": True}])
    assert added_tags(web) == marked({TAINT + "gpu": "true:NoSchedule"})
    assert node_template(own) == {TAINT + "etl": ":NoSchedule"}
    assert skips(report) == {("web", TAINT + EBS, "startup"), ("web", TAINT + CILIUM, "startup"),
                             ("own", TAINT + CILIUM, "startup")}


def test_a_startup_tag_is_removed_only_if_it_is_ours(aws, ekstagd):
    tag = {TAINT + EBS: ":NoExecute"}
    ours, theirs = (aws.add_nodegroup("prod", name, taints=[EBS + ":NO_EXECUTE"]) for name in ("ours", "theirs"))
    ours.asg.set_tags(marked(tag))
    theirs.asg.set_tags(tag)
    ekstagd.apply(defaults={"taints": True, "on_conflict": "overwrite"})
    assert (added_tags(ours), added_tags(theirs)) == ({}, tag)
    finding, = ekstagd.run("audit", "--cluster", "prod", "--output", "json").json()["findings"]
    assert (finding["group"], finding["reason"]) == ("theirs", "startup_taint")


def test_the_daemon_does_not_warn_of_a_startup_taint(aws, ekstagd):
    aws.add_nodegroup("prod", "web", taints=[EBS + ":NO_EXECUTE"])
    daemon = ekstagd.start(defaults={"taints": True})
    daemon.wait_for("tag.skipped")
    assert {event["level"] for event in daemon.events()} == {"info"}


def test_the_policy_names_more_startup_taints_and_a_rule_replaces_the_list(aws, ekstagd):
    taints = ["example.com/cold=1:NO_SCHEDULE", EBS + ":NO_EXECUTE"]
    web, other = (aws.add_nodegroup("prod", name, taints=taints) for name in ("web", "other"))
    settings = {"defaults": {"taints": True, "startup_taints": ["example.com/*"]},
                "groups": [{"match": {"name": "other"}, "startup_taints": []}]}
    ekstagd.apply(**settings)
    assert (added_tags(web), added_tags(other)) == ({}, marked({TAINT + "example.com/cold": "1:NoSchedule"}))

    path = ekstagd.config(**settings)
    finding, = ekstagd.run("audit", "-c", path, "--output", "json").json()["findings"]
    assert finding["group"] == "web" and "--startup-taint=example.com/cold" in finding["fix"]
    printed = ekstagd.run("check-config", "-c", path, "--output", "json").json()
    assert (printed["defaults"]["startup_taints"], printed["groups"][0]["startup_taints"]) == (["example.com/*"], [])


def test_a_label_on_which_the_kubelet_exits_is_skipped(aws, ekstagd):
    own = add_with_flags(aws, "own", "--node-labels=kubernetes.io/lifecycle=spot,node.kubernetes.io/lifecycle=spot")
    settings = {"groups": [{"match": {"kind": "self-managed"}, "hints": True}]}
    assert skips(ekstagd.apply(**settings)) == {("own", LABEL + "kubernetes.io/lifecycle", "unsafe")}
    assert node_template(own) == {LABEL + "node.kubernetes.io/lifecycle": "spot"}
    daemon = ekstagd.start(**settings)
    warning, = wait_until(lambda: daemon.events(level="warning"))
    assert (warning["event"], warning["key"]) == ("tag.skipped", LABEL + "kubernetes.io/lifecycle")


def test_an_empty_version_is_the_default_one_and_is_followed(aws, ekstagd):
    own = add_with_flags(aws, "own", "--node-labels=v=1")
    specification = {"LaunchTemplateId": own.template.id, "Version": ""}
    own.override(LaunchTemplate=specification)
    ekstagd.start(groups=[{"match": {"kind": "self-managed"}, "hints": True}])
    wait_until(lambda: node_template(own) == {LABEL + "v": "1"})
    wait_until(lambda: len(aws.calls_to("DescribeLaunchTemplateVersions")) > 3)
    assert {call.params["LaunchTemplateVersion.1"] for call in aws.calls_to("DescribeLaunchTemplateVersions")} == {
        "$Default"}


@pytest.mark.parametrize("command", ["check-config", "plan"])
def test_an_extra_tag_that_audit_would_fault_is_a_warning(aws, ekstagd, command):
    aws.add_nodegroup("prod", "web")
    wrong = {"bad_quantity": ("resources/ephemeral-storage", "100GB"), "taint_dropped": ("taint/a", "true"),
             "near_miss": ("labels/a", "1"), "bad_option": ("autoscaling-options/scaledownunneededtime", "600"),
             "startup_taint": ("taint/cold", ":NoSchedule")}
    right = {"resources/cpu": "2", "taint/b": "${group}:NoSchedule", "label/a": "1"}
    tags = {PREFIX + key: value for key, value in [*wrong.values(), *right.items()]}
    path = ekstagd.config(defaults={"startup_taints": ["cold"]}, groups=[{"extra_tags": tags}])
    warnings = ekstagd.run(command, "-c", path, "--log-format", "json").events(level="warning")
    assert [warning["event"] for warning in warnings] == ["config.warning"] * len(wrong)
    for reason, (key, _) in wrong.items():
        assert any(f'"{PREFIX}{key}" as {reason}' in warning["message"] for warning in warnings)
