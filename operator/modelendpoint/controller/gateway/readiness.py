"""Whether a gateway is ready: its pods, and the sniff through it. No I/O."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.config import Config
from modelendpoint.api.gateway import GatewaySniff, GatewayStatus
from modelendpoint.api.reasons import Reason
from modelendpoint.api.spec import Gateway
from modelendpoint.api.status import Status
from modelendpoint.controller.conditions import ConditionValue, updated
from modelendpoint.controller.gateway.secret import SNIFF_ROTATION
from modelendpoint.controller.verification import tracks
from modelendpoint.controller.verification.facts import Endpoint, Outcome
from modelendpoint.controller.verification.schedule import LONGEST_PAUSE, SHORTEST_PAUSE, NextSniff
from modelendpoint.projection.delivery import with_token

# The route itself has just passed, so there is no cold start to wait for.
PATIENCE = "30s"
_OURS = ("Ready", "Reconciling")


class Sniffed(NamedTuple):
    gateway: GatewayStatus
    next_sniff: NextSniff | None = None
    finding: ConditionValue | None = None


def unavailable(cause: str) -> ConditionValue:
    return ConditionValue("False", Reason.GATEWAY_UNAVAILABLE, cause)


def is_rolled_out(deployment: Json) -> bool:
    """Every pod that takes requests has the current config."""
    status = deployment.get("status", {})
    is_seen = status.get("observedGeneration") == deployment["metadata"]["generation"]
    return bool(is_seen and status.get("availableReplicas") and status.get("updatedReplicas") == status.get("replicas"))


def pod_trouble(deployment: Json, *, has_served: bool) -> ConditionValue | None:
    name, status = deployment["metadata"]["name"], deployment.get("status", {})
    look = f"See `kubectl describe deployment {name}` and its pods."
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) in (("ReplicaFailure", "True"), ("Progressing", "False")):
            cause = (
                f"The gateway's new pods do not start, so no change reaches it: {condition.get('message', '')[:512]}"
            )
            return unavailable(f"{cause} {look}")
    if status.get("availableReplicas"):
        return None
    if has_served:
        return unavailable(f"No pod of the gateway is ready. {look}")
    return ConditionValue("Unknown", Reason.SNIFFING, f"The route has passed, and the gateway {name} is starting.")


def sniffed(
    endpoint: Endpoint, gateway: GatewayStatus, configs: list[Config], outcomes: Mapping[str, Outcome], now: datetime
) -> Sniffed:
    """Workloads get `configs` once a quick sniff has passed through the gateway. A new key needs none."""
    # One that workloads have stays as it was rendered.
    offered = {member.revision: member for member in gateway.config.members} if gateway.config else {}
    revisions = [it.revision for it in configs]
    config = Config.bundle([offered.get(it.revision, it) for it in configs], tracks.digest(revisions))
    is_served = set(revisions) <= set(gateway.routes)
    subject = tracks.digest([config.revision, (endpoint.lifecycle.gateway or Gateway()).pod.to_json()])
    last = gateway.sniff if gateway.sniff and gateway.sniff.subject == subject else None
    if outcome := outcomes.get(_job(endpoint, subject, last)):
        report = outcome.report.model_copy(update={"checks": []})
        last = GatewaySniff(subject=subject, sniffs=last.sniffs + 1 if last else 1, report=report, time=now)
        gateway = gateway.model_copy(update={"sniff": last})
    accepted = endpoint.status.verified is not None and endpoint.status.verified.accepted
    if is_served and (accepted or (last and last.report.ready)):
        return Sniffed(gateway.model_copy(update={"config": config, "pending": None}))
    gateway = gateway.model_copy(update={"pending": True})
    finding = ConditionValue("Unknown", Reason.SNIFFING, "The route has passed, and is sniffed through the gateway.")
    if last and not last.report.ready:
        report = last.report
        cause = f"The route has passed, but a sniff through the gateway ended with {report.reason}: {report.message}"
        fix = f"Let sniff pods reach the gateway {gateway.name} on port 443, and let it reach the route. See its log."
        finding = unavailable(f"{cause} Fix: {fix}")
    if gateway.updating or not is_served or endpoint.lifecycle.suspend:
        return Sniffed(gateway, None, finding)
    settings = endpoint.lifecycle.sniff.model_copy(update={"require": []})
    sniff = NextSniff(
        time=_next_time(endpoint, last) or now,
        job=_job(endpoint, subject, last),
        config=with_token(config, endpoint.key.name, SNIFF_ROTATION),
        settings=settings,
        depth="quick",
        start_with=None,
        skip=[],
        awaited=last is None,
        timeout=settings.timeout,
        route=config.revision,
        request=None,
        patience=PATIENCE,
    )
    return Sniffed(gateway, sniff, finding)


def with_ready(old: Status, status: Status, finding: ConditionValue | None, now: datetime) -> Status:
    """The route's own verdict comes first. The last status has the times at which these conditions really changed."""
    if finding is None or status.truth("Ready") != "True":
        return status
    conditions = [it for it in status.conditions if it.type not in _OURS]
    conditions += [it for it in old.conditions if it.type in _OURS]
    reconciling = finding._replace(status="True") if finding.status == "Unknown" else None
    return updated(
        status.model_copy(update={"conditions": conditions}), {"Ready": finding, "Reconciling": reconciling}, now
    )


def _next_time(endpoint: Endpoint, last: GatewaySniff | None) -> datetime | None:
    """After a failure the pauses double. Any later pass of the route, such as a `resniff`, ends the wait."""
    passed = endpoint.status.last_pass
    if last is None or (passed and passed.time > last.time):
        return None
    return last.time + timedelta(seconds=min(SHORTEST_PAUSE << (last.sniffs - 1), LONGEST_PAUSE))


def _job(endpoint: Endpoint, subject: str, last: GatewaySniff | None) -> str:
    return tracks.job_called(endpoint, "gateway", subject, last.sniffs if last else 0)
