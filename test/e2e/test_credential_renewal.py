"""Credentials that rotate and expire under a running daemon, and clocks that are wrong."""

import os
import threading
import time

import pytest

from harness import LABEL, added_tags, credentials, marked, wait_for_passes, wait_for_tags, wait_until
from harness.credentials import SOURCES, keys_of, write_profiles
from standin import faults

LABELS = {"labels": True}
SYNCED = marked({LABEL + "env": "test"})


@pytest.fixture(autouse=True)
def group(aws, ekstagd):
    credentials.drop_keys(ekstagd)
    return aws.add_nodegroup("prod", "web", labels={"env": "test"})


def assert_repairs(group):
    group.asg.delete_tags(LABEL + "env")
    wait_for_tags(group, SYNCED)


@pytest.mark.parametrize("set_up", SOURCES)
def test_sessions_of_seconds_are_renewed_and_never_logged(aws, ekstagd, group, set_up):
    source = set_up(aws, ekstagd)
    source.issuer.lifetime = 2
    tokens = [source.rotate()] if source.rotate else []
    started = time.monotonic()
    daemon = ekstagd.start("--log-level", "debug", defaults=LABELS)
    wait_for_tags(group, SYNCED)
    tokens += [source.rotate()] if source.rotate else []

    last_before = source.issuer.sessions[-1]
    wait_until(lambda: aws.now() > last_before.expires, "the session to expire")
    assert_repairs(group)
    daemon.stop()
    assert len(source.issuer.sessions) <= time.monotonic() - started + 1, "at most one fetch a second"

    tokens += [aws.identity.secret_key, aws.services["container"].token, *aws.services["metadata"].tokens]
    tokens += [part for session in source.issuer.sessions for part in (session.secret_key, session.token)]
    assert daemon.events("credentials.fetched")
    assert [token for token in tokens if token and token[:24] in daemon.log()] == []


def test_renewal_comes_ahead_of_expiry_and_holds_up_no_call(aws, ekstagd, group):
    def stall(_):
        before = len(aws.calls)
        time.sleep(0.5)
        meanwhile.extend(call.action for call in aws.calls[before:] if call.outcome == "ok")

    source = credentials.irsa(aws, ekstagd)
    source.issuer.lifetime = 3
    meanwhile = []
    aws.inject(faults.before(stall), action=source.action, nth=2)
    ekstagd.start(defaults=LABELS)
    wait_until(lambda: "DescribeAutoScalingGroups" in meanwhile, "a listing in the middle of a fetch")
    assert source.action not in meanwhile


def test_a_session_that_ends_early_is_replaced_within_the_call(aws, ekstagd, group):
    source = credentials.pod_identity(aws, ekstagd)
    aws.inject(faults.before(lambda _: source.expire()), action="ListNodegroups", times=1)
    ekstagd.apply(defaults=LABELS)
    assert added_tags(group) == SYNCED
    assert len(source.issuer.sessions) == 2


def test_rotated_keys_in_a_profile_are_read_again(aws, ekstagd, group):
    old, new = aws.add_session(3600), aws.add_session(3600)
    write_profiles(ekstagd, credentials=f"[default]\n{keys_of(old)}")
    ekstagd.start(defaults=LABELS)
    wait_for_tags(group, SYNCED)
    write_profiles(ekstagd, credentials=f"[default]\n{keys_of(new)}")
    old.expires = 0
    assert_repairs(group)
    assert aws.writes()[-1].identity is new


def test_key_variables_that_expire_are_reported_and_the_daemon_stays(aws, ekstagd, group):
    session = aws.add_session(3600)
    daemon = ekstagd.start(defaults=LABELS, env=session.environment())
    wait_for_tags(group, SYNCED)
    session.expires = 0
    assert daemon.wait_for("sync.failed")["code"].startswith("ExpiredToken")


def test_the_daemon_waits_for_a_source_that_is_broken_at_first(aws, ekstagd, group):
    source = credentials.irsa(aws, ekstagd)
    node = credentials.instance(aws, ekstagd)
    (ekstagd.directory / "token").unlink()
    daemon = ekstagd.start(defaults=LABELS)
    assert "cannot read" in daemon.wait_for("sync.failed")["message"]
    source.rotate()
    wait_for_tags(group, SYNCED)
    daemon.wait_for("sync.recovered")
    assert node.issuer.sessions == []


def test_a_write_does_not_grow_stale_waiting_for_credentials(aws, ekstagd, group):
    def outlive_the_session(_):
        described.set()
        time.sleep(source.issuer.lifetime + 0.5)

    source = credentials.process(aws, ekstagd)
    source.issuer.lifetime = 1
    described, release = threading.Event(), threading.Event()
    aws.inject(faults.before(outlive_the_session), action="DescribeNodegroup")
    aws.inject(faults.before(lambda _: release.wait()), action=source.action, when=lambda _: described.is_set())
    daemon = ekstagd.start(defaults=LABELS, interval="1h", refresh="1h")
    try:
        assert "not sent" in daemon.wait_for("sync.failed")["message"]
        assert aws.writes() == []
    finally:
        release.set()


def test_a_process_that_hangs_blocks_nothing_and_ends_with_the_daemon(ekstagd):
    write_profiles(ekstagd, "[default]\ncredential_process = sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600'")
    daemon = ekstagd.start(defaults=LABELS)
    pid_file = ekstagd.directory / "pid"
    wait_until(pid_file.exists, "the process to start")
    ekstagd.config(defaults=LABELS, interval="200ms")
    daemon.reload()
    daemon.wait_for("config.reloaded")
    daemon.stop()
    assert not os.path.exists(f"/proc/{pid_file.read_text().strip()}")


@pytest.mark.parametrize("hours", [-3, 3])
@pytest.mark.parametrize("set_up", [credentials.role_from_profile, credentials.instance])
def test_a_wrong_clock_is_corrected_from_the_reply(aws, ekstagd, group, set_up, hours):
    source = set_up(aws, ekstagd)
    aws.clock_offset = hours * 3600
    ekstagd.apply(defaults=LABELS)
    assert added_tags(group) == SYNCED
    assert any(call.outcome != "ok" for call in aws.calls)
    assert [call.outcome for call in aws.writes()] == ["ok"]
    assert len(source.issuer.sessions) <= 2


def test_a_clock_that_jumps_there_and_back_costs_no_error(aws, ekstagd, group):
    daemon = ekstagd.start(defaults=LABELS, env=aws.identity.environment())
    for aws.clock_offset in (0, 86400, 0):
        # A listing counts when it arrives, even to be refused. No clock may move again before it has been learnt.
        wait_for_passes(aws)
        group.update(labels={"env": str(aws.clock_offset)})
        wait_for_tags(group, marked({LABEL + "env": str(aws.clock_offset)}))
    assert daemon.events("sync.failed") == []
