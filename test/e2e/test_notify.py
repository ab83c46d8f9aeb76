"""What systemd is told, as heard on a notification socket of the test's own."""

import socket
import time
import uuid

import pytest

from harness import wait_for_passes, wait_until
from harness.waiting import DEADLINE
from standin import faults

TAGS = {"tags": True}


class Manager:
    """The listening end. Its address is abstract, since a temporary path can be too long for a socket."""

    def __init__(self):
        name = f"ekstagd-test-{uuid.uuid4()}"
        self.env = {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": 100_000}
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind("\0" + name)
        self.socket.settimeout(DEADLINE)
        self.heard = []

    def next(self):
        self.heard.append(dict(line.split("=", 1) for line in self.socket.recv(4096).decode().splitlines()))
        return self.heard[-1]

    def expect(self, **fields):
        """Skip to the next notification that has these fields."""
        wait_until(lambda: self.next().items() >= fields.items(), lambda: f"{fields}; heard {self.heard}")
        return self.heard[-1]

    def drain(self):
        self.socket.setblocking(False)
        with pytest.raises(BlockingIOError):
            while True:
                self.next()
        self.socket.settimeout(DEADLINE)


@pytest.fixture
def manager():
    listening = Manager()
    with listening.socket:
        yield listening


@pytest.fixture(autouse=True)
def group(aws):
    return aws.add_nodegroup("prod", "web", tags={"team": "data"})


def test_ready_and_the_watchdog_do_not_wait_for_aws(aws, ekstagd, manager):
    aws.inject(faults.hang())
    ekstagd.start(defaults=TAGS, env=manager.env)
    assert manager.next() == {"READY": "1", "STATUS": "0 groups"}
    assert [manager.next() for _ in range(3)] == [{"WATCHDOG": "1"}] * 3


def test_a_bad_configuration_is_never_ready(ekstagd, manager):
    ekstagd.run("run", "--config", ekstagd.config(defaults={"lables": True}), env=manager.env, status=78)
    manager.drain()
    assert manager.heard == []


def test_the_status_counts_groups_by_state(aws, ekstagd, manager):
    aws.add_nodegroup("prod", "new", asg_count=0)
    ekstagd.start("--dry-run", defaults=TAGS, env=manager.env)
    manager.expect(STATUS="Dry run; 2 groups: 1 pending, 1 drifted")


def test_the_status_tells_of_an_outage_and_of_its_end(aws, ekstagd, manager):
    rule = aws.inject(faults.error("AccessDenied"))
    ekstagd.start(defaults=TAGS, env=manager.env)
    manager.expect(STATUS="0 groups; reading from AWS fails, see the log")
    rule.clear()
    manager.expect(STATUS="1 group: 1 synced")


def test_a_reload_ends_in_ready_whether_taken_or_rejected(ekstagd, manager):
    daemon = ekstagd.start(defaults=TAGS, env=manager.env)
    manager.expect(STATUS="1 group: 1 synced")
    for defaults, rejected in ({"lables": True}, True), (TAGS, False):
        before = time.monotonic()
        ekstagd.config(defaults=defaults)
        daemon.reload()
        assert before <= int(manager.expect(RELOADING="1")["MONOTONIC_USEC"]) / 1e6 <= time.monotonic()
        ready = manager.next()
        assert (ready["READY"], "the last reload was rejected" in ready["STATUS"]) == ("1", rejected)


def test_a_reload_without_a_file_ends_in_ready(ekstagd, manager):
    daemon = ekstagd.spawn("run", "--cluster", "prod", "--propagate", "tags", env=manager.env)
    manager.expect(READY="1")
    daemon.reload()
    manager.expect(RELOADING="1")
    assert manager.next()["READY"] == "1"


@pytest.mark.parametrize("env", [{"WATCHDOG_USEC": None}, {"WATCHDOG_PID": 1}], ids=["none", "another's"])
def test_a_watchdog_that_is_not_ours_is_not_fed_and_stopping_comes_last(aws, ekstagd, manager, env):
    daemon = ekstagd.start(defaults=TAGS, env={**manager.env, **env})
    manager.expect(STATUS="1 group: 1 synced")
    daemon.stop()
    manager.drain()
    assert manager.heard[-1] == {"STOPPING": "1"}
    assert not any("WATCHDOG" in notification for notification in manager.heard)


def test_a_manager_that_has_gone_costs_nothing(aws, ekstagd, manager):
    manager.socket.close()
    ekstagd.start(defaults=TAGS, env=manager.env).wait_for("tag.added")
    wait_for_passes(aws)
