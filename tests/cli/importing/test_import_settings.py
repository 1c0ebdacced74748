"""Each setting of a route is carried over or named, and where there is no endpoint the cause is named."""

import copy
import json

import pytest

from tests.cli.importing.configs import (
    INPUTS,
    URL,
    as_file,
    bearer,
    claude,
    codex,
    imported,
    kagent,
    litellm,
    opencode,
    pi,
    unsaid,
)
from tests.cli.running import CREDENTIAL, from_secret

MILLION = {"contextWindow": 1_000_000}
FULL = {
    "Claude Code": claude(),
    "OpenCode": opencode() | {"agent": {"general": {"model": "p/m"}}},
    "Pi": pi(baseUrl=URL, api="openai-completions"),
    "LiteLLM": litellm() | {"litellm_settings": {"drop_params": True}, "router_settings": {"timeout": 1}},
    "kagent": kagent(openAI={"baseUrl": URL}, tls={"disableVerify": True}, ollama={"options": {"num_ctx": "1"}}),
    "aliases": {"models": {"a": {"provider": "openai", "model": "m"}}},
}
FULL["OpenCode"]["provider"]["p"]["models"]["m"] = {"limit": {"context": 65536}, "options": {}}
FULL["LiteLLM"]["model_list"][0]["model_info"] = {"mode": "chat"}


def mappings(value, key=""):
    """Each mapping of settings. The keys of the others are names that the user chooses."""
    if isinstance(value, dict) and key not in ("provider", "providers", "models", "metadata") and "kind" not in value:
        yield value
    if isinstance(value, dict | list):
        for inner, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from mappings(item, inner)


def with_models(models, npm="@ai-sdk/openai-compatible", **top):
    content = opencode(npm) | top
    content["provider"]["p"]["models"] = models
    return content


@pytest.mark.parametrize("tool", FULL)
def test_a_setting_at_any_depth_is_carried_over_or_named(tool):
    content = copy.deepcopy(FULL[tool])
    added = []
    for number, mapping in enumerate(list(mappings(content))):
        added.append(f"setting_{number}_x")
        mapping[added[-1]] = 1
    specs, notes = imported(as_file(content))
    assert (len(added) > 1, unsaid(json.dumps(specs) + notes, *added)) == (True, [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            codex("a = 1", "[profiles.x]\nb = 1\n[agents]\nmax_threads = 1"),
            ["x: Not carried over: b", "agents.max_threads"],
        ),
        (
            codex('env_key = "K"\nexperimental_bearer_token = "t"', f'openai_base_url = "{URL}"'),
            ["experimental_bearer_token", "openai_base_url"],
        ),
        (codex('auth = { command = "login" }'), ["token that expires"]),
        (opencode("@ai-sdk/anthropic", authToken="a", apiKey="b"), ["options.apiKey"]),
        (with_models({"m": {"options": {"thinking": {}}}}, "@ai-sdk/anthropic"), ["options.thinking"]),
        (
            with_models({"m": {"options": {"stream": False, "a": {"api_key": CREDENTIAL}, "b": "{env:B}"}}}),
            ["stream in options", "a in options", "b in options"],
        ),
        (opencode() | {"small_model": "other/s"}, ["small_model is not carried over"]),
        (litellm(api_key="k", azure_ad_token=CREDENTIAL, temperature=0), ["azure_ad_token", "temperature"]),
        (litellm("openai/m", api_key="k", extra_headers={"Authorization": "x"}), ["api_key is not carried over"]),
        (litellm() | {"environment_variables": {"HTTPS_PROXY": CREDENTIAL}}, ["environment_variables.HTTPS_PROXY"]),
        (litellm(**{f"api_key:{CREDENTIAL}": None}), ["litellm_params.api_key…"]),
        (kagent(anthropic={"baseUrl": URL}, openAI={"host": "h"}), ["anthropic.baseUrl", "openAI.host"]),
        (claude(ANTHROPIC_CUSTOM_HEADERS=CREDENTIAL), ["A line of ANTHROPIC_CUSTOM_HEADERS"]),
        (
            claude(ANTHROPIC_AUTH_TOKEN="a", ANTHROPIC_API_KEY="b") | {"model": "other"},
            ["over: model, env.ANTHROPIC_API_KEY"],
        ),
        (claude(ANTHROPIC_AUTH_TOKEN="a", ANTHROPIC_CUSTOM_HEADERS="x-api-key: b"), ["x-api-key is not carried over"]),
        (claude(ANTHROPIC_DEFAULT_OPUS_MODEL="m[1m]"), ["env.ANTHROPIC_DEFAULT_OPUS_MODEL"]),
        (claude(CLAUDE_CODE_SUBAGENT_MODEL="opus"), ["CLAUDE_CODE_SUBAGENT_MODEL is not carried over"]),
    ],
)
def test_a_setting_that_another_replaces_or_that_does_not_fit_is_named(content, said):
    assert unsaid(imported(as_file(content))[1], *said) == []


