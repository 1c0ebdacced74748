"""Other tools' own files."""

import json
import re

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
from tests.cli.running import CREDENTIAL, from_secret, hand_configured, run_json, write
from tests.cli.saving import WAYS_TO_SAVE

LIMITS = {"contextWindow": 65536, "maxTokens": 8192}
PI_LIMITS = {"contextWindow": 128000, "maxTokens": 16384}
CHAT = {"protocol": "openai-completions"}
CLAUDE = {"harness": "claude-code", "protocol": "anthropic", "baseURL": "https://llm.example.com/anthropic"}
VLLM = CHAT | {"baseURL": "http://vllm.llm.svc:8000/v1", "auth": {"mode": "none"}}


# The endpoint, and what must be said of it.
SAMPLES = {
    "claude-1m-window.json": (
        CLAUDE | {"model": "acme-large", "limits": {"contextWindow": 1_000_000}, **bearer("acme-large")},
        ["[1m] is a window"],
    ),
    "claude-aliases-only.json": (
        CLAUDE | {"model": "acme-large", "models": {"small": {"model": "acme-small"}}, **bearer("acme-large")},
        ["ANTHROPIC_DEFAULT_SONNET_MODEL was taken"],
    ),
    "deployment-claude-code.yaml": (
        CLAUDE | {"baseURL": "http://gateway.llm.svc:4000", "model": "acme-large", **bearer("gateway", "key")},
        ["read as those of claude-code"],
    ),
    "litellm-in-configmap.yaml": (VLLM | {"model": "acme/coder"}, ["straight to each server"]),
    "opencode-model-options.json": (
        VLLM | {"harness": "opencode", "model": "coder", "extraBody": {"presence_penalty": 0.5}},
        ["names no key"],
    ),
    "claude-settings.json": (
        {"harness": "claude-code", "protocol": "anthropic", "baseURL": "https://gateway.example.com"}
        | {"model": "coder-32b", **bearer("coder-32b")},
        ["$ANTHROPIC_AUTH_TOKEN"],
    ),
    "codex-config.toml": (
        {"harness": "codex", "protocol": "openai-responses", "baseURL": URL, "model": "coder-32b", **bearer("lab")}
        | {"headers": {"X-Tenant-Key": from_secret("lab", "x-tenant-key")}, "limits": {"contextWindow": 65536}},
        ["${LAB_KEY:?}", "${TENANT_KEY:?}"],
    ),
    "kagent-modelconfig.yaml": (CHAT | {"baseURL": URL, "model": "coder-32b", **bearer("lab", "key")}, ["no window"]),
    "litellm-config.yaml": (
        CHAT
        | {
            "baseURL": "http://vllm.example.com:8000/v1",
            "model": "acme/coder-32b",
            "limits": LIMITS,
            **bearer("coder"),
        },
        ["${VLLM_KEY:?}", "*: Not imported. It is a wildcard"],
    ),
    "opencode.json": (
        CHAT
        | {"harness": "opencode", "baseURL": URL, "model": "coder-32b", "limits": LIMITS, **bearer("lab")}
        | {"headers": {"X-Team": {"value": "agents"}}},
        ["${LAB_KEY:?}"],
    ),
    "pi-builtin-inherits.json": (
        CHAT
        | {"baseURL": "https://openrouter.ai/api/v1", "model": "acme/coder-large", **bearer("openrouter")}
        | {"limits": PI_LIMITS | {"contextWindow": 200000}},
        ["${OPENROUTER_API_KEY:?}"],
    ),
    "pi-builtin-no-key.json": (
        CHAT
        | {"baseURL": "https://proxy.example.com/groq/v1", "model": "qwen3-32b", "limits": PI_LIMITS, **bearer("groq")},
        ["${GROQ_API_KEY:?}"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_tools_file(name):
    specs, notes = imported(INPUTS / name)
    spec, says = SAMPLES[name]
    assert list(specs.values()) == [spec]
    assert unsaid(notes, *says) == []
    assert "not-a-real" not in notes


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", ["claude-settings.json", "litellm-config.yaml", "opencode.json", "codex-config.toml"])
def test_each_way_of_saving_and_a_pipe_give_the_same(name, way):
    saved, expected = WAYS_TO_SAVE[way]((INPUTS / name).read_text()), run_json("import -f", INPUTS / name)
    assert run_json("import -f", write(name, saved)) == expected
    assert run_json("import -f -", stdin=saved) == expected


@pytest.mark.parametrize(
    "content",
    [
        codex(f'experimental_bearer_token = "{CREDENTIAL}"'),
        codex(f'env_key = "{CREDENTIAL}"'),
        codex(f'http_headers = {{ Authorization = "Bearer {CREDENTIAL}" }}'),
        opencode(apiKey=CREDENTIAL),
        opencode("@ai-sdk/anthropic", authToken=CREDENTIAL),
        opencode(headers={"X-Gate": "{file:~/gate}", "X-Api-Token": CREDENTIAL}),
        litellm(api_key=CREDENTIAL),
        litellm(api_key=f"os.environ/{CREDENTIAL}"),
        litellm(extra_headers={"RITS_API_KEY": CREDENTIAL}),
        claude(ANTHROPIC_API_KEY=CREDENTIAL, GITHUB_TOKEN=CREDENTIAL),
        claude(ANTHROPIC_CUSTOM_HEADERS=f"X-Team: a\nx-portkey-api-key: {CREDENTIAL}"),
        claude() | {"apiKeyHelper": f"echo {CREDENTIAL}"},
        kagent(defaultHeaders={"X-Auth-Token": CREDENTIAL}),
    ],
)
def test_an_inline_key_is_never_copied(content):
    specs, notes = imported(as_file(content))
    assert ("secretKeyRef" in json.dumps(specs), "kubectl create secret" in notes) == (True, True)


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (litellm("anthropic/claude", api_base=None), {"protocol": "anthropic", "baseURL": "https://api.anthropic.com"}),
        (litellm("azure/d", api_base="https://a.invalid/"), {"baseURL": "https://a.invalid/openai/v1", "model": "d"}),
        (
            litellm("ollama_chat/q", api_base="http://o:11434"),
            {"baseURL": "http://o:11434/v1", "auth": {"mode": "none"}},
        ),
        (opencode("@ai-sdk/anthropic", apiKey="{env:K}"), {"protocol": "anthropic", "baseURL": URL[:-3]}),
        (
            {"$schema": "https://opencode.ai/config.json", "model": "openrouter/a/b"},
            {"model": "a/b", **bearer("openrouter")},
        ),
        ('model = "gpt-5"\n', {"baseURL": "https://api.openai.com/v1", **bearer("openai")}),
        (claude(CLAUDE_CODE_DISABLE_THINKING=1, CLAUDE_CODE_MAX_OUTPUT_TOKENS="4096"), {"plainRequests": True}),
        (claude(ANTHROPIC_MODEL="sonnet[1m]", ANTHROPIC_DEFAULT_SONNET_MODEL="q"), {"model": "q"}),
        (kagent(provider="Anthropic"), {"headers": {"x-api-key": from_secret("s", "k")}}),
        (kagent(provider="Ollama", ollama={"host": "o:11434"}, apiKeySecret=""), {"baseURL": "http://o:11434/v1"}),
        (pi("deepseek"), {"baseURL": "https://api.deepseek.com", **bearer("deepseek")}),
    ],
)
def test_what_a_tool_takes_for_granted_is_written_out(content, part):
    [spec] = imported(as_file(content))[0].values()
    assert spec.items() >= part.items()


@pytest.mark.parametrize(
    ("content", "said", "exits"),
    [
        (codex('query_params = { v = "1" }', 'sandbox_mode = "x"'), ["query_params", "sandbox_mode"], 0),
        (litellm(rpm=5) | {"router_settings": {}}, ["rpm", "router_settings"], 0),
        (claude(ANTHROPIC_DEFAULT_OPUS_MODEL="large") | {"hooks": {}}, ["ANTHROPIC_DEFAULT_OPUS_MODEL", "hooks"], 0),
        (claude(CLAUDE_CODE_MAX_OUTPUT_TOKENS="32k"), ["CLAUDE_CODE_MAX_OUTPUT_TOKENS"], 0),
        (opencode(timeout=5), ["options.timeout", "names no key"], 0),
        (pi(baseUrl=URL, api="openai-completions"), ["no apiKey, so none is sent"], 0),
        (pi("google"), ["inherits the API of Pi's built-in google"], 1),
        (pi(baseUrl=URL), ["names no api"], 1),
        (claude(CLAUDE_CODE_USE_BEDROCK="1"), ["CLAUDE_CODE_USE_BEDROCK"], 1),
        (litellm("bedrock/m"), ["API of bedrock"], 1),
        (kagent(provider="Gemini"), ["provider is not one of"], 1),
        (f'model = "m"\nkey = {CREDENTIAL}\n', ["config.toml:2: not valid TOML"], 1),
        (codex("", 'model_context_window = "big"'), ["config.toml:3: model_context_window: write a whole number"], 1),
    ],
)
def test_what_cannot_be_carried_over_is_named(content, said, exits):
    notes = imported(as_file(content), exits=exits)[1]
    assert unsaid(notes, *said) == []


@pytest.mark.parametrize(
    ("content", "placeholder"),
    [
        (json.loads((INPUTS / "pi-url-placeholder.json").read_text()), "${ACCOUNT_ID}"),
        (
            pi("cloudflare-workers-ai", baseUrl="https://a.invalid/{CLOUDFLARE_ACCOUNT_ID}/v1"),
            "{CLOUDFLARE_ACCOUNT_ID}",
        ),
        (opencode(baseURL="https://{env:HOST}/v1"), "{env:HOST}"),
        (litellm(api_base="os.environ/BASE"), "os.environ/BASE"),
    ],
)
def test_a_variable_in_a_url_is_not_kept_as_text(content, placeholder):
    notes = imported(as_file(content), exits=1)[1]
    assert (placeholder in notes, "--base-url" in notes) == (True, True)
    [spec] = imported(as_file(content), "--base-url", URL)[0].values()
    assert spec["baseURL"] == URL


def test_the_hint_for_several_providers_can_be_followed():
    two = {"providers": pi("groq")["providers"] | pi("xai")["providers"]}
    file = as_file(two)
    assert "Add one of these to the command: groq-m, xai-m." in imported(file, "--name", "x", exits=2)[1]
    for name in ("xai-m", "xai", "xai/m"):
        assert imported(file, name, "--name", "x")[0]["x"]["baseURL"] == "https://api.x.ai/v1"
    assert "Choose from: groq-m, xai-m." in imported(file, "other", exits=1)[1]


def test_the_flag_sets_the_harness():
    assert imported(as_file(litellm()), "--harness", "opencode")[0]["a"]["harness"] == "opencode"
    assert "set protocol: openai-responses" in imported(as_file(litellm()), "--harness", "codex", exits=1)[1]


def test_no_two_credentials_share_a_key():
    balanced = {"model_list": [*litellm(api_key="os.environ/A")["model_list"], *litellm(api_key="b")["model_list"]]}
    by_model = opencode()
    by_model["provider"]["p"]["models"] = {name: {"headers": {"X-Key": f"{{env:{name}}}"}} for name in "AB"}
    for content in (balanced, by_model, codex('env_key = "A"\nenv_http_headers = { api-key = "B" }')):
        specs, notes = imported(as_file(content))
        references = re.findall(r'"secretKeyRef": ({.*?})', json.dumps(specs))
        assert len(set(references)) == len(set(re.findall(r"\$\{(\w+):\?", notes))) == 2


def test_base_url_does_not_join_workloads_of_two_servers():
    env = {"SH_MODEL": "m", "ANTHROPIC_AUTH_TOKEN": from_secret("s", "k")}
    both = [hand_configured(env | {"ANTHROPIC_BASE_URL": f"https://{name}.invalid"}, name=name) for name in "ab"]
    assert "Add KIND/NAME" in imported(write("w.yaml", *both), "--base-url", "https://a.invalid", exits=2)[1]
    assert list(imported("w.yaml", "deployment/b", "--base-url", "https://c.invalid")[0]) == ["b"]
