"""The events of docs/monitoring.md, held in step with the source."""

import re

from harness.program import CHECKOUT

NAME = r"[a-z]+\.(?!endpoint_url)[a-z_]+"
SOURCE = "".join(path.read_text() for path in [*CHECKOUT.glob("src/**/*.c"), *CHECKOUT.glob("include/**/*.h")])
DOCUMENTED = set(re.findall(rf"`({NAME})`", (CHECKOUT / "docs/monitoring.md").read_text().split("## Events")[1]
                            .split("\n## ")[0]))


def events_in(source):
    """The names that stand beside a level; and, since some are kept in tables, all others of a known family."""
    logged = re.findall(rf'LEVEL_[A-Z]+,\s*(?:\.name = )?"({NAME})"', source)
    families = {name.split(".")[0] for name in [*logged, *DOCUMENTED]}
    return {name for name in re.findall(rf'"({NAME})"', source) if name.split(".")[0] in families}


def test_the_page_has_every_event_and_no_other():
    assert events_in(SOURCE) == DOCUMENTED


def test_a_new_event_is_noticed():
    source = 'log_message(LEVEL_INFO,\n "novel.thing", "amazonaws.com"); names[] = {"tag.renamed"};'
    assert events_in(source) == {"novel.thing", "tag.renamed"}
