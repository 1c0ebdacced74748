"""Codex's config.toml. The top level and each profile become an endpoint."""

from pydantic import Field

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import RESPONSES
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.importing.draft import Draft, Skipped, object_name
from modelendpoint.cli.importing.entry import SnakeCaseFileModel, not_carried, validated
from modelendpoint.cli.importing.providers import BUILT_IN


class _CodexProvider(SnakeCaseFileModel):
    name: str | None = None
    base_url: str = BUILT_IN["openai"].base_url
    wire_api: str = "responses"
    env_key: str | None = None
    requires_openai_auth: bool = False
    experimental_bearer_token: str | None = None
    auth: Json | None = None
    http_headers: dict[str, str] = Field(default_factory=dict)
    env_http_headers: dict[str, str] = Field(default_factory=dict)


class _Profile(SnakeCaseFileModel):
    model: str | None = None
    model_provider: str | None = None
    model_context_window: int | None = Field(None, strict=True)


class _CodexFile(_Profile):
    openai_base_url: str = BUILT_IN["openai"].base_url
    model_providers: dict[str, _CodexProvider] = Field(default_factory=dict)
    profiles: dict[str, _Profile] = Field(default_factory=dict)


def is_its_file(document: Document) -> bool:
    return bool(document.value.keys() & {"model_providers", "model_provider"}) or document.file.endswith(".toml")


def drafts_of(document: Document, namespace: str | None, notes: list[str]) -> list[Draft | Skipped]:
    file = validated(document, _CodexFile, "Codex's config")
    notes += not_carried(file.unknown_fields())
    providers = {
        "openai": _CodexProvider(base_url=file.openai_base_url, requires_openai_auth=True),
        "ollama": _CodexProvider(base_url="http://localhost:11434/v1"),
        "lmstudio": _CodexProvider(base_url="http://localhost:1234/v1"),
    } | file.model_providers
    top: dict[str, _Profile] = {"": file} if file.model or file.model_provider else {}
    results, used = list[Draft | Skipped](), set()
    for name, profile in (top | file.profiles).items():
        used.add(provider := profile.model_provider or file.model_provider or "openai")
        if provider not in providers:
            results.append(Skipped(name or provider, f"The file has no [model_providers.{provider}]. Add it."))
            continue
        model = profile.model or file.model or ""
        draft = Draft(object_name(name or f"{provider}-{model}"), namespace, object_name(provider), model=model)
        draft.set_limits(profile.model_context_window or file.model_context_window, None)
        draft.notes += not_carried(profile.unknown_fields() if name else [])
        results.append(_with_provider(draft, provider, providers[provider]))
    unused = [name for name in file.model_providers if name not in used]
    return results + [Skipped(name, "No profile uses it, so it has no model. Add a profile.") for name in unused]


def _with_provider(draft: Draft, name: str, provider: _CodexProvider) -> Draft:
    draft.harness, draft.protocol, draft.base_url, draft.provider = "codex", RESPONSES, provider.base_url, name
    if provider.wire_api != "responses":
        draft.notes.append("wire_api is not carried over: Codex now speaks only Responses, which the route must serve.")
    for header, value in provider.http_headers.items():
        draft.add_header(header, value)
    for header, variable in provider.env_http_headers.items():
        draft.add_header(header, "", variable, computed=True)
    if provider.env_key or provider.experimental_bearer_token or provider.auth:
        draft.add_key(provider.env_key, "its API key")
    elif provider.requires_openai_auth:
        draft.add_key("OPENAI_API_KEY", "an API key, since a ChatGPT login does not work in a pod")
    draft.notes += not_carried(provider.unknown_fields())
    return draft
