"""Codex, as of 0.177.3. It takes its route from a file alone, which names the variables that hold the Secrets."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, ValidationError

from modelendpoint.api.base import Json
from modelendpoint.api.credentials import is_credential
from modelendpoint.api.harnesses import RESPONSES
from modelendpoint.harness import padding
from modelendpoint.harness.base import ClientProfile, ClientRequest, ConfigError, Connection, Env, Harness
from modelendpoint.harness.entries import (
    API_KEY,
    MAX_TOKENS,
    ca_file,
    common,
    compact,
    header_variable,
    secret_or,
    text,
)
from modelendpoint.harness.reading import Headers, check_untrimmed, checked_url, connect, limit_in, no_key

if TYPE_CHECKING:
    from modelendpoint.api.spec import Route

CA_VARIABLE = "CODEX_CA_CERTIFICATE"
# Of the files that Codex reads, only this one beats the user's and the repository's.
FILE = "/etc/codex/managed_config.toml"
CONFIG = "MODELENDPOINT_CODEX_CONFIG"
PROVIDER = "modelendpoint"
NO_CALLS_HOME = {
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "features.plugins": False,
    "features.apps": False,
}
PLAINER: dict[str, object] = {
    "web_search": "disabled",
    "features.multi_agent": False,
    "features.goals": False,
    "tools.experimental_request_user_input.enabled": False,
}
WEB_SEARCH, *NAMESPACES = PLAINER
BYTES, PLAIN_BYTES = 41_300, 27_200

_SESSION = "00000000-0000-7000-8000-000000000000"
_TURN = compact(dict.fromkeys((f"{kind}_{at}_id" for kind in ("turn", "window") for at in range(7)), _SESSION))
_SPARE_SCHEMA = {
    "type": "object",
    "properties": {"kinds": {"type": "array", "items": {"type": "string", "enum": ["open", "done"]}}},
    "required": [],
    "additionalProperties": False,
}


class Provider(BaseModel, defer_build=True):
    base_url: str
    env_key: str | None = None
    http_headers: dict[str, str] = Field(default_factory=dict)
    env_http_headers: dict[str, str] = Field(default_factory=dict)


class _Settings(BaseModel, defer_build=True):
    model: str
    model_provider: str
    model_providers: dict[str, Provider]
    model_context_window: int = Connection.context_window


def render(route: Route) -> list[Json]:
    token, provider = route.auth.secret_key_ref, f"model_providers.{PROVIDER}"
    settings: dict[str, object] = {
        "model": route.model,
        "review_model": route.model,
        "model_provider": PROVIDER,
        "model_context_window": route.limits.context_window,
        **NO_CALLS_HOME,
        **(PLAINER if route.plain_requests else {}),
        f"{provider}.name": PROVIDER,
        f"{provider}.base_url": route.base_url,
        f"{provider}.wire_api": "responses",
        **({f"{provider}.env_key": API_KEY} if token else {}),
    }
    for name, header in sorted(route.headers.items()):
        table, value = (
            ("env_http_headers", header_variable(name)) if header.value is None else ("http_headers", header.value)
        )
        settings[f"{provider}.{table}.{_toml(name)}"] = value
    return [
        *common(route),
        *([secret_or(API_KEY, token, "")] if token else []),
        text(CONFIG, "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())),
        *ca_file(route, CA_VARIABLE),
    ]


def read(env: Env) -> Connection:
    try:
        table = tomllib.loads(env.get(CONFIG, ""))
        settings = _Settings.model_validate(table)
        provider = settings.model_providers[settings.model_provider]
    except (tomllib.TOMLDecodeError, ValidationError, KeyError):
        raise ConfigError(
            f"{CONFIG} is not Codex's TOML with a model, a model_provider and that provider's base_url.",
            "Set it to the text of your config.toml, or sniff a manifest with -f FILE.",
        ) from None
    headers = Headers()
    for name, value in provider.http_headers.items():
        headers.put(name, value, CONFIG, secret=is_credential(name))
    for name, variable in provider.env_http_headers.items():
        if env.get(variable):
            headers.put(name, env[variable], variable, secret=True)
    if provider.env_key:
        if not env.get(provider.env_key):
            raise no_key(env, (provider.env_key,), "For an open route, leave env_key out.")
        headers.put_key("Authorization", env, provider.env_key)
    check_untrimmed(env, headers, "Codex")
    return connect(
        env,
        RESPONSES,
        checked_url(provider.base_url, f"base_url in {CONFIG}"),
        settings.model,
        headers,
        context_window=settings.model_context_window,
        max_tokens=limit_in(env, MAX_TOKENS, Connection.max_tokens),
        ca_file=env.get(CA_VARIABLE) or None,
        omits=frozenset(key for key, value in PLAINER.items() if _setting(table, key) == value),
    )


def shape(connection: Connection, bare: Json, full: bool) -> ClientRequest:
    system, *history = bare["input"]
    context = {"type": "input_text", "text": ""}
    opening = [
        {"role": "developer", "content": [{"type": "input_text", "text": system["content"]}]},
        {"role": "developer", "content": [context]},
        {"role": "user", "content": [{"type": "input_text", "text": "The shell is bash."}]},
    ]
    ids = (f"msg_{_SESSION[:-4]}{number:04}" for number in count())
    items = [{"type": "message", "id": next(ids)} | item if "role" in item else item for item in opening + history]
    body = bare | {
        "input": items,
        "tools": [tool | {"strict": False} for tool in bare["tools"]] + _spare_tools(connection.omits, full),
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "reasoning": {"summary": "auto"},
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": _SESSION,
        "client_metadata": {"session_id": _SESSION, "thread_id": _SESSION, "x-codex-turn-metadata": _TURN},
    }
    context["text"] = padding.missing(body, full * (PLAIN_BYTES if connection.omits >= {*NAMESPACES} else BYTES))
    headers = {
        "accept": "text/event-stream",
        "user-agent": "codex_exec/0.177.3",
        "originator": "codex_exec",
        **dict.fromkeys(("session-id", "thread-id", "x-client-request-id"), _SESSION),
        "x-codex-window-id": f"{_SESSION}:0",
        "x-codex-turn-metadata": _TURN,
        "x-codex-beta-features": "remote_compaction_v2",
        "x-codex-exclude": "tools,usage.attribution",
        "x-codex-exclude-stream-fields": "delta.sequence_number,reasoning.added.encrypted_content",
    }
    return ClientRequest(body, headers)


def warnings(route: Route) -> Iterator[tuple[str, str]]:
    yield from padding.crowded_window(route, PLAIN_BYTES if route.plain_requests else BYTES)
    if route.limits.max_tokens != Connection.max_tokens:
        yield "limits.maxTokens", "Codex sends no limit on a reply, so the server's own applies: set it there"
    if re.match(r"(.*/)?gpt-(5\.|[6-9])", route.model):
        yield "model", "Codex has tools and fields of its own for this model, which the sniff does not send"


def _spare_tools(omits: frozenset[str], full: bool) -> list[Json]:
    *spares, last = padding.spare_tools(len(NAMESPACES) + 1, _SPARE_SCHEMA, 4100 * full, 7000 * full)
    functions = [
        padding.as_tool(RESPONSES, tool) | {"strict": False} for tool in (*spares, last | {"description": "Notes."})
    ]
    tools = [
        {
            "type": "namespace",
            "name": f"team_{function['name']}",
            "description": "The team's notes.",
            "tools": [function],
        }
        for setting, function in zip(NAMESPACES, functions, strict=False)
        if setting not in omits
    ]
    search = [] if WEB_SEARCH in omits else [{"type": "web_search", "external_web_access": True}]
    return (tools + functions[-1:] if full else tools[:1]) + search


def _toml(value: object) -> str:
    """For what a spec can hold, JSON's strings, numbers and booleans are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _setting(table: object, dotted_key: str) -> object:
    for key in dotted_key.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table


HARNESS = Harness(
    render,
    read,
    shape,
    ClientProfile(
        coerces_types=False,
        skips_bad_events=True,
        accepts_ca_as_server=False,
        reads_finished_items=True,
        needs_completed=True,
    ),
    CA_VARIABLE,
    files={FILE: CONFIG},
    plain=frozenset(PLAINER),
    warnings=warnings,
)
