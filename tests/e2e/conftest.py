"""These tests need real pods: run them with `make e2e`."""

import base64
import contextlib
import os
from pathlib import Path

import pytest

from hack.certs import self_signed
from hack.cluster import Cluster
from hack.model import llama_server
from hack.process import wait_for
from hack.rest import ApiError
from tests.e2e.servers import InstantRoute, pod_injector, serve
from tests.e2e.tenant import Tenant, idle_container, install_operator, uninstall_operator

WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


@pytest.fixture(scope="session")
def host():
    if "NODE_HOST" not in os.environ:
        pytest.fail("These tests need real pods: run `make e2e`.", pytrace=False)
    return os.environ["NODE_HOST"]


@pytest.fixture(scope="session")
def cluster(host):  # asks for `host`, so that it never acts on a developer's own KUBECONFIG
    return Cluster(Path(os.environ["KUBECONFIG"]))


@pytest.fixture(scope="module")
def operator(cluster):
    """The operator's namespace. It runs under a user id of the kind that OpenShift assigns."""
    try:
        yield install_operator(cluster, "replicas=2", "log.level=debug", "podSecurityContext.runAsUser=1000680000")
    finally:
        uninstall_operator(cluster)


@pytest.fixture
def tenant(cluster, operator):
    namespace = Tenant(cluster)
    yield namespace
    namespace.delete()


@pytest.fixture
def team(cluster):
    """A second namespace, which needs no operator to be installed."""
    namespace = Tenant(cluster)
    yield namespace
    namespace.delete()


@pytest.fixture(scope="session")
def llama(host):
    with llama_server(host=host) as server:
        yield server


@pytest.fixture
def route(host):
    route = InstantRoute()
    with serve(host, route) as url:
        route.url = f"{url}/v1"
        yield route
        route.open.set()


@pytest.fixture
def inject(tenant, host, tmp_path):
    """`inject(*operations)` has a webhook apply a JSON patch to every sniff pod of this test."""
    certificate = self_signed(tmp_path, host)
    sniffs = {"modelendpoint.dev/role": "sniff"}

    def is_active():
        pod = {"metadata": {"name": "probe", "labels": sniffs}, "spec": {"containers": [idle_container("sniff")]}}
        with contextlib.suppress(ApiError):
            return "injected" in tenant.api.create(tenant.path("pods"), pod, dryRun="All")["metadata"]["labels"]

    with contextlib.ExitStack() as cleanup:

        def start(*operations):
            mark = {"op": "add", "path": "/metadata/labels/injected", "value": "true"}
            url = cleanup.enter_context(serve(host, pod_injector([mark, *operations]), certificate))
            webhook = {
                "name": "injector.example.com",
                "clientConfig": {"url": url, "caBundle": base64.b64encode(certificate[0].read_bytes()).decode()},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": tenant.name}},
                "objectSelector": {"matchLabels": sniffs},
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
            }
            tenant.api.create(WEBHOOKS, {"metadata": {"name": tenant.name}, "webhooks": [webhook]})
            cleanup.callback(tenant.api.delete, f"{WEBHOOKS}/{tenant.name}")
            wait_for(is_active, "the injector")

        yield start
