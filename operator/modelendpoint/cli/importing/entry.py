"""What the readers of other tools' files share."""

from typing import TypeVar

from pydantic import ConfigDict, ValidationError

from modelendpoint.api.base import Model
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.terminal.errors import Declined
from modelendpoint.cli.validating.advice import explain


class FileModel(Model):
    """A part of such a file. What it does not name is kept, so that it can be named as not carried over."""

    model_config = ConfigDict(extra="allow")

    def unknown_fields(self, prefix: str = "") -> list[str]:
        return [prefix + name for name in self.model_extra or {} if name != "$schema"]


class SnakeCaseFileModel(FileModel):
    model_config = ConfigDict(alias_generator=None)


File = TypeVar("File", bound=FileModel)


def validated(document: Document, file: type[File], what: str) -> File:
    problems = document.doubts()
    try:
        parsed = file.model_validate(document.value)
    except ValidationError as error:
        problems += [document.problem(*explain(each)) for each in error.errors()]
    if problems:
        raise Declined("\n".join([f"{what} is not valid.", *map(str, sorted(problems))]))
    return parsed


def not_carried(fields: list[str]) -> list[str]:
    return [f"Not carried over, as an endpoint has no such setting: {', '.join(dict.fromkeys(fields))}."] * bool(fields)
