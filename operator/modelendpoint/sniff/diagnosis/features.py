"""Which part of the harness's first request a server refuses, found by putting back one part after another."""

import re

from modelendpoint.api.reasons import Reason
from modelendpoint.harness.base import Connection
from modelendpoint.sniff.answers import Refusal
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.diagnosis import content, limits, tools, variants
from modelendpoint.sniff.diagnosis.follow_ups import passes
from modelendpoint.sniff.diagnosis.network import answered
from modelendpoint.sniff.diagnosis.wordings import Says, fix_for, says
from modelendpoint.sniff.protocols import request_for
from modelendpoint.sniff.protocols.base import Request
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Finding

FEATURE_NAMES = {
    variants.BETA_HEADER: "the header `anthropic-beta`",
    variants.SYSTEM_PROMPT: "a `system` prompt",
    variants.CONTENT_PARTS: "`content` as a list of parts",
}
TOKEN_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


async def explain(session: Session, request: Request, refusal: Refusal) -> Finding | None:
    """A bare prompt passes. None when the follow-ups tell nothing."""
    connection = session.connection
    plainest = variants.plainest(connection, request)
    tools_pass = await passes(session, plainest, refusal)
    if tools_pass is None:
        return None
    if not tools_pass:
        return await _explain_tools(session, plainest, refusal)

    culprits = await _refused_features(session, request, refusal)
    if not culprits:
        return None
    if culprits[0] == "tool_choice" and fix_for(refusal, Says.TOOLS_OFF):
        return tools.disabled(refusal)
    if culprits[0] in TOKEN_FIELDS and await _is_too_many(session, request, refusal, culprits[0]):
        return await limits.explain_token_field(session, request, refusal, culprits[0])
    if culprits == [variants.SYSTEM_PROMPT]:
        return await _explain_system_prompt(session, refusal)
    return refused(connection, culprits, refusal)


async def _is_too_many(session: Session, request: Request, refusal: Refusal, field: str) -> bool:
    """Whether it is the number that is refused, and not the field."""
    if field in session.connection.extra_body:
        return says(refusal, Says.TOO_LONG)
    few = variants.with_fields(request, **{field: variants.FEW_TOKENS})
    return request.protocol == "anthropic" or await passes(session, few, refusal) is not False


async def _explain_tools(session: Session, plainest: Request, refusal: Refusal) -> Finding:
    if variants.accepted(await session.follow_up(variants.unstreamed(plainest))):
        return streaming_refused(refusal, "tools in a streamed request")
    if says(refusal, Says.TOO_LONG):
        return await limits.explain(session, refusal)
    return await tools.explain(session, plainest, refusal)


async def _explain_system_prompt(session: Session, refusal: Refusal) -> Finding:
    """It may be the prompt's length, its words, or that there is one at all."""
    connection = session.connection
    if says(refusal, Says.TOO_LONG):
        return await limits.explain(session, refusal)
    if await passes(session, request_for(connection, Conversation(["Say OK."], system="Be brief.")), refusal):
        return content.filtered(refusal, "the words of the system prompt")
    return refused(connection, [variants.SYSTEM_PROMPT], refusal)


async def _refused_features(session: Session, request: Request, refusal: Refusal) -> list[str]:
    connection = session.connection

    async def passes_without(features: list[str]) -> bool | None:
        return await passes(session, variants.without(connection, request, features), refusal)

    suspects = named(connection, request, refusal)
    if len(suspects) == 1 and await passes_without(suspects):
        return suspects
    culprits: list[str] = []
    left_out = variants.features(connection, request)
    while left_out:
        feature = left_out.pop()
        if await passes_without([*left_out, *culprits]) is False:
            culprits.insert(0, feature)
    return culprits


def named(connection: Connection, request: Request, refusal: Refusal) -> list[str]:
    """The fields of which the server complains by name."""
    if not says(refusal, Says.BAD_FIELD):
        return []
    fields = [name for name in variants.features(connection, request) if name not in FEATURE_NAMES]
    return [name for name in fields if re.search(rf"\b{re.escape(name)}\b", refusal.words)]


def refused(connection: Connection, features: list[str], refusal: Refusal) -> Finding:
    names = " and ".join(FEATURE_NAMES.get(name, name if " " in name else f"the field `{name}`") for name in features)
    if own := [name for name in features if name in connection.extra_body]:
        hint = f"Remove {', '.join(own)} from extraBody, or give it a value that the server takes."
    elif features[0] in (variants.SYSTEM_PROMPT, variants.CONTENT_PARTS):
        hint = f"The harness always sends {names}. Use a chat template or a server version that takes it."
    elif features[0] == "eager_input_streaming":
        hint = "Set ANTHROPIC_BASE_URL, with which the harness leaves `eager_input_streaming` out."
    else:
        hint = (
            f"The harness always sends {names}. Upgrade the server, or have a gateway drop it "
            "(LiteLLM: additional_drop_params)."
        )
    return Finding(Reason.REQUEST_REJECTED, f"The server refuses {names}: {answered(refusal)}.", hint)


def streaming_refused(refusal: Refusal, what: str = "a streamed request") -> Finding:
    message = f"The server refuses {what}: {answered(refusal)}. Only streaming fails, and the harness always streams."
    hint = "The owner of the gateway or the server can turn streaming on for this route, or upgrade it."
    return Finding(Reason.STREAM_BROKEN, message, hint)
