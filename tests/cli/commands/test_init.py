import json

import pytest

from hack.tools import ROOT
from tests.cli.running import CREDENTIAL, run, run_json
from tests.sniff.server import RouteServer, error, json_response

PROVIDERS = ["rits", "vllm", "litellm", "anthropic", "openai", "azure", "ollama"]
PROVIDERS += ["portkey", "bifrost", "claude-code-router", "openrouter"]
KEY = {"MY_KEY": CREDENTIAL}


def listing(server, *models):
    return server.add(lambda _: json_response({"data": list(models)}))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_preset_is_short_commented_valid_and_the_example(provider):
    text = run("init --model YOUR-MODEL", provider).stdout
    assert text.startswith("# ")
    assert len(text.splitlines()) < 25
    example = ROOT / "manifests" / "examples" / f"{provider}.yaml"
    assert example.read_text().endswith(text)
    assert "1 ModelEndpoint: valid" in run("validate -f", example).stdout


@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_preset_chooses_a_model(provider):
    hosted = provider in ("anthropic", "openai", "openrouter")
    example = run("init", provider, exits=2 if hosted else 0)
    assert "--model" in example.stderr
    assert example.stdout == "" if hosted else 'model: "YOUR-MODEL"' in example.stdout
    assert "Which model? Add --discover" in run("init --base-url http://llm.invalid", provider, exits=2).stderr


def test_flags_fill_it_in():
    flags = "--name q -n agents --base-url http://llm.invalid/q/v1 --secret keys/rits --context-window 4096"
    manifest = run_json(f"init rits {flags} --model m")
    assert manifest["metadata"] == {"name": "q", "namespace": "agents"}
    assert manifest["spec"] == {
        "protocol": "openai-completions",
        "baseURL": "http://llm.invalid/q/v1",
        "model": "m",
        "auth": {"mode": "custom-header"},
        "headers": {"RITS_API_KEY": {"secretKeyRef": {"name": "keys", "key": "rits"}}},
        "limits": {"contextWindow": 4096, "maxTokens": 1024},
    }


@pytest.mark.parametrize(("window", "warns"), [(16384, True), (16385, False)])
def test_a_window_in_which_the_harness_always_compacts_gets_a_warning(window, warns):
    result = run("init vllm --context-window", window)
    assert ("compacts" in result.stderr) == warns
    assert ("warning: spec.limits.contextWindow" in run("validate -f -", stdin=result.stdout).stdout) == warns


@pytest.mark.parametrize("model", ["3.10", "no", "a: b # c", '{{ 7 * 7 }} "\\', "🦙 <é>"])
def test_a_value_stays_text(model):
    rendered = run_json("render -f -", stdin=run("init vllm --model", model).stdout)
    assert {"name": "SH_MODEL", "value": model} in rendered


@pytest.mark.parametrize(
    ("flag", "value", "fix"),
    [
        ("--base-url", f"https://me:{CREDENTIAL}@llm.invalid", "--base-url: remove the credentials"),
        ("--base-url", "llm.invalid", "--base-url: write an http://"),
        ("--name", "My Model", "--name: write the name in lower-case"),
        ("--secret", CREDENTIAL, "--secret: give an object's name"),
        ("--secret", "a\nkind: Pod", "--secret: give an object's name"),
        ("--max-tokens", "999999", "--max-tokens: set maxTokens"),
        ("--model", "a\x7f", "control character"),
    ],
)
def test_a_bad_flag_prints_no_manifest(flag, value, fix):
    result = run("init litellm", flag, value, exits=2)
    assert (result.stdout, fix in result.stderr) == ("", True)


@pytest.mark.parametrize(
    ("flags", "protocol", "url"),
    [
        ("vllm --harness claude-code --base-url http://a:8000/v1", "anthropic", "http://a:8000"),
        ("vllm --harness codex --base-url http://a:8000/v1", "openai-responses", "http://a:8000/v1"),
        ("litellm --harness codex --base-url http://a", "openai-responses", "http://a/v1"),
        (
            "litellm --harness opencode --protocol openai-completions --url http://a",
            "openai-completions",
            "http://a/v1",
        ),
        ("bifrost --harness claude-code --base-url http://a/v1", "anthropic", "http://a/anthropic"),
        ("bifrost --harness anthropic-sdk --base-url http://a/anthropic", "anthropic", "http://a/anthropic"),
        ("openrouter --harness claude-code", "anthropic", "https://openrouter.ai/api"),
    ],
)
def test_the_harness_sets_the_protocol_and_the_url_follows(flags, protocol, url):
    spec = run_json(f"init {flags} --model m")["spec"]
    assert (spec["harness"], spec["protocol"], spec["baseURL"]) == (flags.split()[2], protocol, url)


