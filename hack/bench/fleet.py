"""A local cluster with the operator and instant verdicts, and ways to fill it quickly."""

import asyncio
import os
import re
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from hack.cluster import LocalCluster
from hack.installation import USER, Operator, install_chart
from hack.kubelet import Kubelet
from hack.rest import PATCH_TYPES, Object
from modelendpoint.controller.rollout.workloads import PATCHES_AT_ONCE
from tests.controller.tenant import verdict

TRIES = 5
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 3))
ENDPOINTS = "/apis/modelendpoint.dev/v1alpha1/namespaces/default/modelendpoints"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
SECRETS = "/api/v1/namespaces/default/secrets"


@dataclass
class Fleet:
    cluster: LocalCluster
    kubelet: Kubelet
    operator: Operator

    def send(self, method: str, requests: Iterable[tuple[str, object]], token: str) -> None:
        """Bare HTTP, as many at once as the operator patches workloads."""
        headers = {"Authorization": f"Bearer {token}"}
        headers |= {"Content-Type": PATCH_TYPES["json"]} if method == "PATCH" else {}
        pending = iter(requests)

        async def send_one(session: aiohttp.ClientSession, path: str, body: object) -> None:
            for _ in range(TRIES):
                async with session.request(method, path, json=body) as response:
                    answer = await response.read()
                # A burst of huge Pods can outlast the webhook's timeout, and the admission policy then refuses them.
                if response.ok or b"webhook did not answer" not in answer:
                    break
            assert response.ok, answer[:1000]

        async def work(session: aiohttp.ClientSession) -> None:
            for path, body in pending:
                await send_one(session, path, body)

        async def run() -> None:
            connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=self.cluster.ca_file))
            options = {"connector": connector, "headers": headers}
            async with aiohttp.ClientSession(self.cluster.server, **options) as session:
                await asyncio.gather(*(work(session) for _ in range(PATCHES_AT_ONCE)))

        asyncio.run(run())

    def create(self, path: str, objects: Iterable[Object]) -> None:
        self.send("POST", ((path, each) for each in objects), self.cluster.token)

    def await_endpoints(self, count: int, holds: Callable[[Object], bool]) -> None:
        """Until the status of that many endpoints satisfies `holds`."""
        done = set()
        while True:
            for change, endpoint in self.cluster.api.watch(ENDPOINTS):
                if change != "ERROR" and holds(endpoint["status"]):
                    done.add(endpoint["metadata"]["name"])
                if len(done) == count:
                    return

    def await_quiet(self) -> None:
        """Until the operator has dealt with all that the last step set off, such as its events."""
        before = -1.0
        while (used := self.cpu_seconds()["modelendpoint"]) - before > 0.1:
            before = used
            time.sleep(2)

    def cpu_seconds(self) -> dict[str, float]:
        """Used so far, by the operator, the control plane's programs and this process, or stolen by a VM's host."""
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in ["self", *children]]
        ticks = {stat[1].strip("()"): int(stat[13]) + int(stat[14]) for stat in stats}
        ticks["stolen"] = int(Path("/proc/stat").read_text().split()[8])
        return {name: count / os.sysconf("SC_CLK_TCK") for name, count in ticks.items()}

    def resident_mib(self, field: str = "VmRSS") -> float:
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.operator.pid}/status").read_text())[1]) / 1024


@contextmanager
def fleet(*flags: str, audited: bool = False) -> Iterator[Fleet]:
    """No Deployment controller runs, so the figures are the operator's and the API server's."""
    with (
        LocalCluster(controllers="job,serviceaccount", audit_user=USER if audited else None) as cluster,
        Kubelet(cluster, lambda *_: verdict()) as kubelet,
    ):
        install_chart(cluster)
        cluster.api.create(SECRETS, {"metadata": {"name": "llm"}, "stringData": {"token": "key"}})
        with Operator(cluster, *flags) as operator:
            operator.take_webhook()
            operator.wait_until_leading()
            yield Fleet(cluster, kubelet, operator)


def is_true(status: Object, type_: str) -> bool:
    return any(
        (condition["type"], condition["status"]) == (type_, "True") for condition in status.get("conditions", [])
    )
