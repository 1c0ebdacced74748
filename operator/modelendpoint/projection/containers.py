"""Which of a workload's containers get the config."""

from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.names import CONTAINERS_ANNOTATION
from modelendpoint.api.reasons import WorkloadReason
from modelendpoint.projection.kinds import annotations_of, container_names, containers_of, listed_in, name_of

DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


class Obstacle(NamedTuple):
    reason: WorkloadReason
    message: str

    def __str__(self) -> str:
        """Waiting is the normal course, so its reason is not worth naming."""
        return self.message if self.is_temporary else f"{self.reason}: {self.message}"

    @property
    def is_temporary(self) -> bool:
        """It ends without any action by the workload's owner."""
        return self.reason in (WorkloadReason.PENDING, WorkloadReason.WAITING)


def choose_containers(workload: Json, template: Json) -> list[str] | Obstacle:
    present, regular = container_names(template), containers_of(template)
    default = annotations_of(template).get(DEFAULT_CONTAINER)
    chosen = listed_in(workload, CONTAINERS_ANNOTATION) or ([default] if default else [])
    if not chosen and len(regular) == 1:
        return [name_of(regular[0])]
    unknown = [name for name in chosen if name not in present]
    if chosen and not unknown:
        return [name for name in present if name in chosen]
    cause = f"It has no container {', '.join(unknown)}" if unknown else f"It has {len(regular)} containers"
    fix = f"Name the harness's in the annotation {CONTAINERS_ANNOTATION}, from: {', '.join(present)}."
    return Obstacle(WorkloadReason.CONTAINER_AMBIGUOUS, f"{cause}. {fix}")
