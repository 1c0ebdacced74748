from datetime import timedelta

import pytest

from modelendpoint.api.status import Period
from modelendpoint.controller.rollout.pods import is_outdated, is_stale
from tests.controller.rollout.observations import NOON
from tests.projection.workloads import stored
from tests.support.manifests import template_of, workload


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def running(seconds, name="harness"):
    return {"name": name, "state": {"running": {"startedAt": at(seconds).strftime("%Y-%m-%dT%H:%M:%SZ")}}}


def pod(*containers, of=None, **metadata):
    template = template_of(of or stored())
    return {"metadata": template["metadata"] | metadata, "status": {"containerStatuses": list(containers)}}


PERIODS = [Period(since=at(0), until=at(60)), Period(since=at(600))]
PODS = {
    "before": (pod(running(-1)), False),
    "in its first second": (pod(running(0)), True),
    "in its last second": (pod(running(60)), True),
    "after": (pod(running(61)), False),
    "in one that lasts": (pod(running(9000)), True),
    "an old pod whose container restarted in it": (pod(running(30), creationTimestamp=at(-900).isoformat()), True),
    "one made in it whose container restarted since": (pod(running(90), creationTimestamp=at(9).isoformat()), False),
    "only its sidecar": (pod(running(-1), running(30, "sidecar")), False),
    "waiting to start again": (pod({"name": "harness", "state": {"waiting": {}}}), False),
    "not scheduled": (pod(), False),
    "being deleted": (pod(running(30), deletionTimestamp=at(99).isoformat()), False),
    "not bound": (pod(running(30), of=workload()), False),
}


@pytest.mark.parametrize(("found", "stale"), PODS.values(), ids=PODS)
def test_a_pod_is_stale_if_a_bound_container_started_in_an_unverified_period(found, stale):
    assert is_stale(found, {"r1"}, PERIODS) == stale
    assert not is_stale(found, {"r2"}, PERIODS)


def test_a_pod_is_outdated_unless_it_names_the_revision_or_is_being_deleted():
    pods = [pod(), pod(of=workload()), pod(of=workload(), deletionTimestamp="now")]

    assert [is_outdated(each, {"r1"}) for each in pods] == [False, True, False]
    assert is_outdated(pod(), {"r2"})
