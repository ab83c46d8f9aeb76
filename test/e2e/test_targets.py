"""`targets`: several accounts and regions from one process."""

import json
import os
import threading
from collections import Counter

import pytest

from harness import added_tags, credentials, marked, wait_for_tags, wait_until
from harness.waiting import DEADLINE
from standin import ACCOUNT, REGION, faults

TAGS = {"tags": True}
OTHER_ACCOUNT = "444455556666"
OTHER_REGION = "us-east-1"
OPT_IN = "ap-south-2"
REGIONS = [REGION, OTHER_REGION, "ap-south-1"]


def add_group(aws, account=ACCOUNT, region=REGION, cluster="prod", name="web"):
    """Groups in different places share their names, and differ in their tags."""
    return aws.region(account, region).add_nodegroup(cluster, name, tags={"place": f"{account} {region}"})


def synced(group):
    return marked(group.members["tags"])


def target(clusters=("prod",), regions=(REGION,), **identity):
    return {"clusters": clusters, "regions": regions, **identity}


def settings(*targets):
    return {"clusters": None, "targets": targets, "defaults": TAGS}


def places(entries):
    return {(entry["account"], entry["region"]) for entry in entries}


def write_profiles(ekstagd, **profiles):
    """Each is an identity and a region."""
    text = "".join(f"[profile {name}]\naws_access_key_id = {identity.access_key}\n"
                   f"aws_secret_access_key = {identity.secret_key}\nregion = {region}\n"
                   for name, (identity, region) in profiles.items())
    ekstagd.environment["AWS_CONFIG_FILE"] = ekstagd.write("aws-config", text)


def listings(aws, account, region=REGION):
    return sum((call.account, call.region) == (account, region) for call in aws.calls_to("DescribeAutoScalingGroups"))


def wait_for_listings(aws, account, region=REGION):
    wanted = listings(aws, account, region) + 3
    wait_until(lambda: listings(aws, account, region) >= wanted, "more listings")


def test_each_region_gets_its_own_tags_and_the_report_says_where(aws, ekstagd):
    groups = [add_group(aws, region=region) for region in REGIONS]
    config = ekstagd.config(**settings(target(regions=REGIONS[:2])))
    text = ekstagd.run("plan", "--config", config).stdout
    for group, region in zip(groups, REGIONS[:2]):
        assert f"prod/web ({group.asg.name}) in {ACCOUNT} {region}\n  + place={ACCOUNT} {region}\n" in text

    report = ekstagd.apply(**settings(target(regions=REGIONS[:2])))
    assert places(report["changes"]) == {(ACCOUNT, REGION), (ACCOUNT, OTHER_REGION)}
    assert list(map(added_tags, groups)) == [synced(groups[0]), synced(groups[1]), {}]
    assert {call.service for call in aws.calls} == {"eks", "autoscaling"}


def test_a_profile_gives_its_keys_and_its_region(aws, ekstagd):
    here, there = add_group(aws), add_group(aws, OTHER_ACCOUNT, OTHER_REGION)
    write_profiles(ekstagd, here=(aws.add_identity(), REGION), there=(aws.add_identity(OTHER_ACCOUNT), OTHER_REGION))
    report = ekstagd.apply(**settings(*({"profile": name, "clusters": ["prod"]} for name in ("here", "there"))),
                           env={"AWS_REGION": None})
    assert places(report["changes"]) == {(ACCOUNT, REGION), (OTHER_ACCOUNT, OTHER_REGION)}
    assert [added_tags(here), added_tags(there)] == [synced(here), synced(there)]
    assert not any(call.identity is aws.identity for call in aws.calls)


def test_a_role_is_assumed_from_the_profile_with_its_external_id(aws, ekstagd):
    here, there = add_group(aws), add_group(aws, OTHER_ACCOUNT)
    role, hub = aws.add_role("ekstagd", OTHER_ACCOUNT, external_id="fleet+1"), aws.add_identity()
    write_profiles(ekstagd, hub=(hub, REGION))
    ekstagd.apply(**settings(target(profile="hub", role_arn=role.arn, external_id="fleet+1")))
    assert [added_tags(here), added_tags(there)] == [{}, synced(there)]
    assert [call.action for call in aws.calls if call.identity is hub] == ["AssumeRole"]


def test_a_wrong_external_id_fails_that_target_alone(aws, ekstagd):
    here, there = add_group(aws), add_group(aws, OTHER_ACCOUNT)
    role = aws.add_role("ekstagd", OTHER_ACCOUNT, external_id="right")
    report = ekstagd.apply(**settings(target(role_arn=role.arn, external_id="wrong"), target()), status=1)
    assert [added_tags(here), added_tags(there)] == [synced(here), {}]
    assert places(report["errors"]) == {(OTHER_ACCOUNT, REGION)}
    assert all(error["code"] == "AccessDenied" and role.arn in error["message"] for error in report["errors"])


