"""A harness may ask for less: by itself, once a request is refused, or because the spec says `plainRequests`."""

from dataclasses import replace

from modelendpoint.api.reasons import Reason
from modelendpoint.harness.registry import HARNESSES
from modelendpoint.sniff.answers import Answer, Refusal
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.diagnosis import variants
from modelendpoint.sniff.diagnosis.follow_ups import INVALID_REQUEST
from modelendpoint.sniff.diagnosis.size import BODY_LIMIT_FIX
from modelendpoint.sniff.protocols import request_for
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Finding

PLAIN_FIX = "Set spec.plainRequests: true. The harness then leaves out its optional features, and the route takes that."


def gave_up_a_part(session: Session, answer: Answer) -> bool:
    """If so, every later request of the sniff goes without it, as the harness's would."""
    connection = session.connection
    if not (isinstance(answer, Refusal) and answer.status in INVALID_REQUEST):
        return False
    if part := HARNESSES[connection.harness].gives_up(connection, answer.words):
        session.connection = replace(connection, omits=connection.omits | {part})
    return bool(part)


def warning(session: Session) -> str:
    if not (parts := session.connection.omits - session.client.connection.omits):
        return ""
    spared = "; spec.plainRequests: true spares it that" if HARNESSES[session.connection.harness].plain else ""
    return f"the route refuses the harness's first request, and takes it without {', '.join(sorted(parts))}{spared}"


async def with_plain_fix(session: Session, conversation: Conversation, finding: Finding) -> Finding:
    """The hint is given only where the plainer request is seen to pass. It would not help for long with a size."""
    declared, plain = session.client.connection, HARNESSES[session.connection.harness].plain
    about_a_feature = finding.reason in (Reason.REQUEST_REJECTED, Reason.TOOLS_DISABLED, Reason.MALFORMED_TOOL_CALL)
    if plain <= declared.omits or not about_a_feature or BODY_LIMIT_FIX in finding.hint:
        return finding
    answer = await session.fork().follow_up(request_for(replace(declared, omits=plain), conversation))
    return replace(finding, reason=Reason.REQUEST_REJECTED, hint=PLAIN_FIX) if variants.accepted(answer) else finding
