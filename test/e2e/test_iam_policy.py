"""The printed policy allows every call that is made, has no action to spare, and allows no write out of scope."""

import json

import pytest

from harness import LABEL, MARKER, TAINT, added_tags, marked
from harness.billed import cluster_rule, organization_of, rule, whole_bill
from harness.iam import Policy, Request, assert_divides, policies_in, record_requests, size_of, write_request
from harness.program import CHECKOUT, LIFTED_RATE_LIMIT
from standin import REGION, make_certificate
from standin.kubernetes import ApiServer
from standin.services.elb import ClassicLoadBalancers, LoadBalancers
from standin.services.logs import LogGroups
from standin.workloads import Workloads

SET, DELETE = "autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags"
RUNNING = ["instances", "volumes", "interfaces"]
STALE = marked({"old-prefix/stale": "1"})
STALE_MARKER = marked({"old-prefix/stale": "", "gone": ""})[MARKER]
FILES = [CHECKOUT / "conf/ekstagd.yaml", *sorted((CHECKOUT / "conf/examples").glob("*.yaml"))]
SETTINGS = {
    "a glob": dict(clusters=["pro*"], defaults={"labels": True, "taints": True}),
    "hints": dict(defaults={"hints": True}),
    "self-managed under a glob": dict(clusters=["*"], groups=[{
        "match": {"kind": "self-managed", "name": "gpu-*"}, "running": RUNNING,
        "extra_tags": {"a/b": {"value": "1", "propagate_at_launch": True}}}]),
    "two named rules": dict(groups=[{"match": {"name": name}, "labels": True} for name in ("gpu-a", "gpu-b")]),
    "running with no source": dict(clusters=["p*"], defaults={"running": RUNNING}),
    "a rule for another cluster": dict(groups=[{"match": {"cluster": "other"}, "hints": True, "cluster_tags": True}]),
    "a rule that undoes the defaults": dict(defaults={"cluster_tags": True, "running": RUNNING},
                                            groups=[{"match": {}, "cluster_tags": False, "running": []}]),
    "one pool": dict(groups=[{"match": {"kind": "auto-mode", "name": "system"}, "running": ["instances"],
                              "cluster_tags": {"enabled": True, "prefix": "$x*/"}}]),
    "all that is billed": dict(groups=[cluster_rule(), rule("karpenter", RUNNING)]),
    "all that is billed, under a glob": dict(clusters=["p*"], groups=[cluster_rule(), rule("karpenter", RUNNING)]),
    "Auto Mode's templates alone": dict(groups=[rule("auto-mode", ["launch_templates"])]),
    "snapshots alone": dict(groups=[cluster_rule("snapshots")]),
    "snapshots by namespace": dict(groups=[cluster_rule("snapshots", mapped_tags={"Team": {"from": ["namespace"]}})]),
    "attached volumes": dict(groups=[cluster_rule("persistent_volumes", attached_volumes=True)]),
    "Auto Mode's load balancers": dict(groups=[cluster_rule("auto_mode_load_balancers")]),
    "a cluster without a rule": dict(defaults={"running": ["log_groups", "load_balancers"]}),
    "snapshots with a default": dict(groups=[cluster_rule("snapshots", mapped_tags={
        "Team": {"from": ["cluster_tag:absent"], "default": "nobody"}})]),
    "volumes without a rule": dict(defaults={"running": ["persistent_volumes", "snapshots"]}),
    "a mapped tag": dict(defaults={"mapped_tags": {"Team": {"from": ["label:team", "cluster_tag:team"]}}}),
    "upsert-only with no source": dict(defaults={"policy": "upsert-only"}),
    "protected keys": dict(protected_keys=["old-prefix/*", "*:*"], groups=[{"match": {"name": "none"}, "tags": True}]),
}


