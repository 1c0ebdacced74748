"""A model server in the cluster is upgraded to a version that damages arguments."""

import json

import yaml

from hack.process import wait_for
from hack.tools import ROOT
from tests.e2e.tenant import PATIENCE, condition, idle_container, secret, smallest_endpoint

SOURCES = ["tests/sniff/wire.py", "tests/sniff/server.py", "tests/sniff/routes/scripted_model.py"]
SERVER = """
import os, signal, sys, threading
from http.server import ThreadingHTTPServer
from tests.sniff import server
from tests.sniff.routes.scripted_model import Model, damages
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
listener = ThreadingHTTPServer(("", 8000), server._Handler)
listener.origin, listener.closing = "", threading.Event()
listener.routes = {"r": server.Route("", damages(str.strip) if os.environ["VERSION"] == "2" else Model())}
listener.serve_forever()
"""


def model_server(name, version):
    """The scripted model of the sniff's own tests, in a pod."""
    labels, items = {"app": name}, [{"key": path.replace("/", "."), "path": path} for path in SOURCES]
    container = idle_container("server") | {
        "command": ["python", "-c", SERVER],
        "workingDir": "/source",
        "env": [{"name": "VERSION", "value": version}],
        "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1},
        "volumeMounts": [{"name": "source", "mountPath": "/source"}],
    }
    pod = {"containers": [container], "volumes": [{"name": "source", "configMap": {"name": "source", "items": items}}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return [
        config_map("source", {item["key"]: (ROOT / item["path"]).read_text() for item in items}),
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec},
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name},
            "spec": {"selector": labels, "ports": [{"port": 8000}]},
        },
    ]


def config_map(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def gate(tenant, name, url):
    """How the manual's Job ends for this server, and its log."""
    job = yaml.safe_load((ROOT / "manifests/upgrade-gate.yaml").read_text())
    [container], job["metadata"]["name"] = job["spec"]["template"]["spec"]["containers"], name
    container["image"] = idle_container("")["image"]
    container["args"][container["args"].index("--base-url") + 1] = url
    tenant.apply(job)
    status = wait_for(lambda: {"failed", "succeeded"} & tenant.get("jobs", name)["status"].keys(), "the gate", PATIENCE)
    return *status, tenant.kubectl("logs", f"job/{name}")


def test_the_gate_refuses_the_candidate_and_so_does_the_endpoint_once_it_is_rolled_out(tenant):
    auth = {"secretKeyRef": {"name": "vllm", "key": "api-key"}}
    endpoint = smallest_endpoint("http://vllm:8000/r/v1", auth=auth)
    tenant.apply(*model_server("vllm", "1"), *model_server("candidate", "2"), secret("vllm", **{"api-key": "sk-1"}))
    tenant.kubectl("wait", "deployment", "--all", "--for=condition=Available", f"--timeout={PATIENCE}s")
    tenant.apply(endpoint, config_map("sniff-gate", {"endpoint.yaml": json.dumps(endpoint)}))
    tenant.wait_for_reason("Verified")

    tenant.kubectl("scale", "deployment/vllm", "--replicas=2")
    assert gate(tenant, "present", "http://vllm:8000/r/v1")[0] == "succeeded"
    ending, log = gate(tenant, "next", "http://candidate:8000/r/v1")
    assert (ending, "MalformedToolCall" in log) == ("failed", True)
    assert tenant.get("modelendpoints", "llm")["status"]["tracks"][0]["sniffs"] == 1

    tenant.kubectl("set", "env", "deployment/vllm", "VERSION=2")
    tenant.kubectl("rollout", "status", "deployment/vllm", f"--timeout={PATIENCE}s")
    status = tenant.wait_for_reason("MalformedToolCall")
    assert "since the server changed" in condition(status, "Ready")["message"]
