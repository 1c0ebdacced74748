"""Write to one workload, and judge what was stored."""

import logging
import re
from http import HTTPStatus

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.reasons import Reason, WorkloadReason
from modelendpoint.api.status import Config
from modelendpoint.controller.history import History
from modelendpoint.controller.pinning.copies import PIN_RETRY_SECONDS, Copies
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.rollout.alteration import alteration
from modelendpoint.controller.rollout.look import Patched, SeenCopy
from modelendpoint.controller.runtime import metrics
from modelendpoint.controller.runtime.keys import EndpointKey, ObjectKey
from modelendpoint.controller.runtime.observer import WORKLOADS, Observer
from modelendpoint.controller.runtime.settings import Settings
from modelendpoint.kube.client import REQUEST_ERRORS, ApiError, Kube
from modelendpoint.kube.resources import ENDPOINTS, SECRETS
from modelendpoint.projection import holding
from modelendpoint.projection.binding import Binding, Obstacle, bind, release
from modelendpoint.projection.kinds import Kind, below, is_frozen, template_of
from modelendpoint.projection.one_offs import awaits_config, bind_next_pod, why_altered, why_unconfigured
from modelendpoint.projection.ownership import disowned
from modelendpoint.projection.patch import guarded_diff
from modelendpoint.projection.record import record_of, revision_of
from modelendpoint.projection.sharing import endpoint_of
from modelendpoint.projection.stages import revision_to_keep

log = logging.getLogger(__name__)

TRIES = 3
RETRY_SECONDS = 5
RETRY_REFUSED_SECONDS = 30


