"""The first seeds of the simulation of discovery and SSO. `make simulate-organization` runs the rest."""

import subprocess

from harness import sanitizers
from harness.cmocka import BUILD, TIMEOUT


def test_every_account_stays_served(tmp_path):
    done = subprocess.run([BUILD / "test/organization_simulator", tmp_path, "2", "5"], env=sanitizers.ENVIRONMENT,
                          timeout=TIMEOUT, capture_output=True, text=True)
    sanitizers.check(done.stderr)
    assert done.returncode == 0 and "2 seeds of 5 hours kept every account served" in done.stdout, done.stdout
