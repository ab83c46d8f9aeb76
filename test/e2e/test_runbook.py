"""The commands of docs/recovery.md, as they stand. The test plays systemctl, journalctl, helm and kubectl."""

import json
import re
import shlex
import shutil
from datetime import datetime

import pytest

from harness import added_tags, marked, wait_for_tags
from harness.metrics import ANY_PORT, Endpoint
from harness.program import CHECKOUT

RUNBOOK = (CHECKOUT / "docs/recovery.md").read_text()
GOOD = {"defaults": {"labels": True}, "listen": ANY_PORT}
BAD = {"defaults": {"extra_tags": {"CostCenter": "wrong"}, "on_conflict": "overwrite"}, "listen": ANY_PORT}


def commands_under(heading):
    section = RUNBOOK.split(f"## {heading}\n")[1].split("\n## ")[0]
    return [shlex.split(line) for block in re.findall(r"```sh\n(.*?)```", section, re.S) for line in block.splitlines()]


def as_journal_entry(event):
    fields = {f"EKSTAGD_{name.upper()}": json.dumps(value) if isinstance(value, int) else value
              for name, value in event.items() if name not in ("time", "level", "message")}
    time = datetime.fromisoformat(event["time"]).timestamp()
    return json.dumps({"__REALTIME_TIMESTAMP": str(round(time * 1e6)), "MESSAGE": event["message"], **fields})


class Host:
    def __init__(self, ekstagd, **settings):
        self.ekstagd = ekstagd
        for name, more in ("good.yaml", {}), ("paused.yaml", {"paused": True}):
            ekstagd.config(**GOOD, **more).rename(ekstagd.directory / name)
        self.daemon = ekstagd.start(**settings)
        self.address = Endpoint(self.daemon).text

    def follow(self, heading, **placeholders):
        """Returns what each command printed."""
        printed = []
        for words in commands_under(heading):
            words, file = (words[:-2], words[-1]) if ">" in words else (words, None)
            printed.append(self.execute([placeholders.get(word, word) for word in words]) or "")
            if file:
                self.ekstagd.write(file, printed[-1])
        return printed

    def install(self, name):
        shutil.copy(self.ekstagd.directory / name, self.ekstagd.directory / "ekstagd.yaml")

    def execute(self, words):
        match words:
            case ["sudo", *rest] | ["kubectl", "-n", "kube-system", "exec", "deployment/ekstagd", "--", *rest]:
                return self.execute(rest)
            case ["ekstagd", *args]:
                return self.ekstagd.run(*(arg.replace("127.0.0.1:9464", self.address) for arg in args)).stdout
            case ["systemctl", "stop", "ekstagd"]:
                self.daemon.stop()
            case ["systemctl", "start", "ekstagd"]:
                self.daemon = self.ekstagd.spawn("run", "-c", "ekstagd.yaml", "--log-format", "json")
                self.daemon.wait_for("daemon.started")
            case ["journalctl", "-u", "ekstagd", "-o", "json", "--all"]:
                return "\n".join(map(as_journal_entry, self.daemon.events()))
            case ["cp", name, "/etc/ekstagd/ekstagd.yaml"]:
                self.install(name)
            case ["helm", "upgrade", "ekstagd", "deploy/helm/ekstagd", *_, "--set-file", setting]:
                reloads = len(self.daemon.events("config.reloaded"))
                self.install(setting.removeprefix("config="))
                self.daemon.reload()
                self.daemon.wait_for("config.reloaded", reloads + 1)
            case ["kubectl", "-n", "kube-system", "logs", "deployment/ekstagd"]:
                return self.daemon.log()
            case _:
                pytest.fail(f"the test does not know {words}")


@pytest.mark.parametrize("heading, seen", [("Under systemd", "1 synced"), ("In Kubernetes", "paused: every cluster")])
def test_stop_see_and_undo(aws, ekstagd, heading, seen):
    group = aws.add_nodegroup("prod", "web")
    group.asg.set_tags({"CostCenter": "7"})
    host = Host(ekstagd, **BAD)
    Endpoint(host.daemon).wait_for("groups", 1, state="synced")
    assert added_tags(group) == marked({"CostCenter": "wrong"})

    printed = "".join(host.follow(heading))
    assert seen in printed and printed.count("~ CostCenter=wrong -> 7") == 2 and printed.endswith("No changes.\n")
    group.update(labels={"env": "test"})
    wait_for_tags(group, {"CostCenter": "7", **marked({"k8s.io/cluster-autoscaler/node-template/label/env": "test"})})


def test_a_hold_is_let_through(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web")
    group.asg.set_tags(marked({"team": "data"}))
    host = Host(ekstagd, max_removals=0, **GOOD)
    token = host.daemon.wait_for("removals.held")["token"]
    planned, applied = host.follow("When removals are held", TOKEN=token)
    assert "! team: held" in planned and json.loads(applied)["changes"]
    host.daemon.wait_for("removals.released")
    assert added_tags(group) == {}
