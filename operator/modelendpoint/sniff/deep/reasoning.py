"""The check `reasoning-replay`: signed or encrypted reasoning must be accepted back, every time.

Only the backend that wrote it can read it. Behind a URL with two backends, half of all replays fail,
and sending it again hides that. So every refusal counts here, also one that another check has retried away.
"""

from modelendpoint.api.reasons import Reason
from modelendpoint.sniff import asking
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.deep import orders, sample, trials
from modelendpoint.sniff.diagnosis.network import answered
from modelendpoint.sniff.diagnosis.wordings import AFFINITY_FIX, Says, says
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Failed, Finding

# Two backends pass eight replays once in 256 times.
REPLAYS = 8
# For a refusal that does not say why: the replays in which it must recur, and the plain requests that must pass.
CONFIRMATIONS, CONTROLS = 12, 8


async def reasoning_replay(session: Session) -> str:
    evidence, round_ = session.evidence, await _sealed_round(session)
    refused = evidence.chance_replay_refusals

    async def replay(round_: Conversation) -> None:
        await asking.ask(session, sample.with_results(round_), longest_reply=trials.CHATTER_CHARS)

    while round_ and evidence.replays < REPLAYS and not refused:
        await replay(round_)
    if not refused and (refusal := evidence.dropped_thinking_after):
        return f"the route refuses its own thinking, so the harness goes on without it: {answered(refusal)}"
    if not (round_ and refused):
        return ""
    if not any(says(refusal, Says.REASONING_STATE) for refusal in refused):
        for _ in range(CONFIRMATIONS):
            if len(refused) < 2:
                await replay(round_)
        for _ in range(CONTROLS):
            if len(refused) >= 2 and not evidence.chance_refusals:
                await trials.give(session, orders.plain)
        if len(refused) < 2 or evidence.chance_refusals:
            return ""  # The route refuses any request now and then, which is for `reliability` to judge.
    message = f"The route refuses its own reasoning state only some of the time: {answered(refused[-1])}."
    raise Failed(Finding(Reason.TOOL_RESULT_REJECTED, message, AFFINITY_FIX))


async def _sealed_round(session: Session) -> Conversation | None:
    """None if the model seals no reasoning. A replay keeps its system prompt, by which a gateway may route it."""
    if not session.evidence.sealed_round:
        await sample.sample_round(session)
    _, first, prompt, _ = session.first_turn
    first_round = Conversation([prompt, first]) if first.has_sealed_reasoning else None
    return session.evidence.sealed_round or first_round