def test_headers_join_the_presets_and_stay_text():
    spec = run_json("init portkey --header X-Portkey-Provider=groq --header", "X-Note=a=b: {{ c }} # é")["spec"]
    assert spec["headers"] == {"X-Portkey-Provider": {"value": "groq"}, "X-Note": {"value": "a=b: {{ c }} # é"}}
    assert list(run_json("init rits --header X-Team=a")["spec"]["headers"]) == ["RITS_API_KEY", "X-Team"]


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        ("openai --harness claude-code", "a gateway that translates"),
        ("vllm --harness codex --protocol anthropic", "speaks openai-responses"),
        ("vllm --plain-requests", "--plain-requests: harness moca has no plainer requests"),
        (f"vllm --header 'X-Up=Bearer {CREDENTIAL}'", "looks like a credential"),
        ("openai --secret /key", "give the Secret's name"),
        ("vllm --header X-Team", "write NAME=VALUE"),
        (f"vllm --header X-Auth-Token={CREDENTIAL}", "looks like a credential"),
        (f"vllm --header 'Authorization: Bearer {CREDENTIAL}=='", "--header"),
        ("vllm --header 'X Team=a'", "write a header's name as an HTTP token"),
    ],
)
def test_what_does_not_go_together_prints_no_manifest(flags, fix):
    result = run(f"init {flags}", exits=2)
    assert (result.stdout, fix in result.stderr) == ("", True)


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("vllm --protocol openai-responses", "spec.protocol: the stock harness lacks OpenAIResponses"),
        ("litellm --header X-Team=a", "spec.headers: the stock harness lacks AnthropicHeaders"),
        ("litellm --header X-Team=a --harness claude-code", None),
        ("vllm --harness claude-code --plain-requests", "own prompt takes about 20000 tokens"),
        ("vllm --harness codex --max-tokens 1000", "Codex sends no limit"),
    ],
)
def test_what_the_harness_may_not_do_gets_a_warning(flags, warning):
    output = run("validate -f -", stdin=run(f"init {flags}").stdout).stdout
    assert warning in output if warning else "warning" not in output


def test_discover_asks_for_the_model_and_its_window(server):
    route = listing(server, {"id": "Qwen/Q", "max_model_len": 20000})
    spec = run_json(f"init rits --base-url {route.url}/v1 --discover --secret-env MY_KEY", env=KEY)["spec"]
    assert (spec["model"], spec["limits"]) == ("Qwen/Q", {"contextWindow": 20000, "maxTokens": 5000})
    [seen] = [seen for seen in route.requests if seen.method == "GET"]
    assert (seen.path, seen.headers["rits_api_key"], "authorization" in seen.headers) == (
        "/v1/models",
        CREDENTIAL,
        False,
    )


def test_discover_never_guesses_among_models(server):
    line = f"init vllm --discover --base-url {listing(server, {'id': 'small'}, {'id': 'large'}).url}/v1"
    assert "Choose one with --model: small, large" in run(line, exits=2).stderr
    assert "Did you mean large?" in run(line, "--model=larg", exits=2).stderr
    assert "no stated window" in run(line, "--model=large").stderr


def test_discover_says_why_it_failed(server):
    route = server.add(lambda _: error(401, f"bad key {CREDENTIAL}"))
    line = f"init openai --discover --base-url {route.url}/v1"
    assert "HTTP 401" in run(line, "--secret-env=MY_KEY", env=KEY, exits=2).stderr
    assert "--secret-env openai/api-key=VARIABLE" in run(line, exits=2).stderr


def test_several_harnesses_get_a_url_only_where_it_does_not_follow_from_the_specs():
    spec = run_json("init bifrost --harness opencode --harness claude-code --harness codex")["spec"]

    own_url = {"name": "claude-code", "baseURL": "http://bifrost.example.com:8080/anthropic"}
    assert spec["harnesses"] == [{"name": "opencode"}, own_url, {"name": "codex"}]
    assert "speaks openai-responses" in run("init anthropic --model m --harness moca --harness codex", exits=2).stderr


@pytest.mark.server
def test_discover_finds_the_protocols_and_says_which_harnesses_can_use_them():
    with RouteServer() as server:
        route = server.add(lambda seen: seen.path in ("/v1/responses", "/v1/chat/completions") and error(404, "No"))
        line = f"init vllm --base-url {route.url}/v1 --discover"
        found = run(f"{line} --harness opencode --harness claude-code -o json")
        refused = run(f"{line} --harness moca --harness codex", exits=2)

    spec = json.loads(found.stdout)["spec"]
    assert (spec["protocol"], spec["baseURL"]) == ("anthropic", route.url)
    assert "can use it: moca, claude-code, opencode, anthropic-sdk." in found.stderr
    assert "does not speak openai-responses, which is needed for codex" in refused.stderr
