import pytest

from tests.gateway.running import running_gateway
from tests.sniff.server import RouteServer


@pytest.fixture(scope="module")
def server():
    with RouteServer() as running:
        yield running


@pytest.fixture(scope="module")
def gateway():
    with running_gateway() as running:
        yield running
