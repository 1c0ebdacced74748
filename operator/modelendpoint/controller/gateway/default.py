"""What an endpoint's workloads get while its spec has no `delivery`.

A move changes where pods connect, which a NetworkPolicy may block. So workloads that have the key keep it until the
spec says `delivery: gateway`.
"""

from modelendpoint.api import names
from modelendpoint.api.gateway import holds_token
from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.api.reasons import WarningReason
from modelendpoint.api.spec import Delivery, Spec
from modelendpoint.api.status import Status
from modelendpoint.controller.conditions import warned
from modelendpoint.controller.pinning.copies import Copies
from modelendpoint.controller.runtime.cache import Cache
from modelendpoint.controller.runtime.snapshot import WORKLOADS
from modelendpoint.controller.verification.facts import Endpoint
from modelendpoint.kube.resources import SECRETS
from modelendpoint.projection.delivery import gets_token
from modelendpoint.projection.kinds import template_of
from modelendpoint.projection.record import record_of, revision_of


async def with_default_delivery(endpoint: Endpoint, status: Status, cache: Cache, copies: Copies) -> Status:
    default = await _default(endpoint, cache, copies)
    status = status.model_copy(update={"default_delivery": default})
    config, declared, is_shared = status.verified, endpoint.lifecycle.delivery, bool(endpoint.lifecycle.share)
    if config and not declared:
        would, does = (
            gets_token(None, it, config.route.harness, config, tenant=is_shared) for it in ("gateway", default)
        )
        if would and not does:
            cause = "Coding agents or other teams' pods hold this endpoint's key."
            fix = "Set delivery: gateway and pinSecrets: true to give them a token, or delivery: direct to leave it so."
            return warned(status, WarningReason.DIRECT_DELIVERY, f"{cause} {fix}")
    return status


async def _default(endpoint: Endpoint, cache: Cache, copies: Copies) -> Delivery:
    old = endpoint.status
    if endpoint.lifecycle.delivery == "gateway":
        return "gateway"
    if isinstance(endpoint.spec, Spec) and not endpoint.spec.pin_secrets and not old.gateway:
        return "direct"
    if old.verified:
        return "gateway" if old.default_delivery == "gateway" else "direct"
    # It may have been restored without its status.
    had_key = _agent_has_key(endpoint, cache) or await _tenant_has_key(endpoint, cache, copies)
    return "direct" if had_key else "gateway"


def _agent_has_key(endpoint: Endpoint, cache: Cache) -> bool:
    key, able = endpoint.key, CAPABILITIES.get(endpoint.state.declared_harness)
    if not (able and able.runs_repository_code):
        return False
    for resource, kind in WORKLOADS.items():
        for at in cache.keys(key, resource):
            template = template_of(kind, cache.get(at) or {}) if at.namespace == key.namespace else {}
            if (revision := revision_of(template)) and not holds_token(revision):
                # Another endpoint's copy shows a workload that is only now moving to this one.
                record = record_of(template)
                if not record or record.pinned_secret in (None, names.copy_name(key.name, revision)):
                    return True
    return False


async def _tenant_has_key(endpoint: Endpoint, cache: Cache, copies: Copies) -> bool:
    """A tenant can forge a workload's annotations, and would then be sent the key. It cannot forge a copy."""
    for at in cache.keys(endpoint.key, SECRETS):
        is_key_abroad = at.namespace != endpoint.key.namespace and not holds_token(at.name)
        if is_key_abroad and (copy := await copies.check(at)) and copy.endpoint == endpoint.key:
            return True
    return False
