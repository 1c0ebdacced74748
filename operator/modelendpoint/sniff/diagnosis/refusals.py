"""Why a server refused a request. Follow-up requests decide; the server's words fill the gaps.

Every refusal that comes here has been repeated by `retry.ask`, so it is no chance. In the first turn anything may be
wrong. After it the address, the key and the fields are known to be good, and only what the request holds is new.
"""

from modelendpoint.api.reasons import Reason
from modelendpoint.harness.base import Connection
from modelendpoint.sniff.answers import NO_STATUS, Answer, Foreign, NoAnswer, Refusal, refusal_in
from modelendpoint.sniff.diagnosis import (
    access,
    addressing,
    content,
    features,
    limits,
    network,
    replies,
    size,
    tools,
    variants,
)
from modelendpoint.sniff.diagnosis.follow_ups import passes
from modelendpoint.sniff.diagnosis.network import answered
from modelendpoint.sniff.diagnosis.wordings import Says, fix_for, says
from modelendpoint.sniff.protocols.base import Request
from modelendpoint.sniff.reply import Break, Reply
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Finding

# An error event in these words is about the request. Any other is a broken stream.
ABOUT_THE_REQUEST = (
    *(Says.TOOLS_OFF, Says.CREDENTIAL, Says.NO_MODEL, Says.BAD_FIELD),
    *(Says.TOO_LONG, Says.TOO_BIG, Says.OVER_RATE, Says.FILTER),
)
HISTORY_FIX = (
    "The chat template or the gateway cannot take a call and its result back. "
    "Serve the model with its tool-use template, or upgrade the gateway."
)


def as_reply(answer: Answer) -> Reply | None:
    """The reply, unless it is a refusal that came as the stream's first event."""
    if not isinstance(answer, Reply):
        return None
    refusal = refusal_in(answer)
    return None if refusal and (says(refusal, *ABOUT_THE_REQUEST) or access.barred(refusal)) else answer


def by_wording(connection: Connection, answer: Answer) -> Finding:
    """The best guess from this one answer."""
    if isinstance(answer, NoAnswer):
        return network.no_answer(connection, answer)
    if isinstance(answer, Foreign):
        return addressing.foreign(connection, answer)
    refusal = Refusal(200, answer.detail) if isinstance(answer, Reply) else answer
    if finding := _beyond_doubt(connection, refusal):
        return finding
    if size.is_stated(refusal):
        return size.too_big(refusal)
    if says(refusal, Says.FILTER):
        return content.filtered(refusal)
    if refusal.status == 403:
        return access.unauthorized(connection, refusal)
    if says(refusal, Says.TOO_LONG):
        return limits.from_refusal(connection, refusal)
    if says(refusal, Says.TOOLS_OFF, Says.PARSER_FAILED):
        return tools.disabled(refusal)
    if says(refusal, Says.NO_MODEL):
        return addressing.model_not_found(connection, refusal, [])
    if says(refusal, Says.CREDENTIAL):
        return access.unauthorized(connection, refusal)
    if refusal.status in (404, 405, 410, 501) or says(refusal, Says.NO_PATH):
        return addressing.wrong_path(connection, refusal)
    return _unexplained(refusal)


async def explain_first_turn(session: Session, request: Request, answer: Answer) -> Finding:
    connection = session.connection
    session.suspicion = guess = by_wording(connection, answer)
    refusal = refusal_in(answer)
    if refusal is None:
        return guess
    if finding := await _from_words(session, request, refusal):
        return finding
    if says(refusal, Says.FILTER) and not isinstance(answer, Foreign):
        return await content.explain_filter(session, request, refusal)
    if await passes(session, variants.barest(connection, request), refusal):
        return await _explain_full_request(session, request, answer, refusal) or guess
    if content.is_firewall(refusal) and await passes(session, variants.greeting(connection), refusal):
        return content.firewall(refusal)
    if isinstance(answer, Foreign):
        return await addressing.find_address(session, guess) or guess
    return await _explain_any_request(session, request, refusal, guess)


async def explain_deep_turn(session: Session, request: Request, answer: Answer) -> Finding:
    """For any request after the first turn has passed. It may be large and paid for, so it is not sent again."""
    connection = session.connection
    has_result = variants.has_result(request)
    session.suspicion = guess = explain_later_turn(connection, answer) if has_result else by_wording(connection, answer)
    refusal = refusal_in(answer)
    if refusal is None:
        return guess
    if finding := await _from_words(session, request, refusal):
        return finding
    if says(refusal, Says.FILTER):
        return content.filtered(refusal)
    if says(refusal, Says.TOO_LONG):
        return await limits.explain_long_prompt(session, request, refusal)
    if await passes(session, variants.greeting(connection), refusal) is False:
        return by_wording(connection, answer)  # The route has changed since the first turn.
    if finding := await _from_size_or_content(session, request, refusal):
        return finding
    if has_result or isinstance(answer, Foreign) or says(refusal, Says.PARSER_FAILED):
        return guess
    return _unexplained(refusal)


