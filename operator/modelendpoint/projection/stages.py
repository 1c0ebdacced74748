"""Which workloads wait for their turn in a staged rollout. The controller and the webhook must agree on that."""

import re

from modelendpoint.api.base import Json
from modelendpoint.api.names import WAVE_ANNOTATION, copy_name
from modelendpoint.api.status import Status, route_of
from modelendpoint.api.workloads import NamespaceState
from modelendpoint.projection.kinds import annotations_of
from modelendpoint.projection.record import record_of, revision_of

# For an annotation that is no number. Taking it for 0 could make a canary of a workload that was meant to go last.
LAST_WAVE = 2**31 - 1


def wave_of(workload: Json) -> int:
    text = annotations_of(workload).get(WAVE_ANNOTATION, "0").strip()
    return int(text) if re.fullmatch("[-+]?[0-9]{1,9}", text) else LAST_WAVE


def revision_to_keep(source: str, status: Status, template: Json, had: str | None = None) -> str | None:
    """The revision that a workload keeps until its turn. None if it need not wait.

    Only an earlier route of the same endpoint waits: not a new workload, not new values alone, and not a failover.
    `had` is the revision that it was last seen with, since an owner's write may have dropped or changed the record.
    """
    written = revision_of(template)
    held = had or written
    if not (held and status.verified) or route_of(status.verified.revision) in (
        route_of(held),
        route_of(written or ""),
    ):
        return None
    if held in (status.history or []):
        return held
    # A restore may lose the history, but a copy's name still says whose it is.
    record = record_of(template)
    return held if record and record.pinned_secret == copy_name(source, held) else None


def revision_after_failover(state: NamespaceState | None, status: Status, revision: str | None) -> str | None:
    """The earlier revision to which a workload returns from a fallback's `revision`, to wait for its wave.

    Otherwise a failover and its end would give every workload a route that its canary has not run.
    """
    if not (state and revision and status.verified) or revision in (status.history or []):
        return None
    return state.return_revision if state.unfinished_rollout(route_of(status.verified.revision)) else None


def why_waiting(revision: str) -> str:
    return f"It keeps revision {revision} until its turn in the rollout."
