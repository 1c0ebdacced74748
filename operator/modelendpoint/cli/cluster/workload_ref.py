"""A workload as it is named on the command line: `deployment/harness`."""

from typing import NamedTuple, Self

from modelendpoint.api.names import ENDPOINT_LABEL
from modelendpoint.cli.terminal.errors import Failure
from modelendpoint.projection.kinds import KINDS, Kind

# kubectl's short names. To kubectl, `service` is not Knative's.
_SHORT_NAMES = {
    "Deployment": "deploy",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "CronJob": "cj",
    "Service": "ksvc",
    "ScaledJob": "sj",
    "Pod": "po",
}


class WorkloadRef(NamedTuple):
    kind: Kind
    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        spelled, _, name = text.rpartition("/")
        if name and (kind := kind_named(spelled or "deployment")):
            return cls(kind, name)
        kinds = ", ".join(_typed(kind) for kind in KINDS)
        raise Failure(
            f"{text} names no workload. Write KIND/NAME, where KIND is one of: {kinds}. "
            f"For any other kind, put the label {ENDPOINT_LABEL} on the pods that it makes."
        )

    def __str__(self) -> str:
        return f"{_typed(self.kind)}/{self.name}"


def starts_with_kind(text: str) -> bool:
    """Whether the text reads as a workload's KIND/NAME, and not as an endpoint's NAMESPACE/NAME."""
    return "/" in text and kind_named(text.partition("/")[0]) is not None


def kind_named(text: str) -> Kind | None:
    spelled = text.lower().partition(".")[0]
    return next((it for it in KINDS if spelled in (it.name.lower(), it.plural, _SHORT_NAMES.get(it.name))), None)


def _typed(kind: Kind) -> str:
    return "ksvc" if kind.name == "Service" else kind.name.lower()
