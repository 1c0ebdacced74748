"""Routes that pass a quick sniff, with the deep verdict that each deserves. The verdicts are model-labelled.

A script may count its requests, so each case makes a new one for every client.
"""

import html
import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, pairwise
from random import Random

from tests.sniff import wire
from tests.sniff.routes.scripted_model import Model, as_json, damages, every
from tests.sniff.server import RESET, Response, error, healthy
from tests.sniff.wire import CHAT, PROTOCOLS, RESPONSES, Call, Text, Thinking

MALFORMED, BROKEN, CUT, TOO_HIGH = "MalformedToolCall", "StreamBroken", "OutputTruncated", "LimitsTooHigh"
REJECTED, RESULT_REJECTED = "RequestRejected", "ToolResultRejected"
EXACT, LONG_REPLY, LONG_PROMPT = "exact-arguments", "long-reply", "long-prompt"


@dataclass
class DeepCase:
    name: str
    protocol: str
    new_script: Callable
    reason: str = "Verified"
    check: str | None = None  # one that must fail
    says: tuple = ()  # found in the report's cause, fix or warnings
    env: dict = field(default_factory=dict)

    @property
    def id(self):
        return f"{self.protocol}: {self.name}"


def passes(name, new_script, *says, protocols=PROTOCOLS, **env):
    return [DeepCase(name, protocol, new_script, says=says, env=env) for protocol in protocols]


def fails(name, new_script, reason, check, *says, protocols=PROTOCOLS, **env):
    return [DeepCase(name, protocol, new_script, reason, check, says, env) for protocol in protocols]


def in_turns(damage, check):
    """Arguments are judged alike in all protocols, so these take turns."""
    return [
        DeepCase(name, protocol, partial(damages, change), MALFORMED, check, (words,))
        for (name, (change, words)), protocol in zip(damage.items(), cycle(PROTOCOLS))
    ]


def refuses(condition, response):
    return lambda: lambda seen: (seen.protocol and condition(seen) and response) or Model()(seen)


def respelled(old, new):
    """A healthy stream, with some of its bytes replaced."""

    def script(seen):
        response = Model()(seen)
        return response and Response(re.sub(old, new, response.body), content_type=response.content_type)

    return lambda: script


def results_in(seen):
    return len(re.findall(r'"role": "tool"|"tool_result"|"function_call_output"', json.dumps(seen.history)))


def user_follows_a_result(seen):
    kinds = [
        "result" if re.search('"role": "tool"|"tool_result"|_call_output"', json.dumps(m)) else m.get("role")
        for m in seen.history
    ]
    return ("result", "user") in pairwise(kinds)


def parsed_if_json(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def with_raw_tabs(arguments):
    return re.sub(r"\\.", lambda escape: "\t" if escape[0] == "\\t" else escape[0], as_json(arguments))


def all_as_strings(arguments):
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}


def narrated(calls):
    return [Text(f'<tool_call>{{"name": "{call.name}", "arguments": {call.text}}}</tool_call>') for call in calls]


def when_it_holds(sign, change):
    return lambda calls: change(calls) if sign in calls[0].text else calls


def random_typos(share):
    random = Random(7)
    return lambda text: text.replace("e", "a", 1) if random.random() < share else text


def cut_stream(seen):
    response = Model()(seen)
    if seen.streamed and response and len(response.body) > 40_000:
        return Response([response.body[:30_000], RESET])
    return response


def forgets_new_orders(seen):
    """After two results, the template loses the user's later messages."""
    if results_in(seen) >= 2 and seen.orders:
        seen.body = seen.body | {"messages": seen.history[: 1 if seen.protocol == wire.MESSAGES else 2]}
    return Model()(seen)


def runs_on(calls):
    return [Call(calls[0].text[:-2] * 4, calls[0].name)] if len(calls[0].text) > 5000 else calls


def is_long(text):
    return len(text) > 5000


