"""A rendered config, as the status, the history and a workload's record store it.

All three store only the env. `RenderedRoute.read` is the one place that gets the route back out of it.
"""

from typing import NamedTuple, Self

from modelendpoint.api.base import Json, Model
from modelendpoint.api.harnesses import CAPABILITIES, DEFAULT_HARNESS, HARNESS_VARIABLE, RouteVariables
from modelendpoint.api.spec import CABundle, KeyRef


class RenderedRoute(NamedTuple):
    harness: str
    protocol: str
    base_url: str
    model: str

    @classmethod
    def read(cls, env: list[Json]) -> Self:
        """The env may come from a newer release, with a harness that this one does not know."""
        values = {entry["name"]: str(entry.get("value", "")) for entry in env}
        harness = values.get(HARNESS_VARIABLE) or DEFAULT_HARNESS
        variables = CAPABILITIES[harness].variables if harness in CAPABILITIES else RouteVariables()
        return cls(harness, *(values.get(name, "").replace("$$", "$") for name in variables))


class Config(Model):
    """What a sniff pod or a workload is given. It holds references, never a credential."""

    revision: str
    """A keyed digest of the route, its Secrets' values and its CA bundle."""
    env: list[Json]
    """The rendered EnvVar entries."""
    ca_bundle: CABundle | None = None
    """The CA bundle to mount."""
    pinned_secret: str | None = None
    """The immutable copy from which `env` and the CA bundle are read."""
    sources: dict[str, KeyRef] | None = None
    """For each variable in that copy, where its value came from."""
    digests: dict[str, str] | None = None
    """A keyed digest of each value, under `KIND NAME/KEY`. They show which one has changed."""

    @property
    def route(self) -> RenderedRoute:
        return RenderedRoute.read(self.env)
