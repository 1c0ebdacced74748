"""The part of the status that is about the gateway, and the revisions of the configs that point to it."""

import hashlib
from datetime import datetime

from pydantic import Field

from modelendpoint.api.base import Model
from modelendpoint.api.config import Config
from modelendpoint.api.report import Report

PORT, METRICS_PORT = 443, 8080
# On the metrics port. It holds the seconds since the last run of errors or of bad calls, by route.
SUSPICIONS_PATH = "/suspicions"
TOKEN_KEY = "token"
# It starts the second half of a revision that holds a token. That of a revision with a key is hexadecimal.
_MARK = "g"


class GatewaySniff(Model):
    subject: str
    """A digest of the route and the gateway's settings."""
    sniffs: int
    """Sniffs of it that have ended."""
    report: Report
    """The last one's report, without its checks."""
    time: datetime
    """When that was read."""


class GatewayStatus(Model):
    name: str
    """The name of its Deployment, its Service and its PodDisruptionBudget."""
    updating: bool | None = None
    """Its pods are being replaced, for a new route, key, tenant or certificate."""
    pending: bool | None = None
    """The verified route has yet to pass a sniff through it."""
    down: bool | None = None
    """It has served, and now has no ready pod."""
    fallback: str | None = None
    """The endpoint to which it sends a request that the route fails."""
    config: Config | None = None
    """The last config that passed a sniff through it. Each namespace gets it with a token of its own."""
    routes: list[str] = Field(default_factory=list)
    """The routes that its pods serve: the newest, and those that workloads still use."""
    namespaces: dict[str, str] = Field(default_factory=dict)
    """The namespaces whose tokens its pods accept, each with its last `rotate-token` value."""
    sniff: GatewaySniff | None = None
    """The sniffs through it."""


def token_revision(route: str, rotation: str) -> str:
    """No key counts in it, so a new key rolls no workload."""
    return f"{route}-{_MARK}{hashlib.sha256(rotation.encode()).hexdigest()[:11]}"


def holds_token(revision: str | None) -> bool:
    """It also takes the name of a revision's Secret."""
    return (revision or "").rpartition("-")[2].startswith(_MARK)


def delivery_of(revision: str) -> str:
    return "gateway" if holds_token(revision) else "direct"
