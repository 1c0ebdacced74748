from collections import Counter

import pytest

from modelendpoint.api.names import EndpointKey
from modelendpoint.controller.verification.queue import Claim, SniffQueue


def claim(queue, name, awaited=True, namespace="n", host="host"):
    wanted = Claim(EndpointKey(namespace, name), "job", host)
    return queue.update(wanted.endpoint, {wanted: awaited})


def names(claims):
    return [each.endpoint.name for each in claims]


def test_first_sniffs_go_ahead_of_retries_which_never_take_every_slot():
    queue = SniffQueue(overall=4, per_host=10)

    retries = [names(claim(queue, f"retry-{index}", awaited=False).started) for index in range(4)]
    assert retries == [["retry-0"], ["retry-1"], ["retry-2"], []]
    assert [names(claim(queue, f"first-{index}").started) for index in range(2)] == [["first-0"], []]

    assert names(queue.update(EndpointKey("n", "retry-0"), {}).started) == ["first-1"]


@pytest.mark.parametrize("awaited", [True, False])
@pytest.mark.parametrize("limits", [(4, 40), (40, 4)])
def test_a_namespace_that_holds_every_slot_gives_up_its_newest(limits, awaited):
    queue = SniffQueue(*limits)
    for index in range(40):
        claim(queue, f"stuck-{index}")

    started, displaced = claim(queue, "other", awaited, namespace="other")

    assert (names(started), names(displaced)) == (["other"], ["stuck-3"])
    for index in range(10):
        claim(queue, f"more-{index}", namespace="other")
    assert Counter(each.endpoint.namespace for each in queue.running) == {"n": 2, "other": 2}


def test_namespaces_take_turns_at_a_single_slot():
    queue = SniffQueue(overall=1, per_host=1)
    for name in ("a0", "a1", "a2", "b0", "b1"):
        claim(queue, name, namespace=name[0])

    order = []
    while queue.running:
        (running,) = queue.running
        order.append(running.endpoint.name)
        queue.update(running.endpoint, {})

    assert order == ["a0", "b0", "a1", "b1", "a2"]
