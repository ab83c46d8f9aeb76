"""`init`: a first file, from what a cluster has."""

import os
import re

import pytest
import yaml

from harness import LABEL, MARKER, credentials
from harness.billed import Watched, add_mixed_cluster, cluster_rule, values_of
from harness.estates import Chance, Estate
from harness.program import LIFTED_RATE_LIMIT
from standin import ACCOUNT, REGION, faults
from standin.compute import Instance
from standin.workloads import Workloads

SEEDS = sorted({53, *range(1, 1 + int(os.environ.get("INIT_SEEDS", 3)))})  # 53 has two Auto Scaling groups in one
KEYS = "CostCenter,Team"
TAINT = "k8s.io/cluster-autoscaler/node-template/taint/"


def init(aws, ekstagd, *args, keys=KEYS, status=0, env=None):
    """Puts its file in place, with the rate limits lifted."""
    writes = len(aws.writes())
    result = ekstagd.run("init", "--cluster", "prod", *(["--require", keys] if keys else []), *args, status=status,
                         env=env)
    assert len(aws.writes()) == writes
    ekstagd.write("init.yaml", f"{result.stdout}\nrate_limit: {LIFTED_RATE_LIMIT}\n")
    result.file = yaml.safe_load(result.stdout)
    result.uncovered = [event["message"] for event in result.events(event="init.uncovered")]
    return result


def use(ekstagd, command, *args, **more):
    return ekstagd.run(command, "-c", "init.yaml", *args, **more)


def sources(result, key):
    return result.file["defaults"]["mapped_tags"][key]["from"]


def gaps(ekstagd, keys=KEYS):
    rows = use(ekstagd, "report", "--require", keys, "--output", "json").json()["resources"]
    return {row["resource"]: row["missing"] for row in rows if row["missing"] and row.get("cluster")}


def test_a_mixed_cluster_ends_clean_but_for_its_log_group(aws, ekstagd):
    billed = add_mixed_cluster(aws.region())
    aws.region().clusters["prod"].update(tags={"cost-center": "4711", "team": "platform"})
    aws.add_nodegroup("prod", "win", amiType="WINDOWS_CORE_2022_x86_64", taints=["os:NO_SCHEDULE"],
                      tags={"TEAM": "web", LABEL + "pool": "win"}, labels={"pool": "win"})
    [log_group] = billed.pop(("cluster", "log_groups"))
    result = init(aws, ekstagd)

    assert sources(result, "Team") == ["parent", "tag:TEAM", "label:team", "cluster_tag:team"]
    assert sources(result, "CostCenter") == ["parent", "cluster_tag:cost-center"]
    assert [rule["match"]["kind"] for rule in result.file["groups"]] == ["self-managed", "auto-mode", "karpenter",
                                                                         "cluster"]
    assert "get the cluster's value: ml-serving, payments, search.\n" in result.stdout
    assert result.file["region"] == REGION and len(result.stdout.splitlines()) < 45
    [warning] = result.uncovered
    assert "tag_policy" not in result.stdout and log_group.id in warning and "Terraform" in warning
    assert use(ekstagd, "check-config", "--strict").stderr == ""

    assert use(ekstagd, "apply", "--output", "json").json()["skipped"] == []
    use(ekstagd, "audit", "--detailed-exitcode")
    assert gaps(ekstagd) == {log_group.id: ["CostCenter", "Team"]} and log_group.tags() == {}
    for (kind, _), resources in billed.items():
        assert {each.tags()["Team"] for each in resources} == {"ml-training" if kind == "managed" else "platform"}
    assert init(aws, ekstagd).stdout == result.stdout


def test_without_keys_it_is_for_the_autoscaler_and_says_so(aws, ekstagd):
    add_mixed_cluster(aws.region())
    result = init(aws, ekstagd, keys=None, env={"EKSTAGD_CONFIG": "absent.yaml"})
    assert result.file == {"clusters": ["prod"], "region": REGION, "groups": [{"match": {"kind": "self-managed"}}],
                           "defaults": {"labels": True, "taints": True, "hints": True}}
    [warning] = result.uncovered
    assert "no tag on the bill" in warning


