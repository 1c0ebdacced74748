"""A reply passes byte for byte, but for the key in its errors."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelendpoint.gateway.replies import ReplyFilter
from tests.sniff import wire
from tests.sniff.server import KEY

each_protocol = pytest.mark.parametrize("protocol", wire.PROTOCOLS)


def filtered(stream, size, key=KEY):
    replies = ReplyFilter([key])
    return b"".join(
        replies.feed(stream[at : at + size]) for at in range(0, len(stream), size)
    ) + replies.rest(), replies


@each_protocol
@given(size=st.integers(1, 4000), ending=st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_is_unchanged_and_counted_however_it_is_cut(protocol, size, ending):
    parts = [wire.Text('An error: ollama failed, "usage": {} é'), wire.Call(wire.arguments("ollama"))]
    stream = wire.sse(protocol, wire.events(protocol, parts, cached=50, tokens=(700, 30))).replace(b"\n", ending)

    passed, replies = filtered(stream, size, key="ollama")

    assert (passed, replies.tokens) == (stream, {"input": 700, "output": 30})


ERRORS = [
    f'data: {{"error": {{"message": "bad key {KEY}"}}}}\n\n',
    f'data: {{"object": "error", "message": "bad key {KEY[:20]}..."}}\n\n',
    f'event: error\ndata: {{"detail": "{KEY[4:]}"}}\n\n',
    f"event: error\ndata: bad key {KEY}",
    f": {KEY}\n\n",
    "data: " + json.dumps({"error": KEY}).replace("/", "\\/").replace("+", "\\u002b") + "\n\n",
    "data: " + json.dumps({"response": {"instructions": "x" * 50_000, "error": {"message": KEY}}}) + "\n\n",
]


@pytest.mark.parametrize("event", ERRORS, ids=range(len(ERRORS)))
@pytest.mark.parametrize("size", [1, 7, 100_000])
def test_the_key_is_taken_out_of_an_error_event(event, size):
    passed = filtered(event.encode(), size)[0].decode()
    assert "[redacted]" in passed
    assert [at for at in range(len(KEY) - 7) if KEY[at : at + 8] in passed] == []


def test_a_long_list_of_models_passes_whole():
    models = json.dumps([{"id": f"model-{number}"} for number in range(5000)]).encode()
    assert ReplyFilter([KEY]).document(models) == models
