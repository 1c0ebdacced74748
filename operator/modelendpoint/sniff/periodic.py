"""The first turn of a periodic sniff: a small request, whose call carries a sample of what parsers damage.

A sample is too little to tell a parser's damage from a model's slip. So a changed one is only reported, for a deep
sniff to decide. Where no call carries it, the usual `echo` gives the verdict, so each of its failures still counts.
"""

from dataclasses import replace

from modelendpoint.sniff import checks, feature_fallback, retry
from modelendpoint.sniff.conversation import Conversation, is_runnable
from modelendpoint.sniff.deep import orders, trials
from modelendpoint.sniff.deep.attempt import Attempt, judge
from modelendpoint.sniff.diagnosis import refusals, variants
from modelendpoint.sniff.protocols import request_for
from modelendpoint.sniff.session import FirstTurn, Session

_REFUSED = "The route refuses a request that holds markup, and takes one without."


async def sampled_call(session: Session) -> str:
    first = await _give_sample(session)
    if first and _carries_the_order(first):
        session.first_turn = FirstTurn(first.order.mark, first.reply, first.order.prompt, "The file is written.")
        warnings = checks.first_turn_warnings(session, first.reply)
    else:
        warnings = await checks.tool_call(session)
    change = _change_in(first)
    if change and not (first and first.difference and first.difference.signature):
        session.client.meter.retries += 1
        second = await _give_sample(session)
        change = "" if _are_slips(first, second) else _change_in(second)
    session.evidence.sample_changed = change
    return "; ".join(filter(None, [warnings, change and f"the sample did not arrive as sent: {change.rstrip('.')}"]))


async def _give_sample(session: Session) -> Attempt | None:
    """None if the route refuses the request."""
    while True:
        order = orders.SAMPLE()
        request = request_for(session.connection, Conversation([order.prompt], session.system))
        request = replace(request, longest_reply=trials.CHATTER_CHARS)
        answer = await retry.ask(session, request, variants.barest(session.connection, request))
        if reply := refusals.as_reply(answer):
            return judge(session.connection, order, reply)
        if not feature_fallback.gave_up_a_part(session, answer):
            return None


def _carries_the_order(attempt: Attempt) -> bool:
    order, reply = attempt.order, attempt.reply
    ordered = (call for call in reply.calls if call.name == order.tool and order.mark in call.text)
    return not (reply.broken or reply.ran_on) and any(map(is_runnable, ordered))


def _are_slips(first: Attempt | None, second: Attempt | None) -> bool:
    """Software does the same to the sample each time, and a model that slips seldom does."""
    if not (first and first.difference and second and second.difference) or second.by_the_route:
        return False
    return first.difference.received != second.difference.received


def _change_in(attempt: Attempt | None) -> str:
    """A model that answers in prose, or with another call, has changed nothing."""
    if attempt is None:
        return _REFUSED
    return attempt.finding.message if attempt.finding and (attempt.difference or attempt.by_the_route) else ""
