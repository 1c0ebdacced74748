"""Whether a namespace's workloads get the key or a token, and an endpoint's status as those with a token see it."""

from modelendpoint.api.config import Config
from modelendpoint.api.gateway import TOKEN_KEY, token_revision
from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.api.names import copy_name
from modelendpoint.api.spec import KeyRef
from modelendpoint.api.status import Status
from modelendpoint.harness.entries import secret_or
from modelendpoint.harness.gateway_only import needs_gateway
from modelendpoint.harness.resolve import secret_refs


def gets_token(declared: str | None, default: str | None, harness: str, config: Config | None, *, tenant: bool) -> bool:
    """`declared` is `spec.delivery` and `default` the status's. A config that has yet to pass may hold a key."""
    if config and needs_gateway(config.env):
        return True
    if declared:
        return declared == "gateway"
    has_key = config is None or bool(secret_refs(config.env))
    is_exposed = tenant or (harness in CAPABILITIES and CAPABILITIES[harness].runs_repository_code)
    return default == "gateway" and has_key and is_exposed


def with_token(config: Config, endpoint: str, rotation: str) -> Config:
    """The gateway's config, reading from the Secret that holds one namespace's token."""
    revision = token_revision(config.revision, rotation)
    ref = KeyRef(name=copy_name(endpoint, revision), key=TOKEN_KEY)
    env = [secret_or(entry["name"], ref, "") if "valueFrom" in entry else entry for entry in config.env]
    return config.model_copy(update={"revision": revision, "env": env, "pinned_secret": ref.name})


def through_gateway(status: Status, endpoint: str, namespace: str) -> Status:
    """Its verified config is the one with this namespace's token, or none until the gateway accepts that."""
    gateway, verified = status.gateway, status.verified
    if not (verified and gateway and gateway.config and namespace in gateway.namespaces):
        return status.model_copy(update={"verified": None})
    rotation = gateway.namespaces[namespace]
    config = with_token(gateway.config, endpoint, rotation)
    history = [*(status.history or []), *(token_revision(route, rotation) for route in gateway.routes)]
    return status.model_copy(
        update={"verified": verified.model_copy(update=dict(config)), "history": history, "held": None}
    )
