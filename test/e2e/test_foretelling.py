"""`plan` lists exactly what `apply` then does, on random estates, as the stand-in's tags bear out.

FORETELLING_SEEDS=100-399 adds a test for each of those seeds.
"""

import json
import os
import time
from pprint import pformat

import pytest

from harness import MARKER, Program, marked, marker_value
from harness.billed import rule
from harness.compute import user_tags
from harness.estates import KINDS, MARKER_PREFIX, Chance, Estate, Settings
from harness.tags import marker_lists
from standin import StandIn, faults
from standin.state import Tag
from standin.workloads import Workloads

DEFAULT_SEEDS = [*range(1, 6), 111, 119, 124, 181, 216, 400, 552, 584, 597, 803, 905, 1869, 2052]
STEPS = 5
READS = ["DescribeCluster", "DescribeNodegroup", "DescribeAutoScalingGroups", "DescribeLaunchTemplateVersions",
         "DescribeInstances", "DescribeVolumes", "DescribeSnapshots"]
ACTIONS = {"add", "update", "remove", "adopt", "release"}
LAUNCHED = {"tags": {"enabled": True, "propagate_at_launch": True}, "running": ["instances"]}


def entries_of(report):
    return [*report["changes"], *report.get("released", [])]


def assert_same(left, right, names):
    """Two lists, in any order."""
    left, right = (sorted(json.dumps(each, ensure_ascii=False) for each in side) for side in (left, right))
    only = [[each for each in one if one.count(each) > other.count(each)]
            for one, other in ((left, right), (right, left))]
    if any(only):
        raise AssertionError("\n".join(f"only {name}: {each}" for name, side in zip(names, only) for each in side))


def real_difference(before, after):
    return [(name, key, before[name].get(key), after[name].get(key))
            for name in before for key in {*before[name], *after[name]}
            if before[name].get(key) != after[name].get(key)]


def listed_difference(report):
    return [(each["resource"], each["key"],
             Tag(each["old"], each["old_propagate_at_launch"]) if "old" in each else None,
             Tag(each["new"], each["propagate_at_launch"]) if "new" in each else None)
            for each in report["changes"] if each["action"] != "adopt"]


def check_marker(marker_key, report, before, after, untouched):
    """On the `untouched` resources, the marker and the tags are as the program left them, so it owns what it lists."""
    def lists(tags, name, key):
        return marker_key in tags[name] and marker_lists(tags[name][marker_key].value, key)

    released = {(each["resource"], each["key"]) for each in report.get("released", [])}
    claimed = {(each["resource"], each["key"]) for each in report["changes"] if each["action"] != "remove"}
    for name, key in released:
        assert key in after[name] and not lists(after, name, key), f"{key} on {name} was not released"
        assert lists(before, name, key), f"{key} on {name} was not in the marker that released it"
    for name, key in claimed - released:
        assert lists(after, name, key), f"{key} on {name} is not in the marker"
    for each in report["changes"]:
        if each["action"] == "adopt":
            name, key = each["resource"], each["key"]
            assert before[name][key] == after[name][key] == Tag(each["new"], each["propagate_at_launch"])
            assert before[name].get(marker_key) != after[name][marker_key], f"{key} on {name} was not adopted"
    for name, tags in after.items():
        for key in tags:
            was_listed, is_listed = lists(before, name, key), lists(after, name, key)
            if is_listed and not was_listed:
                assert (name, key) in claimed, f"{key} on {name} was adopted in silence"
            if was_listed and not is_listed and name in untouched:
                assert (name, key) in released, f"{key} on {name} was released in silence"


class Trial:
    def __init__(self, aws, program, seed):
        self.aws, self.program, self.chance = aws, program, Chance(seed)
        self.estate, self.settings = Estate(aws.region(), self.chance), Settings(self.chance)
        self.history, self.reached = [], set()
        self.left = {}  # by resource and marker key: the tags, when that marker was last written
        self.late = []  # the reads that come last in this run
        self.shuffler = Chance(seed)
        aws.inject(faults.before(lambda _: time.sleep(0.03)), when=lambda call: call.action in self.late)

    def step(self, is_first):
        chance = self.chance
        if not is_first:
            self.history += [self.settings.change() for _ in range(chance.randint(0, 3))]
            self.history += [self.estate.change() for _ in range(chance.randint(0, 6))]
        if is_first or not chance.one_in(10):
            self.foretell(["plan"], ["apply"])
        if not is_first and chance.one_in(5):
            purge = ["purge", *(["--keep-tags"] if chance.one_in(3) else [])]
            self.foretell([*purge, "--dry-run"], purge)

    def foretell(self, looking, doing):
        self.history.append(" ".join(doing))
        before = self.estate.tags()
        planned = self.look(looking)
        done = self.run(doing)
        after = self.estate.tags()

        assert_same(entries_of(planned), entries_of(done), ("planned", "done"))
        marker_key = MARKER_PREFIX + self.settings.file().get("owner", "default")
        difference = real_difference(before, after)
        assert_same(listed_difference(done), [each for each in difference if each[1] != marker_key], ("listed", "real"))
        check_marker(marker_key, done, before, after,
                     {name for name, tags in before.items() if self.left.get((name, marker_key)) == tags})
        self.left.update(((name, key), after[name]) for name, key, *_ in difference if key == marker_key)
        assert_same(entries_of(self.look(looking)), [], ("the second time", ""))
        self.reached |= {each[field] for each in entries_of(done) for field in ("kind", "action")}

    def look(self, command):
        writes = len(self.aws.writes())
        report = self.run(command)
        assert self.aws.writes()[writes:] == [], f"{command} wrote"
        return report

    def run(self, command):
        config = self.program.config(**self.settings.file())
        self.late = self.shuffler.sample(READS, 2)
        result = self.program.run(*command, "--config", config, "--output", "json", status=(0, 1))
        report = result.json()
        assert report["errors"] == [] and self.aws.violations == []
        assert result.status == 0 or "held" in [each["reason"] for each in report.get("warnings", [])], result.stderr
        return report


