"""LiteLLM's config.yaml. Each deployment becomes an endpoint that goes straight to its server."""

from pydantic import Field

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import CHAT
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.importing.draft import Draft, Skipped, distinct, object_name
from modelendpoint.cli.importing.entry import SnakeCaseFileModel, not_carried, validated
from modelendpoint.cli.importing.providers import BUILT_IN, BuiltIn

_FROM_ENV = "os.environ/"
# They need an api_base, and a key only if the file gives one.
_SELF_HOSTED = ("hosted_vllm", "ollama", "ollama_chat", "lm_studio", "llamafile", "litellm_proxy", "openai_like")
_KEY_HEADERS = {"anthropic": "x-api-key", "azure": "api-key"}
_HOSTED = {
    **{name: BUILT_IN[name] for name in ("anthropic", "cerebras", "deepseek", "groq", "openrouter", "xai")},
    "azure": BuiltIn("AZURE_API_KEY"),
    "fireworks_ai": BuiltIn("FIREWORKS_AI_API_KEY", "https://api.fireworks.ai/inference/v1"),
    "mistral": BuiltIn("MISTRAL_API_KEY", "https://api.mistral.ai/v1"),
    "moonshot": BUILT_IN["moonshotai"],
    "nvidia_nim": BUILT_IN["nvidia"]._replace(key_variable="NVIDIA_NIM_API_KEY"),
    "openai": BUILT_IN["openai"]._replace(protocol=CHAT),
    "together_ai": BUILT_IN["together"]._replace(key_variable="TOGETHERAI_API_KEY"),
}


class _Params(SnakeCaseFileModel):
    model: str
    custom_llm_provider: str | None = None
    api_base: str | None = None
    api_key: str | None = None
    extra_headers: dict[str, str] = Field(default_factory=dict)
    max_tokens: int | None = None


class _Info(SnakeCaseFileModel):
    mode: str = "chat"
    max_input_tokens: int | None = None
    max_output_tokens: int | None = None


class _Deployment(SnakeCaseFileModel):
    model_name: str
    litellm_params: _Params
    model_info: _Info | None = None


class _LiteLLMFile(SnakeCaseFileModel):
    model_list: list[_Deployment]
    environment_variables: Json | None = None


def drafts_of(document: Document, namespace: str | None, notes: list[str]) -> list[Draft | Skipped]:
    file = validated(document, _LiteLLMFile, "LiteLLM's config")
    notes += not_carried(file.unknown_fields() + ["environment_variables"] * bool(file.environment_variables))
    notes.append(
        "These endpoints go straight to each server. To go through the proxy, see `modelendpoint init litellm`."
    )
    # Deployments that share a name are balanced over, and each has a server and a key of its own.
    names = distinct(object_name(deployment.model_name) for deployment in file.model_list)
    return [_draft(deployment, name, namespace) for deployment, name in zip(file.model_list, names, strict=True)]


def _draft(deployment: _Deployment, own_name: str, namespace: str | None) -> Draft | Skipped:
    params, info, name = deployment.litellm_params, deployment.model_info or _Info(), deployment.model_name
    provider, model = _split(params)
    if "*" in name + model:
        return Skipped(name, "It is a wildcard, and an endpoint has one model. List those that you use.")
    if info.mode not in ("chat", "responses"):
        return Skipped(name, f"Its mode is {info.mode}, and an agent needs a chat model.")
    if provider not in (*_HOSTED, *_SELF_HOSTED):
        return Skipped(name, f"No harness speaks the API of {provider}. Go through the proxy: `init litellm`.")
    known = _HOSTED.get(provider, BuiltIn(""))
    draft = Draft(own_name, namespace, own_name, known.protocol, model=model, provider=name)
    draft.base_url = _url(provider, (params.api_base or known.base_url).rstrip("/"))
    draft.set_limits(info.max_input_tokens, params.max_tokens or info.max_output_tokens)
    for header, value in params.extra_headers.items():
        draft.add_header(header, value, _variable_in(value))
    # Its docs have these words stand for no key.
    if (params.api_key or known.key_variable) and (params.api_key or "").lower() not in ("none", "empty"):
        variable = _variable_in(params.api_key) if params.api_key else known.key_variable
        draft.add_key(variable, "its api_key", _KEY_HEADERS.get(provider))
    draft.notes += not_carried(deployment.unknown_fields() + params.unknown_fields() + info.unknown_fields())
    return draft


def _split(params: _Params) -> tuple[str, str]:
    prefix, slash, model = params.model.partition("/")
    if params.custom_llm_provider:
        return params.custom_llm_provider, params.model.removeprefix(f"{params.custom_llm_provider}/")
    return (prefix, model) if slash else ("anthropic" if prefix.startswith("claude") else "openai", prefix)


def _url(provider: str, api_base: str) -> str:
    """What LiteLLM adds to an api_base, or expects in it, differs by provider."""
    if provider == "anthropic":
        return api_base.removesuffix("/messages").removesuffix("/v1")
    if not api_base or api_base.startswith(_FROM_ENV):
        return api_base
    if provider == "azure":
        return api_base.partition("/openai/")[0].removesuffix("/openai") + "/openai/v1"
    if provider.startswith("ollama"):
        return api_base.removesuffix("/v1") + "/v1"
    return api_base.removesuffix("/chat/completions")


def _variable_in(value: str) -> str | None:
    return value.removeprefix(_FROM_ENV) if value.startswith(_FROM_ENV) else None
