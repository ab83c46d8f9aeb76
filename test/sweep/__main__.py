"""Fail each request of a pass in each way, and check the promises after every write."""

import argparse
import re
import sys

from .cases import cases_for
from .trial import record, try_cases


def main():
    parser = argparse.ArgumentParser(prog="sweep", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the cases whose name matches this expression")
    parser.add_argument("--jobs", type=int, default=12, help="cases that run side by side (default: %(default)s)")
    options = parser.parse_args()

    requests = record()
    cases = [case for case in cases_for(requests) if re.search(options.pattern, str(case))]
    print(f"{len(requests)} requests: {' '.join(f'{each.topic}#{each.nth}' for each in requests)}", flush=True)
    failures = 0
    for done, (case, problem) in enumerate(try_cases(cases, options.jobs), 1):
        if problem:
            failures += 1
            print(f"FAILED {case}: {problem}", flush=True)
        if done % 50 == 0:
            print(f"{done} of {len(cases)}", flush=True)
    print(f"{len(cases)} cases, {failures} failed")
    return 1 if failures or not cases else 0


sys.exit(main())
