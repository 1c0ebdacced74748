import json

import pytest

from hack.process import wait_for
from tests.sniff.server import RouteServer


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test works in an empty folder, and sees no cluster but one that it asks for."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))


@pytest.fixture(scope="module")
def server():
    with RouteServer() as running:
        yield running


@pytest.fixture
def tenant(rig, scratch, tmp_path, monkeypatch):
    """A namespace that the kubeconfig's context points to, with the operator and its webhook running."""
    assert rig.operator
    tenant = rig.tenant()
    config = json.loads(rig.cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = tenant.namespace
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    return tenant


@pytest.fixture
def act_as(rig, tmp_path, monkeypatch):
    """`act_as(tenant, "--clusterrole=edit")` leaves the commands no right but that role in that namespace."""

    def switch(tenant, role):
        tenant.kubectl("create", "rolebinding", "user", role, f"--serviceaccount={tenant.namespace}:default")
        user = tenant.api.as_user(f"system:serviceaccount:{tenant.namespace}:default")
        wait_for(lambda: user.http.get(tenant.path("ModelEndpoint")).is_success, "the role to apply")
        monkeypatch.setenv("KUBECONFIG", str(rig.cluster.kubeconfig_for(tenant.namespace, "default")))

    return switch