def populate(region, name):
    """A cluster with a group of each kind, each with every source, a node, and a tag from an earlier configuration."""
    cluster = region.add_cluster(name, tags={"cost-center": "4", "team": "platform"})
    group = region.add_nodegroup(name, "gpu-a", labels={"env": "test"}, taints=["gpu:NO_SCHEDULE"],
                                 tags={"team": "data"})
    group.update(amiType="CUSTOM")
    template = region.add_launch_template(f"{name}-nodes", user_data="<powershell></powershell>",
                                          disks={"/dev/sda1": 80})
    group.use_template(template)
    asgs = [group.asg, *(region.add_self_managed(name, f"{each}-{name}") for each in ("gpu", "workers"))]
    for asg in asgs[1:]:
        asg.use_template(template)
    nodes = [*(asg.launch()[0] for asg in asgs), *cluster.launch("system")]
    made = Workloads(region, name)
    pools = [*made.launch("spot"), *made.launch("old", version="v1beta1")]
    volumes = [made.add_volume(driver=driver).attach(pools[0]) for driver in ("add-on", "auto-mode", "helm")]
    billed = [*volumes, made.add_snapshot(volumes[0]), made.add_snapshot(volumes[1], "auto-mode"),
              made.add_snapshot(volumes[2], "helm"), made.add_classic_balancer(), made.add_log_group(),
              *(made.add_balancer(controller=each) for each in ("controller", "legacy", "auto-mode"))]
    parts = [part for node in (*nodes, *pools) for part in node.parts()]
    for resource in (*asgs, *parts, *billed, cluster.add_pool_template("system")):
        resource.set_tags({"old-prefix/stale": "1", MARKER: STALE_MARKER})
    for resource in (made.add_volume(), made.add_balancer(), made.add_balancer(controller="auto-mode"),
                     region.add_self_managed(name, f"gpu-old-{name}", STALE)):
        resource.set_tags({"kubernetes.io/cluster/deleted": "owned"})
    return asgs, nodes


def marked_resources(region):
    collections = [region.asgs, region.compute.resources,
                   *map(region.state, (LoadBalancers, ClassicLoadBalancers, LogGroups))]
    return [each for collection in collections for each in collection.values() if MARKER in each.tags()]


def policy_of(ekstagd, *args):
    return Policy(ekstagd.run("iam-policy", *args).json())


def assert_exact(policy, record):
    """An action may go unused only if it is for rewriting the marker, which few estates need."""
    assert [request for _, request in record if not policy.allows(request)] == []
    for action in policy.actions() - {request.action for _, request in record}:
        assert all(each["Condition"]["ForAllValues:StringLike"] == {"aws:TagKeys": MARKER}
                   for each in policy.statements if each["Effect"] == "Allow" and action in each["Action"]), action


def assert_fits(aws, ekstagd, config, authority=None):
    writing, reading = policy_of(ekstagd, "-c", config), policy_of(ekstagd, "-c", config, "--dry-run")
    assert aws.calls == []
    settings = ekstagd.run("check-config", "-c", config, "--output", "json").json()
    config = ekstagd.write("fast.json", json.dumps({**settings, "rate_limit": LIFTED_RATE_LIMIT,
                                                    "max_removals": "none"}))
    region = aws.region(name=settings.get("region") or REGION)
    for target in settings.get("targets", [settings]):
        for cluster in target["clusters"]:
            populate(region, cluster.replace("*", "x"))
    for cluster in region.clusters.values() if authority else ():
        ApiServer(aws, cluster, authority)

    record = record_requests(aws)
    ekstagd.run("plan", "-c", config)
    assert_exact(reading, record)
    ekstagd.run("apply", "-c", config)

    # A stale marker is left only where the file does not reach. To remove that takes the policy for purge.
    for resource in marked_resources(region):
        if resource.tags()[MARKER] is STALE_MARKER:
            resource.delete_tags(MARKER)
    record.policy = writing
    ekstagd.run("purge", "-c", config)
    assert_exact(writing, record)
    assert marked_resources(region) == []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_policy_fits_each_shipped_configuration(aws, ekstagd, path, tmp_path):
    assert_fits(aws, ekstagd, path, make_certificate(tmp_path))


@pytest.mark.parametrize("name", SETTINGS)
def test_the_policy_fits(aws, ekstagd, name):
    assert_fits(aws, ekstagd, ekstagd.config(**SETTINGS[name]))


def test_the_policy_for_purge_fits(aws, ekstagd):
    populate(aws.region(), "prod")
    group = aws.region().clusters["prod"].nodegroups["gpu-a"]
    group.use_template(aws.region().add_launch_template("tagged", gives={"instance": {"team": "theirs"}}))
    ekstagd.apply(defaults={"tags": {"enabled": True, "propagate_at_launch": True}})
    [node] = group.asg.launch()
    policy, record = policy_of(ekstagd, "--cluster", "prod", "--purge"), record_requests(aws)
    ekstagd.run("purge", "-c", ekstagd.config())
    assert_exact(policy, record)
    assert node.tags()["team"] == "theirs"


