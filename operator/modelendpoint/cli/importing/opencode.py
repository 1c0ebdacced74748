"""OpenCode's opencode.json. Each model of each provider becomes an endpoint."""

from collections.abc import Iterator

from pydantic import Field

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MESSAGES
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.importing.draft import Draft, Skipped, object_name
from modelendpoint.cli.importing.entry import FileModel, not_carried, validated
from modelendpoint.cli.importing.providers import BUILT_IN, BuiltIn
from modelendpoint.harness.opencode import PACKAGES, REFERENCE

_PROTOCOLS = {package: protocol for protocol, package in PACKAGES.items()}


class _Limit(FileModel):
    context: int | None = Field(None, strict=True)
    output: int | None = Field(None, strict=True)


class _OpenCodeModel(FileModel):
    id: str | None = None
    name: str | None = None
    limit: _Limit = Field(default_factory=lambda: _Limit.model_construct())
    headers: dict[str, str] = Field(default_factory=dict)


class _OpenCodeOptions(FileModel):
    base_url: str | None = Field(None, alias="baseURL")
    api_key: str | None = None
    auth_token: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)


class _OpenCodeProvider(FileModel):
    name: str | None = None
    npm: str | None = None
    api: str | None = None
    env: list[str] = Field(default_factory=list)
    options: _OpenCodeOptions = Field(default_factory=lambda: _OpenCodeOptions.model_construct())
    models: dict[str, _OpenCodeModel] = Field(default_factory=dict)


class _OpenCodeFile(FileModel):
    model: str = ""
    provider: dict[str, _OpenCodeProvider] = Field(default_factory=dict)


def is_its_file(top: Json) -> bool:
    return isinstance(top.get("provider"), dict) or "opencode.ai" in str(top.get("$schema"))


def drafts_of(document: Document, namespace: str | None, notes: list[str]) -> list[Draft | Skipped]:
    file = validated(document, _OpenCodeFile, "OpenCode's config")
    notes += not_carried(file.unknown_fields())
    chosen, _, model = file.model.partition("/")
    providers = ({chosen: _OpenCodeProvider()} if model else {}) | file.provider
    return [
        draft
        for name, provider in providers.items()
        for draft in _drafts(name, provider, ({model: _OpenCodeModel()} if name == chosen and model else {}), namespace)
    ]


def _drafts(
    name: str, provider: _OpenCodeProvider, chosen: dict[str, _OpenCodeModel], namespace: str | None
) -> Iterator[Draft | Skipped]:
    known, options, models = BUILT_IN.get(name, BuiltIn("")), provider.options, chosen | provider.models
    protocol = _PROTOCOLS.get(provider.npm, "") if provider.npm else known.protocol
    if not protocol:
        yield Skipped(name, f"Its API is not that of {', '.join(_PROTOCOLS)}. Put a gateway in front of it.")
        return
    if not models:
        yield Skipped(name, "It lists no models. List those that you use.")
    url = (options.base_url or provider.api or known.base_url).rstrip("/")
    for key, model in models.items():
        draft = Draft(object_name(f"{name}-{key}"), namespace, object_name(name), protocol, provider=name)
        draft.harness, draft.model = "opencode", model.id or key
        draft.base_url = url.removesuffix("/v1") if protocol == MESSAGES else url
        draft.set_limits(model.limit.context, model.limit.output)
        for header, value in (options.headers | model.headers).items():
            purpose = f"{object_name(key)}-{header}" if header in model.headers else header
            computed = "{env:" in value or "{file:" in value
            draft.add_header(header, value, _variable_in(value), computed=computed, purpose=purpose)
        _add_key(draft, provider, known)
        unknown = provider.unknown_fields() + options.unknown_fields("options.") + model.unknown_fields()
        draft.notes += not_carried(unknown)
        yield draft


def _add_key(draft: Draft, provider: _OpenCodeProvider, known: BuiltIn) -> None:
    options, header = provider.options, "x-api-key" if draft.protocol == MESSAGES else None
    usual = next(iter(provider.env), known.key_variable)
    if options.auth_token:
        draft.add_key(_variable_in(options.auth_token), "its authToken")
    elif draft.has_header(header or "authorization"):
        if options.api_key:
            draft.notes.append(f"apiKey is not carried over: the header {header or 'Authorization'} replaces it.")
    elif options.api_key or usual:
        draft.add_key(_variable_in(options.api_key) if options.api_key else usual, "its apiKey", header)
    else:
        draft.notes.append("It names no key, so none is sent. If `opencode auth login` stored one, add it under auth.")


def _variable_in(value: str) -> str | None:
    whole = REFERENCE.fullmatch(value)
    return whole[1] if whole else None
