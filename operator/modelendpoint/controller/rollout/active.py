"""What a rollout is told of an endpoint, for one namespace."""

from typing import NamedTuple, Self

from modelendpoint.api.history import rewritten_sources
from modelendpoint.api.status import Config, Period, Status, route_of
from modelendpoint.controller.runtime.keys import EndpointKey
from modelendpoint.projection.offer import Offer
from modelendpoint.projection.sharing import Terms
from modelendpoint.projection.stages import why_waiting


class ActiveConfig(NamedTuple):
    endpoint: EndpointKey
    offer: Offer
    source: Status | None
    """The status of the active endpoint: this one or its fallback, if that exists."""
    suspended: bool = False
    source_name: str = ""
    tenant: str | None = None
    """The namespace, if it is not the endpoint's."""
    shared: bool = True
    warning: str | None = None
    withdrawn: frozenset[str] = frozenset()
    waiting: bool = False
    """The offer is the revision that one workload keeps until its turn."""

    @classmethod
    def of(cls, endpoint: EndpointKey, namespace: str, terms: Terms, *, suspended: bool) -> Self:
        tenant = namespace if namespace != endpoint.namespace else None
        return cls(
            endpoint,
            terms.offer,
            terms.status,
            suspended,
            terms.source,
            tenant,
            terms.shared,
            terms.warning,
            terms.withdrawn,
        )

    def keeping(self, revision: str, config: Config | None) -> Self:
        """Without the `config` from the history, the workload keeps what its own record says."""
        changed = rewritten_sources(config, self.verified) if config and self.verified else []
        stale = (
            f"{', '.join(changed)} has changed since its revision, and the new value has passed only on the newer "
            "route. Finish the rollout, or roll back."
        )
        return self._replace(
            offer=Offer(config, why_waiting(revision)), waiting=True, warning=stale if changed else self.warning
        )

    @property
    def source_key(self) -> EndpointKey:
        return EndpointKey(self.endpoint.namespace, self.source_name)

    @property
    def is_fallback(self) -> bool:
        return self.source_name != self.endpoint.name

    @property
    def source_title(self) -> str:
        """As the workload's owner would name it."""
        return "/".join(self.source_key) if self.tenant else self.source_name

    @property
    def verified(self) -> Config | None:
        """Known even while it is not on offer."""
        return self.source.verified if self.source else None

    @property
    def revision(self) -> str | None:
        return self.verified.revision if self.verified else None

    @property
    def route(self) -> str | None:
        return route_of(self.verified.revision) if self.verified else None

    @property
    def identity(self) -> tuple[object, ...]:
        """While this stays the same, so does what each workload should hold."""
        return self.endpoint, self.revision, self.offer.why_not, self.source_name, self.warning

    @property
    def unverified_periods(self) -> list[Period]:
        return (self.source.unverified_periods or []) if self.source else []
