import pytest

from modelendpoint.api.status import Status
from modelendpoint.controller.rollout.events import events_for, last_reported
from modelendpoint.projection.containers import Obstacle
from tests.controller.rollout.observations import ACTIVE, MISSING, live, observed
from tests.projection.workloads import config, drop_variable, edited

OLD, NEW = live(offered=config("r0")), live()
CONFLICT = observed(OLD, obstacle=Obstacle("EnvConflict", "Why."))
WAITING = observed(NEW, obstacle=Obstacle("Pending", MISSING.why_not))
WARNED = observed(live(env={"SH_REQUIRE_AUTH": "true"}))

CHANGES = {
    "bound by the webhook": (None, observed(NEW), [("Configured", False)]),
    "changed by the webhook": (observed(OLD), observed(NEW), [("Configured", False)]),
    "changed by us": (observed(OLD), observed(NEW, before=OLD), [("Configured", False)]),
    "repaired": (observed(NEW), observed(NEW, before=edited(NEW, drop_variable("SH_MODEL"))), [("Configured", False)]),
    "rolled back by its owner": (observed(NEW), observed(NEW, before=OLD), [("UndoIgnored", True)]),
    "unchanged": (observed(NEW), observed(NEW), []),
    "in trouble": (observed(OLD), CONFLICT, [("EnvConflict", True)]),
    "still in trouble": (CONFLICT, CONFLICT, []),
    "a patch to be tried again": (observed(OLD), observed(OLD, obstacle=Obstacle("Pending", "Our patch failed")), []),
    "warned": (observed(NEW), WARNED, [("ConfigBypassed", True)]),
    "still warned": (WARNED, WARNED, []),
    "bound, and bypassed": (None, WARNED, [("Configured", False), ("ConfigBypassed", True)]),
    "no longer bypassed": (WARNED, observed(NEW), [("Configured", False)]),
}


def told(active, before, after):
    return [(event.reason, event.warning) for event in events_for(active, "main", before, after)]


@pytest.mark.parametrize(("before", "after", "expected"), CHANGES.values(), ids=CHANGES)
def test_the_events_between_two_looks(before, after, expected):
    assert told(ACTIVE, before and before.state, after) == expected


def test_a_missing_endpoint_is_told_once():
    assert told(MISSING, None, WAITING) == [("Pending", True)]
    assert told(MISSING, WAITING.state, WAITING) == []


@pytest.mark.parametrize(
    ("listed", "count", "after", "news"),
    [
        ([observed(NEW)], 1, observed(NEW), False),
        ([CONFLICT], 1, CONFLICT, False),
        ([observed(OLD)], 1, observed(NEW), True),
        ([], 0, observed(NEW), True),
        ([], 30, observed(NEW), False),
        ([], 30, CONFLICT, False),
        ([], 30, observed(NEW, before=OLD), True),
    ],
)
def test_a_new_leader_tells_only_what_the_status_shows_to_be_new(listed, count, after, news):
    status = Status(workloads=[each.state for each in listed], workload_count=count)

    assert told(ACTIVE, last_reported(status, after), after) == ([("Configured", False)] if news else [])
