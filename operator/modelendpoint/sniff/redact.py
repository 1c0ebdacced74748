"""Make a server's text safe to print: short, on one line, and without a credential."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import unescape
from urllib.parse import quote_plus

from modelendpoint.sniff import bounds

MASK = "[redacted]"
RUN = 8  # Any run of this many characters from a credential is masked,
END = 6  # and this many from its start or end, unless they could be a word,
MARKED_END = 3  # or this many next to the dots or stars of a server that shortened it.

_CUT_MARK = r"(?:\.\.|…|\*|xxx)"
# One character, as URLs, JSON and HTML spell it, encoded once or more.
_CHARACTER = (
    r"(?s)%(?:25)*(?P<url>[0-9a-f]{2})|\\+u(?P<json>[0-9a-f]{4})|\\+x(?P<byte>[0-9a-f]{2})|&#x(?P<html>[0-9a-f]{1,4});"
    r"|&#(?P<decimal>[0-9]{1,4});|&(?P<named>amp|lt|gt|quot|apos);|\\*(?P<plain>.)"
)


def printable(text: str) -> str:
    """One line, with no control characters and no terminal escapes."""
    text = re.sub(r"\x1b\[[0-9;?]*[ -/]*[@-~]", "", text)
    return " ".join("".join(char for char in text if char.isprintable() or char.isspace()).split())


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def quote(text: str, length: int = bounds.QUOTE_CHARS) -> str:
    """A server's words, cut to size. The cut is marked, so that `redact` finds a credential that it halves."""
    return shorten(printable(shorten(text.strip(), 8 * length)), length)


def redact(text: str, credentials: Iterable[str]) -> str:
    return mask(printable(text), credentials)


def mask(text: str, credentials: Iterable[str]) -> str:
    """The text as it is, but for each piece of a credential."""
    forms = {form for credential in credentials for form in _forms(credential)}
    if not (text and forms):
        return text
    masked = [False] * len(text)
    for view, starts in _views(text):
        for form in forms:
            for start, end in _matches(view, form):
                masked[starts[start] : starts[end]] = [True] * (starts[end] - starts[start])
    return "".join(
        char if not hidden else "" if at and masked[at - 1] else MASK
        for at, (char, hidden) in enumerate(zip(text, masked, strict=True))
    )


def _fold(text: str) -> str:
    """Lower case, one character for one."""
    return "".join(char.lower()[0] for char in text)


def _forms(credential: str) -> set[str]:
    raw = credential.encode(errors="replace")
    forms = {printable(credential), printable(credential.replace("\\", "")), json.dumps(credential)[1:-1]}
    forms.add(quote_plus(raw))
    if len(raw) >= END:
        forms.add(b64encode(raw).decode().rstrip("="))
    return {_fold(form) for form in forms if form}


def _views(text: str) -> Iterator[tuple[str, list[int]]]:
    """The text as it stands and with its escapes decoded, each with where its characters start in `text`."""
    folded = _fold(text)
    yield folded, list(range(len(text) + 1))
    if any(sign in text for sign in "%\\&"):
        spelled = list(re.finditer(_CHARACTER, folded))
        yield _fold("".join(map(_decode, spelled))), [*(match.start() for match in spelled), len(text)]


def _decode(match: re.Match[str]) -> str:
    spelling = match.lastgroup or "plain"
    if spelling == "plain":
        return match[spelling]
    if spelling == "named":
        return unescape(match[0])
    return chr(int(match[spelling], 10 if spelling == "decimal" else 16))


def _matches(view: str, form: str) -> Iterator[tuple[int, int]]:
    if len(form) <= MARKED_END:
        # So short a credential is part of many words.
        yield from (match.span() for match in re.finditer(rf"(?<![a-z0-9]){re.escape(form)}(?![a-z0-9])", view))
        return
    pieces = [form[at : at + RUN] for at in range(len(form) - RUN + 1)]
    for size in range(MARKED_END, min(RUN, len(form) + 1)):
        for piece, at_start in ((form[:size], True), (form[-size:], False)):
            if piece == form or (size >= END and not piece.isalpha()):
                pieces.append(piece)
            elif piece in view:
                pattern = rf"({re.escape(piece)}){_CUT_MARK}" if at_start else rf"{_CUT_MARK}({re.escape(piece)})"
                yield from (match.span(1) for match in re.finditer(pattern, view))
    for piece in pieces:
        at = view.find(piece)
        while at >= 0:
            yield at, at + len(piece)
            at = view.find(piece, at + 1)
