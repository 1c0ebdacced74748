"""The harness's request with something taken out, to learn which part a server refuses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from modelendpoint.harness.base import Connection
from modelendpoint.harness.padding import without_keys
from modelendpoint.harness.registry import profile_of
from modelendpoint.sniff import lenient_json
from modelendpoint.sniff.answers import Answer, Foreign
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.lenient_json import Json
from modelendpoint.sniff.protocols import COMMON_HEADERS, anthropic, request_for
from modelendpoint.sniff.protocols.base import Request
from modelendpoint.sniff.reply import Break, Reply

OPTIONAL_FIELDS = (
    "store",
    "stream_options",
    "strict",
    "tool_choice",
    "prompt_cache_key",
    "cache_control",
    "eager_input_streaming",
    "defer_loading",
)
ESSENTIAL_FIELDS = ("model", "messages", "input", "system", "tools", "stream")
TOOL_KIND, ROLE, OWN_HEADERS = "tools of the kind ", "messages with the role ", "the harness's own headers"
BETA_HEADER = "anthropic-beta"
TOKEN_LIMIT = "max_tokens"
SYSTEM_PROMPT = "system"
CONTENT_PARTS = "content"
FEW_TOKENS = 256
RESULT_TYPES = ("tool_result", "function_call_output")


def accepted(answer: Answer | None) -> bool:
    """Whether the server took the request, whatever the model then made of it."""
    if isinstance(answer, Foreign):
        return answer.protocol is not None and not answer.streamed
    return isinstance(answer, Reply) and answer.broken is not Break.ERROR and (bool(answer.parts) or not answer.broken)


def features(connection: Connection, request: Request) -> list[str]:
    """What a request has beyond a prompt and the tools."""
    fields = [name for name in request.body if name not in (*ESSENTIAL_FIELDS, TOKEN_LIMIT)]
    kinds = [TOOL_KIND + kind for tool in request.body.get("tools", []) if (kind := _kind_of(tool)) != "function"]
    role = ROLE + ("`system`" if request.protocol == "anthropic" else "`developer`")
    parts = [TOKEN_LIMIT, BETA_HEADER, OWN_HEADERS, role, SYSTEM_PROMPT, CONTENT_PARTS]
    candidates = dict.fromkeys([*connection.extra_body, *OPTIONAL_FIELDS, *fields, *kinds, *parts])
    return [name for name in candidates if without(connection, request, [name]) != request]


def without(connection: Connection, request: Request, names: Iterable[str]) -> Request:
    body, headers = dict(request.body), request.headers
    history = "input" if "input" in body else "messages"
    for name in names:
        if name == TOKEN_LIMIT and request.protocol == "anthropic":
            body[name] = min(FEW_TOKENS, connection.max_tokens)
        elif name in OPTIONAL_FIELDS:
            body = without_keys(body, name)
        elif name in connection.extra_body or (name in body and name not in ESSENTIAL_FIELDS):
            body.pop(name, None)
        elif name.startswith(TOOL_KIND):
            body["tools"] = [tool for tool in body["tools"] if TOOL_KIND + _kind_of(tool) != name]
        elif name.startswith(ROLE):
            body[history] = [message for message in body[history] if f"{ROLE}`{message.get('role')}`" != name]
        elif name == OWN_HEADERS and profile_of(connection).sends_identifying_headers:
            needed = {BETA_HEADER, *anthropic.VERSION, *connection.headers}
            headers = COMMON_HEADERS | {key: value for key, value in headers.items() if key in needed}
        elif name == BETA_HEADER:
            headers = {key: value for key, value in headers.items() if key != name}
        elif name == SYSTEM_PROMPT and request.protocol == "anthropic":
            body.pop(name, None)
        elif name == SYSTEM_PROMPT:
            body[history] = [message for message in body[history] if message.get("role") != name]
        elif name == CONTENT_PARTS:
            body[history] = [_with_plain_content(message) for message in body[history]]
    return replace(request, headers=headers, body=body)


def plainest(connection: Connection, request: Request) -> Request:
    """A prompt and the tools."""
    return without(connection, request, features(connection, request))


def barest(connection: Connection, request: Request) -> Request:
    """A prompt alone."""
    plain = plainest(connection, request)
    return replace(plain, body=without_tools(plain.body))


def without_tools(body: Json) -> Json:
    return {key: value for key, value in body.items() if key != "tools"}


def greeting(connection: Connection, padding: str = "") -> Request:
    """The least that can be asked of a model."""
    return barest(connection, request_for(connection, Conversation([f"Say {padding}OK."])))


def size(request: Request) -> int:
    """The bytes of its body."""
    return len(lenient_json.dump(request.body).encode(errors="backslashreplace"))


def padded(connection: Connection, total_bytes: int) -> Request:
    """A greeting of this size. Tokenizers take many spaces at once, so it costs little."""
    return greeting(connection, " " * (total_bytes - size(greeting(connection))))


def has_result(request: Request) -> bool:
    """Whether its history holds the result of a call."""
    messages = lenient_json.objects(request.body.get("input") or request.body.get("messages"))
    parts = [part for message in messages for part in lenient_json.objects(message.get("content"))]
    return any(one.get("role") == "tool" or one.get("type") in RESULT_TYPES for one in [*messages, *parts])


def with_fields(request: Request, **fields: object) -> Request:
    return replace(request, body={**request.body, **fields})


def without_keyword(request: Request, *keywords: str) -> Request:
    """Without these keywords in the tools' schemas."""
    return with_fields(request, tools=without_keys(request.body["tools"], *keywords))


def without_thinking(request: Request) -> Request:
    """For a request under Messages."""
    messages = [
        message | {"content": [block for block in message["content"] if not block["type"].endswith("thinking")]}
        if message["role"] == "assistant"
        else message
        for message in request.body["messages"]
    ]
    return with_fields(request, messages=messages)


def without_nesting(request: Request) -> Request:
    """With a string for each array in the tools' schemas."""
    return with_fields(request, tools=_flatten(request.body["tools"]))


def unstreamed(request: Request) -> Request:
    body = {key: value for key, value in request.body.items() if key != "stream_options"}
    return replace(request, body={**body, "stream": False})


def _kind_of(tool: Json) -> str:
    kind = tool.get("type", "function")
    return "function" if kind == "function" else f"`{kind}`"


def _flatten(node: Any) -> Any:
    if isinstance(node, dict) and node.get("type") == "array":
        return {"type": "string"}
    if isinstance(node, dict):
        return {key: _flatten(value) for key, value in node.items()}
    return [_flatten(item) for item in node] if isinstance(node, list) else node


def _with_plain_content(message: Json) -> Json:
    content = message.get("content")
    if isinstance(content, list) and all("text" in part for part in content):
        return {**message, "content": "".join(part["text"] for part in content)}
    return message
