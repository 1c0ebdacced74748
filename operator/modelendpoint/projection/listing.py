"""What a tenant may know of an endpoint. It holds no URL, no Secret's name, no server's words and no other tenant."""

import json

from modelendpoint.api.reasons import Reason
from modelendpoint.api.shared import SharedStatus
from modelendpoint.api.status import Status
from modelendpoint.projection.outages import outage_message, outage_reason
from modelendpoint.projection.resolved import ResolvedBinding

_UNCONFIRMED = "Workloads keep their config, but no recent sniff has confirmed the route."


def listing_for(binding: ResolvedBinding) -> SharedStatus:
    routes = [it.source.verified.route for it in binding.harnesses.values() if it.source.verified]
    route = binding.source.verified.route if binding.source.verified else None
    roles = {role: own["model"] for it in routes for role, own in json.loads(it.models or "{}").items()}
    troubles = (found for it in (binding, *binding.harnesses.values()) if (found := _trouble(it)))
    serving, reason, message = next(troubles, ("True", Reason.VERIFIED, "The route makes structured tool calls."))
    return SharedStatus(
        model=route.model if route else binding.endpoint.declared_model,
        models=roles or None,
        harnesses=list(binding.harnesses),
        context_window=int(route.context_window) if route and route.context_window else None,
        serving=serving,
        reason=reason,
        message=message,
    )


def _trouble(binding: ResolvedBinding) -> tuple[str, str, str] | None:
    status = binding.source.status or Status()
    if outage := outage_message(*binding.source.key, status):
        return "False", str(outage_reason(status)), outage
    if binding.why_not:
        return "Unknown", binding.reason, binding.why_not
    serving = status.condition("Serving")
    return ("Unknown", serving.reason, _UNCONFIRMED) if serving and serving.status != "True" else None
