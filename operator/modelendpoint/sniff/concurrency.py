"""The limit on how many of a sniff's requests may be under way at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

AT_ONCE = 4


class ConcurrencyLimit:
    def __init__(self) -> None:
        self._open = AT_ONCE
        self._taken = 0
        self._freed = asyncio.Event()

    def narrow(self) -> None:
        """Allow only one request at a time from now on."""
        self._open = 1

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        while self._taken >= self._open:
            self._freed.clear()
            await self._freed.wait()
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1
            self._freed.set()