def test_it_invents_no_value_and_only_mentions_what_may_mean_something_else(aws, ekstagd):
    aws.add_cluster("prod", tags={"env": "live", "Environment": ""})
    [node] = aws.add_nodegroup("prod", "gpu", labels={"nvidia.com/product": "a100"}).asg.launch()
    watched = Watched(node, node.volume)
    result = init(aws, ekstagd, keys="Environment,Product")
    for key in "Environment", "Product":
        assert sources(result, key) == ["parent", f"cluster_tag:{key}"]
    assert '"cluster_tag:env"' in result.stdout and '"label:nvidia.com/product"' in result.stdout
    assert "Their values: live.\n" in result.stdout and "groups" not in result.file
    missing, *similar = result.uncovered
    assert missing.startswith("Environment, Product will be missing from 2 resources")
    assert [each.split()[0] for each in similar] == ["cluster_tag:env", "label:nvidia.com/product"]
    use(ekstagd, "apply")
    for told in use(ekstagd, "explain", node.id), use(ekstagd, "report", "--require", "Product"):
        assert "parent, cluster_tag:Product (init.yaml:" in " ".join(told.stdout.split())
    assert "Give their cluster the tag Product" in " ".join(told.stdout.split())
    assert "cluster the tag" not in use(ekstagd, "report", "--require", "Environment").stdout
    watched.check({})


@pytest.mark.parametrize("key", ["Team", "team"])
@pytest.mark.parametrize("launch", [False, True])
def test_a_groups_own_value_reaches_its_disks_and_the_clusters_does_not(aws, ekstagd, key, launch):
    aws.add_cluster("prod", tags={"Team": "platform"})
    asg = aws.region().add_self_managed("prod", "workers")
    asg.set_tags({key: "ml"}, propagate_at_launch=launch)
    [node] = asg.launch()
    assert init(aws, ekstagd, keys="Team").uncovered == []
    assert use(ekstagd, "apply", "--output", "json").json()["skipped"] == []
    assert {each.tags()["Team"] for each in (asg, node, node.volume)} == {"ml"}

    asg.set_tags({key: "pay"}, propagate_at_launch=launch)
    use(ekstagd, "apply")
    [node] = asg.launch()
    use(ekstagd, "apply")
    assert {each.tags()["Team"] for each in (asg, node, node.volume)} == {"pay"}


@pytest.mark.parametrize("key", ["Team", "team"])
def test_what_a_launch_template_gives_is_never_overridden(aws, ekstagd, key):
    aws.add_cluster("prod", tags={"Team": "platform"})
    group = aws.add_nodegroup("prod", "idle")
    group.asg.set_tags({"TEAM": "web"}, propagate_at_launch=True)
    gives = {"instance": {key: "ml"}}
    group.use_template(aws.region().add_launch_template("idle", gives=gives))
    Workloads(aws.region(), "prod").add_volume(tags={"Team": "ML"})
    assert '{ML: ml}  # the bill counts these apart; repeat it under "groups"' in init(aws, ekstagd, keys="Team").stdout
    use(ekstagd, "apply")
    [node] = group.asg.launch()
    assert node.tags().get("Team", "ml") == "ml"
    use(ekstagd, "apply")
    assert [each.tags()["Team"] for each in (node, node.volume)] == ["ml", "ml"]


def test_a_snapshot_gets_its_volumes_value_and_not_the_clusters(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "platform"})
    workloads = Workloads(aws.region(), "prod")
    snapshots = [workloads.add_snapshot(workloads.add_volume(tags=tags)) for tags in ({"Team": "a"}, {"team": "b"}, {})]
    snapshots.append(workloads.add_snapshot(workloads.add_volume(driver="helm", tags={"TEAM": "c"})))
    init(aws, ekstagd, keys="Team")
    use(ekstagd, "apply")
    assert [each.tags()["Team"] for each in snapshots] == ["a", "b", "platform", "c"]


