"""The env of several harnesses in one sniff's container. They use the same names, so each gets a prefix."""

import re
from collections import defaultdict

from modelendpoint.api.base import Json
from modelendpoint.harness.base import Env

_PREFIX = "MODELENDPOINT_ROUTE_{}_"
_PREFIXED = re.compile(_PREFIX.format("([0-9]+)") + "(.+)")


def joined(envs: list[list[Json]]) -> list[Json]:
    if len(envs) == 1:
        return envs[0]
    return [_prefixed(entry, _PREFIX.format(number)) for number, env in enumerate(envs) for entry in env]


def split(env: Env) -> list[Env]:
    """Each harness also gets the variables without a prefix, such as the proxy's."""
    found: defaultdict[int, dict[str, str]] = defaultdict(lambda: dict(env))
    for name, value in env.items():
        if match := _PREFIXED.fullmatch(name):
            found[int(match[1])][match[2]] = value
    return [found[number] for number in sorted(found)] or [env]


def _prefixed(entry: Json, prefix: str) -> Json:
    """A `$(NAME)` in its value follows the variable that it names. `$$` is an escape, and stays."""
    entry = entry | {"name": prefix + entry["name"]}
    if "value" in entry:
        entry["value"] = re.sub(r"\$[$(]", lambda it: it[0] + prefix * (it[0] == "$("), entry["value"])
    return entry
