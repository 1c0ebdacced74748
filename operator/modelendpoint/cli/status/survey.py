"""What the cluster holds around an endpoint, and its status does not say. What the user may not list is left out."""

from collections import defaultdict
from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.names import ENDPOINT_LABEL
from modelendpoint.api.status import status_of
from modelendpoint.cli.cluster.client import items_if_allowed
from modelendpoint.cli.cluster.endpoints import fallback_name, key_of
from modelendpoint.cli.cluster.workload_ref import WorkloadRef
from modelendpoint.cli.cluster.workloads import labelled_workloads
from modelendpoint.cli.egress.warnings import Egress
from modelendpoint.kube.client import Kube
from modelendpoint.kube.resources import ENDPOINTS
from modelendpoint.projection.sharing import endpoint_of

Key = tuple[str, str]
"""An endpoint's namespace and name."""


class Survey(NamedTuple):
    carried: dict[Key, dict[str, int]]
    """For a fallback in use, the number of workloads that it has from each other endpoint."""
    shut_off: dict[Key, list[str]]
    """A warning for each of an endpoint's workloads that may not reach its route, or its fallback's."""
    missing: dict[Key, list[str]]
    """For an endpoint that does not exist, the workloads that name it."""
    borrowed: dict[Key, list[WorkloadRef]]
    """The workloads that name an endpoint in a namespace that was not listed."""


async def survey(kube: Kube, namespace: str | None, shown: list[Json], *, are_all: bool) -> Survey:
    """`shown` are the endpoints that `status` prints. Only if they `are_all` can it tell which are missing."""
    others = [] if are_all else await items_if_allowed(kube, ENDPOINTS.path(namespace))
    endpoints = {key_of(endpoint): endpoint for endpoint in [*others, *shown]}
    result, egress = Survey(_carried(endpoints), defaultdict(list), defaultdict(list), defaultdict(list)), Egress(kube)
    selector = ENDPOINT_LABEL if are_all else f"{ENDPOINT_LABEL} in ({','.join(key_of(each)[1] for each in shown)})"
    for kind, workload in await labelled_workloads(kube, namespace, selector):
        title, home = f"{kind.name}/{workload['metadata']['name']}", workload["metadata"]["namespace"]
        key = endpoint_of(workload, home)
        title += f" in {home}" if key[0] != home else ""
        if key not in endpoints:
            if namespace in (None, key[0]):
                result.missing[key].append(title)
            else:
                result.borrowed[key].append(WorkloadRef(kind, workload["metadata"]["name"]))
            continue
        routes = [endpoints[each] for each in (key, (key[0], fallback_name(endpoints[key]))) if each in endpoints]
        result.shut_off[key] += [f"{title}: {warning}" for warning in await egress.warnings(kind, workload, routes)]
    return result


def _carried(endpoints: dict[Key, Json]) -> dict[Key, dict[str, int]]:
    carried: dict[Key, dict[str, int]] = defaultdict(dict)
    for (namespace, name), endpoint in endpoints.items():
        status = status_of(endpoint)
        if status.active_endpoint and status.active_endpoint != name and status.workload_count:
            carried[namespace, status.active_endpoint][name] = status.workload_count
    return carried
