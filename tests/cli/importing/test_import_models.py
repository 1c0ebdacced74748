import json
import subprocess
from pathlib import Path

import pytest

from tests.cli.running import CREDENTIAL, from_secret, run, run_json, write
from tests.cli.saving import WAYS_TO_SAVE

ALIASES = {
    "default": "sonnet",
    "models": {
        "sonnet": {"provider": "anthropic", "model": "claude-sonnet-4-6", "max_tokens": 4096},
        "local": {"provider": "ollama", "model": "qwen2.5-coder", "base_url": "http://localhost:11434"},
    },
}
PI = {
    "providers": {
        "corp": {
            "baseUrl": "https://llm.invalid/v1",
            "api": "openai-completions",
            "apiKey": "$CORP_KEY",
            "headers": {"X-Team": "équipe $$1", "X-Gate": "!touch ran"},
            "compat": {"supportsStore": False},
            "models": [
                {"id": "Qwen/Qwen3:8B", "contextWindow": 32768, "maxTokens": 32768, "reasoning": True},
                {"id": "claude", "api": "anthropic-messages", "baseUrl": "https://llm.invalid"},
            ],
        },
        "google": {"baseUrl": "https://g.invalid", "api": "google-generative-ai", "models": [{"id": "gemma"}]},
        "anthropic": {"baseUrl": "https://proxy.invalid"},
    }
}


def imported(models, exits=0):
    result = run("import -o json -f", write("models.json", json.dumps(models, indent=2)), exits=exits)
    printed = json.loads(result.stdout or '{"items": []}')
    return {each["metadata"]["name"]: each["spec"] for each in printed.get("items", [printed])}, result.stderr


def provider(**fields):
    plain = {"baseUrl": "https://llm.invalid", "api": "anthropic-messages", "models": [{"id": "m"}]}
    return {"providers": {"p": plain | fields}}


def test_models_by_alias():
    specs, notes = imported(ALIASES)
    assert specs == {
        "sonnet": {
            "protocol": "anthropic",
            "baseURL": "https://api.anthropic.com",
            "model": "claude-sonnet-4-6",
            "auth": {"mode": "custom-header"},
            "headers": {"x-api-key": from_secret("anthropic", "api-key")},
            "limits": {"maxTokens": 4096},
        },
        "local": {
            "protocol": "openai-completions",
            "baseURL": "http://localhost:11434/v1",
            "model": "qwen2.5-coder",
            "auth": {"mode": "none"},
        },
    }
    assert all(remark in notes for remark in ["`default` is not carried over", "localhost", "secret generic anthropic"])


def test_pis_format():
    specs, notes = imported(PI)
    headers = {"X-Team": {"value": "équipe $1"}, "X-Gate": from_secret("corp", "x-gate")}
    assert list(specs) == ["corp-qwen-qwen3-8b", "corp-claude"]
    assert specs["corp-qwen-qwen3-8b"] == {
        "protocol": "openai-completions",
        "baseURL": "https://llm.invalid/v1",
        "model": "Qwen/Qwen3:8B",
        "auth": {"mode": "bearer"} | from_secret("corp", "api-key"),
        "headers": headers,
        "limits": {"contextWindow": 32768, "maxTokens": 8192},
    }
    assert specs["corp-claude"]["headers"] == headers | {"x-api-key": from_secret("corp", "api-key")}
    assert specs["corp-claude"]["limits"] == {"contextWindow": 128000, "maxTokens": 16384}
    for remark in ["compat, reasoning", "32768 became 8192", "google-gemma: Not imported", "anthropic: Not imported"]:
        assert remark in notes
    assert not Path("ran").exists()


def test_the_printed_command_takes_values_from_variables_and_stops_without_them():
    script = 'kubectl() { printf "%s\\n" "$@"; }\n' + imported(PI)[1].splitlines()[-1]
    words = subprocess.check_output(["sh", "-c", script], env={"CORP_KEY": "a b", "X_GATE": "$c"}, text=True)
    assert words.splitlines()[3:] == ["corp", "--from-literal=x-gate=$c", "--from-literal=api-key=a b"]
    assert subprocess.run(["sh", "-c", script], env={}, capture_output=True).returncode


@pytest.mark.parametrize(
    "models",
    [
        provider(apiKey=CREDENTIAL),
        provider(apiKey=f"!echo {CREDENTIAL}"),
        provider(apiKey=f"${{PREFIX}}{CREDENTIAL}", authHeader=True),
        provider(headers={"x-portkey-api-key": CREDENTIAL}),
        {"models": {"a": {"provider": "openai", "model": "m", "api_key": CREDENTIAL}}},
        {"models": {"a": {"provider": "openai", "model": "m", "api_key_env": CREDENTIAL}}},
    ],
)
def test_a_credential_is_never_copied(models):
    specs, notes = imported(models)
    assert "secretKeyRef" in json.dumps(specs)
    assert "kubectl create secret" in notes


def test_auth_header_makes_the_key_a_bearer_token():
    assert imported(provider(apiKey="$K", authHeader=True))[0]["p-m"]["auth"]["mode"] == "bearer"


def test_names_that_fold_alike_stay_apart():
    specs, _ = imported(provider(models=[{"id": "a.b"}, {"id": "a:b"}, {"id": "x" * 99}, {"id": "x" * 98}]))
    assert [spec["model"] for spec in specs.values()] == ["a.b", "a:b", "x" * 99, "x" * 98]


@pytest.mark.parametrize("models", [ALIASES, PI], ids=["aliases", "Pi"])
@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_each_way_of_saving_gives_the_same_endpoints(way, models):
    text = json.dumps(models, indent="\t", ensure_ascii=False)
    expected = run_json("import -f", write("clean.json", text))
    assert run_json("import -f", write("saved.json", WAYS_TO_SAVE[way](text))) == expected


def test_comments_and_trailing_commas_are_read_as_pi_reads_them():
    text = "// mine\n" + json.dumps(PI, indent=2).replace('"gemma"', '"gemma", // it\'s "new"')
    assert run_json("import -f", write("a.json", text)) == run_json("import -f", write("b.json", json.dumps(PI)))


@pytest.mark.parametrize(
    ("models", "problem"),
    [
        (provider(models=[{"id": 3.10}]), "models.json:8: providers.p.models[0].id: this reads as a number"),
        (provider(models=[{"id": "m", "maxTokens": "4k"}]), "maxTokens: write a whole number"),
        ({"models": {"a": {"model": "m"}}}, "models.a.provider: this is required"),
        ({"models": []}, "models: write a mapping"),
        ({"models": {"a": {"provider": "bedrock", "model": "m"}}}, "Its provider is not one of"),
        ({"models": {}}, "no list of models"),
    ],
)
def test_a_bad_list_is_refused_with_its_place(models, problem):
    assert problem in imported(models, exits=1)[1]
