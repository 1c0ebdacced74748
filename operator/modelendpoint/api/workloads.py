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
    warnings: list[str] | None = None
    """What may keep its pods from using the config, even while it is `Synced`."""

    @property
    def title(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Wave(Model):
    number: int
    """The value of the workloads' annotation `wave`."""
    workloads: int
    """Workloads in it. Jobs and Pods are in none."""
    updated: int
    """Those that hold the active config."""
    rolled_out: int
    """Those whose pods run it too."""


class NamespaceState(Model):
    name: str
    """The namespace."""
    workloads: int
    """Its workloads that carry this endpoint's label."""
    synced: int
    """Those that are `Synced`."""
    shared: bool = True
    """Whether they may use the endpoint."""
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
