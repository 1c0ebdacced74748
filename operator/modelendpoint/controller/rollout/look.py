"""What a turn finds out about one workload."""

from datetime import datetime
from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.names import RECORD_ANNOTATION
from modelendpoint.api.reasons import WorkloadReason
from modelendpoint.api.status import Status
from modelendpoint.api.workloads import WorkloadState
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.rollout.health import Health, health_of
from modelendpoint.controller.rollout.progress import job_pod_selector, why_pinned, why_rolling
from modelendpoint.controller.runtime.keys import ObjectKey
from modelendpoint.projection.binding import Obstacle
from modelendpoint.projection.kinds import Kind, annotations_of, template_of
from modelendpoint.projection.one_offs import is_over
from modelendpoint.projection.record import revision_of
from modelendpoint.projection.stages import wave_of
from modelendpoint.projection.warnings import other_warnings, why_bypassed

# Both come from a workload, whose owner must not be able to make the endpoint's status too large to store.
MAX_MESSAGE, MAX_REVISION = 2048, 64
_KEEPS = "It keeps the config that it was created with, until it ends."


class SeenCopy(NamedTuple):
    key: ObjectKey
    version: int
    """0 if it is missing."""


class Patched(NamedTuple):
    """How our try at a workload ended."""

    before: Json
    stored: Json
    obstacle: Obstacle | None
    """Why it does not hold the active config."""
    retry: float | None = None
    """The seconds after which another try may end differently."""
    copy: SeenCopy | None = None
    """The pinned copy that it has, or should get."""
    waiting: bool = False
    unsure: bool = False
    """Our patch failed in a way that may have stored it."""
    warning: str | None = None


class Look(NamedTuple):
    uid: str
    version: int
    state: WorkloadState
    rewritten: bool = False
    """Whether we have just changed its pod template."""
    found_revision: str | None = None
    """The revision that the template named before that."""
    rolling: str | None = "It does not hold the active config: see WorkloadsSynced."
    """Why its pods do not run the active config."""
    job_pods: str | None = None
    """The selector of pods that have yet to be checked for that."""
    finished: int | None = None
    """The hash of the record that its pods were seen to run. Scaling, a crash or a new image does not undo that."""
    retry: float | None = None
    copy: SeenCopy | None = None
    wave: int | None = None
    """None for a Job or a Pod."""
    waiting: bool = False
    """It has an earlier route, and its turn has not come."""
    health: Health | None = None
    aside: bool = False
    """It is listed, and decides no condition: an outsider's workload, or a Job or a Pod that has ended."""
    is_synced: bool = False
    unsure: bool = False
    bystander: bool = False
    """It had the active config before this rollout, as after a rollback. If it is unwell, that has another cause."""


def look_at(
    kind: Kind, patched: Patched, last: Look | None, status: Status, active: ActiveConfig, now: datetime
) -> Look:
    stored, obstacle = patched.stored, patched.obstacle
    metadata, template, found = stored["metadata"], template_of(kind, stored), template_of(kind, patched.before)
    bypass = why_bypassed(kind, stored)
    # A workload that bypasses the config still holds it, so only its reason differs: it counts as synced in a rollout.
    trouble = obstacle or (Obstacle(WorkloadReason.CONFIG_BYPASSED, bypass) if bypass else None)
    state = WorkloadState(
        kind=kind.name,
        name=metadata["name"],
        namespace=active.tenant,
        reason=trouble.reason if trouble else WorkloadReason.SYNCED,
        message=trouble.message[:MAX_MESSAGE] if trouble else None,
        revision=(revision_of(template) or "")[:MAX_REVISION] or None,
        warnings=[*other_warnings(kind, stored), *filter(None, [bypass if obstacle else None, patched.warning])]
        or None,
    )
    look = _of(stored, state)._replace(
        rewritten=template != found,
        found_revision=revision_of(found),
        retry=patched.retry,
        copy=patched.copy,
        waiting=patched.waiting,
        aside=not active.shared or is_over(kind, stored),
        is_synced=obstacle is None,
        unsure=patched.unsure,
    )
    if kind.one_off:
        return look if obstacle else look._replace(rolling=None if state.revision == active.revision else _KEEPS)
    last = last if last and last.uid == look.uid else None
    look = _with_progress(kind, stored, look, last, status, now)
    if look.health and not last and _is_listed_as_stalled(status, state, active):
        return look._replace(health=look.health._replace(progress_time=now - look.health.patience))
    return look


def _with_progress(kind: Kind, stored: Json, look: Look, last: Look | None, status: Status, now: datetime) -> Look:
    record, pinned = hash(annotations_of(template_of(kind, stored)).get(RECORD_ANNOTATION)), why_pinned(kind, stored)
    had_finished = not look.rewritten and (
        last.finished == record if last else _is_listed_as_finished(status, look.state)
    )
    why = None if had_finished else pinned or why_rolling(kind, stored)
    health = health_of(kind, stored, record, why is None, last.health if last else None, now)
    look = look._replace(wave=wave_of(stored), health=health)
    if not look.is_synced:
        return look
    look = look._replace(bystander=not look.rewritten and _was_there_before(stored, record, last, status))
    if why:
        return look._replace(rolling=why)
    if had_finished:
        return look._replace(rolling=pinned, finished=record)
    return look._replace(rolling=None, finished=record, job_pods=job_pod_selector(kind, stored))


def with_old_jobs(look: Look, retry: float) -> Look:
    return look._replace(rolling="Jobs that began with an earlier config have yet to end.", finished=None, retry=retry)


def unreadable(kind: Kind, workload: Json, error: Exception, active: ActiveConfig) -> Look:
    # The error's own text may quote a value.
    message = f"It could not be read ({type(error).__name__}). Check its spec for a field of the wrong type."
    name, reason = workload["metadata"]["name"], WorkloadReason.UPDATE_REJECTED
    state = WorkloadState(kind=kind.name, name=name, namespace=active.tenant, reason=reason, message=message)
    return _of(workload, state)._replace(aside=not active.shared)


def _was_there_before(workload: Json, record: int, last: Look | None, status: Status) -> bool:
    if last:
        return (last.waiting or last.bystander) and last.health is not None and last.health.record == record
    rolled, created = status.condition("RolledOut"), workload["metadata"].get("creationTimestamp")
    return bool(
        rolled and rolled.status == "True" and created and datetime.fromisoformat(created) < rolled.last_transition_time
    )


def _is_listed_as_finished(status: Status, state: WorkloadState) -> bool:
    """For a new leader, which has no last look."""
    return status.truth("RolledOut") == "True" and state in status.workloads


def _is_listed_as_stalled(status: Status, state: WorkloadState, active: ActiveConfig) -> bool:
    """Likewise."""
    listed = status.namespace(active.tenant or active.endpoint.namespace)
    return listed is not None and (listed.route, listed.stalled) == (active.route, state.title)


def _of(workload: Json, state: WorkloadState) -> Look:
    return Look(workload["metadata"]["uid"], int(workload["metadata"]["resourceVersion"]), state)
