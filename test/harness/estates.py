"""Random estates with every kind of group, and what befalls them and their configuration. A seed decides it all."""

import random

from standin.compute import Instance, Snapshot, Volume
from standin.services.elb import ClassicLoadBalancers, LoadBalancers
from standin.services.logs import LogGroups
from standin.state import AutoScalingGroup, Tag
from standin.workloads import Workloads

from .billed import CLUSTER_TYPES
from .compute import NODE_PARTS
from .tags import marked

# Few keys and values, so that sources, templates and people often meet on one key, and often with one value.
KEYS = ["team", "Team", "cost", "Größe"]
VALUES = ["ml", "ml", "shop", "shop", "7", "R&D", ""]
NAMESPACES = ["ml", "shop", "search"]
ORIGINS = ["tag:team", "label:team", "cluster_tag:team", "namespace", "resource_tag:team", "parent"]
SOURCES = {"managed": ["labels", "taints", "tags", "cluster_tags", "hints"], "self-managed": ["cluster_tags", "hints"],
           "auto-mode": ["cluster_tags"], "karpenter": ["cluster_tags"], "cluster": ["cluster_tags"]}
TYPES = {"managed": NODE_PARTS, "self-managed": NODE_PARTS, "auto-mode": [*NODE_PARTS, "launch_templates"],
         "karpenter": NODE_PARTS, "cluster": CLUSTER_TYPES}
KINDS = list(SOURCES)
MARKER_PREFIX = "ekstagd:owner:"
PAUSE = "ekstagd:pause"
TAG_LIMIT = 50


def _slots(keys):
    return sum(not key.startswith("aws:") for key in keys)


def _put(resource, tags):
    """As far as there is room."""
    for key, value in tags.items():
        if _slots({*resource.tags(), key}) <= TAG_LIMIT:
            resource.set_tags({key: value})


def _copied(resource):
    return {key: value for key, value in resource.tags().items() if key in KEYS or key.startswith(MARKER_PREFIX)}


class Chance(random.Random):
    def one_in(self, count):
        return self.randrange(count) == 0

    def some(self, items, share=0.5):
        return [each for each in items if self.random() < share]

    def tags(self, share=0.4):
        return {key: self.choice(VALUES) for key in self.some(KEYS, share)}


