"""The source `parent` of mapped_tags: a disk follows its node, and a snapshot its volume."""

import json
import time

import pytest

from harness import MARKER, wait_until
from harness.billed import cluster_rule, values_of
from standin import faults
from standin.compute import Instance, Snapshot, Volume
from standin.workloads import Workloads

JSON_LOG = ["--log-format", "json", "--log-level", "info"]


def settings(*sources, **more):
    team = {"from": list(sources or ["resource_tag:team", "parent", "cluster_tag:team"]), "propagate_at_launch": True,
            **more}
    return {"defaults": {"mapped_tags": {"Team": team}, "running": ["instances", "volumes"]},
            "groups": [cluster_rule("persistent_volumes", "snapshots", extra_tags={})]}


@pytest.fixture
def prod(aws):
    aws.add_cluster("prod", tags={"team": "all"})
    return Workloads(aws.region(), "prod")


@pytest.fixture
def node(aws, prod):
    [node] = aws.add_nodegroup("prod", "gpu").asg.launch()
    node.set_tags({"team": "ml"})
    return node


def test_plan_foretells_it_and_values_apply_once(ekstagd, prod, node):
    volume = prod.add_volume(tags={"team": "ml"})
    passing = prod.add_volume().attach(node)
    resources = [node, node.volume, volume, prod.add_snapshot(volume), passing]
    given = settings(values={"ml": "research", "*": "other"})
    planned = {each["resource"]: each["new"] for each in ekstagd.plan(**given)["changes"]}
    assert len(ekstagd.apply(**given)["changes"]) == len(planned)
    assert values_of("Team", *resources) == [planned[each.id] for each in resources] == ["research"] * 4 + ["other"]


def test_a_value_that_is_not_allowed_or_only_a_default_is_passed_over(ekstagd, prod):
    volumes = [prod.add_volume(tags={"Team": value}) for value in ("banana", "nobody")]
    snapshots = [prod.add_snapshot(volume) for volume in volumes]
    ekstagd.apply(**settings(allowed=["all"], default="nobody"))
    assert values_of("Team", *snapshots) == ["all", "all"]


def test_a_change_is_followed_and_not_held(aws, ekstagd, prod):
    volumes = [prod.add_volume(tags={"team": "ml"}) for _ in range(12)]
    snapshots = [prod.add_snapshot(volume) for volume in volumes]
    daemon = ekstagd.start(**settings())
    wait_until(lambda: {each.tags().get("Team") for each in snapshots} == {"ml"}, "the first value")
    with aws.lock:
        for volume in volumes:
            volume.set_tags({"team": "web"})
    wait_until(lambda: {each.tags().get("Team") for each in snapshots} == {"web"}, daemon.log)


def test_a_snapshot_keeps_its_value_while_its_volume_is_unread_or_gone(aws, ekstagd, prod):
    volume = prod.add_volume(tags={"team": "ml"})
    snapshot = prod.add_snapshot(volume)
    rule = aws.inject(faults.error("UnauthorizedOperation"), action="DescribeVolumes")
    assert ekstagd.apply(**settings(), status=1)["changes"] == []
    rule.clear()
    ekstagd.apply(**settings())
    volume.vanish()
    assert ekstagd.apply(**settings())["changes"] == [] and values_of("Team", snapshot) == ["ml"]


def test_the_report_advises_it_before_the_clusters_tag(ekstagd, node):
    ekstagd.apply(**settings("resource_tag:team"))
    [gap] = ekstagd.run("report", "-c", "ekstagd.yaml", "--require", "Team", "--output", "json").json()["gaps"]
    assert gap["remedy"].startswith('Their node has Team. Put "parent" in its "from" at ekstagd.yaml:')


def test_a_node_follows_someone_elses_tag_on_its_group(aws, ekstagd, prod):
    asg = aws.add_nodegroup("prod", "gpu").asg
    [node] = asg.launch()
    asg.set_tags({"Team": "ml"})
    daemon = ekstagd.start(**settings("resource_tag:Team", "parent", "cluster_tag:team"))
    for value in "ml", "web":
        asg.set_tags({"Team": value})
        wait_until(lambda: [each.tags().get("Team") for each in (node, node.volume)] == [value] * 2, daemon.log)


