"""Files, flags and variables as people type them: what is refused with its cause, and what is taken as meant."""

import json
import unicodedata

import pytest

from harness import added_tags, marked

PROD = "clusters: [prod]\n"
EXTRA = "defaults:\n  extra_tags:\n    "
MAPPED = "defaults:\n  mapped_tags:\n    Team:\n      from: [namespace]\n"


def named(character):
    return f"U+{ord(character):04X} {unicodedata.name(character)}"


def refusal(ekstagd, text, encoding="utf-8"):
    """What is said of a file whose last line is at fault."""
    path = ekstagd.write("typed.yaml", (PROD + text + "\n").encode(encoding))
    result = ekstagd.run("check-config", "-c", path, status=78)
    assert f"{path}:{2 + text.count(chr(10))}:" in result.stderr and result.stdout == ""
    return result.stderr


def printed(ekstagd, text, encoding="utf-8"):
    path = ekstagd.write("typed.yaml", (PROD + text + "\n").encode(encoding))
    return json.loads(ekstagd.run("check-config", "-c", path, "--output", "json").stdout)


@pytest.mark.parametrize("pair", ["“”", "‘’", "„“", "«»", "「」", "＂＂", "´´", "″″", "❝❞"])
def test_every_sort_of_quote_is_named(ekstagd, pair):
    assert named(pair[0]) in refusal(ekstagd, f"protected_keys: [{pair[0]}access-*{pair[1]}]")


@pytest.mark.parametrize("text, character", [
    (EXTRA + "Team: “data”", "“"),
    (EXTRA + "Team: O’Brien”", "”"),
    (EXTRA + "“Team”: data", "“"),
    (EXTRA + "Team: data\u00a0", "\u00a0"),
    (EXTRA + "Team: data\u00a0# ours", "\u00a0"),
    (EXTRA + 'Team: "da\u200bta"', "\u200b"),
    (EXTRA + "Cost\u00a0Center: a", "\u00a0"),
    (EXTRA + "'Cost\u202fCenter': a", "\u202f"),
    (EXTRA + '"Cost\\u00a0Cen\u00adter": a', "\u00ad"),
    (EXTRA + "Team\u200d: a", "\u200d"),
    (EXTRA + "Team\U000e0041: a", "\U000e0041"),
    ("defaults:\n\u00a0\u00a0labels: true", "\u00a0"),
    ("defaults:\n  labels:\u00a0true", "\u00a0"),
    ('protected_keys: ["access\u2011*"]', "\u2011"),
    ("protected_keys: [access–*]", "–"),
    ("protected_keys: [a-*，b-*]", "，"),
    ('protected_keys: ["a\u00a0b"]', "\u00a0"),
    ('protected_keys: ["\ufeffa"]', "\ufeff"),
    ("defaults: {tags: {prefix: a\u2009b}}", "\u2009"),
    ("groups: [{match: {name: “gpu-*”}}]", "“"),
    ('exclude_clusters: ["“dev”"]', "“"),
    ("defaults: {l\u0430bels: true}", "\u0430"),
    (MAPPED + "      values: {“ml-*”: ml}", "“"),
    (MAPPED + "      default: ‘none’", "‘"),
    (MAPPED + "      allowed: [a, b’]", "’")])
def test_a_lookalike_is_named_wherever_it_is(ekstagd, text, character):
    assert named(character) in refusal(ekstagd, text)


@pytest.mark.parametrize("text, line, character", [
    ('protected_keys: ["access-*”]', 2, "”"),
    (EXTRA + 'Team: "a”\n    Env: "b"', 4, "”"),
    ("owner:\u00a0blue\n\npaused: true", 2, "\u00a0")])
def test_a_lookalike_that_upsets_a_later_line_is_named_with_its_own(ekstagd, text, line, character):
    path = ekstagd.write("typed.yaml", PROD + text + "\n")
    assert named(character) in ekstagd.run("check-config", "-c", path, status=78).stderr.split(f"on line {line},")[1]


def test_a_fence_that_was_copied_along_is_named(ekstagd):
    assert "Markdown" in refusal(ekstagd, "```")


@pytest.mark.parametrize("source, character", [
    ('"tag: team"', " "), ('"tag :team"', " "), ('" label:team"', " "), ("'cluster_tag:team '", " "),
    ('"namespace "', " "), ('"tag:\u00a0team"', "\u00a0"), ('"key:“team”"', "“"), ("tag:“team”", "“"),
    ("tag:'team'", "'")])
