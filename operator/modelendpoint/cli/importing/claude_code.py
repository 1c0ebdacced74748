"""Claude Code's settings.json, whose `env` holds the route."""

from pydantic import Field

from modelendpoint.api.base import Json
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.importing.draft import Draft, Skipped, object_name
from modelendpoint.cli.importing.entry import FileModel, not_carried, validated
from modelendpoint.cli.importing.providers import BUILT_IN
from modelendpoint.harness.claude_code import MODEL_VARIABLES, PLAINER, SWITCHES

_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_ALIASES = ("default", "best", "sonnet", "opus", "haiku", "fable", "opusplan")


class _ClaudeCodeFile(FileModel):
    env: dict[str, str | int | bool] = Field(default_factory=dict)
    model: str = ""
    api_key_helper: str | None = None


def is_its_file(top: Json) -> bool:
    env = top["env"] if isinstance(top.get("env"), dict) else {}
    return "apiKeyHelper" in top or any(name.startswith(("ANTHROPIC_", "CLAUDE_CODE_")) for name in env)


def drafts_of(document: Document, namespace: str | None, notes: list[str]) -> list[Draft | Skipped]:
    file = validated(document, _ClaudeCodeFile, "Claude Code's settings")
    env = {name: str(value) for name, value in file.env.items() if value != ""}
    if cloud := next((name for name in _CLOUDS if env.get(name, "0").lower() not in ("0", "false")), None):
        return [
            Skipped("claude-code", f"It sets {cloud}, and an endpoint needs a Messages API. Put a gateway in front.")
        ]
    model = env.pop("ANTHROPIC_MODEL", file.model)
    model = model.removesuffix("[1m]")  # It asks Claude Code for a larger window, and is no part of the id.
    if model in _ALIASES:
        model = env.get(f"ANTHROPIC_DEFAULT_{model.upper()}_MODEL", "")
    name = object_name(model or "claude-code")
    draft = Draft(name, namespace, name, model=model, harness="claude-code", provider="claude-code")
    draft.base_url = env.pop("ANTHROPIC_BASE_URL", BUILT_IN["anthropic"].base_url)
    limits = ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_MAX_OUTPUT_TOKENS")
    draft.set_limits(*(int(env.pop(limit)) if env.get(limit, "").isdecimal() else None for limit in limits))
    for line in env.pop("ANTHROPIC_CUSTOM_HEADERS", "").splitlines():
        header, colon, value = (part.strip() for part in line.partition(":"))
        if colon:
            draft.add_header(header, value)
    _add_key(draft, env, file)
    if [env.pop(variable) for variable, value in PLAINER.values() if env.get(variable) == value]:
        draft.more["plainRequests"] = True
        draft.notes.append("It turns an optional feature off, so plainRequests is set, which turns off all of them.")
    rendered = SWITCHES | dict.fromkeys(MODEL_VARIABLES, model)
    left = [f"env.{variable}" for variable, value in env.items() if rendered.get(variable) != value]
    draft.notes += not_carried(file.unknown_fields() + left)
    return [draft]


def _add_key(draft: Draft, env: dict[str, str], file: _ClaudeCodeFile) -> None:
    if env.pop("ANTHROPIC_AUTH_TOKEN", None):
        draft.add_key("ANTHROPIC_AUTH_TOKEN", "its ANTHROPIC_AUTH_TOKEN")
    elif env.pop("ANTHROPIC_API_KEY", None):
        draft.add_key("ANTHROPIC_API_KEY", "its ANTHROPIC_API_KEY", "x-api-key")
    elif file.api_key_helper:
        draft.add_key("ANTHROPIC_AUTH_TOKEN", "what its apiKeyHelper prints")
    elif not (draft.has_header("authorization") or draft.has_header("x-api-key")):
        # Claude Code does not start without a key, so this one came from the shell or from a login.
        own_api = draft.base_url == BUILT_IN["anthropic"].base_url
        variable, header = ("ANTHROPIC_API_KEY", "x-api-key") if own_api else ("ANTHROPIC_AUTH_TOKEN", None)
        draft.add_key(variable, "the route's key, which the file does not name", header)
