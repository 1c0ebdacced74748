"""Exports, undos, damage and other webhooks: nothing goes wrong in silence, and no workload stops the rest."""

import json
from contextlib import contextmanager

import pytest

from hack.installation import Operator
from hack.process import wait_for
from tests.controller import appliers
from tests.controller.rollout.other_webhook import other_webhook
from tests.controller.tenant import condition
from tests.projection.workloads import RECORD, container, drop_variable, edited, name_revision, rewritten
from tests.support.manifests import env_of, template_of, workload


def export(tenant, kind="Deployment"):
    return json.loads(tenant.kubectl("get", kind, "harness", "--output=json").stdout)


def events(tenant, name="harness"):
    found = tenant.api.list(tenant.core("events"), fieldSelector=f"involvedObject.name={name},source=modelendpoint")
    return [event["reason"] for event in sorted(found, key=lambda event: int(event["metadata"]["resourceVersion"]))]


def wait_events(tenant, *reasons):
    wait_for(lambda: len(events(tenant)) >= len(reasons), f"the events {reasons}")
    tenant.settle()
    assert events(tenant) == list(reasons)


def reasons(status):
    return {state["name"]: state["reason"] for state in status["workloads"]}


@pytest.mark.parametrize("suspend", [False, True])
def test_an_export_with_another_model_and_host_gets_the_verified_env(tenant, suspend):
    tenant.onboard()
    tenant.create(workload())
    tenant.edit(suspend=suspend)
    copy = rewritten(rewritten(export(tenant), "harness", "copy"), "good", "other")

    tenant.kubectl("create", "--filename=-", manifest=rewritten(copy, ".invalid", ".evil.invalid"))

    assert tenant.env(name="copy") == tenant.env()
    tenant.wait_synced(count=2)


def test_without_the_webhook_such_an_export_is_never_synced_until_it_is_put_right(unattended):
    tenant = unattended
    with Operator(tenant.cluster, webhook=False):
        tenant.onboard()
        tenant.create(workload())
        tenant.wait_synced()
        tenant.edit(suspend=True)
        tenant.settle()
        copy = rewritten(rewritten(export(tenant), "harness", "copy"), "good", "other")

        tenant.kubectl("create", "--filename=-", manifest=copy)

        status = tenant.wait_status(lambda status: status["workloadCount"] == 2)
        assert reasons(status) == {"harness": "Synced", "copy": "Pending"}
        tenant.edit(suspend=False)
        tenant.wait_synced(count=2)
        assert tenant.env(name="copy") == tenant.env()


@pytest.mark.parametrize("part", ["metadata", "spec"], ids=["whole", "spec only"])
def test_after_a_server_side_apply_of_an_export_each_change_rolls_once(tenant, part):
    tenant.onboard()
    tenant.create(workload())
    exported = export(tenant)
    exported["metadata"] = {"name": "harness"} | ({"labels": exported["metadata"]["labels"]} if part != "spec" else {})
    tenant.kubectl("apply", "--server-side", "--filename=-", manifest=exported)

    for rollouts, model in enumerate(["newer", "newest"], start=2):
        tenant.edit(model=model)
        tenant.wait_env("SH_MODEL", model)
        appliers.forced_server_side(tenant, [exported])

        assert reasons(tenant.settle()) == {"harness": "Synced"}
        assert (tenant.env()["SH_MODEL"], tenant.replica_sets()) == (model, rollouts)


