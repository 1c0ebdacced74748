"""Create, update and delete a gateway's objects. One that is not ours is never touched."""

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.names import EndpointKey
from modelendpoint.controller.gateway import manifests
from modelendpoint.controller.pinning.tokens import gateway_names
from modelendpoint.controller.verification.tracks import digest
from modelendpoint.kube.client import Kube
from modelendpoint.kube.resources import DEPLOYMENTS, DISRUPTION_BUDGETS, SERVICES
from modelendpoint.projection.kinds import annotations_of, labels_of


class NameTaken(Exception):
    pass


async def find(kube: Kube, endpoint: EndpointKey) -> Json | None:
    """The gateway's Deployment."""
    for name in gateway_names(endpoint.name):
        stored = await kube.get(DEPLOYMENTS.path(endpoint.namespace, name))
        if stored and _is_ours(stored, endpoint):
            return stored
    return None


async def free_name(kube: Kube, endpoint: EndpointKey, earlier: str | None) -> str:
    """`earlier` is the name that workloads already have in their env."""
    candidates = [earlier] if earlier else gateway_names(endpoint.name)
    for name in candidates:
        found = [
            await kube.get(it.path(endpoint.namespace, name)) for it in (DEPLOYMENTS, SERVICES, DISRUPTION_BUDGETS)
        ]
        if all(_is_ours(stored, endpoint) for stored in found if stored):
            return name
    raise NameTaken(f"Other objects have the name {' and '.join(candidates)}. Rename or delete them.")


async def apply(kube: Kube, endpoint: EndpointKey, stored: Json | None, wanted: Json) -> Json:
    """Return the stored Deployment. It is written again when what we want has changed, or someone has scaled it."""
    wanted["metadata"]["annotations"][names.DIGEST_ANNOTATION] = current = digest(wanted)
    if stored is None:
        return await kube.create(DEPLOYMENTS.path(endpoint.namespace), wanted)
    has = annotations_of(stored).get(names.DIGEST_ANNOTATION), stored["spec"]["replicas"], manifests.secret_of(stored)
    if has == (current, wanted["spec"]["replicas"], manifests.secret_of(wanted)):
        return stored
    annotations = annotations_of(stored) | wanted["metadata"]["annotations"]
    patch = [
        {"op": "test", "path": "/metadata/uid", "value": stored["metadata"]["uid"]},
        {"op": "add", "path": "/metadata/annotations", "value": annotations},
        {"op": "replace", "path": "/spec", "value": wanted["spec"]},
    ]
    return await kube.patch(DEPLOYMENTS.path(endpoint.namespace, stored["metadata"]["name"]), patch)


async def provide_dependents(kube: Kube, endpoint: EndpointKey, deployment: Json) -> bool:
    """False while one of a deleted Deployment is still there, which Kubernetes is about to delete too."""
    are_current, name = True, deployment["metadata"]["name"]
    for resource, manifest in manifests.dependents(deployment, endpoint.name).items():
        stored = await kube.get(resource.path(endpoint.namespace, name))
        if stored is None:
            await kube.create(resource.path(endpoint.namespace), manifest)
        elif not _is_ours(stored, endpoint):
            raise NameTaken(f"Another object in {resource.plural} has the name {name}. Rename or delete it.")
        elif owners := stored["metadata"].get("ownerReferences"):
            are_current &= owners[0]["uid"] == deployment["metadata"]["uid"]
    return are_current


def _is_ours(stored: Json, endpoint: EndpointKey) -> bool:
    return labels_of(stored).get(names.GATEWAY_OF_LABEL) == endpoint.name
