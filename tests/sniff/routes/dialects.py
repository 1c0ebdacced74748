"""Streams that the harness can use, however odd. A name in brackets is a public report of that shape."""

import gzip
import json

from tests.sniff.routes.case import (
    answers,
    cases,
    dropping,
    edits,
    edits_bytes,
    streams,
    with_arguments,
    without,
)
from tests.sniff.server import Response, error, healthy, json_response, reply
from tests.sniff.wire import (
    CHAT,
    DONE,
    MESSAGES,
    PROTOCOLS,
    RESPONSES,
    Call,
    Text,
    Thinking,
    arguments,
    call_chunk,
    chunk,
    pieces,
)

END = [chunk(finish="tool_calls"), DONE]


def before_the_call(*parts):
    return answers(lambda word: [*parts, Call(arguments(word))])


def finishes(reason):
    return answers(lambda word: [Call(arguments(word))], finish=reason)


def in_pieces(first, later):
    """A Chat Completions call whose first and later chunks carry these fields."""
    return streams(
        lambda text: [
            call_chunk(arguments="", **first),
            *(call_chunk(arguments=piece, **later) for piece in pieces(text)),
            *END,
        ]
    )


def wants_reasoning_back(seen):
    if seen.has_result and "Let me think." not in json.dumps(seen.history):
        return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    return before_the_call(Thinking("Let me think."))(seen)


def wants_signature_back(seen):
    detail = {"type": "reasoning.encrypted", "id": "call_0", "data": "c2ln"}
    if seen.has_result and seen.history[2].get("reasoning_details") != [detail]:
        return error(400, "Function call is missing a thought_signature.")
    return edits(lambda stream: [*stream[:-3], chunk({"reasoning_details": [detail]}), *stream[-3:]])(seen)


def moved_within_the_origin(seen):
    if not seen.path.startswith("/new"):
        return Response(status=307, headers={"location": f"{seen.url}/new{seen.path}"})
    seen.path = seen.path.removeprefix("/new")
    return None


def lists(*models):
    return lambda seen: seen.method == "GET" and json_response({"data": list(models)})


def input_in_the_start_block(stream):
    text = "".join(event["delta"]["partial_json"] for event in stream if event["type"] == "content_block_delta")
    stream[1]["content_block"]["input"] = json.loads(text)
    return dropping("content_block_delta")(stream)


def thinking_in_a_text_block(stream):
    stream[1]["content_block"] = {"type": "text", "text": ""}
    return [stream[0], *stream]


def both_on_index_zero(stream):
    return [{**event, "index": 0} if "index" in event else event for event in stream]