def test_it_follows_a_tag_policy_and_says_if_that_is_unknown(aws, ekstagd):
    aws.services["organizations"].tag_policies[ACCOUNT] = {"team": {"tag_key": "Team", "tag_value": ["ML"]}}
    group = aws.add_nodegroup("prod", "idle", labels={"team": "ml"})
    [warning] = init(aws, ekstagd, keys="Team").uncovered
    assert warning.startswith("Its nodes will lack Team")
    use(ekstagd, "apply")
    assert "Team" not in group.asg.tags() and MARKER in group.asg.tags()

    aws.inject(faults.error("AccessDeniedException"), action="DescribeEffectivePolicy")
    result = init(aws, ekstagd, keys="Team")
    assert "tag_policy" not in result.file and sources(result, "Team") == ["parent", "label:team", "cluster_tag:Team"]
    assert ["tag policy is unknown" in each for each in result.uncovered] == [True]


def test_it_names_what_no_rule_can_mend(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "platform"})
    workloads = Workloads(aws.region(), "prod")
    stray = Instance(aws.region().compute, {"aws:eks:cluster-name": "prod"})
    balancer = workloads.add_balancer(controller="auto-mode")
    aws.add_nodegroup("prod", "gpu", taints=["gpu=true:NO_SCHEDULE"]).asg.set_tags({TAINT + "gpu": "true"})
    blank = workloads.add_volume("shop", tags={"Team": ""})
    detached = workloads.add_volume("ml", "helm")
    full = workloads.add_volume("shop")
    full.set_tags({f"filler-{number}": "" for number in range(49 - len(full.tags()))})
    said = "\n".join(init(aws, ekstagd, keys="Team").uncovered)
    assert f"no cluster claims 1 resource that Kubernetes made, such as {detached.id} in the namespace ml;" in said
    assert f"{full.id} in the namespace shop. The limit of 50 tags is reached" in said
    assert stray.id in said and balancer.id in said and f"audit will still find fault with {TAINT}gpu" in said
    assert f"{blank.id} in the namespace shop. Someone has set the key with no value" in said
    use(ekstagd, "apply")
    assert gaps(ekstagd, "Team").keys() == {stray.id, stray.volume.id, balancer.id, blank.id, full.id}
    assert "with no value" in " ".join(use(ekstagd, "report", "--require", "Team").stdout.split())


def test_it_warns_if_its_file_would_undo_the_one_in_use(aws, ekstagd):
    aws.add_nodegroup("prod", "gpu")
    ekstagd.apply(owner="blue", defaults={"extra_tags": {"Team": "ml"}})
    assert not any("at work" in each for each in init(aws, ekstagd, keys="Team").uncovered)
    result = init(aws, ekstagd, "--owner", "blue", keys="Team")
    assert result.file["owner"] == "blue" and sources(result, "Team") == ["parent", "cluster_tag:Team"]
    assert any("would remove or change 1 tag " in each for each in result.uncovered)


def test_it_offers_nothing_to_approve(aws, ekstagd):
    aws.add_nodegroup("prod", "gpu").asg.launch(12)
    ekstagd.apply(defaults={"extra_tags": {"Team": {"value": "ml", "propagate_at_launch": True}},
                            "running": ["instances"]})
    result = init(aws, ekstagd, keys="Team")
    assert "would remove or change 13 tags" in result.stderr and "approve" not in result.stderr