WAF_PAGE = Response(b"<html><title>403 Forbidden</title><h1>403 Forbidden</h1></html>", 403, "text/html")
# What the report must say, and what the route does to each string.
DAMAGE = {
    "strips each line": (lambda text: "\n".join(map(str.strip, text.split("\n"))), "whitespace"),
    "collapses spaces": (lambda text: re.sub(r"(?<=\S) +", " ", text), "collapsed"),
    "expands tabs": (lambda text: text.replace("\t", "    "), "tabs"),
    "drops blank lines": (lambda text: text.replace("\n\n", "\n"), "blank lines"),
    "drops carriage returns": (lambda text: text.replace("\r", ""), "carriage returns"),
    "writes CRLF": (lambda text: re.sub(r"\r?\n", "\r\n", text), "CRLF"),
    "leaves a line break in front": (lambda text: f"\n{text}" if "\n" in text else text, "added"),
    "escapes line breaks twice": (lambda text: text.replace("\n", "\\n"), "escaped twice"),
    "doubles backslashes": (lambda text: text.replace("\\", "\\\\"), "doubled"),
    "unescapes twice": (lambda text: text.replace("\\\\", "\\"), "unescaped"),
    "escapes HTML": (html.escape, "HTML"),
    "decodes entities": (html.unescape, "entities"),
    "removes tags": (lambda text: re.sub(r"</?\w[^>]*>", "", text), "markup"),
    "curls quotes": (lambda text: text.replace('"', "\u201d"), '`"`'),
    "expands variables": (lambda text: text.replace("${HOME}", "/root"), "${HOME}"),
    "parses JSON in a string": (parsed_if_json, "an object"),
    "rewrites JSON in a string": (lambda text: text.replace('", "', '","').replace('": ', '":'), "JSON"),
    "reads 1.10 as a number": (lambda text: 1.1 if text == "1.10" else text, "1.1"),
    "swaps one word": (lambda text: text.replace("return", "yield"), "As plain text"),
}
LONG_DAMAGE = {
    "breaks characters in two": (lambda text: text.replace("🚀", "\ufffd\ufffd"), "replacement"),
    "decodes as Latin-1": (lambda text: text.encode().decode("latin-1"), "Latin-1"),
    "drops what is not ASCII": (lambda text: text.encode("ascii", "ignore").decode(), "non-ASCII"),
    "drops emoji": (lambda text: text.replace("🚀", ""), "As plain text"),
    "normalises Unicode": (lambda text: unicodedata.normalize("NFD", text), "normalised"),
    "loses a piece": (lambda text: text[:4096] + text[4110:], "As plain text"),
}