def test_a_last_snapshot_takes_the_value_of_a_volume_that_has_just_gone(aws, ekstagd, prod):
    volume = prod.add_volume(tags={"team": "ml"})
    daemon = ekstagd.start(**settings())
    wait_until(lambda: "Team" in volume.tags(), daemon.log)
    with aws.lock:
        snapshot = prod.add_snapshot(volume)
        volume.vanish()
    assert wait_until(lambda: snapshot.tags().get("Team"), daemon.log) == "ml"


def back_up(prod, node):
    """As Data Lifecycle Manager does, with the tags that the disk was made with."""
    return Snapshot(prod.region.compute, node.volume.id, {"kubernetes.io/cluster/prod": "owned"})


def outlive(node):
    node.volume.attach(None)
    node.terminate()


def test_a_snapshot_of_a_nodes_disk_follows_it_and_outlives_it(aws, ekstagd, prod):
    group = aws.add_nodegroup("prod", "gpu", labels={"team": "ml"})
    [node] = group.asg.launch()
    snapshot, given = back_up(prod, node), settings("parent", "label:team", "cluster_tag:team")
    daemon = ekstagd.start(**given)
    assert wait_until(lambda: snapshot.tags().get("Team"), daemon.log) == "ml"
    group.update(labels={"team": "web"})
    wait_until(lambda: snapshot.tags()["Team"] == "web", daemon.log)
    daemon.stop()
    node.vanish()
    node.volume.vanish()
    assert ekstagd.apply(**given)["changes"] == []


@pytest.mark.parametrize("action", ["DescribeNodegroup", "DescribeAutoScalingGroups", "DescribeInstances"])
def test_a_snapshot_waits_for_a_disk_that_is_slow_or_unread(aws, ekstagd, prod, node, action):
    snapshot, volume = back_up(prod, node), prod.add_volume()
    others = Snapshot(prod.region.compute, volume.id, snapshot.tags())
    volume.vanish()
    rule = aws.inject(faults.error("AccessDenied"), action=action)
    ekstagd.apply(**settings(), status=1)
    assert values_of("Team", snapshot, others) == [None, "all"]
    rule.clear()
    aws.inject(faults.before(lambda _: time.sleep(0.5)), action=action)
    assert [each["new"] for each in ekstagd.apply(**settings())["changes"] if each["resource"] == snapshot.id] == ["ml"]


def test_a_snapshot_of_a_disk_that_was_never_seen_takes_the_next_source(ekstagd, prod, node):
    snapshot = Snapshot(prod.region.compute, "vol-ffffffff", {"kubernetes.io/cluster/prod": "owned"})
    ekstagd.apply(**settings())
    assert values_of("Team", snapshot) == ["all"]


def test_a_disks_change_is_held_with_its_nodes_however_late_the_template_is_read(aws, ekstagd, prod):
    group = aws.add_nodegroup("prod", "gpu")
    group.use_template(aws.region().add_launch_template("old", gives={"instance": {"Team": "theirs"}}))
    ekstagd.apply(**settings("cluster_tag:team"))
    disks = [node.volume for node in group.asg.launch(12)]
    ekstagd.apply(**settings("cluster_tag:team"))
    group.use_template(aws.region().add_launch_template("new"))
    aws.inject(faults.before(lambda _: time.sleep(0.3)), action="DescribeLaunchTemplateVersions")
    ekstagd.apply(**settings("parent", default="nobody"), status=1)
    assert set(values_of("Team", *disks)) == {"all"}


def test_a_source_tag_that_is_absent_is_no_conflict(ekstagd, prod):
    volume = prod.add_volume(tags={"team": "ml"})
    snapshot, given = prod.add_snapshot(volume), settings()
    ekstagd.apply(**given)
    volume.vanish()
    given["groups"][0]["extra_tags"] = {"team": "ours"}
    assert ekstagd.apply(**given)["skipped"] == []
    assert [snapshot.tags()[key] for key in ("Team", "team")] == ["ml", "ours"]


