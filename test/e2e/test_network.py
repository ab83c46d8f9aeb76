"""Proxies, endpoints named in a profile, and a resolver that hangs."""

import base64
import os
import subprocess

import pytest

from harness import LABEL, added_tags, credentials, marked, sanitizers, wait_until
from harness.program import CHECKOUT
from standin import StandIn, make_certificate
from standin.tunnel import Tunnel

LABELS = {"labels": True}
SYNCED = marked({LABEL + "env": "test"})


def add_group(aws):
    return aws.add_nodegroup("prod", "web", labels={"env": "test"})


def test_tls_goes_through_the_proxy_unless_no_proxy_says_otherwise(ekstagd, tmp_path):
    with StandIn(certificate=make_certificate(tmp_path)) as secure, Tunnel(secure) as proxy:
        group = add_group(secure)
        env = {**secure.environment(), "HTTPS_PROXY": f"http://me:hunter2@{proxy.address}"}
        ekstagd.plan(defaults=LABELS, env={**env, "NO_PROXY": "other.example,127.0.0.1"})
        assert proxy.requests == []
        ekstagd.apply(defaults=LABELS, env=env)
    assert added_tags(group) == SYNCED
    assert {(call.path, call.headers["proxy-authorization"]) for call in proxy.requests} == {
        (secure.url.removeprefix("https://"), "Basic " + base64.b64encode(b"me:hunter2").decode())}


@pytest.mark.parametrize("set_up", [credentials.pod_identity, credentials.instance])
@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_local_credentials_never_go_through_a_proxy(aws, ekstagd, set_up, variable):
    add_group(aws)
    credentials.drop_keys(ekstagd)
    set_up(aws, ekstagd)
    ekstagd.plan(defaults=LABELS, env={variable: aws.url})
    assert {call.service for call in aws.calls if call.proxied} == {"eks", "autoscaling"}
    assert {call.service for call in aws.calls if not call.proxied} in ({"container"}, {"metadata"})


@pytest.mark.parametrize("url", ["htp://me:hunter2@127.0.0.1:1", "http://me:hunter2/@127.0.0.1:1"])
def test_the_password_of_a_mistyped_proxy_is_not_logged(aws, ekstagd, url):
    result = ekstagd.run("plan", "--cluster", "prod", "--log-level", "debug", env={"http_proxy": url}, status=1)
    said = result.stdout + result.stderr
    assert "proxy variable" in said and "hunter2" not in said


def test_a_profile_may_name_the_endpoints_and_the_bundle(ekstagd, tmp_path):
    certificate = make_certificate(tmp_path)
    with StandIn(certificate=certificate) as secure, StandIn() as general:
        group = add_group(secure)
        credentials.write_profiles(ekstagd, f"[default]\nca_bundle = {certificate.path}\nendpoint_url = {general.url}\n"
                                            f"services = ours\n[services ours]\neks =\n  endpoint_url = {secure.url}\n"
                                            f"auto_scaling =\n  endpoint_url = {secure.url}/a%20b\n")
        ekstagd.apply(defaults=LABELS, env={**secure.identity.environment(), "AWS_ENDPOINT_URL": None,
                                            # Should the profile go unread, nothing leaves this machine.
                                            "HTTPS_PROXY": general.url, "NO_PROXY": "127.0.0.1"})
    assert (general.calls, general.violations, secure.violations) == ([], [], [])
    assert added_tags(group) == SYNCED
    assert secure.writes()[0].path == "/a%20b"


@pytest.fixture
def hanging_resolver(tmp_path):
    """The environment for it. The host's first label is too long for DNS, so no real resolver would send it either."""
    library = tmp_path / "hanging_lookup.so"
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "-o", library,
                    CHECKOUT / "test/preload/hanging_lookup.c"], check=True)
    return {"LD_PRELOAD": library, "AWS_ENDPOINT_URL": f"http://{'a' * 70}.invalid",
            "ASAN_OPTIONS": sanitizers.ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def test_a_lookup_that_never_ends_does_not_hold_up_a_stop(ekstagd, hanging_resolver):
    daemon = ekstagd.start(defaults=LABELS, env=hanging_resolver)
    wait_until((ekstagd.directory / "lookups").exists, "a lookup")
    daemon.stop()


def test_a_lookup_that_outlives_its_request_does_no_harm(ekstagd, hanging_resolver):
    daemon = ekstagd.start("--log-level", "debug", defaults=LABELS, env=hanging_resolver)
    assert "Resolving timed out" in daemon.wait_for("aws.retry")["message"]
    ekstagd.write("resolver-wakes", "")
    assert "Could not resolve" in daemon.wait_for("sync.failed")["message"]
    daemon.stop()