def test_a_dropped_key_that_hides_a_templates_stays_until_the_policy_that_the_error_names_is_attached(aws, ekstagd):
    group = aws.add_nodegroup("prod", "gpu")
    group.use_template(aws.region().add_launch_template("tagged", gives={"instance": {"team": "theirs"}}))
    running = {"running": ["instances"]}
    ekstagd.apply(defaults={"extra_tags": {"team": {"value": "ours", "propagate_at_launch": True}}, **running})
    [node] = group.asg.launch()
    config, record = ekstagd.config(defaults=running), record_requests(aws)
    documents = [ekstagd.run("iam-policy", "-c", config, *flags).json() for flags in ([], ["--purge"])]
    record.policy = Policy(documents[0])
    assert "iam-policy --purge" in ekstagd.run("apply", "-c", config, status=1).stderr
    assert node.tags()["team"] == "ours"
    record.policy = Policy(*documents)
    ekstagd.run("apply", "-c", config)
    assert node.tags()["team"] == "theirs" and MARKER not in node.tags()


def test_tags_can_be_removed_once_their_rule_is_gone(aws, ekstagd):
    asgs, _ = populate(aws.region(), "prod")
    ekstagd.apply(defaults={"tags": True}, groups=[{"match": {"kind": "self-managed"}, "extra_tags": {"a": "1"}}])
    record = record_requests(aws)
    ekstagd.apply(clusters=["*"])
    assert_exact(policy_of(ekstagd, "--cluster", "*"), record)
    assert not any({"team", "a", MARKER} & asg.tags().keys() for asg in asgs)


def test_a_group_that_also_names_a_deleted_cluster_is_cleaned_once_its_rule_is_gone(aws, ekstagd):
    asg = aws.region().add_self_managed("prod", "workers", {**STALE, "kubernetes.io/cluster/deleted": "owned"})
    record_requests(aws).policy = policy_of(ekstagd, "--cluster", "prod")
    ekstagd.apply()
    assert not STALE.keys() & asg.tags().keys()


def test_writes_to_groups_are_limited_by_place_and_key(aws, ekstagd):
    here, elsewhere = aws.region(), aws.region(name="us-east-1")
    (managed, gpu, workers), _ = populate(here, "prod")
    policy = policy_of(ekstagd, "-c", ekstagd.config(
        region=REGION, protected_keys=[LABEL + "access"], defaults={"labels": True},
        groups=[{"match": {"kind": "self-managed", "name": "gpu-*"}, "extra_tags": {"a*": "1"}}]))

    def allowed(asg, key, region=here):
        return {action for action in (SET, DELETE) if policy.allows(write_request(action, region, asg, [MARKER, key]))}

    assert allowed(managed, LABEL + "env") == allowed(gpu, "a*") == {SET, DELETE}
    assert allowed(managed, TAINT + "gpu") == allowed(gpu, "ab") == allowed(workers, "a*") == {DELETE}
    for key in ("eks:cluster-name", "kubernetes.io/cluster/prod", "ekstagd:pause", LABEL + "access"):
        assert allowed(managed, key) == allowed(gpu, key) == set()
    assert allowed(managed, "k8s.io/cluster-autoscaler/enabled") == set()
    for asg in (*populate(here, "staging")[0], here.add_asg("gpu-unrelated", STALE)):
        assert allowed(asg, LABEL + "env") == allowed(asg, "a*") == set()
    assert allowed(managed, LABEL + "env", elsewhere) == set()
    assert not policy.allows(Request("eks:DescribeNodegroup", here.arn("eks", "nodegroup/prod-2/web/id")))
    assert not policy.allows(Request("autoscaling:DescribeAutoScalingGroups", "*",
                                     {"aws:RequestedRegion": "us-east-1"}))


def test_under_a_glob_a_self_managed_group_is_cleaned_only_if_it_has_the_marker(aws, ekstagd):
    policy, region = policy_of(ekstagd, "--cluster", "prod-*", "--propagate", "tags"), aws.region()
    assert policy.allows(write_request(DELETE, region, region.add_self_managed("prod-1", "a", STALE), ["any"]))
    assert not policy.allows(write_request(DELETE, region, region.add_asg("b"), ["any"]))
    assert not policy.allows(write_request(SET, region, region.add_asg("c", STALE), ["any"]))
    assert not policy.allows(write_request(DELETE, region, populate(region, "staging")[0][0], ["any"]))


