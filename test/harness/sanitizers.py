"""Making sure that no sanitizer report goes unnoticed."""

import re

# An exit status that ekstagd never uses, so that a report cannot pass for an expected failure.
ENVIRONMENT = {
    "ASAN_OPTIONS": "exitcode=99:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "exitcode=99:halt_on_error=1:print_stacktrace=1",
}

_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|: runtime error: ")


def check(stderr):
    assert not _REPORT.search(stderr), f"sanitizer report:\n{stderr}"
