"""One node group with as many labels as a reply can hold. Work that is quadratic in them takes minutes."""

import json
import random

from harness import LABEL

COUNT = 50000


def test_the_first_keys_are_planned_and_the_rest_have_no_room(aws, ekstagd):
    keys = [f"{number:05}" for number in range(COUNT)]
    random.Random(1).shuffle(keys)
    group = aws.add_nodegroup("prod", "web", labels=dict.fromkeys(keys, ""))
    config = ekstagd.config(defaults={"labels": True})
    report = json.loads(ekstagd.run("plan", "-c", config, "--output", "json", "--log-level", "error").stdout)
    planned = [change["key"] for change in report["changes"]]
    assert len(planned) + len(group.asg.tags()) + 1 == 50
    assert planned == [LABEL + key for key in sorted(keys)[:len(planned)]]
    assert len(report["skipped"]) == COUNT - len(planned)