@pytest.mark.parametrize("maker", ["managed", "karpenter"])
def test_a_last_snapshot_takes_the_value_of_a_node_that_has_just_gone(aws, ekstagd, prod, node, maker):
    given = settings()
    given["groups"].append({"match": {"kind": "karpenter"}})
    [node] = prod.launch("spot") if maker == "karpenter" else [node]
    node.set_tags({"team": "ml"})
    daemon = ekstagd.start(**given)
    wait_until(lambda: "Team" in node.volume.tags(), daemon.log)
    with aws.lock:
        snapshot = back_up(prod, node)
        node.terminate()
    assert wait_until(lambda: snapshot.tags().get("Team"), daemon.log) == "ml"


def test_a_snapshot_waits_for_a_group_that_is_newer_than_the_last_listing(aws, ekstagd, prod, node):
    daemon = ekstagd.start(**settings("parent", "label:team", "cluster_tag:team"))
    wait_until(lambda: "Team" in node.volume.tags(), daemon.log)
    aws.inject(faults.before(lambda _: time.sleep(1.5)), action="DescribeAutoScalingGroups")
    with aws.lock:
        snapshot = back_up(prod, *aws.add_nodegroup("prod", "new", labels={"team": "web"}).asg.launch())
    assert wait_until(lambda: snapshot.tags().get("Team"), daemon.log) == "web"


@pytest.mark.parametrize("tags, value", [({"Team": "a"}, "a"), ({"team": "ml"}, "research"), ({}, "all")])
def test_a_volume_that_is_in_no_group_still_gives_its_own_value(ekstagd, prod, node, tags, value):
    node.volume.set_tags(tags)
    snapshots = [back_up(prod, node), prod.add_snapshot(prod.add_volume(driver="helm", tags=tags))]
    given = settings(values={"ml": "research"})
    given["defaults"]["running"] = []
    assert len(ekstagd.apply(**given)["changes"]) == 3 and values_of("Team", *snapshots) == [value] * 2


def test_a_volume_that_may_be_in_a_group_that_is_unread_or_left_out_gives_no_way(aws, ekstagd, prod, node):
    snapshots = [back_up(prod, node), prod.add_snapshot(prod.add_volume(driver="helm").attach(node))]
    given = settings()
    given["groups"][0]["attached_volumes"] = True
    rule = aws.inject(faults.error("UnauthorizedOperation"), action="DescribeInstances")
    ekstagd.apply(**given, status=1)
    assert values_of("Team", *snapshots) == [None, None]
    rule.clear()
    ekstagd.apply("--only", "*/*/prod/prod", **given)
    assert values_of("Team", *snapshots) == [None, "all"]


def test_a_disk_that_outlives_its_node_keeps_its_value_and_so_do_its_snapshots(ekstagd, prod):
    given = settings()
    given["groups"].append({"match": {"kind": "karpenter"}})
    [node] = prod.launch("spot")
    node.set_tags({"team": "ml"})
    snapshot = back_up(prod, node)
    ekstagd.apply(**given)
    node.volume.attach(None)
    node.vanish()
    assert ekstagd.apply(**given)["changes"] == [] and values_of("Team", node.volume, snapshot) == ["ml", "ml"]
    assert "persistent_volumes" in ekstagd.run("explain", "-c", "ekstagd.yaml", node.volume.id).stdout


def test_explain_follows_a_snapshot_to_its_disks_group(ekstagd, prod, node):
    snapshot = back_up(prod, node)
    ekstagd.apply(**settings())
    node.set_tags({"team": "web"})
    assert "web" in ekstagd.run("explain", "-c", "ekstagd.yaml", snapshot.id).stdout