def test_writes_to_running_resources_are_limited(aws, ekstagd):
    region = aws.region()
    node, *_, auto_mode_node = populate(region, "prod")[1]
    policy = policy_of(ekstagd, "-c", ekstagd.config(defaults={
        "labels": True, "tags": {"enabled": True, "include": ["team"], "propagate_at_launch": True},
        "running": ["instances", "volumes"]}))

    def allows(action, resource, *keys):
        return policy.allows(write_request(f"ec2:{action}Tags", region, resource, list(keys)))

    assert allows("Create", node, "team") and allows("Create", node.volume, "team") and allows("Delete", node, "any")
    assert not allows("Create", node, LABEL + "env") and not allows("Create", node.volume, "other")
    assert not allows("Create", node.interface, "team") and not allows("Create", auto_mode_node, "team")
    assert not allows("Delete", node) and not allows("Delete", node.add_volume(), "team")
    for other in populate(region, "staging")[1]:
        assert not allows("Create", other, "team") and not allows("Delete", other, "team")


@pytest.mark.parametrize("region, beginning", [
    (None, "arn:*:eks:*:"), ("cn-north-1", "arn:aws-cn:eks:cn-north-1:"), ("us-gov-west-1", "arn:aws-us-gov:eks:")])
def test_the_partition_follows_the_configured_region(ekstagd, region, beginning):
    assert beginning in ekstagd.run("iam-policy", "-c", ekstagd.config(region=region)).stdout


def test_with_roles_the_caller_and_each_role_get_a_policy(aws, ekstagd):
    first, twin = (aws.add_role(name, account="444455556666") for name in ("first", "twin"))
    other = aws.add_role("other", account="777788889999", external_id="fleet")
    places = [(None, "home", REGION), (first, "one", REGION), (twin, "two", REGION), (other, "three", "us-east-1")]
    targets = [{"clusters": [cluster], "regions": [region], **({"role_arn": role.arn} if role else {})}
               for role, cluster, region in places]
    targets[-1]["external_id"] = "fleet"
    groups = [aws.region((role or aws.identity).account, region).add_nodegroup(cluster, "web", labels={"a": "b"})
              for role, cluster, region in places]
    config = ekstagd.config(clusters=None, targets=targets, defaults={"labels": True})
    document = ekstagd.run("iam-policy", "-c", config).json()
    caller, = (Policy(entry["policy"]) for entry in document["callers"])
    policies = {entry["role_arn"]: Policy(entry["policy"]) for entry in document["roles"]}

    record = record_requests(aws)
    ekstagd.run("apply", "-c", config)
    assert all(added_tags(group) == marked({LABEL + "a": "b"}) for group in groups)
    for call, request in record:
        role = next((role for role in (first, twin, other) if call.identity in role.sessions), None)
        assert (policies[role.arn] if role else caller).allows(request)
        assert not (role is other and request.resource != "*" and policies[first.arn].allows(request))
    assert not caller.allows(Request("sts:AssumeRole", "arn:aws:iam::444455556666:role/admin"))


def test_a_caller_that_only_assumes_roles_needs_nothing_else(ekstagd):
    targets = [{"clusters": ["*"], "profile": "hub", "role_arn": "arn:aws:iam::444455556666:role/a"}]
    caller, = ekstagd.run("iam-policy", "-c", ekstagd.config(clusters=None, targets=targets)).json()["callers"]
    assert (caller["profile"], Policy(caller["policy"]).actions()) == ("hub", {"sts:AssumeRole", "sts:TagSession"})


def test_targets_with_one_identity_get_one_plain_policy(aws, ekstagd):
    targets = [{"clusters": ["a"], "regions": [REGION]}, {"clusters": ["b"], "regions": ["us-east-1"]}]
    policy = policy_of(ekstagd, "-c", ekstagd.config(clusters=None, targets=targets))
    assert [policy.allows(Request("eks:ListNodegroups", aws.region().arn("eks", f"cluster/{name}")))
            for name in "ab"] == [True, False]


def numbered(count):
    return [f"cluster-{number}" for number in range(count)]


@pytest.mark.parametrize("clusters", [["prod"], ["prod", "staging"], numbered(20)], ids=len)
def test_the_whole_bill_is_divided_among_policies_that_fit(ekstagd, clusters):
    config = ekstagd.config(**whole_bill(clusters=clusters))
    whole, parts = ekstagd.run("iam-policy", "-c", config), ekstagd.run("iam-policy", "-c", config, "--output", "split")
    assert_divides(parts.json(), whole.json())
    assert "--output split" in whole.stderr and parts.stderr == ""
    assert len(clusters) > 2 or size_of(whole.json()) <= 10240, "it no longer fits in a role's inline policy"