def test_a_profile_whose_keys_are_refused_is_named(aws, ekstagd):
    group, stale = add_group(aws), aws.add_identity(OTHER_ACCOUNT)
    write_profiles(ekstagd, stale=(stale, REGION))
    aws.inject(faults.error("InvalidClientTokenId"), when=lambda call: call.identity is stale)
    [error] = ekstagd.apply(**settings(target(profile="stale"), target()), status=1)["errors"]
    assert "profile stale" in error["message"]
    assert added_tags(group) == synced(group)


@pytest.mark.parametrize("second", ["same", "profile", "role"])
def test_overlapping_targets_do_the_work_once(aws, ekstagd, second):
    groups = [add_group(aws, cluster=name) for name in ("first", "shared", "second")]
    write_profiles(ekstagd, twin=(aws.add_identity(), REGION))
    identity = {"same": {}, "profile": {"profile": "twin"}, "role": {"role_arn": aws.add_role("twin").arn}}[second]
    report = ekstagd.apply(**settings(target(["first", "shared"]), target(["s*"], **identity)))
    assert list(map(added_tags, groups)) == list(map(synced, groups))
    assert len(report["changes"]) == len(aws.writes()) == 3
    assert len({call.identity.access_key for call in aws.calls if call.service != "sts"}) == 1


def test_events_say_where(aws, ekstagd):
    here, there = add_group(aws), add_group(aws, OTHER_ACCOUNT, OTHER_REGION)
    role = aws.add_role("ekstagd", OTHER_ACCOUNT)
    daemon = ekstagd.start(**settings(target(), target(regions=[OTHER_REGION], role_arn=role.arn)))
    daemon.wait_for("tag.added", 2)
    assert places(daemon.events("tag.added")) == {(ACCOUNT, REGION), (OTHER_ACCOUNT, OTHER_REGION)}

    there.asg.set_tags({"place": "elsewhere"})
    daemon.wait_for("tag.updated")
    assert places(daemon.events("drift.detected") + daemon.events("tag.updated")) == {(OTHER_ACCOUNT, OTHER_REGION)}
    assert [added_tags(here), added_tags(there)] == [synced(here), synced(there)]


def test_a_role_that_is_granted_later_recovers(aws, ekstagd):
    group, role = add_group(aws, OTHER_ACCOUNT), aws.add_role("ekstagd", OTHER_ACCOUNT, denied=True)
    daemon = ekstagd.start(**settings(target(role_arn=role.arn)))
    daemon.wait_for("sync.failed", account=OTHER_ACCOUNT, region=REGION, code="AccessDenied")
    role.denied = False
    wait_for_tags(group, synced(group))
    daemon.wait_for("sync.recovered", account=OTHER_ACCOUNT, region=REGION)


def test_a_reload_adds_and_removes_targets(aws, ekstagd):
    here, there = add_group(aws), add_group(aws, OTHER_ACCOUNT)
    by_role = target(role_arn=aws.add_role("ekstagd", OTHER_ACCOUNT).arn)
    daemon = ekstagd.start(**settings(target()))
    wait_for_tags(here, synced(here))

    ekstagd.config(**settings(target(), by_role))
    daemon.reload()
    wait_for_tags(there, synced(there))

    ekstagd.config(**settings(by_role))
    daemon.reload()
    daemon.wait_for("config.reloaded", 2)
    wait_for_listings(aws, OTHER_ACCOUNT)
    before = listings(aws, ACCOUNT)
    wait_for_listings(aws, OTHER_ACCOUNT)
    assert listings(aws, ACCOUNT) == before
    assert added_tags(here) == synced(here)
    assert len(aws.writes()) == 2
    assert len(aws.calls_to("AssumeRole")) == 1


def test_an_overlapping_target_takes_over_from_one_that_is_removed(aws, ekstagd):
    group = add_group(aws)
    first, second = aws.add_role("first"), aws.add_role("second")
    daemon = ekstagd.start(**settings(target(role_arn=first.arn), target(role_arn=second.arn)))
    wait_for_tags(group, synced(group))
    ekstagd.config(**settings(target(role_arn=second.arn)))
    daemon.reload()
    daemon.wait_for("config.reloaded")
    group.asg.delete_tags("place")
    wait_for_tags(group, synced(group))
    assert [call.identity for call in aws.writes()] == first.sessions + second.sessions


def test_a_reload_with_an_unknown_profile_changes_nothing(aws, ekstagd):
    group = add_group(aws)
    daemon = ekstagd.start(**settings(target()))
    wait_for_tags(group, synced(group))
    ekstagd.config(**settings(target(regions=[OTHER_REGION]), target(profile="absent")))
    daemon.reload()
    assert "absent" in daemon.wait_for("config.rejected")["message"]
    wait_for_listings(aws, ACCOUNT)
    assert listings(aws, ACCOUNT, OTHER_REGION) == 0


def test_many_targets_share_out_the_connections(aws, ekstagd):
    regions = [f"eu-west-{number}" for number in range(1, 33)]
    for region in regions:
        aws.region(name=region).add_fleet("prod", 12)
    hang = aws.inject(faults.hang(), action="DescribeNodegroup")
    ekstagd.start(**settings(target(regions=regions)), interval="1h")
    wait_until(lambda: hang.hits >= 256)
    assert Counter(call.region for call in aws.calls_to("DescribeNodegroup")[:256]) == dict.fromkeys(regions, 8)


