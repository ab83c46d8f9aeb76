"""Colour and the progress line, which appear only on a terminal."""

import contextlib
import os
import pty
import re
import subprocess
import threading

import pytest

from harness import sanitizers, wait_until
from harness.program import BINARY
from harness.waiting import DEADLINE
from standin import faults

GREEN_ADDITION = "\033[32m+ team=data\033[0m"


class Terminal:
    """Runs a command with those of its streams on a pseudo-terminal, and the others in a file."""

    def __init__(self, ekstagd, *args, streams=("stdout", "stderr"), **variables):
        self._master, slave = pty.openpty()
        self._file = ekstagd.directory / "redirected"
        self.shown = ""
        with open(self._file, "wb") as file:
            self._process = subprocess.Popen(
                [BINARY, *args, "--cluster", "prod", "--propagate", "tags"], stdin=subprocess.DEVNULL,
                env={**ekstagd.environment, "TERM": "xterm", **variables},
                **{name: slave if name in streams else file for name in ("stdout", "stderr")})
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):  # EIO, once the program has gone
            while data := os.read(self._master, 4096):
                self.shown += data.decode()

    def finish(self, status=0):
        """Returns what went to the file."""
        try:
            self._process.wait(DEADLINE)
        finally:
            self._process.kill()
        self._reader.join()
        os.close(self._master)
        sanitizers.check(self.shown + self._file.read_text())
        assert self._process.returncode == status, self.shown
        return self._file.read_bytes().decode()

    def screen(self):
        """The lines that are left to see, once each carriage return has had its effect."""
        def overwrite(line):
            seen = ""
            for part in line.split("\r"):
                seen = part + seen[len(part):]
            return seen.rstrip()

        return [overwrite(line) for line in re.sub("\033\\[\\d+m", "", self.shown).split("\n")]


@pytest.fixture(autouse=True)
def groups(aws):
    return [aws.add_nodegroup("prod", name, tags={"team": "data"}) for name in ("quick", "slow")]


@pytest.fixture
def release(aws):
    """The group "slow" is not described until this is set."""
    event = threading.Event()
    aws.inject(faults.before(lambda _: event.wait(DEADLINE)), when=lambda call: call.params.get("nodegroup") == "slow")
    yield event
    event.set()


@pytest.mark.parametrize("variables, streams, coloured", [
    ({}, ["stdout"], True),
    ({"NO_COLOR": ""}, ["stdout"], True),
    ({"NO_COLOR": "1"}, ["stdout"], False),
    ({"TERM": "dumb"}, ["stdout"], False),
    ({}, ["stderr"], False),
])
def test_colour(ekstagd, variables, streams, coloured):
    terminal = Terminal(ekstagd, "plan", streams=streams, **variables)
    output = terminal.finish() + terminal.shown
    assert "+ team=data" in output
    assert GREEN_ADDITION in output if coloured else "\033" not in output


@pytest.mark.parametrize("command, progress, last_line", [
    ("plan", "1 of 2 groups done", "Plan: 2 to add"),
    ("apply", "1 of 2 groups done, 1 tag changed", "Applied: 2 added"),
])
def test_a_long_pass_shows_progress_and_leaves_no_trace_of_it(ekstagd, release, command, progress, last_line):
    terminal = Terminal(ekstagd, command, NO_COLOR="1")
    wait_until(lambda: re.search(f"\r{progress} *\r", terminal.shown), lambda: repr(terminal.shown))
    release.set()
    terminal.finish()
    assert "\033" not in terminal.shown
    assert not any("done" in line or "changed" in line for line in terminal.screen())
    assert terminal.screen()[-2].startswith(last_line)


def test_progress_stays_out_of_redirected_results(ekstagd, release):
    terminal = Terminal(ekstagd, "plan", "--output", "json", streams=["stderr"])
    wait_until(lambda: "groups done" in terminal.shown)
    release.set()
    results = terminal.finish()
    assert results.startswith("{") and "\r" not in results
    assert terminal.screen() == [""]


@pytest.mark.parametrize("args, streams", [([], ["stdout"]), (["--log-format", "json"], ["stderr"])])
def test_no_progress_goes_to_a_file_or_among_json_logs(aws, ekstagd, args, streams):
    aws.latency = 0.4  # Two calls in turn outlast the half second after which progress would appear.
    terminal = Terminal(ekstagd, "plan", *args, streams=streams)
    assert "groups done" not in terminal.finish() + terminal.shown