HEALTHY = [
    *passes("healthy", Model),
    *passes("healthy, with made-up usage", lambda: healthy),
    *passes("thinks and talks first", lambda: Model(parts=lambda calls: [Thinking("Hm."), Text("Sure."), *calls])),
    *passes("escapes what is not ASCII", lambda: Model(encode=json.dumps)),
    *passes(
        "indents its JSON", lambda: Model(encode=lambda arguments: json.dumps(arguments, indent=2, sort_keys=True))
    ),
    *passes("no usage", lambda: Model(usage=lambda _: 0), "only its head"),
    *passes("the same usage each time", lambda: Model(usage=lambda _: 1500), "only its head"),
    *passes("counts fewer tokens", lambda: Model(usage=lambda tokens: tokens * 6 // 10)),
    *passes("small limits", Model, SH_MODEL_CONTEXT_WINDOW="4096", SH_MODEL_MAX_TOKENS="512"),
    *passes("keeps to a small maxTokens", lambda: Model(most_output=1024), SH_MODEL_MAX_TOKENS="1024"),
    *passes("every value is a string (ds4 569)", lambda: Model(arguments=all_as_strings), "harness repairs"),
    *passes("raw tabs", lambda: Model(encode=with_raw_tabs), "harness repairs"),
    *passes("loses the last newline", lambda: damages(lambda text: text.removesuffix("\n")), "last newline"),
    *passes("adds an argument", lambda: Model(arguments=lambda a: a | ({"timeout": 5} if "command" in a else {}))),
    *passes("one call id each turn (Switchyard 502)", respelled(rb"(call|toolu|fc)_\d", b"call_0")),
    *passes(
        "repeats the name with a null id (sglang 35542)",
        respelled(rb'\[\{"index": 0, "function": \{', b'[{"index": 0, "id": null, "function": {"name": "write", '),
        protocols=[CHAT],
    ),
    *passes(
        "no user message after a result (mistral-common 169)",
        refuses(user_follows_a_result, error(400, "Unexpected role 'user' after role 'tool'")),
    ),
    *passes("a model that garbles accents", lambda: Model(slip=lambda text: text.replace("é", "e")), "model slipped"),
    *passes(
        "a model that misspells a word", lambda: Model(slip=lambda t: t.replace("total", "totla")), "model slipped"
    ),
    *passes("a model that slips by chance", lambda: Model(slip=random_typos(0.15))),
    *passes("a model that stops early", lambda: Model(slip=lambda t: t.partition("\n40.")[0]), "model slipped"),
    *passes("a model that loops", lambda: Model(parts=runs_on), "ran on"),
    *passes("one spoiled call", lambda: Model(parts=every(13, narrated)), "chance"),
]

FAULTY = [
    *fails("strips outer whitespace (vllm 48753)", lambda: damages(str.strip), MALFORMED, EXACT, "whitespace"),
    *in_turns(DAMAGE, EXACT),
    *in_turns(LONG_DAMAGE, LONG_REPLY),
    *fails("strips prompts too", lambda: Model(slip=str.strip), MALFORMED, EXACT, "leading whitespace", "····def"),
    *fails(
        "strips behind a weak model",
        lambda: damages(str.strip, slip=lambda text: text.replace("total", "totla")),
        MALFORMED,
        EXACT,
        "leading whitespace",
    ),
    *fails(
        "keeps one edit",
        lambda: Model(arguments=lambda a: a | {"edits": a["edits"][:1]} if "edits" in a else a),
        MALFORMED,
        EXACT,
        "`edits`",
    ),
    *fails(
        "drops numbers",
        lambda: Model(arguments=lambda a: {k: v for k, v in a.items() if k != "limit"}),
        MALFORMED,
        EXACT,
        "`limit`",
    ),
    *fails(
        "writes lists as Python does",
        lambda: Model(arguments=lambda a: {key: str(value) for key, value in a.items()}),
        MALFORMED,
        EXACT,
        "`edits`",
    ),
    *fails("gives up on markup", lambda: Model(parts=when_it_holds("<div", narrated)), MALFORMED, EXACT, "as text"),
    *fails(
        "swallows markup",
        lambda: Model(parts=when_it_holds("<div", lambda _: [Text(" " * 80)])),
        MALFORMED,
        EXACT,
        "empty",
    ),
    *fails(
        "streams <<divdiv> (vllm 38909)",
        lambda: damages(lambda text: text.replace("<div", "<<divdiv"), only_streamed=True),
        BROKEN,
        EXACT,
        "<<divdiv",
        "only streaming",
    ),
    *fails(
        "streams an integer in part (vllm 13622)",
        lambda: Model(
            encode=lambda a: re.sub(r"(?<=: \d)\d.*", "", as_json(a)) if "offset" in a else as_json(a),
            only_streamed=True,
        ),
        BROKEN,
        EXACT,
        "only streaming",
    ),
    *fails(
        "streams halves of characters, behind a weak model",
        lambda: damages(lambda t: t.replace("€", "\ufffd"), slip=lambda t: t.replace("é", "e"), only_streamed=True),
        BROKEN,
        LONG_REPLY,
        "replacement",
    ),
    *fails("cuts a long stream", lambda: cut_stream, BROKEN, LONG_REPLY, "timeout"),
    *fails(
        "2,048 tokens by default (bedrock-access-gateway 237)",
        lambda: Model(most_output=2048),
        CUT,
        LONG_REPLY,
        "2,048 tokens",
        "extraBody",
        protocols=[CHAT, RESPONSES],
    ),
    *fails("cuts a reply and does not say so", lambda: Model(most_output=1500, says_it_cut=False), CUT, LONG_REPLY),
    *fails("cuts a long argument", lambda: damages(lambda text: text[:8192]), CUT, LONG_REPLY, "8,192 of"),
    *fails("empties a long argument", lambda: damages(lambda text: "" if is_long(text) else text), CUT, LONG_REPLY),
    *fails(
        "reads the end of a long prompt (ollama 17889)",
        lambda: Model(prompt=lambda words: words[-5800:] if len(words) > 14_000 else words),
        TOO_HIGH,
        LONG_PROMPT,
        "OLLAMA_CONTEXT_LENGTH",
    ),
    *fails(
        "reads only the head", lambda: Model(prompt=lambda words: words[:60_000]), TOO_HIGH, LONG_PROMPT, "counts only"
    ),
    *fails(
        "cuts a prompt and gives no usage",
        lambda: Model(prompt=lambda words: words[-40_000:], usage=lambda _: 0),
        TOO_HIGH,
        LONG_PROMPT,
        "head",
    ),
    *fails(
        "refuses a long prompt",
        refuses(lambda seen: seen.size > 65_536, error(400, "This model's maximum context length is 16384 tokens.")),
        TOO_HIGH,
        LONG_PROMPT,
        "contextWindow: 16384",
    ),
    *fails(
        "413 past 32 KiB (ai-gateway 827)",
        refuses(lambda seen: seen.size > 32_768, Response(b"Payload Too Large", 413, "text/plain")),
        REJECTED,
        LONG_PROMPT,
        "413",
    ),
    *[
        case
        for sign in ("../", "<script", "SELECT ", "#!/bin/")
        for case in fails(
            f"a firewall against {sign}",
            refuses(lambda seen, sign=sign: sign in seen.last_words, WAF_PAGE),
            REJECTED,
            "source-code",
            "firewall",
        )
    ],
    *fails(
        "a guardrail answers for the model",
        lambda: Model(prompt=lambda words: "" if "<script" in words else words),
        REJECTED,
        "source-code",
        "guardrail",
    ),
    *fails(
        "takes two results at most",
        refuses(lambda seen: results_in(seen) > 2, error(400, "Invalid message order")),
        RESULT_REJECTED,
        "many-turns",
    ),
    *fails("forgets new orders", lambda: forgets_new_orders, RESULT_REJECTED, "many-turns", "repeats"),
    *fails(
        "narrates one call in four",
        lambda: Model(parts=every(4, narrated)),
        "Unreliable",
        "reliability",
        "ToolCallAsText",
    ),
    *fails(
        "never obeys an order", lambda: Model(parts=lambda _: [Text("No.")]), "Unreliable", "reliability", "NoToolCall"
    ),
    *fails(
        "spoils the call after a long prompt",
        lambda: lambda seen: Model(encode=(lambda _: "{}") if seen.size > 100_000 else as_json)(seen),
        MALFORMED,
        LONG_PROMPT,
    ),
    *fails(
        "spoils one call in three",
        lambda: Model(arguments=every(3, lambda _: {"arguments": {}})),
        "Unreliable",
        "reliability",
        MALFORMED,
    ),
]

DEEP_CASES = [*HEALTHY, *FAULTY]


def in_turn(cases):
    """Each route in one protocol, taking them in turn."""
    by_name = {}
    for case in cases:
        by_name.setdefault(case.name, []).append(case)
    return [alike[at % len(alike)] for at, alike in enumerate(by_name.values())]
