"""A workload that is too large for the cache is served like any other."""

from hack.installation import Operator
from tests.support.manifests import template_of, workload

ARGS = ["x" * 100_000] * 9


def large(kind, name):
    manifest = workload(kind, name)
    template_of(manifest)["spec"]["containers"][0]["args"] = ARGS
    return manifest


def test_large_workloads_are_bound_and_found_again_after_a_restart(unattended):
    tenant = unattended
    with Operator(tenant.cluster) as operator:
        operator.take_webhook()
        tenant.create(large("CronJob", "harness"))
        tenant.onboard()
        for number in range(3):  # Together they do not fit into one page.
            tenant.create(large("Job", f"job-{number}"))
        before = tenant.wait_synced(count=4)

    with Operator(tenant.cluster, webhook=False) as operator:
        operator.wait_until_leading()
        assert tenant.settle()["workloads"] == before["workloads"]
        tenant.edit(model="edited")
        tenant.wait_env("SH_MODEL", "edited", "CronJob")

    assert tenant.template("CronJob")["spec"]["containers"][0]["args"] == ARGS
    assert "Traceback" not in operator.output()
