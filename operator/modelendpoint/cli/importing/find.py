"""The workloads to import, in files or in the cluster, with the Secrets and ConfigMaps that they name."""

from http import HTTPStatus
from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.cli.cluster.client import open_cluster
from modelendpoint.cli.cluster.sources import data_in_cluster, data_in_files
from modelendpoint.cli.cluster.workload_ref import WorkloadRef
from modelendpoint.cli.cluster.workloads import get_workload
from modelendpoint.cli.files.documents import Document
from modelendpoint.cli.importing.container_env import ContainerEnv, Known, sources_of
from modelendpoint.cli.importing.draft import Draft, NotImportable, Skipped, object_name
from modelendpoint.cli.importing.moca import fill
from modelendpoint.cli.terminal.errors import Declined
from modelendpoint.cli.terminal.options import Access
from modelendpoint.cli.validating.shape import shape_problems
from modelendpoint.kube.client import ApiError
from modelendpoint.projection.containers import Obstacle, choose_containers
from modelendpoint.projection.kinds import containers_of, kind_of, name_of, template_of


class Given(NamedTuple):
    """What the command's flags have given."""

    namespace: str | None
    container: str | None
    base_url: str
    model: str


def in_files(documents: list[Document], named: WorkloadRef | None, given: Given) -> list[Draft | Skipped]:
    results = []
    for document in documents:
        kind = kind_of(document.value)
        if not kind or named not in (None, ref := WorkloadRef(kind, str(document.get("metadata", "name")))):
            continue
        if problems := shape_problems(document, kind) or document.doubts():
            raise Declined("\n".join([f"{ref} is not valid.", *map(str, problems)]))
        namespace, containers = document.get("metadata", "namespace"), containers_of(template_of(kind, document.value))
        sources = sources_of(containers)
        known = {each: data for each in sources if (data := data_in_files(documents, *each, namespace)) is not None}
        if named or given.model or any(_has_model_variables(container, known) for container in containers):
            results.append(_draft(ref, document.value, known, given))
    return results


async def in_cluster(access: Access, ref: WorkloadRef, given: Given) -> Draft | Skipped:
    async with open_cluster(access) as kube:
        workload, known = await get_workload(kube, ref), {}
        for source in sources_of(containers_of(template_of(ref.kind, workload))):
            try:
                known[source] = await data_in_cluster(kube, *source) or {}
            except ApiError as error:
                if error.status != HTTPStatus.FORBIDDEN:
                    raise
    return _draft(ref, workload, known, given)


def _draft(ref: WorkloadRef, workload: Json, known: Known, given: Given) -> Draft | Skipped:
    template, name = template_of(ref.kind, workload), object_name(ref.name)
    namespace = given.namespace or workload["metadata"].get("namespace")
    draft = Draft(name, namespace, f"{name}-model", base_url=given.base_url, model=given.model)
    try:
        container = _harness_container(workload, template, known, given.container)
        fill(draft, ContainerEnv(container, known, draft.notes), template["spec"], container)
    except NotImportable as error:
        return Skipped(str(ref), " ".join([str(error), *(note for note in draft.notes if "envFrom" in note)]))
    return draft


def _harness_container(workload: Json, template: Json, known: Known, named: str | None) -> Json:
    containers = containers_of(template)
    chosen = [named] if named else choose_containers(workload, template)
    if isinstance(chosen, Obstacle):
        chosen = [name_of(container) for container in containers if _has_model_variables(container, known)]
    candidates = [container for container in containers if name_of(container) in chosen]
    if len(candidates) != 1:
        raise NotImportable(f"Name the harness's container with --container: {', '.join(map(name_of, containers))}.")
    return candidates[0]


def _has_model_variables(container: Json, known: Known) -> bool:
    return ContainerEnv(container, known, []).has_model_variables
