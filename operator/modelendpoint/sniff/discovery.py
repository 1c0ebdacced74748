"""Which protocols a server speaks. Each is asked for a greeting, which is read only to its first token."""

import asyncio
from contextlib import suppress

from modelendpoint.harness.base import Connection
from modelendpoint.sniff.answers import Foreign, Refusal
from modelendpoint.sniff.client import Client
from modelendpoint.sniff.diagnosis import variants

GREETING_SECONDS = 60
_NOT_SERVED = (404, 405, 501)


async def is_spoken(connection: Connection) -> bool | None:
    """None if the answer does not tell, as after a timeout or a rate limit. Raises ConfigError."""
    with suppress(TimeoutError):
        async with Client(connection) as client, asyncio.timeout(GREETING_SECONDS):
            answer = await client.send(variants.greeting(connection), glance=True)
        if isinstance(answer, Foreign):
            return answer.protocol == connection.protocol
        if isinstance(answer, Refusal) and answer.status in _NOT_SERVED:
            return False
        return variants.accepted(answer) or None
    return None