@pytest.mark.parametrize("maker", ["managed", "karpenter", "new pool", "new group", "late group", "self-managed"])
def test_one_pass_looks_again_for_a_node_that_is_newer_than_its_listings(aws, ekstagd, prod, node, maker):
    given = settings()
    given["groups"] += [{"match": {"kind": kind}} for kind in ("karpenter", "self-managed")]
    prod.launch("spot")
    late = aws.add_nodegroup("prod", "late", asg_count=0, status="ACTIVE")
    launch = {"managed": lambda: aws.region().asgs[node.tags()["aws:autoscaling:groupName"]].launch(),
              "karpenter": lambda: prod.launch("spot"),
              "new pool": lambda: prod.launch("new"),
              "new group": lambda: aws.add_nodegroup("prod", "new").asg.launch(),
              "late group": lambda: prod.region.attach_asg(late).launch(),
              "self-managed": lambda: prod.region.add_self_managed("prod", "new").launch()}[maker]
    made = []

    def launch_last(_):
        wait_until(lambda: "Team" in node.volume.tags(), "the first listings")
        with aws.lock:
            [new] = launch()
            new.set_tags({"team": "web"})
            made.extend([new, new.volume, back_up(prod, new)])

    aws.inject(faults.before(launch_last), action="DescribeVolumes", times=1)
    ekstagd.apply(**given)
    assert values_of("Team", *made) == ["web"] * 3


@pytest.mark.parametrize("fails", [False, True])
def test_one_pass_looks_again_only_once_for_a_node_that_is_in_no_group(aws, ekstagd, prod, node, fails):
    snapshot = back_up(prod, Instance(prod.region.compute, {"aws:eks:cluster-name": "prod"}))
    if fails:
        aws.inject(faults.error("AccessDenied"), action="ListNodegroups", nth=2)
    ekstagd.apply(**settings(), status=int(fails))
    assert values_of("Team", node.volume, snapshot) == ["ml", None if fails else "all"]
    assert [call.action for call in aws.calls].count("ListNodegroups") == 2


def test_a_disk_that_names_only_its_cluster_keeps_its_value_and_a_copy_of_it_does_not(aws, ekstagd, prod, node):
    disk = node.volume
    disk.set_tags({"kubernetes.io/cluster/prod": "owned"})
    snapshot, daemon = back_up(prod, node), ekstagd.start(**settings())
    wait_until(lambda: "Team" in disk.tags() and "Team" in snapshot.tags(), daemon.log)
    with aws.lock:
        on_its_node, restored = disk.tags()[MARKER], Volume(prod.region.compute, disk.tags())
        restored.snapshot_id = snapshot.id
        outlive(node)
    wait_until(lambda: disk.tags()[MARKER] != on_its_node and restored.tags()["Team"] == "all", daemon.log)
    marker = disk.tags()[MARKER]
    daemon.stop()

    prod.cluster.update(tags={"team": "core"})
    daemon = ekstagd.start(**settings())
    wait_until(lambda: restored.tags()["Team"] == "core", daemon.log)
    disk.delete_tags(MARKER)
    assert wait_until(lambda: disk.tags().get(MARKER), daemon.log) == marker
    assert values_of("Team", disk, snapshot) == ["ml", "ml"]


@pytest.mark.parametrize("image", ["snap-0a11ce", ""])
def test_a_disk_keeps_its_value_though_nobody_saw_its_node_go(ekstagd, prod, node, image):
    disk = node.volume
    disk.snapshot_id = image
    disk.set_tags({"kubernetes.io/cluster/prod": "owned"})
    snapshot = back_up(prod, node)
    ekstagd.apply(**settings())
    restored = Volume(prod.region.compute, disk.tags())
    restored.snapshot_id = snapshot.id
    outlive(node)
    for _ in range(2):
        ekstagd.apply(**settings())
        assert values_of("Team", disk, snapshot, restored) == ["ml", "ml", "all"]


@pytest.mark.parametrize("change, values", [
    (lambda disk, _: disk.set_tags({"Team": "oops"}), ["oops", "ml"]),
    (lambda disk, _: disk.delete_tags("Team"), ["all", "ml"]),
    (lambda _, snapshot: snapshot.set_tags({"Team": "oops"}), ["ml", "ml"]),
    (lambda _, snapshot: snapshot.delete_tags("Team"), ["ml", "ml"]),
    (lambda disk, _: disk.set_tags({"team": "web"}), ["web", "web"]),
])
def test_a_former_disks_snapshot_follows_only_a_source_of_the_disks_own(ekstagd, prod, node, change, values):
    node.volume.set_tags({"kubernetes.io/cluster/prod": "owned"})
    snapshot = back_up(prod, node)
    ekstagd.apply(**settings())
    outlive(node)
    ekstagd.apply(**settings())
    change(node.volume, snapshot)
    for _ in range(2):
        ekstagd.apply(**settings())
        assert values_of("Team", node.volume, snapshot) == values


