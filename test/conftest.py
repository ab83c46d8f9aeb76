"""The fixtures that all tests share."""

import shutil

import pytest

pytest.register_assert_rewrite("harness.tags")
pytest_plugins = ["harness.cmocka", "harness.tally"]

from harness import Program  # noqa: E402
from harness.moto import Moto  # noqa: E402
from standin import StandIn  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # One worker takes all the moto tests. "--dist loadgroup" in pytest.ini would break runs without -n.
    if hasattr(config, "workerinput"):
        config.option.loadgroup = True
    elif config.getoption("dist", "no") == "load":
        config.option.dist = "loadgroup"


@pytest.fixture
def aws():
    """The stand-in. A bad signature or a malformed request fails the test, even if the program recovered."""
    with StandIn() as standin:
        yield standin
    assert standin.violations == []


@pytest.fixture(scope="session")
def moto_server(tmp_path_factory):
    executable = shutil.which("moto_server")
    if not executable:
        pytest.skip("moto_server is not on PATH")
    with Moto(executable, tmp_path_factory.mktemp("moto")) as server:
        yield server


@pytest.fixture
def moto(moto_server):
    moto_server.reset()
    return moto_server


@pytest.fixture(params=["standin", pytest.param("moto", marks=pytest.mark.xdist_group("moto"))])
def cloud(request):
    """The stand-in, and then moto."""
    return request.getfixturevalue("aws" if request.param == "standin" else "moto")


@pytest.fixture
def ekstagd(request, tmp_path):
    """The program, pointed at the test's `cloud` or `moto` if it has one, and otherwise at `aws`."""
    backend = next((name for name in ("cloud", "moto") if name in request.fixturenames), "aws")
    program = Program(tmp_path, request.getfixturevalue(backend).environment())
    yield program
    program.close()
