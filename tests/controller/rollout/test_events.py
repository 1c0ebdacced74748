import pytest

from modelendpoint.api.status import Status
from modelendpoint.controller.rollout.events import events_for, last_told
from modelendpoint.projection.binding import Obstacle
from tests.controller.rollout.looks import ACTIVE, MISSING, live, look
from tests.projection.workloads import config, drop_variable, edited

OLD, NEW = live(offered=config("r0")), live()
CONFLICT = look(OLD, obstacle=Obstacle("EnvConflict", "Why."))
WAITING = look(NEW, obstacle=Obstacle("Pending", MISSING.offer.why_not))
WARNED = look(live(env={"SH_REQUIRE_AUTH": "true"}))

CHANGES = {
    "bound by the webhook": (None, look(NEW), [("Configured", False)]),
    "changed by the webhook": (look(OLD), look(NEW), [("Configured", False)]),
    "changed by us": (look(OLD), look(NEW, before=OLD), [("Configured", False)]),
    "repaired": (look(NEW), look(NEW, before=edited(NEW, drop_variable("SH_MODEL"))), [("Configured", False)]),
    "rolled back by its owner": (look(NEW), look(NEW, before=OLD), [("UndoIgnored", True)]),
    "unchanged": (look(NEW), look(NEW), []),
    "in trouble": (look(OLD), CONFLICT, [("EnvConflict", True)]),
    "still in trouble": (CONFLICT, CONFLICT, []),
    "a patch to be tried again": (look(OLD), look(OLD, obstacle=Obstacle("Pending", "Our patch failed")), []),
    "warned": (look(NEW), WARNED, [("ConfigBypassed", True)]),
    "still warned": (WARNED, WARNED, []),
    "bound, and bypassed": (None, WARNED, [("Configured", False), ("ConfigBypassed", True)]),
    "no longer bypassed": (WARNED, look(NEW), [("Configured", False)]),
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
        ([look(NEW)], 1, look(NEW), False),
        ([CONFLICT], 1, CONFLICT, False),
        ([look(OLD)], 1, look(NEW), True),
        ([], 0, look(NEW), True),
        ([], 30, look(NEW), False),
        ([], 30, CONFLICT, False),
        ([], 30, look(NEW, before=OLD), True),
    ],
)
def test_a_new_leader_tells_only_what_the_status_shows_to_be_new(listed, count, after, news):
    status = Status(workloads=[each.state for each in listed], workload_count=count)

    assert told(ACTIVE, last_told(status, after), after) == ([("Configured", False)] if news else [])
