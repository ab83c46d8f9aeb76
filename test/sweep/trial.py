"""Running cases: each has a stand-in, a directory and processes of its own."""

import tempfile
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import Program, sanitizers, wait_until
from harness.waiting import DEADLINE
from standin import StandIn

from .cases import requests_of, topic_of
from .scene import POLICY
from .stages import STAGES

SETTINGS = {"defaults": POLICY, "interval": "500ms", "refresh": "2s"}

NEVER_SENT = "the request was never sent"


@contextmanager
def staged(stage):
    with StandIn() as aws, tempfile.TemporaryDirectory() as directory:
        program = Program(Path(directory), aws.keyless_environment())
        config = program.config(**SETTINGS, **stage.set_up(aws, program))
        scene, started = stage.scene(aws), []

        def spawn(command):
            started.append(program.spawn(command, "--config", config, "--log-format", "json"))
            return started[-1]

        try:
            yield aws, scene, spawn
            scene.tolerates_orphans = False
            scene.check()
            assert scene.is_done(), f"no convergence: {scene.describe()}"
            assert not scene.problems + aws.violations, sorted(set(scene.problems + aws.violations))
        except AssertionError as error:
            calls = ", ".join(f"{topic_of(call)} {call.outcome}" for call in aws.calls[:60])
            raise AssertionError("\n".join([str(error), calls, *(each.log() for each in started)])) from error
        finally:
            for each in started:
                each.kill()


def _finish_apply(process, scene):
    status = process.process.wait(DEADLINE)
    sanitizers.check(process.log())
    assert status in (0, 1), f"exit status {status}"
    assert status == 1 or scene.is_done(), f"exit status 0, yet {scene.describe()}"
    assert status == 0 or "sync.failed" in process.log(), "exit status 1, with no word of why"
    return status


def record():
    """The requests of a pass that nothing disturbs."""
    requests = []
    for stage in STAGES:
        with staged(stage) as (aws, scene, spawn):
            assert _finish_apply(spawn("apply"), scene) == 0
            requests += requests_of(aws.calls, stage)
    return requests


def _inject(aws, case, fault):
    return aws.inject(fault, when=lambda call: topic_of(call) == case.request.topic, nth=case.request.nth,
                      times=None if case.lasting else 1)


def _wait_for(process, condition, what):
    def holds():
        assert process.process.poll() is None, f"early exit, with status {process.process.returncode}"
        return condition()

    wait_until(holds, what)


def _disturb_apply(aws, scene, spawn, case):
    rule = _inject(aws, case, case.way.fault)
    _finish_apply(spawn("apply"), scene)
    assert rule.hits, NEVER_SENT
    rule.clear()
    scene.tolerates_orphans = False
    scene.check()


def _disturb_run(aws, scene, spawn, case):
    """The daemon must recover by itself, once the fault has lasted until it gave up or had no need of the request."""
    rule = _inject(aws, case, case.way.fault)
    daemon = spawn("run")
    _wait_for(daemon, lambda: rule.hits, "the request")
    if case.lasting:
        _wait_for(daemon, lambda: scene.is_done() or daemon.events("sync.failed"), "a report of the failure")
    rule.clear()
    _wait_for(daemon, scene.is_done, scene.describe)
    daemon.stop()


def _kill(aws, _, spawn, case):
    reached, killed = threading.Event(), threading.Event()

    def stall(exchange):
        case.way.fault(exchange)
        reached.set()
        killed.wait(DEADLINE)
        exchange.connection.close()

    _inject(aws, case, stall)
    process = spawn(case.command)
    wait_until(lambda: reached.is_set() or process.process.poll() is not None, "the request")
    assert reached.is_set(), NEVER_SENT if process.process.returncode == 0 else "early exit"
    process.kill()
    killed.set()
    sanitizers.check(process.log())


def _try_once(case):
    with staged(case.request.stage) as (aws, scene, spawn):
        scene.tolerates_orphans = case.way.drops_marker
        disturb = _kill if case.way.kills else _disturb_apply if case.command == "apply" else _disturb_run
        disturb(aws, scene, spawn, case)
        if not scene.is_done():
            assert _finish_apply(spawn("apply"), scene) == 0, "a failure, though the fault is over"


def try_case(case):
    """How many calls share a listing depends on timing. Where a pass makes fewer, its last one is failed instead."""
    try:
        _try_once(case)
    except AssertionError as error:
        if not str(error).startswith(NEVER_SENT) or case.request.nth == 1:
            raise
        try_case(replace(case, request=replace(case.request, nth=case.request.nth - 1)))


def try_cases(cases, jobs):
    """Yield (case, None or what went wrong) as each ends. Slow cases only wait, so they get more threads."""
    with ThreadPoolExecutor(jobs) as quick, ThreadPoolExecutor(3 * jobs) as slow:
        futures = {(slow if case.way.slow else quick).submit(try_case, case): case for case in cases}
        for future in as_completed(futures):
            error = future.exception()
            if error and not isinstance(error, AssertionError):
                error = "".join(traceback.format_exception(error))
            yield futures[future], error and str(error)