class Settings:
    """A configuration, which change() edits as an operator might."""

    def __init__(self, chance):
        self._chance = chance
        self.defaults = self._policy(None)
        self.rules = [self._rule(kind) for kind in chance.some(KINDS, 0.8)]
        self.rest = {}

    def file(self):
        return {"clusters": ["*"], "defaults": self.defaults, "groups": self.rules, **self.rest}

    def change(self):
        chance = self._chance
        [edit] = chance.choices([self._edit_policy, self._add_rule, self._delete_rule, self._edit_rest], [12, 2, 2, 1])
        return edit()

    def _edit_policy(self):
        policy = self._chance.choice([self.defaults, self.defaults, *self.rules])
        kind = policy["match"]["kind"] if "match" in policy else None
        name = self._chance.choice([*self._names(kind), *(name for name in policy if name != "match")])
        if name in policy and self._chance.one_in(3):
            del policy[name]
        else:
            policy[name] = self._setting(kind, name)
        return f"{name} of {kind or 'defaults'} is {policy.get(name)}"

    def _add_rule(self):
        self.rules.append(self._rule(self._chance.choice(KINDS)))
        return f"a new rule: {self.rules[-1]}"

    def _delete_rule(self):
        return self.rules and f"a rule less: {self.rules.pop(self._chance.randrange(len(self.rules)))}"

    def _edit_rest(self):
        self.rest = self._chance.choice([{}, {"paused": ["dev"]}, {"protected_keys": [self._chance.choice(KEYS)]},
                                         {"owner": "blue"}, {"max_removals": self._chance.randint(1, 4)}])
        return f"besides: {self.rest}"

    def _rule(self, kind):
        narrower = self._chance.choice([{}, {}, {}, {}, {"name": "*a"}, {"cluster": "prod"}])
        return {"match": {"kind": kind, **narrower}, **self._policy(kind)}

    @staticmethod
    def _names(kind):
        return [*SOURCES[kind or "managed"], "extra_tags", "mapped_tags", "running", "on_conflict", "policy",
                *(["attached_volumes"] if kind == "cluster" else [])]

    def _policy(self, kind):
        names = self._chance.some(self._names(kind), 0.3) if kind else [
            *self._chance.some(self._names(kind), 0.7), "running"]
        return {name: self._setting(kind, name) for name in names}

    def _setting(self, kind, name):
        chance = self._chance

        def launch():
            return {"propagate_at_launch": not chance.one_in(4)}

        def mapping():
            return {"from": chance.sample(ORIGINS, chance.randint(1, 3)), **launch(),
                    **({} if chance.one_in(4) else {"default": chance.choice(["nobody", "ml"])}),
                    **({"values": {"sh*": "retail"}} if chance.one_in(3) else {})}

        if name == "running":
            return chance.some(TYPES[kind] if kind else [*TYPES["auto-mode"], *CLUSTER_TYPES], 0.8)
        if name == "extra_tags":
            return {key: {"value": "${group}" if chance.one_in(6) else value, **launch()}
                    for key, value in chance.tags(0.3).items()}
        if name == "mapped_tags":
            mapped = {key: mapping() for key in chance.sample(KEYS[1:], chance.randint(1, 2))}
            key, first = next(iter(mapped.items()))
            derived = {"from": ["parent", f"lookup:{key}"], "values": {"m*": "1", "w*": "2", "*o*": "3"},
                       "propagate_at_launch": first["propagate_at_launch"]}
            return {**mapped, "Derived": derived} if "parent" in first["from"] else mapped
        if name == "on_conflict":
            return chance.choice(["keep", "adopt", "overwrite"])
        if name == "policy":
            return chance.choice(["sync", "sync", "sync", "upsert-only"])
        if name in ("hints", "attached_volumes"):
            return not chance.one_in(3)
        return {"enabled": not chance.one_in(5), **launch(), **({"prefix": ""} if chance.one_in(4) else {})}


