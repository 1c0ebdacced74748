"""What other versions stored. The files in `stored_by_b622aa5` were read back from a cluster that ran that release."""

import json
from pathlib import Path

import pytest
import yaml

from hack.installation import NAMESPACE, Operator
from modelendpoint.api.status import status_of
from modelendpoint.controller.verification.facts import Endpoint
from tests.api.statuses import FROM_A_NEWER_VERSION, NEWER_REPORT
from tests.controller.tenant import Tenant, condition, judge_by_name, verdict
from tests.support.manifests import template_of, workload


def stored(name):
    return list(yaml.safe_load_all((Path(__file__).parent / "stored_by_b622aa5" / f"{name}.yaml").read_text()))


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def put_status(tenant, name, status):
    tenant.api.patch(tenant.path("ModelEndpoint", f"{name}/status"), {"status": status})


@pytest.mark.parametrize("endpoint", stored("endpoints"), ids=lambda endpoint: endpoint["metadata"]["name"])
def test_the_first_releases_endpoints_open_whole_and_get_the_new_defaults(endpoint):
    read = Endpoint.read(endpoint | {"metadata": endpoint["metadata"] | {"namespace": "upgrade", "uid": "1"}})

    assert holds(read.spec.to_json(), endpoint["spec"])
    assert holds(status_of(endpoint).to_json(), endpoint["status"])
    assert (read.spec.sniff.depth, read.spec.sniff.deep_interval, read.spec.pin_secrets) == ("deep", "24h", True)


def test_an_upgrade_from_the_first_release_rolls_nothing_until_a_route_is_edited(rig):
    rig.stop_operator()
    # A revision depends on its namespace's name.
    tenant = rig.tenants["upgrade"] = Tenant(rig.cluster, rig.kubelet, "upgrade")
    tenant.judge = lambda env: verdict("Unavailable") if env["SH_MODEL"] == "dead" else judge_by_name(env)
    (key,) = stored("revision-key")
    tenant.api.create(f"/api/v1/namespaces/{NAMESPACE}/secrets", key | {"metadata": {"name": "first-key"}})
    for source in stored("sources"):
        tenant.kubectl("create", "--filename=-", manifest=source)
    endpoints = {endpoint["metadata"]["name"]: endpoint for endpoint in stored("endpoints")}
    for name, endpoint in endpoints.items():
        tenant.create(endpoint)
        put_status(tenant, name, endpoint["status"] | {"observedGeneration": -1})
    workloads = [tenant.create(each) for each in stored("workloads")]

    with Operator(tenant.cluster, "--revision-key-secret=first-key") as operator:
        operator.take_webhook()
        for name, endpoint in endpoints.items():
            old = endpoint["status"]
            new = tenant.settle(name) if endpoint["spec"]["suspend"] else tenant.resniff(name)
            assert holds(new, {field: old[field] for field in ("revision", "verified", "activeEndpoint", "workloads")})
            assert new["tracks"][0]["settings"] == old["tracks"][0]["settings"]
            assert new["tracks"][0]["since"] == old["tracks"][0]["since"]
            assert condition(new, "Ready")["reason"] == condition(old, "Ready")["reason"]
        for before in workloads:
            path = tenant.path(before["kind"], before["metadata"]["name"])
            after = tenant.api.patch(path, {"metadata": {"annotations": {"passes": "the webhook"}}})
            assert template_of(after) == template_of(before)
        assert not any("--deep" in json.dumps(job) for job in tenant.jobs())

        tenant.edit("plain", model="newer")

        tenant.wait_env("OPENAI_BASE_URL", "http://upgrade.invalid/v1", name="plain-deployment")
        assert "Traceback" not in operator.output()


def test_a_newer_versions_status_freezes_neither_its_endpoint_nor_one_that_falls_back_on_it(tenant):
    tenant.onboard("spare")
    tenant.edit("spare", suspend=True)
    newer = {field: FROM_A_NEWER_VERSION[field] for field in ("conditions", "lastSniff", "workloads")}
    put_status(tenant, "spare", newer | {"tracks": [tenant.settle("spare")["tracks"][0] | {"report": NEWER_REPORT}]})

    tenant.onboard(fallback={"name": "spare"})
    tenant.create(workload(endpoint="spare"))
    tenant.edit("spare", suspend=False)

    assert condition(tenant.resniff("spare"), "Pinned")["reason"] == "Copied"
    tenant.wait_env("SH_MODEL", "good")


def test_a_newer_images_report_is_a_verdict(tenant):
    tenant.judge = lambda _: (1, json.dumps(NEWER_REPORT | {"depth": "bottomless"}))
    tenant.secret("key-1")

    tenant.endpoint()

    assert condition(tenant.wait("Ready", "Haunted"), "Ready")["status"] == "False"


def test_a_new_revision_key_rolls_a_workload_once_with_a_warning(unattended):
    tenant = unattended
    with Operator(tenant.cluster, webhook=False):
        old = tenant.onboard()["revision"]
        tenant.create(workload())
        tenant.wait_synced()
        replica_sets = tenant.replica_sets()

    with Operator(tenant.cluster, f"--revision-key-secret=key-{tenant.namespace}", webhook=False):
        tenant.wait_status(lambda status: old != status["revision"] == status["verified"]["revision"])
        tenant.wait_synced()
        tenant.settle()

    assert tenant.replica_sets() == replica_sets + 1
    assert "RevisionKeyChanged" in tenant.events()
