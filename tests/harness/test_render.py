import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hack.kubelet import expand
from modelendpoint.api.harnesses import CAPABILITIES, DEFAULT_HARNESS
from modelendpoint.api.spec import Spec
from modelendpoint.harness.connection import connection_from_env
from modelendpoint.harness.render import needed_features, render
from modelendpoint.harness.resolve import resolve
from tests.api.specs import BASE, CUSTOM, FROM_SECRET
from tests.support.manifests import env_of
from tests.support.strategies import specs

ANTHROPIC = {"protocol": "anthropic", "baseURL": "https://llm.example.com"}
LEFT_IN_THE_IMAGE = dict.fromkeys(
    ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "sk-ant-oat-stray"
) | dict.fromkeys(["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"], "https://stray.example.com")


def rendered(**change):
    return render(Spec.model_validate(BASE | change))


def secret(ref):
    return f"$(HOME)${{HOME}}$$-{ref.name}-{ref.key}"


def test_a_rits_route():
    entries = rendered(auth=CUSTOM, headers={"X-Team": {"value": "agents"}, "RITS_API_KEY": FROM_SECRET})

    assert env_of({"spec": {"containers": [{"env": entries}]}}) == {
        "SH_MODEL_CUSTOM": "1",
        "SH_MODEL": "m",
        "SH_MODEL_API": "openai-completions",
        "SH_MODEL_BASE_URL": "https://llm.example.com/v1",
        "SH_MODEL_AUTH": "custom-header",
        "SH_MODEL_HEADER_RITS_API_KEY": "llm/token",
        "SH_MODEL_HEADERS": '{"RITS_API_KEY":"${SH_MODEL_HEADER_RITS_API_KEY}","X-Team":"agents"}',
        "SH_MODEL_PROVIDER": "openai",
        "SH_MODEL_CONTEXT_WINDOW": "131072",
        "SH_MODEL_MAX_TOKENS": "8192",
        "SH_MODEL_EXTRA_BODY": "",
    }


@pytest.mark.parametrize(
    ("change", "features"),
    [
        ({}, []),
        (ANTHROPIC | {"auth": CUSTOM, "headers": {"x-api-key": FROM_SECRET}}, []),
        (ANTHROPIC | {"headers": {"X-Team": {"value": "a"}}}, ["AnthropicHeaders"]),
        ({"protocol": "openai-responses", "extraBody": {"seed": 1}}, ["OpenAIResponses", "ExtraBody"]),
    ],
)
def test_the_features_that_a_route_needs(change, features):
    assert [feature.name for feature in needed_features(rendered(**change))] == features


@settings(max_examples=150)
@given(specs())
def test_rendered_env_reads_back_as_the_same_connection(spec):
    env = LEFT_IN_THE_IMAGE | resolve(render(spec), lambda ref: f"{secret(ref)}\n")

    connection = connection_from_env(env)

    expected = {
        name.lower(): secret(h.secret_key_ref) if h.value is None else h.value for name, h in spec.headers.items()
    }
    if spec.auth.secret_key_ref:
        expected["authorization"] = f"Bearer {secret(spec.auth.secret_key_ref)}"
    elif spec.protocol == "anthropic":
        expected.setdefault("x-api-key", "unused")
    assert {name.lower(): value for name, value in connection.headers.items()} == expected
    assert (connection.protocol, connection.base_url, connection.model) == (spec.protocol, spec.base_url, spec.model)
    assert (connection.context_window, connection.max_tokens) == (spec.limits.context_window, spec.limits.max_tokens)
    assert (connection.extra_body, bool(connection.ca_file), connection.oauth) == (
        spec.extra_body,
        bool(spec.tls),
        False,
    )


@given(specs())
def test_we_resolve_entries_as_the_kubelet_does(spec):
    entries, env = render(spec), {}

    for entry in entries:
        env[entry["name"]] = expand(entry["value"], env) if "value" in entry else "secret"

    assert resolve(entries, lambda _: "secret") == env
    assert len(env) == len(entries)


@given(specs())
def test_the_order_of_keys_in_a_manifest_changes_nothing(spec):
    backwards = {field: dict(reversed(getattr(spec, field).items())) for field in ("headers", "extra_body")}

    assert render(spec.model_copy(update=backwards)) == render(spec)


@given(specs())
def test_an_openai_sdk_gets_our_key_and_our_url_or_neither(spec):
    env = resolve(render(spec), lambda _: "secret")

    assert env.get("OPENAI_BASE_URL") == (spec.base_url if "OPENAI_API_KEY" in env else None)


@settings(max_examples=100)
@given(st.sampled_from([name for name in CAPABILITIES if name != DEFAULT_HARNESS]).flatmap(specs))
def test_any_other_harness_reads_its_env_back_whatever_the_image_holds(spec):
    entries = render(spec)
    connection = connection_from_env(LEFT_IN_THE_IMAGE | resolve(entries, secret))

    headers = {name.lower(): value for name, value in connection.headers.items()}
    wanted = {
        name.lower(): secret(it.secret_key_ref) if it.secret_key_ref else it.value for name, it in spec.headers.items()
    }
    wanted |= {"authorization": f"Bearer {secret(spec.auth.secret_key_ref)}"} if spec.auth.secret_key_ref else {}
    assert {name: value for name, value in headers.items() if not value.endswith("unused")} == wanted
    assert (connection.harness, connection.protocol, connection.base_url) == (
        spec.harness,
        spec.protocol,
        spec.base_url,
    )
    assert (connection.model, connection.extra_body) == (spec.model, spec.extra_body)
    assert (connection.context_window, connection.max_tokens) == (spec.limits.context_window, spec.limits.max_tokens)
    assert (bool(connection.ca_file), needed_features(entries)) == (bool(spec.tls), [])