def test_a_source_has_nothing_around_its_colon_or_its_key(ekstagd, source, character):
    assert named(character) in refusal(ekstagd, "defaults:\n  mapped_tags:\n    Team:\n      from:\n      - " + source)


@pytest.mark.parametrize("before, taken_for, settings", [
    (EXTRA + "Team: data\n    ", "the key of an extra tag",
     ["propagate_at_launch: true", "on_conflict: adopt", "policy: upsert-only", "labels: true", "enabled: yes",
      "paused: true", "interval: 30s", "listen: 0.0.0.0:9464", "running: [instances]", "tags: {enabled: true}"]),
    (MAPPED + "    ", "the key of a mapped tag", ["default: none", "values: {a: b}", "allowed: [a]"]),
    (MAPPED.replace("namespace", "tag:a") + "      values:\n        a: b\n        ", 'an entry of "values"',
     ["default: none", "ignore_case: true", "propagate_at_launch: true"])])
def test_a_setting_at_the_wrong_depth_is_no_key(ekstagd, before, taken_for, settings):
    for setting in settings:
        name = setting.split(":")[0]
        assert f"{name} is a setting, but is indented so that it would be {taken_for};" in \
            refusal(ekstagd, before + setting)


@pytest.mark.parametrize("text, cause", [
    ("groups:\n- match:\n    name: gpu\n    labels: true", 'it belongs directly under "defaults", or in a rule'),
    ("groups:\n- match:\n    name: gpu\n      labels: true", "indent this key like the one above it")])
def test_a_setting_under_match_is_sent_back(ekstagd, text, cause):
    assert cause in refusal(ekstagd, text)


@pytest.mark.parametrize("text", ["protected_keys:\n- a-*\n  - b-*\n", "protected_keys: [\n  a-*\n  b-*]\n"])
def test_two_lines_do_not_become_one_glob(ekstagd, text):
    stderr = ekstagd.run("check-config", "-c", ekstagd.write("typed.yaml", PROD + text), status=78).stderr
    assert "typed.yaml:3:3" in stderr and "joined from several lines" in stderr


