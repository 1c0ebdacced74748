"""The last look at each workload, so that a turn costs only as much as has changed since.

Nothing is lost with that memory: a new leader looks at them all again, and takes the status for what has been told.
"""

import logging
from datetime import datetime
from typing import NamedTuple

from modelendpoint.api.status import Status
from modelendpoint.api.workloads import NamespaceState
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.rollout.finder import POLL_SECONDS, PodFinder
from modelendpoint.controller.rollout.look import Look, look_at, unreadable, with_old_jobs
from modelendpoint.controller.rollout.patcher import Patcher
from modelendpoint.controller.runtime import metrics
from modelendpoint.controller.runtime.cache import Cache
from modelendpoint.controller.runtime.keys import EndpointKey, ObjectKey
from modelendpoint.controller.runtime.observer import WORKLOADS
from modelendpoint.projection.kinds import template_of
from modelendpoint.projection.record import revision_of
from modelendpoint.projection.stages import revision_after_failover, wave_of

log = logging.getLogger(__name__)


class _Seen(NamedTuple):
    key: ObjectKey
    look: Look
    identity: tuple[object, ...]
    """That of the active config."""
    source: EndpointKey


class Recalled(NamedTuple):
    unchanged: list[_Seen]
    changed: list[ObjectKey]
    """Those that were written to since the last look, or have had none."""
    waves: set[int | None]


class Tracker:
    def __init__(self, cache: Cache, patcher: Patcher, pods: PodFinder) -> None:
        self._cache, self._patcher, self._pods = cache, patcher, pods
        self._seen: dict[ObjectKey, _Seen] = {}

    def last(self, key: ObjectKey) -> Look | None:
        return seen.look if (seen := self._seen.get(key)) else None

    def forget(self, key: ObjectKey) -> None:
        self._seen.pop(key, None)

    def recall(self, keys: list[ObjectKey]) -> Recalled:
        recalled = Recalled([], [], set())
        for key in keys:
            seen = self._seen.get(key)
            if seen and seen.look.version == self._cache.version(key):
                recalled.unchanged.append(seen)
                recalled.waves.add(seen.look.wave)
            else:
                recalled.changed.append(key)
                workload = None if WORKLOADS[key.resource].one_off else self._cache.get(key)
                recalled.waves.add(wave_of(workload) if workload else None)
        recalled.waves.discard(None)
        return recalled

    def still_true(self, recalled: Recalled, active: ActiveConfig) -> dict[ObjectKey, Look]:
        """The last looks, where nothing else that they rest on has changed either."""
        identity, version = active.identity, self._cache.version
        return {
            key: look
            for key, look, looked_for, _ in recalled.unchanged
            if looked_for == identity
            and not look.retry
            and (not look.copy or look.copy.version == version(look.copy.key))
        }

    async def look(
        self,
        active: ActiveConfig,
        status: Status,
        key: ObjectKey,
        now: datetime,
        *,
        admitted: bool,
        state: NamespaceState | None,
    ) -> Look | None:
        """Patch the workload if it needs that. None if it is no longer this endpoint's."""
        kind, last = WORKLOADS[key.resource], self.last(key)
        # Two endpoints can have the same revision, so the way back from a fallback may look like an earlier route.
        has_moved = key in self._seen and self._seen[key].source != active.source_key
        resumes = state if state and state.unfinished_rollout(active.route) and not active.is_fallback else None
        admitted |= has_moved and not resumes
        try:
            had = None if admitted else self._revision_before(active, status, key)
            if resumes and not admitted:
                written = revision_of(template_of(kind, self._cache.get(key) or {}))
                had = revision_after_failover(resumes, status, had or written) or had
            patched = await self._patcher.sync(active, key, admitted=admitted, had=had)
            look = look_at(kind, patched, last, status, active, now) if patched else None
        except Exception as error:
            # A custom resource may hold anything, and one workload must not stop the rest.
            metrics.report_error(log, "workload", error, key=key.path)
            look = unreadable(kind, workload, error, active) if (workload := self._cache.get(key)) else None
        if look and look.job_pods and await self._pods.any_outdated(active, look.job_pods):
            look = with_old_jobs(look, POLL_SECONDS)
        if look is None or key not in self._cache:
            return None
        self._seen[key] = _Seen(key, look, active.identity, active.source_key)
        return look

    def _revision_before(self, active: ActiveConfig, status: Status, key: ObjectKey) -> str | None:
        """The revision that it was last seen with, by us or else by an earlier leader."""
        last, metadata = self.last(key), (self._cache.get(key) or {}).get("metadata", {})
        if last:
            return last.state.revision if metadata.get("uid") == last.uid else None
        identity = (active.tenant, WORKLOADS[key.resource].name, key.name)
        listed = (state for state in status.workloads if (state.namespace, state.kind, state.name) == identity)
        # One of that name may have been deleted and made anew while no operator ran.
        return next((state.revision for state in listed if metadata.get("generation", 1) > 1), None)
