"""What end-to-end tests use to run ekstagd and to judge what it did."""

from .program import Program
from .tags import LABEL, MARKER, TAINT, added_tags, marked, marker_value, written_keys
from .waiting import wait_for_passes, wait_for_tags, wait_until

__all__ = ["LABEL", "MARKER", "TAINT", "Program", "added_tags", "marked", "marker_value", "wait_for_passes",
           "wait_for_tags", "wait_until", "written_keys"]