def test_it_shows_doubtful_values_and_the_words_of_a_group_without_the_key(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all", "Env": "live"})
    aws.add_nodegroup("prod", "gpu", labels={"team": "ml", "role": "gpu"})
    aws.region().add_self_managed("prod", "old", {"squad": "data", "Env": "live", "Name": "old"})
    shouting, vague = (Workloads(aws.region(), "prod").add_volume(tags={"team": value}) for value in ("ML", "TBD"))
    result = init(aws, ekstagd, keys="Team")
    assert 'means the same: "key:squad".\n' in result.stdout and "Values in use: ML, TBD, all, ml.\n" in result.stdout
    placeholder, twins, word = result.uncovered
    assert word.startswith("key:squad may mean Team on old, which has no other source of its own")
    assert placeholder.startswith(f'{vague.id} has "TBD" for Team') and '"ML" and "ml"' in twins
    ekstagd.write("init.yaml", result.stdout.replace("#values", "values"))
    use(ekstagd, "apply")
    assert shouting.tags()["Team"] == "ml"
    aws.services["organizations"].tag_policies[ACCOUNT] = {"team": {"tag_key": "Team", "tag_value": ["ML"]}}
    assert "#values" not in init(aws, ekstagd, keys="Team").stdout


def follow_team(ekstagd, result):
    """Takes the file's offer, as its comment says."""
    text = re.sub(r"#(from: .*\n *)#(values: .*\n).*\n", r"\1\2", result.stdout)
    assert text != result.stdout and ekstagd.run("check-config", "-c", ekstagd.write("init.yaml", text)).stderr == ""
    use(ekstagd, "apply")


def test_it_offers_the_pairs_of_team_and_cost_centre_that_are_in_use(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all", "CostCenter": "CC-1"})
    aws.add_nodegroup("prod", "gpu", labels={"acme.io/team": "ml"}, tags={"cost-center": "CC-3"})
    prod = Workloads(aws.region(), "prod")
    pairs = ("pay", "4000"), ("pay", "TBD"), ("web", "CC-5"), ("web", "CC-6"), ("a*", "CC-7")
    known, *_ = [prod.add_volume(tags={"Team": team, "CostCenter": centre}) for team, centre in pairs]
    bare = {team: prod.add_volume(tags={"Team": team}) for team in ("PAY", "ml", "web", "new", "all", "ab")}
    result = init(aws, ekstagd)
    assert sources(result, "CostCenter") == ["resource_tag:CostCenter", "parent", "tag:cost-center",
                                             "cluster_tag:CostCenter"]
    said = {each.split('"')[1]: each for each in result.uncovered if each.startswith("the Team")}
    assert said.keys() == {"PAY", "ml", "web", "new", "ab"} and f'On {known.id} it has "4000"' in said["PAY"]
    assert '"CC-5" on' in said["web"] and '"CC-6" on' in said["web"] and "If it has its own" in said["new"]

    later = prod.add_volume(tags={"Team": "ml"})
    aws.add_nodegroup("prod", "later", labels={"team": "pay"}, tags={"cost-center": "9"})
    follow_team(ekstagd, result)
    assert values_of("CostCenter", *bare.values(), later) == ["4000", "CC-3", "CC-1", "CC-1", "CC-1", "CC-1", "CC-3"]
    assert sorted(asg.tags()["CostCenter"] for asg in aws.region().asgs.values()) == ["9", "CC-3"]


def test_the_offer_never_makes_a_cost_centre_of_a_teams_name(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all", "CostCenter": "CC-1"})
    prod = Workloads(aws.region(), "prod")
    for team, centre in ("research", "rnd"), ("ml", "research"), ("odd", "$5"), ("same", "same"):
        prod.add_volume(tags={"Team": team, "CostCenter": centre})
    bare = [prod.add_volume(tags={"Team": team}) for team in ("research", "CC-ops", "odd", "ml", "same")]
    spelt = prod.add_volume(tags={"cost-center": "research"})
    result = init(aws, ekstagd)
    assert sorted(each.split('"')[1] for each in result.uncovered if "the file shows how" in each) == ["ml", "same"]
    follow_team(ekstagd, result)
    assert values_of("CostCenter", *bare, spelt) == ["CC-1", "CC-1", "CC-1", "research", "same", "research"]


def test_following_the_team_overrides_no_launch_template(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all"})
    Workloads(aws.region(), "prod").add_volume(tags={"Team": "all", "CostCenter": "1"})
    group = aws.add_nodegroup("prod", "idle")
    group.use_template(aws.region().add_launch_template("idle", gives={"instance": {"CostCenter": "2"}}))
    follow_team(ekstagd, init(aws, ekstagd))
    assert values_of("CostCenter", *group.asg.launch()) == ["2"]


def test_one_cost_centre_or_another_kind_of_key_gets_no_such_offer(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all", "CostCenter": "1", "Stage": "live"})
    prod = Workloads(aws.region(), "prod")
    prod.add_volume(tags={"Team": "ml"})
    result = init(aws, ekstagd)
    assert "#from" not in result.stdout and result.uncovered == []
    prod.add_volume(tags={"Stage": "live", "CostCenter": "2"})
    result = init(aws, ekstagd, keys="CostCenter,Stage")
    assert "#from" not in result.stdout and result.uncovered == []


def test_what_it_offers_in_comments_can_be_read(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all", "CostCenter": "1"})
    prod = Workloads(aws.region(), "prod")
    for team, centre in ("a\nb", "2"), ("A\nb", "3\t"), ("x: y", "${z}"), ("#", "[4]"), ("1", "5"):
        prod.add_volume(tags={"Team": team, "CostCenter": centre})
    odd = prod.add_volume(tags={"Team": "#"})
    own = prod.add_volume(tags={"cost-center": "1"})
    result = init(aws, ekstagd)
    assert result.stdout.count("#values") == 1
    follow_team(ekstagd, result)
    assert values_of("CostCenter", odd, own) == ["[4]", "1"]


def test_it_says_what_a_load_balancer_of_auto_mode_needs_and_where(aws, ekstagd):
    aws.add_cluster("prod", tags={"cost-center": "1"})
    Workloads(aws.region(), "prod").add_balancer("web/front", "auto-mode", "net", tags={"Team": "web"})
    [warning] = init(aws, ekstagd, keys="CostCenter,Team,Stage").uncovered
    assert "of the Service web/front. Tag" in warning and "takes CostCenter=VALUE,Stage=VALUE, with" in warning


def test_it_names_a_namespace_that_is_called_as_a_team_is(aws, ekstagd):
    aws.add_cluster("prod", tags={"Team": "all"})
    aws.add_nodegroup("prod", "gpu", labels={"team": "ml"})
    volumes = [Workloads(aws.region(), "prod").add_volume(name) for name in ("ml", "logs", "web")]
    result = init(aws, ekstagd, keys="Team")
    [warning] = result.uncovered
    assert warning.startswith('the namespace "ml" has the name of a Team') and warning.endswith("names: logs, web")
    ekstagd.write("init.yaml", result.stdout.replace('"cluster_tag:Team"]', 'namespace, "cluster_tag:Team"]\n'
                                                     '      values: {logs: all}'))
    use(ekstagd, "apply")
    assert values_of("Team", *volumes) == ["ml", "all", "web"]


def test_plan_names_the_namespaces(aws, ekstagd):
    aws.add_cluster("prod")
    prod = Workloads(aws.region(), "prod")
    volume, *_ = [prod.add_volume(name) for name in ["a\u202e", *"bcdefghh"]]
    prod.add_snapshot(volume)
    prod.add_balancer("shop/front")
    prod.add_balancer("shared")
    config = ekstagd.config(groups=[cluster_rule("persistent_volumes", "snapshots", "load_balancers")])
    told = ekstagd.run("plan", "-c", config).stdout
    assert "9 persistent_volumes (namespaces a\\u202e, b, c, d, e, f and 2 more): + " in told
    assert " (namespace a\\u202e): + " in told and "2 load_balancers (namespace shop, or none): + " in told


def test_what_has_no_namespace_is_shown_with_what_it_was_made_for(aws, ekstagd):
    aws.add_cluster("prod")
    prod = Workloads(aws.region(), "prod")
    volume, balancer = prod.add_volume(), prod.add_balancer("shared")
    snapshot = prod.add_snapshot(volume)
    volume.vanish()
    rule = cluster_rule("snapshots", "load_balancers", mapped_tags={"Team": {"from": ["parent"]}})
    told = ekstagd.run("plan", "-c", ekstagd.config(groups=[rule])).stdout
    assert f"{snapshot.id} (of {volume.id}, which is gone): + " in told
    assert f"{balancer.id} (IngressGroup shared): + " in told
    assert f"{balancer.id} of the IngressGroup shared. No source" in init(aws, ekstagd).stderr


def test_plan_says_when_a_value_is_only_a_fallback(aws, ekstagd):
    aws.add_cluster("prod", tags={"cost": "1"})
    workloads = Workloads(aws.region(), "prod")
    own, bare, wrong, _ = (workloads.add_volume(tags=tags)
                           for tags in ({"team": "all"}, {}, {"cost": "TBD"}, {"Team": "", "team": "a", "Cost": "2"}))
    config = ekstagd.config(groups=[cluster_rule("persistent_volumes", extra_tags={}, mapped_tags={
        "Team": {"from": ["resource_tag:team"], "default": "all"},
        "Cost": {"from": ["resource_tag:cost", "cluster_tag:cost"], "allowed": ["?"]}})])
    told = ekstagd.run("plan", "-c", config).stdout.replace(" (namespace default)", "")
    assert f"{own.id}: + Team=all\n" in told and "2 persistent_volumes: + Team=all [the default]\n" in told
    assert "2 persistent_volumes: + Cost=1 [from the cluster]\n" in told and bare.id not in told
    assert f"{wrong.id}: + Cost=1 [from the cluster, as an earlier source's value is not allowed]\n" in told
    assert "with no value; delete that tag" in told


def test_the_profile_goes_into_the_file(aws, ekstagd):
    other = aws.add_identity("444455556666")
    ours, theirs = aws.region(other.account).add_nodegroup("prod", "gpu"), aws.add_nodegroup("prod", "gpu")
    credentials.write_profiles(ekstagd, credentials="[live]\n" + credentials.keys_of(other))
    init(aws, ekstagd, "--profile", "live", keys=None)
    use(ekstagd, "apply")
    assert MARKER in ours.asg.tags() and MARKER not in theirs.asg.tags()


def test_a_failed_read_marks_the_file_and_no_cluster_gives_none(aws, ekstagd):
    assert init(aws, ekstagd, status=1).stdout == ""
    aws.add_nodegroup("prod", "gpu")
    aws.inject(faults.error("UnauthorizedOperation"), action="DescribeSnapshots")
    result = init(aws, ekstagd, status=1)
    assert "# INCOMPLETE" in result.stdout and "ec2:DescribeSnapshots" in result.stderr


def test_keys_stay_text(aws, ekstagd):
    aws.add_cluster("prod", tags={"cost center": "1", "null": "2", "grö\u00dfe": "3", "x\n- y/null": "4", " Team": "5"})
    [node] = aws.add_nodegroup("prod", "gpu").asg.launch()
    init(aws, ekstagd, keys="Cost #Center,null,Größe,Team")
    use(ekstagd, "apply")
    assert [node.tags()[key] for key in ("Cost #Center", "null", "Größe")] == ["1", "2", "3"]


def next_nodes(region):
    """The required keys of the node that each group would launch now."""
    found = {}
    for asg in region.asgs.values():
        template = asg.template.versions[asg.template.resolve(asg.template_version)] if asg.template else {}
        tags = {**template.get("gives", {}).get("instance", {}), **{key: asg.tags()[key] for key in asg.launch_keys()}}
        found.update({(asg.name, key): tags[key] for key in ("Team", "cost") if tags.get(key)})
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_on_any_estate_it_changes_no_value_on_the_bill_and_foretells_the_gaps(aws, ekstagd, seed):
    estate = Estate(aws.region(), Chance(seed))
    before, launched = estate.tags(), next_nodes(aws.region())
    result = init(aws, ekstagd, "--owner", "fresh", keys="Team,cost")
    use(ekstagd, "apply", status=(0, 1))
    after = estate.tags()
    assert all(after[name].items() >= tags.items() for name, tags in before.items())
    assert next_nodes(aws.region()).items() >= launched.items()
    foretold = sum(event.get("count", 1) for event in result.events(event="init.uncovered")
                   if "will be missing" in event["message"])
    assert foretold == len(gaps(ekstagd, "Team,cost"))
