"""Replays the committed inputs of each fuzz target: its seeds, and whatever once broke it."""

import subprocess
from pathlib import Path

import pytest

from harness import sanitizers
from harness.cmocka import BUILD, TIMEOUT

HERE = Path(__file__).parent


@pytest.mark.parametrize("target", sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c")))
def test_corpus(target):
    inputs = sorted(map(str, (HERE / "corpus" / target).iterdir()))
    done = subprocess.run([BUILD / "test" / f"replay_{target}", *inputs], env=sanitizers.ENVIRONMENT, timeout=TIMEOUT,
                          capture_output=True, text=True, errors="replace")
    sanitizers.check(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    assert inputs and done.stdout.splitlines() == inputs
