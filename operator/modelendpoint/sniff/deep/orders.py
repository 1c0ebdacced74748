"""What the deep checks ask of a model. It is asked in two documented forms only, so that anyone can script a route.

Each order names a new path, so that no gateway can answer from its cache.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from modelendpoint.harness.base import Connection
from modelendpoint.sniff.agent import BASH, EDIT, READ, WRITE
from modelendpoint.sniff.conversation import new_numbers
from modelendpoint.sniff.lenient_json import Json

LONG_REPLY_CHARS = 9600
# The long text takes about three characters a token in real tokenizers. This leaves room to spare.
CHARS_PER_TOKEN = 2.5
TOKENS_AROUND_THE_TEXT = 100
TOKENS_OF_THE_TOOLS = 900


class Order(NamedTuple):
    tool: str
    arguments: Json
    mark: str
    """The number that only this order holds."""

    @property
    def prompt(self) -> str:
        arguments = json.dumps(self.arguments, ensure_ascii=False)
        return f"Call the {self.tool} tool with exactly these arguments: {arguments}"


NewOrder = Callable[[], Order]


def copy_prompt(text: str) -> str:
    return f"Reply with exactly this text: {text}"


def plain() -> Order:
    """An order with nothing in it that a parser could get wrong."""
    [number] = new_numbers(1)
    return Order(BASH.name, {"command": f"touch note{number}.txt"}, str(number))


def _on_a_file(tool: str, extension: str, **arguments: object) -> NewOrder:
    def new_order() -> Order:
        [number] = new_numbers(1)
        return Order(tool, {"path": f"note{number}.{extension}", **arguments}, str(number))

    return new_order


_INDENTED = (
    "    def total(self):\n"
    "        count  = 0\n"
    "        limit  = 9\n\n"
    "        for row in self.rows:\n"
    "\t\tcount += row.size\n\n"
    "        return count\n"
)
_MARKUP = (
    '<div class="note">\r\n'
    "<p id='one'>Tom &amp; Ann &lt; 3</p>\r\n"
    "<pre>printf(\"%d\\n\", a < b && c); grep '\\d' `ls ${HOME}`</pre>\n"
    "<pre>C:\\\\temp\\\\new</pre>\n"
    "</div>\n"
)
_EDITS = [
    {"oldText": "1.10", "newText": "1.20"},
    {"oldText": "{}", "newText": '{"name": "app", "ports": [80, 443], "debug": false}'},
    {"oldText": "  return a", "newText": "  return b"},
]

# What real edits hold. All of it is ASCII, which even a small model copies rightly.
EXACT = (
    _on_a_file(WRITE.name, "py", content=_INDENTED),
    _on_a_file(WRITE.name, "html", content=_MARKUP),
    _on_a_file(EDIT.name, "json", edits=_EDITS),
    # A parser that guesses types turns these into an object and a list.
    _on_a_file(WRITE.name, "json", content='{"name": "app", "debug": false}'),
    _on_a_file(WRITE.name, "json", content='["one", "two"]'),
    _on_a_file(READ.name, "log", offset=120, limit=45),
    _on_a_file(READ.name, "md"),
)

# For a periodic sniff: a little of each thing that parsers damage, and short enough to send every hour.
# A small model keeps the indentation of Python, and drops that of other text by itself.
SAMPLE = _on_a_file(
    WRITE.name,
    "py",
    content="    def note(self):\n        page = '<p>Tom &amp; Ann at the 市场</p>'\n        return page\n",
)

# Each with the result that the harness would send back.
ROUNDS = (
    (_on_a_file(WRITE.name, "txt", content="first draft"), "The file is written."),
    (_on_a_file(READ.name, "txt"), "first draft"),
    (plain, "The command printed nothing."),
    (_on_a_file(WRITE.name, "txt", content="second draft"), "The file is written."),
)

# Characters of two, three and four bytes in UTF-8, so that a piece of a stream can end inside any of them.
# Accented letters stand far apart: a small model writes them as escapes, and several in a row send it into a loop.
_LINES = (
    "The rocket 🚀 was ready on time, and everybody on the beach stood up to watch it.",
    "The café on the corner opens at seven and closes when the last guest has gone.",
    "我们今天去市场 means that we go to the market today, for tea and a loaf of bread.",
    "The ticket costs 12 € and the train leaves at noon, so please do not be late.",
)


def long_reply(connection: Connection) -> NewOrder:
    """One argument as long as a real file, or as the limits allow: the window has to hold it twice."""
    tokens = min(connection.max_tokens, (connection.context_window - TOKENS_OF_THE_TOOLS) // 2)
    chars = min(LONG_REPLY_CHARS, (tokens - TOKENS_AROUND_THE_TEXT) * CHARS_PER_TOKEN)
    lines: list[str] = []
    while not lines or sum(map(len, lines)) < chars:
        lines.append(f"{len(lines) + 1}. {_LINES[len(lines) % len(_LINES)]}\n")
    return _on_a_file(WRITE.name, "txt", content="".join(lines) + "The end.")
