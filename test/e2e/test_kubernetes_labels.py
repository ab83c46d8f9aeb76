"""Labels and annotations of namespaces and objects, as sources of mapped_tags."""

import json

import pytest

from harness import MARKER, marked, wait_for_passes, wait_for_tags, wait_until
from harness.billed import values_of
from standin import ACCOUNT, REGION, faults, make_certificate
from standin.events import Events
from standin.kubernetes import ApiServer, point_at
from standin.workloads import Workloads

CLAIMS = "persistentvolumeclaims"
POOL = "karpenter.sh/nodepool"
CHAIN = ["object_label:team", "namespace_label:team", "cluster_tag:team"]
RULES = [{"match": {"kind": "karpenter"}}, {"match": {"kind": "auto-mode"}},
         {"match": {"kind": "cluster"}, "running": ["persistent_volumes", "snapshots", "load_balancers",
                                                    "auto_mode_load_balancers", "log_groups"]}]


def settings(*sources, **more):
    team = {"from": list(sources or CHAIN), "allowed": ["*"], "propagate_at_launch": True, **more}
    return dict(defaults={"running": ["instances", "volumes"], "mapped_tags": {"Team": team},
                          "extra_tags": {"Env": "prod"}}, groups=RULES)


def teams(*resources):
    return values_of("Team", *resources)


def wait_for_teams(resources, expected):
    wait_until(lambda: [each.tags().get("Team") for each in resources] == expected,
               lambda: f"{expected}; found {teams(*resources)}")


def wait_for_lists(api, action="ListNamespaces", count=3):
    target = len(api.calls(action)) + count
    wait_until(lambda: len(api.calls(action)) >= target, f"{count} more of {action}")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("cluster"))


@pytest.fixture
def prod(aws):
    workloads = Workloads(aws.region(), "prod")
    workloads.cluster.update(tags={"team": "all"})
    return workloads


@pytest.fixture
def api(aws, prod, authority):
    return ApiServer(aws, prod.cluster, authority)


def add_claim(api, prod, namespace, claim="data", labels=None):
    api.put(CLAIMS, f"{namespace}/{claim}", labels)
    return prod.add_volume(namespace, claim=claim)


def test_each_resource_has_its_own_object_and_namespace(aws, ekstagd, prod, api):
    aws.page_size = 2
    api.put("namespaces", "shop", {"team": "retail"})
    api.put("namespaces", "bare")
    volumes = [add_claim(api, prod, "shop"), add_claim(api, prod, "shop", "own", {"team": "db"}),
               add_claim(api, prod, "bare"), prod.add_volume("")]
    api.put("ingresses", "shop/web", {"team": "ingress"})
    api.put("services", "shop/web", {"team": "service"})
    api.put("services", "shop/plain")
    balancers = [prod.add_balancer("shop/web"), prod.add_classic_balancer("shop/web"),
                 prod.add_balancer("shop/web", "auto-mode"), prod.add_classic_balancer("shop/plain"),
                 prod.add_balancer("a-group"),
                 prod.add_balancer("a-group", tags={"gateway.k8s.aws.alb/stack": "shop/web"})]
    for name, labels in ("a", {"team": "ml"}), ("b", {}):
        api.put("nodeclaims", name, {POOL: "spot", **labels})
    nodes = [*prod.launch("spot", nodeclaim="a"), *prod.launch("spot", nodeclaim="b")]
    snapshots = [prod.add_snapshot(volume) for volume in volumes]
    others = [prod.add_log_group(), aws.add_nodegroup("prod", "web").asg]

    ekstagd.apply(**settings())
    assert teams(*volumes) == teams(*snapshots) == ["retail", "db", "all", "all"]
    assert teams(*balancers) == ["ingress", "service", "service", "retail", "all", "retail"]
    assert teams(*nodes) == teams(*(node.volume for node in nodes)) == ["ml", "all"]
    assert teams(*others) == ["all", "all"]

    aws.calls.clear()
    aws.page_size = None
    assert ekstagd.plan(**settings())["changes"] == []
    assert sorted(call.action for call in api.calls()) == [
        "ListIngresses", "ListNamespaces", "ListNodeClaims", "ListPersistentVolumeClaims", "ListServices"]


