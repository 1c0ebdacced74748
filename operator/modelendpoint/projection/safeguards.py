"""Safeguards that a workload's owner has declared too.

These are the only variables that an owner's container may share with us. An entry with the same effect as ours stays
the owner's. An entry with another effect is a conflict.
"""

from collections.abc import Collection

from modelendpoint.api.base import Json
from modelendpoint.api.config import Config
from modelendpoint.harness.render import safeguards_of
from modelendpoint.harness.safeguards import Safeguard
from modelendpoint.projection.kinds import variables_of


def safeguard_names(config: Config) -> list[str]:
    """The safeguards that the config sets. One that an earlier release rendered has fewer."""
    names = {entry["name"] for entry in config.env}
    return [safeguard.name for safeguard in safeguards_of(config.env) if safeguard.name in names]


def owners_safeguards(template: Json, config: Config, containers: Collection[str]) -> dict[str, list[str]]:
    """By container, the config's safeguards that the owner's template declares, with any value."""
    names, found = safeguard_names(config), dict[str, set[str]]()
    for container, entry in variables_of(template, containers):
        if entry["name"] in names:
            found.setdefault(container, set()).add(entry["name"])
    return {container: sorted(declared) for container, declared in found.items()}


def overridden_safeguards(
    template: Json, config: Config, containers: Collection[str], keyed: Collection[str] = ()
) -> list[Safeguard]:
    """The safeguards that a container declares with another effect. `keyed` containers have the key already."""
    names = safeguard_names(config)
    return [
        safeguard
        for safeguard in safeguards_of(config.env)
        if (safeguard.name in names or safeguard.tolerated_with)
        and any(
            entry["name"] == safeguard.name
            and not safeguard.is_met_by(entry)
            and not (safeguard.tolerated_with and container in keyed)
            for container, entry in variables_of(template, containers)
        )
    ]


def have_same_key(kept: Config, offered: Config) -> bool:
    keys = {safeguard.tolerated_with for safeguard in safeguards_of(offered.env)}
    before, after = ([entry for entry in config.env if entry["name"] in keys] for config in (kept, offered))
    return before == after
