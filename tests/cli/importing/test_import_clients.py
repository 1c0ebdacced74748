"""Workloads that are configured for Claude Code, OpenCode or an SDK."""

import json

import pytest

from tests.cli.importing.configs import URL, bearer, config_map, imported, opencode, unsaid
from tests.cli.running import CREDENTIAL, from_secret, hand_configured, run_json, secret, write
from tests.support.manifests import WORKLOAD_KINDS, template_of

HOST, KEY = URL.removesuffix("/v1"), from_secret("llm", "key")
CLIENTS = {
    "claude-code": {"ANTHROPIC_BASE_URL": HOST, "ANTHROPIC_MODEL": "m", "ANTHROPIC_AUTH_TOKEN": KEY},
    "anthropic-sdk": {"ANTHROPIC_BASE_URL": HOST, "MODEL": "m", "ANTHROPIC_API_KEY": KEY},
    "openai-sdk": {"OPENAI_BASE_URL": URL, "OPENAI_MODEL": "m", "OPENAI_API_KEY": KEY},
    "opencode": {"K": KEY, "OPENCODE_CONFIG_CONTENT": json.dumps(opencode(apiKey="{env:K}"))},
}
CLAUDE, ANTHROPIC, OPENAI, OPENCODE = CLIENTS.values()
AZURE = {"AZURE_OPENAI_ENDPOINT": "https://a.invalid/", "AZURE_OPENAI_DEPLOYMENT": "d"}


def of_workload(env, *beside, flags=(), exits=0, **container):
    specs, notes = imported(write("w.yaml", hand_configured(env, **container), *beside), *flags, exits=exits)
    return specs.get("harness"), notes


@pytest.mark.parametrize("kind", WORKLOAD_KINDS)
@pytest.mark.parametrize("harness", CLIENTS)
def test_each_client_in_each_kind_keeps_its_reference(harness, kind):
    spec, notes = of_workload(CLIENTS[harness], kind=kind)
    assert (spec["harness"], spec["model"], spec["auth"]) == (harness, "m", bearer("llm", "key")["auth"])
    assert unsaid(notes, "Not carried over", "kubectl create") == ["Not carried over", "kubectl create"]


@pytest.mark.parametrize("harness", CLIENTS)
def test_env_from_is_followed(harness):
    texts = {name: it for name, it in CLIENTS[harness].items() if it != KEY}
    [variable] = CLIENTS[harness].keys() - texts.keys()
    sources = [{"configMapRef": {"name": "tools"}}, {"secretRef": {"name": "keys"}}]
    for beside in ([secret("keys") | {"stringData": {variable: CREDENTIAL}}], []):
        spec, notes = of_workload({}, config_map(texts), *beside, envFrom=sources)
        assert spec["auth"] == bearer("keys", variable)["auth"]
        assert ("was taken to be a key" in notes) == (not beside)


@pytest.mark.parametrize("harness", CLIENTS)
def test_an_inline_key_becomes_a_reference_and_a_command(harness):
    spec, notes = of_workload({name: CREDENTIAL if it == KEY else it for name, it in CLIENTS[harness].items()})
    assert f"kubectl create secret generic {spec['auth']['secretKeyRef']['name']} " in notes


@pytest.mark.parametrize("harness", CLIENTS)
@pytest.mark.parametrize("auth", [bearer("llm", "key"), {"auth": {"mode": "custom-header"}}], ids=["bearer", "header"])
def test_importing_a_rendered_env_gives_its_endpoint_back(harness, auth):
    spec = {"harness": harness, "protocol": "anthropic", "baseURL": HOST, "model": "m", **auth}
    spec |= {"protocol": "openai-responses", "baseURL": URL} if harness == "openai-sdk" else {}
    spec |= {"models": {"small": {"model": "s"}, "subagent": {"model": "g"}}} if "sdk" not in harness else {}
    spec |= {"headers": {"X-Gate": from_secret("llm", "gate"), "X-Team": {"value": "a"}}}
    spec |= {"limits": {"contextWindow": 200000, "maxTokens": 4096}}
    identity = {"apiVersion": "modelendpoint.dev/v1alpha1", "kind": "ModelEndpoint", "metadata": {"name": "e"}}
    workload = hand_configured({})
    rendered = run_json("render -f", write("e.yaml", identity | {"spec": spec | {"delivery": "direct"}}))
    template_of(workload)["spec"]["containers"][0]["env"] = rendered
    assert run_json("import -f", write("w.yaml", workload))["spec"] == spec


