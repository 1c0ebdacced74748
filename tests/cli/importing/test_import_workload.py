import pytest
import yaml

from hack.kubelet import expand
from modelendpoint.cli.presets import PRESETS
from modelendpoint.harness.connection import connection_from_env
from tests.cli.hand_configs import ANTHROPIC, HAND_CONFIGS, INLINE, KEYS, OPENAI, OTHER, RITS, TOKEN, at
from tests.cli.running import CREDENTIAL, from_secret, hand_configured, run, run_json, secret, write
from tests.support.manifests import WORKLOAD_KINDS, template_of

URL = "http://llm.invalid"
STOCK = {
    "SH_MODEL": "claude-haiku-4-5",
    "ANTHROPIC_API_KEY": from_secret("llm", "api-key"),
    "ANTHROPIC_BASE_URL": from_secret("llm", "base-url", optional=True),
    "ANTHROPIC_AUTH_TOKEN": from_secret("llm", "auth-token", optional=True),
}


def imported(env, *beside, flags="", exits=0, **container):
    result = run(
        f"import {flags} -f", write("w.yaml", hand_configured(at(URL, env), **container), *beside), exits=exits
    )
    return (yaml.safe_load(result.stdout) or {}).get("spec"), result.stderr


def sent_with(entries):
    env = {}
    for entry in entries:
        ref = entry.get("valueFrom", {}).get("secretKeyRef")
        env[entry["name"]] = KEYS.get(ref["key"], "") if ref else expand(entry["value"], env)
    it = connection_from_env(env)
    return it.protocol, it.base_url, it.model, it.headers, it.context_window, it.max_tokens, it.gateway


@pytest.mark.parametrize("case", HAND_CONFIGS)
def test_the_endpoint_makes_the_same_connection(case):
    workload = hand_configured(at(URL, HAND_CONFIGS[case]))
    result = run("import -f", write("w.yaml", workload, secret("llm", **KEYS)))
    before = template_of(workload)["spec"]["containers"][0]["env"]
    assert sent_with(run_json("render -f -", stdin=result.stdout)) == sent_with(before)
    assert "kubectl create secret" not in result.stderr
    assert not any(value in result.output for value in KEYS.values() if value)


@pytest.mark.parametrize("kind", WORKLOAD_KINDS)
def test_every_kind_keeps_its_references(kind):
    manifest = run_json("import -f", write("w.yaml", hand_configured(at(URL, RITS), kind)))
    assert manifest["metadata"] == {"name": "harness"}
    assert manifest["spec"]["headers"] == {"RITS_API_KEY": TOKEN, "X-Team": {"value": "a$(b)"}}
    assert not manifest["spec"].keys() & {"sniff", "pinSecrets"}


@pytest.mark.parametrize("case", INLINE)
def test_an_inline_credential_becomes_a_reference_and_a_command(case):
    spec, notes = imported(INLINE[case])
    [ref] = [
        each["secretKeyRef"] for each in [spec["auth"], *spec.get("headers", {}).values()] if "secretKeyRef" in each
    ]
    assert f"kubectl create secret generic {ref['name']} --from-literal={ref['key']}=" in notes


def test_a_url_in_a_secret_has_to_be_given():
    filled = secret("llm", api_key="k", auth_token="t", base_url=f"http://{CREDENTIAL}.invalid")
    assert "ANTHROPIC_BASE_URL comes from a Secret" in imported(STOCK, filled, exits=1)[1]
    spec, notes = imported(STOCK, flags=f"--base-url {URL}")
    assert (spec["baseURL"], spec["auth"]["secretKeyRef"]["key"]) == (URL, "auth-token")
    assert "ANTHROPIC_AUTH_TOKEN is optional" in notes


def test_the_stock_harness_with_only_a_key_goes_to_anthropic():
    spec, notes = imported(STOCK, secret("llm", api_key="k"))
    assert (spec["baseURL"], spec["headers"]) == (
        "https://api.anthropic.com",
        {"x-api-key": STOCK["ANTHROPIC_API_KEY"]},
    )
    assert "SH_MODEL_CUSTOM is not 1" in notes


def test_env_from_is_followed():
    settings = {"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": at(URL, OPENAI)}
    sources = [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "keys"}}]
    keys = secret("keys") | {"stringData": {"OPENAI_API_KEY": "k"}}
    for beside, guessed in [([keys], False), ([], True)]:
        spec, notes = imported({"SH_MODEL": "mine"}, settings, *beside, envFrom=sources)
        assert (spec["model"], spec["auth"]["secretKeyRef"]) == ("mine", {"name": "keys", "key": "OPENAI_API_KEY"})
        assert ("was taken to be a key" in notes) == guessed