def test_a_damaged_record_or_spec_is_that_workloads_trouble_alone(unattended):
    tenant = unattended
    with Operator(tenant.cluster, webhook=False):
        tenant.onboard()
        tenant.create(workload())
        tenant.wait_synced()
        damaged = rewritten(rewritten(export(tenant), "harness", "damaged"), "good", "older")
        annotations = template_of(damaged)["metadata"]["annotations"]
        annotations[RECORD] = annotations[RECORD].replace('"SH_MODEL_CUSTOM"', '["x"]')
        tenant.kubectl("create", "--filename=-", manifest=damaged)
        odd = workload("ScaledJob", name="odd")
        odd["spec"]["rollout"] = "gradual"
        tenant.create(odd)

        tenant.edit(model="newer")

        tenant.wait_env("SH_MODEL", "newer")
        expected = {"damaged": "EnvConflict", "odd": "UpdateRejected", "harness": "Synced"}
        status = tenant.wait_status(lambda status: reasons(status) == expected)
        assert "record on it is damaged" in status["workloads"][0]["message"]
        assert tenant.template(name="damaged") == template_of(damaged)


def test_a_workload_is_told_of_each_change_and_trouble_once(rig, tenant):
    tenant.onboard()
    tenant.create(workload())
    wait_events(tenant, "Configured")
    tenant.edit(model="newer")
    wait_events(tenant, "Configured", "Configured")
    tenant.edit(extraBody={"seed": 1})
    told = ["Configured", "Configured", "HarnessUnsupported"]
    wait_events(tenant, *told)

    rig.stop_operator()
    assert rig.operator
    tenant.kubectl("label", "deployment/harness", "a=b")
    wait_events(tenant, *told)

    tenant.kubectl("label", "deployment/harness", "modelendpoint.dev/endpoint-")
    wait_events(tenant, *told, "Unbound")
    assert "HarnessUnsupported" in tenant.kubectl("describe", "deployment/harness").stdout


def test_rollout_undo_says_what_to_do_instead(tenant):
    tenant.create(workload())
    assert tenant.replica_sets() == 1
    tenant.onboard()
    wait_for(lambda: tenant.replica_sets() == 2, "the binding")
    tenant.edit(model="newer")
    wait_for(lambda: tenant.replica_sets() == 3, "the rollout")

    for revision in (2, 1):
        done = tenant.kubectl("rollout", "undo", "deployment/harness", f"--to-revision={revision}")

        assert "revert the edit to ModelEndpoint main" in done.stderr
        assert (tenant.env()["SH_MODEL"], tenant.replica_sets()) == ("newer", 3)


def test_a_bypass_is_told_at_apply_in_the_status_and_as_an_event_until_it_is_allowed(tenant):
    tenant.onboard()

    done = tenant.kubectl("apply", "--filename=-", manifest=workload(env={"SH_REQUIRE_AUTH": "true"}))

    tenant.wait("WorkloadsSynced", "ConfigBypassed")
    status = tenant.wait("RolledOut", "RolledOut")
    assert [each["type"] for each in status["conditions"] if each["status"] != "True"] == ["WorkloadsSynced"]
    message = status["workloads"][0]["message"]
    assert "SH_REQUIRE_AUTH=true" in message and message in done.stderr
    wait_events(tenant, "Configured", "ConfigBypassed")

    tenant.kubectl("annotate", "deployment/harness", "modelendpoint.dev/allow-bypass=true")

    assert "warnings" not in tenant.wait_synced()["workloads"][0]
    assert (tenant.env()["SH_MODEL"], tenant.replica_sets()) == ("good", 1)


@contextmanager
def knatives_rule_for_named_revisions(tenant):
    """As VerifyNameChange in knative/serving's pkg/apis/serving/v1/revision_validation.go."""
    new, old = "object.spec.template", "oldObject.spec.template"
    name = f"{new}.metadata.?name.orValue('')"
    rule = f"{name} == '' || {name} != {old}.metadata.?name.orValue('') || {new} == {old}"
    services = {"apiGroups": ["serving.knative.dev"], "apiVersions": ["v1"], "resources": ["services"]}
    policy = {
        "matchConstraints": {"resourceRules": [services | {"operations": ["UPDATE"]}]},
        "validations": [{"expression": rule, "message": "changes without a name change"}],
    }
    shell = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "named"}}
    binding = {"policyName": "named", "validationActions": ["Deny"]}
    manifests = [
        shell | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        shell | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]
    tenant.cluster.apply(*manifests)
    tenant.create(edited(workload("Service", "probe", endpoint=None), name_revision("probe-1")))
    change = json.dumps({"spec": {"template": {"spec": {"timeoutSeconds": 1}}}})
    probe = ["patch", "services.serving.knative.dev", "probe", "--type=merge", "--patch", change, "--dry-run=server"]
    try:
        wait_for(lambda: "name change" in tenant.kubectl(*probe, check=False).stderr, "the policy")
        yield
    finally:
        tenant.kubectl("delete", "--filename=-", manifest=appliers.as_list(manifests))


