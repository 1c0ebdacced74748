"""The workloads of one endpoint in one namespace, for one turn. Each group rolls out by itself."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from modelendpoint.api.spec import Rollout
from modelendpoint.api.status import route_of
from modelendpoint.api.workloads import NamespaceState, UnfinishedRollout
from modelendpoint.controller.rollout import waves
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.rollout.look import Look
from modelendpoint.controller.runtime.keys import ObjectKey

REMEMBERED_ROLLOUTS = 5


@dataclass
class Group:
    active: ActiveConfig
    keys: list[ObjectKey]
    rollout: Rollout | None
    is_staged: bool
    last: NamespaceState | None
    """Its state after the last plan, which may have been for another route."""
    released_route: str = ""
    looks: dict[ObjectKey, Look] = field(default_factory=dict)
    before: dict[ObjectKey, Look | None] = field(default_factory=dict)
    """For those that this turn has looked at, the last turn's look."""
    plan: waves.Plan = field(default_factory=waves.Plan)

    @classmethod
    def begin(
        cls,
        active: ActiveConfig,
        keys: list[ObjectKey],
        rollout: Rollout | None,
        last: NamespaceState | None,
        *,
        several_waves: bool,
        released_revision: str = "",
    ) -> Self:
        is_staged = (
            several_waves or bool(rollout and rollout.max_in_flight) or bool(last and last.stalled_on(active.route))
        )
        return cls(active, keys, rollout, is_staged, last, route_of(released_revision.strip()))

    @property
    def namespace(self) -> str:
        return self.keys[0].namespace

    @property
    def stalled(self) -> str | None:
        """The title of the workload that stops the rest, which may have been deleted since."""
        if self.plan.stalled:
            return self.looks[self.plan.stalled].state.title
        return self.plan.stalled_on[0] if self.plan.stalled_on and self.plan.why else None

    def goes_at_once(self, title: str) -> bool:
        """A workload on which a route stalled gets that route again without waiting, so that its pods can prove it."""
        return not self.is_staged or title in self._stalled_on

    def take(self, key: ObjectKey, look: Look | None) -> None:
        if look is None:
            self.looks.pop(key, None)
        else:
            self.looks[key] = look

    def next_turn(self, now: datetime) -> tuple[ObjectKey, ...]:
        """Plan again, and return the workloads that get the active config now."""
        self.plan = waves.plan(
            self.looks if self.active.shared else {},
            self.rollout,
            self.last if self.last and self.last.route == self.active.route else None,
            now,
            stalled_on=self._stalled_on,
            released=self.released_route == self.active.route,
        )
        if self.plan.admitted:
            self.last = self.state()
        return self.plan.admitted

    def state(self) -> NamespaceState:
        unfinished = self._unfinished() if self.active.shared else []
        return NamespaceState(
            name=self.namespace,
            workloads=len(self.looks),
            synced=sum(look.is_synced for look in self.looks.values()),
            shared=self.active.shared,
            waves=waves.counted(self.looks) if self.active.shared else [],
            route=self.active.route,
            wave=self.plan.wave,
            next_wave_time=self.plan.next_wave_time,
            stalled=self.stalled,
            unfinished=unfinished or None,
            return_revision=self._return_revision() if unfinished else None,
        )

    @property
    def _stalled_on(self) -> list[str]:
        return self.last.stalled_on(self.active.route) if self.last else []

    def _behind(self) -> list[Look]:
        """The workloads that wait for their wave, or may do so once a failed request has been tried again."""
        looks = self.looks.values() if self.is_staged else ()
        return [look for look in looks if look.waiting or (look.wave is not None and look.retry and not look.is_synced)]

    def _unfinished(self) -> list[UnfinishedRollout]:
        active, known = self.active, (self.last.unfinished if self.last else None) or []
        if not (active.offer.config and active.route):
            return known
        # An edit replaces a rollout that has not stalled, but a failover only interrupts it.
        kept = [
            rollout
            for rollout in known
            if rollout.route != active.route
            and (active.is_fallback or (rollout.stalled_on and rollout.route != self.released_route))
        ]
        if self.plan.stalled_on or (self._behind() and not active.is_fallback):
            kept.append(UnfinishedRollout(route=active.route, stalled_on=list(self.plan.stalled_on)))
        return kept[-REMEMBERED_ROLLOUTS:]

    def _return_revision(self) -> str | None:
        active, known = self.active, self.last.return_revision if self.last else None
        if active.is_fallback or not (active.offer.config and active.source):
            return known
        if not (behind := {look.state.revision for look in self._behind()}):
            return active.revision
        return next((revision for revision in reversed(active.source.history or []) if revision in behind), known)