DIALECTS = [
    *cases(PROTOCOLS, "healthy", healthy),
    *cases(PROTOCOLS, "text before the call", before_the_call(Text("Bien sûr, 好的 🙂\u2028"))),
    *cases(PROTOCOLS, "thinking before the call", before_the_call(Thinking("Hm."), Text("\n\n"))),
    *cases(PROTOCOLS, "text after the call", answers(lambda word: [Call(arguments(word)), Text("Running.")])),
    *cases(PROTOCOLS, "narrates and also calls", before_the_call(Text('<tool_call>{"name": "bash"}</tool_call>'))),
    *cases(PROTOCOLS, "an invalid call beside a right one", before_the_call(Call("{}", "ls")), "Verified", "not valid"),
    *cases(PROTOCOLS, "wants its reasoning back", wants_reasoning_back),
    *cases(PROTOCOLS, "quotes the word", with_arguments('{"command": "echo \\"WORD\\"", "timeout": 10}')),
    *cases(CHAT, "timeout as a string", with_arguments('{"command": "echo WORD", "timeout": "5", "why": "asked"}')),
    *cases(CHAT, "timeout null", with_arguments('\n{\n  "command": "echo WORD", "timeout": null\n}\n')),
    *cases(PROTOCOLS, "another content type", edits_bytes(lambda body: body, content_type="application/json")),
    *cases(PROTOCOLS, "CRLF", edits_bytes(lambda body: body.replace(b"\n", b"\r\n"))),
    *cases(PROTOCOLS, "CR", edits_bytes(lambda body: body.replace(b"\n", b"\r"))),
    *cases(PROTOCOLS, "comments", edits_bytes(lambda body: body.replace(b"\n\n", b"\n\n: PROCESSING\n\n"))),
    *cases(
        PROTOCOLS, "ids and retry", edits_bytes(lambda body: b"retry: 9\n\n" + body.replace(b"\n\n", b"\nid: 1\n\n\n"))
    ),
    *cases(PROTOCOLS, "no space after the colon", edits_bytes(lambda body: body.replace(b"data: ", b"data:"))),
    *cases(PROTOCOLS, "data over two lines", edits_bytes(lambda body: body.replace(b"data: {", b"data: {\ndata: "))),
    *cases(PROTOCOLS, "byte order mark", edits_bytes(lambda body: b"\xef\xbb\xbf" + body)),
    *cases(PROTOCOLS, "no blank line at the end", edits_bytes(lambda body: body.rstrip())),
    *cases(PROTOCOLS, "a byte at a time", edits_bytes(lambda body: [bytes([byte]) for byte in body])),
    *cases(PROTOCOLS, "gzip", edits_bytes(gzip.compress, headers={"content-encoding": "gzip"})),
    *cases(PROTOCOLS, "ping", edits(lambda stream: [stream[0], {"type": "ping"}, *stream[1:]], named=True)),
    *cases(PROTOCOLS, "307 within the origin", moved_within_the_origin),
    *cases(
        PROTOCOLS, "another call after the result", lambda seen: seen.has_result and reply(seen, Call(arguments("b")))
    ),
    *cases(PROTOCOLS, "a raw tab in the arguments", with_arguments('{"command": "echo\tWORD"}')),
    *cases(PROTOCOLS, "silent after the result", lambda seen: seen.has_result and reply(seen), "Verified", "empty"),
    *cases(PROTOCOLS, "no model list", lambda seen: seen.method == "GET" and error(404, "no")),
    *cases(
        CHAT,
        "the model list crashes",
        lambda seen: seen.method == "GET" and error(500, "no"),
        "Verified",
        "not compared",
    ),
    *cases(CHAT, "only the trained window", lists({"id": "x", "meta": {"n_ctx_train": 4096}})),
    *cases(CHAT, "another model's window", lists({"id": "acme/coder-7b"}, {"id": "x", "max_model_len": 512})),
    *cases(CHAT, "a window that just fits", lists({"id": "acme/coder-7b", "max_model_len": 131072})),
    *cases(CHAT, "trailing slash", healthy, SH_MODEL_BASE_URL="{url}/v1/"),
    # Chat Completions
    *cases(
        CHAT, "whole, no index, finish stop", streams(lambda text: [call_chunk("bash", text), chunk(finish="stop")])
    ),
    *cases(CHAT, "no index, the id in every chunk", in_pieces({"name": "bash", "id": "a"}, {"id": "a"})),
    *cases(CHAT, "no id", edits(without("id"))),
    *cases(CHAT, "no type", edits(without("type"))),
    *cases(CHAT, "no usage", edits(without("usage"))),
    *cases(CHAT, "id and name repeated", in_pieces(*[{"name": "bash", "id": "0", "index": 0}] * 2)),
    *cases(CHAT, "empty name later (sglang 4700)", in_pieces({"name": "bash", "index": 0}, {"name": "", "index": 0})),
    *cases(CHAT, "the name comes late", in_pieces({"id": "a", "index": 0}, {"name": "bash", "index": 0})),
    *cases(CHAT, "index starts at one", in_pieces({"name": "bash", "id": "a", "index": 1}, {"index": 1})),
    *cases(CHAT, "a new id midway", in_pieces({"name": "bash", "id": "a", "index": 0}, {"id": "b", "index": 0})),
    *[
        case
        for reason in ("stop", "length", "end", "function_call")
        for case in cases(CHAT, f"finish {reason}", finishes(reason))
    ],
    *cases(CHAT, "no [DONE]", edits(lambda stream: stream[:-1])),
    *cases(CHAT, "junk after [DONE]", edits(lambda stream: [*stream, "bye"])),
    *cases(CHAT, "empty choices, no delta", edits(lambda stream: [chunk(choices=[]), chunk(choices=[{}]), *stream])),
    *cases(CHAT, "error null", edits(lambda stream: [chunk(error=None), "null", *stream])),
    *cases(
        CHAT, "nulls (sglang 18335)", edits(lambda s: [chunk(dict.fromkeys(["role", "content", "tool_calls"])), *s])
    ),
    *cases(CHAT, "two finishes (sglang 8417)", edits(lambda stream: [*stream[:-1], chunk(finish="stop"), DONE])),
    *cases(
        CHAT,
        "empty last call (vllm 38603)",
        edits(lambda s: [*s[:-3], call_chunk("", "", index=0, id="", type=""), *END]),
    ),
    *cases(CHAT, "content as a list", edits(lambda stream: [chunk({"content": [{"type": "thinking"}]}), *stream])),
    *cases(CHAT, "wants its signature back", wants_signature_back),
    *cases(
        CHAT,
        "two ids on one index (ollama 15457)",
        streams(lambda text: [*(call_chunk("bash", text, index=0, id=name) for name in "ab"), *END]),
        "Verified",
        "share one index",
    ),
    # Messages
    *cases(MESSAGES, "no index", edits(without("index"))),
    *cases(MESSAGES, "no id", edits(without("id"))),
    *cases(MESSAGES, "end_turn (bifrost 3638)", finishes("end_turn")),
    *cases(MESSAGES, "max_tokens with a whole call", finishes("max_tokens")),
    *cases(MESSAGES, "no stop reason", edits(without("stop_reason")), "Verified", "no stop reason"),
    *cases(MESSAGES, "no message_start", edits(dropping("message_start"))),
    *cases(MESSAGES, "no block stop (claude-code-router 1725)", edits(dropping("content_block_stop"), [Text("Hi")])),
    *cases(MESSAGES, "two ids on one index", edits(both_on_index_zero, [Call(arguments("first"))])),
    *cases(MESSAGES, "thinking as text (litellm 32357)", edits(thinking_in_a_text_block, [Thinking("Hm.")])),
    *cases(MESSAGES, "[DONE] at the end", edits(lambda stream: [*stream, DONE])),
    *cases(
        MESSAGES,
        "input in a block that never stops",
        edits(lambda stream: dropping("content_block_stop")(input_in_the_start_block(stream))),
    ),
    # Responses
    *cases(RESPONSES, "no event lines", edits(lambda stream: [*stream, DONE], named=False)),
    *cases(RESPONSES, "no output_index", edits(without("output_index"))),
    *cases(RESPONSES, "no ids", edits(without("id"), [Text("Hi")])),
    *cases(RESPONSES, "no arguments.done", edits(dropping("response.function_call_arguments.done"))),
    *cases(RESPONSES, "no deltas", edits(dropping("response.function_call_arguments.delta"))),
    *cases(RESPONSES, "arguments only in the finished item", edits(lambda stream: [*stream[:2], *stream[-2:]])),
    *cases(RESPONSES, "a lost delta, repaired by arguments.done", edits(lambda stream: [*stream[:2], *stream[3:]])),
    *cases(RESPONSES, "incomplete with a whole call", finishes("incomplete")),
    *cases(RESPONSES, "no response.completed", edits(lambda stream: stream[:-1]), "Verified", "response.completed"),
]