def test_annotations_and_any_letter_case(ekstagd, prod, api):
    api.put("namespaces", "shop", {"owner": "label"}, {"OWNER": "a@example.com"})
    api.put(CLAIMS, "shop/own", None, {"Owner": "b@example.com"})
    volumes = [add_claim(api, prod, "shop"), prod.add_volume("shop", claim="own")]
    ekstagd.apply(**settings("object_annotation:owner", "namespace_annotation:owner", ignore_case=True))
    assert teams(*volumes) == ["a@example.com", "b@example.com"]


@pytest.mark.parametrize("value", ["retail\0x", "\x1b[2J", "x" * 200_000], ids=["nul", "escape", "long"])
def test_a_tenants_annotation_spoils_only_its_own_tag(ekstagd, prod, api, value):
    api.put("namespaces", "evil", None, {"team": value, "other": value})
    api.put("namespaces", "shop", None, {"team": "retail"})
    volumes = [prod.add_volume("evil"), prod.add_volume("shop")]
    report = ekstagd.apply(**settings("namespace_annotation:team"))
    assert teams(*volumes) == [None, "retail"]
    assert [each["reason"] for each in report["skipped"]] == ["invalid"]


def test_auto_mode_has_what_its_pools_claims_agree_on(ekstagd, prod, api):
    for name, pool, team in ("a", "gpu", "ml"), ("b", "gpu", "ml"), ("c", "mixed", "ml"), ("d", "mixed", "web"):
        api.put("nodeclaims", name, {POOL: pool, "team": team})
    nodes = [*prod.cluster.launch("gpu"), *prod.cluster.launch("mixed")]
    resources = [*nodes, *(node.volume for node in nodes)]
    ekstagd.start(**settings())
    wait_for_teams(resources, ["ml", "all"] * 2)
    api.delete("nodeclaims", "c")
    wait_for_teams(resources, ["ml", "web"] * 2)
    api.put("nodeclaims", "b", {POOL: "gpu"})
    wait_for_teams(resources, ["all", "web"] * 2)


def test_no_call_is_made_that_no_mapping_needs(aws, ekstagd, prod, api):
    prod.add_volume("shop")
    ekstagd.apply(**settings("namespace", "cluster_tag:team"))
    ekstagd.apply(defaults=settings()["defaults"])
    for command in ["purge"], ["report", "--require", "Team"]:
        ekstagd.run(*command, "-c", ekstagd.config(**settings()))
    assert api.calls() == []
    ekstagd.apply(**settings("namespace_label:team"))
    assert {call.action for call in api.calls()} == {"ListNamespaces"}


def test_a_change_follows_and_a_label_that_goes_is_absent(aws, ekstagd, prod, api):
    api.put("namespaces", "shop", {"team": "retail"})
    volume = add_claim(api, prod, "shop")
    resources = [volume, prod.add_snapshot(volume), prod.add_balancer("shop/web")]
    api.put("ingresses", "shop/web")
    ekstagd.start(**settings("object_label:team", "namespace_label:team"))
    wait_for_teams(resources, ["retail"] * 3)
    api.put("namespaces", "shop", {"team": "fintech"})
    wait_for_teams(resources, ["fintech"] * 3)
    api.put(CLAIMS, "shop/data", {"team": "db"})
    wait_for_teams(resources, ["db", "db", "fintech"])
    api.put("namespaces", "shop")
    wait_for_teams(resources, ["db", "db", None])


