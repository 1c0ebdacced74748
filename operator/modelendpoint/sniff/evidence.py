"""What a sniff's checks have seen in passing, and another check needs. The sessions of one sniff share it."""

import asyncio
from dataclasses import dataclass, field

from modelendpoint.sniff.answers import Refusal
from modelendpoint.sniff.conversation import Conversation
from modelendpoint.sniff.protocols.base import Request
from modelendpoint.sniff.reply import Reply


@dataclass
class Evidence:
    replays: int = 0
    """Requests with signed or encrypted reasoning that were accepted."""
    chance_replay_refusals: list[Refusal] = field(default_factory=list)
    """Refusals of such a request, which then passed when it was sent again."""
    chance_refusals: list[Refusal] = field(default_factory=list)
    """Refusals of any other request that then passed."""
    dropped_thinking_after: Refusal | None = None
    """A refusal after which the client goes on without its thinking blocks."""
    sealed_round: Conversation | None = None
    """A short prompt, and a reply to it that has such reasoning and a call."""
    second_turn: Reply = field(default_factory=Reply)
    sample_changed: str = ""
    """How a periodic sniff's sample arrived changed."""
    proved_tokens: int = 0
    """The longest prompt that the route is known to have read whole."""

    sample_round: Conversation | None = None
    sample_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    measured: tuple[Reply, Reply] | None = None
    """The replies to a short prompt, and to the same with a known number of words more."""

    def count_accepted(self, request: Request, refused_before: Refusal | None) -> None:
        self.replays += request.replays_reasoning
        if refused_before:
            (self.chance_replay_refusals if request.replays_reasoning else self.chance_refusals).append(refused_before)