def explain_later_turn(connection: Connection, answer: Answer) -> Finding:
    """The best guess for a turn in which the call and its result are new."""
    refusal = refusal_in(answer)
    if isinstance(answer, Reply) and not refusal:
        finding = replies.broken_stream(answer)
        reason = Reason.TOOL_RESULT_REJECTED if answer.broken is Break.FILTERED else finding.reason
        return Finding(reason, f"In the turn after the tool result: {finding.message}", finding.hint)
    guess = by_wording(connection, answer)
    if refusal is None or isinstance(answer, Foreign):
        return guess
    if _beyond_doubt(connection, refusal) or size.is_stated(refusal) or says(refusal, Says.TOO_LONG, Says.FILTER):
        return guess
    if content.is_firewall(refusal):
        return content.firewall(refusal)
    message = f"The server made a call, then refused the turn that holds its result: {answered(refusal)}."
    return Finding(Reason.TOOL_RESULT_REJECTED, message, fix_for(refusal, Says.HISTORY) or HISTORY_FIX)


def _beyond_doubt(connection: Connection, refusal: Refusal) -> Finding | None:
    """The causes to which no follow-up could add anything."""
    if 300 <= refusal.status < 400:
        return addressing.redirected(connection, refusal)
    if says(refusal, Says.OVER_RATE):
        return size.over_rate(refusal)
    if says(refusal, Says.WANTS_CERTIFICATE) and refusal.status in (400, 401, 403, 496):
        message = f"The server requires a client certificate: {answered(refusal)}."
        return Finding(Reason.TLS_FAILED, message, network.CLIENT_CERTIFICATE_FIX)
    if finding := access.barred(refusal):
        return finding
    if refusal.status in (401, 407):
        return access.unauthorized(connection, refusal)
    if says(refusal, Says.WANTS_TLS):
        return Finding(Reason.TLS_FAILED, f"The port expects TLS: {answered(refusal)}.", "Use https:// in baseURL.")
    return None


async def _from_words(session: Session, request: Request, refusal: Refusal) -> Finding | None:
    """The causes that a server states plainly, in any turn. A web page may speak of anything."""
    if refusal.status == 200 and refusal.is_page:
        return None
    if finding := _beyond_doubt(session.connection, refusal):
        return finding
    if size.is_stated(refusal):
        return await size.explain(session, request, refusal)
    return None


async def _from_size_or_content(session: Session, request: Request, refusal: Refusal) -> Finding | None:
    """A small request passes. The causes that do not depend on any one field."""
    if network.is_proxy_timeout(refusal):
        return network.proxy_timeout(refusal)
    if not says(refusal, Says.TOO_LONG) and await size.is_the_cause(session, request, refusal):
        if says(refusal, Says.TOKENS):
            return await limits.explain_long_prompt(session, request, refusal)
        return await size.explain(session, request, refusal)
    return content.firewall(refusal) if content.is_firewall(refusal) else None


async def _explain_full_request(session: Session, request: Request, answer: Answer, refusal: Refusal) -> Finding | None:
    """The first turn is refused, and its bare prompt passes."""
    if finding := await _from_size_or_content(session, request, refusal):
        return finding
    return None if isinstance(answer, Foreign) else await features.explain(session, request, refusal)


async def _explain_any_request(session: Session, request: Request, refusal: Refusal, guess: Finding) -> Finding:
    """The first turn is refused however bare it is."""
    connection = session.connection
    if guess.reason in (Reason.UNAUTHORIZED, Reason.TOOLS_DISABLED, Reason.MALFORMED_TOOL_CALL):
        return guess
    if guess.reason is Reason.LIMITS_TOO_HIGH:
        return await limits.explain(session, refusal)
    if finding := await addressing.find_model(session, refusal):
        return finding
    if guess.reason is not Reason.WRONG_PATH:
        if variants.accepted(await session.follow_up(variants.unstreamed(variants.barest(connection, request)))):
            return features.streaming_refused(refusal)
        if named := features.named(connection, request, refusal):
            return features.refused(connection, named, refusal)
    return await addressing.find_address(session, guess) or guess


def _unexplained(refusal: Refusal) -> Finding:
    hint = "The owner of the server or the gateway can fix what it names. Its log may say more."
    if refusal.status == 200:
        return Finding(Reason.PROTOCOL_MISMATCH, f"An error came instead of a stream: {answered(refusal)}.", hint)
    if refusal.status == NO_STATUS:
        hint = "The owner of the server or the gateway can look for a crash in its log, or for a firewall's rule."
    return Finding(Reason.REQUEST_REJECTED, f"The server refused the request: {answered(refusal)}.", hint)
