"""The sniff against Pi on streams that nobody thought of."""

from random import Random

import pytest

from modelendpoint.sniff.arguments import arguments_of
from modelendpoint.sniff.conversation import echoes
from modelendpoint.sniff.reply import Reply
from tests.sniff.drivers import pi_env, read_stream, run_pi
from tests.sniff.mutations import WORD, damaged
from tests.sniff.server import Response
from tests.sniff.wire import PROTOCOLS

STREAMS = 300


def sends(body):
    return lambda seen: seen.wants_call and Response(body)


def pi_runs_the_command(report):
    return report["ok"] and any(
        call["usable"] and call["arguments"]["command"] == f"echo {WORD}" for call in report["toolCalls"]
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_damaged_stream_is_usable_exactly_when_it_is_to_pi(protocol, server):
    random = Random(protocol)
    bodies = [damaged(protocol, random) for _ in range(STREAMS)]
    reports = run_pi([pi_env(server.add(sends(body)).env(protocol), WORD) for body in bodies])
    assert STREAMS / 10 < sum(map(pi_runs_the_command, reports)) < STREAMS * 9 / 10

    disagreements = []
    for body, report in zip(bodies, reports, strict=True):
        reply = read_stream(protocol, [body])
        intact = isinstance(reply, Reply) and not reply.broken
        usable = intact and any(echoes(call, WORD) for call in reply.calls)
        # A listed difference: Pi guesses at arguments that are not valid JSON.
        guessed = intact and any(call.name == "bash" and not arguments_of(call) and call.text for call in reply.calls)
        if (usable and not report["ok"]) or (pi_runs_the_command(report) and not usable and not guessed):
            disagreements.append((body.decode(), report, reply))
    assert disagreements == []