class Estate:
    """The cluster "prod" and sometimes "dev". change() makes one thing happen, and says what."""

    def __init__(self, region, chance):
        self._region, self._chance = region, chance
        self._clusters, self._nodegroups, self._self_managed, self._volumes = [], [], [], []
        for name in ["prod", *(["dev"] if chance.one_in(3) else [])]:
            self._add_cluster(name)
        for _ in range(chance.randint(2, 8)):
            chance.choice([self._tag_by_hand, self._tag_by_hand, self._mark_by_hand, self._fill])()

    def resources(self):
        """By the name that a report gives each."""
        region = self._region
        others = [*region.compute.resources.values(),
                  *(each for kind in (LoadBalancers, ClassicLoadBalancers, LogGroups)
                    for each in region.state(kind).values())]
        return {**region.asgs, **{each.id: each for each in others}}

    def tags(self):
        """Every resource's tags, each as a Tag."""
        return {name: dict(each.entries) if isinstance(each, AutoScalingGroup) else
                {key: Tag(value, False) for key, value in each.tags().items()}
                for name, each in self.resources().items()}

    def change(self):
        events = {self._launch: 6, self._terminate: 1, self._edit_nodegroup: 4, self._edit_cluster: 2,
                  self._new_version: 3, self._delete_version: 1, self._tag_by_hand: 3, self._tamper: 4,
                  self._mark_by_hand: 1, self._fill: 1, self._pause: 1, self._back_up: 2, self._restore: 2,
                  self._copy_by_hand: 1, self._move_volume: 1, self._delete_volume: 1}
        [event] = self._chance.choices(list(events), list(events.values()))
        return f"{event.__name__.strip('_')}: {event()}"

    def _add_cluster(self, name):
        chance, region = self._chance, self._region
        region.add_cluster(name, tags=chance.tags(0.6))
        made = Workloads(region, name)
        self._clusters.append(made)
        share = 0.8 if name == "prod" else 0.3
        for each in chance.some("ab", share):
            group = region.add_nodegroup(name, each, asg_count=2 if chance.one_in(8) else 1)
            self._nodegroups.append(group)
            self._describe(group)
            if not chance.one_in(3):
                data = self._template_data(group.members["tags"])
                group.use_template(region.add_launch_template(f"{name}-{each}", **data))
            for asg in group.asgs:
                self._launch_in(asg)
        for each in chance.some("a", share):
            asg = region.add_self_managed(name, f"workers-{name}-{each}", chance.tags(0.2))
            asg.use_template(region.add_launch_template(asg.name, **self._template_data()),
                             chance.choice(["$Latest", "$Default", 1]), mixed=chance.one_in(2))
            self._self_managed.append(asg)
            self._launch_in(asg)
        for pool in chance.some("a", share):
            made.cluster.launch(pool)
            made.cluster.add_pool_template(chance.choice([pool, None]))
        for pool in chance.some("a", share):
            made.launch(pool, version=chance.choice(["v1", "v1beta1"]))
        for driver in chance.some(["add-on", "helm", "auto-mode"], share):
            self._volumes.append(made.add_volume(chance.choice(NAMESPACES), driver))
            if chance.one_in(2):
                made.add_snapshot(self._volumes[-1], driver)
            if driver == "helm":
                self._volumes[-1].attach(self._any(Instance))
        for controller, scheme in chance.some([("controller", "app"), ("legacy", "classic"), ("auto-mode", "net")]):
            made.add_balancer(f"{chance.choice(NAMESPACES)}/web", controller, scheme)
        if chance.random() < share:
            made.add_log_group()

    def _any(self, kind=object, having=lambda resource: True):
        found = [each for each in self.resources().values() if isinstance(each, kind) and having(each)]
        return self._chance.choice(found) if found else None

    def _any_in_use(self):
        """Most launch templates are of no group's."""
        return self._any(having=lambda each: not hasattr(each, "versions") or each.managed)

    def _any_marked(self, kind=object):
        return self._any(kind, lambda each: any(key.startswith(MARKER_PREFIX) for key in each.tags()))

    def _template_data(self, likely=None):
        """Terraform's modules give a template the tags of its node group."""
        chance = self._chance
        common = likely if likely and chance.one_in(2) else chance.tags()
        gives = {part: dict(chance.tags() if chance.one_in(4) else common)
                 for part in chance.some(["instance", "volume", "network-interface"], 0.7)}
        if chance.one_in(8):
            gives.setdefault("instance", {}).update({f"given-{number}": "" for number in range(chance.randint(37, 42))})
        return {"gives": gives, "disks": {"/dev/xvda": chance.choice([20, 80])}}

    def _describe(self, group):
        chance = self._chance
        labels = {key: value for key, value in chance.tags().items() if key.isascii() and value != "R&D"}
        group.update(labels=labels, tags=chance.tags(0.6), taints=chance.some(["gpu=yes:NO_SCHEDULE"]))
        return group.members

    def _launch_in(self, asg):
        version = asg.template.versions.get(asg.template.resolve(asg.template_version))
        can_launch = version and _slots({*version["gives"].get("instance", {}), *asg.launch_keys()}) <= TAG_LIMIT
        return can_launch and asg.launch(self._chance.choice([1, 1, 2]))

    def _launch(self):
        chance, asg = self._chance, self._any(AutoScalingGroup)
        if asg and not chance.one_in(4):
            return asg.name, self._launch_in(asg)
        made = chance.choice(self._clusters)
        return chance.choice([made, made.cluster]).launch(chance.choice("ab"))

    def _terminate(self):
        if node := self._any(Instance):
            self._chance.choice([node.terminate, lambda: self._leave_disk(node)])()
        return node

    @staticmethod
    def _leave_disk(node):
        if node.volume and node.state == "running":
            _put(node.volume, {key: "owned" for key in node.tags() if key.startswith("kubernetes.io/cluster/")})
            node.volume.attach(None)
        node.vanish()

    def _edit_nodegroup(self):
        return self._nodegroups and ((group := self._chance.choice(self._nodegroups)).name, self._describe(group))

    def _edit_cluster(self):
        cluster = self._chance.choice(self._clusters).cluster
        cluster.update(tags=self._chance.tags(0.6))
        return cluster.name, cluster.members

    def _new_version(self):
        groups = [*self._nodegroups, *self._self_managed]
        if not groups:
            return None
        group, data = self._chance.choice(groups), self._template_data()
        if isinstance(group, AutoScalingGroup):
            group.template.add_version(**data)
        else:
            name = f"template-{self._chance.getrandbits(32)}"
            group.use_template(self._region.add_launch_template(name, **data))
        return group.name, data

    def _delete_version(self):
        """One that its group no longer launches from."""
        asg = self._any(AutoScalingGroup)
        in_use = asg and (asg.template.default_version, asg.template.resolve(asg.template_version))
        unused = asg and [number for number in list(asg.template.versions)[:-1] if number not in in_use]
        if unused:
            del asg.template.versions[self._chance.choice(unused)]
        return unused and (asg.name, list(asg.template.versions))

    def _tag_by_hand(self):
        resource, tags = self._any_in_use(), self._chance.tags()
        if resource:
            _put(resource, tags)
        return self._show(resource)

    def _mark_by_hand(self):
        """What an earlier release left, under our name or a rival's."""
        resource, tags = self._any_in_use(), self._chance.tags(0.6)
        if resource and tags:
            _put(resource, {key: str(value) for key, value in
                            reversed(marked(tags, self._chance.choice(["default", "amber", "red"])).items())})
        return self._show(resource)

    def _tamper(self):
        chance, resource = self._chance, self._any_marked()
        if not resource:
            return None
        key = chance.choice(sorted(key for key in resource.tags()
                                   if key in KEYS or key.startswith(MARKER_PREFIX) or "/node-template/" in key))
        if chance.one_in(3):
            resource.delete_tags(key)
        elif isinstance(resource, AutoScalingGroup) and chance.one_in(2):
            resource.set_tags({key: resource.tags()[key]}, propagate_at_launch=key not in resource.launch_keys())
        else:
            resource.set_tags({key: chance.choice(VALUES[:4])})
        return key, self._show(resource)

    def _fill(self):
        resource, free = self._any_in_use(), self._chance.randint(0, 3)
        if resource:
            resource.delete_tags(*(key for key in resource.tags() if key.startswith("filler-")))
            _put(resource, {f"filler-{number}": "" for number in range(TAG_LIMIT - free - _slots(resource.tags()))})
        return resource and (self._name(resource), free)

    def _pause(self):
        """A node group's or a cluster's ends when its tags are next edited, and a group's at the next pause."""
        for asg in self._region.asgs.values():
            asg.delete_tags(PAUSE)
        holder = self._chance.choice([*self._nodegroups, *self._region.asgs.values(), *self._region.clusters.values()])
        if isinstance(holder, AutoScalingGroup):
            _put(holder, {PAUSE: "true"})
        else:
            holder.update(tags={**holder.members["tags"], PAUSE: "true"})
        return holder.name

    def _back_up(self):
        volume = self._chance.choice([*self._volumes, self._any(Volume)])
        if volume:
            snapshot = Snapshot(self._region.compute, volume.id, volume.tags())
            _put(snapshot, self._chance.tags(0.2))
            return volume, self._show(snapshot)

    def _restore(self):
        snapshot, made = self._any(Snapshot), self._chance.choice(self._clusters)
        if snapshot:
            volume = made.add_volume(self._chance.choice(NAMESPACES), tags=_copied(snapshot))
            volume.snapshot_id = snapshot.id
            self._volumes.append(volume)
            return snapshot, self._show(volume)

    def _copy_by_hand(self):
        original = self._any_marked()
        copy = original and self._any(type(original))
        if copy:
            _put(copy, {**_copied(original), **self._chance.tags(0.2)})
        return original and (self._name(original), self._show(copy))

    def _move_volume(self):
        node = None if self._chance.one_in(3) else self._any(Instance, lambda each: each.state == "running")
        return self._volumes and (self._chance.choice(self._volumes).attach(node), node)

    def _delete_volume(self):
        if self._volumes:
            volume = self._volumes.pop(self._chance.randrange(len(self._volumes))).attach(None)
            volume.vanish()
            return volume

    @staticmethod
    def _name(resource):
        return resource.name if isinstance(resource, AutoScalingGroup) else resource.id

    def _show(self, resource):
        return resource and (self._name(resource), _copied(resource))
