"""Env to connection. tests/sniff/test_same_request.py holds the same rules against the real client."""

import json

import pytest

from modelendpoint.harness.base import ConfigError
from modelendpoint.harness.connection import connection_from_env
from modelendpoint.harness.proxy import proxy_warning

SECRET = "s3cret-Value-42"
URL = "https://llm.test/v1"
OPENAI = {
    "SH_MODEL_CUSTOM": "1",
    "SH_MODEL_API": "openai-completions",
    "SH_MODEL_BASE_URL": URL,
    "OPENAI_API_KEY": SECRET,
}
ANTHROPIC = {"SH_MODEL_CUSTOM": "1", "ANTHROPIC_BASE_URL": "https://llm.test", "ANTHROPIC_API_KEY": "unused"}


def connect(base, **overrides):
    return connection_from_env({name: value for name, value in (base | overrides).items() if value is not None})


@pytest.mark.parametrize(
    ("base", "overrides", "reason", "words"),
    [
        (OPENAI, {"SH_MODEL_CUSTOM": "true"}, "InvalidSpec", "SH_MODEL_CUSTOM"),
        (OPENAI, {"SH_MODEL_API": ""}, "InvalidSpec", "SH_MODEL_API"),
        (OPENAI, {"SH_MODEL_PROVIDER": ""}, "InvalidSpec", "SH_MODEL_PROVIDER"),
        (OPENAI, {"SH_MODEL_BASE_URL": None, "ANTHROPIC_BASE_URL": URL}, "InvalidSpec", "OPENAI_BASE_URL"),
        (OPENAI, {"SH_MODEL_BASE_URL": "llm.test/v1"}, "InvalidSpec", "http(s)"),
        (OPENAI, {"SH_MODEL_BASE_URL": "http://llm.test:port"}, "InvalidSpec", "http(s)"),
        (OPENAI, {"SH_MODEL_BASE_URL": f"{URL}?key={SECRET}"}, "InvalidSpec", "/openai/v1"),
        (OPENAI, {"SH_MODEL_BASE_URL": f"https://me:{SECRET}@llm.test"}, "InvalidSpec", "credentials"),
        (OPENAI, {"SH_MODEL_HEADERS": f'{{"K": {SECRET}}}'}, "InvalidSpec", "SH_MODEL_HEADERS"),
        (OPENAI, {"SH_MODEL_HEADERS": f'{{"Key {SECRET}": ""}}'}, "InvalidSpec", "HTTP token"),
        (OPENAI, {"SH_MODEL_HEADERS": '{"Content-Length": "5"}'}, "InvalidSpec", "Content-Length"),
        (OPENAI, {"SH_MODEL_HEADERS": '{"X-Team": "好"}'}, "InvalidSpec", "Latin-1"),
        (OPENAI, {"SH_MODEL_EXTRA_BODY": "[]"}, "InvalidSpec", "SH_MODEL_EXTRA_BODY"),
        (OPENAI, {"SH_MODEL_EXTRA_BODY": '{"stream": false}'}, "InvalidSpec", "stream"),
        (OPENAI, {"HTTPS_PROXY": f"socks5://me:{SECRET}@proxy.test"}, "InvalidSpec", "HTTPS_PROXY"),
        (OPENAI, {"HTTPS_PROXY": f"http://me:{SECRET}"}, "InvalidSpec", "HTTPS_PROXY"),
        (OPENAI, {"OPENAI_API_KEY": None}, "InvalidSpec", "SH_MODEL_AUTH=none"),
        (OPENAI, {"OPENAI_API_KEY": ""}, "SecretInvalid", "empty"),
        (OPENAI, {"OPENAI_API_KEY": f"{SECRET}\nmore"}, "SecretInvalid", "line break"),
        (OPENAI, {"OPENAI_API_KEY": f"\ufeff{SECRET}"}, "SecretInvalid", "byte order mark"),
        (OPENAI, {"SH_MODEL_HEADERS": '{"K": "${MY_KEY}"}', "MY_KEY": f"{SECRET}\r\nx"}, "SecretInvalid", "MY_KEY"),
        (ANTHROPIC, {"ANTHROPIC_API_KEY": None}, "InvalidSpec", "ANTHROPIC_AUTH_TOKEN"),
        (ANTHROPIC, {"SH_MODEL_HEADER_K": f"{SECRET}\nX-More: 1"}, "SecretInvalid", "SH_MODEL_HEADER_K"),
    ],
)
def test_a_bad_env_is_named_without_the_secret(base, overrides, reason, words):
    with pytest.raises(ConfigError) as raised:
        connect(base, **overrides)
    assert raised.value.reason == reason
    assert words in str(raised.value)
    assert SECRET not in str(raised.value)


