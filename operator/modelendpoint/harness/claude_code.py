"""Claude Code, as of 2.1.358. Its env is enough."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MESSAGES
from modelendpoint.harness import padding
from modelendpoint.harness.base import PLACEHOLDER_KEY, ClientProfile, ClientRequest, Connection, Env, Harness
from modelendpoint.harness.entries import (
    ca_file,
    common,
    compact,
    header_lines,
    holds_secret,
    secret_or,
    take_header,
    text,
)
from modelendpoint.harness.reading import Headers, connect, extra_body_in, first_set, limit_in, no_key, required, url_in
from modelendpoint.harness.safeguards import ANTHROPIC_CREDENTIALS, Safeguard, for_anthropic_programs
from modelendpoint.harness.sdks import stainless_headers

if TYPE_CHECKING:
    from modelendpoint.api.spec import Route

CA_VARIABLE = "NODE_EXTRA_CA_CERTS"
# Left unset, any of these has a sub-agent or a side task ask the route for one of Anthropic's models.
MODEL_VARIABLES = (
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{alias}_MODEL" for alias in ("HAIKU", "SONNET", "OPUS", "FABLE")),
)
SWITCHES = {
    # Without it, a repository's .claude/settings.json beats the env, and can send our key to another URL.
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
    # Blanks shut out a value from envFrom or the image.
    **dict.fromkeys(
        ("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"), ""
    ),
}
# The other switches that choose a provider, each of which has a URL variable of its own.
PROVIDER_SWITCHES = tuple(
    f"CLAUDE_CODE_USE_{provider}" for provider in ("MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
)

THINKING, ADAPTIVE, EFFORT = "thinking", "adaptive thinking", "`output_config`"
SYSTEM_ROLE, CONTEXT_EDITS, BETAS = "the role `system`", "`context_management`", "its experimental betas"
PLAINER = {
    THINKING: ("CLAUDE_CODE_DISABLE_THINKING", "1"),
    EFFORT: ("CLAUDE_CODE_EFFORT_LEVEL", "unset"),
    SYSTEM_ROLE: ("CLAUDE_CODE_MODEL_CAPABILITIES", "-mid_conv_system"),
    BETAS: ("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "1"),
}
# The sizes of its first request, by default and plain. Without its betas it cannot defer tools, so sends them all.
BYTES, PLAIN_BYTES = 49_500, 78_000
# It asks less of the Anthropic models that it knows to be older, and tells them more: what it omits, and the bytes.
_OLDER_MODELS = {
    r"claude-3": ({THINKING, EFFORT, SYSTEM_ROLE, BETAS}, 49_500),
    r"claude-opus-4[-.]5": ({ADAPTIVE, SYSTEM_ROLE}, 38_500),
    r"claude-\w+-4[-.][67]": ({SYSTEM_ROLE}, 38_500),
    r"claude-\w+-4(?![-.][89](?!\d))": ({ADAPTIVE, EFFORT, SYSTEM_ROLE}, 38_500),
}
# Each goes with any of these parts.
_BETAS = {
    "claude-code-20250219": (),
    "interleaved-thinking-2025-05-14": (),
    "context-management-2025-06-27": (BETAS, CONTEXT_EDITS),
    "mid-conversation-tool-changes-2026-07-01": (BETAS, SYSTEM_ROLE),
    "thinking-token-count-2026-05-13": (BETAS, CONTEXT_EDITS),
    "advanced-tool-use-2025-11-20": (BETAS,),
    "effort-2025-11-24": (),
}
# These go only where the model lacks the feature. They stay where a setting turns it off.
_MODELS_BETAS = {THINKING: "interleaved-thinking-2025-05-14", EFFORT: "effort-2025-11-24"}
_CACHE = {"cache_control": {"type": "ephemeral"}}
_SESSION = "00000000-0000-4000-8000-000000000000"
_SPARE_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "key": {"type": "string", "pattern": "^[a-z0-9-]{6,}$", "maxLength": 256},
        "kinds": {"type": "array", "maxItems": 32, "items": {"type": "string", "enum": ["open", "done"]}},
        "most": {"type": "integer", "minimum": 0, "exclusiveMinimum": 0, "maximum": 2**53 - 1, "default": 5},
        "filter": {},
    },
    "additionalProperties": False,
}
# The keywords that only its deferred tools have.
_DEFERRED_SCHEMA = {"type": "object", "properties": {"link": {"allOf": [{"format": "uri", "minLength": 1}]}}}


def render(route: Route) -> list[Json]:
    token = route.auth.secret_key_ref
    key, others = take_header(route.headers, "x-api-key")
    settings = SWITCHES | dict(PLAINER.values() if route.plain_requests else ())
    return [
        *common(route),
        text("ANTHROPIC_BASE_URL", route.base_url),
        *(text(variable, route.model) for variable in MODEL_VARIABLES),
        secret_or("ANTHROPIC_AUTH_TOKEN", token, ""),
        secret_or("ANTHROPIC_API_KEY", key, "" if token else PLACEHOLDER_KEY),
        header_lines("ANTHROPIC_CUSTOM_HEADERS", others),
        text("CLAUDE_CODE_MAX_CONTEXT_TOKENS", str(route.limits.context_window)),
        text("CLAUDE_CODE_MAX_OUTPUT_TOKENS", str(route.limits.max_tokens)),
        text("CLAUDE_CODE_EXTRA_BODY", compact(route.extra_body) if route.extra_body else ""),
        *(text(*setting) for setting in settings.items()),
        *ca_file(route, CA_VARIABLE),
    ]


def safeguards(entries: list[Json]) -> Iterator[Safeguard]:
    def leak(cause: str) -> str | None:
        sentence = f"{cause} from envFrom or the image makes Claude Code send the endpoint's key elsewhere."
        return sentence if holds_secret(entries, *ANTHROPIC_CREDENTIALS) else None

    for switch in PROVIDER_SWITCHES:
        yield Safeguard(switch, "", ("0", "false"), leak(f"A provider switch such as {PROVIDER_SWITCHES[0]}"))
    yield Safeguard("ANTHROPIC_UNIX_SOCKET", "", leak=leak("A value of ANTHROPIC_UNIX_SOCKET"))
    yield from for_anthropic_programs(entries)


def read(env: Env) -> Connection:
    keys = {"x-api-key": "ANTHROPIC_API_KEY", "Authorization": "ANTHROPIC_AUTH_TOKEN"}
    base_url, headers = url_in(env, "ANTHROPIC_BASE_URL"), Headers()
    if not first_set(env, *keys.values()):
        raise no_key(env, tuple(keys.values()))
    headers.put_lines(env, "ANTHROPIC_CUSTOM_HEADERS")
    for name, variable in keys.items():
        if env.get(variable):
            headers.put_key(name, env, variable)
    return connect(
        env,
        MESSAGES,
        base_url,
        required(env, "ANTHROPIC_MODEL"),
        headers,
        context_window=limit_in(env, "CLAUDE_CODE_MAX_CONTEXT_TOKENS", Connection.context_window),
        max_tokens=limit_in(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS", 32000),
        extra_body=extra_body_in(env, "CLAUDE_CODE_EXTRA_BODY"),
        ca_file=env.get(CA_VARIABLE) or None,
        omits=frozenset(part for part, (variable, value) in PLAINER.items() if env.get(variable) == value),
    )


def shape(connection: Connection, bare: Json, full: bool) -> ClientRequest:
    older = (found for pattern, found in _OLDER_MODELS.items() if re.search(pattern, connection.model))
    implied, more_bytes = next(older, (set[str](), 0))
    omits = connection.omits | implied
    first, *later = bare["messages"]
    context = {"type": "text", "text": ""}
    if SYSTEM_ROLE in omits:
        messages = [first | {"content": [context, *first["content"]]}, *later]
    else:
        messages = [first, {"role": "system", "content": [context]}, *later]
    messages[-1]["content"][-1] |= _CACHE
    body = bare | {
        "messages": messages,
        "system": [{"type": "text", "text": "You work for one user."}, *(part | _CACHE for part in bare["system"])],
        "tools": bare["tools"] + _spare_tools(omits, full),
        "metadata": {"user_id": compact({"device_id": "0" * 64, "account_uuid": "", "session_id": _SESSION})},
        **_reasoning(connection, omits),
    }
    context["text"] = padding.missing(body, full * (more_bytes + (PLAIN_BYTES if BETAS in omits else BYTES)))
    lacking = {_MODELS_BETAS.get(part) for part in implied}
    betas = [beta for beta, off in _BETAS.items() if omits.isdisjoint(off) and beta not in lacking]
    headers = stainless_headers("js") | {
        "user-agent": "claude-cli/2.1.358 (external, sdk-cli)",
        "anthropic-beta": ",".join(betas),
        "anthropic-dangerous-direct-browser-access": "true",
        "x-app": "cli",
        "x-claude-code-session-id": _SESSION,
    }
    return ClientRequest(body, headers, "?beta=true")


def gives_up(connection: Connection, words: str) -> str | None:
    parts = [CONTEXT_EDITS, SYSTEM_ROLE, BETAS]
    if "does not support the effort parameter" in words:
        parts = [EFFORT]
    elif "adaptive thinking is not supported" in words:
        parts = [ADAPTIVE]
    return next((part for part in parts if part not in connection.omits), None)


def _spare_tools(omits: frozenset[str], full: bool) -> list[Json]:
    sizes = (17, 6400, 48_000) if BETAS in omits else (8, 3600, 24_000)
    number, longest, total = sizes if full else (1, 0, 0)
    tools = [padding.as_tool(MESSAGES, tool) for tool in padding.spare_tools(number, _SPARE_SCHEMA, longest, total)]
    last = {"input_schema": _DEFERRED_SCHEMA} if BETAS in omits else {"defer_loading": True}
    return [*tools[:-1], tools[-1] | last]


def _reasoning(connection: Connection, omits: frozenset[str]) -> Json:
    fields: Json = {} if EFFORT in omits else {"output_config": {"effort": "high"}}
    if THINKING in omits:
        return fields
    budget = {"type": "enabled", "budget_tokens": connection.max_tokens - 1}
    fields["thinking"] = budget if ADAPTIVE in omits else {"type": "adaptive"}
    if omits.isdisjoint((BETAS, CONTEXT_EDITS)):
        fields["thinking"]["display"] = "omitted"
        fields["context_management"] = {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]}
    return fields


HARNESS = Harness(
    render,
    read,
    shape,
    ClientProfile(
        retries_unstreamed=True,
        needs_usage=False,
        needs_block_stop=True,
        reads_opening_input=True,
    ),
    CA_VARIABLE,
    plain=frozenset(PLAINER),
    gives_up=gives_up,
    safeguards=safeguards,
    warnings=lambda route: padding.crowded_window(route, PLAIN_BYTES if route.plain_requests else BYTES),
)
