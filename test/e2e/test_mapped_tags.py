"""mapped_tags, from the file to the tags in place. The choice of a value has unit tests."""

import pytest

from harness import added_tags, marked, wait_for_tags
from harness.billed import cluster_rule, values_of
from standin import faults
from standin.workloads import Workloads

TEAM = {"from": ["tag:Team", "tag:team", "label:team", "namespace", "cluster_tag:team"],
        "values": {"payments": "fintech", "ml-ops": "platform", "ml-*": "ml"}, "default": "unallocated",
        "propagate_at_launch": True}
DEFAULTS = {"mapped_tags": {"Team": TEAM}}


def test_one_key_from_every_kind_of_source(aws, ekstagd):
    prod = Workloads(aws.region(), "prod")
    groups = [aws.add_nodegroup("prod", "a", tags={"Team": "ml-ops", "team": "x"}),
              aws.add_nodegroup("prod", "b", labels={"team": "ml-serving"}), aws.add_nodegroup("prod", "c")]
    made = [*(group.asg for group in groups), *groups[1].asg.launch(), prod.add_volume("payments"),
            prod.add_balancer("shop/web"), prod.add_balancer("a-group"), prod.add_log_group()]
    settings = dict(defaults={**DEFAULTS, "running": ["instances"]}, groups=[cluster_rule()])
    changes = ekstagd.apply(**settings)["changes"]
    assert {each["source"] for each in changes if each["key"] == "Team"} == {"mapped_tags"}
    assert values_of("Team", *made) == ["platform", "ml", "unallocated", "ml", "fintech", "shop", *["unallocated"] * 2]
    assert "Team" in groups[0].asg.launch_keys()

    prod.cluster.update(tags={"team": "all"})
    ekstagd.apply(**settings)
    assert values_of("Team", *made) == ["platform", "ml", "all", "ml", "fintech", "shop", "all", "all"]


def test_rules_merge_by_key_and_null_drops_one(aws, ekstagd):
    web, gpu = (aws.add_nodegroup("prod", name, labels={"env": "test"}) for name in ("web", "gpu"))
    ekstagd.apply(defaults=DEFAULTS, groups=[{"mapped_tags": {"Env": {"from": ["label:env"]}}},
                                             {"match": {"name": "gpu"}, "mapped_tags": {"Team": None}}])
    assert added_tags(web) == marked({"Team": "unallocated", "Env": "test"})
    assert added_tags(gpu) == marked({"Env": "test"})


def test_an_unreadable_source_is_not_absent(aws, ekstagd):
    aws.add_cluster("prod", tags={"team": "all"})
    old = aws.add_nodegroup("prod", "old")
    ekstagd.apply(defaults=DEFAULTS)
    new, labelled = aws.add_nodegroup("prod", "new"), aws.add_nodegroup("prod", "web", labels={"team": "web"})
    aws.inject(faults.error("AccessDeniedException"), action="DescribeCluster")
    ekstagd.apply(defaults=DEFAULTS, status=1)
    assert values_of("Team", old.asg, new.asg, labelled.asg) == ["all", None, "web"]


def test_a_resources_own_tag_is_a_source_for_that_resource(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web")
    nodes = group.asg.launch(3)
    nodes[0].set_tags({"team": "ml-1"})
    nodes[1].set_tags({"Team": "theirs"})
    mapped = {"Team": {**TEAM, "from": ["resource_tag:Team", "resource_tag:team"]}}
    settings = dict(defaults={"mapped_tags": mapped, "running": ["instances"], "on_conflict": "overwrite"})
    ekstagd.apply(**settings)
    assert [node.tags()["Team"] for node in nodes] == ["ml", "theirs", "unallocated"]
    assert ekstagd.plan(**settings)["changes"] == []

    # What it inherited is ekstagd's, and so no source.
    [late] = group.asg.launch()
    mapped["Team"]["default"] = "nobody"
    ekstagd.apply(**settings)
    assert values_of("Team", late, nodes[2]) == ["nobody", "nobody"]


def test_the_daemon_follows_a_source_and_removes_what_has_none(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web", labels={"team": "a"})
    ekstagd.start(defaults={"mapped_tags": {"Team": {"from": ["label:team"]}}})
    wait_for_tags(group, marked({"Team": "a"}))
    group.update(labels={})
    wait_for_tags(group, {})


def test_explain_names_the_source_that_won(aws, ekstagd):
    aws.add_nodegroup("prod", "web", labels={"team": "a"})
    Workloads(aws.region(), "prod").add_volume("shop")
    config = ekstagd.config(defaults=DEFAULTS, groups=[cluster_rule()])
    assert "from mapped_tags, label:team (" in ekstagd.run("explain", "prod/web", "-c", config).stdout
    assert "from mapped_tags, namespace (" in ekstagd.run("explain", "prod/prod", "-c", config).stdout
    assert '"from": "label:team"' in ekstagd.run("explain", "prod/web", "-c", config, "--output", "json").stdout


@pytest.mark.parametrize("output", ["text", "json"])
def test_check_config_prints_a_file_that_means_the_same(aws, ekstagd, output):
    group = aws.add_nodegroup("prod", "web", labels={"team": "ml-ops"})
    config = ekstagd.config(defaults=DEFAULTS, groups=[cluster_rule(attached_volumes=True, mapped_tags={"Team": None})])
    printed = ekstagd.run("check-config", "-c", config, "--output", output)
    assert printed.stderr == "" and "attached_volumes" in printed.stdout
    again = ekstagd.write("again.yaml", printed.stdout)
    assert ekstagd.run("check-config", "-c", again, "--output", output).stdout == printed.stdout
    ekstagd.run("apply", "-c", again)
    assert values_of("Team", group.asg) == ["platform"]


@pytest.mark.parametrize("entry, complaint", [
    ("{default: a}", '"from" must name a source'),
    ("{from: []}", '"from" must name a source'),
    ("{from: namespace}", "expected a list"),
    ("{from: [tag: team]}", "no space after its colon"),
    ("{from: [team]}", '"team" is no source'),
    ('{from: ["tag:"]}', "is no source"),
    ("{from: [namespace], values: [a]}", "expected a map"),
    ("{from: [namespace], values: {a: }}", "found nothing"),
    ('{from: [namespace], default: "${team}"}', "unknown or unclosed"),
    ("{from: [namespace], defaults: a}", 'did you mean "default"'),
    ("ml", "expected a map"),
])
def test_a_wrong_entry_is_refused_with_its_place(ekstagd, entry, complaint):
    config = ekstagd.write("wrong.yaml", f"clusters: [prod]\ndefaults:\n  mapped_tags:\n    Team: {entry}\n")
    refusal = ekstagd.run("check-config", "-c", config, status=78).stderr
    assert "wrong.yaml:4:" in refusal and complaint in refusal