@pytest.mark.parametrize("record", ["stdout", "stderr"])
@pytest.mark.parametrize("flags", [[], ["--keep-tags"]])
@pytest.mark.parametrize("leaves_first", [False, True])
def test_undoing_a_purge_gives_a_former_disk_its_past_back(ekstagd, prod, node, leaves_first, flags, record):
    disk, volume = node.volume, Volume(prod.region.compute, {"kubernetes.io/cluster/prod": "owned"})
    disk.set_tags({"kubernetes.io/cluster/prod": "owned"})
    snapshot, config = back_up(prod, node), ekstagd.config(**settings())
    prod.cluster.update(tags={"team": "ml"})
    ekstagd.run("apply", "-c", config)
    if leaves_first:
        outlive(node)
    purge = ekstagd.run("purge", "-c", config, "--output", "json", *JSON_LOG, *flags)
    if not leaves_first:
        outlive(node)
    ekstagd.run("undo", "-c", config, "--from", ekstagd.write("purge.json", getattr(purge, record)))
    prod.cluster.update(tags={"team": "all"})
    ekstagd.run("apply", "-c", config)
    assert values_of("Team", disk, snapshot, volume) == ["ml", "ml", "all"]


def test_a_snapshot_waits_for_a_group_that_is_still_being_made(aws, ekstagd, prod):
    group = aws.add_nodegroup("prod", "new", labels={"team": "web"}, status="CREATING")
    snapshot, given = back_up(prod, *group.asg.launch()), settings("parent", "label:team", "cluster_tag:team")
    asg = group.asgs.pop()
    ekstagd.apply(**given)
    assert "Team" not in snapshot.tags()
    group.asgs.append(asg)
    ekstagd.apply(**given)
    assert values_of("Team", snapshot) == ["web"]


def with_cost_centres():
    given = settings()
    given["defaults"]["mapped_tags"].update(
        Unit={"from": ["parent", "key:Team"], "propagate_at_launch": True},
        Cost={"from": ["parent", "lookup:Unit"], "values": {"ml": "3", "web": "5", "all": "1"},
              "propagate_at_launch": True})
    return given


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("of_nodes", [False, True])
def test_a_key_that_follows_a_change_is_foretold_and_written_once(aws, ekstagd, prod, count, of_nodes):
    given, nodes = with_cost_centres(), aws.add_nodegroup("prod", "gpu").asg.launch(count) if of_nodes else []
    holders = nodes or [prod.add_volume() for _ in range(count)]

    def set_team_and_back_up(team):
        for holder in holders:
            holder.set_tags({"team": team})
        return [back_up(prod, each) if of_nodes else prod.add_snapshot(each) for each in holders]

    old = set_team_and_back_up("ml")
    ekstagd.apply(**given)
    new = set_team_and_back_up("web")
    approval = []
    if count > 1:
        [warning] = ekstagd.apply(**given, status=1)["warnings"]
        approval = ["--approve", warning["token"]]
        assert set(values_of("Cost", *old)) == {"3"} and set(values_of("Cost", *new)) == {"5"}

    def changes(report):
        return sorted((each["resource"], each["key"], each["new"]) for each in report["changes"])

    assert changes(ekstagd.plan(*approval, **given)) == changes(ekstagd.apply(*approval, **given))
    assert set(values_of("Cost", *holders, *old, *new)) == {"5"} and ekstagd.plan(**given)["changes"] == []


