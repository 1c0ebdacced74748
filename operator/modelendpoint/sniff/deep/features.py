"""The advisory checks `images` and `mcp-tools`. A route that fails one still serves agents without that feature."""

from dataclasses import replace

from modelendpoint.api.reasons import Reason
from modelendpoint.harness.base import Connection, Purpose
from modelendpoint.harness.registry import profile_of
from modelendpoint.sniff import asking
from modelendpoint.sniff.answers import Refusal, refusal_in
from modelendpoint.sniff.checks import CheckFunction
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.deep import sample, trials
from modelendpoint.sniff.diagnosis import refusals, variants
from modelendpoint.sniff.diagnosis.follow_ups import passes
from modelendpoint.sniff.diagnosis.network import answered
from modelendpoint.sniff.protocols.base import Request
from modelendpoint.sniff.reply import Break
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Failed, Finding

# What MCP servers write in a schema, and the clients' own tools do not.
MCP_KEYWORDS = {
    "`$ref`": ("$ref", "$defs"),
    "`anyOf`": ("anyOf",),
    "`oneOf` or `const`": ("oneOf",),
    "a list of types": ("tags",),
}


async def images(session: Session) -> str:
    _, refusal = await _offer(session, sample.with_results(await sample.sample_round(session), has_image=True))
    if refusal is None:
        return ""
    message = f"The route refuses images in a tool's result: {answered(refusal)}."
    fix = "Serve a model that takes images, or keep the agent from reading image files."
    raise Failed(Finding(Reason.CHECK_FAILED, message, fix))


async def mcp_tools(session: Session) -> str:
    history = sample.with_results(await sample.sample_round(session))
    request, refusal = await _offer(session, replace(history, purpose=Purpose.MCP_TURN))
    if refusal is None:
        return ""
    what = "a tool as the harness passes it on from an MCP server"
    for name, keywords in MCP_KEYWORDS.items():
        if await passes(session, variants.without_keyword(request, *keywords), refusal, times=1):
            what = f"{name} in a tool's schema, as MCP servers write it"
            break
    fix = "Upgrade the server, or have a gateway rewrite the tools."
    raise Failed(Finding(Reason.CHECK_FAILED, f"The route refuses {what}: {answered(refusal)}.", fix))


def is_used(name: str, connection: Connection) -> bool:
    """Whether this client has the feature. If not, its check runs only where it is required."""
    profile = profile_of(connection)
    return {"images": connection.protocol in profile.sends_images, "mcp-tools": profile.uses_mcp}.get(name, True)


async def _offer(session: Session, conversation: Conversation) -> tuple[Request, Refusal | None]:
    """The request, and its refusal if the feature in it is the cause."""
    request, answer = await asking.send(session, conversation, trials.CHATTER_CHARS)
    reply = refusals.as_reply(answer)
    if reply and reply.broken is not Break.ERROR:
        return request, None
    # If the history is refused without the feature too, this says why.
    await asking.go_on(session, sample.with_results(await sample.sample_round(session)))
    if refusal := refusal_in(answer):
        return request, refusal
    raise Failed(refusals.explain_later_turn(session.connection, answer))


FEATURES: dict[str, CheckFunction] = {"images": images, "mcp-tools": mcp_tools}
