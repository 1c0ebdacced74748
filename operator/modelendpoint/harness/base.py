"""What a harness is to us: a spec becomes its env, the env a connection, and the connection its request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MOCA
from modelendpoint.api.reasons import Reason

# Here and in each harness's module: a sniff only reads an env, and need not wait for the spec's models.
if TYPE_CHECKING:
    from modelendpoint.api.spec import Route
    from modelendpoint.harness.safeguards import Safeguard

Env = Mapping[str, str]

# For a client that refuses to start without a key, even where the route needs none.
PLACEHOLDER_KEY = "unused"


class ConfigError(Exception):
    """The harness could send no request with this env. The text never holds a variable's value."""

    def __init__(self, message: str, hint: str, reason: Reason = Reason.INVALID_SPEC) -> None:
        super().__init__(f"{message} {hint}")
        self.message, self.hint, self.reason = message, hint, reason


@dataclass(frozen=True)
class Connection:
    protocol: str
    base_url: str
    model: str
    headers: dict[str, str] = field(repr=False)
    """The credential and the custom headers, as they go on the wire."""
    context_window: int = 131072
    max_tokens: int = 8192
    extra_body: dict[str, Any] = field(default_factory=dict)
    ca_file: str | None = None
    proxy: str | None = field(default=None, repr=False)
    credentials: tuple[str, ...] = field(default=(), repr=False)
    """Every value that must not appear in a report."""
    sources: dict[str, str] = field(default_factory=dict)
    """For each header that carries a credential, the variable that it came from."""
    gateway: bool = False
    """ANTHROPIC_BASE_URL is set, so the harness drops the tool fields that gateways reject."""
    oauth: bool = False
    """An Anthropic OAuth token is set, which changes the request even when another credential is sent."""
    harness: str = MOCA
    omits: frozenset[str] = frozenset()
    """The optional parts of its request that the harness leaves out."""


class Shaped(NamedTuple):
    body: Json
    headers: dict[str, str]
    """The client's own. The connection's go on top."""
    query: str = ""


class Habits(NamedTuple):
    """Which replies a client takes. The defaults are moca's. Differential tests hold each to the real client."""

    mends_json: bool = True
    """It escapes a raw line break, or a stray backslash, in a call's arguments."""
    mends_types: bool = True
    """It takes a number as a string."""
    checks_ending: bool = True
    """A finish reason that it does not know is an error to it, and so is a stream without its last event."""
    retries_unstreamed: bool = False
    """It asks again without streaming when it cannot read a stream."""
    skips_bad_events: bool = False
    takes_ca_as_server: bool = True
    """A server may show a CA's own certificate, which is what `openssl req -x509` makes."""

    # Under Chat Completions.
    needs_call_opening: bool = False
    """The first piece of a call must hold its id and its name."""

    # Under Messages.
    needs_usage: bool = True
    needs_frames: bool = False
    """It needs `message_start`, and an index on each block."""
    needs_block_stop: bool = False
    takes_opening_input: bool = False
    """The `input` of `content_block_start` counts where no delta follows."""

    # Under Responses.
    reads_finished_items: bool = False
    """It takes each item from `response.output_item.done`, and needs no event before that."""
    needs_completed: bool = False
    needs_call_status: bool = False


MOCA_HABITS = Habits()


@dataclass(frozen=True)
class Harness:
    render: Callable[[Route], list[Json]]
    """EnvVar entries, in an order in which the kubelet can expand them."""
    read: Callable[[Env], Connection]
    """Raises ConfigError."""
    shape: Callable[[Connection, Json, bool], Shaped] | None
    """From a protocol's barest request to the client's, at its full size or not. `sniff/protocols` has moca's."""
    habits: Habits = MOCA_HABITS
    files: Mapping[str, str] = field(default_factory=dict)
    """For each file that the client needs, by path, the variable that holds its text."""
    plain: frozenset[str] = frozenset()
    """What `plainRequests` has it omit."""
    gives_up: Callable[[Connection, str], str | None] = lambda _connection, _words: None
    """The part that it omits by itself, and asks again, when a request is refused in these words."""
    warnings: Callable[[Route], Iterable[tuple[str, str]]] = lambda _route: ()
    """What is valid in a spec, and yet may not do as its author thinks. Each comes with its field."""
    safeguards: Callable[[list[Json]], Iterable[Safeguard]] = lambda _entries: ()
    """The safeguards for entries of any version. `render.render` appends those that the entries lack."""
    before_version: Callable[[list[Json], int], list[Json]] = lambda entries, _version: entries
    """Undo what that version of the rendering changed, apart from adding safeguards."""
    trims_secrets: bool = False
    """White space at a Secret's end never changes what it sends."""
