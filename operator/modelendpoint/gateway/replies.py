"""What happens to a reply on its way back: its usage is read, and the key is taken out of its errors. No I/O."""

import json
from collections.abc import Mapping
from typing import Any

from modelendpoint.api.base import Json
from modelendpoint.gateway.protocols import REPLY_HEADERS
from modelendpoint.sniff.redact import mask, shorten

# Masking is slow, and a server may quote a whole request in an error.
MOST_ERROR_CHARS = 16_384
MOST_LINE_BYTES = 32 << 20

# Most of a stream is text from the model, which has none of these and is passed on unparsed.
_WORTH_A_LOOK = (b'"usage":{', b'"usage": {', b"rror", b"ailed")
_INPUT_FIELDS = ("input_tokens", "prompt_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OUTPUT_FIELDS = ("output_tokens", "completion_tokens")


class LineTooLong(Exception):
    pass


class ReplyFilter:
    """One for each reply."""

    def __init__(self, credentials: list[str]) -> None:
        self._credentials = credentials
        self._worth_a_look = (*_WORTH_A_LOOK, *map(str.encode, credentials))
        self._counts: dict[str, int] = {}
        self._unended = bytearray()
        self._in_error_event = False

    @property
    def tokens(self) -> dict[str, int]:
        kinds = {"input": _INPUT_FIELDS, "output": _OUTPUT_FIELDS}
        return {kind: sum(self._counts.get(name, 0) for name in names) for kind, names in kinds.items()}

    def headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in headers.items() if REPLY_HEADERS.fullmatch(name) and value.isascii()}
        if mask(together := "\n".join(kept.values()), self._credentials) == together:
            return kept
        return {name: mask(value, self._credentials) for name, value in kept.items()}

    def error(self, body: bytes) -> bytes:
        return mask(shorten(body.decode(errors="replace"), MOST_ERROR_CHARS), self._credentials).encode()

    def document(self, text: bytes) -> bytes:
        """A whole body or an event's data. Only what is an error, or is no JSON object, can change."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            document = None
        if isinstance(document, list) and document:
            document = document[0]  # Some servers list their models that way, and Google's its errors.
        if not isinstance(document, dict):
            return self.error(text)
        holders = [it for it in (document, document.get("message"), document.get("response")) if isinstance(it, dict)]
        for holder in holders:
            self._count(holder.get("usage"))
        if not (self._in_error_event or any(map(_is_error, holders))):
            return text
        return self.error(text if len(text) <= MOST_ERROR_CHARS else json.dumps(_error_alone(document)).encode())

    def feed(self, chunk: bytes) -> bytes:
        """The lines of an event stream that this chunk completes. No client can use half a line, so it waits."""
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if end == len(chunk) and not self._unended:
            return self._lines(chunk)
        lines = bytes(self._unended) + chunk[:end] if end else b""
        if end:
            self._unended.clear()
        self._unended += chunk[end:]
        if len(self._unended) > MOST_LINE_BYTES:
            raise LineTooLong
        return self._lines(lines)

    def rest(self) -> bytes:
        return self._lines(bytes(self._unended))

    def _lines(self, lines: bytes) -> bytes:
        if self._in_error_event or any(map(lines.__contains__, self._worth_a_look)):
            return b"".join(map(self._line, lines.splitlines(keepends=True)))
        return lines

    def _line(self, line: bytes) -> bytes:
        text = line.rstrip(b"\r\n")
        ending = line[len(text) :]
        if text.startswith(b"event:"):
            self._in_error_event = b"error" in text
            return line
        if text.startswith(b"data:"):
            return b"data:" + self.document(text.removeprefix(b"data:")) + ending
        return self.error(text) + ending

    def _count(self, usage: Any) -> None:
        """A stream repeats its counts as they grow."""
        for name in (*_INPUT_FIELDS, *_OUTPUT_FIELDS) if isinstance(usage, dict) else ():
            if type(count := usage.get(name)) is int and count < 1 << 32:
                self._counts[name] = max(count, self._counts.get(name, 0))


def _is_error(holder: Json) -> bool:
    kinds = holder.get("type"), holder.get("object"), holder.get("status")
    return bool(holder.get("error")) or "error" in kinds or "failed" in kinds


def _error_alone(document: Json) -> Json:
    """`response.failed` repeats the request's instructions and tools."""
    kept = {name: document[name] for name in ("type", "id", "status", "error", "message") if name in document}
    response = document.get("response")
    return kept | ({"response": _error_alone(response)} if isinstance(response, dict) else {})