@pytest.mark.parametrize("clusters", [["*"], ["prod", "staging"], numbered(8)], ids=len)
def test_the_whole_bill_of_an_organization_fits_its_template(ekstagd, clusters):
    config = ekstagd.config(**whole_bill(**organization_of(*clusters)))
    whole, parts, template = (ekstagd.run("iam-policy", "-c", config, "--output", form)
                              for form in ("json", "split", "cloudformation"))
    assert_divides(parts.json()["roles"][0]["policies"], whole.json()["roles"][0]["policy"])
    assert_divides(policies_in(template.json()), whole.json()["roles"][0]["policy"])
    assert len(template.stdout) <= 51200 and template.stderr == ""


def test_a_long_list_is_divided_among_statements(aws, ekstagd):
    keys = [f"{'access-' * 10}{number}" for number in range(100)]
    config = ekstagd.config(clusters=numbered(150), protected_keys=keys)
    for flags in [], ["--dry-run"]:
        parts = ekstagd.run("iam-policy", "-c", config, "--output", "split", *flags).json()
        policy, region = Policy(*parts), aws.region()
        assert max(map(size_of, parts)) <= 6144
        assert [name for name in numbered(151) if not policy.allows(
            Request("eks:DescribeNodegroup", region.arn("eks", f"nodegroup/{name}/web/id")))] == ["cluster-150"]
    policy, asg = policy_of(ekstagd, "-c", config), region.add_nodegroup("cluster-149", "web").asg
    assert [key for key in (*keys, "other") if policy.allows(write_request(DELETE, region, asg, [key]))] == ["other"]


@pytest.mark.parametrize("settings, warning", [
    (whole_bill(clusters=numbered(40)), "by default a role may have 10"),
    (dict(defaults={"extra_tags": {f"{'k' * 100}{number}": "" for number in range(70)}}), "statement that is too long"),
])
def test_what_cannot_fit_is_warned_of(ekstagd, settings, warning):
    assert warning in ekstagd.run("iam-policy", "-c", ekstagd.config(**settings), "--output", "split").stderr


def test_writes_to_what_is_billed_are_limited_by_cluster_and_key(aws, ekstagd):
    policy = policy_of(ekstagd, "-c", ekstagd.config(groups=[cluster_rule(), rule("karpenter", ["instances"])]))

    def allowed(cluster, key, removal=False):
        made = Workloads(aws.region(), cluster)
        volume = made.add_volume()
        ec2 = "ec2:DeleteTags" if removal else "ec2:CreateTags"
        writes = [(ec2, volume), (ec2, made.add_snapshot(volume)), (ec2, *made.launch("spot")),
                  ("elasticloadbalancing:" + ("RemoveTags" if removal else "AddTags"), made.add_balancer()),
                  ("logs:" + ("UntagResource" if removal else "TagResource"), made.add_log_group())]
        for _, resource in writes:
            resource.set_tags(STALE if cluster == "prod" else {})
        # Any volume may turn up on one of the cluster's nodes, so no tag can limit what is set there.
        limited = writes[2:] if cluster != "prod" and not removal else writes
        return {policy.allows(write_request(action, aws.region(), each, [key])) for action, each in limited}

    assert allowed("prod", "CostCenter") == allowed("prod", "old", removal=True) == {True}
    assert allowed("staging", "CostCenter") == allowed("staging", "old", removal=True) == {False}
    assert allowed("prod", "other") == allowed("prod", "elbv2.k8s.aws/cluster", removal=True) == {False}


def test_it_reaches_what_has_only_a_rarer_cluster_tag(aws, ekstagd):
    region, workloads = aws.region(), Workloads(aws.region(), "prod")
    [node] = region.add_self_managed("prod", "workers").launch()
    node.set_tags({"aws:eks:cluster-name": "prod"})
    resources = [node, workloads.add_classic_balancer(tags={"KubernetesCluster": "prod"}),
                 *(workloads.add_balancer(controller="legacy", tags={key: "prod"})
                   for key in ("KubernetesCluster", "ingress.k8s.aws/cluster")), *workloads.launch("spot")]
    resources[-1].set_tags({"aws:eks:cluster-name": "prod"})
    for each in resources:
        each.delete_tags("kubernetes.io/cluster/prod")
    config = ekstagd.config(**whole_bill())
    record_requests(aws).policy = policy_of(ekstagd, "-c", config)
    ekstagd.run("apply", "-c", config)
    assert all(each.tags()["Env"] == "prod" for each in resources)
    ekstagd.run("purge", "-c", config)
    assert not any("Env" in each.tags() for each in resources)
