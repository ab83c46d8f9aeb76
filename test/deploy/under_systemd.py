"""The package, installed by dpkg under a real systemd. `make test-systemd` runs this, in a network of its own."""

import hashlib
import json
import os
import re
import urllib.request

import pytest

from harness import LABEL, marked, wait_for_tags, wait_until
from harness.program import CHECKOUT
from machine import Machine
from names import NAME, RESOLV_CONF, name_server
from standin import StandIn, make_certificate

CONFIG = "/etc/ekstagd/ekstagd.yaml"
DROP_INS = "/etc/systemd/system/ekstagd.service.d"
SETTINGS = "clusters: [prod]\nregion: eu-west-1\ninterval: 200ms\nrefresh: 1s\ndefaults: {labels: true}\n"
SYNCED = marked({LABEL + "env": "test"})


def documented_drop_in(holding):
    blocks = re.findall(r"```ini\n(.*?)```", (CHECKOUT / "docs/systemd.md").read_text(), re.S)
    (block,) = (block for block in blocks if holding in block)
    return block


def credentials_file(identity):
    return f"[default]\naws_access_key_id = {identity.access_key}\naws_secret_access_key = {identity.secret_key}\n"


class Service:
    def __init__(self, machine):
        self.machine = machine

    def systemctl(self, verb, *flags, status=0):
        return self.machine.run("systemctl", verb, *flags, "ekstagd", status=status)

    def show(self, name):
        return self.systemctl("show", "--value", f"--property={name}")

    def drop_in(self, name, text):
        self.machine.write(f"{DROP_INS}/{name}.conf", text)
        self.machine.run("systemctl", "daemon-reload")

    def dpkg(self, *arguments):
        """Its database is empty, although /usr holds all that the package needs."""
        self.machine.run("dpkg", "--force-depends", *arguments)

    def wait_for(self, event):
        return wait_until(lambda: self.machine.journal(f"EKSTAGD_EVENT={event}"), event)[0]


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path, f"DNS:{NAME},IP:127.0.0.1")


@pytest.fixture
def aws(certificate):
    with name_server(), StandIn(certificate=certificate) as standin:
        yield standin
    assert standin.violations == []


@pytest.fixture
def group(aws):
    return aws.add_nodegroup("prod", "web", labels={"env": "test"}, tags={"team": "data"})


@pytest.fixture
def service(aws, certificate, tmp_path):
    """Installed and not started. It finds the stand-in by DNS, and trusts it through the system's CA bundle."""
    with Machine(tmp_path) as machine:
        service = Service(machine)
        machine.write("/etc/resolv.conf", RESOLV_CONF)
        machine.write("/etc/ssl/certs/ca-certificates.crt", certificate.path.read_text())
        machine.copy_in(os.environ["EKSTAGD_DEB"], "/root/ekstagd.deb")
        service.dpkg("--install", "/root/ekstagd.deb")
        machine.write(CONFIG, SETTINGS)
        machine.write("/etc/ekstagd/credentials", credentials_file(aws.identity), mode=0o600)
        service.drop_in("standin", "[Service]\nEnvironment=AWS_EC2_METADATA_DISABLED=true "
                                   f"AWS_ENDPOINT_URL={aws.url.replace('127.0.0.1', NAME)}\n")
        service.drop_in("credentials", documented_drop_in("LoadCredential"))
        yield service
        print(machine.run("journalctl"))