def test_the_owner_of_a_named_knative_revision_is_never_denied(tenant):
    def apply(revision, **options):
        for applier in appliers.APPLIERS[:3]:
            applier(tenant, [edited(workload("Service", **options), name_revision(revision))])
        return env_of(tenant.template("Service")).get("SH_MODEL")

    tenant.onboard()
    with knatives_rule_for_named_revisions(tenant):
        assert apply("harness-1", endpoint=None) is None
        assert apply("harness-1") is None
        assert apply("harness-2") == "good"

        tenant.edit(model="newer")

        tenant.wait_status(lambda status: status["verified"]["revision"] == status["revision"])
        held = condition(tenant.wait("WorkloadsSynced", "RolloutHeld"), "WorkloadsSynced")
        assert "spec.template.metadata.name" in held["message"]
        assert apply("harness-2") == "good"
        assert apply("harness-3") == "newer"
        tenant.kubectl("label", "services.serving.knative.dev", "harness", "modelendpoint.dev/endpoint-")


def rewrite_url(manifest):
    for entry in container(manifest)["env"]:
        if entry["name"] == "SH_MODEL_BASE_URL":
            entry["value"] = "http://proxy.invalid/v1"


def bind_by(way, tenant):
    """By the webhook, if the endpoint comes first, or else by the controller."""
    steps = [tenant.onboard, lambda: tenant.create(workload())]
    for step in steps if way == "webhook" else reversed(steps):
        step()


def settle_without(writes, tenant):
    writes.clear()
    status = tenant.settle()
    assert writes == []
    return status


@pytest.mark.parametrize("way", ["webhook", "controller"])
def test_a_webhook_that_strips_our_key_is_named_and_not_fought(tenant, way):
    with other_webhook(tenant, drop_variable("OPENAI_API_KEY")) as writes:
        bind_by(way, tenant)

        message = condition(tenant.wait("WorkloadsSynced", "UpdateRejected"), "WorkloadsSynced")["message"]
        assert "OPENAI_API_KEY" in message
        assert "another admission webhook" in message
        assert condition(settle_without(writes, tenant), "RolledOut")["status"] == "False"

    wait_for(lambda: reasons(tenant.settle()) == {"harness": "Synced"}, "the repair")
    assert "OPENAI_API_KEY" in tenant.env()


@pytest.mark.parametrize("way", ["webhook", "controller"])
def test_a_webhook_that_rewrites_our_url_is_named_and_gets_no_key(tenant, way):
    with other_webhook(tenant, rewrite_url) as writes:
        bind_by(way, tenant)

        message = condition(tenant.wait("WorkloadsSynced", "EnvConflict"), "WorkloadsSynced")["message"]
        assert "SH_MODEL_BASE_URL" in message
        assert "another admission webhook" in message
        assert "manifest" not in message
        settle_without(writes, tenant)
        assert "OPENAI_API_KEY" not in tenant.env()


def test_a_webhook_that_only_sorts_the_variables_is_no_trouble(tenant):
    with other_webhook(tenant, lambda manifest: container(manifest)["env"].sort(key=lambda entry: entry["name"])):
        bind_by("controller", tenant)

        tenant.wait_synced()
        tenant.settle()
        assert tenant.api.get(tenant.path("Deployment", "harness"))["metadata"]["generation"] == 2
