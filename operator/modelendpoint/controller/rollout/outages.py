"""When to send a workload an event that its endpoint is down, or is back. No I/O."""

from datetime import datetime, timedelta

from modelendpoint.api.status import Status
from modelendpoint.controller.rollout.namespace_rollout import NamespaceRollout
from modelendpoint.controller.runtime.keys import ObjectKey
from modelendpoint.controller.transitions import Event
from modelendpoint.projection.outages import NOT_SERVING, SERVING, is_on_other_route, outage_message

# An event is kept for an hour, and a tenant has nothing else to go by.
EVENT_LIFETIME = timedelta(hours=1)
REMIND_AFTER = timedelta(minutes=45)


class OutageEvents:
    def __init__(self, inherited: set[ObjectKey]) -> None:
        self._inherited = set(inherited)
        """Workloads to which an earlier leader may have sent an outage's event."""
        self._told: dict[ObjectKey, tuple[str, datetime]] = {}

    def due(self, group: NamespaceRollout, status: Status, now: datetime) -> dict[ObjectKey, Event]:
        """`status` is that of the endpoint that the workloads name, which during a failover is not the active one."""
        events = {}
        for key, seen in group.observed.items():
            endpoint = group.binding.for_harness(seen.state.harness).source
            if (source := endpoint.status) is None:
                continue
            told, time = self._told.get(key, (None, now))
            # One that waits on a route that was down is still cut off, although the newer route passes.
            outage = outage_message(*endpoint.key, source)
            message = told if (told or outage) and is_on_other_route(source, seen.state.revision) else outage
            if seen.listed_only:
                self._told.pop(key, None)
            elif message and (message != told or now - time > REMIND_AFTER):
                self._told[key] = message, now
                events[key] = Event(NOT_SERVING, message, warning=True)
            elif not message and (
                told or (key in self._inherited and any(_has_just_ended(it, now) for it in (status, source)))
            ):
                self._told.pop(key, None)
                events[key] = Event(
                    SERVING, f"ModelEndpoint {'/'.join(endpoint.key)} is serving. The outage has ended."
                )
            self._inherited.discard(key)
        return events

    def forget(self, key: ObjectKey) -> None:
        self._told.pop(key, None)
        self._inherited.discard(key)


def _has_just_ended(status: Status, now: datetime) -> bool:
    """Whether the event of an outage that is over, or that workloads have left by a failover, may still exist."""
    ends = [
        status.last_outage.until if status.last_outage else None,
        status.failover.since if status.failover and status.failing else None,
    ]
    return any(end and now - end < EVENT_LIFETIME for end in ends)
