"""What one tenant may hold at once, so that it cannot starve the others."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from modelendpoint.gateway.checks import MOST_BODY_BYTES
from modelendpoint.gateway.errors import Rejected

MOST_OPEN_REQUESTS = 256
MOST_HELD_BYTES = 2 * MOST_BODY_BYTES


class Share:
    """What one request holds of its tenant's limits."""

    def __init__(self, held: Counter[str], tenant: str) -> None:
        self._held, self._tenant, self._bytes = held, tenant, 0

    def hold(self, size: int) -> None:
        self._bytes += size
        self._held[self._tenant] += size
        if self._held[self._tenant] > MOST_HELD_BYTES:
            raise Rejected(429, f"you have {MOST_HELD_BYTES >> 20} MiB of requests waiting for a reply. Try again.")

    def release_bytes(self) -> None:
        self._held[self._tenant] -= self._bytes
        self._bytes = 0


class TenantLimits:
    def __init__(self) -> None:
        self._open: Counter[str] = Counter()
        self._held: Counter[str] = Counter()

    @contextmanager
    def admit(self, tenant: str) -> Iterator[Share]:
        if self._open[tenant] >= MOST_OPEN_REQUESTS:
            raise Rejected(429, f"you have {MOST_OPEN_REQUESTS} requests open. Try again when one has ended.")
        self._open[tenant] += 1
        share = Share(self._held, tenant)
        try:
            yield share
        finally:
            share.release_bytes()
            self._open[tenant] -= 1
