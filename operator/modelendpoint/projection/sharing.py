"""What an endpoint gives to one namespace: its own, one that it is shared with, or any other."""

from typing import NamedTuple, Self

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MOCA, declared_harness
from modelendpoint.api.names import ENDPOINT_LABEL, NAMESPACE_LABEL
from modelendpoint.api.spec import Requirement, Rollout, Share
from modelendpoint.api.status import Status, status_of
from modelendpoint.harness.resolve import secret_refs
from modelendpoint.projection.kinds import labels_of
from modelendpoint.projection.offer import Offer, absent, offer

Labels = dict[str, str]


class Terms(NamedTuple):
    offer: Offer
    source: str
    """The endpoint whose config that is: the one that workloads name, or its fallback."""
    status: Status | None = None
    """The source's, if it exists."""
    shared: bool = True
    """If not, workloads lose what they hold, and `offer.why_not` says why."""
    warning: str | None = None
    withdrawn: frozenset[str] = frozenset()
    """The revisions of a fallback that is not shared here. No workload may keep one."""


class Supply(NamedTuple):
    """An endpoint, and the one that is active for it."""

    namespace: str
    name: str
    status: Status | None = None
    """None if the endpoint does not exist."""
    active: Status | None = None
    share: Share | None = None
    active_share: Share | None = None
    rollout: Rollout | None = None
    suspended: bool = False
    harness: str = MOCA
    released_revision: str = ""
    """The revision that a person has told to roll out although it stalled."""

    @classmethod
    def read(cls, endpoint: Json, active: Json | None) -> Self:
        metadata, spec, status = endpoint["metadata"], endpoint["spec"], status_of(endpoint)
        return cls(
            namespace=metadata["namespace"],
            name=metadata["name"],
            status=status,
            active=status if active is endpoint else status_of(active) if active else None,
            share=share_of(endpoint),
            active_share=share_of(active) if active else None,
            rollout=Rollout.model_validate(spec["rollout"], extra="ignore") if "rollout" in spec else None,
            suspended=bool(spec.get("suspend")),
            harness=declared_harness(endpoint),
        )

    def at_home(self) -> Terms:
        if self.status is None:
            return Terms(absent(self.name), self.name)
        offered = offer(self.name, self.suspended, self.status, self.active, self.harness)
        return Terms(offered, self.status.active_endpoint or self.name, self.active)

    def for_tenant(self, labels: Labels) -> Terms:
        """For another namespace, with these labels."""
        title, terms = f"{self.namespace}/{self.name}", self.at_home()
        if self.status is None:
            return terms._replace(offer=absent(title))
        if not selects(self.share, labels):
            fix = "Ask its owner to select the namespace in spec.share.namespaceSelector."
            return not_shared(self.name, f"ModelEndpoint {title} is not shared with this namespace. {fix}")
        if terms.source != self.name and self.active and not (selects(self.active_share, labels) and _travels(terms)):
            terms = self._without_fallback(self.status, terms.source, self.active)
        if terms.offer.config and not _travels(terms):
            return terms._replace(offer=Offer(None, f"ModelEndpoint {title} has yet to pass a sniff with pinSecrets."))
        return terms

    def _without_fallback(self, status: Status, name: str, fallback: Status) -> Terms:
        own = status.model_copy(update={"active_endpoint": self.name})
        warning = f"ModelEndpoint {self.namespace}/{self.name} has failed over to {name}, which is not shared here."
        withdrawn = frozenset(fallback.history or []).difference(status.history or [])
        return self._replace(status=own, active=own).at_home()._replace(warning=warning, withdrawn=withdrawn)


def not_shared(name: str, why: str) -> Terms:
    return Terms(Offer(None, why), name, shared=False)


def unwatched(namespace: str, name: str) -> Terms:
    fix = "Check the label, or ask an admin to add it to the chart's watchNamespaces."
    return not_shared(name, f"The operator does not watch namespace {namespace}, so it cannot share {name}. {fix}")


def endpoint_of(workload: Json, namespace: str) -> tuple[str, str]:
    """The namespace and the name of the endpoint that a workload in `namespace` names. The name may be empty."""
    labels = labels_of(workload)
    return labels.get(NAMESPACE_LABEL) or namespace, labels.get(ENDPOINT_LABEL, "")


def share_of(endpoint: Json) -> Share | None:
    share = endpoint["spec"].get("share")
    return Share.model_validate(share, extra="ignore") if share else None


def selects(share: Share | None, labels: Labels) -> bool:
    if share is None:
        return False
    selector = share.namespace_selector
    has_labels = selector.match_labels.items() <= labels.items()
    return has_labels and all(_meets(labels, requirement) for requirement in selector.match_expressions)


def _meets(labels: Labels, requirement: Requirement) -> bool:
    if requirement.operator in ("In", "NotIn"):
        return (labels.get(requirement.key) in requirement.values) == (requirement.operator == "In")
    return (requirement.key in labels) == (requirement.operator == "Exists")


def _travels(terms: Terms) -> bool:
    """In another namespace, a reference that is not to a copy would lead to whatever has that name there."""
    config = terms.status.verified if terms.status else None
    return config is not None and bool(config.pinned_secret or not (config.ca_bundle or secret_refs(config.env)))
