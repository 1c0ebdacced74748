"""What a request can end in, other than a Reply."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from html import unescape
from typing import Any

from modelendpoint.sniff import bounds, lenient_json
from modelendpoint.sniff.reply import Break, Reply

NO_STATUS = 0
"""The status that stands for a refusal that consists in dropping the connection."""


@dataclass(frozen=True)
class Refusal:
    """An error status or a redirect; or an error in the body of a 200."""

    status: int
    body: str
    retry_after: float | None = None
    location: str = ""
    steady_wait: float = 0
    """The seconds after which it came, if that was much the same on each try."""

    @property
    def may_pass(self) -> bool:
        """Whether the status alone is one that a later try may not get."""
        return self.status in (408, 429) or (self.status >= 500 and self.status not in (501, 505))

    @property
    def is_page(self) -> bool:
        return _is_page(self.body.strip())

    @cached_property
    def words(self) -> str:
        return error_words(self.body)

    @cached_property
    def codes(self) -> list[str]:
        """The error's `type`, `code` and `status`, also where a gateway has wrapped it in a string."""
        return re.findall(r"""["'](?:type|code|status)\\?["']: ?\\?["']?([\w.]{1,60})""", self.body)[:8]


@dataclass(frozen=True)
class Foreign:
    """A 200 that is no stream of the protocol that was asked for."""

    content_type: str
    start: str
    protocol: str | None = None
    """The protocol that it does belong to."""
    streamed: bool = False


class Network(Enum):
    UNKNOWN_HOST = auto()
    REFUSED = auto()
    NO_ROUTE = auto()
    PROXY = auto()
    TLS = auto()
    DROPPED = auto()
    NOT_HTTP = auto()


@dataclass(frozen=True)
class NoAnswer:
    kind: Network
    detail: str


Answer = Reply | Refusal | Foreign | NoAnswer


def refusal_in(answer: Answer | None) -> Refusal | None:
    """The refusal in any form: also as the stream's first event, a page with a 200, or a dropped connection."""
    if isinstance(answer, Reply) and answer.broken is Break.ERROR and not answer.parts:
        return Refusal(200, answer.detail)
    if isinstance(answer, Foreign) and not answer.protocol:
        return Refusal(200, answer.start)
    if isinstance(answer, NoAnswer) and answer.kind is Network.DROPPED:
        return Refusal(NO_STATUS, "")
    return answer if isinstance(answer, Refusal) else None


def error_words(body: str) -> str:
    """The message in an error body of any usual shape: JSON, HTML or plain text."""
    body = body[: bounds.ERROR_BYTES].strip()
    if _is_page(body):
        return _page_text(body)
    document = lenient_json.parse_or_none(body)
    return "; ".join(dict.fromkeys(_messages(document))) or body


def _messages(node: Any) -> list[str]:
    if isinstance(node, str):
        # A gateway often wraps its upstream's JSON in a string.
        inner = _messages(lenient_json.parse_or_none(node)) if node.startswith(("{", "[")) else []
        return inner or [node] * bool(node)
    if isinstance(node, list):
        return [message for item in node for message in _messages(item)]
    fields = lenient_json.obj(node)
    keys = ("error", "errors", "message", "Message", "msg", "detail", "error_description", "metadata", "raw")
    messages = [message for key in keys if key in fields for message in _messages(fields[key])]
    place = ".".join(map(str, fields["loc"])) if isinstance(fields.get("loc"), list) else fields.get("param")
    if messages and isinstance(place, str) and place and place not in messages[0]:
        messages[0] = f"{place}: {messages[0]}"
    return messages


def _is_page(body: str) -> bool:
    return body.startswith("<") and ("<html" in body.lower() or "</" in body)


def _page_text(page: str) -> str:
    pieces = []
    for piece in page.split("<")[1:]:
        tag, _, text = piece.partition(">")
        if not tag.lower().startswith(("script", "style")) and text.strip():
            pieces.append(unescape(text.strip()))
    return " ".join(dict.fromkeys(pieces))
