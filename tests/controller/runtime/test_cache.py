"""The cache, as the observer fills it from events, lists and our own writes, which come in any order."""

import itertools

import pytest

from modelendpoint.api.names import EndpointKey
from modelendpoint.controller.runtime.keys import ObjectKey, Scope
from modelendpoint.controller.runtime.observer import Observer
from modelendpoint.controller.runtime.snapshot import SNIFF_JOBS as JOBS
from modelendpoint.controller.runtime.snapshot import SNIFF_PODS as PODS
from modelendpoint.kube.resources import ENDPOINTS, SECRETS, Resource

MAIN, SPARE = EndpointKey("team", "main"), EndpointKey("team", "spare")
JOB = ObjectKey(JOBS, "team", "job")
EVERYWHERE = Scope(JOBS, None)


def job(version, name="job", endpoint="main", namespace="team"):
    labels = {"modelendpoint.dev/sniff-of": endpoint} if endpoint else {}
    return {"metadata": {"namespace": namespace, "name": name, "resourceVersion": str(version), "labels": labels}}


def page(version, *items, more=""):
    return {"metadata": {"resourceVersion": str(version), "continue": more}, "items": list(items) or None}


class RecordingQueue(set):
    def add_soon(self, key, _seconds):
        self.add(key)


@pytest.fixture
def observer():
    observer = Observer()
    observer.queue = RecordingQueue()
    return observer


def test_an_object_is_filed_under_the_endpoint_that_its_label_names_now(observer):
    observer.saw(JOBS, job(1))
    observer.queue.clear()

    observer.saw(JOBS, job(2, endpoint="spare"))

    assert (observer.cache.keys(MAIN, JOBS), observer.cache.keys(SPARE, JOBS)) == ([], [JOB])
    assert observer.queue == {MAIN, SPARE}


def test_a_workloads_progress_is_held_and_gives_its_endpoint_a_turn(observer):
    deployments = Resource("apps/v1", "deployments")
    metadata = {"namespace": "team", "name": "agent", "uid": "1", "labels": {"modelendpoint.dev/endpoint": "main"}}
    observer.wrote(deployments, {"metadata": metadata | {"resourceVersion": "1"}})

    observer.saw(deployments, {"metadata": metadata | {"resourceVersion": "2"}, "status": {"updatedReplicas": 1}})

    assert observer.cache.get(ObjectKey(deployments, "team", "agent"))["status"] == {"updatedReplicas": 1}
    assert observer.queue == {MAIN}


def test_a_reader_cannot_change_what_is_held(observer):
    observer.saw(JOBS, job(1))

    observer.cache.get(JOB)["metadata"].clear()

    assert observer.cache.get(JOB)["metadata"] == job(1)["metadata"]


def test_the_event_of_our_own_write_and_any_earlier_one_are_no_news(observer):
    observer.wrote(JOBS, job(10))

    observer.saw(JOBS, job(9))
    observer.saw(JOBS, job(10))

    assert (observer.cache.version(JOB), observer.queue) == (10, set())


SIGNS_OF_LIFE = {
    "event": lambda observer: observer.saw(JOBS, job(5)),
    "answer": lambda observer: observer.wrote(JOBS, job(6)),
    "list": lambda observer: observer.saw_page(EVERYWHERE, page(7, job(6))),
}
SIGNS_OF_DEATH = {
    "deleted": lambda observer: observer.saw(JOBS, job(8), deleted=True),
    "unlabelled": lambda observer: observer.saw(JOBS, job(8, endpoint=None)),
    "unlisted": lambda observer: observer.saw_page(EVERYWHERE, page(9)),
    "unlisted in its namespace": lambda observer: observer.saw_page(Scope(JOBS, "team"), page(9)),
}


@pytest.mark.parametrize("death", SIGNS_OF_DEATH)
def test_an_object_that_is_gone_stays_gone_in_whatever_order_we_hear_of_it(death):
    signs = SIGNS_OF_LIFE | {death: SIGNS_OF_DEATH[death]}
    for order in itertools.permutations(signs):
        observer = Observer()

        for sign in order:
            signs[sign](observer)

        assert JOB not in observer.cache, order


@pytest.mark.parametrize("death", SIGNS_OF_DEATH)
def test_a_new_object_of_the_same_name_is_held_in_whatever_order_we_hear_of_it(death):
    signs = SIGNS_OF_LIFE | {death: SIGNS_OF_DEATH[death], "new": lambda observer: observer.saw(JOBS, job(10))}
    for order in itertools.permutations(signs):
        observer = Observer()

        for sign in order:
            signs[sign](observer)

        assert observer.cache.version(JOB) == 10, order


def test_an_object_that_we_removed_does_not_return_with_an_earlier_list(observer):
    observer.saw(JOBS, job(5))
    observer.cache.remove(JOB)

    observer.saw_page(EVERYWHERE, page(7, job(5)))

    assert JOB not in observer.cache


def test_only_the_last_page_of_a_list_drops_what_no_page_held(observer):
    for name in ("first", "gone", "last"):
        observer.saw(JOBS, job(1, name))
    observer.queue.clear()

    observer.saw_page(EVERYWHERE, page(5, job(1, "first"), more="token"))
    assert len(observer.cache.keys(MAIN, JOBS)) == 3
    observer.saw_page(EVERYWHERE, page(5, job(1, "last")))

    assert {key.name for key in observer.cache.keys(MAIN, JOBS)} == {"first", "last"}
    assert observer.queue == {MAIN}


@pytest.mark.parametrize("scope", [Scope(PODS, None), Scope(JOBS, "other")])
def test_a_list_says_nothing_of_other_kinds_and_namespaces(observer, scope):
    observer.saw(JOBS, job(1))

    observer.saw_page(scope, page(9))
    observer.saw(JOBS, job(2, "late"))

    assert len(observer.cache.keys(MAIN, JOBS)) == 2


@pytest.mark.parametrize("resource", [SECRETS, ENDPOINTS])
def test_a_list_of_a_kind_that_is_not_cached_gives_each_endpoint_there_a_turn(observer, resource):
    for endpoint in (MAIN, EndpointKey("other", "main")):
        observer.endpoint_reads(endpoint, set())

    observer.saw_page(Scope(resource, "team"), page(9))

    assert observer.queue == {MAIN}
