"""A pytest plugin that ends the run with a count, C cases included, and enforces TEST_NO_SKIPS."""

import os
from collections import Counter

import pytest


def _refuse_skip(report):
    if report.skipped and os.environ.get("TEST_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"TEST_NO_SKIPS=1 forbids this skip: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _refuse_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _refuse_skip((yield).get_result())


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Tally())


class Tally:
    def __init__(self):
        self._tests = {}

    def pytest_collectreport(self, report):
        if not report.passed:
            self._tests[report.nodeid] = {report.outcome: 1}

    def pytest_runtest_logreport(self, report):
        if report.passed and report.when != "call":
            return
        counts = dict(dict(report.user_properties).get("cases", {}))
        counts[report.outcome] = counts.get(report.outcome) or 1
        self._tests[report.nodeid] = counts

    def pytest_unconfigure(self):
        total = sum(map(Counter, self._tests.values()), Counter())
        print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
