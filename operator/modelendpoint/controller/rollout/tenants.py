"""Which other namespaces an endpoint serves, and taking its key back from those that it does not."""

import logging

from modelendpoint.controller.pinning.copies import Copies
from modelendpoint.controller.rollout.active import ActiveConfig
from modelendpoint.controller.runtime import metrics
from modelendpoint.controller.runtime.keys import EndpointKey, ObjectKey
from modelendpoint.controller.runtime.observer import Observer
from modelendpoint.controller.runtime.settings import Settings
from modelendpoint.kube.client import REQUEST_ERRORS, Kube
from modelendpoint.kube.resources import NAMESPACES, SECRETS
from modelendpoint.projection.offer import Offer
from modelendpoint.projection.sharing import Labels, Supply, Terms, selects, unwatched

log = logging.getLogger(__name__)

# Taking the env away rolls pods, so a doubt must not lead to that.
UNREADABLE = Offer(None, "The operator could not read this namespace's labels. See its log.")


class Tenants:
    def __init__(self, kube: Kube, observer: Observer, copies: Copies, settings: Settings) -> None:
        self._kube, self._observer, self._copies, self._settings = kube, observer, copies, settings

    async def active_in(self, supply: Supply, namespace: str, *, afresh: bool) -> ActiveConfig:
        """The webhook reads the labels afresh. So must we, before we judge a write that it has seen."""
        endpoint = EndpointKey(supply.namespace, supply.name)
        if namespace == supply.namespace:
            terms = supply.at_home()
        elif not self._settings.watches(supply.namespace):
            terms = unwatched(*endpoint)
        elif (labels := await self._labels(supply, namespace, afresh)) is None:
            terms = Terms(UNREADABLE, supply.name)
        else:
            terms = supply.for_tenant(labels)
        return ActiveConfig.of(endpoint, namespace, terms, suspended=supply.suspended)

    async def revoke(self, supply: Supply) -> list[str]:
        """Delete the copies in namespaces that are not selected, even those in use. Return where that has failed."""
        endpoint, failed = EndpointKey(supply.namespace, supply.name), set()
        abroad = [at for at in self._observer.cache.keys(endpoint, SECRETS) if at.namespace != supply.namespace]
        for at in abroad if supply.status else []:
            labels = await self._labels(supply, at.namespace, afresh=False)
            if labels is None or selects(supply.share, labels):
                continue
            try:
                if (copy := await self._copies.check(at)) and await self._copies.owner(at, copy) == endpoint:
                    await self._copies.delete(at, copy)
            except REQUEST_ERRORS as error:
                metrics.report_error(log, "copies", error, key=at.path)
                failed.add(at.namespace)
        return sorted(failed)

    async def _labels(self, supply: Supply, namespace: str, afresh: bool) -> Labels | None:
        """None if they cannot be read. Without `share` they do not matter."""
        known = self._observer.namespaces
        if not supply.share:
            return {}
        self._observer.follow(EndpointKey(supply.namespace, supply.name), ObjectKey(NAMESPACES, "", namespace))
        if namespace in known and not afresh:
            return known[namespace].labels
        try:
            stored = await self._kube.request("GET", NAMESPACES.path(name=namespace))
        except REQUEST_ERRORS as error:
            metrics.report_error(log, "namespace", error, namespace=namespace)
            return None
        self._observer.saw(NAMESPACES, stored)
        return known[namespace].labels if namespace in known else None
