"""One endpoint for four harnesses, on real pods: each works through the gateway, and all move together."""

import json
import subprocess
import sys

from hack import tools
from hack.certs import signed_by_old_ca
from hack.process import wait_for
from tests.clients.running import command_for
from tests.clients.trial import PROMPT, WORD, in_the_words_of
from tests.e2e.servers import InstantRoute, serve
from tests.e2e.tenant import BEARER, PATIENCE, Tenant, agent, endpoint, secret, shared_with
from tests.support.manifests import FOUR, env_of

KEY = "sk-pod-4d81c07e2b"
AGENTS = {"claude-code": "claude-cli", "codex": "codex_exec", "opencode": "opencode"}
HARNESSES = [*AGENTS, "moca"]


def run_in(team, pod, harness):
    binary, *arguments = command_for(harness, PROMPT)
    with binary.open("rb") as program:
        copy = ["exec", "--stdin", pod, "--", "sh", "-c", "cat > /tmp/agent && chmod +x /tmp/agent"]
        subprocess.run([tools.path("kubectl"), "--namespace", team.name, *copy], stdin=program, check=True)
    script = 'mkdir /tmp/home && cd /tmp/home && HOME=/tmp/home exec /tmp/agent "$@" 2>&1 </dev/null'
    done = team.cluster.kubectl("-n", team.name, "exec", pod, "--", "sh", "-c", script, "sh", *arguments, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def bound(harness, owner):
    manifest = agent(harness, owner=owner)
    manifest["metadata"]["annotations"] = {"modelendpoint.dev/harness": harness}
    return manifest


def model_in(template):
    return (env := env_of(template)).get("SH_MODEL") or env.get("MODELENDPOINT_MODEL")


def pods_with(team, model):
    return {
        it["metadata"]["labels"]["app"]: it["metadata"]["name"]
        for it in team.running_pods("app")
        if model_in(it) == model
    }


def templates_of(team):
    return {it["metadata"]["name"]: it["spec"]["template"] for it in team.list("deployments")}


def test_four_harnesses_work_without_the_key_move_staging_first_and_roll_back(cluster, tenant, team, host, tmp_path):
    route, results, certificate, staging = InstantRoute(), set(), signed_by_old_ca(tmp_path, host), Tenant(cluster)
    route.key = KEY

    def answer(path, headers, body):
        status, content_type, reply = route(path, headers, body)
        client = headers["User-Agent"]
        harness = next((it for it in AGENTS if client.startswith(AGENTS[it]) and "modelendpoint" not in client), None)
        if f'"{WORD}' in body.decode() or f"\\n{WORD}" in body.decode():
            results.add(harness)
        return status, content_type, in_the_words_of(harness, reply)

    with serve(host, answer, certificate) as url:
        authority = "".join(certificate[0].read_text().rpartition("-----BEGIN")[1:])
        bundle = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"ca.crt": authority}}
        spec = FOUR | {"auth": BEARER, "limits": {"contextWindow": 65536}, "share": shared_with(team, staging)}
        spec |= {"tls": {"caBundle": {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}}, "gateway": {"replicas": 1}}
        spec["rollout"] = {"namespaceWaves": [shared_with(staging)["namespaceSelector"]]}
        tenant.apply(bundle, secret("llm", token=KEY), endpoint(f"{url}/v1", **spec))
        tenant.wait_for_reason("Verified")
        team.apply(*(bound(harness, tenant) for harness in HARNESSES))
        staging.apply(bound("codex", tenant))
        pods = wait_for(lambda: len(found := pods_with(team, "granite")) == 4 and found, "four pods", PATIENCE)

        output = [run_in(team, pods[harness], harness) for harness in AGENTS]
        # The image has no Node.js for moca's own client, so its requests come from the sniff, with the pod's env.
        output.append(team.kubectl("exec", pods["moca"], "--", "modelendpoint", "sniff", "--quick"))
        output += [json.dumps(team.env_of(pod)) for pod in pods.values()]
        values = "{{range .items}}{{range .data}}{{. | base64decode}}{{end}}{{end}}"
        output.append(team.kubectl("get", "secrets", f"--output=go-template={values}"))
        assert (results >= set(AGENTS), KEY in "".join(output)) == (True, False), output[:3]
        assert team.env_of(pods["codex"])["MODELENDPOINT_BASE_URL"].startswith(
            f"https://llm-gateway.{tenant.name}.svc/"
        )

        before = templates_of(team)
        tenant.edit(model="next")
        wait_for(lambda: pods_with(staging, "next"), "the new model in staging", PATIENCE)
        assert templates_of(team) == before
        wait_for(lambda: len(pods_with(team, "next")) == 4, "the new model in all four", PATIENCE)

        rollback = [sys.executable, "-m", "modelendpoint", "rollback", f"{tenant.name}/llm", "--timeout", "4m"]
        subprocess.run(rollback, check=True)

    staging.delete()
    assert (templates_of(team), sorted(pods_with(team, "granite"))) == (before, sorted(HARNESSES))