@pytest.mark.parametrize(
    ("env", "more", "part"),
    [
        (CLAUDE | {"ANTHROPIC_MODEL": "m[1m]"}, {}, {"model": "m", "limits": {"contextWindow": 1_000_000}}),
        (
            CLAUDE | {"ANTHROPIC_BASE_URL": KEY, "ANTHROPIC_MODEL": KEY},
            {"flags": ["--base-url", HOST, "--model", "x"]},
            {"baseURL": HOST, "model": "x"},
        ),
        (CLAUDE, {"flags": ["--harness", "anthropic-sdk"]}, {"harness": "anthropic-sdk", "model": "m"}),
        (
            {"ANTHROPIC_API_KEY": KEY},
            {"image": "acme/claude-code:2", "flags": ["--model", "m"]},
            {"harness": "claude-code", "headers": {"x-api-key": KEY}},
        ),
        ({"ANTHROPIC_API_KEY": KEY, "SH_WORKERS": "2"}, {"flags": ["--model", "m"]}, {"harness": None}),
        (OPENAI | {"ANTHROPIC_API_KEY": KEY}, {}, {"harness": "openai-sdk"}),
        (OPENAI | {"OPENAI_BASE_URL": "", "OPENAI_API_BASE": HOST}, {}, {"baseURL": HOST}),
        (OPENAI | {"OPENAI_ORG_ID": "org-a"}, {}, {"headers": {"OpenAI-Organization": {"value": "org-a"}}}),
        (
            OPENAI | {"T": from_secret("t", "t"), "OPENAI_CUSTOM_HEADERS": "Authorization: Bearer $(T)"},
            {},
            bearer("t", "t"),
        ),
        (
            AZURE | {"AZURE_OPENAI_API_KEY": KEY},
            {},
            {"baseURL": "https://a.invalid/openai/v1", "headers": {"api-key": KEY}},
        ),
        (OPENCODE | {"OPENCODE_CONFIG_CONTENT": json.dumps(opencode(apiKey="$(K)"))}, {}, bearer("llm", "key")),
    ],
)
def test_what_the_variables_say_is_carried_over(env, more, part):
    spec, _ = of_workload(env, **more)
    assert {key: spec.get(key) for key in part} == part


def test_each_other_variable_of_a_route_is_named():
    others = {
        "HTTPS_PROXY": f"http://me:{CREDENTIAL}@proxy.invalid",
        "MAX_THINKING_TOKENS": "1",
        "ANTHROPIC_BETAS": "a",
    }
    for env in (CLAUDE, OPENAI, {"SH_MODEL": "m", "ANTHROPIC_API_KEY": KEY}):
        assert f"Not carried over: {', '.join(others)}." in of_workload(env | others)[1]


def test_an_sdks_ca_bundle_is_carried_over():
    workload = hand_configured(
        OPENAI | {"SSL_CERT_FILE": "/ca/a.pem"}, volumeMounts=[{"name": "ca", "mountPath": "/ca"}]
    )
    template_of(workload)["spec"]["volumes"] = [{"name": "ca", "configMap": {"name": "corp"}}]
    spec = run_json("import -f", write("w.yaml", workload))["spec"]
    assert spec["tls"] == {"caBundle": {"configMapKeyRef": {"name": "corp", "key": "a.pem"}}}


@pytest.mark.parametrize(
    ("env", "more", "said"),
    [
        ({"OPENAI_API_KEY": KEY}, {}, ["program's code", "--model"]),
        (CLAUDE | {"ANTHROPIC_MODEL": "$(UNSET)"}, {}, ["$(UNSET) from a variable", "--model"]),
        (CLAUDE | {"ANTHROPIC_BASE_URL": KEY}, {}, ["ANTHROPIC_BASE_URL comes from a Secret", "--base-url"]),
        ({"ANTHROPIC_MODEL": "m"}, {"envFrom": [{"secretRef": {"name": "s"}}]}, ["envFrom may set it", "--base-url"]),
        ({}, {"envFrom": [{"configMapRef": {"name": "c"}}]}, ["ConfigMap c, which could not be seen"]),
        ({"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}, {}, ["two SDKs", "--harness"]),
        (AZURE | {"AZURE_OPENAI_AD_TOKEN": CREDENTIAL}, {}, ["token that expires"]),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, {}, ["CLAUDE_CODE_USE_VERTEX"]),
        ({"OPENCODE_CONFIG_CONTENT": KEY}, {}, ["comes from a Secret"]),
        ({"OPENCODE_CONFIG_CONTENT": "{}"}, {}, ["names no models"]),
        ({"OPENCODE_CONFIG_CONTENT": f'{{"a": "{CREDENTIAL}'}, {}, ["not valid YAML or JSON"]),
    ],
)
def test_what_makes_no_endpoint_says_why(env, more, said):
    assert unsaid(of_workload(env, exits=1, **more)[1], *said) == []


def test_live_workloads(tenant):
    tenant.kubectl("create", "secret", "generic", "llm", f"--from-literal=key={CREDENTIAL}")
    for harness, env in CLIENTS.items():
        tenant.create(hand_configured(env, name=harness))
        spec = run_json(f"import deployment/{harness}")["spec"]
        assert (spec["harness"], spec["auth"]) == (harness, bearer("llm", "key")["auth"])
