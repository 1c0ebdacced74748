"""By the real clock, on real pods: how soon a revoked tenant is refused, and a broken server upgrade is noticed."""

import json
import os
import time

from hack.bench import measure, real_pods
from hack.cluster import Cluster
from hack.process import wait_for
from tests.e2e.servers import InstantRoute, serve
from tests.e2e.tenant import PATIENCE, Tenant, agent, secret, shared_with, smallest_endpoint
from tests.e2e.test_gateway import STEADY, outcomes
from tests.e2e.test_server_changes import model_server

ROUNDS = 3
MOST_SECONDS = {"a revoked tenant's last accepted request": 30, "not Ready, after a damaging server's rollout": 120}


def main() -> None:
    if not (samples := real_pods.samples_of(__name__)):
        return
    times = dict(zip(MOST_SECONDS, samples, strict=True))
    rows = [[what, measure.spread(seconds, digits=0)] for what, seconds in times.items()]
    measure.table(f"At the defaults, on real pods: {ROUNDS} runs", ["Until", "Time"], rows)
    for what, most in MOST_SECONDS.items():
        measure.target(f"{what}: within {most} s", max(times[what]) <= most)


def sample() -> list[list[float]]:
    with real_pods.cluster_with_operator() as cluster:
        return [[timed(cluster) for _ in range(ROUNDS)] for timed in (time_revocation, time_server_change)]


def time_revocation(cluster: Cluster) -> float:
    """The tenant calls with a copy of its token, from a pod that the operator does not know."""
    owner, staying, leaving = (Tenant(cluster) for _ in range(3))
    with serve(os.environ["NODE_HOST"], route := InstantRoute()) as url:
        owner.apply(secret("llm", token="sk-1"), smallest_endpoint(f"{url}/v1", share=shared_with(staying, leaving)))
        owner.wait_for_reason("Verified")
        leaving.apply(agent(owner=owner))
        env = leaving.env_of(leaving.configured_pod())
        copied = [f"{name}={env[name]}" for name in ("SH_MODEL", "SH_MODEL_BASE_URL", "OPENAI_API_KEY")]
        caller = agent("caller", ["env", *copied, *STEADY])
        del caller["metadata"]["labels"]
        leaving.apply(caller)
        leaving.kubectl("rollout", "status", "deployment/caller", f"--timeout={PATIENCE}s")
        wait_for(lambda: "200" in outcomes(leaving, "deployment/caller"), "an accepted request", PATIENCE)

        revoked = last_accepted = time.monotonic()
        owner.edit(share=shared_with(staying))
        accepted = len(route.seen_headers)
        # Until the last old pod has left the Service, a refusal can be followed by a pass.
        while outcomes(leaving, "deployment/caller")[-50:] != ["401"] * 50:
            if accepted != (accepted := len(route.seen_headers)):
                last_accepted = time.monotonic()
            assert time.monotonic() - revoked < PATIENCE, "the tenant was never refused"
            time.sleep(0.5)
    for tenant in (owner, staying, leaving):
        tenant.delete()
    return last_accepted - revoked


def time_server_change(cluster: Cluster) -> float:
    tenant = Tenant(cluster)
    tenant.apply(*model_server("vllm", "1"), secret("llm", token="sk-1"))
    tenant.kubectl("rollout", "status", "deployment/vllm", f"--timeout={PATIENCE}s")
    tenant.apply(smallest_endpoint("http://vllm:8000/r/v1"))
    tenant.wait_for_reason("Verified")
    tenant.kubectl("set", "env", "deployment/vllm", "VERSION=2")
    tenant.kubectl("rollout", "status", "deployment/vllm", f"--timeout={PATIENCE}s")
    rolled_out = time.monotonic()
    tenant.wait_for_reason("MalformedToolCall")
    seconds = time.monotonic() - rolled_out
    tenant.delete()
    return seconds


if __name__ == "__main__":
    print(json.dumps(sample()))
