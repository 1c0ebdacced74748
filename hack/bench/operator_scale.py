"""The operator at 1,000 endpoints: time to settle, memory, and writes while idle."""

import time
from collections import Counter

from hack.bench.fleet import DEPLOYMENTS, ENDPOINTS, ROUNDS, SECRETS, Fleet, fleet, is_true
from hack.bench.measure import median, spread, table, target
from tests.support.manifests import endpoint, workload

FEW, MANY, UNRELATED = 100, 1000, 5000
IDLE_SECONDS = 300


def settling(at: Fleet, count: int) -> float:
    """From the first apply until all are Ready."""
    began = time.perf_counter()
    at.create(ENDPOINTS, (endpoint(f"e-{n}", baseURL=f"http://route-{n % 50}.invalid/v1") for n in range(count)))
    at.await_endpoints(count, lambda status: is_true(status, "Ready"))
    return time.perf_counter() - began


def memory(at: Fleet) -> tuple[float, float]:
    """The peak with one workload for each endpoint, and what unrelated objects then add."""
    at.create(DEPLOYMENTS, (workload(name=f"w-{n}", endpoint=f"e-{n}") for n in range(MANY)))
    at.await_endpoints(MANY, lambda status: status["workloadCount"] == 1 and is_true(status, "WorkloadsSynced"))
    time.sleep(3)
    peak, before = at.resident_mib("VmHWM"), at.resident_mib()
    at.create(SECRETS, ({"metadata": {"name": f"s-{n}"}, "stringData": {"k": "x" * 4096}} for n in range(UNRELATED)))
    at.create(DEPLOYMENTS, (workload(name=f"other-{n}", endpoint=None) for n in range(UNRELATED)))
    time.sleep(3)
    return peak, at.resident_mib() - before


def idle_writes(at: Fleet) -> Counter[str]:
    """By resource, from the API server's audit log. The time is long enough to include a resync."""
    seen = len(at.cluster.audit_events())
    time.sleep(IDLE_SECONDS)
    writes = (event for event in at.cluster.audit_events()[seen:] if event["verb"] not in ("get", "list", "watch"))
    return Counter(event["objectRef"]["resource"] for event in writes)


def main() -> None:
    few, many, peaks, growths = [], [], [], []
    for number in range(1, ROUNDS + 1):
        with fleet(audited=True) as at:
            few.append(settling(at, FEW))
        with fleet(audited=True) as at:
            many.append(settling(at, MANY))
            for samples, figure in zip((peaks, growths), memory(at), strict=True):
                samples.append(figure)
            print(f"round {number}: {few[-1]:.1f} s, {many[-1]:.1f} s, {peaks[-1]:.0f} MiB, {growths[-1]:+.1f} MiB")
            if number == ROUNDS:
                writes = idle_writes(at)
                last_peak = at.resident_mib("VmHWM")
    # The two sizes of a round meet the same state of the machine.
    ratios = [slow / quick for slow, quick in zip(many, few, strict=True)]
    baseline = f"{FEW}: {spread(few, digits=1)}"
    rows = [
        [f"{MANY:,} endpoints settling", spread(many, digits=1), baseline, spread(ratios, "x", 1)],
        [f"peak memory at {MANY:,} endpoints and workloads", spread(peaks, "MiB", 0), "", ""],
        [f"memory for {UNRELATED:,} unrelated Secrets and as many Deployments", spread(growths, "MiB", 1), "", ""],
        ["peak memory with those, after a resync", f"{last_peak:.0f} MiB", "", ""],
        [f"writes in {IDLE_SECONDS} idle seconds", ", ".join(f"{n} to {name}" for name, n in writes.items()), "", ""],
    ]
    table("Scale", ["Measure", "Operator", "Baseline", "Ratio"], rows)
    target("ten times the endpoints settle in at most 11x the time", median(ratios) <= 11)
    target("memory stays within 200 MiB", median(peaks) <= 200)
    target("unrelated objects add at most 10 MiB", median(growths) <= 10)
    target("an idle operator writes only its Lease", set(writes) == {"leases"})
