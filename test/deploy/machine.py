"""A private systemd with a throwaway root. It shares only the test's network, which has nothing but loopback."""

import json
import subprocess
import tempfile
import uuid
from pathlib import Path

from harness import wait_until
from tools import CLEAN, child_of, run


class Machine:
    """Runs while it is entered as a context manager."""

    def __init__(self, directory):
        self._directory = directory
        self._root = directory / "root"
        self.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")
        self.write("/etc/group", "root:x:0:\nnogroup:x:65534:\n")
        self.write("/etc/machine-id", uuid.uuid4().hex + "\n")
        self.write("/etc/os-release", Path("/etc/os-release").read_text())

    def __enter__(self):
        hierarchy = run("findmnt", "--first-only", "--noheadings", "--types=cgroup2", "--output=TARGET").stdout.strip()
        self._cgroup = Path(tempfile.mkdtemp(prefix="ekstagd-test-", dir=hierarchy))
        self._cgroup.chmod(0o755)
        self._process = subprocess.Popen(
            ["sh", "-c", 'echo $$ >"$0" && exec "$@"', self._cgroup / "cgroup.procs", "setpriv", "--pdeathsig=KILL",
             "unshare", "--pid", "--mount", "--ipc", "--uts", "--cgroup", "--kill-child",
             Path(__file__).with_name("boot.sh"), self._root], env=CLEAN, stdin=subprocess.DEVNULL, umask=0o022)
        try:
            self._init = child_of(self._process)
            wait_until(self._is_up, "systemd to start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        wait_until(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), "systemd to end")
        run("find", self._cgroup, "-type", "d", "-delete")

    def write(self, path, text, mode=0o644):
        target = self._root / path.lstrip("/")
        run("install", "-d", target.parent)
        target.write_text(text)
        target.chmod(mode)

    def copy_in(self, source, path):
        run("install", "-D", source, self._root / path.lstrip("/"))

    def run(self, *command, status=0):
        namespaces = ["--mount", "--pid", "--ipc", "--uts", "--cgroup", "--root", "--wd"]
        return run("nsenter", f"--target={self._init}", *namespaces, *command, status=status).stdout.strip()

    def journal(self, *matches):
        return [json.loads(line) for line in self.run("journalctl", "--output=json", *matches).splitlines()]

    def _is_up(self):
        assert self._process.poll() is None, "systemd did not start"
        # Until boot.sh has become systemd, its root may still be the host's.
        return (Path(f"/proc/{self._init}/comm").read_text() == "systemd\n"
                and self.run("systemctl", "is-active", "systemd-journald", status=None) == "active")
