"""`make install`, `make uninstall` and `make deb`, from a fresh copy of the sources, into scratch roots."""

import os
import shutil

import pytest

from harness import LABEL, added_tags, marked
from harness.program import CHECKOUT
from tools import VERSION, files_under, need, run

pytestmark = pytest.mark.xdist_group("install")

SAMPLE = (CHECKOUT / "conf/ekstagd.yaml").read_text()
EDITED = "clusters: [prod]\ndefaults: {labels: true}\n"
CONFIG = "etc/ekstagd/ekstagd.yaml"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    copy = tmp_path_factory.mktemp("sources") / "ekstagd"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".git", "build", "__pycache__"))
    return copy


def make(sources, *arguments):
    """Unoptimised, to be quick; and under a strict umask, which must not hide a file from the service."""
    run("make", "-j2", "CFLAGS=-O0", "FORTIFY=", *arguments, cwd=sources, umask=0o077)


@pytest.fixture(scope="module")
def package(sources):
    need("dpkg-shlibdeps")
    make(sources, "deb")
    (path,) = sources.glob(f"build/ekstagd_{VERSION}_*.deb")
    return path


def dpkg(root, *arguments):
    """The root holds no other package and no shell, so dependencies are waived and scripts run from outside."""
    run("dpkg", f"--root={root}", f"--log={root.parent}/dpkg.log", "--force-depends,not-root,script-chrootless",
        *arguments)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


def assert_tags_a_group(aws, program, config):
    group = aws.add_nodegroup("prod", "web", labels={"env": "test"})
    config.write_text(EDITED)
    run(program, "apply", "--config", config, env=aws.environment(), cwd="/")
    assert added_tags(group) == marked({LABEL + "env": "test"})


def assert_readable_by_all(folder):
    assert [path for path in folder.rglob("*") if path.stat().st_mode & 0o066 != 0o044] == []


def test_an_installed_program_tags_a_group(aws, sources, root):
    make(sources, "install", f"PREFIX={root}")
    assert_tags_a_group(aws, root / "bin/ekstagd", root / CONFIG)


@pytest.mark.parametrize("prefix, config", [("usr/local", CONFIG), ("usr", CONFIG), ("opt/tags", f"opt/tags/{CONFIG}")])
def test_installed_files_name_the_prefix_and_not_destdir(sources, tmp_path, prefix, config):
    stage = tmp_path / "a stage"
    make(sources, "install", f"DESTDIR={stage}", f"PREFIX=/{prefix}")
    unit = (stage / prefix / "lib/systemd/system/ekstagd.service").read_text()
    assert f"\nExecStart=/{prefix}/bin/ekstagd run\n" in unit
    assert f"\nExecReload=/{prefix}/bin/ekstagd " in unit
    assert f"=EKSTAGD_CONFIG=/{config}\n" in unit
    for page in "man8/ekstagd.8", "man5/ekstagd.yaml.5":
        assert rf"\fB/{config}\fR" in (stage / prefix / "share/man" / page).read_text()
    assert (stage / config).read_text() == SAMPLE
    assert (stage / prefix / "share/bash-completion/completions/ekstagd").is_file()
    assert os.access(stage / prefix / "bin/ekstagd", os.X_OK)
    assert_readable_by_all(stage)


def test_the_configuration_outlives_install_and_uninstall(sources, root):
    make(sources, "install", f"DESTDIR={root}")
    (root / CONFIG).write_text(EDITED)
    make(sources, "install", f"DESTDIR={root}")
    make(sources, "uninstall", f"DESTDIR={root}")
    assert files_under(root) == {CONFIG}
    assert (root / CONFIG).read_text() == EDITED


def test_a_link_to_a_configuration_that_is_not_there_yet_is_kept(sources, root):
    (root / CONFIG).parent.mkdir(parents=True)
    (root / CONFIG).symlink_to("managed-elsewhere.yaml")
    make(sources, "install", f"DESTDIR={root}")
    assert (root / CONFIG).is_symlink() and not (root / CONFIG).exists()


def test_the_packaged_program_tags_a_group(aws, package, root):
    dpkg(root, "--install", package)
    assert_tags_a_group(aws, root / "usr/bin/ekstagd", root / CONFIG)


def test_what_the_package_holds(package, root):
    run("dpkg-deb", "--extract", package, root)
    assert {name for name in files_under(root) if "/doc/" not in name} == {
        CONFIG, "usr/bin/ekstagd", "usr/lib/systemd/system/ekstagd.service", "usr/share/man/man5/ekstagd.yaml.5.gz",
        "usr/share/man/man8/ekstagd.8.gz", "usr/share/bash-completion/completions/ekstagd"}
    assert_readable_by_all(root)
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libcurl4" in depends and "ca-certificates" in depends


def test_the_configuration_outlives_upgrade_and_removal_but_not_purge(package, root):
    dpkg(root, "--install", package)
    (root / CONFIG).write_text(EDITED)
    dpkg(root, "--install", package)
    dpkg(root, "--remove", "ekstagd")
    assert (root / CONFIG).read_text() == EDITED
    dpkg(root, "--purge", "ekstagd")
    assert {name for name in files_under(root) if not name.startswith("var/")} == set()


def test_systemd_finds_no_fault_in_the_installed_unit(sources, root):
    analyze = need("systemd-analyze")
    make(sources, "install", f"PREFIX={root}")
    unit = root / "lib/systemd/system/ekstagd.service"
    assert "ekstagd" not in run(analyze, "verify", "--man=no", unit).stderr


def test_the_unit_has_an_exposure_of_at_most_1_5():
    report = run(need("systemd-analyze"), "security", "--offline=true", "--threshold=15",
                 CHECKOUT / "systemd/ekstagd.service")
    assert "Overall exposure level" in report.stdout
