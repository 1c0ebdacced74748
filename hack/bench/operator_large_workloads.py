"""The operator's peak memory when owners put a lot into their workloads, beside workloads that are left small."""

import time
from typing import NamedTuple

from hack.bench.fleet import DEPLOYMENTS, ENDPOINTS, ROUNDS, fleet, is_true
from hack.bench.measure import median, spread, table, target
from hack.installation import Operator
from hack.rest import Object
from tests.support.manifests import endpoint, template_of, workload

PATHS = {
    "Job": "/apis/batch/v1/namespaces/default/jobs",
    "Pod": "/api/v1/namespaces/default/pods",
    "Deployment": DEPLOYMENTS,
}


class Shape(NamedTuple):
    title: str
    kind: str
    copies: int
    container: Object
    annotations: Object

    def manifest(self, number: int) -> Object:
        manifest = workload(self.kind, f"w-{number}")
        manifest["metadata"].setdefault("annotations", {}).update(self.annotations)
        template_of(manifest)["spec"]["containers"][0].update(self.container)
        return manifest


def variables(count: int) -> Object:
    """Each variable also has an entry in managedFields. Parsed, such JSON takes the most memory for its length."""
    return {"env": [{"name": f"V{number}", "value": "x"} for number in range(count)]}


BASELINE = Shape("nothing added (baseline)", "Job", 60, {}, {})
SHAPES = (
    Shape("1.4 MB of arguments", "Job", 60, {"args": ["x" * 100_000] * 14}, {}),
    Shape("20,000 annotations", "Pod", 60, {}, {f"a{number}": "x" for number in range(20_000)}),
    Shape("5,000 variables", "Deployment", 60, variables(5000), {}),
    Shape("28 kB of arguments", "Job", 1000, {"args": ["x" * 28_000]}, {}),
)


def peaks(shape: Shape) -> tuple[float, float]:
    """MiB when the workloads are created through the webhook, many at a time, and when a new operator finds them."""
    path, copies = PATHS[shape.kind], shape.copies
    with fleet() as at:
        at.cluster.api.create(ENDPOINTS, endpoint())
        at.await_endpoints(1, lambda status: is_true(status, "Ready"))
        at.create(path, map(shape.manifest, range(copies)))
        at.await_endpoints(1, lambda status: status["workloadCount"] == copies and is_true(status, "WorkloadsSynced"))
        at.await_quiet()
        created = at.resident_mib("VmHWM")
        at.operator.stop()
        # The count changes, which shows when the new operator has checked every workload.
        at.cluster.api.delete(f"{path}/w-0")
        with Operator(at.cluster, "--resync=5s") as at.operator:
            at.await_endpoints(1, lambda status: status["workloadCount"] == copies - 1)
            time.sleep(10)  # This includes a resync.
            restarted = at.resident_mib("VmHWM")
    print(f"{shape.title}: {created:.0f} MiB, {restarted:.0f} MiB", flush=True)
    return created, restarted


def main() -> None:
    rows, highest = [], []
    for shape in (BASELINE, *SHAPES):
        created, restarted = zip(*(peaks(shape) for _ in range(ROUNDS)), strict=True)
        highest.append(max(median(created), median(restarted)))
        cells = [spread(created, "MiB", 0), spread(restarted, "MiB", 0), f"{highest[-1] - highest[0]:+.0f} MiB"]
        rows.append([f"{shape.copies:,} {shape.kind}s, each with {shape.title}", *cells])
    header = ["Peak memory", "Created while it runs", "After a restart and a resync", "Over the baseline"]
    table("Large workloads", header, rows)
    target("large workloads add at most 64 MiB", max(highest) - highest[0] <= 64)
