"""What the gateway makes of real traffic."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelendpoint.gateway.calls import has_whole_calls
from tests.gateway.running import running_gateway, upstream
from tests.sniff import wire
from tests.sniff.server import error, reply

WHOLE, BROKEN = wire.Call('{"command": "ls"}'), wire.Call('{"command": "ls"}{"command"')
AS_TEXT = wire.Text('<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>')


@pytest.mark.parametrize("protocol", wire.PROTOCOLS)
@pytest.mark.parametrize(
    ("parts", "is_cut", "verdict"),
    [
        ([wire.Text("I will."), WHOLE, WHOLE], False, True),
        ([wire.Call("")], False, True),
        ([AS_TEXT, WHOLE], False, True),
        ([wire.Thinking(AS_TEXT.text), wire.Text("Done.")], False, None),
        ([BROKEN], True, None),
        ([WHOLE, BROKEN], False, False),
        ([AS_TEXT], False, False),
    ],
)
def test_a_streams_calls_are_whole_spoiled_or_absent(protocol, parts, is_cut, verdict):
    events = wire.events(protocol, parts, wire.OUT_OF_TOKENS[protocol] if is_cut else None)
    assert has_whole_calls(protocol, wire.sse(protocol, events)) is verdict


@pytest.mark.parametrize("protocol", wire.PROTOCOLS)
def test_so_are_those_of_an_unstreamed_reply(protocol):
    replies = (json.dumps(wire.whole(protocol, parts)).encode() for parts in ([WHOLE, WHOLE], [AS_TEXT]))
    assert [has_whole_calls(protocol, each) for each in replies] == [True, False]


NAMES = st.sampled_from(
    ["choices", "delta", "tool_calls", "function", "arguments", "index", "content", "type", "item", "output", "text"]
)
DOCUMENTS = st.recursive(
    st.none() | st.integers() | st.sampled_from(["function_call", "tool_use", "message", "{"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=4),
)


@given(st.sampled_from(wire.PROTOCOLS), st.dictionaries(NAMES, DOCUMENTS))
def test_no_reply_raises(protocol, event):
    assert has_whole_calls(protocol, f"data: {json.dumps(event)}\n\n".encode()) in (True, False, None)


def test_only_a_run_of_the_routes_own_faults_is_told_and_nothing_but_its_age(server):
    answers = {"whole": lambda seen: reply(seen, WHOLE), "text": lambda seen: reply(seen, AS_TEXT)}
    provider = server.add(
        lambda seen: answers.get(seen.body["user"], lambda _: error(int(seen.body["user"]), "No"))(seen)
    )
    spare = server.add(lambda seen: reply(seen, AS_TEXT))
    with running_gateway(constants={"suspicions__REST_FACTOR": 0}) as gateway:
        gateway.serve(upstream(provider.url), upstream(spare.url, isFallback=True))

        def told_after(*kinds, tools=({"type": "function"},)):
            for kind in kinds:
                gateway.post(user=kind, tools=list(tools))
            return gateway.http.get(f"{gateway.probes}/suspicions").json().get("main", {})

        assert told_after(*["400", "413", "422", "429", "403"] * 5, *["503"] * 4, "whole", "503") == {}
        assert told_after("text", "text", "whole", "text") == told_after(*["text"] * 3, tools=()) == {}
        assert list(told_after("text", "text")) == ["GatewaySawBadCalls"]
        assert 0 <= told_after("500", "400", "401", "404", "502", "503")["GatewaySawErrors"] < 60
