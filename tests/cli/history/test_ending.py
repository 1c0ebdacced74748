"""When `rollback` and `status --watch` stop waiting, and how."""

import pytest

from modelendpoint.api.status import Failover, Status
from modelendpoint.cli.cluster.rollout import ending_of
from modelendpoint.controller.conditions import ConditionValue, updated
from tests.controller.rollout.observations import NOON

GREEN = {"Ready": ("True", "Verified"), "WorkloadsSynced": ("True", "Synced"), "RolledOut": ("True", "RolledOut")}


def on_fallback(by_hand):
    return {"active_endpoint": "spare", "failover": Failover(since=NOON, by_hand=by_hand)}


@pytest.mark.parametrize(
    ("conditions", "fields", "good"),
    [
        ({}, {}, True),
        ({}, {"observed_generation": 0}, None),
        ({"Ready": ("Unknown", "Sniffing")}, {}, None),
        ({"Ready": ("False", "NoToolCall")}, {}, False),
        ({"WorkloadsSynced": ("Unknown", "Waiting")}, {}, None),
        ({"WorkloadsSynced": ("False", "EnvConflict")}, {}, False),
        ({"RolledOut": ("False", "StalePods")}, {}, False),
        ({}, on_fallback(by_hand=False), None),
        ({}, on_fallback(by_hand=True), True),
    ],
)
def test_the_ending(conditions, fields, good):
    findings = {type_: ConditionValue(*said, "Why.") for type_, said in (GREEN | conditions).items()}
    status = updated(Status(**{"observed_generation": 1, "active_endpoint": "main"} | fields), findings, NOON)
    ending = ending_of({"metadata": {"name": "main", "generation": 1}, "spec": {}, "status": status.to_json()})
    assert (ending and ending.good) == good