def aliases(model=None, **models):
    env = {f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL": it for alias, it in models.items()}
    return {"env": env} | ({"model": model} if model else {})


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (aliases(opus="o", sonnet="s"), {"model": "s", "models": None}),
        (aliases(opus="o[1M]"), {"model": "o", "limits": MILLION}),
        (aliases(haiku="h"), {"model": "h", "models": None}),
        (aliases("opus[1m]", opus="o", sonnet="s"), {"model": "o", "limits": MILLION}),
        (aliases("opusplan", opus="o", sonnet="s"), {"model": "s"}),
        (claude(ANTHROPIC_MODEL="m[1m]", CLAUDE_CODE_MAX_CONTEXT_TOKENS=500000), {"limits": {"contextWindow": 500000}}),
        (claude(ANTHROPIC_MODEL="m[1m]", CLAUDE_CODE_SUBAGENT_MODEL="m[1m]"), {"models": None}),
        (claude(ANTHROPIC_SMALL_FAST_MODEL="s[1m]"), {"models": {"small": {"model": "s", "limits": MILLION}}}),
        (claude(CLAUDE_CODE_SUBAGENT_MODEL="inherit"), {"models": None}),
        (
            claude(CLAUDE_CODE_SUBAGENT_MODEL="haiku", ANTHROPIC_DEFAULT_HAIKU_MODEL="h"),
            {"models": {"small": {"model": "h"}, "subagent": {"model": "h"}}},
        ),
        (claude(CLAUDE_CODE_EXTRA_BODY='{"top_k": 1}'), {"extraBody": {"top_k": 1}}),
        (litellm("hosted_vllm/m[1m]"), {"model": "m", "limits": MILLION}),
        (pi("groq", models=[{"id": "m[1m]"}]), {"model": "m", "limits": MILLION | {"maxTokens": 16384}}),
        (codex("", 'agents.default_subagent_model = "s"'), {"models": {"subagent": {"model": "s"}}}),
        (with_models({"m": {"options": {"reasoningEffort": "low"}}}), {"extraBody": {"reasoning_effort": "low"}}),
        (litellm(extra_body={"top_k": 1}, extra_headers=None), {"extraBody": {"top_k": 1}}),
        (litellm("openai/responses/m"), {"protocol": "openai-responses", "model": "m"}),
        ({"proxy_config": litellm()}, {"baseURL": URL}),
        (litellm("os.environ/M") | {"environment_variables": {"M": "hosted_vllm/a/b"}}, {"model": "a/b"}),
        (litellm("openai/m", api_base=None) | {"environment_variables": {"OPENAI_API_BASE": URL}}, {"baseURL": URL}),
        (
            litellm("openai/m", api_base=None, litellm_credential_name="c")
            | {
                "credential_list": [
                    {"credential_name": "c", "credential_values": {"api_base": URL, "api_key": CREDENTIAL}}
                ]
            },
            {"baseURL": URL, **bearer("a")},
        ),
        (kagent(provider="Ollama", ollama={"options": {"num_ctx": "32768"}}), {"limits": {"contextWindow": 32768}}),
        (
            kagent(
                provider="AzureOpenAI", azureOpenAI={"azureEndpoint": "https://a.invalid", "azureAdToken": CREDENTIAL}
            ),
            {"headers": {"api-key": from_secret("s", "k")}},
        ),
    ],
)
def test_a_setting_is_carried_over(content, part):
    [spec] = imported(as_file(content))[0].values()
    assert {key: spec.get(key) for key in part} == part


