"""What the smallest manifest is promised, on real pods."""

import pytest

from hack.process import wait_for
from tests.e2e.tenant import (
    CRASHING,
    ENDPOINT_LABEL,
    PATIENCE,
    agent,
    condition,
    idle_container,
    secret,
    shared_with,
    smallest_endpoint,
    stopped,
)
from tests.sniff.routes.scripted_model import damages
from tests.sniff.server import error


def job(name):
    """It has one try, which fails unless its pod has the key."""
    container = idle_container("agent") | {"command": ["sh", "-c", 'test "$OPENAI_API_KEY" = sk-1']}
    spec = {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    metadata = {"name": name, "labels": {ENDPOINT_LABEL: "llm"}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def messages(tenant, name):
    return " ".join(event["message"] for event in tenant.list("events", fieldSelector=f"involvedObject.name={name}"))


def test_a_job_runs_only_once_it_is_configured(tenant, operator, route):
    route.open.clear()
    tenant.apply(job("early"), secret("llm", token="sk-1"), smallest_endpoint(route.url))
    wait_for(lambda: route.seen_headers and "Error creating" in messages(tenant, "early"), "the refusal", PATIENCE)
    assert tenant.list("pods", labelSelector="job-name=early") == []

    route.open.set()

    tenant.kubectl("wait", "job/early", "--for=condition=Complete", f"--timeout={PATIENCE}s")
    assert len(tenant.list("pods", labelSelector="job-name=early")) == 1
    assert tenant.wait_for_reason("Verified")["lastDeepSniff"]["ready"]
    with stopped(operator):
        assert "webhook" in tenant.refusal("create", "--filename=-", manifest=job("unseen"))


@pytest.fixture
def shared(tenant, team, route, request):
    """The tenant's endpoint, on which the team runs a canary and a harness."""
    spec = getattr(request, "param", {})
    tenant.apply(secret("llm", token="sk-1"), smallest_endpoint(route.url, share=shared_with(team), **spec))
    tenant.wait_for_reason("Verified")
    team.apply(agent("canary", CRASHING, wave=0, owner=tenant), agent("harness", CRASHING, wave=1, owner=tenant))
    team.configured_pod()
    tenant.wait_for_reason("RolledOut", condition="RolledOut")


@pytest.mark.usefixtures("shared")
def test_neither_its_owners_variable_nor_a_stalled_canary_at_zero_takes_an_agent_down(tenant, team):
    pod, template = team.configured_pod(), team.template()

    assert "SH_MODEL_MAX_TOKENS" in team.refusal("set", "env", "deployment/harness", "SH_MODEL_MAX_TOKENS=100")

    team.api.patch(team.path("deployments", "canary"), {"spec": {"progressDeadlineSeconds": 10}})
    tenant.edit(model="crash")
    tenant.wait_for_reason("RolloutStalled", condition="RolledOut")
    team.kubectl("scale", "deployment/canary", "--replicas=0")
    wait_for(lambda: not team.list("pods", labelSelector="app=canary"), "the canary's pods to go", PATIENCE)

    assert condition(tenant.resniff(), "RolledOut")["reason"] == "RolloutStalled"
    assert (team.configured_pod(), team.template()) == (pod, template)

    history = tenant.kubectl("get", "controllerrevisions", "--output=name")
    tenant.kubectl("delete", "mep", "llm", "--cascade=orphan", "--timeout=1m")

    assert len(history.split()) == 2 and tenant.kubectl("get", "controllerrevisions", "--output=name") == history


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("shared", [{"delivery": "direct"}], indirect=True, ids=["direct"])
def test_a_leaked_key_is_replaced_while_a_deep_check_fails_and_a_team_sees_an_outage(tenant, team, route, tmp_path):
    route.script = damages(str.strip)
    tenant.kubectl("annotate", "mep", "llm", "modelendpoint.dev/deep-sniff-requested-at=now")
    tenant.wait_for_reason("MalformedToolCall")
    leaked, route.key = team.configured_pod(), "sk-2"

    tenant.apply(secret("llm", token="sk-2"))

    [pod] = wait_for(lambda: set(team.harness_pods()) - {leaked}, "a pod with the new key", PATIENCE)
    assert team.env_of(pod)["OPENAI_API_KEY"] == "sk-2"
    assert condition(tenant.wait_for_reason("MalformedToolCall"), "Ready")["status"] == "False"

    route.script = lambda _: error(402, "Your credit balance is too low.")
    serving = condition(tenant.sniff_until(lambda status: condition(status, "Serving")["status"] == "False"), "Serving")

    wait_for(lambda: serving["reason"] in messages(team, "harness"), "the team's event", PATIENCE)
    for told in (messages(team, "harness"), team.run_as_editor(tmp_path, "status", "deployment/harness")):
        assert serving["reason"] in told and "refuses the endpoint's key" in told and tenant.name in told
        assert "credit balance" not in told, "a server's words are for the endpoint's owner"