@pytest.mark.parametrize("restart", [False, True])
def test_what_is_gone_leaves_its_last_value(aws, ekstagd, prod, api, restart):
    api.put("namespaces", "shop", {"team": "retail"})
    api.put("nodeclaims", "a", {"team": "ml"})
    volumes = [add_claim(api, prod, "shop"), add_claim(api, prod, "shop", "own", {"team": "db"})]
    resources = [*volumes, prod.add_snapshot(volumes[1]), *prod.launch("spot", nodeclaim="a")]
    chosen = settings(default="unallocated")
    daemon = ekstagd.start(**chosen)
    wait_for_teams(resources, ["retail", "db", "db", "ml"])
    if restart:
        daemon.stop()
    with aws.lock:
        for objects in api.objects.values():
            objects.clear()
        volumes[1].vanish()
    never_tagged = prod.add_volume("shop")
    if restart:
        ekstagd.apply(**chosen)
    else:
        wait_for_teams([never_tagged], ["all"])
        wait_for_lists(api)
    assert teams(*resources, never_tagged) == ["retail", "db", "db", "ml", "all"]


def test_a_claim_that_is_newer_than_the_list_is_not_gone(aws, ekstagd, prod, api):
    made = []

    def make_claim(exchange):
        wait_until(lambda: any(call.outcome for call in api.calls("ListPersistentVolumeClaims")))
        made.append(add_claim(api, prod, "shop", labels={"team": "db"}))
        exchange.send(exchange.execute())

    aws.inject(make_claim, action="DescribeVolumes", times=1)
    changes = ekstagd.apply(**settings())["changes"]
    assert teams(*made) == [each["new"] for each in changes if each["key"] == "Team"] == ["db"]


def test_a_node_waits_for_the_tag_that_names_its_claim(aws, ekstagd, prod, api):
    api.put("nodeclaims", "a", {"team": "ml"})
    [node] = prod.launch("spot")
    node.delete_tags("karpenter.sh/nodeclaim")
    ekstagd.start(**settings())
    wait_until(lambda: "Env" in node.volume.tags())
    wait_for_lists(api, "ListNodeClaims")
    assert teams(node, node.volume) == [None, None]
    explained = ekstagd.run("explain", node.id, "-c", ekstagd.config(**settings())).stdout
    assert "Team\n" in explained and "skipped (waiting)" in explained
    node.set_tags({"karpenter.sh/nodeclaim": "a"})
    wait_for_teams([node, node.volume], ["ml", "ml"])


def test_a_key_that_a_reload_adds_is_not_absent_from_the_old_list(aws, ekstagd, prod, api):
    api.put("namespaces", "shop", {"team": "retail", "squad": "carts"})
    volume = prod.add_volume("shop")
    daemon = ekstagd.start(refresh="1h", **settings("namespace_label:team", "cluster_tag:team"))
    wait_for_teams([volume], ["retail"])
    ekstagd.config(refresh="1h", **settings("namespace_label:squad", "cluster_tag:team"))
    daemon.reload()
    wait_for_teams([volume], ["carts"])
    daemon.wait_for("tag.updated", new="carts")
    assert [each["new"] for each in daemon.events(key="Team")] == ["retail", "carts"]


@pytest.mark.parametrize("before, after", [({"team": "a"}, {"team": "b"}), ({}, {"team": "b"}), ({"team": "a"}, {})])
def test_another_copys_newer_value_is_not_undone(aws, ekstagd, prod, api, before, after):
    api.put("namespaces", "shop", before)
    volume = prod.add_volume("shop")
    queue = aws.add_queue()
    daemon = ekstagd.start(refresh="1h", queue_url=queue.url, **settings("namespace_label:team"))
    wait_until(lambda: "Env" in volume.tags())
    api.put("namespaces", "shop", after)
    ekstagd.apply(**settings("namespace_label:team"))
    lists, writes = len(api.calls()), len(aws.writes())
    queue.send(Events(ACCOUNT, REGION).tags_changed(volume))
    wait_until(lambda: len(api.calls()) > lists)
    wait_for_passes(aws)
    assert teams(volume) == [after.get("team")] and len(aws.writes()) == writes and not daemon.events("drift.detected")


