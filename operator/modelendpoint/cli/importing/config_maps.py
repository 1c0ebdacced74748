"""Other tools' files among the keys of a ConfigMap."""

import re
from collections.abc import Iterator

from modelendpoint.cli.cluster.sources import Data
from modelendpoint.cli.files.documents import Document, Problem, read_embedded
from modelendpoint.cli.files.parser import Unreadable
from modelendpoint.cli.importing import formats
from modelendpoint.cli.importing.draft import Draft
from modelendpoint.cli.importing.entry import Context
from modelendpoint.cli.importing.refusals import Skipped
from modelendpoint.cli.terminal.errors import Declined
from modelendpoint.harness import opencode

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonc", ".toml")
# Text that cannot be parsed is worth a message only if it was meant for one of these tools.
_TOOLS_WORDS = re.compile(r'model_list|model_provider|ANTHROPIC_|opencode\.ai|@ai-sdk/|"baseUrl"')


def label(name: str) -> str:
    return f"configmap/{name}"


def name_in(text: str) -> str | None:
    """The name in `configmap/NAME`, in any of kubectl's spellings."""
    kind, _, name = text.partition("/")
    return name if name and kind.lower() in ("configmap", "configmaps", "cm") else None


def holds_config(name: str, data: Data) -> bool:
    return any(_configs(name, data))


def results_of(name: str, data: Data, context: Context) -> list[Draft | Skipped]:
    """A fault in one key does not keep the others from being read."""
    results: list[Draft | Skipped] = []
    for config in _configs(name, data):
        if isinstance(config, Skipped):
            results.append(config)
            continue
        (reader, document), notes = config, list[str]()
        try:
            results += formats.results_of(reader, document, context._replace(notes=notes))
        except Declined as error:
            results.append(Skipped(document.file, error.message))
        context.notes.extend(f"{document.file}: {line}" for line in notes)
    return results


def _configs(name: str, data: Data) -> Iterator[tuple[formats.Reader, Document] | Skipped]:
    for key, text in data.items():
        if key == opencode.CONFIG:  # It is a variable, and is read with the others.
            continue
        shown = f"{label(name)}/{key}"
        try:
            documents = read_embedded(shown, text)
        except Unreadable as error:
            if key.endswith(_SUFFIXES) and _TOOLS_WORDS.search(text):
                yield Skipped(shown, f"{Problem(key, error.line, '', str(error))}.")
            continue
        yield from ((reader, document) for document in documents if (reader := formats.reader_of(document)))
