"""The part of the status that is about workloads and their rollout."""

from datetime import datetime

from pydantic import Field

from modelendpoint.api.base import Model
from modelendpoint.api.reasons import WorkloadReason

MAX_NAMESPACES = 500


class WorkloadState(Model):
    kind: str
    """The workload's kind."""
    name: str
    """Its name."""
    namespace: str | None = None
    """Its namespace, if that is not the endpoint's."""
    reason: WorkloadReason
    """`Synced`, or why it does not hold the active config."""
    message: str | None = None
    """The cause and the fix."""
    revision: str | None = None
    """The revision that it holds."""
    harness: str | None = None
    """Where the endpoint has several harnesses, the one whose config it gets."""
    delivery: str | None = None
    """`gateway` if that revision holds a token, and otherwise `direct`."""
    warnings: list[str] | None = None
    """What may keep its pods from using the config, even while it is `Synced`."""

    @property
    def title(self) -> str:
        return title_of(self.kind, self.name, self.namespace)


def title_of(kind: str, name: str, namespace: str | None) -> str:
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


class Wave(Model):
    number: int
    """The value of the workloads' annotation `wave`."""
    workloads: int
    """Workloads in it. Jobs and Pods are in none."""
    updated: int
    """Workloads in it that have the active config."""
    rolled_out: int
    """Workloads in it whose pods run the active config."""


class UnfinishedRollout(Model):
    route: str
    """The first half of its revision."""
    stalled_on: list[str] = Field(default_factory=list)
    """Workloads on which it stalled. The route is held until their pods have run it, or a person releases it."""


class NamespaceState(Model):
    name: str
    """The namespace."""
    workloads: int
    """Its workloads that carry this endpoint's label."""
    synced: int
    """Workloads in it that have the active config."""
    shared: bool = True
    """Whether they may use the endpoint."""
    namespace_wave: int | None = None
    """Its place in `rollout.namespaceWaves`, counted from 0. The rest have the number after the last."""
    waves: list[Wave] = Field(default_factory=list)
    """The first 20 of their waves."""
    route: str | None = None
    """The first half of the revision that is rolled out here."""
    wave: int | None = None
    """The last wave that has started for that route."""
    next_wave_time: datetime | None = None
    """While `rollout.pause` runs: when it ends."""
    stalled: str | None = None
    """The workload whose failed rollout stops the rest."""
    unfinished: list[UnfinishedRollout] | None = None
    """The staged rollout that is under way, and earlier ones that stalled. They outlast edits and failovers."""
    return_revision: str | None = None
    """The revision that workloads get after a failover, if the endpoint's route is then one of `unfinished`."""

    return_revisions: dict[str, str] | None = None
    """The same for each harness, where the endpoint has several."""

    def unfinished_rollout(self, route: str | None) -> UnfinishedRollout | None:
        return next((rollout for rollout in self.unfinished or [] if rollout.route == route), None)

    def stalled_on(self, route: str | None) -> list[str]:
        """Empty unless the route is held in this namespace."""
        rollout = self.unfinished_rollout(route)
        return rollout.stalled_on if rollout else []
