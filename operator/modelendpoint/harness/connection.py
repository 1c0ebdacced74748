"""What a harness makes of its env: where it connects, with which headers and limits."""

from dataclasses import replace

from modelendpoint.api.harnesses import DEFAULT_HARNESS, HARNESS_VARIABLE
from modelendpoint.harness import gateway_only
from modelendpoint.harness.base import ConfigError, Connection, Env
from modelendpoint.harness.registry import HARNESSES


def connection_from_env(env: Env, harness: str | None = None) -> Connection:
    """A rendered env names its harness, unless that is the default one."""
    name = harness or env.get(HARNESS_VARIABLE) or DEFAULT_HARNESS
    if name not in HARNESSES:
        raise ConfigError(f"{HARNESS_VARIABLE} names no known harness.", f"Set it to one of {', '.join(HARNESSES)}.")
    return gateway_only.applied(replace(HARNESSES[name].read(env), harness=name), env)