class Patcher:
    def __init__(self, kube: Kube, observer: Observer, copies: Copies, history: History, settings: Settings) -> None:
        self._kube, self._observer, self._copies, self._history = kube, observer, copies, history
        self._has_webhook = settings.webhook_address is not None

    async def sync(self, active: ActiveConfig, key: ObjectKey, *, admitted: bool, had: str | None) -> Patched | None:
        """None if it is no longer this endpoint's. Unless it is `admitted`, it keeps an earlier route."""
        cached = self._observer.cache.get(key)
        try:
            return await self._sync_despite_conflicts(active, key, cached, admitted, had)
        except REQUEST_ERRORS as error:
            metrics.report_error(log, "workload", error, key=key.path)
            return _failed(cached, error) if cached else None

    async def release(self, key: ObjectKey, workload: Json) -> Json:
        kind = WORKLOADS[key.resource]
        if is_frozen(kind, workload, workload):
            return workload
        return await self._write(key, workload, self._marked(key, release(kind, workload)))

    def _marked(self, key: ObjectKey, workload: Json) -> Json:
        """Hold the pods of a labelled CronJob that has no config. Without a webhook, nothing would act on the mark."""
        is_labelled = endpoint_of(workload, key.namespace)[1]
        return holding.marked(WORKLOADS[key.resource], workload) if self._has_webhook and is_labelled else workload

    async def _sync_despite_conflicts(
        self, active: ActiveConfig, key: ObjectKey, workload: Json | None, admitted: bool, had: str | None
    ) -> Patched | None:
        tries = 0
        while workload and endpoint_of(workload, key.namespace) == active.endpoint:
            try:
                terms = active if admitted else await self._until_its_turn(active, key, workload, had)
                return (await self._sync(terms, key, workload))._replace(waiting=terms.waiting, warning=terms.warning)
            except ApiError as error:
                tries += 1
                if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND) or tries == TRIES:
                    raise
            workload = await self._kube.get(key.path)
        return None

    async def _until_its_turn(
        self, active: ActiveConfig, key: ObjectKey, workload: Json, had: str | None
    ) -> ActiveConfig:
        kind = WORKLOADS[key.resource]
        if kind.one_off or not (active.offer.config and active.source):
            return active
        if not (revision := revision_to_keep(active.source_name, active.source, template_of(kind, workload), had)):
            return active
        copy = _copy_of(active, revision, template_of(kind, workload))
        entry = await self._history.entry(active.source_key, revision)
        if await self._is_withheld(active, key, entry.config.pinned_secret if entry else copy):
            return active
        return active.keeping(revision, entry.config if entry else None)

    async def _sync(self, active: ActiveConfig, key: ObjectKey, workload: Json) -> Patched:
        kind = WORKLOADS[key.resource]
        if not active.shared or _would_keep_withdrawn(active, kind, workload):
            # Also while the endpoint is suspended, which must not keep its owner from taking the key back.
            stored = workload if kind.one_off else await self.release(key, workload)
            why = active.warning or active.offer.why_not
            return Patched(workload, stored, Obstacle(WorkloadReason.NOT_SHARED, why))
        if kind.one_off:
            return await self._check_one_off(active, key, workload)
        if active.suspended or "deletionTimestamp" in workload["metadata"]:
            binding = bind(kind, workload, None, workload, verified=active.verified)
            intact = template_of(kind, binding.workload) == template_of(kind, workload)
            patched = await self._with_copy(active, key, workload, workload)
            obstacle = patched.obstacle or (_why_not_synced(active, binding) if intact else _pending(active))
            return patched._replace(obstacle=obstacle)
        patched = await self._bind(active, key, workload)
        if patched.retry and patched.stored != workload:
            # Another webhook changed our write. If it left our key beside a URL of its own, this takes the key out.
            patched = await self._bind(active, key, patched.stored)
        return patched._replace(before=workload)

    async def _check_one_off(self, active: ActiveConfig, key: ObjectKey, workload: Json) -> Patched:
        """A Job or a Pod is never written to."""
        kind = WORKLOADS[key.resource]
        template = template_of(kind, workload)
        if awaits_config(kind, workload):
            as_if, obstacle, _ = bind_next_pod(kind, workload, active.offer)
            return Patched(as_if, as_if, obstacle) if obstacle else await self._with_copy(active, key, as_if, as_if)
        if not (revision := revision_of(template)):
            return Patched(workload, workload, why_unconfigured(kind, workload, active.offer))
        if altered := why_altered(kind, workload, await self._verified_as(active, revision, template)):
            return Patched(workload, workload, altered)
        if await self._is_withheld(active, key, copy := _copy_named(active, template)):
            cause = f"It names the pinned Secret {copy} of an earlier revision, which this namespace was never given."
            return Patched(workload, workload, Obstacle(WorkloadReason.PIN_FAILED, f"{cause} Create it again."))
        return await self._with_copy(active, key, workload, workload)

    async def _verified_as(self, active: ActiveConfig, revision: str, template: Json) -> Config | None:
        """What the endpoint or its fallback verified under this revision. A Job can outlast a failover."""
        record = record_of(template)
        if active.verified and revision == active.revision and record and record.agrees_with(active.verified):
            return active.verified
        if not re.fullmatch("[0-9a-f-]{1,64}", revision):
            return None  # It is not the name of a revision, so it must not become part of a request's path.
        found = [active.verified] if active.verified and revision == active.revision else []
        fallback = below(await self._kube.get(ENDPOINTS.path(*active.endpoint)) or {}, "spec", "fallback")
        for name in dict.fromkeys(filter(None, (active.source_name, active.endpoint.name, fallback.get("name")))):
            if entry := await self._history.entry(EndpointKey(active.endpoint.namespace, name), revision):
                found.append(entry.config)
        if not found and active.source and revision in (active.source.history or []):
            return record  # The history's entry is lost, so only the record is left to compare with.
        # Two endpoints can have the same revision, each with a copy of its own.
        return next((config for config in found if record and record.agrees_with(config)), next(iter(found), None))

    async def _is_withheld(self, active: ActiveConfig, key: ObjectKey, copy: str | None) -> bool:
        """Anyone can write a record, so an earlier revision's key goes only to a namespace that has had it."""
        if not (copy and active.tenant) or (active.verified and copy == active.verified.pinned_secret):
            return False
        return not await self._copies.was_given(active.endpoint, ObjectKey(SECRETS, key.namespace, copy))

    async def _bind(self, active: ActiveConfig, key: ObjectKey, workload: Json) -> Patched:
        kind = WORKLOADS[key.resource]
        binding = bind(kind, workload, active.offer.config, workload, verified=active.verified)
        binding = binding._replace(workload=self._marked(key, binding.workload))
        # No pod template may name a copy before that is there.
        patched = await self._with_copy(active, key, workload, binding.workload)
        if patched.obstacle:
            return patched
        return (await self._store(active, key, workload, binding))._replace(copy=patched.copy)

    async def _with_copy(self, active: ActiveConfig, key: ObjectKey, workload: Json, bound: Json) -> Patched:
        """See to the copy that `bound` names, and leave the workload as it is."""
        name = _copy_named(active, template_of(WORKLOADS[key.resource], bound))
        if name is None or await self._is_withheld(active, key, name):
            return Patched(workload, workload, None)
        at = ObjectKey(SECRETS, key.namespace, name)
        self._observer.follow(active.endpoint, at)
        self._copies.add_use(active.endpoint, "workloads", at)
        trouble = await self._copies.provide(active.source_key, at)
        patched = Patched(workload, workload, None, copy=SeenCopy(at, self._observer.cache.version(at)))
        if trouble and trouble.reason == Reason.COPY_MISMATCH:
            return patched._replace(obstacle=Obstacle(WorkloadReason.COPY_MISMATCH, trouble.message))
        if trouble:
            failed = Obstacle(WorkloadReason.PIN_FAILED, trouble.message)
            return patched._replace(obstacle=failed, retry=PIN_RETRY_SECONDS)
        return patched

    async def _store(self, active: ActiveConfig, key: ObjectKey, workload: Json, binding: Binding) -> Patched:
        kind = WORKLOADS[key.resource]
        if binding.workload == workload:
            return Patched(workload, await self._disown(key, workload), _why_not_synced(active, binding))
        if binding.revision and binding.revision == revision_of(template_of(kind, workload)):
            # A repair, and what did the damage may do it again. A dry run finds that out without rolling pods.
            rehearsed = await self._kube.patch(key.path, guarded_diff(workload, binding.workload), dry_run=True)
            if altered := alteration(kind, binding.workload, rehearsed):
                return Patched(workload, workload, altered, retry=RETRY_REFUSED_SECONDS)
        stored = await self._write(key, workload, binding.workload)
        if altered := alteration(kind, binding.workload, stored):
            return Patched(workload, stored, altered, retry=RETRY_REFUSED_SECONDS)
        return Patched(workload, stored, _why_not_synced(active, binding))

    async def _write(self, key: ObjectKey, old: Json, new: Json) -> Json:
        kind, stored = WORKLOADS[key.resource], await self._patch(key, old, new)
        if (template := template_of(kind, stored)) != template_of(kind, old):
            metrics.ROLLOUTS.labels(kind.name).inc()
            log.debug("Changed a pod template", extra={"key": key.path, "revision": revision_of(template)})
        return await self._disown(key, stored)

    async def _disown(self, key: ObjectKey, stored: Json) -> Json:
        """The API server notes us as an owner only after a patch, so giving that up takes another."""
        return await self._patch(key, stored, disowned(WORKLOADS[key.resource], stored))

    async def _patch(self, key: ObjectKey, old: Json, new: Json) -> Json:
        if not (patch := guarded_diff(old, new)):
            return old
        stored = await self._kube.patch(key.path, patch)
        self._observer.wrote(key.resource, stored)
        return stored


