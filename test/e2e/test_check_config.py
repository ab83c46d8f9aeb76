"""check-config: the effective configuration, and warnings of what can have no effect."""

import re

import pytest

from harness import LABEL
from harness.program import CHECKOUT

SAMPLE = CHECKOUT / "conf/ekstagd.yaml"
MANUAL = CHECKOUT / "docs/configuration.md"
RULES = """\
clusters: [prod, "staging-*"]
defaults:
  tags: {enabled: true, include: ["cost-*"]}
  extra_tags: {code: 010, "a: b": "# \\e[2J \\u202e caf\u00e9", "yes": "null"}
groups:
  - match: {name: "gpu-*"}
    taints: true
    extra_tags: {code: null}
"""


def effective(ekstagd, *args, env=None):
    return ekstagd.run("check-config", "--output", "json", *args, env=env).json()


def test_flags_variables_and_the_file_are_combined(aws, ekstagd):
    config = effective(ekstagd, "-c", ekstagd.write("rules.yaml", RULES), "--propagate", "labels", "--refresh", "2m",
                       env={"EKSTAGD_REGION": "us-east-2"})
    assert (config["clusters"], config["region"]) == (["prod", "staging-*"], "us-east-2")
    assert (config["interval"], config["refresh"]) == ("15s", "120s")
    assert config["defaults"]["labels"] == {"enabled": True, "prefix": LABEL, "propagate_at_launch": False}
    assert config["defaults"]["tags"]["enabled"] is False
    assert config["defaults"]["extra_tags"] == {"code": "010", "a: b": "# \x1b[2J \u202e caf\u00e9", "yes": "null"}
    assert config["groups"] == [
        {"match": {"kind": "managed", "name": "gpu-*"}, "taints": {"enabled": True}, "extra_tags": {"code": None}}]
    assert aws.calls == []


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize("flags", [(), ("--profile", "ops", "--propagate", "none")], ids=["file", "flags"])
def test_the_output_is_a_file_with_the_same_meaning(ekstagd, output, flags):
    original = ("-c", ekstagd.write("rules.yaml", RULES), *flags)
    printed = ekstagd.run("check-config", *original, "--output", output).stdout
    again = ekstagd.write("again.yaml", printed)
    assert ekstagd.run("check-config", "-c", again, "--output", output).stdout == printed
    assert effective(ekstagd, "-c", again) == effective(ekstagd, *original)
    assert "\x1b" not in printed and "\u202e" not in printed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(ekstagd, encoding):
    saved = ekstagd.write("windows.yaml", RULES.replace("\n", "\r\n").encode(encoding))
    assert effective(ekstagd, "-c", saved) == effective(ekstagd, "-c", ekstagd.write("rules.yaml", RULES))


def test_warnings_go_to_standard_error_and_do_not_fail(ekstagd):
    path = ekstagd.write("idle.yaml", "clusters: [prod]\ngroups:\n- match: {cluster: prd}\n  tags: {include: [team]}\n")
    result = ekstagd.run("check-config", "-c", path, "--output", "json")
    never, disabled = result.stderr.splitlines()
    assert f"{path}:3: this rule never matches" in never
    assert f"{path}:4: tags.include has no effect" in disabled
    assert result.json()["clusters"] == ["prod"]


def test_the_sample_shows_the_defaults(ekstagd):
    assert ekstagd.run("check-config", "-c", SAMPLE).stderr == ""
    assert effective(ekstagd, "-c", SAMPLE) == effective(ekstagd, "--cluster", "my-cluster")


def test_the_examples_in_the_sample_are_valid(ekstagd):
    text = re.sub(r"^#(?=targets|groups|  )", "", SAMPLE.read_text(), flags=re.MULTILINE)
    path = ekstagd.write("sample.yaml", text.replace("clusters: [my-cluster]", ""))
    result = ekstagd.run("check-config", "-c", path, "--output", "json")
    assert (len(result.json()["targets"]), len(result.json()["groups"]), result.stderr) == (3, 3, "")


@pytest.mark.parametrize("text", re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL),
                         ids=lambda text: text.split(":")[0])
def test_the_examples_in_the_manual_are_valid(ekstagd, text):
    assert ekstagd.run("check-config", "-c", ekstagd.write("example.yaml", text)).stderr == ""


def test_the_manual_has_every_flag(ekstagd):
    flags = set(re.findall(r"--[a-z-]+", ekstagd.run("--help").stdout))
    assert len(flags) >= 20 and flags <= set(re.findall(r"--[a-z-]+", (CHECKOUT / "docs/commands.md").read_text()))


@pytest.mark.parametrize("size, status", [(2 ** 20, 0), (2 ** 20 + 1, 78)])
def test_the_size_limit(ekstagd, size, status):
    path = ekstagd.write("large.yaml", "clusters: [prod]\n".ljust(size, "#"))
    assert ("larger than 1 MiB" in ekstagd.run("check-config", "-c", path, status=status).stderr) == bool(status)


def test_a_folder_is_not_a_file(ekstagd):
    assert "Is a directory" in ekstagd.run("check-config", "-c", ekstagd.directory, status=78).stderr


def test_an_error_cannot_drive_the_terminal(ekstagd):
    result = ekstagd.run("check-config", "-c", ekstagd.write("bad.yaml", '"\\e[2J\\nx": 1\n'), status=78)
    assert "\\u001b[2J\\nx" in result.stderr and result.stdout == ""
