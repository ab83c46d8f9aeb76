"""Text from AWS stays text in logs and on a terminal."""

import re

from harness import added_tags, marked, wait_until
from standin import faults

# XML cannot carry ESC, so a tag can hold no worse than this.
TAG_TEXT = 'a\nFORGED line\r\t"quoted" \\ %s%n \u009b31m \u2028'
ERROR_TEXT = "no\nFORGED line \x1b[2J %s%n end"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
TAGS = {"tags": True}


def assert_harmless(text):
    assert "FORGED" in text
    assert "\nFORGED" not in text
    assert not CONTROL.search(text)


def test_a_tag_is_written_exactly_and_printed_escaped(aws, ekstagd):
    group = aws.add_nodegroup("prod", "web", tags={TAG_TEXT: TAG_TEXT})
    [change] = ekstagd.plan(defaults=TAGS)["changes"]
    assert (change["key"], change["new"]) == (TAG_TEXT, TAG_TEXT)
    result = ekstagd.run("apply", "-c", ekstagd.config(defaults=TAGS))
    assert_harmless(result.stdout + result.stderr)
    assert added_tags(group) == marked({TAG_TEXT: TAG_TEXT})
    assert ekstagd.plan(defaults=TAGS)["changes"] == []


def test_a_json_event_is_one_line(aws, ekstagd):
    aws.add_nodegroup("prod", "web", tags={TAG_TEXT: TAG_TEXT})
    assert ekstagd.start(defaults=TAGS).wait_for("tag.added", key=TAG_TEXT)["new"] == TAG_TEXT


def test_a_text_event_is_one_line(aws, ekstagd):
    aws.add_nodegroup("prod", "web", tags={"team": TAG_TEXT})
    daemon = ekstagd.spawn("run", "-c", ekstagd.config(defaults=TAGS), "--log-format", "text")
    wait_until(lambda: "FORGED" in daemon.log(), "the event")
    daemon.stop()
    assert_harmless(daemon.log())


def test_an_error_message_is_escaped(aws, ekstagd):
    aws.add_nodegroup("prod", "web")
    aws.inject(faults.error("InvalidParameterException", ERROR_TEXT), action="DescribeNodegroup")
    result = ekstagd.run("plan", "-c", ekstagd.config(defaults=TAGS), status=1)
    assert_harmless(result.stdout + result.stderr)


def test_bytes_that_are_not_utf8_do_not_break_json(aws, ekstagd):
    aws.add_nodegroup("prod", "web")
    aws.inject(faults.wrong_body(b"\xff\xfe\x00\x1b[2J", status=400, headers={"x-amzn-ErrorType": "Odd\x1b\"Code"}),
               action="DescribeNodegroup")
    result = ekstagd.run("plan", "-c", ekstagd.config(defaults=TAGS), "--output", "json", "--log-format", "json",
                         status=1)
    assert [error["group"] for error in result.json()["errors"]] == ["web"]
    assert result.events(level="error")
    assert not CONTROL.search(result.stdout + result.stderr)
