"""`helm upgrade` from the last release's own image and chart."""

import os
import subprocess
import sys

import pytest

from hack.process import wait_for
from tests.e2e.tenant import (
    OPERATOR_NAMESPACE,
    PATIENCE,
    Tenant,
    agent,
    condition,
    install_operator,
    secret,
    shared_with,
    smallest_endpoint,
    uninstall_operator,
)

CODEX_FILE = "modelendpoint.dev/file-managed_config.toml"


@pytest.fixture
def owner(cluster):
    """A namespace, with the last release installed."""
    namespace = Tenant(cluster)
    try:
        image, chart = os.environ["NODE_RELEASE_IMAGE"], os.environ["NODE_RELEASE_CHART"]
        install_operator(cluster, "replicas=1", image=image, chart=chart)
        yield namespace
    finally:
        uninstall_operator(cluster)
        namespace.delete()


def running(*tenants):
    """What a rollout or a restart would change."""
    pods = [pod for tenant in tenants for pod in tenant.running_pods("app=harness")]
    restarts = {pod["metadata"]["uid"]: pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods}
    return restarts, [(tenant.template(), len(tenant.list("replicasets"))) for tenant in tenants]


def test_an_upgrade_with_a_shared_codex_endpoint_and_its_history_rolls_no_pod(cluster, owner, team, route):
    codex = {"harness": "codex", "protocol": "openai-responses", "pinSecrets": True, "share": shared_with(team)}
    owner.apply(secret("llm", token="sk-1"), smallest_endpoint(route.url, **codex))
    owner.wait_for_reason("Verified")
    owner.edit(model="granite-2")
    owner.wait_for_reason("Verified")
    owner.apply(agent())
    team.apply(agent(owner=owner))
    pod = owner.configured_pod() and team.configured_pod()
    old, before = owner.wait_for_reason("RolledOut", condition="RolledOut"), running(owner, team)
    spec, old_leader = owner.get("modelendpoints", "llm")["spec"], Tenant(cluster, OPERATOR_NAMESPACE).leader()

    operator = install_operator(cluster, "replicas=1")

    wait_for(lambda: operator.leader() not in (old_leader, None, ""), "the new leader", PATIENCE)
    new = owner.resniff()
    team.apply(agent(owner=owner))  # As Git would, through the new webhook.
    assert running(owner, team) == before
    assert owner.get("modelendpoints", "llm")["spec"] == spec
    assert (new["revision"], new["history"], len(old["history"])) == (old["revision"], old["history"], 2)
    assert {condition(new, type_)["status"] for type_ in ("Ready", "WorkloadsSynced", "RolledOut")} == {"True"}
    assert "lastDeepSniff" not in new

    # A pod that the last release configured is guarded too.
    assert CODEX_FILE in team.get("pods", pod)["metadata"]["annotations"]
    assert "modelendpoint" in team.refusal("annotate", "pod", pod, "--overwrite", f'{CODEX_FILE}=model = "other"')

    subprocess.run(
        [sys.executable, "-m", "modelendpoint", "rollback", "llm", "-n", owner.name, "--timeout=3m"], check=True
    )
    assert owner.wait_for_reason("Verified")["revision"] == old["history"][0]
    assert team.env_of(team.configured_pod())["MODELENDPOINT_MODEL"] == "granite"
    assert team.env_of(team.configured_pod())["MODELENDPOINT_BASE_URL"] == route.url

    owner.edit(delivery="gateway", pinSecrets=True)  # The changelog's step.
    wait_for(lambda: "llm-gateway." in team.template(), "the move to the gateway", PATIENCE)
    owner.wait_for_reason("RolledOut", condition="RolledOut")
