"""Notice from real traffic that a route may be broken. All that is kept, and told, is when that was."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from modelendpoint.api.server import Cause
from modelendpoint.gateway.calls import has_whole_calls
from modelendpoint.gateway.config import Upstream
from modelendpoint.gateway.outgoing import Call

IN_A_ROW = {Cause.GATEWAY_ERRORS: 5, Cause.GATEWAY_BAD_CALLS: 3}
# Reading a reply holds up every other caller, so only some are read: few at once, short ones, and for a twentieth of
# the time.
MOST_RECORDINGS, MOST_RECORDED_BYTES, REST_FACTOR = 8, 256 * 1024, 20


class Recording:
    def __init__(self, *, is_on: bool) -> None:
        self.reply = bytearray() if is_on else None
        self.is_whole = False

    def add(self, data: bytes) -> bytes:
        if self.reply is not None:
            self.reply += data
            if len(self.reply) > MOST_RECORDED_BYTES:
                self.reply = None
        return data


class Suspicions:
    def __init__(self) -> None:
        self._runs: Counter[tuple[str, Cause]] = Counter()
        self._times: defaultdict[str, dict[Cause, float]] = defaultdict(dict)
        self._recordings, self._rested = 0, 0.0

    def ages(self) -> dict[str, dict[Cause, float]]:
        """By route, the seconds since the last run of each kind."""
        now = time.monotonic()
        return {route: {cause: now - at for cause, at in times.items()} for route, times in self._times.items()}

    def saw_status(self, call: Call, upstream: Upstream, status: int) -> None:
        """A status that a caller's own request can cause says nothing either way."""
        if upstream.is_fallback or not call.target.is_completion:
            return
        is_missing = status == HTTPStatus.NOT_FOUND and "previous_response_id" not in (call.body or {})
        has_failed = status >= 500 or status == HTTPStatus.UNAUTHORIZED or is_missing
        if has_failed or status < 300:
            self._count(call.target.route_name, Cause.GATEWAY_ERRORS, is_good=not has_failed)

    @contextmanager
    def recording(self, route: str, protocol: str, *, may_have_calls: bool) -> Iterator[Recording]:
        is_on = may_have_calls and self._recordings < MOST_RECORDINGS and time.monotonic() >= self._rested
        self._recordings += is_on
        try:
            yield (recording := Recording(is_on=is_on))
        finally:
            self._recordings -= is_on
        if recording.reply and recording.is_whole:
            began = time.monotonic()
            if (is_good := has_whole_calls(protocol, bytes(recording.reply))) is not None:
                self._count(route, Cause.GATEWAY_BAD_CALLS, is_good=is_good)
            self._rested = began + REST_FACTOR * (time.monotonic() - began)

    def _count(self, route: str, cause: Cause, *, is_good: bool) -> None:
        self._runs[route, cause] = 0 if is_good else self._runs[route, cause] + 1
        if self._runs[route, cause] >= IN_A_ROW[cause]:
            self._times[route][cause] = time.monotonic()