def test_a_mounted_ca_bundle_is_carried_over():
    mounts = [{"name": "ca", "mountPath": "/ca"}]
    workload = hand_configured(at(URL, RITS) | {"NODE_EXTRA_CA_CERTS": "/ca/corp.pem"}, volumeMounts=mounts)
    source = {"name": "corp", "items": [{"key": "ca.crt", "path": "corp.pem"}]}
    template_of(workload)["spec"]["volumes"] = [{"name": "ca", "configMap": source}]
    spec = run_json("import -f", write("w.yaml", workload))["spec"]
    assert spec["tls"] == {"caBundle": {"configMapKeyRef": {"name": "corp", "key": "ca.crt"}}}


@pytest.mark.parametrize(
    ("env", "remark"),
    [
        (HAND_CONFIGS["what anthropic ignores"], "SH_MODEL_HEADERS is not carried over"),
        (HAND_CONFIGS["a stripped Authorization"], "Authorization is not carried over"),
        (RITS | {"NODE_EXTRA_CA_CERTS": "/in/image.pem"}, "NODE_EXTRA_CA_CERTS is not carried over"),
        (RITS | {"SH_MODEL_MAX_TOKENS": "4k"}, "SH_MODEL_MAX_TOKENS is not carried over"),
        (RITS | {"SH_MODEL_CONTEXT_WINDOW": "8192"}, "8192 became 2048"),
        (RITS | {"SH_MODEL_EXTRA_BODY": '{"top_k": 1}'}, "harness-features: ExtraBody"),
        (RITS | {"SH_MODEL_EXTRA_BODY": f'{{"api_key": "{CREDENTIAL}"}}'}, "may hold a credential"),
        (RITS | {"SH_MODEL_HEADERS": '{"X-A": "${NOPE}"}'}, "NOPE, which is not set"),
        (ANTHROPIC | {"ANTHROPIC_OAUTH_TOKEN": OTHER}, "OAuth"),
        (ANTHROPIC | {"ANTHROPIC_BASE_URL": "", "SH_MODEL_BASE_URL": "URL"}, "also sets ANTHROPIC_BASE_URL"),
    ],
)
def test_what_differs_is_named(env, remark):
    assert remark in imported(env)[1]


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({}, "no workload with model variables"),
        (RITS | {"SH_MODEL": TOKEN}, "Pass it with --model"),
        (RITS | {"SH_MODEL_HEADERS": TOKEN}, "SH_MODEL_HEADERS comes from a Secret"),
        (RITS | {"SH_MODEL_HEADERS": f"key: {CREDENTIAL}"}, "not a JSON object"),
        (RITS | {"SH_MODEL_API": "gemini"}, "SH_MODEL_API is not"),
        (RITS | {"SH_MODEL_BASE_URL": f"http://llm.invalid/v1?key={CREDENTIAL}"}, "remove the query"),
    ],
)
def test_what_makes_no_endpoint_says_why(env, cause):
    spec, message = imported(env, exits=1)
    assert (spec, cause in message) == (None, True)


def test_a_name_chooses_among_workloads_and_the_harness_is_found_among_sidecars():
    second = hand_configured(at(URL, RITS | {"SH_MODEL": "3.10"}), name="second")
    template_of(second)["spec"]["containers"].insert(0, {"name": "proxy", "image": "proxy"})
    write("w.yaml", hand_configured(at(URL, RITS)), second)
    assert len(run_json("import -f w.yaml")["items"]) == 2
    rendered = run_json("render -f - mine", stdin=run("import -f w.yaml deploy/second --name mine").stdout)
    assert {"name": "SH_MODEL", "value": "3.10"} in rendered
    assert "fit one endpoint" in run("import -f w.yaml --name mine", exits=2).stderr


@pytest.mark.parametrize("provider", PRESETS)
def test_importing_a_rendered_env_gives_its_endpoint_back(provider):
    manifest = run_json("init --model m", provider)
    workload = hand_configured({})
    template_of(workload)["spec"]["containers"][0]["env"] = run_json("render -f", write("e.yaml", manifest))
    assert run_json("import -f", write("w.yaml", workload))["spec"] == manifest["spec"]