def _would_keep_withdrawn(active: ActiveConfig, kind: Kind, workload: Json) -> bool:
    if revision_of(template_of(kind, workload)) not in active.withdrawn:
        return False
    return kind.one_off or bind(kind, workload, active.offer.config, workload).revision in active.withdrawn


def _copy_named(active: ActiveConfig, template: Json) -> str | None:
    """Anyone can write a record, so only a revision that the active endpoint has verified gets a copy."""
    revision, source = revision_of(template), active.source
    if not (revision and source and source.verified) or source.held:
        return None
    if revision == source.verified.revision:
        return source.verified.pinned_secret
    return _copy_of(active, revision, template) if revision in (source.history or []) else None


def _copy_of(active: ActiveConfig, revision: str, template: Json) -> str | None:
    """The active endpoint's copy for that revision, if the record names it."""
    record, name = record_of(template), names.copy_name(active.source_name, revision)
    return name if record and record.pinned_secret == name else None


def _why_not_synced(active: ActiveConfig, binding: Binding) -> Obstacle | None:
    if binding.obstacle or (binding.revision and binding.revision == active.revision):
        return binding.obstacle
    return _pending(active)


def _pending(active: ActiveConfig) -> Obstacle:
    reason = WorkloadReason.WAITING if active.waiting else WorkloadReason.PENDING
    return Obstacle(reason, active.offer.why_not or "It is being updated.")


def _failed(workload: Json, error: Exception) -> Patched:
    passing = not isinstance(error, ApiError) or error.status in (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
    refused = isinstance(error, ApiError) and error.refused
    obstacle = Obstacle(
        WorkloadReason.PENDING if passing else WorkloadReason.UPDATE_REJECTED,
        f"Our patch failed, and is tried again: {str(error)[:512] or type(error).__name__}",
    )
    return Patched(
        workload, workload, obstacle, retry=RETRY_REFUSED_SECONDS if refused else RETRY_SECONDS, unsure=not refused
    )
