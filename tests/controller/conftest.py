import pytest


@pytest.fixture
def tenant(rig):
    """A namespace, with the shared operator running. No test may make that operator crash."""
    operator = rig.operator
    logged = len(operator.output())
    yield rig.tenant()
    assert "Traceback" not in operator.output()[logged:]


@pytest.fixture
def unattended(rig):
    """A namespace, with no operator running."""
    rig.stop_operator()
    return rig.tenant()
