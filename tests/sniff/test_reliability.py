"""The reliability test's two error rates, by seeded simulation."""

from random import Random

import pytest

from modelendpoint.api.reasons import Reason
from modelendpoint.sniff.concurrency import AT_ONCE
from modelendpoint.sniff.tally import CLEAN_CALLS, Tally
from modelendpoint.sniff.verdict import Finding

FAULT = Finding(Reason.TOOL_CALL_AS_TEXT, "As text.", "Fix it.")
ROUTES = 20_000
# The other checks make 12 calls on a healthy route, and 1 when all of them are skipped.
each_head_start = pytest.mark.parametrize("calls_of_other_checks", [1, 12])


def share_refused(spoiled, calls_of_other_checks):
    random, refused = Random(1), 0
    for _ in range(ROUTES):
        tally, calls = Tally(), calls_of_other_checks
        while calls:
            for _ in range(calls):
                tally.count(FAULT if random.random() < spoiled else None)
            calls = min(tally.calls_needed, AT_ONCE)
        refused += tally.refuses
    return refused / ROUTES


@each_head_start
def test_a_route_that_spoils_one_call_in_four_is_refused_97_times_in_100(calls_of_other_checks):
    assert share_refused(1 / 4, calls_of_other_checks) >= 0.97


@each_head_start
def test_a_route_that_spoils_one_call_in_fifty_is_refused_less_than_once_in_100(calls_of_other_checks):
    assert 0 < share_refused(1 / 50, calls_of_other_checks) < 0.01


def test_a_clean_route_needs_no_more_than_the_least():
    tally = Tally(calls=CLEAN_CALLS - 1)
    assert tally.calls_needed == 1
    tally.count(None)
    assert (tally.calls_needed, tally.refuses) == (0, False)


def test_the_commonest_fault_is_named():
    other = Finding(Reason.STREAM_BROKEN, "Cut.", "Fix it.")
    assert Tally(9, [other, FAULT, FAULT]).commonest_fault == FAULT
