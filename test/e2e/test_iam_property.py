"""For random files and estates, the printed policy allows every call that reaches the stand-in.

IAM_SEEDS=100-399 adds a test for each of those seeds.
"""

import os
from dataclasses import replace
from pprint import pformat

import pytest

from harness import Program
from harness.billed import CLUSTER_TYPES
from harness.estates import TYPES, Chance, Estate, Settings
from harness.iam import Policy, record_requests
from standin import REGION, StandIn
from standin.services import ec2

DEFAULT_SEEDS = [*range(1, 17), 32, 179]
STEPS = 3
CONTROLLERS_TAGS = {"Name": "node", "karpenter.sh/discovery": "prod", "karpenter.sh/nodepool": "spot",
                    "KubernetesCluster": "prod", "CSIVolumeName": "pvc-1", "k8s.io/cluster-autoscaler/enabled": "true"}
WRITES = {"autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags", "ec2:CreateTags", "ec2:DeleteTags",
          "elasticloadbalancing:AddTags", "elasticloadbalancing:RemoveTags", "logs:TagResource", "logs:UntagResource"}


class SparseSettings(Settings):
    """In a full file, one setting's permissions hide what another's lack."""

    def _policy(self, kind):
        return {name: self._setting(kind, name) for name in self._names(kind)
                if self._chance.one_in(2 if name == "running" else 5)}

    def _setting(self, kind, name):
        if name == "running":
            types = TYPES[kind] if kind else [*TYPES["auto-mode"], *CLUSTER_TYPES]
            return self._chance.sample(types, self._chance.choice([0, 1, 1, 1, 2]))
        setting = super()._setting(kind, name)
        if name in ("labels", "tags", "cluster_tags") and self._chance.one_in(3):
            setting["include"] = self._chance.sample(["team", "T*", "*e", "karpenter.sh/*"], 2)
        return setting


def scope_of(chance):
    clusters = chance.choice([["prod"], ["prod"], ["*"], ["p*"]])
    return chance.choice([{"clusters": clusters}, {"clusters": clusters, "region": REGION},
                          {"clusters": None, "targets": [{"clusters": ["*"], "regions": [REGION, "us-east-2"]}]}])


class Trial:
    def __init__(self, aws, program, seed):
        self.program, self.chance, self.region = program, Chance(seed), aws.region()
        self.estate, self.scope = Estate(self.region, self.chance), scope_of(self.chance)
        self.record, self.reached = record_requests(aws), set()
        self.settings = self.new_settings()

    def new_settings(self):
        return self.chance.choice([Settings, SparseSettings])(self.chance)

    def file(self):
        return {**self.settings.file(), "max_removals": "none", **self.scope}

    def step(self, is_last):
        chance = self.chance
        for cluster in self.region.clusters.values():
            cluster.update(tags={**chance.tags(0.6), **dict(chance.some(CONTROLLERS_TAGS.items(), 0.3))})
        for resource in chance.some(self.estate.resources().values(), 0.05):
            if len(resource.tags()) < 40:
                resource.set_tags({"kubernetes.io/cluster/" + chance.choice(["dev", "deleted"]): "owned"})
        self.judge(["plan"], ["--dry-run"])
        self.judge(["apply"], [])
        if is_last:
            self.judge(["report", "--require", "team"], ["--report"])
            self.judge(["purge"], ["--purge"])
        for _ in range(chance.randint(0, 4)):
            self.estate.change()
        if chance.one_in(2):
            self.settings = self.new_settings()
        for _ in range(chance.randint(0, 2)):
            self.settings.change()

    def printed(self, config, *flags):
        return self.program.run("iam-policy", "-c", config, "--output", "split", *flags).json()

    def judge(self, command, flags):
        """As the manual says, a node gets its template's value back under the policy for purge."""
        config = self.program.config(**self.file())
        documents = self.printed(config, *flags)
        policy = Policy(*documents)
        self.record.clear()
        self.program.run(*command, "-c", config, status=(0, 1))
        refused = [(call, request) for call, request in self.record if not policy.allows(request)]
        if refused and command == ["apply"]:
            widened = Policy(*documents, *self.printed(config, "--purge"))
            refused = [(call, request) for call, request in refused
                       if not (widened.allows(request) and self.lacks_only_gifts(policy, call, request))]
        assert self.record and refused == [], f"{command[0]} is refused {refused[0][1] if refused else 'nothing'}"
        self.reached |= {request.action for _, request in self.record}

    def lacks_only_gifts(self, policy, call, request):
        if request.action != "ec2:CreateTags":
            return False
        part = request.resource.rpartition(":")[2].partition("/")[0]
        given = {tag for template in self.region.compute.resources.values()
                 for version in getattr(template, "versions", {}).values()
                 for tag in version["gives"].get(part, {}).items()}
        tags = [(tag["Key"], tag.get("Value", "")) for tag in ec2.tags_of(call)]
        keys = [key for key, value in tags
                if (key, value) not in given or f"aws:ResourceTag/{key}" not in request.context]
        rest = replace(request, context={**request.context, "aws:TagKeys": keys})
        return len(keys) < len(tags) and (not keys or policy.allows(rest))


def try_seed(seed, directory):
    """Return the actions that it reached."""
    with StandIn() as aws:
        trial = Trial(aws, Program(directory, aws.environment()), seed)
        for step in range(1, STEPS + 1):
            try:
                trial.step(is_last=step == STEPS)
            except AssertionError as error:
                raise AssertionError(f"seed {seed}, step {step}: {error}\n\n"
                                     f"{pformat(trial.file(), width=120, sort_dicts=False)}") from error
        return trial.reached


def test_the_default_seeds_are_allowed_and_reach_every_write(tmp_path):
    assert set().union(*(try_seed(seed, tmp_path) for seed in DEFAULT_SEEDS)) >= WRITES


if further := os.environ.get("IAM_SEEDS"):
    first, _, last = further.partition("-")

    @pytest.mark.parametrize("seed", range(int(first), int(last or first) + 1))
    def test_a_further_seed_is_allowed(seed, tmp_path):
        assert try_seed(seed, tmp_path)