def test_opencodes_roles_go_to_the_endpoint_of_its_model():
    models = {"m": {}, "s": {"id": "acme/s", "limit": {"context": 32768, "output": 2048}}}
    specs, _ = imported(
        as_file(with_models(models, model="p/m", small_model="p/s", agent={"general": {"model": "p/g"}}))
    )
    small = {"model": "acme/s", "limits": {"contextWindow": 32768, "maxTokens": 2048}}
    assert [spec.get("models") for spec in specs.values()] == [{"small": small, "subagent": {"model": "g"}}, None]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (INPUTS / "litellm-no-models.yaml", ["lists no models", "database", "init litellm"]),
        (INPUTS / "litellm-model-from-env.yaml", ["SERVED_MODEL from a variable", "--model"]),
        (INPUTS / "kagent-azure-ad-token.yaml", ["azureAdToken, a token that expires", "API key"]),
        ({"model_list": []}, ["lists no models"]),
        ({"include": ["models.yaml"], "litellm_settings": {}}, ["lists no models", "`include`"]),
        ({"providers": None}, ["names no models"]),
        ({"$schema": "https://opencode.ai/config.json"}, ["names no models"]),
        ('sandbox_mode = "read-only"\n', ["names no models"]),
        (claude(ANTHROPIC_MODEL=""), ["names no model", "--model"]),
        ({"model": "opus", "permissions": {}}, ["alias opus", "ANTHROPIC_DEFAULT_OPUS_MODEL", "--model"]),
        (claude(ANTHROPIC_MODEL="${M}", ANTHROPIC_BASE_URL="$U"), ["${M} from a variable", "$U from a variable"]),
        ({"$schema": "https://opencode.ai/config.json", "model": "{env:M}"}, ["{env:M} from a variable"]),
        (litellm(api_base=f"https://me:pa${CREDENTIAL.replace('-', '')}@a.invalid"), ["remove the credentials"]),
        (litellm("azure/d", azure_ad_token=CREDENTIAL), ["azure_ad_token, a token that expires"]),
        (litellm("azure/d", client_id="a", client_secret=CREDENTIAL), ["client_id, a token that expires"]),
        (litellm("github_copilot/m"), ["token that expires"]),
        (litellm(litellm_credential_name="c"), ["not in credential_list"]),
        (pi("github-copilot"), ["token that expires"]),
        (claude(CLAUDE_CODE_OAUTH_TOKEN=CREDENTIAL), ["CLAUDE_CODE_OAUTH_TOKEN, a token that expires"]),
        (kagent(apiKeySecret="", apiKeyPassthrough=True), ["apiKeyPassthrough"]),
    ],
)
def test_where_there_is_nothing_to_import_the_cause_is_named(content, said):
    notes = imported(as_file(content) if isinstance(content, str | dict) else content, exits=1)[1]
    assert unsaid(notes, *said) == []


def test_a_model_from_a_variable_can_be_given():
    [spec] = imported(INPUTS / "litellm-model-from-env.yaml", "--model", "acme/coder")[0].values()
    assert (spec["model"], spec["protocol"], spec["auth"]) == ("acme/coder", "openai-completions", {"mode": "none"})
