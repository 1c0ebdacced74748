"""Every command that takes an endpoint's name takes NAMESPACE/NAME."""

import pytest

from tests.cli.running import run, run_json, write
from tests.controller.tenant import verdict
from tests.support.manifests import endpoint, workload


def in_namespace(namespace, **spec):
    return endpoint(**spec) | {"metadata": {"name": "main", "namespace": namespace}}


@pytest.mark.parametrize("command", ["failover", "history", "rollback", "resniff", "init vllm --name", "import --name"])
def test_a_namespace_that_contradicts_the_flag_is_refused(command):
    assert "a/main is in namespace a, but --namespace is b" in run(f"{command} a/main -n b", exits=2).stderr
    assert "a/b/main is not NAMESPACE/NAME" in run(f"{command} a/b/main", exits=2).stderr


def test_offline_commands():
    write("e.yaml", in_namespace("a", model="in-a"), in_namespace("b", model="in-b"))
    write("any.yaml", endpoint(model="anywhere"))
    for name, model in [("b/main", "in-b"), ("mep/a/main", "in-a"), ("c/main", "anywhere")]:
        assert {"name": "SH_MODEL", "value": model} in run_json("render -f e.yaml -f any.yaml", name)
    assert "No ModelEndpoint c/main" in run("render -f e.yaml c/main", exits=2).stderr
    assert run_json("init vllm --name a/main")["metadata"] == {"name": "main", "namespace": "a"}


def test_commands_reach_an_endpoint_in_another_namespace(rig, tenant):
    other = rig.tenant()
    other.judge = lambda _: verdict()
    other.onboard(harness="openai-sdk", protocol=None)
    tenant.onboard(model="local")
    name = f"{other.namespace}/main"
    assert f"good at http://{other.namespace}.invalid/v1 (openai-completions)" in run("status", name).stdout
    assert run("status main", name).stdout.count("Route:") == 2
    assert [each["spec"]["model"] for each in run_json("status -A", name)["items"]] == ["good"]
    assert "is rolled out" in run("status --watch -n", other.namespace, name).stdout
    assert "but --namespace is default" in run("status -n default", name, exits=2).stderr
    assert f"✔ {name}: Verified" in run("resniff main", name).stdout
    assert [each["model"] for each in run_json("history", name)] == ["good"]
    assert "model: good" in run("rollback --to 1 --dry-run", name).stdout
    assert f"in namespace {other.namespace}" in run("failover", f"{name}x", exits=2).stderr
    for start in (name[:-6], name[:-2]):
        words = {"COMP_WORDS": f"modelendpoint rollback {start}", "COMP_CWORD": "2"}
        assert f"plain,{name}\n" in run("", env=words | {"_MODELENDPOINT_COMPLETE": "bash_complete"}).stdout


def test_status_tells_a_kind_from_a_namespace_of_the_same_name(tenant):
    tenant.kubectl("create", "namespace", "deploy")
    tenant.api.create("/apis/modelendpoint.dev/v1alpha1/namespaces/deploy/modelendpoints", endpoint(suspend=True))
    assert run_json("status deploy/main")["kind"] == "ModelEndpoint"
    assert "There is no deployment/main" in run("status Deployment.apps/main", exits=2).stderr
    tenant.create(workload(name="main", endpoint=None))
    assert run_json("status deploy/main")["workload"] == "deployment/main"
    assert run_json("status mep/deploy/main")["kind"] == "ModelEndpoint"
