"""Whether a reply's tool calls arrived whole, as text, or as broken JSON. No I/O."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from modelendpoint.api.harnesses import CHAT, MESSAGES, RESPONSES
from modelendpoint.sniff.diagnosis.wordings import SEARCHED_CHARS, marker_in

# A piece of a reply: the call that it belongs to, or None for text, and its characters.
Piece = tuple[object, str]
_OUT_OF_TOKENS = re.compile(rb'"(?:finish_reason|stop_reason|status)": ?"(?:length|max_tokens|incomplete)"')


def has_whole_calls(protocol: str, reply: bytes) -> bool | None:
    """None for a reply that shows neither: plain prose, one that met its token limit, or one that cannot be read."""
    if _OUT_OF_TOKENS.search(reply):
        return None
    joined: defaultdict[object, str] = defaultdict(str)
    try:
        for event in _events(reply):
            for call, text in _PIECES[protocol](event):
                joined[call] += text
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return None
    text = joined.pop(None, "")
    if joined:
        return all(map(_is_an_object, joined.values()))
    return False if marker_in(text[-SEARCHED_CHARS:]) or marker_in(text[:SEARCHED_CHARS]) else None


def _events(reply: bytes) -> Iterator[Any]:
    if reply.lstrip().startswith(b"{"):
        yield json.loads(reply)
    for line in reply.splitlines():
        if line.startswith(b"data:") and (data := line[5:].strip()).startswith(b"{"):
            yield json.loads(data)


def _chat(event: Any) -> Iterator[Piece]:
    for choice in (event.get("choices") or [])[:1]:
        message = choice.get("delta") or choice.get("message") or {}
        yield None, message.get("content") or ""
        for at, call in enumerate(message.get("tool_calls") or []):
            yield call.get("index", at), _as_text((call.get("function") or {}).get("arguments"))


def _messages(event: Any) -> Iterator[Piece]:
    delta, opening = event.get("delta") or {}, [event["content_block"]] if "content_block" in event else []
    yield (event["index"], delta["partial_json"]) if "partial_json" in delta else (None, delta.get("text", ""))
    for at, block in enumerate(event.get("content") or opening):
        yield (event.get("index", at), "") if block["type"] == "tool_use" else (None, block.get("text", ""))


def _responses(event: Any) -> Iterator[Piece]:
    is_done = event.get("type") == "response.output_item.done"
    for at, item in enumerate([event["item"]] if is_done else event.get("output") or []):
        if item["type"] == "function_call":
            yield event.get("output_index", at), _as_text(item["arguments"])
        elif item["type"] == "message":
            yield None, "".join(part.get("text", "") for part in item["content"])


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""


def _is_an_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments or "{}", strict=False), dict)
    except (ValueError, RecursionError):
        return False


_PIECES = {CHAT: _chat, MESSAGES: _messages, RESPONSES: _responses}
