"""What the build and the process do to contain a memory error."""

import re
import resource
import subprocess

import pytest

from harness.program import BINARY, CHECKOUT


def readelf(path, *options):
    return subprocess.run(["readelf", "--wide", *options, path], env={"PATH": "/usr/bin:/bin"}, check=True,
                          capture_output=True, text=True).stdout


def test_the_program_is_position_independent_with_full_relro():
    assert {"NOW", "PIE"} <= set(re.search(r"\(FLAGS_1\)\s+Flags:(.*)", readelf(BINARY, "--dynamic"))[1].split())
    assert "GNU_RELRO" in readelf(BINARY, "--segments")


def test_no_segment_is_both_writable_and_executable():
    segments = readelf(BINARY, "--segments")
    assert re.search(r"GNU_STACK.* RW ", segments)
    assert "RWE" not in segments


def test_the_normal_build_checks_its_stack_and_its_buffers(tmp_path):
    """The program under test has sanitizers in place of FORTIFY_SOURCE, so one file is built as `make` builds it."""
    built = tmp_path / "src/base/error.o"
    subprocess.run(["make", "-s", f"BUILD={tmp_path}", built], cwd=CHECKOUT, env={"PATH": "/usr/bin:/bin"}, check=True)
    symbols = readelf(built, "--symbols")
    assert "__stack_chk_fail" in symbols and "__stack_chk_fail" in readelf(BINARY, "--dyn-syms")
    assert re.search(r"UND __\w+printf_chk$", symbols, re.MULTILINE)


@pytest.fixture
def dumps_allowed():
    limits = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (limits[1], limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_CORE, limits)


def test_the_process_forbids_core_dumps_for_good(ekstagd, dumps_allowed):
    daemon = ekstagd.start(env={"ASAN_OPTIONS": ekstagd.environment["ASAN_OPTIONS"] + ":disable_coredump=0"})
    assert resource.prlimit(daemon.process.pid, resource.RLIMIT_CORE) in ((1, 1), (0, 0))