def try_seed(seed, directory):
    """Return the kinds of group and the actions that it reached."""
    with StandIn() as aws:
        trial = Trial(aws, Program(directory, aws.environment()), seed)
        for step in range(1, STEPS + 1):
            try:
                trial.step(is_first=step == 1)
            except AssertionError as error:
                history = "\n".join(filter(None, trial.history))
                raise AssertionError(f"seed {seed}, step {step}: {error}\n\n{history}\n\n"
                                     f"{pformat(trial.settings.file(), width=120, sort_dicts=False)}") from error
        return trial.reached


def foretold(ekstagd, **settings):
    """What `apply` did, which `plan` must have listed."""
    planned, done = entries_of(ekstagd.plan(**settings)), entries_of(ekstagd.apply(**settings))
    assert_same(planned, done, ("planned", "done"))
    assert entries_of(ekstagd.plan(**settings)) == []
    return done


@pytest.mark.parametrize("on_conflict, wanted", [("overwrite", "ours"), ("adopt", "theirs")])
def test_a_tag_that_is_anothers_source_is_not_taken_over(aws, ekstagd, on_conflict, wanted):
    [node] = Workloads(aws.region(), "prod").launch("spot")
    node.set_tags({"team": "theirs"})
    foretold(ekstagd, groups=[rule("karpenter", ["instances"], extra_tags={"team": wanted}, on_conflict=on_conflict,
                                   mapped_tags={"Team": {"from": ["resource_tag:team"], "default": "nobody"}})])
    assert node.tags().items() >= {"team": "theirs", "Team": "theirs"}.items()
    assert node.tags()[MARKER] == marker_value(["Team"])


@pytest.mark.parametrize("given, value", [({"team": "given"}, ""), ({}, "ours")])
def test_a_blank_tag_is_not_taken_over_if_its_templates_value_would_be_a_source(aws, ekstagd, given, value):
    group = aws.add_nodegroup("prod", "web", tags={"team": "ours"})
    group.use_template(aws.region().add_launch_template("web", gives={"instance": given}))
    [node] = group.asg.launch()
    node.set_tags({"team": ""})
    mapped = {"Team": {"from": ["resource_tag:team"], "default": "nobody", "propagate_at_launch": True}}
    foretold(ekstagd, defaults={**LAUNCHED, "mapped_tags": mapped, "on_conflict": "overwrite"})
    assert node.tags().items() >= {"team": value, "Team": "nobody"}.items()


def test_a_node_follows_at_once_a_default_that_someone_has_replaced_on_its_group(aws, ekstagd):
    asg = aws.add_nodegroup("prod", "web").asg
    [node] = asg.launch()
    mapped = {"Team": {"from": ["parent"], "default": "nobody", "propagate_at_launch": True}}
    ekstagd.apply(defaults={**LAUNCHED, "mapped_tags": mapped})
    asg.set_tags({"Team": "ml"}, propagate_at_launch=True)
    foretold(ekstagd, defaults={**LAUNCHED, "mapped_tags": mapped})
    assert [each.tags()["Team"] for each in (asg, node)] == ["ml", "ml"]


def test_a_tag_that_goes_back_to_its_template_is_a_source_at_once(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web", tags={"team": "ours"})
    group.use_template(aws.region().add_launch_template("web", gives={"instance": {"team": "given"}}))
    ekstagd.apply(defaults=LAUNCHED)
    [node] = group.asg.launch()
    group.update(tags={})
    mapped = {"Team": {"from": ["resource_tag:team"], "default": "nobody", "propagate_at_launch": True}}
    foretold(ekstagd, defaults={**LAUNCHED, "mapped_tags": mapped})
    assert user_tags(node) == {"team": "given", **marked({"Team": "given"})}


def test_a_group_keeps_its_launch_flag_while_its_twin_waits_for_one(aws, ekstagd):
    flagged, twin = aws.add_nodegroup("prod", "web", asg_count=2, tags={"team": "ml"}).asgs
    ekstagd.apply(defaults=LAUNCHED)
    twin.set_tags({"team": "ml"}, propagate_at_launch=False)
    [node] = twin.launch()
    assert [each["resource"] for each in foretold(ekstagd, defaults=LAUNCHED)] == [twin.name, node.id]
    assert "team" in flagged.launch_keys() & twin.launch_keys()


def test_the_default_seeds_are_foretold_and_reach_everything(tmp_path):
    assert set().union(*(try_seed(seed, tmp_path) for seed in DEFAULT_SEEDS)) == {*KINDS, *ACTIONS}


if further := os.environ.get("FORETELLING_SEEDS"):
    first, _, last = further.partition("-")

    @pytest.mark.parametrize("seed", range(int(first), int(last or first) + 1))
    def test_a_further_seed_is_foretold(seed, tmp_path):
        assert try_seed(seed, tmp_path) <= {*KINDS, *ACTIONS}
