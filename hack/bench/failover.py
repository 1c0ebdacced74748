"""An outage by the real clock, on real pods: the first event, the move to the fallback, and the way back.

Each kind of outage has a namespace of its own, and all run side by side. The route dies just after a pass, which is
the worst moment.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from hack.bench import measure, real_pods
from hack.cluster import Cluster
from hack.process import wait_for
from tests.e2e.servers import MortalRoute
from tests.e2e.tenant import Tenant

MINUTES_TO_MOVE = {"503": 3, "refused connection": 3, "spent credit": 3, "hang": 6}
PATIENCE = 900


def main() -> None:
    if not (times := real_pods.samples_of(__name__)):
        return
    measure.table(
        "Failover with `interval: 1m` and `after: 0s`, on real pods: one run",
        ["Outage", "To the first event", "To a pod on the fallback", "From its end to a pod on the route"],
        [[outage, *(f"{seconds:.0f} s" for seconds in times[outage])] for outage in MINUTES_TO_MOVE],
    )
    for outage, minutes in MINUTES_TO_MOVE.items():
        _, move, _ = times[outage]
        measure.target(f"{outage}: workloads move within {minutes} minutes", move <= 60 * minutes)


def sample() -> dict[str, list[float]]:
    with real_pods.cluster_with_operator() as cluster, ThreadPoolExecutor(len(MINUTES_TO_MOVE)) as pool:
        return dict(zip(MINUTES_TO_MOVE, pool.map(partial(time_outage, cluster), MINUTES_TO_MOVE), strict=True))


def time_outage(cluster: Cluster, outage: str) -> list[float]:
    tenant, host = Tenant(cluster), os.environ["NODE_HOST"]
    with MortalRoute(host) as route, MortalRoute(host) as spare:
        tenant.onboard_with_fallback(route.url, spare.url)
        tenant.resniff()
        with route.outage(outage):
            died = time.monotonic()
            wait_for(tenant.warnings, "an event", PATIENCE, pause=0.5)
            event = time.monotonic() - died
            wait_for(lambda: tenant.urls_in_use() == {spare.url}, "the move", PATIENCE, pause=0.5)
            move = time.monotonic() - died
        repaired = time.monotonic()
        wait_for(lambda: tenant.urls_in_use() == {route.url}, "the way back", PATIENCE, pause=0.5)
        way_back = time.monotonic() - repaired
    tenant.delete()
    return [event, move, way_back]


if __name__ == "__main__":
    print(json.dumps(sample()))
