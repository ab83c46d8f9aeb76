"""The configuration file: how it is read, and how it is refused."""

import pytest

from harness import LABEL, added_tags, marked
from harness.program import CHECKOUT

CLEAN = "clusters: [prod]\ndefaults:\n  labels: true\n  extra_tags:\n    team: data\n"


def test_check_config_prints_the_settings_without_a_call(aws, ekstagd):
    path = ekstagd.write("good.yaml", CLEAN)
    stdout = ekstagd.run("check-config", "-c", path, "--owner", "blue", env={"AWS_ACCESS_KEY_ID": None}).stdout
    assert all(text in stdout for text in ("prod", "blue", "team", LABEL))
    assert aws.calls == []


def test_the_sample_has_everything_off(aws, ekstagd):
    aws.add_nodegroup("prod", "web", labels={"env": "test"}, taints=["a=b:NO_SCHEDULE"], tags={"team": "data"})
    assert "No changes" in ekstagd.run("apply", "-c", CHECKOUT / "conf/ekstagd.yaml", "--cluster", "prod").stdout
    assert aws.writes() == []


def test_a_mistyped_key_gives_its_place_and_the_nearest_valid_key(aws, ekstagd):
    path = ekstagd.write("typo.yaml", CLEAN.replace("labels", "lables"))
    stderr = ekstagd.run("apply", "-c", path, status=78).stderr
    assert f"{path}:3:3" in stderr and "lables" in stderr and "labels" in stderr
    assert aws.calls == []


@pytest.mark.parametrize("text, line", [
    pytest.param("clusters: [prod]\nowner: a\nowner: b\n", 3, id="repeated key"),
    pytest.param("clusters: [prod]\ndefaults: [labels]\n", 2, id="wrong type"),
    pytest.param("clusters: [prod]\ninterval: 50ms\n", 2, id="interval too short"),
    pytest.param("clusters: [prod]\ndefaults:\n  on_conflict: fight\n", 3, id="unknown choice"),
    pytest.param("clusters: [prod]\ndefaults:\n  extra_tags: {a: '${colour}'}\n", 3, id="unknown variable"),
    pytest.param("clusters: [prod]\nowner: a: b\n", 2, id="not YAML")])
def test_a_bad_file_is_refused_with_the_line(aws, ekstagd, text, line):
    path = ekstagd.write("bad.yaml", text)
    assert f"{path}:{line}:" in ekstagd.run("apply", "-c", path, status=78).stderr
    assert aws.calls == []


@pytest.mark.parametrize("content", [
    pytest.param("", id="empty"),
    pytest.param(CLEAN + "#" * 2 ** 20, id="too large"),
    pytest.param(CLEAN.encode() + b"    name: \xff\xfe\n", id="not UTF-8"),
    pytest.param("clusters: " + "[" * 1000 + "]" * 1000, id="too deep")])
def test_an_unusable_file_is_refused(aws, ekstagd, content):
    path = ekstagd.write("bad.yaml", content)
    assert str(path) in ekstagd.run("apply", "-c", path, "--cluster", "prod", status=78).stderr
    assert aws.calls == []


def test_a_file_that_is_not_there_is_named(ekstagd):
    assert "absent.yaml" in ekstagd.run("plan", "-c", "absent.yaml", status=78).stderr


@pytest.mark.parametrize("text", [
    pytest.param("\ufeff# Saved on Windows\r\n" + CLEAN.replace("\n", "  \r\n"), id="BOM and CRLF"),
    pytest.param("clusters: [prod]\ngroups:\n- &base {match: {name: other}, labels: true, extra_tags: {team: data}}\n"
                 "- {<<: *base, match: {name: web}}\n", id="anchors")])
def test_other_spellings_mean_the_same(aws, ekstagd, text):
    group = aws.add_nodegroup("prod", "web", labels={"env": "test"})
    ekstagd.run("apply", env={"EKSTAGD_CONFIG": ekstagd.write("spelling.yaml", text)})
    assert added_tags(group) == marked({LABEL + "env": "test", "team": "data"})


def test_values_are_text_as_typed(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web")
    text = "clusters: [prod]\ndefaults:\n  extra_tags: {a: 010, b: 1.10, c: no, d: true, e: 'null', f: null}\n"
    ekstagd.run("apply", "-c", ekstagd.write("values.yaml", text))
    assert added_tags(group) == marked({"a": "010", "b": "1.10", "c": "no", "d": "true", "e": "null"})
