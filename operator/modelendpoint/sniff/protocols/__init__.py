"""The three protocols, without I/O: a conversation becomes a request, and events become a Reply.

A protocol writes only the minimal body. Each harness turns that into its client's request.
"""

from collections.abc import Callable
from dataclasses import dataclass

from modelendpoint import __version__
from modelendpoint.harness.base import Connection, Purpose
from modelendpoint.harness.registry import HARNESSES, profile_of
from modelendpoint.sniff import lenient_json
from modelendpoint.sniff.agent import FULL_PROMPT
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.lenient_json import Json
from modelendpoint.sniff.protocols import anthropic, completions, responses
from modelendpoint.sniff.protocols.base import Reader, Request
from modelendpoint.sniff.reply import Reply

COMMON_HEADERS = {
    "accept": "application/json",
    "accept-encoding": "gzip, deflate",
    "content-type": "application/json",
    "user-agent": f"modelendpoint/{__version__}",
}


@dataclass(frozen=True)
class Protocol:
    path: str
    models_path: str
    reader: Callable[[Connection], Reader]
    read_whole: Callable[[Json], Reply]
    """The text, the calls and the usage of an unstreamed reply."""
    bare_body: Callable[[Connection, Conversation], Json]


PROTOCOLS = {
    "anthropic": Protocol(
        "/v1/messages",
        "/v1/models",
        lambda connection: anthropic.MessagesReader(connection.oauth, profile_of(connection)),
        anthropic.read_whole,
        anthropic.bare_body,
    ),
    "openai-completions": Protocol(
        "/chat/completions",
        "/models",
        lambda connection: completions.ChatReader(profile_of(connection)),
        completions.read_whole,
        completions.bare_body,
    ),
    "openai-responses": Protocol(
        "/responses",
        "/models",
        lambda connection: responses.ResponsesReader(profile_of(connection)),
        responses.read_whole,
        responses.bare_body,
    ),
}


def headers_for(connection: Connection) -> dict[str, str]:
    """For a request that asks for JSON, such as the list of models."""
    headers = request_for(connection, Conversation(["OK"], system="")).headers
    return {name: "application/json" if name == "accept" else value for name, value in headers.items()}


def request_for(connection: Connection, conversation: Conversation) -> Request:
    """With the full system prompt, it is as large as the harness's first request."""
    protocol, shape = PROTOCOLS[connection.protocol], HARNESSES[connection.harness].shape
    purpose = Purpose.FIRST_TURNS if conversation.system == FULL_PROMPT else conversation.purpose
    bare = protocol.bare_body(connection, conversation)
    body, own, query, forced = shape(connection, bare, purpose)
    # Gateways tell clients apart by the start of this header, and their owners by its end.
    own["user-agent"] = f"{own.get('user-agent', '')} {COMMON_HEADERS['user-agent']}".lstrip()
    version = anthropic.VERSION if connection.protocol == "anthropic" else {}
    given = COMMON_HEADERS | version | own | connection.headers | dict(forced)
    last_spelling = {name.lower(): name for name in given}
    headers = {name: given[name] for name in last_spelling.values()}
    url, body = connection.base_url + protocol.path + query, body | connection.extra_body
    return Request(connection.protocol, url, headers, body, replays_reasoning=conversation.replays_reasoning)


def protocol_of(document: str) -> str | None:
    """The protocol to which an event or an unstreamed reply belongs."""
    fields = lenient_json.obj(lenient_json.parse_or_none(document))
    kind = lenient_json.string(fields.get("type"))
    if "choices" in fields:
        return "openai-completions"
    if kind.startswith("response.") or fields.get("object") == "response":
        return "openai-responses"
    if kind == "message" or kind in anthropic.EVENTS:
        return "anthropic"
    return None
