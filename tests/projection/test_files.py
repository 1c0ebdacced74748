"""Codex's file, and the variables of the harnesses that are not moca, on a workload and off again."""

import copy
import tomllib

import pytest

from modelendpoint.api.config import Config
from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.api.spec import Spec
from modelendpoint.harness.render import render
from modelendpoint.projection.binding import bind, release
from modelendpoint.projection.kinds import KINDS, template_of
from tests.support.manifests import workload

DEPLOYMENT = KINDS[0]
FILE = "modelendpoint.dev/file-managed_config.toml"
CA = {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}


def config(harness="codex", model="m", url="https://llm.invalid/llm"):
    auth = {"secretKeyRef": {"name": "llm", "key": "token"}}
    fields = {"harness": harness, "protocol": CAPABILITIES[harness].protocols[0], "tls": {"caBundle": CA}}
    spec = Spec.model_validate(fields | {"baseURL": url, "model": model, "auth": auth})
    return Config(revision=f"{harness}-{model}-{len(url)}", env=render(spec), ca_bundle=spec.tls.ca_bundle)


def bound(owners, offered, kind=DEPLOYMENT):
    binding = bind(kind, owners, offered, None)
    assert binding.obstacle is None
    return binding.workload


def container(of):
    return template_of(DEPLOYMENT, of)["spec"]["containers"][0]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("harness", CAPABILITIES)
def test_any_harness_on_any_kind_is_undone_exactly(harness, kind):
    owners = workload(kind.name)
    once = bound(owners, config(harness), kind)
    assert bind(kind, once, config(harness), once).workload == once
    assert release(kind, once) == owners


def test_the_file_comes_from_the_templates_own_annotation():
    template = template_of(DEPLOYMENT, bound(workload(), config(model='a "$(B)" $$')))
    [mount] = [each for each in template["spec"]["containers"][0]["volumeMounts"] if each["mountPath"] == "/etc/codex"]
    [volume] = [each for each in template["spec"]["volumes"] if each["name"] == mount["name"]]
    [item] = volume["projected"]["sources"][0]["downwardAPI"]["items"]
    assert (mount["readOnly"], item["path"]) == (True, "managed_config.toml")
    assert item["fieldRef"]["fieldPath"] == f"metadata.annotations['{FILE}']"
    assert tomllib.loads(template["metadata"]["annotations"][FILE])["model"] == 'a "$(B)" $$'


def test_an_edited_or_dropped_file_is_put_back():
    right = bound(workload(), config())
    for edit in (
        lambda annotations: annotations.update({FILE: "model = 'x'"}),
        lambda annotations: annotations.pop(FILE),
    ):
        edited = copy.deepcopy(right)
        edit(template_of(DEPLOYMENT, edited)["metadata"]["annotations"])
        assert bind(DEPLOYMENT, edited, config(), right).workload == right
        assert bind(DEPLOYMENT, edited, config(), edited).workload == right


def test_a_change_of_harness_leaves_nothing_of_the_old_one():
    codex = bound(workload(), config())
    assert bind(DEPLOYMENT, codex, config("claude-code"), codex).workload == bound(workload(), config("claude-code"))


def test_keeping_the_env_keeps_the_file():
    kept = template_of(DEPLOYMENT, release(DEPLOYMENT, bound(workload(), config()), keep_env=True))
    assert list(kept["metadata"]["annotations"]) == [FILE]


@pytest.mark.parametrize("path", ["/etc/codex", "/etc/codex/config.toml"])
def test_an_owners_mount_in_the_files_folder_is_a_conflict(path):
    owners = workload()
    container(owners)["volumeMounts"] = [{"name": "mine", "mountPath": path}]
    obstacle = bind(DEPLOYMENT, owners, config(), None).obstacle
    assert (obstacle.reason, path in obstacle.message) == ("EnvConflict", True)


def test_the_sdks_url_is_never_shared_with_the_owner():
    """It is the route itself, so an owner's copy would stay behind at the route's next move."""
    owners = workload()
    container(owners)["env"].append({"name": "OPENAI_BASE_URL", "value": "https://llm.invalid/llm"})
    assert bind(DEPLOYMENT, owners, config("openai-sdk"), None).obstacle.reason == "EnvConflict"