def test_with_a_queue_a_new_claim_does_not_wait_for_the_next_refresh(aws, ekstagd, prod, api):
    queue, first = aws.add_queue(), add_claim(api, prod, "shop", labels={"team": "a"})
    ekstagd.start(refresh="1h", queue_url=queue.url, **settings("object_label:team"))
    wait_for_teams([first], ["a"])
    volume = add_claim(api, prod, "shop", "new", {"team": "db"})
    queue.send(Events(ACCOUNT, REGION).volume_made(volume.id))
    wait_for_teams([volume], ["db"])


@pytest.mark.parametrize("tamper", [lambda volume: volume.set_tags({"Team": "ml"}),
                                    lambda volume: volume.delete_tags("Team", MARKER)])
def test_a_last_value_is_repaired_and_explained(ekstagd, prod, api, tamper):
    volume = add_claim(api, prod, "shop", labels={"team": "db"})
    daemon = ekstagd.start(**settings())
    wait_for_teams([volume], ["db"])
    api.delete(CLAIMS, "shop/data")
    wait_for_lists(api, "ListPersistentVolumeClaims")
    tamper(volume)
    daemon.wait_for("drift.resolved", key="Team")
    assert teams(volume) == ["db"]
    assert "mapped_tags, last_value" in ekstagd.run("explain", volume.id, "-c", ekstagd.config(**settings())).stdout


def test_explain_tells_of_a_label_that_is_not_allowed(ekstagd, prod, api):
    volume, chosen = add_claim(api, prod, "shop", labels={"team": "Retail"}), settings(allowed=["retail", "all"])
    ekstagd.apply(**chosen)
    assert "not allowed" in ekstagd.run("explain", volume.id, "-c", ekstagd.config(**chosen)).stdout


def refuse_everyone(api):
    api.has_access_entry = lambda identity: False


def permit_nothing(api):
    api.permitted.clear()


@pytest.mark.parametrize("trouble, code, words", [
    (refuse_everyone, "Unauthorized", "access entry"),
    (permit_nothing, "Forbidden", "RBAC"),
    (lambda api: api.standin.inject(faults.reset(), when=lambda call: call.service == "kubernetes"),
     "ConnectionError", "private endpoint"),
    (lambda api: api.cluster.update(endpoint=None), "NoEndpoint", "being created"),
    (lambda api: api.cluster.update(endpoint=api.standin.url), "NoEndpoint", "not https"),
    (lambda api: api.cluster.update(certificateAuthority={"data": ""}), "NoEndpoint", "authority"),
    (lambda api: api.cluster.update(certificateAuthority={"data": "QUJD"}), "CertificateError", "DescribeCluster"),
])
def test_trouble_holds_back_those_keys_there_and_says_what_it_is(aws, ekstagd, prod, api, authority, trouble, code,
                                                                 words):
    dev = Workloads(aws.region(), "dev")
    ApiServer(aws, dev.cluster, authority).put("namespaces", "shop", {"team": "dev"})
    api.put("namespaces", "shop", {"team": "retail"})
    chosen = dict(settings("namespace_label:team", "cluster_tag:team", default="unallocated"), clusters=["*"])
    old = prod.add_volume("shop")
    ekstagd.apply(**chosen)
    trouble(api)
    new, asg = prod.add_volume("shop"), aws.add_nodegroup("prod", "web").asg
    errors = [each for each in ekstagd.apply(status=1, **chosen)["errors"] if each["cluster"] == "prod"]
    assert [each["code"] for each in errors] == [code] and words in errors[0]["message"]
    assert teams(old, new, asg) == ["retail", None, "all"] and new.tags()["Env"] == "prod"


