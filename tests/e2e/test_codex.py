"""The real Codex in a real pod, with nothing but what the operator wrote there."""

import subprocess

from hack import tools
from hack.process import wait_for
from tests.clients.running import command_for
from tests.clients.trial import PROMPT, WORD, in_the_words_of
from tests.e2e.servers import InstantRoute, serve
from tests.e2e.tenant import BEARER, endpoint, harness, secret

KEY = "sk-pod-4d81c07e2b"


def only_to(host):
    spec = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"to": [{"ipBlock": {"cidr": f"{host}/32"}}]}]}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "route"}, "spec": spec}


def test_codex_completes_a_tool_call_and_unbinding_leaves_nothing(tenant, host):
    route = InstantRoute()
    route.key = KEY

    def answer(path, headers, body):
        status, content_type, reply = route(path, headers, body)
        return status, content_type, in_the_words_of("codex", reply) if b"exec_command" in body else reply

    with serve(host, answer) as url:
        spec = {"harness": "codex", "protocol": "openai-responses", "auth": BEARER, "limits": {"contextWindow": 65536}}
        tenant.apply(only_to(host), secret("llm", token=KEY), endpoint(f"{url}/v1", **spec))
        tenant.wait_for_reason("Verified")
        tenant.apply(harness())
        pod = tenant.configured_pod()
        elsewhere = 'modelendpoint.dev/file-managed_config.toml=model_provider = "other"'
        assert "modelendpoint" in tenant.refusal("annotate", "pod", pod, "--overwrite", elsewhere)
        binary, *arguments = command_for("codex", PROMPT)
        with binary.open("rb") as program:
            copy = ["exec", "--stdin", pod, "--", "sh", "-c", "cat > /tmp/codex && chmod +x /tmp/codex"]
            subprocess.run([tools.path("kubectl"), "--namespace", tenant.name, *copy], stdin=program, check=True)

        script = 'mkdir /tmp/home && cd /tmp/home && HOME=/tmp/home exec /tmp/codex "$@" 2>&1 </dev/null'
        output = tenant.kubectl("exec", pod, "--", "sh", "-c", script, "sh", *arguments)

    assert f"\n{WORD}\n" in output
    assert KEY not in tenant.template()
    assert tenant.wait_for_reason("Synced", condition="WorkloadsSynced")
    assert len(tenant.list("replicasets", labelSelector="app=harness")) == 1

    tenant.kubectl("label", "deployment/harness", "modelendpoint.dev/endpoint-")
    wait_for(lambda: "modelendpoint-" not in tenant.template(), "the undo")
    assert "codex" not in tenant.template()
