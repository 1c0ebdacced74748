"""A route that dies, and a status that follows the pods.

Each sniff is asked for, so that no test waits for an interval. `make bench` times the same by the real clock.
"""

import time

import pytest

from hack.process import wait_for
from tests.e2e.servers import MortalRoute
from tests.e2e.tenant import BEARER, PATIENCE, condition, endpoint, harness, secret


@pytest.fixture
def routes(tenant, host):
    """The harness runs on the first, and the second is its fallback."""
    with MortalRoute(host) as route, MortalRoute(host) as spare:
        tenant.onboard_with_fallback(route.url, spare.url)
        yield route, spare


def test_workloads_move_to_the_fallback_and_back(tenant, routes):
    route, spare = routes
    with route.outage("spent credit"):
        first = tenant.resniff()
        assert wait_for(tenant.warnings, "an event")
        assert (condition(first, "Serving")["status"], first["activeEndpoint"]) == ("True", "llm")

        down = tenant.sniff_until(lambda status: condition(status, "Serving")["status"] == "False")
        assert down["notServingSince"] == first["failing"]["since"]
        wait_for(lambda: tenant.urls_in_use() == {spare.url}, "the move", PATIENCE)
        assert "FailedOver" in tenant.warnings()
        assert "spare" in tenant.kubectl("get", "mep", "llm")

    assert tenant.resniff()["activeEndpoint"] == "spare"
    tenant.age_streak(minutes=5)
    back = tenant.sniff_until(lambda status: status["activeEndpoint"] == "llm")

    wait_for(lambda: tenant.urls_in_use() == {route.url}, "the way back", PATIENCE)
    tenant.wait_for_reason("RolledOut", condition="RolledOut")
    assert back["lastOutage"]["since"] == first["failing"]["since"]


def test_with_both_routes_dead_nothing_moves(tenant, routes):
    route, spare = routes
    pod, template = tenant.configured_pod(), tenant.template()

    with route.outage("spent credit"), spare.outage("spent credit"):
        assert condition(tenant.get("modelendpoints", "spare")["status"], "Serving")["status"] == "True"
        tenant.sniff_until(lambda status: condition(status, "Serving")["status"] == "False")
        wait_for(lambda: tenant.get("modelendpoints", "spare")["status"].get("failing"), "its sniff", PATIENCE)

        assert tenant.resniff()["activeEndpoint"] == "llm"

    assert (tenant.configured_pod(), tenant.template()) == (pod, template)
    assert "FailedOver" not in tenant.warnings()


def test_a_paused_deployment_is_synced_but_not_rolled_out(tenant, route):
    tenant.apply(endpoint(route.url), harness())
    tenant.configured_pod()
    tenant.wait_for_reason("RolledOut", condition="RolledOut")
    tenant.kubectl("rollout", "pause", "deployment/harness")

    tenant.apply(endpoint(route.url, model="granite-2"))

    wait_for(lambda: "granite-2" in tenant.template(), "the new template", PATIENCE)
    tenant.wait_for_reason("Synced", condition="WorkloadsSynced")
    tenant.wait_for_reason("Rolling", condition="RolledOut")
    assert tenant.env_of(tenant.configured_pod())["SH_MODEL"] == "granite"

    tenant.kubectl("rollout", "resume", "deployment/harness")

    tenant.wait_for_reason("RolledOut", condition="RolledOut")
    assert [tenant.env_of(pod)["SH_MODEL"] for pod in tenant.harness_pods()] == ["granite-2"]


def test_without_pinning_a_pod_that_started_with_a_bad_key_is_named_until_it_is_replaced(tenant, route):
    route.key = "sk-good"
    tenant.apply(secret("llm", token="sk-good"), endpoint(route.url, auth=BEARER, pinSecrets=False), harness())
    sound = tenant.configured_pod()
    tenant.wait_for_reason("RolledOut", condition="RolledOut")
    time.sleep(1)  # Timestamps are in whole seconds, so a pod that starts in the second of the write is named too.

    tenant.apply(secret("llm", token="sk-bad"))
    tenant.wait_for_reason("Unauthorized")
    tenant.kubectl("scale", "deployment/harness", "--replicas=2")
    [stale] = wait_for(lambda: set(tenant.harness_pods()) - {sound}, "a second pod", PATIENCE)
    tenant.apply(secret("llm", token="sk-good"))
    tenant.wait_for_reason("Verified")

    message = condition(tenant.wait_for_reason("StalePods", condition="RolledOut"), "RolledOut")["message"]
    assert stale in message and sound not in message
    assert tenant.env_of(stale)["OPENAI_API_KEY"] == "sk-bad"

    tenant.kubectl("delete", "pod", stale)

    tenant.wait_for_reason("RolledOut", condition="RolledOut")
    assert {tenant.env_of(pod)["OPENAI_API_KEY"] for pod in tenant.harness_pods()} == {"sk-good"}
