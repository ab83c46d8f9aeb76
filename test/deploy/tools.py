"""Running the programs that build, install and check what is shipped."""

import os
import re
import shutil
import subprocess

import pytest

from harness import wait_until
from harness.program import CHECKOUT

VERSION = re.search(r"^VERSION := (.*)", (CHECKOUT / "Makefile").read_text(), re.M)[1]
# Nothing of the developer's, and no flags of the make that runs the tests.
CLEAN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "AWS_EC2_METADATA_DISABLED": "true"}


def need(tool):
    """The path of an optional tool. Without it, the test is skipped."""
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def run(*command, status=0, env=None, **options):
    """Run a command, which must exit with `status` unless that is None."""
    done = subprocess.run([os.fspath(word) for word in command], env={**CLEAN, **(env or {})}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=600, **options)
    assert status in (None, done.returncode), f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def child_of(process):
    """The id of the one process that `process` forks."""
    def found():
        assert process.poll() is None, f"{process.args} exited with {process.returncode}"
        return run("pgrep", "--parent", str(process.pid), status=None).stdout

    return int(wait_until(found, "a child"))
