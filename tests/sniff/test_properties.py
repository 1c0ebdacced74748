import base64
import html
import json
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelendpoint.api.reasons import Reason
from modelendpoint.api.report import Report
from modelendpoint.harness.base import Connection
from modelendpoint.sniff import conversation, protocols
from modelendpoint.sniff.answers import Refusal
from modelendpoint.sniff.checks import ADVISORY, REQUIRED
from modelendpoint.sniff.diagnosis import refusals, replies
from modelendpoint.sniff.models import parse_models
from modelendpoint.sniff.redact import redact
from modelendpoint.sniff.reply import Reply
from modelendpoint.sniff.verdict import Check, Verdict
from tests.sniff import mutations, wire
from tests.sniff.drivers import read_stream, run_sniff
from tests.sniff.routes.case import always, says_text, when
from tests.sniff.server import Response, error

each_protocol = pytest.mark.parametrize("protocol", wire.PROTOCOLS)


def json_values(words):
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(words)
    keys = st.sampled_from(words)
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=12)


@each_protocol
@given(st.randoms(use_true_random=True), st.sampled_from([b"\n", b"\r\n", b"\r"]), st.sampled_from([1, 3, 40]))
@settings(max_examples=60)
def test_any_split_into_chunks_gives_the_same_reply(protocol, random, newline, longest):
    body = mutations.damaged(protocol, random).replace(b"\n", newline)
    chunks, at = [], 0
    while at < len(body):
        chunks.append(body[at : (at := at + random.randint(1, longest))])
    assert read_stream(protocol, chunks) == read_stream(protocol, [body])


@each_protocol
@given(st.data())
@settings(max_examples=80)
def test_no_sequence_of_events_crashes_a_parser(protocol, data):
    healthy = json.loads(json.dumps(wire.events(protocol, [wire.Thinking("Hm"), wire.Text("Hi"), mutations.CALL])))
    words = sorted({key for _, key in mutations.places(healthy) if isinstance(key, str)} | {"error", "\ud83d"})
    spots = list(mutations.places(healthy))
    for at, value in data.draw(st.lists(st.tuples(st.integers(0, len(spots) - 1), json_values(words)), max_size=6)):
        holder, key = spots[at]
        holder[key] = value
    stream = data.draw(st.just(healthy) | st.lists(st.sampled_from(healthy), max_size=20))
    named = [f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "" for event in stream]
    body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, stream, strict=True))

    answer = read_stream(protocol, [body.encode(errors="replace")])

    connection = Connection(protocol, "http://127.0.0.1", "m", {})
    if not isinstance(answer, Reply):
        assert refusals.by_wording(connection, answer).hint
    elif miss := replies.find_miss(connection, answer, mutations.WORD):
        assert miss.finding.hint
    else:
        history = conversation.Conversation(["Hi", answer, conversation.results_for(answer, mutations.WORD)])
        assert mutations.WORD in json.dumps(protocols.request_for(connection, history).body)


@given(st.integers(200, 599), json_values(["error", "message", "detail", "loc", "msg", "data", "id", "meta", "n_ctx"]))
def test_any_error_body_gets_a_cause_and_a_fix(status, document):
    body = json.dumps(document)
    finding = refusals.by_wording(Connection(wire.CHAT, "http://127.0.0.1", "m", {}), Refusal(status, body))
    assert finding.message and finding.hint
    assert all(model.id for model in parse_models(body) or [])


SPELLINGS = [
    lambda key: key,
    lambda key: quote(key, safe=""),
    lambda key: quote(quote_plus(key)).lower(),
    lambda key: json.dumps(key).replace("/", "\\/"),
    lambda key: json.dumps(json.dumps(key)),
    lambda key: "".join(f"\\u{ord(char):04x}" for char in key),
    lambda key: html.escape(key),
    lambda key: base64.b64encode(key.encode()).decode(),
    lambda key: key[:-5],
    lambda key: f"{key[:6]}...{key[-6:]}",
    lambda key: "\x00".join(key),
]
# The places where a server's text can come back.
ECHOES = [
    lambda text: always(error(401, text)),
    lambda text: always(Response(text.encode(), 400, "text/plain")),
    lambda text: always(Response(f"<html><p>{text}</p></html>".encode(), 200, "text/html")),
    lambda text: always(error(429, text, retry_after=999)),
    lambda text: always(Response(status=302, headers={"location": f"/{quote(text)}"})),
    lambda text: when(lambda seen: seen.has_result, error(400, text)),
    says_text,
]


@given(
    st.randoms(use_true_random=True),
    st.sampled_from(SPELLINGS),
    st.sampled_from(ECHOES),
    st.sampled_from([0, 140, 185, 280, 290]),
)
@settings(max_examples=120)
def test_no_report_holds_the_credential(server, random, spell, echo, padding):
    key = "".join(random.choices(string.ascii_letters + string.digits + '+/="&\\-_', k=random.randint(16, 80)))
    spelled = spell(key)
    route = server.add(echo(f"{'.' * padding} no good: {spelled} again"))
    env = route.env(
        SH_MODEL_AUTH="custom-header", SH_MODEL_HEADERS='{"K": "${SH_MODEL_HEADER_K}"}', SH_MODEL_HEADER_K=key
    )

    verdict = run_sniff(env)

    text = " ".join([verdict.message, verdict.hint, *(check.message for check in verdict.checks)])
    assert not verdict.ready
    assert [at for at in range(len(key) - 5) if key[at : at + 6] in text] == []
    assert [at for at in range(len(spelled) - 23) if spelled[at : at + 24] in text] == []


@pytest.mark.parametrize(
    ("credential", "text", "expected"),
    [
        ("sk-proj-AbCdEfGh12345678wxyz", "Key sk-proj-********wxyz.", "Key [redacted]********[redacted]."),
        ("sk-AbCdEfGh12345678", "got sk-Ab... from", "got [redacted]... from"),
        ("secret-7f3a9c21", "Check the Secret: secret-", "Check the Secret: [redacted]"),
        ("hunter2", "Bearer%20hunter2!", "Bearer%20[redacted]!"),
        ("k", "key k is unknown", "key [redacted] is unknown"),
        ("clé secrète", "cl%C3%A9+secr%C3%A8te", "[redacted]"),
        ("sk-AbCdEfGh12345678", "ask-the \x1b[31mowner\x07\r\n\u202enow", "ask-the owner now"),
    ],
)
def test_redaction_leaves_the_rest_readable(credential, text, expected):
    assert redact(text, [credential]) == expected


@given(st.text(min_size=1, max_size=5), st.integers(0, 900))
def test_the_termination_message_is_whole_json_within_2_kib(text, repeats):
    checks = tuple(Check(name, False, message=text * repeats) for name in REQUIRED | ADVISORY)
    message = Verdict(Reason.CHECK_FAILED, text * repeats, text * repeats, checks).termination_message()
    report = Report.model_validate_json(message)
    assert len(message) <= 2048
    assert len(report.checks) == len(checks)
    assert report.hint[:30] == (text * repeats)[:30]


@given(st.text(min_size=1, max_size=5), st.integers(0, 200), st.integers(8, 300))
@settings(max_examples=25)
def test_the_termination_message_fits_with_any_number_of_checks(text, repeats, count):
    checks = [Check(f"check-{number}", number != count - 1, message=text * repeats) for number in range(count)]
    message = Verdict(Reason.CHECK_FAILED, "The cause.", text * repeats, checks).termination_message()
    report = Report.model_validate_json(message)
    assert len(message) <= 2048
    assert (report.message, report.checks[-1].name) == ("The cause.", checks[-1].name)
