"""What each of several harnesses makes of one spec."""

import pytest

from hack.kubelet import expand
from modelendpoint.api.spec import Spec
from modelendpoint.harness import shared_env
from modelendpoint.harness.connection import connection_from_env, connections_from_env
from modelendpoint.harness.render import render
from modelendpoint.harness.resolve import resolve
from tests.sniff.wire import CHAT, MESSAGES, RESPONSES
from tests.support.manifests import FOUR, SPEC

ROLES = {"models": {"small": {"model": "tiny"}, "subagent": {"model": "helper"}}}


def alone(**spec):
    return Spec.model_validate(SPEC | FOUR | spec).by_harness()


@pytest.mark.parametrize(
    ("protocol", "url", "for_messages", "for_openai"),
    [
        (CHAT, "http://a/v1", "http://a", "http://a/v1"),
        (CHAT, "http://a/v1/", "http://a", "http://a/v1/"),
        (CHAT, "http://a/openai", "http://a/openai", "http://a/openai"),
        (CHAT, "http://v1", "http://v1", "http://v1"),
        (MESSAGES, "http://a/", "http://a/", "http://a/v1"),
        (None, "http://a/v1", "http://a", "http://a/v1"),
    ],
)
def test_each_gets_the_specs_protocol_if_it_can_and_the_url_for_its_own(protocol, url, for_messages, for_openai):
    either = (CHAT, for_openai) if protocol == CHAT else (MESSAGES, for_messages)

    assert {name: (it.protocol, it.base_url) for name, it in alone(protocol=protocol, baseURL=url).items()} == {
        "claude-code": (MESSAGES, for_messages),
        "codex": (RESPONSES, for_openai),
        "moca": either,
        "opencode": either,
    }


def test_a_harness_without_a_role_renders_as_if_the_spec_had_none():
    plain, with_roles = alone(), alone(**ROLES)
    only_small = alone(models={"small": {"model": "tiny"}})

    assert [name for name in plain if render(plain[name]) == render(with_roles[name])] == ["moca"]
    assert [name for name in plain if render(plain[name]) == render(only_small[name])] == ["codex", "moca"]


def test_in_one_container_each_reads_what_it_would_read_alone():
    headers = {"X-Key": {"secretKeyRef": {"name": "llm", "key": "other"}}, "X-Price": {"value": "$$(A) $(B) $"}}
    envs = [render(route) for route in alone(headers=headers, **ROLES).values()]
    seen = {}
    for entry in shared_env.joined(envs):
        ref = entry.get("valueFrom", {}).get("secretKeyRef")
        seen[entry["name"]] = f"value-of-{ref['key']}" if ref else expand(entry["value"], seen)

    expected = [connection_from_env(resolve(env, lambda ref: f"value-of-{ref.key}")) for env in envs]
    assert connections_from_env(seen) == expected
    assert {connection.headers["X-Key"] for connection in expected} == {"value-of-other"}
