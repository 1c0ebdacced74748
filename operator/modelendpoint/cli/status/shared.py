"""The endpoints of other namespaces, as their SharedEndpoints show them to a tenant."""

import click

from modelendpoint.api.base import Json
from modelendpoint.api.names import EndpointKey
from modelendpoint.api.shared import endpoint_in, shared_name, shared_status_of
from modelendpoint.cli.cluster.client import get_if_allowed
from modelendpoint.cli.terminal.endpoint_ref import EndpointRef
from modelendpoint.cli.terminal.output import field, heading, marked, plain, print_table
from modelendpoint.kube.client import Kube
from modelendpoint.kube.resources import ENDPOINTS, SHARED_ENDPOINTS

_GOOD = {"True": True, "False": False}


async def only_as_shared(kube: Kube, text: str) -> Json | None:
    """The SharedEndpoint for NAMESPACE/NAME, if the user may read that and not the endpoint itself."""
    namespace, name = EndpointRef.parse(text)
    if namespace in (None, kube.namespace) or await get_if_allowed(kube, ENDPOINTS.path(namespace, name)):
        return None
    return await get_if_allowed(
        kube, SHARED_ENDPOINTS.path(kube.namespace, shared_name(EndpointKey(str(namespace), name)))
    )


def print_shared(shared: Json) -> None:
    status, key = shared_status_of(shared), endpoint_in(shared)
    field("Name", f"{key.name} (namespace {key.namespace}, shared with {shared['metadata']['namespace']})")
    field("Model", status.model + (f", with a window of {status.context_window}" if status.context_window else ""))
    for role, model in (status.models or {}).items():
        field(role.capitalize(), model)
    field("Harness", ", ".join(status.harnesses))
    click.echo(marked(_GOOD.get(status.serving), f"Serving ({status.reason}): {status.message}"))


def print_shared_list(listed: list[Json]) -> None:
    statuses = {"/".join(endpoint_in(shared)): shared_status_of(shared) for shared in listed}
    rows = [
        [name, it.serving, it.reason, it.model, ",".join(it.harnesses), str(it.context_window or "")]
        for name, it in statuses.items()
    ]
    heading("Shared with this namespace")
    print_table([["NAME", "SERVING", "REASON", "MODEL", "HARNESSES", "WINDOW"], *(list(map(plain, it)) for it in rows)])
    for name, status in statuses.items():
        if status.serving != "True":
            click.echo(marked(_GOOD.get(status.serving), f"{name}: {status.message}"))
