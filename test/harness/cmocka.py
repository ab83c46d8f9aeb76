"""A pytest plugin that runs the C unit tests: one item for each test/unit/test_NAME.c."""

import os
import re
import subprocess

import pytest

from . import sanitizers
from .program import CHECKOUT

BUILD = CHECKOUT / os.environ.get("TEST_BUILD", "build")
TIMEOUT = 300


def pytest_collect_file(file_path, parent):
    if file_path.parent.name == "unit" and file_path.match("test_*.c"):
        return CmockaFile.from_parent(parent, path=file_path)
    return None


def read_tap(text):
    """The names of the cases, by outcome."""
    cases = {"passed": [], "failed": [], "skipped": []}
    for verdict, skip, name in re.findall(r"^(ok|not ok) \d+ (?:-|(# SKIP)) (.*)$", text, re.MULTILINE):
        cases["skipped" if skip else "passed" if verdict == "ok" else "failed"].append(name)
    return cases


class CmockaFile(pytest.File):
    def collect(self):
        yield CmockaProgram.from_parent(self, name=self.path.stem)


class CmockaProgram(pytest.Item):
    def runtest(self):
        binary = BUILD / "test" / self.name
        assert binary.exists(), f"{binary} is not built: run `make test`, or set TEST_BUILD"
        environment = {"PATH": os.defpath, "CMOCKA_MESSAGE_OUTPUT": "TAP", "AWS_EC2_METADATA_DISABLED": "true",
                       **sanitizers.ENVIRONMENT}
        done = subprocess.run([binary], cwd=CHECKOUT, env=environment, stdin=subprocess.DEVNULL, timeout=TIMEOUT,
                              capture_output=True, text=True, errors="replace")
        output, cases = done.stdout + done.stderr, read_tap(done.stdout)
        self.user_properties.append(("cases", {outcome: len(names) for outcome, names in cases.items()}))
        sanitizers.check(done.stderr)
        assert done.returncode == 0 and not cases["failed"], f"exit status {done.returncode}:\n{output}"
        planned = sum(map(int, re.findall(r"^1\.\.(\d+)$", done.stdout, re.MULTILINE)))
        assert 0 < planned == sum(map(len, cases.values())), f"not every case was run:\n{output}"
        if cases["skipped"]:
            remarks = [line for line in output.splitlines() if not re.match(r"(# )?(not )?ok |1\.\.", line)]
            pytest.skip(" ".join([f"{self.name}: {', '.join(cases['skipped'])}.", *remarks]))

    def repr_failure(self, excinfo):
        return str(excinfo.value)

    def reportinfo(self):
        return self.path, 0, self.name
