"""JSON from a server, in which any field may hold anything."""

import json
from typing import Any, NoReturn

from modelendpoint.sniff import bounds

Json = dict[str, Any]


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_not_json)


def parse(text: str) -> Any:
    """Raises ValueError for what is not JSON, and BoundExceeded for what is too deep or too wide."""
    containers = text.count("[") + text.count("{")
    if containers > bounds.JSON_CONTAINERS:
        raise bounds.BoundExceeded(f"JSON with more than {bounds.JSON_CONTAINERS:,} objects and arrays")
    try:
        value = _DECODER.decode(text)
        if containers <= bounds.JSON_DEPTH or _depth(value) <= bounds.JSON_DEPTH:
            return value
    except RecursionError:
        pass
    raise bounds.BoundExceeded(f"JSON nested more than {bounds.JSON_DEPTH} deep")


def parse_or_none(text: str) -> Any:
    try:
        return parse(text)
    except (ValueError, bounds.BoundExceeded):
        return None


def split_first(text: str) -> tuple[str, str]:
    """The first whole JSON value in `text` and what follows it; ("", text) when it starts with none."""
    text = text.strip()
    try:
        _, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return "", text
    return text[:end], text[end:].strip()


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [node for node in level if isinstance(node, dict | list)]:
        depth += 1
        level = [child for node in level for child in (node.values() if isinstance(node, dict) else node)]
    return depth


def dump(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [obj(item) for item in value] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def count(value: Any) -> int:
    """A number of tokens, or 0."""
    plausible = isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 2**31
    return int(value) if plausible else 0


def truthy(value: Any) -> bool:
    """As in the harness's JavaScript, where an empty object or array is true."""
    return bool(value) or isinstance(value, dict | list)


OBJECT_AS_TEXT = "[object Object]"


def js_text(holder: Json, key: str) -> str:
    """What the harness's JavaScript gets when it appends this field to a string."""
    if key not in holder:
        return "undefined"
    value = holder[key]
    if isinstance(value, str):
        return value
    if isinstance(value, list) and not value:
        return ""
    return OBJECT_AS_TEXT if isinstance(value, dict | list) else json.dumps(value)