def test_one_kind_that_is_forbidden_holds_back_no_other(ekstagd, prod, api):
    api.put("namespaces", "shop", {"team": "retail"})
    api.put("ingresses", "shop/web")
    resources = [add_claim(api, prod, "shop"), prod.add_balancer("shop/web")]
    api.permitted.remove("ingresses")
    daemon = ekstagd.start(**settings())
    assert "list the Ingresses" in daemon.wait_for("sync.failed", code="Forbidden")["message"]
    wait_for_teams(resources, ["retail", None])
    api.permitted.add("ingresses")
    daemon.wait_for("sync.recovered")
    wait_for_teams(resources, ["retail", "retail"])
    assert len(daemon.events("sync.failed")) == 1


def test_a_cluster_that_hangs_gets_one_connection_and_holds_up_no_other(aws, ekstagd, prod, api, authority):
    dev = Workloads(aws.region(), "dev")
    other = ApiServer(aws, dev.cluster, authority)
    other.put("namespaces", "shop", {"team": "dev"})
    aws.inject(faults.hang(), when=lambda call: call.service == "kubernetes" and call.params["cluster"] == "prod")
    stuck, volume, group = prod.add_volume("shop"), add_claim(other, dev, "shop"), aws.add_nodegroup("prod", "web")
    ekstagd.start(clusters=["*"], **settings())
    wait_for_teams([volume], ["dev"])
    wait_for_tags(group, marked({"Team": "all", "Env": "prod"}))
    wait_until(lambda: any(call.outcome == "hang" for call in api.calls()), "the call that hangs")
    assert "Team" not in stuck.tags()
    assert sum(call.outcome == "hang" for call in api.calls()) == 1


def test_many_clusters_that_hang_hold_up_no_node_group(aws, ekstagd, authority):
    names = [f"private-{number}" for number in range(60)]
    api = ApiServer(aws, aws.add_cluster(names[0]), authority)
    for name in names:
        point_at(aws.add_cluster(name), api.url, authority.path)
    aws.inject(faults.hang(), when=lambda call: call.service == "kubernetes")
    groups = [aws.add_nodegroup("z", f"web-{number}") for number in range(3)]
    volume = Workloads(aws.region(), names[0]).add_volume("shop")
    ekstagd.start(clusters=["*"], refresh="1h", **settings())
    wait_until(lambda: all("Env" in group.asg.tags() for group in groups))

    # That comes only when the wait for Kubernetes is given up.
    assert "Env" not in volume.tags()


def test_a_kind_that_is_not_installed_is_empty(aws, ekstagd, prod, api):
    api.objects["nodeclaims"] = None
    nodes = prod.launch("spot")
    ekstagd.apply(**settings())
    assert teams(*nodes) == ["all"]
    api.objects["nodeclaims"] = {}
    for name in "a", "b":
        api.put("nodeclaims", name, {"team": "ml"})
    aws.page_size = 1
    aws.inject(faults.error("NotFound", status=404), when=lambda call: "continue" in call.params)
    nodes = prod.launch("spot", nodeclaim="b")
    ekstagd.apply(status=1, **settings())
    assert teams(*nodes) == [None]

    api.objects["namespaces"] = api.objects["nodeclaims"] = None
    assert [each["code"] for each in ekstagd.apply(status=1, **settings())["errors"]] == ["NotFound"]


@pytest.mark.parametrize("fault, times, team", [
    (faults.error("Expired", status=410), 1, "retail"), (faults.error("Expired", status=410), None, None),
    (faults.cut_off(), None, None), (faults.wrong_body("{}", content_type="application/json"), None, None),
    (faults.wrong_body(b" " * (8 * 1024 * 1024 + 1)), None, None)])
def test_half_a_list_is_no_list(aws, ekstagd, prod, api, fault, times, team):
    aws.page_size = 1
    for name in "a", "shop":
        api.put("namespaces", name, {"team": "retail"})
    volumes = [prod.add_volume("a"), prod.add_volume("shop")]
    aws.inject(fault, action="ListNamespaces", when=lambda call: "continue" in call.params, times=times)
    ekstagd.apply(status=0 if team else 1, **settings("namespace_label:team", "cluster_tag:team"))
    assert teams(*volumes) == [team] * 2


