"""The request that goes to an upstream, made from a caller's that has passed the checks. No I/O."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import SUBAGENT
from modelendpoint.gateway.checks import Target
from modelendpoint.gateway.config import Upstream
from modelendpoint.gateway.protocols import ALLOWED, REQUEST_HEADERS

_REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")
_REASONING_FIELDS = ("reasoning_details", "thinking_blocks")


class Call(NamedTuple):
    """A caller's request."""

    tenant: str
    target: Target
    headers: Mapping[str, str]
    raw: bytes = b""
    body: Json | None = None


def url_for(call: Call, upstream: Upstream) -> str:
    target = call.target
    path = ALLOWED[target.route.protocol].upstream_prefix + target.path
    return upstream.base_url.rstrip("/") + path + (f"?{target.query}" if target.query else "")


def headers_for(call: Call, upstream: Upstream) -> dict[str, str]:
    passed = {name: value for name, value in call.headers.items() if REQUEST_HEADERS.fullmatch(name)}
    own = {name: value.replace("{namespace}", call.tenant) for name, value in upstream.headers.items()}
    framing = {"accept-encoding": "identity"} | ({"content-type": "application/json"} if call.raw else {})
    layers = ({name: value for name, value in passed.items() if value.isascii()}, own, upstream.secret_headers, framing)
    return {name.lower(): value for layer in layers for name, value in layer.items()}


def model_for(call: Call, upstream: Upstream) -> str:
    """The upstream's own model for the role that the caller asks for."""
    route, asked = call.target.route, (call.body or {}).get("model")
    roles = [role for role, model in route.models.items() if model == asked != route.model]
    # Where one model has both roles, the request may need tool calls.
    return upstream.models.get(SUBAGENT if SUBAGENT in roles else next(iter(roles), ""), upstream.model)


def body_for(call: Call, upstream: Upstream) -> bytes:
    """The caller's own bytes, unless this upstream needs a change."""
    added = upstream.extra_body if call.target.is_completion else {}
    model = model_for(call, upstream)
    if call.body is None or (model == call.body["model"] and not added):
        return call.raw
    return _dumped(call.body | added | {"model": model})


def without_reasoning(call: Call) -> Call | None:
    """None if the history has no reasoning that a provider could have signed."""
    body = call.body or {}
    cleaned = body | {name: _stripped(body[name]) for name in ("messages", "input") if name in body}
    return call._replace(raw=_dumped(cleaned), body=cleaned) if cleaned != body else None


def _stripped(items: Any) -> Any:
    if not isinstance(items, list):
        return items
    kept = (_without_own_reasoning(item) for item in items if not _is_reasoning(item))
    # A provider refuses a message that is left empty.
    return [item for item in kept if not (isinstance(item, dict) and item.get("content") == [])]


def _without_own_reasoning(item: Any) -> Any:
    if not (isinstance(item, dict) and item.get("role") == "assistant"):
        return item
    fields = {name: value for name, value in item.items() if name not in _REASONING_FIELDS}
    return fields | ({"content": _stripped(item["content"])} if "content" in item else {})


def _is_reasoning(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") in _REASONING_TYPES


def _dumped(body: Json) -> bytes:
    # Half of a surrogate pair becomes JSON's escape again.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
