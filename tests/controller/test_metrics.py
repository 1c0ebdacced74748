from hack.installation import Operator
from hack.process import wait_for
from tests.support.manifests import workload


def test_metrics_follow_an_endpoint(unattended):
    tenant = unattended
    ready = {"namespace": tenant.namespace, "name": "main", "type": "Ready"}
    # An operator of its own: the shared one may still count another test's last sniff.
    with Operator(tenant.cluster, webhook=False) as operator:
        metric = operator.metric
        tenant.create(workload())
        tenant.onboard()
        tenant.edit(model="bad")

        refused = ready | {"status": "False", "reason": "ToolCallAsText"}
        wait_for(lambda: metric("modelendpoint_condition", **refused), "the series")
        assert metric("modelendpoint_condition", **ready) == 1
        assert metric("modelendpoint_sniff_seconds_count", reason="Verified") == 1
        assert metric("modelendpoint_sniff_tokens_total", kind="input") == 14
        assert metric("modelendpoint_rollouts_total", kind="Deployment") == 1
        assert "modelendpoint_queue_depth " in operator.metrics_text()

        own = {"namespace": tenant.namespace, "name": "main"}
        assert metric("modelendpoint_endpoint_sniffs_total", **own, reason="ToolCallAsText") == 1
        assert metric("modelendpoint_endpoint_sniff_tokens_total", **own, kind="input") == 14
        tenant.api.http.delete(tenant.path("ModelEndpoint", "main"))
        wait_for(lambda: tenant.namespace not in operator.metrics_text(), "the end of the endpoint's series")
        assert metric("modelendpoint_sniff_tokens_total", kind="input") == 14
        assert "Traceback" not in operator.output()
