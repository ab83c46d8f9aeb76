"""Credentials that have been replaced are nowhere in the daemon's heap, not even in a library's freed buffer."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from harness import LABEL, credentials, marked, wait_for_tags
from standin import StandIn, make_certificate

SYNCED = marked({LABEL + "env": "test"})
SHADOW_SIZE = 64 << 20  # a mapping this large is the sanitizer's own


@contextlib.contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def heap_of(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for bounds in re.findall(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", maps, re.MULTILINE):
            start, end = (int(bound, 16) for bound in bounds)
            if end - start < SHADOW_SIZE:
                yield os.pread(memory.fileno(), end - start, start)


@pytest.mark.parametrize("set_up, tls", [(credentials.irsa, True), (credentials.process, False),
                                         (credentials.instance, False), (credentials.sso, False)])
def test_a_replaced_secret_is_wiped(ekstagd, tmp_path, set_up, tls):
    with StandIn(certificate=make_certificate(tmp_path) if tls else None) as aws:
        group = aws.add_nodegroup("prod", "web", labels={"env": "test"})
        credentials.drop_keys(ekstagd)
        ekstagd.environment.update(aws.keyless_environment())
        source = set_up(aws, ekstagd)
        daemon = ekstagd.start(defaults={"labels": True})
        wait_for_tags(group, SYNCED)
        source.expire()
        group.asg.delete_tags(LABEL + "env")
        wait_for_tags(group, SYNCED)

        old, new = source.issuer.sessions[0], source.issuer.sessions[-1]
        sought = {"old key": old.secret_key, "old token": old.token[-40:], "new key": new.secret_key}
        with paused(daemon.process):
            found = {name for block in heap_of(daemon.process.pid) for name in sought if sought[name].encode() in block}
        daemon.stop()
    assert found == {"new key"}
