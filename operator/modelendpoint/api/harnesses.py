"""One row for each harness: what a spec may ask of it. All else about it is in its module under `harness/`."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from modelendpoint.api.base import Json

PROTOCOLS = MESSAGES, CHAT, RESPONSES = "anthropic", "openai-completions", "openai-responses"
DEFAULT_HARNESS = "moca"
# Names the harness in a rendered env. An env without it is the default harness's.
HARNESS_VARIABLE = "MODELENDPOINT_HARNESS"


class RouteVariables(NamedTuple):
    """The variables of a rendered env that hold its route."""

    protocol: str = "MODELENDPOINT_PROTOCOL"
    base_url: str = "MODELENDPOINT_BASE_URL"
    model: str = "MODELENDPOINT_MODEL"


class Capabilities(NamedTuple):
    protocols: tuple[str, ...]
    """The first is the one to suggest."""
    extra_body: tuple[str, ...] = ()
    """The protocols under which it can add fields to its requests."""
    plain_requests: bool = False
    runs_repository_code: bool = False
    """Then it gets a token by default, and not the key."""
    variables: RouteVariables = RouteVariables()

    @property
    def default_protocol(self) -> str:
        """For a spec that names none. Manifests that leave it out have always meant Messages, where that was valid."""
        return MESSAGES if MESSAGES in self.protocols else self.protocols[0]


CAPABILITIES = {
    "moca": Capabilities(
        PROTOCOLS, extra_body=PROTOCOLS, variables=RouteVariables("SH_MODEL_API", "SH_MODEL_BASE_URL", "SH_MODEL")
    ),
    "claude-code": Capabilities((MESSAGES,), extra_body=(MESSAGES,), plain_requests=True, runs_repository_code=True),
    "codex": Capabilities((RESPONSES,), plain_requests=True, runs_repository_code=True),
    "opencode": Capabilities((CHAT, RESPONSES, MESSAGES), extra_body=(CHAT,), runs_repository_code=True),
    "openai-sdk": Capabilities((CHAT, RESPONSES)),
    "anthropic-sdk": Capabilities((MESSAGES,)),
}

if TYPE_CHECKING:
    HarnessName = str
else:
    HarnessName = Literal[*CAPABILITIES]


def declared_harness(endpoint: Json) -> str:
    """A CRD from an earlier release has no such field."""
    return str(endpoint["spec"].get("harness", DEFAULT_HARNESS))


def declared_protocol(spec: Json) -> str:
    """`spec` is as it was written or stored, and need not be valid."""
    protocol: str | None = spec.get("protocol")
    abilities = CAPABILITIES.get(str(spec.get("harness")), CAPABILITIES[DEFAULT_HARNESS])
    return abilities.default_protocol if protocol is None else protocol
