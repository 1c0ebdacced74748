"""What the operator adds to writes of workloads: a rollout to 1,000, and one write through the webhook."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from hack.bench.fleet import DEPLOYMENTS, ENDPOINTS, ROUNDS, Fleet, fleet, is_true
from hack.bench.measure import median, spread, table, target
from hack.installation import NAME, NAMESPACE
from modelendpoint.projection.patch import diff
from tests.controller.tenant import verdict
from tests.support.manifests import LABEL, endpoint, workload

WORKLOADS = 1000
WRITES = 1000
TWINS = DEPLOYMENTS.replace("/default/", "/twins/")


def rollout(at: Fleet, model: str) -> float:
    """From the verdict to WorkloadsSynced."""
    judged = []

    def judge(*_: object) -> tuple[int, str]:
        judged.append(time.perf_counter())
        return verdict()

    at.kubelet.run = judge
    old = at.cluster.api.patch(f"{ENDPOINTS}/main", {"spec": {"model": model}})["status"]["revision"]
    at.await_endpoints(1, lambda status: status["verified"]["revision"] != old and is_true(status, "WorkloadsSynced"))
    return time.perf_counter() - judged[0]


def raw_patches(at: Fleet) -> float:
    """The change that the operator has just made, to as many labelled twins, under its service account.

    The operator does not watch their namespace, so none of its work is in the baseline. The API server still weighs the
    webhook's conditions for each, and sends each to a watch, which is read and dropped.
    """
    listed = at.cluster.api.get(TWINS, limit=1)
    bound, twin = (
        each["spec"]["template"] for each in (at.cluster.api.get(f"{DEPLOYMENTS}/bound-0"), listed["items"][0])
    )
    bound["metadata"]["labels"] = twin["metadata"]["labels"]
    patch = diff({"spec": {"template": twin}}, {"spec": {"template": bound}})
    token = at.cluster.token_for(NAMESPACE, NAME)
    watch = {"watch": "true", "labelSelector": LABEL, "resourceVersion": listed["metadata"]["resourceVersion"]}
    with at.cluster.api.http.stream("GET", TWINS, params=watch) as events, ThreadPoolExecutor() as pool:
        reading = pool.submit(read_lines, events.iter_raw(), WORKLOADS)
        began = time.perf_counter()
        at.send("PATCH", ((f"{TWINS}/twin-{index}", patch) for index in range(WORKLOADS)), token)
        seconds = time.perf_counter() - began
        reading.result()
    return seconds


def read_lines(chunks: Iterator[bytes], count: int) -> None:
    while count > 0:
        count -= next(chunks).count(b"\n")


def write_p99(at: Fleet) -> tuple[float, float]:
    """Milliseconds for an owner's edit of a labelled and of an unlabelled Deployment, taken in turns."""
    samples = {"bound": [], "plain": []}
    for index in range(WRITES):
        for name, times in samples.items():
            began = time.perf_counter()
            at.cluster.api.patch(f"{DEPLOYMENTS}/{name}-{index}", {"spec": {"minReadySeconds": time.time_ns() % 500}})
            times.append(1000 * (time.perf_counter() - began))
    return tuple(statistics.quantiles(times, n=100)[98] for times in samples.values())


def profiled(at: Fleet, what: str, step: Callable[[], float]) -> float:
    """Prints who used the CPU for a step."""
    at.await_quiet()
    before, seconds, after = at.cpu_seconds(), step(), at.cpu_seconds()
    used = ", ".join(f"{name} {after[name] - before[name]:.1f}" for name in after)
    print(f"{what}: {seconds:.2f} s; CPU seconds: {used}")
    return seconds


def main() -> None:
    with fleet("--watch-namespace=default") as at:
        at.cluster.api.create(ENDPOINTS, endpoint())
        at.await_endpoints(1, lambda status: is_true(status, "Ready"))
        at.cluster.api.create("/api/v1/namespaces", {"metadata": {"name": "twins"}})
        at.create(TWINS, (workload(name=f"twin-{index}") for index in range(WORKLOADS)))
        at.create(DEPLOYMENTS, (workload(name=f"plain-{index}", endpoint=None) for index in range(WORKLOADS)))
        at.create(DEPLOYMENTS, (workload(name=f"bound-{index}") for index in range(WORKLOADS)))
        at.await_endpoints(
            1, lambda status: status["workloadCount"] == WORKLOADS and is_true(status, "WorkloadsSynced")
        )
        raw_patches(at)
        ours, raw, labelled, unlabelled = [], [], [], []
        for number in range(ROUNDS + 2):
            ours.append(profiled(at, "rollout", partial(rollout, at, f"model-{number}")))
            raw.append(profiled(at, "raw patches", partial(raw_patches, at)))
        for _ in range(ROUNDS):
            at.await_quiet()
            for samples, p99 in zip((labelled, unlabelled), write_p99(at), strict=True):
                samples.append(p99)
    ratio, added = median(ours) / median(raw), median(labelled) - median(unlabelled)
    rows = [
        [f"one verified change reaching {WORKLOADS:,} Deployments", spread(ours), spread(raw), f"{ratio:.2f}x"],
        ["a labelled write, p99", spread(labelled, "ms", 1), spread(unlabelled, "ms", 1), f"{added:+.1f} ms"],
    ]
    table("Workloads", ["Measure", "Operator", "Baseline", "Difference"], rows)
    target("a rollout takes at most 2x the raw patches", ratio <= 2)
    target("the webhook adds at most 25 ms at p99", added <= 25)