def test_defaults():
    connection = connect(ANTHROPIC, SH_MODEL_CONTEXT_WINDOW="0", SH_MODEL_MAX_TOKENS="", SH_MODEL_HEADERS="ignored")
    assert (connection.protocol, connection.context_window, connection.max_tokens) == ("anthropic", 131072, 8192)
    assert (connection.headers, connection.credentials) == ({"x-api-key": "unused"}, ())


def test_a_reference_is_replaced_once_and_only_a_secret_is_a_credential():
    connection = connect(
        OPENAI,
        SH_MODEL_AUTH="custom-header",
        OPENAI_API_KEY=None,
        SH_MODEL_HEADERS=json.dumps({"K": "Token ${SH_MODEL_HEADER_K}", "X": "${SH_MODEL_LITERAL_X}", "Y": "$$ $(A)"}),
        SH_MODEL_HEADER_K=f"{SECRET}\n",
        SH_MODEL_LITERAL_X="${SH_MODEL_HEADER_K}",
    )
    assert connection.headers == {"K": f"Token {SECRET}", "X": "${SH_MODEL_HEADER_K}", "Y": "$$ $(A)"}
    assert (connection.credentials, connection.sources) == ((SECRET,), {"K": "SH_MODEL_HEADER_K"})
    assert SECRET not in repr(connection)


def test_a_literal_under_a_credentials_name_is_a_credential():
    connection = connect(OPENAI, SH_MODEL_HEADERS='{"authorization": "Bearer typed-in"}')
    assert connection.headers == {"authorization": "Bearer typed-in"}
    assert connection.credentials == (SECRET, "typed-in")


@pytest.mark.parametrize(("name", "masked"), [("X-Auth", True), ("X-Signature", True), ("X-Author", False)])
def test_the_rule_for_credential_headers_decides_what_is_masked(name, masked):
    by_json = connect(OPENAI, SH_MODEL_HEADERS=json.dumps({name: "typed-in"}))
    by_line = connect(ANTHROPIC, ANTHROPIC_CUSTOM_HEADERS=f"{name}: typed-in")
    assert ["typed-in" in each.credentials for each in (by_json, by_line)] == [masked, masked]


def test_anthropic_custom_headers():
    lines = f"RITS_API_KEY: {SECRET}\n\nX-Url: http://a:1"
    connection = connect(ANTHROPIC, ANTHROPIC_CUSTOM_HEADERS=lines, SH_MODEL_HEADER_RITS_API_KEY=f"{SECRET}\n")
    assert connection.headers == {"x-api-key": "unused", "RITS_API_KEY": SECRET, "X-Url": "http://a:1"}
    assert connection.credentials == (SECRET,)


@pytest.mark.parametrize(
    ("env", "proxy"),
    [
        ({"HTTPS_PROXY": "http://a", "https_proxy": "http://b", "HTTP_PROXY": "http://c"}, "http://b"),
        ({"HTTP_PROXY": "c:3128"}, "http://c:3128"),
        ({"HTTPS_PROXY": "http://a", "SH_MODEL_BASE_URL": "http://llm.test"}, None),
        ({"HTTPS_PROXY": "http://a", "NO_PROXY": "*"}, None),
        ({"HTTPS_PROXY": "http://a", "NO_PROXY": "10.0.0.0/8, .TEST"}, None),
        ({"HTTPS_PROXY": "http://a", "no_proxy": "llm.test:443"}, None),
        ({"HTTPS_PROXY": "http://a", "NO_PROXY": "llm.test:8443,m.test,"}, "http://a"),
        ({"HTTPS_PROXY": "http://a", "NO_PROXY": "::1", "SH_MODEL_BASE_URL": "https://[::1]:8443"}, None),
    ],
)
def test_proxy_variables(env, proxy):
    assert connect(OPENAI, **env).proxy == proxy


def test_the_warning_names_the_proxy_without_its_password():
    warning = proxy_warning(connect(OPENAI, HTTPS_PROXY=f"http://me:{SECRET}@proxy.test:3128").proxy)
    assert ("the proxy proxy.test:3128," in warning, SECRET in warning) == (True, False)
