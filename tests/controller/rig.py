from contextlib import contextmanager

from hack.cluster import LocalCluster
from hack.installation import NAMESPACE, Operator, install_chart
from hack.kubelet import Kubelet
from tests.controller.tenant import Tenant, verdict
from tests.controller.workload_crds import KEDA, KNATIVE
from tests.support.manifests import WORKLOAD_KINDS, path_of


class Rig:
    """A real control plane with the chart installed, and at most one operator that tests share."""

    def __init__(self, cluster, kubelet):
        self.cluster, self.kubelet = cluster, kubelet
        self.tenants = {}
        self._operator = None
        kubelet.run = self._run_pod

    @property
    def operator(self):
        if self._operator is None:
            self._operator = Operator(self.cluster, "--log-level=debug")
            self._operator.take_webhook()
            self._operator.wait_until_leading()
        return self._operator

    def stop_operator(self):
        if self._operator:
            self._operator.stop()
            self._operator = None

    def tenant(self):
        tenant = Tenant(self.cluster, self.kubelet)
        self.tenants[tenant.namespace] = tenant
        return tenant

    def clear(self):
        """Leave the next test an operator with nothing to do, whichever namespaces this one used."""
        for tenant in self.tenants.values():
            tenant.gate.set()
        api = self.cluster.api
        for kind in ("ModelEndpoint", *WORKLOAD_KINDS, "Job", "Pod"):
            # Until the cache of a new CRD is filled, a list gets 429 unless it has a limit and no selector.
            found = api.list(path_of(kind), limit=10_000)
            for namespace in {obj["metadata"]["namespace"] for obj in found} - {NAMESPACE}:
                api.delete(path_of(kind, namespace))
        self.tenants.clear()

    def _run_pod(self, pod, env):
        tenant = self.tenants.get(pod["metadata"]["namespace"])
        return tenant.run_pod(pod, env) if tenant else verdict()


@contextmanager
def running_rig():
    with LocalCluster() as cluster, Kubelet(cluster) as kubelet:
        cluster.apply(KNATIVE, KEDA)
        install_chart(cluster)
        rig = Rig(cluster, kubelet)
        yield rig
        rig.stop_operator()
