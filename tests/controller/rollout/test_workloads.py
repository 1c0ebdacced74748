"""Workloads that cannot take a config, and kinds that come and go."""

import pytest

from hack.installation import Operator
from hack.process import wait_for
from tests.controller.tenant import condition
from tests.controller.workload_crds import KEDA, KNATIVE
from tests.support.manifests import env_of, workload


def synced_message(status):
    return condition(status, "WorkloadsSynced")["message"]


def test_several_containers_need_an_annotation(tenant):
    tenant.onboard()
    tenant.create(workload(sidecar=True))
    message = synced_message(tenant.wait("WorkloadsSynced", "ContainerAmbiguous"))
    assert "Deployment harness" in message
    assert "modelendpoint.dev/containers" in message

    tenant.kubectl("annotate", "deployment", "harness", "modelendpoint.dev/containers=sidecar")

    tenant.wait_synced()
    assert ["SH_MODEL" in env_of(tenant.template(), index) for index in (0, 1)] == [False, True]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"extraBody": {"seed": 1}}, "HarnessUnsupported"),
        ({"protocol": "anthropic", "baseURL": "http://llm.invalid"}, "EnvConflict"),
    ],
)
def test_an_edit_that_a_workload_cannot_take_leaves_it_on_its_working_config(tenant, edit, reason):
    first = tenant.onboard()
    tenant.create(workload(env={"ANTHROPIC_BASE_URL": "http://theirs.invalid"}))
    tenant.create(workload(name="able", annotations={"harness-features": "ExtraBody"}))
    template = tenant.template()

    tenant.edit(**edit)

    status = tenant.wait("WorkloadsSynced", reason)
    assert tenant.template() == template
    assert [(state["name"], state["revision"]) for state in status["workloads"]] == [
        ("harness", first["revision"]),
        ("able", status["revision"]),
    ]


def test_a_scaled_job_is_held_until_its_rollout_is_gradual(tenant):
    tenant.onboard()
    manifest = workload("ScaledJob")
    del manifest["spec"]["rollout"]
    tenant.create(manifest)
    assert tenant.env("ScaledJob")["SH_MODEL"] == "good"

    tenant.edit(model="newer")

    assert "gradual" in synced_message(tenant.wait("WorkloadsSynced", "RolloutHeld"))
    tenant.kubectl("replace", "--filename=-", manifest=manifest)
    assert tenant.api.get(tenant.path("ScaledJob", "harness"))["metadata"]["generation"] == 1

    tenant.api.patch(tenant.path("ScaledJob", "harness"), {"spec": {"rollout": {"strategy": "gradual"}}})

    assert tenant.env("ScaledJob")["SH_MODEL"] == "newer"


def test_a_workload_that_rejects_our_patch_is_named_and_delays_no_other(tenant):
    frozen = "object.metadata.name != 'frozen'"
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["UPDATE"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": frozen, "message": "frozen"}],
    }
    shell = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "freeze"}}
    tenant.cluster.apply(
        shell | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        shell
        | {"kind": "ValidatingAdmissionPolicyBinding", "spec": {"policyName": "freeze", "validationActions": ["Deny"]}},
    )
    for name in ("frozen", "harness"):
        tenant.create(workload(name=name))
    probe = ["label", "deployment", "frozen", "a=b", "--dry-run=server"]
    wait_for(lambda: tenant.kubectl(*probe, check=False).returncode, "the policy")

    tenant.onboard()

    assert "denied request: frozen" in synced_message(tenant.wait("WorkloadsSynced", "UpdateRejected"))
    assert tenant.env()["SH_MODEL"] == "good"


def test_the_status_lists_twenty_workloads_troubled_ones_first(tenant):
    tenant.onboard()
    for index in range(21):
        tenant.create(workload("CronJob", name=f"fine-{index}"))
    tenant.create(workload("StatefulSet", name="troubled", sidecar=True))

    status = tenant.wait_status(lambda status: status["workloadCount"] == 22)

    assert [state["reason"] for state in status["workloads"]] == ["ContainerAmbiguous"] + ["Synced"] * 19


def test_knative_and_keda_are_picked_up_when_their_crds_appear(unattended):
    tenant = unattended
    for definition in (KNATIVE, KEDA):
        tenant.kubectl("delete", "--filename=-", manifest=definition)
    try:
        with Operator(tenant.cluster, "--resync=2s", webhook=False) as operator:
            tenant.onboard()
            assert operator.metric("modelendpoint_errors_total") == 0

            tenant.cluster.apply(KNATIVE, KEDA)
            tenant.cluster.wait_for_crds()
            for kind in ("Service", "ScaledJob"):
                tenant.create(workload(kind))
                tenant.wait_env("SH_MODEL", "good", kind)

            tenant.kubectl("delete", "--filename=-", manifest=KEDA)
            tenant.edit(model="newer")
            tenant.wait_env("SH_MODEL", "newer", "Service")
            tenant.wait_synced(count=1)
    finally:
        tenant.cluster.apply(KNATIVE, KEDA)
        tenant.cluster.wait_for_crds()
