"""A source that cannot be read holds back the keys that it could give, removes none of them, and costs no other."""

import pytest

from harness import LABEL, TAINT, added_tags, marked, wait_until
from harness.compute import user_tags
from standin import faults

STORAGE = "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage"
READ = "DescribeLaunchTemplateVersions"
POLICY = {"labels": True, "taints": True, "hints": True}
SCRIPT = "#!/bin/sh\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '--node-labels=pool=etl'\n"
HINTS = {STORAGE: "84Gi", LABEL + "pool": "etl"}
OWN = {LABEL + "env": "prod", TAINT + "gpu": ":NoSchedule"}


def deny(aws, _):
    aws.inject(faults.error("UnauthorizedOperation"), READ)


def refuse_the_parameter(aws, _):
    aws.inject(faults.error("UnknownParameter", "The parameter IncludeManagedResources is not recognized"), READ,
               when=lambda call: "IncludeManagedResources" in call.params)


def garble_another_disk(aws, _):
    aws.inject(faults.edited_body(lambda body: body.replace(b">500<", b">-1<")), READ)


def delete(_, template):
    template.vanish()


def delete_the_version(_, template):
    template.default_version = template.add_version()
    del template.versions[1]


@pytest.fixture
def template(aws):
    return aws.region().add_launch_template("nodes", user_data=SCRIPT, disks={"/dev/xvda": 100, "/dev/xvdf": 500})


@pytest.fixture
def group(aws, template):
    group = aws.add_nodegroup("prod", "web", amiType="AL2_x86_64", labels={"env": "prod"}, taints=["gpu:NO_SCHEDULE"])
    group.use_template(template)
    return group


@pytest.mark.parametrize("spoil", [deny, refuse_the_parameter, garble_another_disk, delete, delete_the_version])
def test_a_template_costs_its_group_no_label_taint_or_hint(aws, ekstagd, group, template, spoil):
    group.asg.set_tags(marked({**HINTS, LABEL + "env": "test"}))
    spoil(aws, template)
    ekstagd.apply(defaults=POLICY, status=(0, 1))
    assert added_tags(group).items() >= {**OWN, **HINTS}.items()


@pytest.mark.parametrize("spoil", [delete, delete_the_version])
def test_the_copy_that_eks_keeps_serves_for_a_deleted_template(aws, ekstagd, group, template, spoil):
    spoil(aws, template)
    assert ekstagd.apply(defaults=POLICY)["errors"] == []
    assert added_tags(group).items() >= {**OWN, **HINTS}.items()


def test_the_daemon_follows_labels_while_a_template_cannot_be_read(aws, ekstagd, group, template):
    deny(aws, template)
    daemon = ekstagd.start(defaults=POLICY)
    daemon.wait_for("sync.failed")
    for value in "prod", "test":
        group.update(labels={"env": value})
        wait_until(lambda: added_tags(group).get(LABEL + "env") == value, "the label")


def test_a_self_managed_group_gets_what_its_template_has_no_say_in(aws, ekstagd, template):
    asg = aws.region().add_self_managed("prod", "workers")
    asg.use_template(template)
    asg.set_tags(marked({**HINTS, "stale": "1"}))
    delete(aws, template)
    extra = {"team": "data", "a/b": {"value": "may stop launches", "propagate_at_launch": True}}
    ekstagd.apply(groups=[{"match": {"kind": "self-managed"}, "hints": True, "extra_tags": extra}], status=1)
    assert user_tags(asg).items() >= {**HINTS, "team": "data"}.items()
    assert "a/b" not in user_tags(asg)


def test_cluster_tags_that_cannot_be_read_cost_no_label_and_are_not_removed(aws, ekstagd, group):
    aws.region().clusters["prod"].update(tags={"cost": "7"})
    group.asg.set_tags(marked({"cost": "7"}))
    aws.inject(faults.error("AccessDeniedException"), "DescribeCluster")
    ekstagd.apply(defaults={"labels": True, "taints": True, "cluster_tags": True}, status=1)
    assert added_tags(group) == marked({**OWN, "cost": "7"})
