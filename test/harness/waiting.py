"""Waiting for conditions. The deadline is generous, since only a failing test ever reaches it."""

import os
import time

from .tags import added_tags

DEADLINE = float(os.environ.get("TEST_DEADLINE", 60))


def wait_until(condition, what="the condition"):
    """Return the first true result of condition(). `what` is text, or a function that gives it."""
    deadline = time.monotonic() + DEADLINE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result


def wait_for_tags(group, expected):
    wait_until(lambda: added_tags(group) == expected, lambda: f"{expected}; found {added_tags(group)}")


def wait_for_passes(standin, count=3):
    """Let a daemon begin `count` more listings: the way to show that something does not happen."""
    def listings():
        return sum(not {"NextToken", "AutoScalingGroupNames.member.1"} & call.params.keys()
                   for call in standin.calls_to("DescribeAutoScalingGroups"))

    target = listings() + count
    wait_until(lambda: listings() >= target, f"{count} more passes")
