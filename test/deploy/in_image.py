"""The image, as exported. `make test-image` runs this, in a network of its own."""

import json
import os
import signal
import ssl
import tarfile
from pathlib import Path

import pytest

from harness import LABEL, added_tags, marked, wait_for_tags, wait_until
from harness.program import Daemon
from harness.waiting import DEADLINE
from names import NAME, RESOLV_CONF, name_server
from standin import StandIn, faults, make_certificate
from tools import CLEAN, child_of, files_under, run

ARCHIVE = os.environ["EKSTAGD_IMAGE"]
FLAGS = ["--cluster", "prod", "--propagate", "labels"]
SYNCED = marked({LABEL + "env": "test"})
CA_BUNDLE = "etc/ssl/certs/ca-certificates.crt"


class Image:
    """The archive, unpacked, and as much of a container runtime as these tests need."""

    def __init__(self, directory):
        self.root = directory / "root"
        self._log = directory / "log"
        self.root.mkdir()
        self.root.chmod(0o755)
        with tarfile.open(ARCHIVE) as archive:
            def blob(descriptor):
                return archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/"))

            manifest = json.load(blob(json.load(archive.extractfile("index.json"))["manifests"][0]))
            self.config = json.load(blob(manifest["config"]))["config"]
            for layer in manifest["layers"]:
                tarfile.open(fileobj=blob(layer)).extractall(self.root, numeric_owner=True)
        self.container = None

    def write(self, path, text):
        (self.root / path).write_text(text)
        (self.root / path).chmod(0o644)

    def start(self, *arguments, env):
        """Run it as PID 1, as its own user, on a read-only root with no /proc or /dev."""
        user, group = self.config["User"].split(":")
        self.container = Daemon(
            ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', self.root,
             "unshare", "--pid", "--fork", f"--root={self.root}", f"--setuid={user}", f"--setgid={group}",
             *self.config["Entrypoint"], *(arguments or self.config["Cmd"])], {**CLEAN, **env}, self._log)

    def pid(self):
        return child_of(self.container.process)

    def exit_status(self):
        return self.container.process.wait(DEADLINE)

    def close(self):
        if self.container:
            if self.container.process.poll() is None:
                os.kill(self.pid(), signal.SIGKILL)
            self.exit_status()
            print(self.container.log())


@pytest.fixture
def image(tmp_path):
    image = Image(tmp_path)
    yield image
    image.close()


def add_group(aws):
    return aws.add_nodegroup("prod", "web", labels={"env": "test"})


def test_it_is_at_most_30_mb(image):
    assert sum((image.root / name).stat().st_size for name in files_under(image.root)) <= 30_000_000


def test_it_holds_no_shell_and_nothing_that_its_user_can_change(image):
    programs = {name for name in files_under(image.root) if os.access(image.root / name, os.X_OK) and ".so" not in name}
    assert programs == {"usr/bin/ekstagd"}
    assert [path for path in image.root.rglob("*") if path.stat().st_uid != 0 or path.stat().st_mode & 0o6022] == []


def test_it_holds_the_public_certificate_authorities(image):
    authorities = ssl.create_default_context(cafile=image.root / CA_BUNDLE).get_ca_certs()
    assert any((("commonName", "Amazon Root CA 1"),) in authority["subject"] for authority in authorities)


def test_buildah_loads_it_and_it_tags_a_group(aws, tmp_path):
    group = add_group(aws)
    buildah = ["buildah", "--storage-driver=vfs", f"--root={tmp_path}/storage", f"--runroot={tmp_path}/run"]
    container = run(*buildah, "from", "--quiet", f"oci-archive:{ARCHIVE}").stdout.strip()
    variables = [f"--env={name}={value}" for name, value in aws.environment().items()]
    run(*buildah, "run", "--isolation=chroot", *variables, container, "--", "/usr/bin/ekstagd", "apply", *FLAGS)
    assert added_tags(group) == SYNCED


# libcurl answers for "localhost" by itself; the other two names go through libc's resolver.
@pytest.mark.parametrize("host", ["localhost", "in-the-hosts-file", NAME])
def test_it_looks_a_name_up_and_trusts_its_own_bundle(image, tmp_path, host):
    certificate = make_certificate(tmp_path, f"DNS:{host}")
    image.write(CA_BUNDLE, (image.root / CA_BUNDLE).read_text() + certificate.path.read_text())
    image.write("etc/hosts", "127.0.0.1 localhost in-the-hosts-file\n")
    image.write("etc/resolv.conf", RESOLV_CONF)
    with name_server(), StandIn(certificate=certificate) as aws:
        group = add_group(aws)
        env = {**aws.environment(), "AWS_ENDPOINT_URL": aws.url.replace("127.0.0.1", host)}
        del env["AWS_CA_BUNDLE"]
        image.start("apply", *FLAGS, env=env)
        assert image.exit_status() == 0
    assert added_tags(group) == SYNCED


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_daemon_tags_a_group_without_root_and_obeys_signals_as_pid_1(aws, image, stop):
    group = add_group(aws)
    image.write("etc/ekstagd.yaml", "clusters: [prod]\ndefaults: {labels: true}\n")
    image.start(env={**aws.environment(), "EKSTAGD_CONFIG": "/etc/ekstagd.yaml", "EKSTAGD_LOG_FORMAT": "json"})
    wait_for_tags(group, SYNCED)

    pid = image.pid()
    status = Path(f"/proc/{pid}/status").read_text().splitlines()
    assert {"Uid:" + "\t65532" * 4, "CapEff:\t0000000000000000", f"NSpid:\t{pid}\t1"} <= set(status)
    assert os.statvfs(f"/proc/{pid}/root").f_flag & os.ST_RDONLY

    os.kill(pid, signal.SIGHUP)
    image.container.wait_for("config.reloaded")
    os.kill(pid, stop)
    assert image.exit_status() == 0


# The kernel gives PID 1 no default action for a signal, so a command without a handler could not be stopped.
@pytest.mark.parametrize("command", [["plan"], ["apply"], ["audit"], ["explain", "prod/web"]], ids=" ".join)
def test_a_single_pass_can_be_stopped_as_pid_1(aws, image, command):
    add_group(aws)
    aws.inject(faults.hang())
    image.start(*command, *FLAGS, env=aws.environment())
    wait_until(lambda: aws.calls)
    os.kill(image.pid(), signal.SIGTERM)
    assert image.exit_status() == 128 + signal.SIGTERM