def test_a_large_list_comes_in_pages_and_packed(aws, ekstagd, prod, api):
    for number in range(1200):
        api.put("namespaces", f"team-{number:04}", {"team": f"t{number}"})
    volume = prod.add_volume("team-1199")
    ekstagd.apply(**settings("namespace_label:team"))
    assert teams(volume) == ["t1199"] and len(api.calls()) == 3


def test_only_the_clusters_own_authorities_are_trusted_and_only_there(aws, ekstagd, prod, api, authority, tmp_path):
    api.put("namespaces", "shop", {"team": "retail"})
    volume, stranger = prod.add_volume("shop"), make_certificate(tmp_path)
    dev = Workloads(aws.region(), "dev")
    point_at(dev.cluster, api.url, stranger.path)
    trusting = {"AWS_CA_BUNDLE": authority.path, "SSL_CERT_FILE": authority.path, "CURL_CA_BUNDLE": authority.path}
    daemon = ekstagd.start(env=trusting, clusters=["*"], **settings("namespace_label:team"))
    daemon.wait_for("sync.failed", cluster="dev", code="CertificateError")
    wait_for_teams([volume], ["retail"])
    wait_for_lists(api, count=5)
    assert not daemon.events("sync.recovered")

    # An authority that is withdrawn is not trusted for a connection that is open, and a second one may join it.
    point_at(prod.cluster, api.url, stranger.path)
    daemon.wait_for("sync.failed", cluster="prod", code="CertificateError")
    point_at(prod.cluster, api.url, stranger.path, authority.path)
    daemon.wait_for("sync.recovered", cluster="prod")


def test_the_token_goes_nowhere_else_and_is_never_logged(aws, ekstagd, prod, api, authority):
    elsewhere = ApiServer(aws, aws.add_cluster("dev"), authority)

    def redirect_and_echo(exchange):
        token = exchange.call.headers["authorization"]
        headers = {"Location": f"{elsewhere.url}/api/v1/namespaces", "x-amzn-RequestId": token}
        faults.wrong_body(json.dumps({"message": token, "code": token[:40]}), 307, headers=headers)(exchange)

    aws.inject(redirect_and_echo, action="ListNamespaces")
    session = aws.add_session(3600)
    result = ekstagd.run("apply", "-c", ekstagd.config(**settings("namespace_label:team")), "--log-level", "debug",
                         env=session.environment(), status=1)
    assert "HTTP status 307" in result.stderr and elsewhere.calls() == []
    assert "k8s-aws" not in result.stdout + result.stderr
    assert all("k8s-aws" not in str(call.headers) for call in aws.calls if call.service != "kubernetes")


def test_the_token_is_that_of_the_targets_role(aws, ekstagd, authority):
    account = "444455556666"
    role = aws.add_role("tagger", account)
    there = Workloads(aws.region(account, "us-east-2"), "prod")
    api = ApiServer(aws, there.cluster, authority)
    api.has_access_entry = lambda identity: identity.account == account and identity.token
    api.put("namespaces", "shop", {"team": "retail"})
    volume = there.add_volume("shop")
    ekstagd.apply(clusters=None, targets=[{"role_arn": role.arn, "regions": ["us-east-2"], "clusters": ["prod"]}],
                  **settings("namespace_label:team"))
    assert teams(volume) == ["retail"]


def test_labels_that_all_go_are_held_under_a_token_of_their_own(ekstagd, prod, api):
    for name in "a", "b":
        api.put("namespaces", name, {"team": name})
    first, second = ([prod.add_volume(name) for _ in range(12)] for name in "ab")
    chosen = settings("namespace_label:team")
    ekstagd.apply(**chosen)

    def token():
        return next(each["token"] for each in ekstagd.apply(status=1, **chosen)["warnings"] if each.get("token"))

    api.put("namespaces", "a")
    approved = token()
    assert teams(*first) == ["a"] * 12
    prod.add_volume("b")
    api.put("namespaces", "unused", {"team": "c"})
    assert token() == approved
    chosen["approve"] = [approved]
    ekstagd.apply(**chosen)
    api.put("namespaces", "b")
    assert token() != approved
    assert teams(*first, *second) == [None] * 12 + ["b"] * 12


