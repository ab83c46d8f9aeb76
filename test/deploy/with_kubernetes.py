"""The labels of docs/cost.md and their example, against a real kube-apiserver. `make test-kubernetes` runs this."""

import json

import pytest

from harness import wait_until
from harness.billed import values_of
from harness.program import CHECKOUT, LIFTED_RATE_LIMIT
from standin.workloads import Workloads

from control_plane import ControlPlane

EXAMPLE = CHECKOUT / "conf/examples/namespace-labels.yaml"
NAMESPACES = "/api/v1/namespaces"
NODECLAIMS = "/apis/karpenter.sh/v1/nodeclaims"
KINDS = {("", "namespaces"), ("", "persistentvolumeclaims"), ("", "services"), ("networking.k8s.io", "ingresses"),
         ("karpenter.sh", "nodeclaims")}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
SERVICE = {"type": "LoadBalancer", "ports": [{"port": 80}]}
INGRESS = {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}


@pytest.fixture
def prod(aws):
    workloads = Workloads(aws.region(), "prod")
    # The last source, so it shows where one before it was wrongly passed over.
    workloads.cluster.update(tags={"team": "platform"})
    return workloads


@pytest.fixture
def bare(aws, prod, tmp_path_factory):
    """A cluster that knows nothing of ekstagd."""
    with ControlPlane(aws, prod.cluster, tmp_path_factory.mktemp("cluster")) as plane:
        plane.start()
        yield plane


@pytest.fixture
def kube(aws, ekstagd, bare):
    bare.access_entries.append(aws.identity)
    apply_role(ekstagd, bare)
    return bare


def apply_role(ekstagd, kube):
    kube.apply_rbac(ekstagd.run("iam-policy", "-c", EXAMPLE, "--output", "kubernetes").stdout)


def apply_example(ekstagd, status=0):
    return ekstagd.run("apply", "-c", EXAMPLE, "--output", "json", status=status).json()


def teams(*resources):
    return values_of("Team", *resources)


def install_nodeclaims(kube):
    kube.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "nodeclaims.karpenter.sh", spec={
        "group": "karpenter.sh", "scope": "Cluster", "names": {"kind": "NodeClaim", "plural": "nodeclaims"},
        "versions": [{"name": "v1", "served": True, "storage": True,
                      "schema": {"openAPIV3Schema": {"type": "object"}}}]})
    wait_until(lambda: kube.request("GET", NODECLAIMS)[0] == 200, "NodeClaims to be served")


def add_claim(kube, prod, namespace, name="data", labels=None):
    kube.create(f"{NAMESPACES}/{namespace}/persistentvolumeclaims", name, labels, spec=CLAIM)
    return prod.add_volume(namespace, claim=name)


def add_shop(kube, prod):
    kube.create(NAMESPACES, "shop", {"team": "fintech"})
    return add_claim(kube, prod, "shop")


def test_a_label_arrives_and_a_change_follows_the_next_list(ekstagd, prod, kube):
    volume = add_shop(kube, prod)
    kube.create(f"{NAMESPACES}/shop/services", "web", spec=SERVICE)
    kube.create("/apis/networking.k8s.io/v1/namespaces/shop/ingresses", "web", spec=INGRESS)
    of_shop = [volume, prod.add_snapshot(volume), prod.add_balancer("shop/web"), prod.add_classic_balancer("shop/web")]
    of_shop.append(add_claim(kube, prod, "shop", "outranked", {"team": "ml"}))
    kube.create(NAMESPACES, "unlabelled")
    own = add_claim(kube, prod, "unlabelled", "own", {"team": "ml"})
    install_nodeclaims(kube)
    kube.create(NODECLAIMS, "spot-a", {"team": "ml"}, apiVersion="karpenter.sh/v1", kind="NodeClaim")
    [node] = prod.launch("spot", nodeclaim="spot-a")

    def wait_for_team(resources, team):
        wait_until(lambda: all(each.tags().get("Team") == team for each in resources),
                   lambda: f"{team}; found {teams(*resources)}")

    # Long enough that the writes which one list causes are over before the next.
    clocks = f"interval: 1s\nrefresh: 5s\nrate_limit: {json.dumps(LIFTED_RATE_LIMIT)}\n"
    daemon = ekstagd.spawn("run", "-c", ekstagd.write("fast.yaml", EXAMPLE.read_text() + clocks),
                           "--log-format", "json")
    wait_for_team(of_shop, "fintech")
    wait_for_team([own, node, node.volume], "ml")

    for collection, name, resources, team in [
            (NAMESPACES, "shop", of_shop, "ml"), (NODECLAIMS, "spot-a", [node, node.volume], "fintech"),
            (f"{NAMESPACES}/unlabelled/persistentvolumeclaims", "own", [own], "fintech")]:
        kind = collection.rpartition("/")[2]
        kube.label(f"{collection}/{name}", {"team": team})
        before = len(kube.lists(kind))
        wait_for_team(resources, team)
        assert before > 0 and len(kube.lists(kind)) <= before + 1
    assert not daemon.events("sync.failed") and not daemon.events(new="platform")


