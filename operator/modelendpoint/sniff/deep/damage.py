"""How an argument that arrived differs from the one that was ordered, and whether software changed it.

A model makes a mistake here and there. A parser or a gateway treats every character of a kind alike, or leaves a
signature of its own.
"""

import json
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from modelendpoint.sniff import lenient_json
from modelendpoint.sniff.redact import MASK, mask, redact

SHOWN_BEFORE, SHOWN_AFTER = 12, 28
EXCERPT_CHARS = 400

# Characters that the sent text had several of, and that software may remove altogether.
_LOST = {
    "its line breaks were lost": r"\n",
    "its carriage returns were lost": r"\r",
    "its indentation, which is whitespace, was lost": r"\n[ \t]",
    "its tabs, which are whitespace, were lost or replaced": r"\t",
    "its runs of whitespace were collapsed": r"\S  +",
    "its blank lines, which are whitespace, were lost": r"\n\n",
    "its markup was removed": r"</?(?:div|p)\b",
    "its HTML entities were decoded": r"&\w+;",
    "its backslashes were unescaped": r"\\\\",
    "its non-ASCII characters were lost or replaced": r"[^\x00-\x7f]",
    **{f"each `{sign}` was lost or replaced": re.escape(sign) for sign in string.punctuation},
}
# Sequences that software adds to a text, such as escapes.
_GAINED = {
    "its UTF-8 was decoded as Latin-1": "[\xc2-\xf4][\x80-\xbf\u0152-\u2122]",
    "it was escaped for HTML": r"&(?:lt|gt|amp|quot|apos|#x?\w+);",
    "it was escaped for a URL": r"%[0-9A-F]{2}",
    "it was escaped twice": r'\\(?:u[0-9a-fA-F]{4}|["n])',
    "its line breaks became CRLF": r"\r\n",
}


@dataclass(frozen=True)
class Difference:
    field: str
    sent: str
    received: str
    signature: str = ""
    """What software did to the text, where that is plain to see."""

    @property
    def is_cut(self) -> bool:
        return len(self.sent) > EXCERPT_CHARS and self.sent.startswith(self.received)

    @property
    def is_misspelt_escape(self) -> bool:
        """Only non-ASCII characters differ, with no signature. A model writes those as escapes only inside a call."""
        ascii_only = {
            re.sub(r"[^\x00-\x7f]+ ?|\\?u[0-9a-fA-F]{4} ?", "", text).strip() for text in (self.sent, self.received)
        }
        return not self.signature and not self.sent.isascii() and len(ascii_only) == 1

    @property
    def excerpt(self) -> str:
        """The text that was sent, or of a long one the line in which the difference starts."""
        if len(self.sent) <= EXCERPT_CHARS:
            return self.sent
        start = self.sent.rfind("\n", 0, self._start) + 1
        return self.sent[start:].partition("\n")[0]

    def describe(self, credentials: Iterable[str]) -> str:
        """The first place that differs, sent beside received."""
        how = f": {self.signature}" if self.signature else ""
        if self.is_cut:
            return f"`{self.field}` arrived with {len(self.received):,} of its {len(self.sent):,} characters"
        # A window of the text could hold too little of a credential to be known for one.
        received = MASK if MASK in redact(self.received, credentials) else self._shown(self.received)
        return f"`{self.field}` arrived changed{how}. Sent {self._shown(self.sent)}, received {received}"

    def around_first_change(self, credentials: Iterable[str]) -> tuple[str, str]:
        """What was sent and what arrived, each from a little before the first place that differs."""
        start = max(0, self._start - EXCERPT_CHARS)
        # Masked before it is cut to size, or a cut could leave too little of a credential to be known for one.
        received = mask(self.received[start : start + 4 * EXCERPT_CHARS], credentials)
        return self.sent[start : start + 2 * EXCERPT_CHARS], received[: 2 * EXCERPT_CHARS]

    @property
    def _start(self) -> int:
        pairs = enumerate(zip_longest(self.sent, self.received))
        return next(at for at, (ours, theirs) in pairs if ours != theirs)

    def _shown(self, text: str) -> str:
        start, end = max(0, self._start - SHOWN_BEFORE), self._start + SHOWN_AFTER
        window = repr(text[start:end])[1:-1].replace("\\'", "'")
        # A report is one line with single spaces, so the spaces that matter need a sign.
        visible = re.sub(r"^ +| {2,}| +$", lambda spaces: "·" * len(spaces[0]), window)
        return f"`{'...' if start else ''}{visible}{'...' if end < len(text) else ''}`"


def differences(sent: Any, received: Any, field: str = "") -> Iterator[Difference]:
    """Fields that were not ordered do no harm, and are left out."""
    if isinstance(sent, dict):
        for key, value in sent.items():
            if key in received:
                yield from differences(value, received[key], f"{field}.{key}".lstrip("."))
            else:
                yield Difference(key, lenient_json.dump(sent), lenient_json.dump(received))
    elif isinstance(sent, list) and len(sent) == len(received):
        if all(item in received for item in sent):
            return  # The one list is that of edits, whose order does not matter.
        for at, pair in enumerate(zip(sent, received, strict=True)):
            yield from differences(*pair, f"{field}[{at}]")
    elif isinstance(sent, str) and sent != received:
        yield Difference(field, sent, received, signature(sent, received))
    elif sent != received:
        yield Difference(field, lenient_json.dump(sent), lenient_json.dump(received))


def signature(sent: str, received: str) -> str:
    if "\ufffd" in received:
        return "it has replacement characters, so something decoded a part of a character's bytes"
    if found := _rewritten(sent, received):
        return found
    if not resembles(sent, received):
        return ""
    if sent[0].isspace() and received.startswith(sent.split()[0]):
        return "its leading whitespace was stripped"
    if sent.startswith(received):
        # A model that tires of a long text stops where a line does.
        at_a_line_end = received.endswith("\n") or sent[len(received)] == "\n"
        return "it was cut short" if len(sent) - len(received) > EXCERPT_CHARS and not at_a_line_end else ""
    gained = (name for name, pattern in _GAINED.items() if _count(pattern, received) >= _count(pattern, sent) + 2)
    lost = (name for name, pattern in _LOST.items() if _count(pattern, sent) > 1 and not _count(pattern, received))
    doubled = (
        f"each `{sign}` was doubled" for sign in string.punctuation if received.count(sign) == 2 * sent.count(sign) > 2
    )
    return next(gained, "") or next(doubled, "") or next(lost, "")


def resembles(sent: str, received: str) -> bool:
    """Whether it is an attempt at a copy, however damaged, or the start of one."""
    ours, theirs = (Counter(re.findall("[A-Za-z0-9]+", text)) for text in (sent, received))
    return (ours & theirs).total() > ours.total() / 2 or (len(received) > SHOWN_AFTER and sent.startswith(received))


def _rewritten(sent: str, received: str) -> str:
    """The same value, in another spelling."""
    if received.strip() == sent.strip() and len(received) > len(sent):
        return "whitespace was added around it"
    if any(unicodedata.normalize(form, sent) == received for form in ("NFD", "NFKC", "NFKD")):
        return "its Unicode was normalised"
    if received in (sent.lower(), sent.upper()):
        return "its letter case was changed"
    with suppress(ValueError):
        if json.loads(sent) == lenient_json.parse_or_none(received):
            return "it was parsed as JSON and written again"
    return ""


def _count(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text))
