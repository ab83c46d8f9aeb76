"""The alert rules and docs/monitoring.md, held against a daemon that has every trouble they speak of."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Program, marked
from harness.metrics import ANY_PORT, Endpoint
from harness.program import CHECKOUT
from harness.waiting import DEADLINE
from standin import StandIn, faults

RULES = CHECKOUT / "conf/alerts.yaml"
DASHBOARD = json.loads((CHECKOUT / "conf/dashboard.json").read_text())
MANUAL = (CHECKOUT / "docs/monitoring.md").read_text()


def run_tool(name, *args, text=""):
    executable = shutil.which(name) or pytest.skip(f"{name} is not on PATH")
    done = subprocess.run([executable, *args], input=text, env={}, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def documented_commands(program):
    found = re.findall(rf"^# (\w+)\n(?:[a-z].*\n)?{program} (.*)", MANUAL, re.MULTILINE)
    return {alert: shlex.split(line) for alert, line in found}


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """The last scrape of such a daemon, and the daemon, stopped."""
    with StandIn() as aws:
        program = Program(tmp_path_factory.mktemp("troubled"), aws.environment())
        fought = aws.add_nodegroup("prod", "fought", tags={"team": "data"})
        aws.add_nodegroup("prod", "full", tags={f"key-{number:02}": "1" for number in range(45)})
        aws.add_nodegroup("prod", "theirs", tags={"team": "data"}).asg.set_tags({"team": "ml"})
        aws.add_nodegroup("prod", "paused", tags={"team": "data"}).asg.set_tags({"ekstagd:pause": "true"})
        aws.add_nodegroup("prod", "stale").asg.set_tags(marked({f"old-{number}": "1" for number in range(11)}))
        aws.inject(faults.error("AccessDenied"), action="DescribeAutoScalingGroups", times=1)
        settings = {"defaults": {"tags": True}, "listen": ANY_PORT, "queue_url": aws.add_queue().url}
        try:
            daemon = program.start(**settings, max_removals=10)
            daemon.wait_for("removals.held")
            program.config(**settings, max_removals="none")
            daemon.reload()
            daemon.wait_for("removals.many")
            for count in 1, 2, 3:
                daemon.wait_for("tag.added", count, group="fought")
                fought.asg.delete_tags("team")
            daemon.wait_for("tag.contested")
            daemon.wait_for("drift.detected", group="paused")
            for group in "full", "theirs":
                daemon.wait_for("tag.skipped", group=group)
            program.write("ekstagd.yaml", "")
            daemon.reload()
            daemon.wait_for("config.rejected")
            return Endpoint(daemon).scrape(), daemon
        finally:
            program.close()


def test_the_rules_pass_their_unit_tests():
    run_tool("promtool", "check", "rules", "--lint-fatal", RULES)
    run_tool("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yaml"))


def test_promtool_accepts_the_metrics(troubled):
    scrape, _ = troubled
    run_tool("promtool", "check", "metrics", text=scrape.text)


def test_the_rules_select_series_that_exist(troubled):
    scrape, _ = troubled
    selectors = re.findall(r'ekstagd_(\w+)(?:\{reason="(\w+)"\})?', RULES.read_text())
    assert selectors
    for name, reason in selectors:
        assert scrape.values(name, **({"reason": reason} if reason else {})), name


def test_the_dashboard_asks_for_series_and_labels_that_exist(troubled):
    scrape, _ = troubled
    queries = [(target["expr"], target.get("legendFormat", "")) for panel in DASHBOARD["panels"]
               for target in panel["targets"]]
    queries += [(variable["query"], "{{%s}}" % variable["name"]) for variable in DASHBOARD["templating"]["list"][1:]]
    for query, legend in queries:
        [metric] = re.findall(r"ekstagd_\w+", query)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        wanted = {*re.findall(r"(\w+)=~", query), *grouped, *re.findall(r"\w+", legend)}
        assert any(name == metric and wanted <= dict(labels).keys() for name, labels in scrape.samples), query


def test_promtool_accepts_the_queries_of_the_dashboard(tmp_path):
    rules = [{"record": f"panel{panel['id']}", "expr": re.sub(r"\$__\w+", "5m", target["expr"])}
             for panel in DASHBOARD["panels"] for target in panel["targets"]]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    run_tool("promtool", "check", "rules", tmp_path / "rules.json")


def test_the_manual_lists_every_metric_and_alert(troubled):
    scrape, _ = troubled
    served = set(re.findall(r"^# TYPE (\w+)", scrape.text, re.MULTILINE))
    assert set(re.findall(r"^\| `(ekstagd_\w+)`", MANUAL, re.MULTILINE)) == served
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert set(re.findall(r"^\| `(Ekstagd\w+)`", MANUAL, re.MULTILINE)) == alerts
    assert documented_commands("jq").keys() == documented_commands("journalctl").keys() == alerts - {"EkstagdAbsent"}


def test_the_jq_lines_find_each_trouble_and_nothing_else(troubled):
    _, daemon = troubled
    found = {alert: [json.loads(line) for line in run_tool("jq", *args, text=daemon.log()).splitlines()]
             for alert, args in documented_commands("jq").items()}

    def fields(alert, *names):
        return {tuple(entry.get(name) for name in names) for entry in found[alert]}

    assert [entry["event"] for entry in found["EkstagdSyncStale"]] == ["sync.failed", "sync.recovered"]
    assert fields("EkstagdRemovalsHeld", "event", "removals") == {("removals.held", 11), ("removals.released", 11)}
    assert fields("EkstagdManyRemovals", "removals") == {(11,)}
    assert fields("EkstagdTagsTampered", "group", "key", "old", "new") == {("fought", "team", None, "data")}
    assert fields("EkstagdTagsContested", "cluster", "group", "key") == {("prod", "fought", "team")}
    assert fields("EkstagdNoRoom", "group", "key") == {("full", "key-44")}
    assert "ekstagd.yaml" in found["EkstagdConfigRejected"][0]["message"]
