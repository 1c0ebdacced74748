"""What the operator holds does not grow with what owners put into their workloads."""

import asyncio
import copy
import io
import json

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from modelendpoint.api import names
from modelendpoint.api.names import EndpointKey
from modelendpoint.controller.app import limited_by_size
from modelendpoint.controller.runtime.cache import WHOLE_BUDGET_BYTES
from modelendpoint.controller.runtime.observer import Observer
from modelendpoint.controller.runtime.snapshot import SNIFF_JOBS, SNIFF_PODS, WORKLOADS, key_of
from modelendpoint.kube.resources import JOBS
from modelendpoint.projection.kinds import annotations_of, labels_of, template_of, with_template

TEXT = "x" * 200_000
MANY = {f"{names.GROUP}/a{number}": "" for number in range(8000)}
PADDINGS = {
    "args": lambda obj, template: template["spec"]["containers"][0].update(args=[TEXT]),
    "env": lambda obj, template: template["spec"]["containers"][0].update(env=[{"name": name} for name in MANY]),
    "labels": lambda obj, template: [each["metadata"]["labels"].update(MANY) for each in (obj, template)],
    "annotations": lambda obj, template: [each["metadata"]["annotations"].update(MANY) for each in (obj, template)],
    "our annotation": lambda obj, template: obj["metadata"]["annotations"].update({names.FEATURES_ANNOTATION: TEXT}),
    "owners": lambda obj, template: obj["metadata"].update(ownerReferences=[{"uid": TEXT, "controller": True}]),
    "finalizers": lambda obj, template: obj["metadata"].update(finalizers=list(MANY)),
    "managedFields": lambda obj, template: obj["metadata"].update(managedFields=[{"fieldsV1": MANY}]),
    "spec": lambda obj, template: obj["spec"].update(anything=TEXT),
    "status": lambda obj, template: obj.update(status={"conditions": [{"type": "Any", "message": TEXT}]}),
}


class RecordingQueue(dict):
    def add(self, key):
        self[key] = 0

    def add_soon(self, key, seconds):
        self[key] = seconds


@pytest.fixture
def observer():
    observer = Observer()
    observer.queue = RecordingQueue()
    return observer


def manifest(kind, padding=None, label=names.ENDPOINT_LABEL, name="agent"):
    ours = {"labels": {"app": "agent"}, "annotations": {names.REVISION_ANNOTATION: "r1"}}
    obj = with_template(kind, {}, {"metadata": ours, "spec": {"containers": [{"name": "agent"}]}})
    metadata = obj.setdefault("metadata", copy.deepcopy(ours))
    metadata |= {"namespace": "team", "name": name, "uid": "u", "generation": 3, "resourceVersion": "1"}
    metadata["labels"][label] = "main"
    metadata["annotations"][names.WAVE_ANNOTATION] = "2"
    if padding:
        padding(obj, template_of(kind, obj))
    return obj


def held(observer):
    return sum(len(json.dumps(observer.cache.get(key), separators=(",", ":"))) for key in observer.cache.all_keys())


@pytest.mark.parametrize("padding", PADDINGS)
def test_little_is_kept_of_a_large_workload_but_all_that_plans_a_rollout(observer, padding):
    for resource, kind in WORKLOADS.items():
        workload = manifest(kind, PADDINGS[padding])

        observer.saw(resource, workload)

        kept = observer.cache.get(key_of(resource, workload))
        assert len(json.dumps(kept)) < 6000
        assert (kept["metadata"]["uid"], kept["metadata"]["generation"]) == ("u", 3)
        assert (labels_of(kept)[names.ENDPOINT_LABEL], annotations_of(kept)[names.WAVE_ANNOTATION]) == ("main", "2")
        template = template_of(kind, kept)
        assert (labels_of(template)["app"], annotations_of(template)[names.REVISION_ANNOTATION]) == ("agent", "r1")