def test_no_access_entry_is_unauthorized(aws, ekstagd, prod, bare):
    apply_role(ekstagd, bare)
    volume = add_shop(bare, prod)
    [error] = apply_example(ekstagd, status=1)["errors"]
    assert error["code"] == "Unauthorized" and "access entry" in error["message"]
    assert bare.tokens and teams(volume) == [None]
    bare.access_entries.append(aws.identity)
    apply_example(ekstagd)
    assert teams(volume) == ["fintech"]


def test_no_role_is_forbidden(aws, ekstagd, prod, bare):
    bare.access_entries.append(aws.identity)
    volume = add_shop(bare, prod)
    errors = apply_example(ekstagd, status=1)["errors"]
    assert {each["code"] for each in errors} == {"Forbidden"} and all("RBAC" in each["message"] for each in errors)
    assert teams(volume) == [None]
    apply_role(ekstagd, bare)
    apply_example(ekstagd)
    assert teams(volume) == ["fintech"]


def test_a_kind_that_is_not_installed_is_empty(ekstagd, prod, kube):
    nodes = prod.launch("spot")
    assert kube.request("GET", NODECLAIMS)[0] == 404
    assert apply_example(ekstagd)["errors"] == []
    assert kube.lists("nodeclaims") and teams(*nodes) == ["platform"]


def test_many_namespaces_come_in_pages(ekstagd, prod, kube):
    names = [f"team-{number:04}" for number in range(1100)]
    for name in names:
        kube.create(NAMESPACES, name, {"team": "ml"})
    volumes = [add_claim(kube, prod, name) for name in names[::99]]
    apply_example(ekstagd)
    assert teams(*volumes) == ["ml"] * len(volumes)
    assert ["continue=" in uri for uri in kube.lists("namespaces")] == [False, True, True]


def test_the_role_can_only_list_those_kinds(ekstagd, prod, kube):
    add_shop(kube, prod)
    apply_example(ekstagd)
    token = kube.tokens[-1]
    rules = kube.call("POST", "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", {"spec": {"namespace": "shop"}},
                      token=token)["status"]
    granted = {(verb, group, resource) for rule in rules["resourceRules"] for verb in rule["verbs"]
               for group in rule["apiGroups"] for resource in rule["resources"]
               if not resource.startswith("selfsubject")}  # Anyone who is signed in may ask about themselves.
    assert not rules["incomplete"] and granted == {("list", *kind) for kind in KINDS}

    assert kube.request("GET", NAMESPACES, token=token)[0] == 200
    for method, path in [("GET", f"{NAMESPACES}/shop"), ("GET", f"{NAMESPACES}?watch=true"), ("POST", NAMESPACES),
                         ("PATCH", f"{NAMESPACES}/shop"), ("DELETE", f"{NAMESPACES}/shop"),
                         *(("GET", f"/api/v1/{kind}") for kind in ("secrets", "configmaps", "pods", "nodes"))]:
        assert kube.request(method, path, token=token)[0] == 403, f"{method} {path}"
