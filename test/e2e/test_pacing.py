"""The order and the pace of calls, when there are more to make than may be sent."""

import threading

import pytest

from harness import wait_for_passes, wait_until
from harness.neighbour import Bucket, Neighbour
from harness.waiting import DEADLINE
from standin import faults

TAGS = {"tags": True}
READ_SLOTS = 16


class Backlog:
    """Holds every DescribeNodegroup until it is let go."""

    def __init__(self, aws):
        self.held = []  # the name in each, and the event that lets it go
        self._rule = aws.inject(faults.before(self._hold), action="DescribeNodegroup")

    def _hold(self, call):
        release = threading.Event()
        self.held.append((call.params["nodegroup"], release))
        release.wait(DEADLINE)

    def next_reads(self, count):
        """Let the oldest go one by one, and give the names of those that take their places."""
        for index in range(count):
            self.held[index][1].set()
            wait_until(lambda: len(self.held) > READ_SLOTS + index, "the next read")
        return [name for name, _ in self.held[READ_SLOTS:]]

    def end(self):
        self._rule.clear()
        for _, release in self.held:
            release.set()


@pytest.fixture
def backlog(aws, ekstagd):
    """A daemon whose every slot is taken by a routine read, with many more overdue."""
    aws.region().add_fleet("prod", 60)
    ekstagd.apply(defaults=TAGS)
    ekstagd.start(defaults=TAGS, refresh="500ms")
    wait_until(lambda: len(aws.calls_to("DescribeNodegroup")) >= 3 * 60, "routine reads")
    backlog = Backlog(aws)
    wait_until(lambda: len(backlog.held) == READ_SLOTS, "a backlog")
    yield backlog
    backlog.end()


def test_a_new_group_goes_ahead_of_routine_reads(aws, backlog):
    aws.add_nodegroup("prod", "new", tags={"team": "data"})
    wait_for_passes(aws)
    assert "new" in backlog.next_reads(1)


def test_a_tampered_group_goes_ahead_of_routine_reads(aws, backlog):
    name, _ = backlog.held[0]
    aws.region().clusters["prod"].nodegroups[name].asg.delete_tags("team")
    wait_for_passes(aws)
    assert name in backlog.next_reads(2)


def test_a_first_sync_yields_to_a_client_that_shares_the_bucket(aws, ekstagd):
    groups = aws.region().add_fleet("prod", 40)
    bucket = Bucket(aws, size=10, refill=25)
    aws.inject(faults.before(lambda _: bucket.drain()), action="CreateOrUpdateTags", times=1)
    with Neighbour(aws, period=0.25) as neighbour:
        ekstagd.apply(defaults=TAGS, rate_limit={"eks": 1000, "autoscaling": 50})
        wait_until(lambda: neighbour.polls)
    assert all("team" in group.asg.tags() for group in groups)
    assert all(succeeded for _, succeeded in neighbour.polls)
    # Without the cut, half of the writes would be turned away at first.
    assert sum(call.outcome == "Throttling" for call in aws.writes()) <= 3