@pytest.mark.parametrize("padding", PADDINGS)
def test_little_is_kept_of_a_large_object_that_poses_as_a_sniff(observer, padding):
    for resource in (SNIFF_JOBS, SNIFF_PODS):
        observer.saw(resource, manifest(WORKLOADS[resource._replace(part="")], PADDINGS[padding], names.SNIFF_OF_LABEL))

    assert len(observer.cache.all_keys()) == 2
    assert held(observer) < 6000


def test_many_workloads_just_below_the_limit_share_one_budget(observer):
    def job(number):
        return manifest(WORKLOADS[JOBS], lambda obj, _: obj["spec"].update(pad=TEXT[:30_000]), name=f"job-{number}")

    for number in range(1000):
        observer.saw(JOBS, job(number))
    assert held(observer) < WHOLE_BUDGET_BYTES + 1000 * 500

    observer.saw(JOBS, job(0), deleted=True)
    observer.saw(JOBS, job(1000))
    assert observer.cache.is_whole(key_of(JOBS, job(1000)))


@pytest.mark.parametrize("spec", ["text", {"template": "text"}, {"template": {"metadata": {"annotations": [1]}}}])
def test_a_custom_resource_with_fields_of_the_wrong_type_is_still_cached(observer, spec):
    resource, kind = next(each for each in WORKLOADS.items() if each[1].optional)

    observer.saw(resource, manifest(kind) | {"spec": spec})

    assert len(observer.cache.keys(EndpointKey("team", "main"), resource)) == 1


@pytest.mark.parametrize("padding", [None, PADDINGS["annotations"]], ids=["small", "large"])
def test_a_change_of_any_annotation_of_ours_is_reconciled_sooner_than_progress(observer, padding):
    def delay(version, annotations):
        job = manifest(WORKLOADS[JOBS], padding)
        job["metadata"]["resourceVersion"] = str(version)
        job["metadata"]["annotations"] |= annotations
        observer.saw(JOBS, job)
        return observer.queue.pop(EndpointKey("team", "main"))

    created, progressed = delay(1, {}), delay(2, {})

    assert delay(3, {names.ALLOW_BYPASS_ANNOTATION: "true"}) == created < progressed
    assert delay(4, {names.ALLOW_BYPASS_ANNOTATION: "true", names.RELEASE_ANNOTATION: "r1"}) == created


def test_large_workloads_are_read_one_at_a_time_and_delay_no_small_one(observer):
    jobs = {
        name: manifest(WORKLOADS[JOBS], lambda obj, _: obj["spec"].update(pad=TEXT * 2), name=name) for name in "ab"
    }
    jobs["small"] = manifest(WORKLOADS[JOBS], name="small")
    steps = []

    class Api:
        async def request(self, method, path, query):
            return {"items": [jobs[query["fieldSelector"].removeprefix("metadata.name=")]]}

    async def work(name):
        observer.saw(JOBS, jobs[name])
        async with observer.whole(Api(), key_of(JOBS, jobs[name])) as job:
            assert job["spec"] == jobs[name]["spec"]
            steps.append(f"+{name}")
            await asyncio.sleep(0)
            steps.append(f"-{name}")

    async def run():
        await asyncio.gather(*map(work, jobs))

    asyncio.run(run())
    assert steps == ["+a", "+small", "-a", "-small", "+b", "-b"]


@pytest.mark.server
def test_the_webhook_reads_one_large_request_at_a_time_and_answers_small_ones_meanwhile():
    async def run():
        read, first_read, finish = [], asyncio.Event(), asyncio.Event()

        async def handle(request):
            read.append(len(await request.read()))
            if read[-1] > 1:
                first_read.set()
                await finish.wait()
            return web.Response()

        app = web.Application()
        app.router.add_post("/", limited_by_size(handle))
        async with Server(app) as server, aiohttp.ClientSession(server.make_url("/"), raise_for_status=True) as http:
            large = asyncio.gather(*(http.post("/", data=io.BytesIO(bytes(500_000))) for _ in range(4)))
            await first_read.wait()
            await http.post("/", data=b"x")
            meanwhile = list(read)
            finish.set()
            await large
        return meanwhile, len(read)

    assert asyncio.run(run()) == ([500_000, 1], 5)
