"""On the wire: the cost of a pass, paging, connections, endpoints, credentials and TLS."""

import time
from collections import Counter

import pytest

from harness import LABEL, added_tags, marked, wait_for_passes
from standin import StandIn, faults, make_certificate

LABELS = {"labels": True}
EXPECTED = marked({LABEL + "env": "test"})


def add_group(aws, name="web", cluster="prod"):
    return aws.add_nodegroup(cluster, name, labels={"env": "test"})


def test_a_pass_makes_no_more_calls_than_it_must(aws, ekstagd):
    aws.region().add_fleet("prod", 150)
    aws.region().add_fleet("staging", 60)
    assert len(ekstagd.plan(clusters=["prod", "staging"], defaults=LABELS)["changes"]) == 210 * 3
    assert Counter(call.action for call in aws.calls) == {
        "ListNodegroups": 3, "DescribeNodegroup": 210, "DescribeAutoScalingGroups": 3}
    assert {call.params["IncludeInstances"] for call in aws.calls_to("DescribeAutoScalingGroups")} == {"false"}
    assert len({call.connection for call in aws.calls}) < len(aws.calls) / 4


def test_every_listing_is_read_to_its_last_page(aws, ekstagd):
    groups = [add_group(aws, name, cluster) for cluster in ("one", "two", "three") for name in "abc"]
    aws.page_size = 2
    ekstagd.apply(clusters=["*"], defaults=LABELS)
    assert [added_tags(group) for group in groups] == [EXPECTED] * 9
    assert len(aws.calls_to("ListClusters")) == 2


def test_an_empty_page_is_not_the_end(aws, ekstagd):
    group = add_group(aws)
    aws.inject(faults.wrong_body('{"nodegroups": [], "nextToken": "+/AAAA="}', content_type="application/json"),
               action="ListNodegroups", times=1)
    ekstagd.apply(defaults=LABELS)
    assert added_tags(group) == EXPECTED
    assert aws.calls_to("ListNodegroups")[1].params["nextToken"] == "+/AAAA="


def test_a_reply_may_arrive_in_small_pieces(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web", tags={"é" * 20: "<&>" * 20})
    group.asg.set_tags(marked({"é" * 20: "<&>" * 20}))
    aws.inject(faults.trickle(chunk=13))
    assert ekstagd.plan(defaults={"tags": True}) == {"version": 1, "changes": [], "skipped": [], "errors": []}


def test_writes_go_one_at_a_time_and_one_group_a_call(aws, ekstagd):
    aws.region().add_fleet("prod", 6)
    aws.latency = 0.02
    ekstagd.apply(defaults=LABELS)
    writes = aws.writes()
    assert len(writes) == 6
    assert all(earlier.answered <= later.time for earlier, later in zip(writes, writes[1:]))


def test_the_rate_limit_holds_calls_back(aws, ekstagd):
    aws.region().add_fleet("prod", 39)
    rate, burst = 0.1, 1
    started = time.monotonic()
    ekstagd.start(defaults=LABELS, rate_limit={"eks": rate, "autoscaling": 1000})
    wait_for_passes(aws, 10)
    # However slow the machine, the deadline leaves this far below the 40 calls that are waiting.
    assert 1 <= sum(call.service == "eks" for call in aws.calls) <= burst + rate * (time.monotonic() - started)


def test_each_service_may_have_its_own_endpoint(aws, ekstagd):
    group = add_group(aws)
    with StandIn() as general:
        ekstagd.apply(defaults=LABELS, env={"AWS_ENDPOINT_URL": general.url, "AWS_ENDPOINT_URL_EKS": aws.url + "/",
                                            "AWS_ENDPOINT_URL_AUTO_SCALING": aws.url})
    assert general.calls == []
    assert added_tags(group) == EXPECTED


def test_a_redirect_is_not_followed(aws, ekstagd):
    add_group(aws)
    with StandIn() as elsewhere:
        aws.inject(faults.wrong_body("", status=307, headers={"Location": elsewhere.url + "/clusters"}))
        assert ekstagd.plan(defaults=LABELS, status=1)["errors"]
    assert (elsewhere.calls, elsewhere.violations) == ([], [])


def test_a_session_token_is_signed_and_no_secret_is_logged(aws, ekstagd):
    group = add_group(aws)
    identity = aws.add_identity(token="session+/=" * 300)
    aws.inject(faults.error("ServerException"), action="DescribeNodegroup", times=1)
    result = ekstagd.run("apply", "-c", ekstagd.config(defaults=LABELS), "--log-level", "debug",
                         env=identity.environment())
    assert added_tags(group) == EXPECTED
    assert not any(secret in result.stdout + result.stderr for secret in (identity.secret_key, "session+/="))


def test_an_expired_token_is_reported(aws, ekstagd):
    add_group(aws)
    identity = aws.add_identity(token="token", expires=0)
    report = ekstagd.apply(defaults=LABELS, env=identity.environment(), status=1)
    assert report["errors"][0]["code"].startswith("ExpiredToken")


def test_tls_with_a_trusted_certificate(ekstagd, tmp_path):
    with StandIn(certificate=make_certificate(tmp_path)) as secure:
        group = add_group(secure)
        ekstagd.apply(defaults=LABELS, env=secure.environment())
    assert secure.violations == []
    assert added_tags(group) == EXPECTED


@pytest.mark.parametrize("flaw", ["no bundle", "another bundle", "another name"])
def test_tls_refuses_a_certificate_that_does_not_verify(ekstagd, tmp_path, flaw):
    certificate = make_certificate(tmp_path, "DNS:other.example" if flaw == "another name" else "IP:127.0.0.1")
    bundles = {"no bundle": None, "another bundle": make_certificate(tmp_path).path, "another name": certificate.path}
    with StandIn(certificate=certificate) as secure:
        add_group(secure)
        report = ekstagd.apply(defaults=LABELS, env={**secure.environment(), "AWS_CA_BUNDLE": bundles[flaw]}, status=1)
    assert "certificate" in report["errors"][0]["message"]
    assert secure.calls == []
