"""Other tools' files inside ConfigMaps."""

import pytest

from tests.cli.importing.configs import (
    INPUTS,
    URL,
    bearer,
    claude,
    codex,
    config_map,
    imported,
    litellm,
    opencode,
    unsaid,
)
from tests.cli.running import CREDENTIAL, from_secret, hand_configured, run_json, secret, write
from tests.support.manifests import template_of

OTHER_PROGRAMS = {
    "telegraf.toml": "[agent]\ninterval = '10s'\n",
    "traefik.yaml": "providers:\n  file: {directory: /etc}\n",
    "dbt.yaml": "models:\n  shop: {materialized: view}\n",
    "start.sh": "export ANTHROPIC_MODEL=m: {\n",
    "LOG_LEVEL": "info",
}


def mounting(env, kind="Deployment", name="harness"):
    workload = hand_configured(env, kind, name, volumeMounts=[{"name": "config", "mountPath": "/config"}])
    template_of(workload)["spec"]["volumes"] = [{"name": "config", "configMap": {"name": "tools"}}]
    return workload


@pytest.mark.parametrize(
    "name",
    ["claude-settings.json", "codex-config.toml", "litellm-config.yaml", "opencode.json", "pi-builtin-no-key.json"],
)
def test_a_file_gives_the_same_in_a_config_map_among_other_keys_and_objects(name):
    objects = [config_map(OTHER_PROGRAMS | {"config": (INPUTS / name).read_text()}), hand_configured({})]
    expected = imported(INPUTS / name)[0]
    for file in (write("a.yaml", *objects), write("b.yaml", {"apiVersion": "v1", "kind": "List", "items": objects})):
        specs, notes = imported(file)
        assert (specs, [key for key in OTHER_PROGRAMS if key in notes]) == (expected, [])


def test_the_namespace_is_the_config_maps_unless_the_flag_gives_one():
    for flags, namespace in (("", "llm"), ("-n other", "other")):
        assert (
            run_json(f"import {flags} -f", INPUTS / "litellm-in-configmap.yaml")["metadata"]["namespace"] == namespace
        )


def test_a_fault_in_one_key_is_named_and_the_others_are_read():
    data = {"a.yaml": f"model_list: [{CREDENTIAL}", "b.json": {"model_list": [{}]}, "c.json": litellm()}
    specs, notes = imported(write("c.yaml", config_map(data)))
    assert list(specs) == ["a"]
    assert unsaid(notes, "configmap/tools/a.yaml: Not imported", "b.json:1: model_list[0].model_name") == []


def test_providers_of_one_name_in_two_files_do_not_share_a_secret():
    data = {"opencode.json": opencode(apiKey="{env:A}"), "config.toml": codex('env_key = "B"')}
    specs, notes = imported(write("c.yaml", config_map(data)))
    assert [spec["auth"] for spec in specs.values()] == [bearer("p")["auth"], bearer("p-2")["auth"]]
    assert (
        unsaid(notes, 'generic p --from-literal=api-key="${A:?}"', 'generic p-2 --from-literal=api-key="${B:?}"') == []
    )


def test_a_name_chooses_a_config_map_or_a_model():
    file = write("c.yaml", config_map({"a": litellm()}), config_map({"b": opencode()}, "other"))
    assert [list(imported(file, name)[0]) for name in ("cm/other", "configmap/tools", "p")] == [["p-m"], ["a"], ["p-m"]]


def test_the_workload_that_mounts_a_file_gives_its_variables_and_secrets():
    tools = config_map({"config.yaml": litellm("os.environ/M", api_base="os.environ/U", api_key="os.environ/K")})
    env = {"M": "openai/m", "U": URL, "K": from_secret("keys", "vllm"), "OPENAI_API_KEY": from_secret("keys", "openai")}
    file = write("all.yaml", tools, mounting(env), mounting(env, "Job", "migrate"))
    for named in ([], ["deployment/harness"], ["a"]):
        specs, notes = imported(file, *named)
        assert specs == {
            "a": {"protocol": "openai-completions", "baseURL": URL, "model": "m", **bearer("keys", "vllm")}
        }
        assert "kubectl create secret" not in notes


def test_a_variable_from_a_secret_is_not_put_into_a_url():
    tools, workload = config_map({"c": litellm(api_base="os.environ/U")}), mounting({"U": from_secret("s", "url")})
    assert "--base-url" in imported(write("all.yaml", tools, workload, secret("s", url=CREDENTIAL)), exits=1)[1]


def test_a_key_that_stands_for_a_variables_name_is_not_taken_for_a_secrets_key():
    pasted = f"os.environ/{CREDENTIAL}"
    tools, workload = config_map({"c": litellm(api_key=pasted, extra_headers={"X-A": pasted})}), mounting({})
    template_of(workload)["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "unseen"}}]
    assert imported(write("all.yaml", tools, workload))[0]["a"]["headers"] == {"X-A": from_secret("a", "x-a")}


def test_mounted_settings_and_the_containers_variables_make_one_endpoint():
    workload = mounting({"ANTHROPIC_MODEL": "replaced", "ANTHROPIC_AUTH_TOKEN": from_secret("s", "k")})
    [(name, spec)] = imported(write("all.yaml", config_map({"settings.json": claude()}), workload))[0].items()
    assert (name, spec["model"], spec["auth"]) == ("harness", "m", bearer("s", "k")["auth"])


def test_a_config_map_of_variables_is_read_by_itself_or_through_its_workload():
    variables = config_map(claude()["env"])
    workload = hand_configured({}, envFrom=[{"configMapRef": {"name": "tools"}}])
    assert imported(write("a.yaml", variables))[0]["tools"]["harness"] == "claude-code"
    assert list(imported(write("b.yaml", variables, workload))[0]) == ["harness"]


def test_a_file_inside_a_secret_is_not_read():
    hidden = secret("s") | {"stringData": {"config.yaml": f"model_list: [{{model_name: {CREDENTIAL}}}]"}}
    assert "inside a Secret is not read" in imported(write("s.yaml", hidden), exits=1)[1]


def test_a_live_config_map_and_a_live_workload_that_mounts_it(tenant):
    tools = config_map({"config.yaml": litellm(api_key="os.environ/K")})
    tenant.kubectl("create", "-f", write("live.yaml", tools, secret("keys", vllm=CREDENTIAL)))
    tenant.create(mounting({"K": from_secret("keys", "vllm")}))
    assert run_json("import configmap/tools")["spec"]["auth"] == bearer("a")["auth"]
    assert run_json("import deployment/harness")["spec"]["auth"] == bearer("keys", "vllm")["auth"]
