"""Whether a workload's pods run its config, by its status."""

import pytest

from modelendpoint.api.status import Status
from modelendpoint.controller.conditions import ConditionValue, updated
from modelendpoint.projection.containers import Obstacle
from tests.controller.rollout.observations import NOON, live, observed
from tests.projection.workloads import config, drop_variable, edited

TWO = {"replicas": 2}
DONE = {"replicas": 2, "updatedReplicas": 2, "availableReplicas": 2, "readyReplicas": 2}
HALF = DONE | {"updatedReplicas": 1}
FINISHED = {"conditions": [{"type": "Progressing", "reason": "NewReplicaSetAvailable"}]}
ON_TWO_NODES = {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}
LATEST = {"latestCreatedRevisionName": "h-2", "latestReadyRevisionName": "h-2"}


def to(revision, percent=100, latest=False):
    return {"revisionName": revision, "percent": percent, "latestRevision": latest}


def service(*traffic, **status):
    return live("Service", **LATEST | {"traffic": list(traffic)} | status)


def stateful(strategy, **status):
    return live("StatefulSet", TWO | {"updateStrategy": strategy}, **status)


PROGRESS = {
    "done": (live(spec=TWO, **DONE), None),
    "scaled to zero": (live(), None),
    "not yet seen by its controller": (live(spec=TWO, **DONE, observedGeneration=1), "replaced"),
    "an old pod is left": (live(spec=TWO, **DONE | {"replicas": 3}), "replaced"),
    "a new pod does not come up": (live(spec=TWO, **DONE | {"availableReplicas": 1}), "replaced"),
    "between the old pods and the new": (live(spec=TWO, **FINISHED), "replaced"),
    "a pod crashed later": (live(spec=TWO, **DONE | {"availableReplicas": 1}, **FINISHED), None),
    "paused midway": (live(spec=TWO | {"paused": True}, **HALF), "paused"),
    "paused without pods": (live(spec={"paused": True}), "paused"),
    "paused afterwards": (live(spec=TWO | {"paused": True}, **DONE), None),
    "StatefulSet, done": (stateful({"type": "OnDelete"}, **DONE), None),
    "StatefulSet, not yet seen": (stateful({}, **DONE, observedGeneration=1), "replaced"),
    "StatefulSet, midway": (stateful({"rollingUpdate": {"partition": 0}}, **HALF), "replaced"),
    "StatefulSet, a pod is not ready": (stateful({}, **DONE | {"readyReplicas": 1}), "replaced"),
    "StatefulSet, OnDelete": (stateful({"type": "OnDelete"}, **HALF), "OnDelete"),
    "StatefulSet, a partition": (stateful({"rollingUpdate": {"partition": 1}}, **HALF), "partition"),
    "DaemonSet, done": (live("DaemonSet", **ON_TWO_NODES), None),
    "DaemonSet, on no node": (live("DaemonSet"), None),
    "DaemonSet, not yet seen": (live("DaemonSet", **ON_TWO_NODES, observedGeneration=1), "replaced"),
    "DaemonSet, a pod is not ready": (live("DaemonSet", **ON_TWO_NODES | {"numberAvailable": 1}), "replaced"),
    "DaemonSet, OnDelete": (
        live("DaemonSet", {"updateStrategy": {"type": "OnDelete"}}, **ON_TWO_NODES | {"updatedNumberScheduled": 1}),
        "OnDelete",
    ),
    "Knative, done": (service(to("h-2", latest=True)), None),
    "Knative, no status": (live("Service"), "traffic yet"),
    "Knative, not yet seen": (service(to("h-2", latest=True), observedGeneration=1), "traffic yet"),
    "Knative, not ready": (service(to("h-1", latest=True), latestReadyRevisionName="h-1"), "traffic yet"),
    "Knative, a gradual rollout": (service(to("h-1", 60, True), to("h-2", 40, True)), "traffic yet"),
    "Knative, pinned": (service(to("h-1", 10), to("h-2", 90, True)), "pinned to h-1"),
    "Knative, pinned in the spec": (live("Service", {"traffic": [to("h-1")]}, **LATEST), "pinned to h-1"),
    "Knative, pinned to the latest": (service(to("h-2")), None),
    "Knative, an old tag": (service(to("h-1", 0), to("h-2", latest=True)), None),
}


@pytest.mark.parametrize(("workload", "cause"), PROGRESS.values(), ids=PROGRESS)
def test_why_it_is_rolling(workload, cause):
    rolling = observed(workload).pods.rolling

    assert cause in rolling if cause else rolling is None


@pytest.mark.parametrize(
    ("workload", "selector"),
    [
        (live("CronJob"), None),
        (live("CronJob", active=[{"name": "a"}, {"name": "b"}]), "job-name in (a,b)"),
        (live("ScaledJob"), "scaledjob.keda.sh/name=harness"),
    ],
)
def test_the_pods_of_jobs_are_checked_once(workload, selector):
    first = observed(workload)

    assert (first.pods.job_selector, observed(workload, first).pods.job_selector) == (selector, None)


def test_the_owners_own_rollout_does_not_undo_ours():
    finished = observed(live(spec=TWO, **DONE))

    assert observed(live(spec=TWO, env={"NEW": "1"}, **HALF), finished).pods.rolling is None


@pytest.mark.parametrize(
    ("truth", "revision", "finished"), [("True", "r1", True), ("False", "r1", False), ("True", "r0", False)]
)
def test_a_new_leader_takes_that_from_the_status(truth, revision, finished):
    listed = Status(workloads=[observed(live(offered=config(revision))).state])
    status = updated(listed, {"RolledOut": ConditionValue(truth, "-", "-")}, NOON)

    assert (observed(live(spec=TWO, **HALF), status=status).pods.rolling is None) == finished


def test_a_new_config_a_repair_or_a_namesake_does():
    finished, midway = observed(live(spec=TWO, **DONE)), live(spec=TWO, **HALF)

    assert observed(live(spec=TWO, offered=config("r2"), **HALF), finished).pods.rolling
    assert observed(midway, finished, before=edited(midway, drop_variable("SH_MODEL"))).pods.rolling
    assert observed(midway, finished._replace(uid="another")).pods.rolling


def test_traffic_can_be_pinned_after_the_rollout():
    finished = observed(service(to("h-2", latest=True)))

    assert "pinned to h-1" in observed(service(to("h-1")), finished).pods.rolling


def test_a_workload_that_lacks_the_config_does_not_run_it():
    assert "WorkloadsSynced" in observed(live(), obstacle=Obstacle("EnvConflict", "Why.")).pods.rolling


@pytest.mark.parametrize(("created", "bystander"), [("2029-01-01T00:00:00Z", True), ("2031-01-01T00:00:00Z", False)])
def test_a_new_leader_blames_no_rollout_for_a_workload_that_was_there_when_the_last_one_ended(created, bystander):
    workload, ended = (
        live(spec=TWO, **HALF),
        updated(Status(), {"RolledOut": ConditionValue("True", "RolledOut", "")}, NOON),
    )
    workload["metadata"]["creationTimestamp"] = created
    assert observed(workload, status=ended).pods.predates_rollout == bystander


def test_what_an_owner_writes_cannot_swell_the_status():
    state = observed(live(offered=config("r" * 200_000)), obstacle=Obstacle("ContainerAmbiguous", "c" * 200_000)).state
    assert len(state.model_dump_json()) < 3000