def test_it_tags_a_group_over_tls_as_a_dynamic_user(service, group):
    assert (service.show("ActiveState"), service.show("UnitFileState")) == ("inactive", "disabled")
    service.systemctl("enable", "--now")
    wait_for_tags(group, SYNCED)
    wait_until(lambda: "1 synced" in service.show("StatusText"), "the status line")

    status = service.machine.run("cat", f"/proc/{service.show('MainPID')}/status")
    assert 61184 <= int(re.search(r"Uid:\t(\d+)", status)[1]) <= 65519
    assert {"CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} <= set(status.splitlines())

    service.systemctl("stop")
    assert (service.show("Result"), service.show("ExecMainStatus")) == ("success", "0")
    service.wait_for("daemon.stopped")


def test_events_reach_the_journal_as_fields(service, group):
    service.systemctl("start")
    wait_for_tags(group, SYNCED)
    group.asg.set_tags({LABEL + "env": "changed"})
    entry = service.wait_for("drift.detected")
    expected = {"EKSTAGD_CLUSTER": "prod", "EKSTAGD_GROUP": "web", "EKSTAGD_KEY": LABEL + "env", "PRIORITY": "4",
                "EKSTAGD_REASON": "tampered", "_SYSTEMD_UNIT": "ekstagd.service"}
    assert expected.items() <= entry.items()
    message_id = hashlib.sha256(b"ekstagd:drift.detected").hexdigest()[:32]
    assert service.machine.journal(f"MESSAGE_ID={message_id}")[0]["__CURSOR"] == entry["__CURSOR"]


def test_changes_are_undone_from_the_journal(service, group, ekstagd):
    group.asg.set_tags({"cost": "two\nlines"}, propagate_at_launch=True)
    resources = [group.asg, *group.asg.launch(2)]
    start = [resource.tags() for resource in resources]
    service.machine.write(CONFIG, SETTINGS.replace("labels: true", "on_conflict: overwrite, running: [instances], "
                                                   "extra_tags: {cost: {value: '', propagate_at_launch: true}}"))
    service.systemctl("start")
    wait_until(lambda: service.machine.journal("EKSTAGD_EVENT=tag.updated", "EKSTAGD_TYPE=auto_scaling_groups"))
    service.systemctl("stop")
    log = ekstagd.write("ekstagd.log", service.machine.run("journalctl", "-u", "ekstagd", "-o", "json", "--all"))
    ekstagd.run("undo", "--cluster", "prod", "--from", log, "--since", "1h")
    assert [resource.tags() for resource in resources] == start


def test_reload_takes_a_good_file_and_fails_on_a_bad_one(service, group):
    service.systemctl("start")
    pid = service.show("MainPID")
    service.systemctl("reload")
    service.wait_for("config.reloaded")  # The file is as it was, so only the signal can have caused this.

    service.machine.write(CONFIG, SETTINGS.replace("labels", "lables"))
    service.systemctl("reload", status=1)
    service.machine.write(CONFIG, SETTINGS.replace("labels", "tags"))
    service.systemctl("reload")
    wait_for_tags(group, marked({"team": "data"}))
    wait_until(lambda: service.show("ActiveState") == "active", "the reload to end")
    assert service.show("MainPID") == pid


def test_it_is_ready_without_aws_or_credentials(service):
    service.drop_in("credentials", "")
    service.systemctl("start")
    service.wait_for("sync.failed")
    assert (service.show("ActiveState"), service.show("NRestarts")) == ("active", "0")


def test_the_watchdog_is_fed_and_a_hung_daemon_is_replaced(service, group):
    service.drop_in("hurry", "[Service]\nWatchdogSec=4s\nRestartSec=0\n")
    service.systemctl("start")
    pid, started = service.show("MainPID"), int(service.show("ExecMainStartTimestampMonotonic"))
    wait_until(lambda: int(service.show("WatchdogTimestampMonotonic")) > started + 5e6, "pings past the limit")
    assert service.show("MainPID") == pid

    service.systemctl("kill", "--signal=STOP")
    wait_until(lambda: service.machine.journal("UNIT_RESULT=watchdog"), "the watchdog")
    group.update(labels={"env": "later"})
    wait_for_tags(group, marked({LABEL + "env": "later"}))
    assert service.show("NRestarts") == "1"


def test_a_bad_configuration_causes_no_restart(service):
    service.machine.write(CONFIG, SETTINGS.replace("labels", "lables"))
    service.systemctl("start", status=1)
    # A unit that is to be restarted is "activating" instead.
    assert (service.show("ActiveState"), service.show("ExecMainStatus")) == ("failed", "78")
    wait_until(lambda: f"{CONFIG}:5:" in service.machine.run("journalctl", "--identifier=ekstagd"), "the reason")


def test_a_group_lets_it_read_a_token_that_rotates(aws, service, group):
    role = aws.add_role("ekstagd", web_token="first", lifetime=3)
    service.machine.write("/etc/group", "root:x:0:\naws-token:x:900:\n")
    service.machine.write("/var/lib/aws/token", "first", mode=0o640)
    service.machine.run("chgrp", "aws-token", "/var/lib/aws/token")
    service.drop_in("credentials", documented_drop_in("SupplementaryGroups"))
    service.systemctl("start")
    wait_for_tags(group, SYNCED)

    role.web_token = "second"
    service.machine.write("/var/lib/aws/token", "second", mode=0o640)
    sessions = len(role.sessions)
    wait_until(lambda: len(role.sessions) > sessions + 1, "sessions from the new token")


def test_credential_process_and_listen_work_in_the_sandbox(aws, service, group):
    keys = json.dumps({"Version": 1, "AccessKeyId": aws.identity.access_key,
                       "SecretAccessKey": aws.identity.secret_key})
    service.machine.write("/opt/helper", f"#!/bin/sh\necho '{keys}'\n", mode=0o755)
    service.machine.write("/etc/ekstagd/credentials", "[default]\ncredential_process = /opt/helper\n", mode=0o600)
    service.machine.write(CONFIG, SETTINGS + "listen: 127.0.0.1:9464\n")
    service.systemctl("start")
    wait_for_tags(group, SYNCED)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open("http://127.0.0.1:9464/metrics") as reply:
        assert b"ekstagd_last_success_timestamp_seconds" in reply.read()


def test_an_upgrade_restarts_it_and_removal_stops_it(service, group):
    service.systemctl("enable", "--now")
    pid = service.show("MainPID")
    service.dpkg("--install", "/root/ekstagd.deb")
    assert service.show("MainPID") not in (pid, "0")
    wait_for_tags(group, SYNCED)

    service.dpkg("--purge", "ekstagd")
    assert (service.show("ActiveState"), service.show("LoadState")) == ("inactive", "not-found")
    assert service.machine.run("find", "/etc/systemd", "-name", "ekstagd.service") == ""
