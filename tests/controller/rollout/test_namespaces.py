"""More namespaces than the status lists."""

from modelendpoint.api.status import Status
from modelendpoint.api.workloads import MAX_NAMESPACES, NamespaceState, UnfinishedRollout
from modelendpoint.controller.rollout.namespaces import NamespaceStates
from tests.controller.rollout.observations import KEY, NOON

NAMES = [f"team-{number:03}" for number in range(MAX_NAMESPACES + 2)]
HELD = {"unfinished": [UnfinishedRollout(route="r1", stalled_on=["Deployment canary"])]}
PAUSING = {"unfinished": [UnfinishedRollout(route="r1")], "wave": 0, "next_wave_time": NOON}


def states(names, **fields):
    return [NamespaceState(name=name, workloads=2, synced=1, route="r1", **fields) for name in names]


def test_the_status_says_when_it_omits_namespaces():
    assert NamespaceStates().write(KEY, Status(), states(NAMES[:MAX_NAMESPACES])).warnings is None
    [warning] = NamespaceStates().write(KEY, Status(), states(NAMES)).warnings
    assert (warning.reason, "500 of 502" in warning.message) == ("NamespacesOmitted", True)


def test_an_omitted_namespace_keeps_its_wave_and_the_end_of_its_pause():
    memory, written = NamespaceStates(), states(NAMES, **PAUSING)
    status = memory.write(KEY, Status(), written)
    assert (len(status.namespaces), memory.read(KEY, status, NAMES)[NAMES[-1]]) == (MAX_NAMESPACES, written[-1])


def test_a_held_namespace_is_listed_before_all_others():
    status = NamespaceStates().write(KEY, Status(), states(NAMES[:-1], **PAUSING) + states(NAMES[-1:], **HELD))
    read = NamespaceStates().read(KEY, status, NAMES)
    assert [name for name, state in read.items() if state.stalled_on("r1")] == NAMES[-1:]


def test_a_restart_releases_no_held_namespace_that_was_omitted():
    status = NamespaceStates().write(KEY, Status(), states(NAMES, **HELD))
    read = NamespaceStates().read(KEY, status, NAMES)
    assert all(read[name].stalled_on("r1") for name in NAMES)
