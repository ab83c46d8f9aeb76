"""The manual, its man pages and bash completion, held in step with the program."""

import re
import shlex
from pathlib import Path

import pytest

from harness import sanitizers
from harness.program import BINARY, CHECKOUT
from tools import need, run

PROGRAM_PAGE = CHECKOUT / "docs/commands.md"
FILE_PAGE = CHECKOUT / "docs/configuration.md"
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FRAMEWORK = Path("/usr/share/bash-completion/bash_completion")


def section(page, name):
    return re.search(rf"^## {name}\n(.*?)^## ", page.read_text(), re.M | re.S)[1]


def defined(text):
    """A page puts a name in bold code where it defines it."""
    return re.findall(r"\*\*`([^*]+)`\*\*", text)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(ekstagd):
    return set(re.findall(r"^  (\S+)", ekstagd.run("--help").stdout.split("Commands:")[1].split("\n\n")[0], re.M))


def flags(ekstagd, *command):
    """Each long flag, and whether it takes an argument."""
    found = re.findall(r"^  (?:-\w, )?(--\S+)( \S)?", ekstagd.run(*command, "--help").stdout, re.M)
    assert found
    return {flag: bool(argument) for flag, argument in found}


def keys_of(node):
    if isinstance(node, dict):
        return set(node).union(*(keys_of(value) for key, value in node.items() if key != "extra_tags"))
    return set().union(*map(keys_of, node)) if isinstance(node, list) else set()


def test_the_page_has_every_command_and_flag_and_no_other(ekstagd):
    assert set(defined(section(PROGRAM_PAGE, "Commands"))) == commands(ekstagd)
    found = re.findall(r"(--\S+)( \S)?", "\n".join(defined(section(PROGRAM_PAGE, "Flags"))))
    assert {flag: bool(argument) for flag, argument in found} == flags(ekstagd)


def test_the_file_page_has_a_valid_example_and_every_key(ekstagd):
    example = re.search(r"```yaml\n(.*?)```", FILE_PAGE.read_text(), re.S)[1]
    checked = ekstagd.run("check-config", "-c", ekstagd.write("example.yaml", example), "--output", "json")
    assert checked.stderr == ""

    target = {"clusters": ["a"], "regions": ["eu-west-1"], "profile": "b", "external_id": "cd",
              "role_arn": "arn:aws:iam::111122223333:role/e"}
    organization = {"role_name": "e", "units": ["r-ab12"], "exclude_accounts": ["111122223333"]}
    discovered = {"clusters": ["*"], "exclude_clusters": ["a"], "organization": organization}
    rule = {"match": {"cluster": "a", "account": "*"}, "tags": {"enabled": True, "exclude": ["f"]}}
    config = ekstagd.config(clusters=None, targets=[target, discovered], groups=[rule], approve=["g"], tag_policy=True)
    keys = keys_of([checked.json(), ekstagd.run("check-config", "-c", config, "--output", "json").json()])
    assert set(defined(FILE_PAGE.read_text())) == keys - {"Team", "payments", "ml-*"} | {"value"}


@pytest.mark.parametrize("name, source", [("ekstagd.8", PROGRAM_PAGE), ("ekstagd.yaml.5", FILE_PAGE)])
def test_a_man_page_is_well_formed_and_has_all_the_code_of_its_source(tmp_path, name, source):
    need("lowdown")
    page = tmp_path / "man" / name
    run("make", f"BUILD={tmp_path}", page, cwd=CHECKOUT)
    assert run(need("mandoc"), "-T", "lint", "-W", "warning", page).stdout == ""
    shown = " ".join(re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=1000", page).stdout).split())
    assert f" NAME {page.stem} - " in shown
    assert [code for code in re.findall(r"`([^`]+)`", prose(source)) if code not in shown] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def is_broken(path, anchor):
        target = page.parent / path if path else page
        return not target.exists() or anchor and anchor not in anchors(target)

    assert [link for link in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)) if is_broken(*link)] == []


@pytest.fixture
def complete(tmp_path):
    """What a tab at the end of the line offers."""
    if not FRAMEWORK.exists():
        pytest.skip("bash-completion is not installed")

    def offers(line):
        program = str(BINARY)
        words = [program, *re.findall(r"[^ =]+|=|(?<= )$", f" {line}")]  # as readline splits it
        script = f"""
            . {FRAMEWORK}; . {shlex.quote(str(CHECKOUT))}/deploy/completion/ekstagd.bash
            COMP_LINE=$1; COMP_POINT=${{#1}}; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _ekstagd; echo "${{COMPREPLY[@]}}"
        """
        return set(run("bash", "-c", script, "-", f"{program} {line}", *words, cwd=tmp_path,
                       env=sanitizers.ENVIRONMENT).stdout.split())

    return offers


def test_completion_offers_the_commands_and_the_flags_of_each(ekstagd, complete):
    assert complete("") == commands(ekstagd)
    assert complete("-") == set(flags(ekstagd))
    for command in commands(ekstagd):
        assert complete(f"{command} --") == set(flags(ekstagd, command))


@pytest.mark.parametrize("line, expected", [
    ("--cluster run p", {"plan", "purge"}),
    ("--dry-run purge --k", {"--keep-tags"}),
    ("plan --cluster ", set()),
    ("plan --output=j", {"json"}),
    ("plan --propagate labels,ta", {"labels,taints", "labels,tags"}),
    ("plan -c pro", {"prod.yaml"}),
])
def test_completion_follows_the_line(tmp_path, complete, line, expected):
    (tmp_path / "prod.yaml").touch()
    assert complete(line) == expected


@pytest.mark.parametrize("flag", ["--propagate", "--output", "--log-format", "--log-level"])
def test_completion_offers_values_that_the_program_takes(ekstagd, complete, flag):
    values = complete(f"check-config {flag} ")
    assert len(values) > 1
    config = ekstagd.config(defaults={"extra_tags": {"team": "data"}})
    for value in values:
        # "journal" is good usage even where no journal runs.
        ekstagd.run("check-config", "-c", config, flag, value, status=(0, 78) if value == "journal" else 0)