def test_plan_marks_the_clusters_value_however_far_it_has_come(ekstagd, prod):
    bare, own = (prod.add_snapshot(prod.add_volume(tags=tags)) for tags in ({}, {"team": "all"}))
    told = ekstagd.run("plan", "-c", ekstagd.config(**with_cost_centres())).stdout.replace(" (namespace default)", "")
    for tag in "Team=all", "Cost=1":
        assert f"{bare.id}: + {tag} [from the cluster]\n" in told and f"{own.id}: + {tag}\n" in told


def test_a_lookup_needs_values(ekstagd):
    config = ekstagd.config(defaults={"mapped_tags": {"Cost": {"from": ["lookup:Team"]}}})
    assert '"lookup:Team" needs "values"' in ekstagd.run("check-config", "-c", config, status=78).stderr


def test_a_removal_that_follows_a_change_is_counted_with_it(ekstagd, prod):
    given = with_cost_centres()
    del given["defaults"]["mapped_tags"]["Unit"]
    given["defaults"]["mapped_tags"]["Cost"]["from"] = ["parent", "lookup:Team"]
    volumes = [prod.add_volume(tags={"team": "ml" if number else "other"}) for number in range(4)]
    resources = volumes + [prod.add_snapshot(volume) for volume in volumes]
    ekstagd.apply(**given)
    for volume in volumes:
        volume.set_tags({"team": "unlisted"})
    held = ekstagd.apply(**given, status=1)
    assert held["changes"] == []
    ekstagd.apply("--approve", held["warnings"][0]["token"], **given)
    assert set(values_of("Team", *resources)) == {"unlisted"} and set(values_of("Cost", *resources)) == {None}


def test_a_lookup_of_a_resources_own_team_comes_before_its_parent(ekstagd, prod):
    given = with_cost_centres()
    given["defaults"]["mapped_tags"]["Cost"]["from"] = ["resource_tag:cost", "parent", "lookup:Team"]
    given["defaults"]["mapped_tags"]["Team"]["from"].insert(0, "key:squad")  # which is known only in a second round
    volume = prod.add_volume(tags={"team": "ml", "cost": "9"})
    snapshots = [prod.add_snapshot(volume) for _ in range(4)]
    for snapshot, tags in zip(snapshots, [{"team": "web"}, {"Team": "web"}, {"team": "unlisted"}]):
        snapshot.set_tags(tags)
    ekstagd.apply(**given)
    assert values_of("Cost", *snapshots) == ["5", "5", "9", "9"]
    volume.vanish()
    snapshots[0].set_tags({"team": "ml"})
    ekstagd.apply(**given)
    assert values_of("Cost", *snapshots) == ["3", "5", "9", "9"]


def test_a_lookup_of_a_key_that_is_nearly_a_mapped_one_gets_a_warning(ekstagd):
    given = settings()
    for source, status in ("lookup:Team", 0), ("lookup:squad", 0), ("lookup:team", 78), ("lookup:Teams", 78):
        given["defaults"]["mapped_tags"]["Cost"] = {"from": [source], "values": {"ml": "3"},
                                                    "propagate_at_launch": True}
        told = ekstagd.run("check-config", "--strict", "-c", ekstagd.config(**given), status=status).stderr
        assert ("did you mean lookup:Team?" in told) == bool(status)


def test_a_disk_takes_the_value_that_its_node_has_no_room_for(ekstagd, node):
    node.set_tags({f"filler-{number}": "" for number in range(50 - sum(key[:4] != "aws:" for key in node.tags()))})
    ekstagd.apply(**settings())
    assert values_of("Team", node, node.volume) == [None, "ml"]


def test_undo_follows_a_disk_that_has_outlived_its_node(ekstagd, prod, node):
    node.volume.set_tags({"kubernetes.io/cluster/prod": "owned", "eks:nodegroup-name": "gpu"})
    snapshot = back_up(prod, node)
    ekstagd.apply(**settings())
    bad = ekstagd.write("bad.json", json.dumps(ekstagd.apply(**settings(values={"ml": "typo"}))))
    outlive(node)
    ekstagd.apply(**settings())
    ekstagd.run("undo", "-c", ekstagd.config(**settings()), "--from", bad)
    assert ekstagd.apply(**settings())["changes"] == [] and values_of("Team", node.volume, snapshot) == ["ml"] * 2
