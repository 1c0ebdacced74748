"""A server that sends too much gets a clear verdict from a process whose memory is capped."""

import json
import subprocess
import zlib
from itertools import chain, count, repeat

import pytest

from tests.sniff import wire
from tests.sniff.drivers import COMMAND, run_sniff
from tests.sniff.routes.case import always
from tests.sniff.routes.dialects import before_the_call
from tests.sniff.server import STALL, Response
from tests.sniff.wire import CHAT, PROTOCOLS

MEMORY_CAP_KIB = 96 * 1024
MIB = 1 << 20
GZIP = {"content-encoding": "gzip"}


def bomb(byte):
    """Gzip that inflates a thousandfold, without end."""
    compressor = zlib.compressobj(wbits=31)
    first, later = (compressor.compress(byte * 16 * MIB) + compressor.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return chain([first], repeat(later * 16))


def endless(event):
    return repeat(wire.sse(CHAT, [event]))


def posts(body, *status, **fields):
    return lambda seen: seen.method == "POST" and Response(body(), *status, **fields)


def capped_report(env, *flags):
    capped = ["/bin/sh", "-c", f'ulimit -d {MEMORY_CAP_KIB} && exec "$@"', "sh", *COMMAND, "--output", "json", *flags]
    done = subprocess.run(capped, env=env, capture_output=True, text=True, timeout=200)
    assert done.stderr == ""
    return json.loads(done.stdout)


TOO_MUCH = {
    "endless text": (posts(lambda: endless(wire.chunk({"content": "🙂" * 4000}))), "StreamBroken", "characters"),
    "endless padding": (posts(lambda: endless(wire.chunk(padding="x" * 60000))), "StreamBroken", "32 MiB"),
    "endless comments": (posts(lambda: repeat(b": wait\n" * 1000)), "StreamBroken", "without a whole event"),
    "endless calls": (
        posts(lambda: (wire.sse(CHAT, [wire.call_chunk("bash", index=index)]) for index in count())),
        "StreamBroken",
        "256 calls",
    ),
    "one endless line": (posts(lambda: chain([b"data: "], repeat(b"x" * MIB))), "StreamBroken", "1 MiB"),
    "a bomb of a stream": (posts(lambda: bomb(b":"), headers=GZIP), "StreamBroken", "1 MiB"),
    "a bomb of an error": (posts(lambda: bomb(b"x"), 400, headers=GZIP), "RequestRejected", "xxx..."),
    "a bomb of a model list": (
        lambda seen: seen.method == "GET" and Response(bomb(b" "), headers=GZIP),
        "Verified",
        "",
    ),
    "no gzip after all": (posts(lambda: b"data: {}\n\n", headers=GZIP), "StreamBroken", "not compressed"),
    "deep JSON": (posts(lambda: b"data: " + b"[" * 90_000 + b"\n\n"), "StreamBroken", "100 deep"),
    "wide JSON": (posts(lambda: b"data: [" + b"{}," * 300_000 + b"{}]\n\n"), "StreamBroken", "objects and arrays"),
    "a deep error": (posts(lambda: b'{"error":' * 7000, 400), "RequestRejected", "HTTP 400"),
    "an endless error page": (posts(lambda: repeat(b"<html><p>Nope</p>" * 999), 403), "Unauthorized", '"Nope'),
    "an endless web page": (
        posts(lambda: repeat(b"<html><p>Hi</p>" * 999), 200, "text/html"),
        "ProtocolMismatch",
        "Hi",
    ),
    "an error page that stalls": (posts(lambda: [b"Who?", STALL], 401), "Unauthorized", "HTTP 401"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_ends_in_a_verdict_under_the_memory_cap(name, server):
    script, reason, words = TOO_MUCH[name]
    report = capped_report(server.add(script).env(), "--quick")
    assert report["reason"] == reason, report
    assert words in report["message"]
    assert len(report["message"]) < 500


def on_orders(body):
    return lambda seen: seen.orders and Response(body())


def endless_call():
    return chain(
        [wire.sse(CHAT, [wire.call_chunk("write", "", index=0)])], endless(wire.call_chunk(None, "\\" * 999, index=0))
    )


TOO_MUCH_WHEN_DEEP = {
    "endless reasoning": (on_orders(lambda: endless(wire.chunk({"reasoning": "🙂" * 4000}))), [], "StreamBroken"),
    "one endless line": (on_orders(lambda: chain([b"data: "], repeat(b"x" * MIB))), [], "StreamBroken"),
    "an endless call": (lambda seen: seen.orders and seen.streamed and Response(endless_call()), [], "StreamBroken"),
    "the largest prompt": (lambda seen: None, ["--prompt-tokens", "1000000"], "Verified"),
}


@pytest.mark.parametrize("name", TOO_MUCH_WHEN_DEEP)
def test_a_deep_sniff_keeps_to_the_same_cap(name, server):
    script, flags, reason = TOO_MUCH_WHEN_DEEP[name]
    env = server.add(script).env(SH_MODEL_CONTEXT_WINDOW="2000000")
    assert capped_report(env, "--deep", *flags)["reason"] == reason


def test_the_timeout_ends_a_stream_that_keeps_the_sniff_busy(server):
    route = server.add(posts(lambda: repeat(b"data: {}\n\n" * 5000)))
    verdict = run_sniff(route.env(), timeout=2)
    assert verdict.reason == "Timeout"
    assert "ran on" in verdict.message


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_long_thought_is_within_the_bounds(protocol, server):
    """As many characters as 32,000 tokens have."""
    assert run_sniff(server.add(before_the_call(wire.Thinking("thinking " * 15_000))).env(protocol)).ready


def test_control_characters_do_not_reach_the_report(server):
    verdict = run_sniff(server.add(always(Response(b"\x1b]0;x\x07\x1b[2Jno\r\nway\x00\xff", 401))).env())
    assert verdict.message.isprintable()
    assert "no way" in verdict.message
