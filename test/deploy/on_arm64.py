"""The package and the image for arm64, under qemu. `make test-arm64` runs this, on a machine of another kind."""

import json
import os
import tarfile
from pathlib import Path

import pytest

from harness import LABEL, added_tags, marked
from standin import StandIn, make_certificate
from tools import VERSION, run

BUILD = Path(os.environ["EKSTAGD_BUILD"])
PACKAGE = BUILD / f"ekstagd_{VERSION}_arm64.deb"
IMAGE = BUILD / f"ekstagd-{VERSION}-arm64.oci.tar"
QEMU = BUILD / "arm64/tools/usr/bin/qemu-aarch64-static"


@pytest.fixture
def assert_applies(tmp_path):
    def check(root, libraries):
        with StandIn(certificate=make_certificate(tmp_path)) as aws:
            group = aws.add_nodegroup("prod", "web", labels={"env": "test"})
            run(QEMU, "-L", libraries, root / "usr/bin/ekstagd", "apply", "--cluster", "prod", "--propagate", "labels",
                env=aws.environment())
        assert added_tags(group) == marked({LABEL + "env": "test"})
        assert aws.violations == []
    return check


def test_the_package(tmp_path, assert_applies):
    assert run("dpkg-deb", "--field", PACKAGE, "Architecture").stdout == "arm64\n"
    needs = {need.split()[0] for need in run("dpkg-deb", "--field", PACKAGE, "Depends").stdout.split(",")}
    assert needs >= {"libc6", "libcurl4", "libev4", "libjansson4", "libssl3", "libsystemd0"}
    run("dpkg-deb", "--extract", PACKAGE, tmp_path / "root")
    assert_applies(tmp_path / "root", BUILD / "arm64/sysroot")


def test_the_image_has_its_own_libraries(tmp_path, assert_applies):
    root = tmp_path / "root"
    with tarfile.open(IMAGE) as archive:
        def blob(descriptor):
            return archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/"))

        manifest = json.load(blob(json.load(archive.extractfile("index.json"))["manifests"][0]))
        assert json.load(blob(manifest["config"]))["architecture"] == "arm64"
        for layer in manifest["layers"]:
            tarfile.open(fileobj=blob(layer)).extractall(root)
    assert "Architecture: arm64" in (root / "var/lib/dpkg/status.d/libcurl4").read_text()
    assert_applies(root, root)
