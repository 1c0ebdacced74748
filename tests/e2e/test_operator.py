"""The operator's own pods, as the chart installs them."""

import json

import pytest

from hack.process import wait_for
from tests.e2e.tenant import CHART, PATIENCE, endpoint, harness

OPERATORS = "app.kubernetes.io/name=modelendpoint"


def names(pods):
    return [pod["metadata"]["name"] for pod in pods]


def test_both_replicas_serve_the_webhook_and_one_leads(tenant, operator, route):
    tenant.apply(endpoint(route.url))
    tenant.wait_for_reason("Verified")
    request = {
        "uid": "1",
        "operation": "CREATE",
        "kind": {"group": "apps", "version": "v1", "kind": "Deployment"},
        "resource": {"group": "apps", "version": "v1", "resource": "deployments"},
        "namespace": tenant.name,
        "userInfo": {"username": "owner"},
        "object": harness(),
    }
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    pods = names(operator.running_pods(OPERATORS))

    patches, leading = [], []
    for pod in pods:
        answer = operator.api.create(operator.path("pods", f"https:{pod}:9443/proxy/mutate"), review)
        patches.append(answer["response"]["patch"])
        metrics = operator.api.http.get(operator.path("pods", f"{pod}:8080/proxy/metrics")).text
        leading += [pod] if "\nmodelendpoint_leader 1" in metrics else []

    assert len(patches) == 2 and patches[0] == patches[1]
    assert leading == [operator.leader()]


def test_the_operator_runs_under_an_assigned_user_id_with_a_read_only_root(operator):
    pod = operator.running_pods(OPERATORS)[0]

    seen = operator.kubectl("exec", pod["metadata"]["name"], "--", "sh", "-c", "id -u; touch /var/tmp/x 2>&1; true")

    assert seen.startswith("1000680000\n") and "Read-only file system" in seen


def delete(operator, pod):
    operator.api.delete(operator.path("pods", pod))
    wait_for(lambda: operator.leader() not in (pod, None, ""), "a new leader", PATIENCE)


def crash(operator, pod):
    # A container's first process ignores a SIGKILL from inside, but the kernel sends one past a CPU limit.
    operator.kubectl("exec", pod, "--", "prlimit", "--pid=1", "--cpu=0:0", check=False)
    container = wait_for(lambda: restarted(operator, pod), "the crash", PATIENCE)
    assert container["lastState"]["terminated"]["exitCode"] == 137


def restarted(operator, pod):
    container = operator.get("pods", pod)["status"]["containerStatuses"][0]
    return container["restartCount"] and container


@pytest.mark.parametrize("end", [delete, crash])
def test_a_sniff_outlives_the_leader_and_rolls_out_once(tenant, operator, route, end):
    route.open.clear()
    tenant.apply(endpoint(route.url), harness())
    wait_for(lambda: route.seen_headers, "the sniff's first request", PATIENCE)
    sniffs = names(tenant.list("jobs"))

    end(operator, operator.leader())
    route.open.set()

    tenant.wait_for_reason("Verified")
    tenant.configured_pod()
    assert names(tenant.list("jobs")) == sniffs
    assert len(tenant.list("replicasets")) == 2  # the owner's template, then ours
    operator.kubectl("rollout", "status", "deployment/op-modelendpoint", "--timeout=3m")


def test_an_upgrade_of_the_chart_keeps_the_webhook_and_rolls_no_workload(tenant, operator, route):
    tenant.apply(endpoint(route.url))
    tenant.wait_for_reason("Verified")
    tenant.apply(harness())
    template, old_pods = tenant.template(), names(operator.running_pods(OPERATORS))

    upgrade = ("upgrade", "op", CHART, "--namespace", operator.name, "--reuse-values", "--set", "resync=6m")
    tenant.cluster.helm(*upgrade, "--wait", "--timeout=4m")
    wait_for(lambda: operator.leader() not in (*old_pods, None, ""), "a new leader", PATIENCE)
    tenant.wait_for_webhook()
    tenant.kubectl("replace", "--filename", "-", stdin=json.dumps(harness()))

    assert tenant.template() == template
    assert len(tenant.list("replicasets")) == 1
