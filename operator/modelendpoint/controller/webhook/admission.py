"""Answer AdmissionReviews. The webhook denies only a write that would take our env from a working workload."""

import asyncio
import base64
import json
import logging
from http import HTTPStatus

from aiohttp import web

from modelendpoint.api.base import Json
from modelendpoint.api.status import Config
from modelendpoint.controller.runtime import metrics
from modelendpoint.controller.runtime.settings import Settings
from modelendpoint.controller.webhook.review import (
    Review,
    next_copy,
    review_existing_one_off,
    review_labelled,
    review_new_one_off,
    review_not_shared,
    review_unlabelled,
    review_waiting,
    revision_kept,
)
from modelendpoint.kube.client import REQUEST_ERRORS, Kube
from modelendpoint.kube.endpoints import active_endpoint, history_entry
from modelendpoint.kube.resources import ENDPOINTS, NAMESPACES, SECRETS
from modelendpoint.projection.holding import is_held
from modelendpoint.projection.kinds import kind_of, labels_of
from modelendpoint.projection.offer import Offer
from modelendpoint.projection.ownership import is_served_by_parent
from modelendpoint.projection.patch import diff
from modelendpoint.projection.sharing import Supply, Terms, endpoint_of, unwatched

log = logging.getLogger(__name__)

# Well inside the webhook's timeout, so that there is time left to carry the old projection over.
READ_SECONDS = 3


class Webhook:
    def __init__(self, kube: Kube, settings: Settings) -> None:
        self._kube, self._settings = kube, settings

    async def handle(self, http: web.Request) -> web.Response:
        request = (await http.json())["request"]
        response: Json = {"uid": request["uid"], "allowed": True}
        try:
            reviewed, warnings, denial = await self._review(request)
            patch = diff(request["object"], reviewed)
        except Exception as error:
            # Admission comes before validation, so the object may be anything.
            metrics.report_error(log, "webhook", error, namespace=request.get("namespace", ""))
            patch, warnings, denial = [], ["This workload could not be read, and is left to the controller."], None
        if denial:
            response |= {"allowed": False, "status": {"code": HTTPStatus.FORBIDDEN, "message": denial}}
        if patch:
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        if warnings:
            response["warnings"] = [f"modelendpoint: {warning}" for warning in warnings]
        return web.json_response({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})

    async def _review(self, request: Json) -> Review:
        workload, previous, kind = request["object"], request.get("oldObject"), kind_of(request["object"])
        if kind is None or is_served_by_parent(kind, workload) or "deletionTimestamp" in workload["metadata"]:
            return Review(workload, [])
        namespace = request["namespace"]
        home, name = endpoint_of(workload, namespace)
        if kind.one_off and previous:
            return review_existing_one_off(kind, workload, previous)
        if not name:
            return Review(workload, []) if kind.one_off else review_unlabelled(kind, workload, previous)
        try:
            async with asyncio.timeout(READ_SECONDS):
                supply, terms = await self._terms(home, name, namespace)
                if revision := revision_kept(kind, workload, previous, namespace, supply, terms):
                    config = await self._earlier_config(home, terms.source, revision, namespace)
                    return review_waiting(kind, workload, previous, revision, config)
                copy = next_copy(kind, workload, previous, terms.offer) if home != namespace else None
                if copy and not await self._has_copy(namespace, copy):
                    # A quota may refuse it. A first config has nothing to lose by waiting for its copy, but this has.
                    terms = terms._replace(offer=Offer(None, f"The pinned Secret {copy} is not in this namespace yet."))
        except REQUEST_ERRORS as error:
            metrics.report_error(log, "webhook", error, namespace=home, endpoint=name)
            terms = Terms(Offer(None, f"ModelEndpoint {name} could not be read."), name)
        if kind.one_off and is_held(kind, workload):
            review = review_new_one_off(kind, workload, terms)
        elif not terms.shared:
            review = review_not_shared(kind, workload, previous, terms.offer.why_not)
        else:
            verified = terms.status.verified if terms.status else None
            review = review_labelled(kind, workload, previous, terms.offer, verified)
        return review._replace(warnings=[*review.warnings, *filter(None, [terms.warning])])

    async def _earlier_config(self, home: str, source: str, revision: str, namespace: str) -> Config | None:
        """Anyone can write a record, so a tenant gets an earlier revision only where its copy is already."""
        entry = await history_entry(self._kube, home, source, revision)
        copy = entry.config.pinned_secret if entry and home != namespace else None
        return entry.config if entry and (not copy or await self._has_copy(namespace, copy)) else None

    async def _has_copy(self, namespace: str, name: str) -> bool:
        return await self._kube.get(SECRETS.path(namespace, name), metadata_only=True) is not None

    async def _terms(self, home: str, name: str, namespace: str) -> tuple[Supply, Terms]:
        """Read afresh: a cache could undo what the controller has just rolled out."""
        supply = Supply(home, name)
        if home != namespace and not self._settings.watches(home):
            return supply, unwatched(home, name)
        if endpoint := await self._kube.get(ENDPOINTS.path(home, name)):
            supply = Supply.read(endpoint, await active_endpoint(self._kube, endpoint))
        if home == namespace:
            return supply, supply.at_home()
        labels = labels_of(await self._kube.request("GET", NAMESPACES.path(name=namespace))) if supply.share else {}
        return supply, supply.for_tenant(labels)