def test_what_is_meant_reaches_aws(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web")
    plain = {"Lead": "O’Brien", "Site": "Zürich", "Project": "Projekt „Alpha“", "Budget": "10\u00a0000 – net",
             "担当（主）": "山田\u3000太郎", "Persian": "می\u200cرود", "Mood": "❤\ufe0f", "l’équipe": "a", "Sales – EMEA": "b",
             "owner": "alice", "region": "eu-west-1", "policy": "gold", "refresh": "nightly", "default": "c"}
    lines = [f"{key}: {value}" for key, value in plain.items()]
    lines += ['"Cost\\u00a0Center": "a\\u200b"', "'“Name”': \"“b”\"", '"propagate_at_launch": true']
    text = PROD + "# “Ours”,\u00a0as agreed\n" + EXTRA + "\n    ".join(lines) + "\n"
    ekstagd.run("apply", "-c", ekstagd.write("typed.yaml", text))
    assert added_tags(group) == marked({**plain, "Cost\u00a0Center": "a\u200b", "“Name”": "“b”",
                                        "propagate_at_launch": "true"})


def test_a_mapping_can_name_any_key_and_the_namespace_default(ekstagd):
    mappings = printed(ekstagd, r"""defaults:
  mapped_tags:
    A: {from: ["tag:Team\x20", "tag:\u0020a", "tag:Cost Center", "tag:a: b"], values: {"default": a}}
    B:
      from: [namespace]
      values:
        default: a
    C: {from: ["tag:pool"], values: {default: a}}
    policy: {from: [namespace]}""")["defaults"]["mapped_tags"]
    assert mappings["A"]["from"] == ["tag:Team ", "tag: a", "tag:Cost Center", "tag:a: b"]
    assert mappings["A"]["values"] == mappings["B"]["values"] == mappings["C"]["values"] == {"default": "a"}
    assert mappings["policy"]["from"] == ["namespace"]


@pytest.mark.parametrize("output", ["text", "json"])
def test_what_was_written_on_purpose_reads_back(ekstagd, output):
    text = r"""defaults:
  extra_tags: {"Cost\u00a0Center": "\u200b\U000e0041", "on_conflict": keep, "policy": sync, "a\u2011b": "“c”"}
  mapped_tags:
    A: {from: ["tag:\x20a\x20", "tag:\u201ca\x22"], values: {"default": a, "ignore_case": b}}"""
    again = ekstagd.run("check-config", "-c", ekstagd.write("first.yaml", PROD + text), "--output", output).stdout
    result = ekstagd.run("check-config", "-c", ekstagd.write("again.yaml", again), "--output", "json")
    assert json.loads(result.stdout) == printed(ekstagd, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_escape_is_told_from_its_character_in_any_encoding(ekstagd, encoding):
    before = "# 😀 é\r\n" * 3 + "protected_keys: "
    assert printed(ekstagd, before + '[&a "\\u00a0b"] #\u00a0', encoding)["protected_keys"] == ["\u00a0b"]
    for glob in ('["\u00a0b"]', '["b\u00a0"]'):
        assert named("\u00a0") in refusal(ekstagd, before + glob, encoding)


@pytest.mark.parametrize("args, env, said", [
    (["--cluster", "“prod”", "--cluster", "dev"], {}, '--cluster: "“prod”" has ' + named("“")),
    (["--require", "Team,Cost\u00a0Center"], {}, named("\u00a0")),
    (["--only", "*/*/‘prod’/web"], {}, named("‘")),
    (["–cluster", "prod"], {}, named("–")),
    (["-–cluster", "prod"], {}, named("–")),
    ([], {"EKSTAGD_LABEL_PREFIX": "k8s/\u200b"}, named("\u200b")),
    ([], {"EKSTAGD_REQUIRE": '"Team"'}, 'EKSTAGD_REQUIRE: "Team" begins with a quote')])
def test_flags_and_variables_are_held_to_the_same(aws, ekstagd, args, env, said):
    assert said in ekstagd.run("report", "--cluster", "prod", *args, env=env, status=64).stderr
    assert aws.calls == []


def test_a_file_may_have_any_name_and_a_missing_one_is_explained(ekstagd):
    ekstagd.write("a\u202fb.yaml", PROD)
    assert "prod" in ekstagd.run("check-config", "-c", "a\u202fb.yaml").stdout
    assert named("“") in ekstagd.run("check-config", "-c", "“a.yaml”", status=78).stderr


def test_strict_makes_a_warning_fail_the_check(ekstagd):
    clean = ekstagd.write("clean.yaml", PROD + "defaults: {labels: true}\n")
    warned = ekstagd.write("warned.yaml", PROD + "defaults: {tags: {include: [a]}}\n")
    assert ekstagd.run("check-config", "-c", clean, "--strict").stderr == ""
    lenient = ekstagd.run("check-config", "-c", warned)
    strict = ekstagd.run("check-config", "-c", warned, "--strict", status=78)
    assert strict.stdout == lenient.stdout and "tags.include has no effect" in strict.stderr
    quiet = ekstagd.run("check-config", "-c", warned, "--log-level", "error", env={"EKSTAGD_STRICT": "1"}, status=78)
    assert "has 1 warning," in quiet.stderr


@pytest.mark.parametrize("args, near", [
    (["aplpy"], "apply"), (["chek-confg"], "check-config"), (["merge"], None), (["export"], None), (["sync"], None),
    (["plan", "--regoin"], "--region"), (["plan", "--once"], None)])
def test_only_a_near_command_or_flag_is_suggested(ekstagd, args, near):
    stderr = ekstagd.run(*args, status=64).stderr
    assert f'did you mean "{near}"?' in stderr if near else "did you mean" not in stderr and "nearest" not in stderr


def test_a_key_that_is_near_none_gets_the_list(ekstagd):
    assert 'unknown key "colour" (valid: clusters, ' in refusal(ekstagd, "colour: red")


@pytest.mark.parametrize("text, cause", [
    (EXTRA + "Env: prod\n      CostCenter 42", "is joined from several lines"),
    (EXTRA + "Team: >\n      ml\n", "ends with a line break"),
    (EXTRA + "running: instances", "running is a setting"),
    (MAPPED.replace("namespace", "tag:team label:team"), "two sources in one"),
    (MAPPED.replace("namespace", "'tag:team, label:team'"), "two sources in one")])
def test_text_that_has_run_together(ekstagd, text, cause):
    assert cause in ekstagd.run("check-config", "-c", ekstagd.write("typed.yaml", PROD + text), status=78).stderr


@pytest.mark.parametrize("text, cause", [
    ("paused: [Prod]", "pauses nothing"),
    ("groups:\n  - match: {name: gpu}\n  - extra_tags: {Team: ml}", "this rule sets nothing")])
def test_a_slip_that_is_valid_is_warned_of(ekstagd, text, cause):
    file = ekstagd.write("typed.yaml", PROD + text)
    assert cause in ekstagd.run("check-config", "--strict", "-c", file, status=78).stderr
