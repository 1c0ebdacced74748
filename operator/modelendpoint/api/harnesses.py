"""One row for each harness: what a spec may ask of it. All else about it is in its module under `harness/`."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from modelendpoint.api.base import Json

MESSAGES, CHAT, RESPONSES = "anthropic", "openai-completions", "openai-responses"
MOCA = "moca"


class Abilities(NamedTuple):
    protocols: tuple[str, ...]
    """The first is the one to suggest."""
    extra_body: tuple[str, ...] = ()
    """The protocols under which it can add fields to its requests."""
    plain_requests: bool = False

    @property
    def default_protocol(self) -> str:
        """For a spec that names none. Manifests that leave it out have always meant Messages, where that was valid."""
        return MESSAGES if MESSAGES in self.protocols else self.protocols[0]


ABILITIES = {
    MOCA: Abilities((MESSAGES, CHAT, RESPONSES), extra_body=(MESSAGES, CHAT, RESPONSES)),
    "claude-code": Abilities((MESSAGES,), extra_body=(MESSAGES,), plain_requests=True),
    "codex": Abilities((RESPONSES,), plain_requests=True),
    "opencode": Abilities((CHAT, RESPONSES, MESSAGES), extra_body=(CHAT,)),
    "openai-sdk": Abilities((CHAT, RESPONSES)),
    "anthropic-sdk": Abilities((MESSAGES,)),
}

if TYPE_CHECKING:
    HarnessName = str
else:
    HarnessName = Literal[*ABILITIES]


def declared_harness(endpoint: Json) -> str:
    """A CRD from an earlier release has no such field."""
    return str(endpoint["spec"].get("harness", MOCA))


def declared_protocol(spec: Json) -> str:
    """`spec` is as it was written or stored, and need not be valid."""
    protocol: str | None = spec.get("protocol")
    abilities = ABILITIES.get(str(spec.get("harness")), ABILITIES[MOCA])
    return abilities.default_protocol if protocol is None else protocol
