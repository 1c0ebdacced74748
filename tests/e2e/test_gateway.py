"""The gateway on real pods: agents work without the key, and changes fail no request."""

import json
import subprocess

import pytest

from hack import tools
from hack.certs import signed_by_old_ca
from hack.process import wait_for
from tests.clients.running import command_for
from tests.clients.trial import PROMPT, WORD, in_the_words_of
from tests.e2e.servers import InstantRoute, serve
from tests.e2e.tenant import (
    BEARER,
    PATIENCE,
    Tenant,
    agent,
    endpoint,
    install_operator,
    secret,
    shared_with,
)
from tests.sniff.server import error

KEY = "sk-pod-4d81c07e2b"
AGENTS = {"claude-code": "anthropic", "codex": "openai-responses", "opencode": "openai-completions"}
# It asks without a pause, and prints each outcome. It stops only when it is told to.
CALLER = """
import http.client, json, os, signal, sys, time, urllib.parse
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
url = urllib.parse.urlsplit(os.environ["SH_MODEL_BASE_URL"])
body = json.dumps({"model": os.environ["SH_MODEL"], "stream": True, "messages": [{"role": "user", "content": "Hi"}]})
while True:
    try:
        connection = http.client.HTTPConnection(url.netloc, timeout=20)
        connection.request("POST", url.path + "/chat/completions", body, {"x-api-key": os.environ["OPENAI_API_KEY"]})
        reply = connection.getresponse()
        print(reply.status if b"[DONE]" in reply.read() or reply.status != 200 else "cut", flush=True)
    except Exception as error:
        print(type(error).__name__, flush=True)
    time.sleep(0.1)
"""


def run_in(team, pod, harness):
    binary, *arguments = command_for(harness, PROMPT)
    with binary.open("rb") as program:
        copy = ["exec", "--stdin", pod, "--", "sh", "-c", "cat > /tmp/agent && chmod +x /tmp/agent"]
        subprocess.run([tools.path("kubectl"), "--namespace", team.name, *copy], stdin=program, check=True)
    script = 'mkdir /tmp/home && cd /tmp/home && HOME=/tmp/home exec /tmp/agent "$@" 2>&1 </dev/null'
    done = team.cluster.kubectl("-n", team.name, "exec", pod, "--", "sh", "-c", script, "sh", *arguments, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize("harness", AGENTS)
def test_a_real_agent_runs_a_call_over_https_and_its_namespace_has_no_key(harness, tenant, team, host, tmp_path):
    route, bodies, certificate = InstantRoute(), [], signed_by_old_ca(tmp_path, host)
    route.key = KEY

    def answer(path, headers, body):
        status, content_type, reply = route(path, headers, body)
        is_sniff = "modelendpoint" in headers["User-Agent"]
        bodies.extend([] if is_sniff else [body.decode()])
        return status, content_type, reply if is_sniff else in_the_words_of(harness, reply)

    with serve(host, answer, certificate) as url:
        authority = "".join(certificate[0].read_text().rpartition("-----BEGIN")[1:])
        bundle = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"ca.crt": authority}}
        spec = {"harness": harness, "protocol": AGENTS[harness], "auth": BEARER, "limits": {"contextWindow": 65536}}
        spec |= {"tls": {"caBundle": {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}}, "share": shared_with(team)}
        base_url = url if harness == "claude-code" else f"{url}/v1"
        tenant.apply(bundle, secret("llm", token=KEY), endpoint(base_url, gateway={"replicas": 1}, **spec))
        team.apply(agent(owner=tenant))
        tenant.wait_for_reason("Verified")
        pod = team.configured_pod()

        output = run_in(team, pod, harness)

    assert any(f'"{WORD}' in body or f"\\n{WORD}" in body for body in bodies), output
    assert team.env_of(pod)["MODELENDPOINT_BASE_URL"].startswith(f"https://llm-gateway.{tenant.name}.svc/")
    template = "{{range .items}}{{range .data}}{{. | base64decode}}{{end}}{{end}}"
    held = team.kubectl("get", "secrets", f"--output=go-template={template}")
    assert KEY not in output + held + json.dumps(team.env_of(pod))


def outcomes(team, pod):
    return team.kubectl("logs", pod).split()


def test_no_change_fails_a_request_or_restarts_an_agent(cluster, tenant, team, route, host):
    other, spare = Tenant(cluster), InstantRoute()
    route.key, spare.key, shared = "sk-1", "sk-spare", {"share": shared_with(team, other)}
    with serve(host, spare) as spare_url:
        auth = {"secretKeyRef": {"name": "spare", "key": "token"}}
        tenant.apply(secret("spare", token="sk-spare"), secret("llm", token="sk-1"))
        tenant.apply(endpoint(f"{spare_url}/v1", "spare", auth=auth, delivery="direct", **shared))
        tenant.apply(endpoint(route.url, auth=BEARER, fallback={"name": "spare"}, **shared))
        tenant.wait_for_reason("Verified")
        for each in (team, other):
            each.apply(agent(command=["python", "-c", CALLER], owner=tenant))
        pod = team.configured_pod()
        leaked = other.env_of(other.configured_pod())["OPENAI_API_KEY"]

        def gateways():
            return {pod["metadata"]["name"] for pod in tenant.running_pods("modelendpoint.dev/role=gateway")}

        def replacing_the_gateways(change):
            before = gateways()
            change()
            wait_for(lambda: len(now := gateways()) == 2 and not now & before, "new pods", PATIENCE)
            tenant.wait_for_reason("RolledOut", condition="RolledOut")

        def status_with(token):
            once = CALLER.replace("time.sleep(0.1)", "break")
            return team.kubectl("exec", pod, "--", "env", f"OPENAI_API_KEY={token}", "python", "-c", once).strip()

        wait_for(lambda: tenant.get("modelendpoints", "llm")["status"]["gateway"].get("fallback"), "the fallback")
        route.key = None
        replacing_the_gateways(lambda: tenant.apply(secret("llm", token="sk-2")))
        wait_for(lambda: "sk-2" in route.keys_seen("Python"), "the new key", PATIENCE)

        assert status_with(leaked) == "200"
        replacing_the_gateways(lambda: tenant.edit(share=shared_with(team)))
        wait_for(lambda: status_with(leaked) == "401", "the refusal", PATIENCE)

        tenant.kubectl("delete", "pod", min(gateways()), "--wait=false")
        wait_for(lambda: len(gateways()) == 2, "the new pod", PATIENCE)
        replacing_the_gateways(lambda: install_operator(cluster, "sniff.pod.annotations.upgraded=now"))

        assert spare.keys_seen("Python") == set()
        route.script = lambda _: error(503, "Down")
        wait_for(lambda: spare.keys_seen("Python"), "a request at the fallback", PATIENCE)
        seen = outcomes(team, pod)

    other.delete()
    assert (set(seen), team.harness_pods()) == ({"200"}, [pod])
    assert (spare.keys_seen(), route.keys_seen()) == ({"sk-spare"}, {"sk-1", "sk-2"})
