"""The part of the status that is about the server behind the route, and the sniffs that its changes start."""

from datetime import datetime
from enum import StrEnum

from modelendpoint.api.base import Model


class Cause(StrEnum):
    """What starts a sniff before its time. Each is also the reason of an event."""

    SERVER_CHANGED = "ServerChanged"
    SAMPLE_CHANGED = "SampleChanged"
    GATEWAY_ERRORS = "GatewaySawErrors"
    GATEWAY_BAD_CALLS = "GatewaySawBadCalls"


class Trigger(Model):
    reason: str
    """`ServerChanged`, `SampleChanged`, `GatewaySawErrors` or `GatewaySawBadCalls`."""
    message: str
    """What was seen."""
    time: datetime
    """When that was."""
    pending: bool | None = None
    """Its sniff has not ended."""
    follow_up: bool | None = None
    """It repeats the sniff of a rollout once the old pods are gone, and does not count against the daily cap."""


class ServerChange(Model):
    time: datetime
    """When it was noticed."""
    message: str
    """What changed."""
    passed: bool = False
    """Whether the route has passed a full sniff since."""


class Backends(Model):
    service: str
    """The Service that the URL names, as `NAMESPACE/NAME`."""
    templates: list[str]
    """Digests of the pod templates that were behind it before any rollout that is under way."""
    arriving: list[str] | None = None
    """Those that such a rollout has brought."""


class ServerStatus(Model):
    change: ServerChange | None = None
    """The last change of the server."""
    fingerprint: dict[str, list[str]] | None = None
    """What sniffs have seen of its model, its window and its version."""
    route: str | None = None
    """A digest of the route on which they saw that."""
    backends: Backends | None = None
    """Its pods, where the URL names a Service in a watched namespace."""
