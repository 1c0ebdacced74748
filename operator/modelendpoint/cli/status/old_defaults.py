"""Defaults of an earlier release, which stay in an endpoint because the API server stores a default like any value."""

import json
from contextlib import suppress
from typing import Any

from modelendpoint.api.base import Json
from modelendpoint.projection.kinds import annotations_of
from modelendpoint.projection.ownership import LAST_APPLIED

_OLD_DEFAULTS = {
    ("sniff", "depth"): "quick",
    ("sniff", "timeout"): "5m",
    ("sniff", "deepInterval"): "0s",
    ("pinSecrets",): False,
}


def old_defaults_warning(endpoint: Json) -> str | None:
    stored = [
        f"{'.'.join(path)}: {str(value).lower()}"
        for path, value in _OLD_DEFAULTS.items()
        if _value_at(endpoint["spec"], *path) == value and not _is_chosen(endpoint, path)
    ]
    if not stored:
        return None
    return (
        f"The spec still has defaults of an earlier release ({', '.join(stored)}). Unless you chose them, "
        'see "Bring an older endpoint to the new defaults" in CHANGELOG.md.'
    )


def _is_chosen(endpoint: Json, path: tuple[str, ...]) -> bool:
    """Whether the object's metadata shows that someone wrote this field on purpose."""
    with suppress(KeyError, ValueError, RecursionError):  # Anyone can write anything into this annotation.
        if _value_at(json.loads(annotations_of(endpoint)[LAST_APPLIED]), "spec", *path) == _OLD_DEFAULTS[path]:
            return True
    for manager in endpoint["metadata"].get("managedFields", []):
        owned = _value_at(manager, "fieldsV1", "f:spec") or {}
        # A plain create owns the spec itself ("."), with every default in it. An apply or an edit owns what it wrote.
        wrote_each_field = manager.get("operation") == "Apply" or "." not in owned
        if wrote_each_field and _value_at(owned, *(f"f:{key}" for key in path)) is not None:
            return True
    return False


def _value_at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
