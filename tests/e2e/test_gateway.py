"""The gateway on real pods: changes fail no request. `test_harnesses.py` has real agents behind it."""

from hack.process import wait_for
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
