"""kopf's lists and watches, on a real API server."""

import asyncio
import gc
import threading

import pytest

from hack.process import wait_for
from modelendpoint.controller.runtime import kopf_watch
from modelendpoint.controller.runtime.keys import Scope
from modelendpoint.controller.runtime.kopf_watch import KopfWatch
from modelendpoint.controller.runtime.observer import Observer
from modelendpoint.controller.runtime.snapshot import snapshot_of
from modelendpoint.kube.client import connect
from modelendpoint.kube.resources import ENDPOINTS, JOBS
from tests.controller.proxy import Proxy
from tests.support.manifests import marked, workload

OF_ANOTHER_OPERATOR = ["kopf.zalando.org/KopfFinalizerMarker"]


def cached_when_listed(tenant, *resources):
    """For each resource, how many of its objects were cached at the moment when its list was reported."""
    observer, scopes = Observer(), [Scope(resource, tenant.namespace) for resource in resources]

    async def watch():
        listed = asyncio.Queue()

        def on_listed(scope):
            listed.put_nowait((scope.resource, sum(scope in key.scopes for key in observer.cache.all_keys())))

        async with connect(str(tenant.cluster.kubeconfig)) as kube, asyncio.timeout(60):
            running = asyncio.create_task(KopfWatch(kube, observer, scopes, on_listed).run())
            counts = dict([await listed.get() for _ in scopes])
            running.cancel()
        return counts

    return asyncio.run(watch())


def wait_for_kopf_to_end():
    wait_for(lambda: "kopf" not in {thread.name for thread in threading.enumerate()}, "kopf's thread to end")


def test_a_list_is_reported_once_all_of_it_is_cached_and_kopf_leaves_nothing_behind(unattended):
    tenant = unattended
    for number in range(5):
        job = marked(workload("Job", f"job-{number}"))
        job["metadata"]["finalizers"] = OF_ANOTHER_OPERATOR if number == 0 else []
        job["spec"]["template"]["spec"]["containers"][0]["args"] = ["x" * 100_000] * 5
        tenant.create(job)

    assert cached_when_listed(tenant, JOBS, ENDPOINTS) == {JOBS: 5, ENDPOINTS: 0}

    wait_for_kopf_to_end()
    first = tenant.path("Job", "job-0")
    assert tenant.api.get(first)["metadata"].get("finalizers") == OF_ANOTHER_OPERATOR
    tenant.api.patch(first, {"metadata": {"finalizers": None}})


def test_an_object_that_cannot_be_read_does_not_hold_up_its_list(unattended, monkeypatch):
    def fail_on_one(resource, obj):
        if obj["metadata"]["name"] == "unreadable":
            raise TypeError
        return snapshot_of(resource, obj)

    monkeypatch.setattr(kopf_watch, "snapshot_of", fail_on_one)
    for name in ("readable", "unreadable"):
        unattended.create(marked(workload("Job", name)))

    assert cached_when_listed(unattended, JOBS) == {JOBS: 1}


def test_when_one_watch_fails_kopf_stops_the_others_too(unattended):
    scopes = [Scope(resource, unattended.namespace) for resource in (JOBS, ENDPOINTS)]

    async def watch(proxy):
        async with connect(str(unattended.cluster.kubeconfig)) as kube, asyncio.timeout(60):
            kube.configuration.host = proxy.url
            await KopfWatch(kube, Observer(), scopes, lambda _: None).run()

    with Proxy(unattended.cluster) as proxy:
        proxy.fault = lambda request: "watch" in request.query and request.path.endswith("/jobs") and 404
        with pytest.raises(ConnectionError, match="a watch failed"):
            asyncio.run(watch(proxy))

        wait_for_kopf_to_end()


def test_kopf_logs_no_traceback_at_whichever_moment_of_its_start_it_is_stopped(unattended, caplog):
    """A leader can lose its Lease just after it took it, when the API server is slow."""
    scopes = [Scope(resource, unattended.namespace) for resource in (JOBS, ENDPOINTS)]

    async def start_and_stop():
        async with connect(str(unattended.cluster.kubeconfig)) as kube:
            for milliseconds in range(120):
                running = asyncio.create_task(KopfWatch(kube, Observer(), scopes, lambda _: None).run())
                await asyncio.sleep(milliseconds % 40 / 1000)
                running.cancel()

    asyncio.run(start_and_stop())
    wait_for_kopf_to_end()
    gc.collect()  # asyncio reports a failed task when it is collected.

    assert [record.getMessage() for record in caplog.records if record.exc_info] == []