def test_a_running_daemon_follows_a_new_label_freely_and_holds_a_lost_one(ekstagd, prod, api):
    api.put("namespaces", "shop", {"team": "retail"})
    volumes = [prod.add_volume("shop") for _ in range(12)]
    daemon = ekstagd.start(**settings("namespace_label:team", default="unallocated"))
    wait_for_teams(volumes, ["retail"] * 12)
    api.put("namespaces", "shop", {"team": "fintech"})
    wait_for_teams(volumes, ["fintech"] * 12)
    api.put("namespaces", "shop", {"Team": "fintech"})
    daemon.wait_for("removals.held")
    assert teams(*volumes) == ["fintech"] * 12
    api.put("namespaces", "shop", {"team": "fintech"})
    daemon.wait_for("removals.released")


def test_the_report_reads_no_cluster_and_says_where_the_value_comes_from(ekstagd, prod, api):
    prod.add_volume("shop")
    report = ekstagd.run("report", "-c", ekstagd.config(**settings()), "--require", "Team", "--output", "json").json()
    assert ["comes from Kubernetes" in each["remedy"] for each in report["gaps"]] == [True]


def test_the_report_does_not_blame_a_label_for_someone_elses_value(ekstagd, prod, api):
    prod.add_volume("shop").set_tags({"Team": "banana"})
    config = ekstagd.config(**settings(allowed=["retail"]))
    (gap,) = ekstagd.run("report", "-c", config, "--require", "Team", "--output", "json").json()["gaps"]
    assert gap["remedy"].startswith("Someone else has given Team a value that is not allowed")


@pytest.mark.parametrize("sources, rules, listed", [
    (CHAIN, RULES, ["namespaces", CLAIMS, "services", "ingresses", "nodeclaims"]),
    (["namespace_annotation:team"], RULES, ["namespaces"]),
    (["object_label:team"], [{"match": {"kind": "cluster"}, "running": ["snapshots"]}], [CLAIMS]),
    (CHAIN, RULES[1:2], ["nodeclaims"]),
    (CHAIN, [{"match": {"kind": "cluster"}, "running": ["log_groups"]}], []),
    (["namespace"], RULES, [])])
def test_the_printed_role_is_what_is_listed(ekstagd, prod, api, sources, rules, listed):
    chosen = dict(settings(*sources), groups=rules)
    printed = ekstagd.run("iam-policy", "-c", ekstagd.config(**chosen), "--output", "kubernetes",
                          status=0 if listed else 78).stdout
    assert [line.split("[")[1][:-1] for line in printed.splitlines() if "resources:" in line] == listed
    assert printed.count("verbs: [list]") == len(listed)
    prod.launch("spot")
    prod.cluster.launch("system")
    ekstagd.apply(**chosen)
    assert {call.path.rpartition("/")[2] for call in api.calls()} == set(listed)


@pytest.mark.parametrize("entry, rules, warning", [
    ({"from": ["object_label:team"]}, RULES, "can give"),
    ({"from": ["object_annotation:team"], "values": {"a": "b"}}, RULES, None),
    ({"from": ["object_label:team"], "allowed": ["a"]}, RULES, None),
    ({"from": ["namespace_label:team"]}, RULES, None),
    ({"from": ["namespace_label:team"]}, RULES[:2], "has no source here"),
    ({"from": ["object_label:team"], "allowed": ["a"]}, [], "has no source here")])
def test_check_config_warns(ekstagd, entry, rules, warning):
    defaults = {"running": ["instances"], "mapped_tags": {"Team": {**entry, "propagate_at_launch": True}}}
    result = ekstagd.run("check-config", "-c", ekstagd.config(defaults=defaults, groups=rules))
    assert warning in result.stderr if warning else result.stderr == ""
