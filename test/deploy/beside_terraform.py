"""docs/terraform.md, followed with Terraform against moto. `make test-terraform` runs this."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from harness import LABEL, MARKER
from harness.moto import ROLE, MotoAsg
from harness.program import CHECKOUT
from standin import REGION
from tools import need
from with_terraform import Terraform

GUIDE = (CHECKOUT / "docs/terraform.md").read_text()
LOG_GROUP = "/aws/eks/prod/cluster"

# moto makes the cluster, since the provider waits for minutes after it has created one.
CLUSTER = """
import {
  to = aws_eks_cluster.prod
  id = "prod"
}
resource "aws_eks_cluster" "prod" {
  name     = "prod"
  role_arn = "%s"
  vpc_config { subnet_ids = ["subnet-1"] }
  lifecycle { ignore_changes = [vpc_config, bootstrap_self_managed_addons, encryption_config] }
}
""" % ROLE


def example(holding):
    (block,) = (block for block in re.findall(r"```\w+\n(.*?)```", GUIDE, re.S) if holding in block)
    return textwrap.dedent(block)


def provider(team, ignoring=""):
    return 'provider "aws" {\n default_tags { tags = { Team = "%s" } }\n %s\n}\n' % (team, ignoring)


def self_managed(**tags):
    blocks = "".join(f'tag {{\n key = "{key}"\n value = "{value}"\n propagate_at_launch = false\n}}\n'
                     for key, value in {"kubernetes.io/cluster/prod": "owned", **tags}.items())
    return """
resource "aws_launch_template" "workers" {
  image_id      = "ami-12c6146b"
  instance_type = "m5.large"
}
resource "aws_autoscaling_group" "workers" {
  name                      = "workers"
  availability_zones        = ["%sa"]
  min_size                  = 0
  max_size                  = 1
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = aws_launch_template.workers.id
    version = "1"
  }
  %s
}
""" % (REGION, blocks)


@pytest.fixture
def apply(moto, tmp_path):
    """Applies a root module of the given parts."""
    directory = tmp_path / "root"
    directory.mkdir()
    terraform = Terraform(directory, moto.environment())

    def apply(*parts):
        (directory / "main.tf").write_text("\n".join(parts))
        if not (directory / ".terraform").exists():
            terraform.run("init", f"-plugin-dir={Path(need('terraform')).parents[1] / 'plugins'}")
        terraform.run("apply", "-auto-approve")

    return apply


@pytest.fixture
def workers(moto):
    moto.add_cluster("prod")
    return MotoAsg(moto.client("autoscaling"), "workers", moto.client("ec2"))


def follow(ekstagd, holding):
    """The changes of an `apply` with that example."""
    file = ekstagd.write("example.yaml", example(holding))
    return ekstagd.run("apply", "-c", file, "--output", "json").json()["changes"]


def test_default_tags_reach_nodes_through_ekstagd_until_ignore_tags_freezes_them(moto, workers, apply, ekstagd):
    def teams():
        follow(ekstagd, "cluster_tags")
        return {each.tags().get("Team") for each in (node, node.volume)}

    apply(provider("ml"), CLUSTER, self_managed())
    (node,) = workers.launch()
    assert [each.tags().get("Team") for each in (workers, node, node.volume)] == [None] * 3
    assert teams() == {"ml"}

    apply(provider("web"), CLUSTER, self_managed())
    assert teams() == {"web"}

    apply(provider("data", 'ignore_tags { keys = ["Team"] }'), CLUSTER, self_managed())
    assert moto.client("eks").describe_cluster(name="prod")["cluster"]["tags"] == {"Team": "web"}
    assert teams() == {"web"}


@pytest.mark.parametrize("is_ignored", [False, True])
def test_an_apply_deletes_our_tags_unless_it_ignores_them(moto, workers, apply, ekstagd, is_ignored):
    def ours():
        logs = moto.client("logs").list_tags_log_group(logGroupName=LOG_GROUP)["tags"]
        return [{LABEL + "env", MARKER} & tags.keys() for tags in (workers.tags(), logs)]

    parts = [example("ignore_tags") if is_ignored else "", self_managed(),
             f'resource "aws_cloudwatch_log_group" "prod" {{ name = "{LOG_GROUP}" }}']
    apply(*parts)
    ekstagd.apply(defaults={"extra_tags": {LABEL + "env": "test"}},
                  groups=[{"match": {"kind": "self-managed"}},
                          {"match": {"kind": "cluster"}, "running": ["log_groups"]}])
    assert ours() == [{LABEL + "env", MARKER}] * 2
    apply(*parts)
    assert ours() == [{LABEL + "env", MARKER} if is_ignored else set()] * 2


def test_tag_blocks_are_handed_over(workers, apply):
    apply(self_managed(**{LABEL + "env": "test"}))
    apply(example("ignore_tags"), self_managed())
    assert workers.tags()[LABEL + "env"] == "test"


def test_a_tag_resource_is_handed_over_and_back(moto, apply, ekstagd):
    asg = moto.add_nodegroup("prod", "gpu", labels={"env": "test"}).asg
    resource = """
resource "aws_autoscaling_group_tag" "node_template" {
  autoscaling_group_name = %s
  tag {
    key                 = "%senv"
    value               = "test"
    propagate_at_launch = false
  }
}
""" % (json.dumps(asg.name), LABEL)
    apply(resource)
    declared = asg.tags()
    apply(example("removed"))
    assert [(change["action"], change["key"]) for change in follow(ekstagd, "adopt")] == [("adopt", LABEL + "env")]
    assert asg.tags().keys() == {*declared, MARKER}

    ekstagd.run("purge", "-c", "example.yaml", "--keep-tags")
    apply(resource)
    assert asg.tags() == declared
    assert not any("DeleteTags" in write and "node-template" in write for write in moto.writes())
