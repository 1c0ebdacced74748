"""What the readers of other tools' files share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import ConfigDict, PrivateAttr, ValidationError, model_validator

from modelendpoint.api.base import Model
from modelendpoint.cli.files.documents import Document, FieldPath, dotted
from modelendpoint.cli.importing.container_env import ContainerEnv
from modelendpoint.cli.terminal.errors import Declined
from modelendpoint.cli.validating.advice import explain

# They are for editors and menus, and change no request.
_COSMETIC = ("$schema", "name")


class Context(NamedTuple):
    namespace: str | None
    env: ContainerEnv
    """That of the container which reads the file. Empty for a file by itself."""
    notes: list[str]
    """Remarks on the file as a whole."""


class FileModel(Model):
    """A part of such a file. It records which fields were read, so that no reader can drop a setting in silence."""

    model_config = ConfigDict(extra="allow")
    _read: set[str] = PrivateAttr(default_factory=set)

    if not TYPE_CHECKING:  # To mypy, a class with this method has every attribute.

        def __getattribute__(self, name):
            if name in type(self).__pydantic_fields__:
                self._read.add(name)
            return super().__getattribute__(name)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        """A key with nothing after it is how YAML looks once its entries are commented out."""
        if not isinstance(data, dict):
            return data
        declared = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in declared}

    def unread(self) -> list[str]:
        """The settings here and in nested parts that nothing has read. Ask each item of a list or a map by itself."""
        return [dotted(path) for path in self._unread_paths() if path[-1] not in _COSMETIC]

    def _unread_paths(self) -> Iterator[FieldPath]:
        for name, field in type(self).model_fields.items():
            key, value = field.alias or name, vars(self)[name]
            if isinstance(value, FileModel) and value.model_fields_set:
                yield from ((key, *path) for path in value._unread_paths())
            elif name in self.model_fields_set and name not in self._read:
                yield (key,)
        yield from ((key,) for key in self.model_extra or {})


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
    return [f"Not carried over: {', '.join(dict.fromkeys(fields))}."] * bool(fields)