def test_accounts_that_deny_hang_or_throttle_hold_up_no_other(aws, ekstagd):
    roles = [aws.add_role("ekstagd", f"{number:012}") for number in range(1, 21)]
    denying, hanging, throttling, *healthy = roles
    groups = [add_group(aws, role.account, region, name=name) for role in healthy for region in REGIONS
              for name in ("web", "batch")]
    denying.denied = True
    others_done = threading.Event()

    def hang(exchange):
        """Waiting out every timeout would take most of a minute, so it ends in a reset once the others are done."""
        others_done.wait(DEADLINE)
        faults.reset()(exchange)

    aws.inject(hang, when=lambda call: call.account == hanging.account)
    aws.inject(faults.error("ThrottlingException"), when=lambda call: call.account == throttling.account)
    config = ekstagd.config(**settings(*(target(regions=REGIONS, role_arn=role.arn) for role in roles)),
                            rate_limit={"eks": 100, "autoscaling": 100})
    apply = ekstagd.spawn("apply", "--config", config, "--output", "json")

    wait_until(lambda: all(added_tags(group) == synced(group) for group in groups), "the healthy accounts")
    assert {call.outcome for call in aws.calls if call.account == hanging.account} == {None}
    others_done.set()
    wait_until(lambda: apply.process.poll() is not None, "the end of apply")

    report = json.loads(apply.log()[apply.log().index('{\n  "version"'):])
    codes = {denying.account: "AccessDenied", hanging.account: "ConnectionError",
             throttling.account: "ThrottlingException"}
    assert apply.process.returncode == 1
    assert {(error["account"], error["region"], error["code"]) for error in report["errors"]} == {
        (account, region, code) for account, code in codes.items() for region in REGIONS}
    assert len(report["changes"]) == len(aws.writes()) == len(groups)
    for role in healthy:
        assert sum(call.account == role.account for call in aws.calls) <= len(REGIONS) * 7


@pytest.mark.parametrize("home, regions, expected", [
    (REGION, [OPT_IN], REGION), (None, [OPT_IN], "us-east-1"), ("us-gov-west-1", [OPT_IN], "us-east-1"),
    ("eu-central-2", [OPT_IN], "us-east-1"), ("eu-central-2", [OPT_IN, "eu-central-1"], "eu-central-1")])
def test_a_role_is_assumed_in_a_region_that_is_on_by_default(aws, ekstagd, home, regions, expected):
    aws.region(OTHER_ACCOUNT, "eu-central-1").add_cluster("prod")
    group, role = add_group(aws, OTHER_ACCOUNT, OPT_IN), aws.add_role("ekstagd", OTHER_ACCOUNT)
    ekstagd.apply(**settings(target(regions=regions, role_arn=role.arn)), env={"AWS_REGION": home})
    assert added_tags(group) == synced(group)
    assert [call.region for call in aws.calls_to("AssumeRole")] == [expected]


def test_a_region_that_is_not_enabled_costs_no_new_credentials(aws, ekstagd):
    aws.inject(faults.error("UnrecognizedClientException"), when=lambda call: call.region == OPT_IN)
    role = aws.add_role("ekstagd", OTHER_ACCOUNT)
    ekstagd.apply(**settings(target(regions=[OPT_IN], role_arn=role.arn)), status=1)
    assert len(role.sessions) == 1


def test_more_targets_than_descriptors_take_turns(aws, ekstagd):
    def hold(_):
        most_open.append(len(os.listdir(f"/proc/{plan.process.pid}/fd")) if rule.hits >= 640 else 0)
        release.wait(DEADLINE)

    regions = [f"eu-{side}-{number}" for side in ("east", "west") for number in range(1, 551)]
    most_open, release = [], threading.Event()
    aws.region(name=regions[0]).add_cluster("prod")
    aws.check_signatures = False
    rule = aws.inject(faults.before(hold), action="ListClusters")
    plan = ekstagd.spawn("plan", "--config", ekstagd.config(**settings(target(["*"], regions))))
    wait_until(lambda: rule.hits >= 640, "a full house")
    release.set()
    assert plan.process.wait(DEADLINE) == 0
    assert sorted(call.region for call in aws.calls_to("ListClusters")) == sorted(regions)
    assert 640 <= max(most_open) < 1024


def test_regions_and_roles_share_one_fetch(aws, ekstagd):
    source = credentials.process(aws, ekstagd)
    roles = [aws.add_role("ekstagd", f"{number:012}") for number in range(1, 4)]
    regions = [OPT_IN, *REGIONS]
    targets = [target(["*"], regions, profile="default", role_arn=role.arn) for role in roles]
    aws.add_cluster("prod")
    ekstagd.plan(**settings(target(["*"], regions, profile="default"), *targets), env={"AWS_REGION": None})
    assert [len(each.sessions) for each in (source.issuer, *roles)] == [1, 1, 1, 1]
    assert OPT_IN not in {call.region for call in aws.calls_to("AssumeRole")}
