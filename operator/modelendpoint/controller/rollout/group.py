"""The workloads of one endpoint in one namespace, for one turn. Each group rolls out by itself."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from modelendpoint.api.spec import Rollout
from modelendpoint.api.status import Status
from modelendpoint.api.workloads import NamespaceState
from modelendpoint.controller.rollout import waves
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.rollout.look import Look
from modelendpoint.controller.runtime.keys import ObjectKey


@dataclass
class Group:
    active: ActiveConfig
    keys: list[ObjectKey]
    rollout: Rollout | None
    is_staged: bool
    last: NamespaceState | None
    """What the status says of it, if that is about the same route."""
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
        status: Status,
        *,
        several_waves: bool,
    ) -> Self:
        last = status.namespace(keys[0].namespace)
        is_staged = several_waves or bool(rollout and rollout.max_in_flight)
        return cls(active, keys, rollout, is_staged, last if last and last.route == active.route else None)

    @property
    def namespace(self) -> str:
        return self.keys[0].namespace

    def take(self, key: ObjectKey, look: Look | None) -> None:
        if look is None:
            self.looks.pop(key, None)
        else:
            self.looks[key] = look

    def next_turn(self, now: datetime) -> tuple[ObjectKey, ...]:
        """Plan again, and return the workloads that get the active config now."""
        self.plan = waves.plan(self.looks if self.active.shared else {}, self.rollout, self.last, now)
        if self.plan.admitted:
            self.last = self.state()
        return self.plan.admitted

    def state(self) -> NamespaceState:
        return NamespaceState(
            name=self.namespace,
            workloads=len(self.looks),
            synced=sum(look.is_synced for look in self.looks.values()),
            shared=self.active.shared,
            waves=waves.counted(self.looks) if self.active.shared else [],
            route=self.active.route,
            wave=self.plan.wave,
            next_wave_time=self.plan.next_wave_time,
            stalled=self.looks[self.plan.stalled].state.title if self.plan.stalled else None,
        )
