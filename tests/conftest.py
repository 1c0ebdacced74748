"""What holds for every test, and the rule of `make unit`.

Servers are shared, so a test is taken to need one if it uses a fixture that outlives it. One that starts a server of
its own says so with the mark `server`. Every other test is a unit test, and under `--unit` it fails if it takes a port.
"""

import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.controller.rig import running_rig

# The same examples on every run, and no failure that only means a busy machine.
settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture(scope="session")
def shared_rig():
    with running_rig() as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    """Which files share a cluster differs from run to run, so no test may leave anything for the next."""
    yield shared_rig
    shared_rig.clear()


def pytest_addoption(parser):
    parser.addoption("--unit", action="store_true", help="run only the tests that need no server")


def pytest_collection_modifyitems(config, items):
    # A real model keeps one core busy for minutes, so its files start first and the rest fit in beside them.
    items.sort(key=lambda item: "real" not in item.path.stem.split("_"))
    if config.getoption("unit"):
        config.hook.pytest_deselected(items=[item for item in items if needs_server(item)])
        items[:] = [item for item in items if not needs_server(item)]
        sys.addaudithook(refuse_to_serve)


def needs_server(item):
    fixtures = (definitions[-1] for definitions in item._fixtureinfo.name2fixturedefs.values())
    # pytest's own fixtures, such as tmp_path_factory, belong to no folder.
    shared = any(fixture.baseid and fixture.scope != "function" for fixture in fixtures)
    return shared or item.get_closest_marker("server") is not None


def refuse_to_serve(event, _arguments):
    """Every server binds a socket here, or has a free port found for it in that way."""
    if event == "socket.bind":
        pytest.fail("A unit test started a server. Take it from a shared fixture, or add @pytest.mark.server.")
