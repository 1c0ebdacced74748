"""Each row of `api.harnesses` has the module of its name here."""

from importlib import import_module

from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.harness.base import ClientProfile, Connection, Harness

HARNESSES: dict[str, Harness] = {
    name: import_module(f"{__package__}.{name.replace('-', '_')}").HARNESS for name in CAPABILITIES
}


def profile_of(connection: Connection) -> ClientProfile:
    return HARNESSES[connection.harness].profile
