"""Who declares what in a workload, from the traces that appliers leave on it."""

import copy
import json
from contextlib import suppress

from modelendpoint.api.base import Json
from modelendpoint.api.names import AT_CREATION, BOUND_LABEL, FIELD_MANAGER, RECORD_ANNOTATION, SNIFF_OF_LABEL
from modelendpoint.projection.kinds import (
    CONTAINER_LISTS,
    Kind,
    all_containers_of,
    annotations_of,
    below,
    labels_of,
    name_of,
    template_of,
)
from modelendpoint.projection.record import record_of
from modelendpoint.projection.template import Variable

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def declared_variables(kind: Kind, workload: Json) -> set[Variable]:
    """Variables in an applied manifest. Their values alone cannot tell one that equals ours from ours.

    A manifest that holds our record is a copy of a live object, and declares nothing by holding our entries.
    """
    declared: set[Variable] = set()
    # Anyone can write anything into this annotation.
    with suppress(ValueError, AttributeError, KeyError, TypeError):
        template = template_of(kind, json.loads(annotations_of(workload)[LAST_APPLIED]))
        if RECORD_ANNOTATION not in annotations_of(template):
            containers = all_containers_of(template)
            declared |= {(name_of(each), entry["name"]) for each in containers for entry in each.get("env") or []}
    for manager in _managers(workload):
        if manager.get("operation") == "Apply" and not _applied_an_export(kind, manager):
            declared |= _variables(kind, manager)
    return declared


def managed_variables(kind: Kind, workload: Json) -> set[Variable] | None:
    """Variables that anyone but us has written, in any way. None where the API server does not say."""
    others = [manager for manager in _managers(workload) if manager.get("manager") != FIELD_MANAGER]
    if kind.atomic_containers or not others:
        return None
    return {variable for manager in others for variable in _variables(kind, manager)}


def without_exported_entries(kind: Kind, workload: Json) -> Json:
    """Take our variables out of the managedFields of whoever applied an export.

    Changing the record makes it ours alone. After that, their share in the variables would read as a declaration.
    """
    is_export = any(_applied_an_export(kind, manager) for manager in _managers(workload))
    if not is_export or not (record := record_of(template_of(kind, workload))):
        return workload
    workload = copy.deepcopy(workload)
    for manager in _managers(workload):
        if not _applied_an_export(kind, manager):
            continue
        for name, container in _containers(kind, manager).items():
            ours = {entry["name"] for entry in record.env_for(name)} if name in record.containers else set()
            env = container.pop("f:env", {})
            if owners := {key: value for key, value in env.items() if _name_in(key) not in ours}:
                container["f:env"] = owners
    return workload


def disowned(kind: Kind, workload: Json) -> Json:
    """Drop our field ownership where it covers the whole container list.

    Otherwise the owner's next server-side apply, such as Helm's, would fail on a conflict.
    """
    managers = _managers(workload)
    others = [manager for manager in managers if manager.get("manager") != FIELD_MANAGER]
    if not kind.atomic_containers or others == managers:
        return workload
    # The API server ignores an empty list here, and takes `[{}]` for one.
    return workload | {"metadata": workload["metadata"] | {"managedFields": others or [{}]}}


def is_knative_child(workload: Json) -> bool:
    """Knative copies a Service's labels and template onto the Deployments that it makes and manages."""
    owners = workload["metadata"].get("ownerReferences") or []
    return any(owner.get("apiVersion", "").startswith("serving.knative.dev/") for owner in owners)


def is_served_by_parent(kind: Kind, workload: Json) -> bool:
    """Whether its config, like its label, is its maker's business."""
    if not kind.immutable:
        return is_knative_child(workload)
    labels, has_record = labels_of(workload), RECORD_ANNOTATION in annotations_of(template_of(kind, workload))
    has_parent = bool(workload["metadata"].get("ownerReferences"))
    return SNIFF_OF_LABEL in labels or (has_parent and has_record and labels.get(BOUND_LABEL) != AT_CREATION)


def _managers(workload: Json) -> list[Json]:
    return workload["metadata"].get("managedFields") or []


def _applied_an_export(kind: Kind, manager: Json) -> bool:
    annotations = _below(manager.get("fieldsV1", {}), *kind.template_path, "metadata", "annotations")
    return manager.get("operation") == "Apply" and f"f:{RECORD_ANNOTATION}" in annotations


def _containers(kind: Kind, manager: Json) -> dict[str, Json]:
    spec = _below(manager.get("fieldsV1", {}), *kind.template_path, "spec")
    return {name: fields for field in CONTAINER_LISTS for name, fields in _by_name(_below(spec, field)).items()}


def _variables(kind: Kind, manager: Json) -> set[Variable]:
    containers = _containers(kind, manager).items()
    return {(name, variable) for name, container in containers for variable in _by_name(_below(container, "env"))}


def _below(fields: Json, *path: str) -> Json:
    return below(fields, *(f"f:{key}" for key in path))


def _by_name(fields: Json) -> dict[str, Json]:
    return {name: value for key, value in fields.items() if (name := _name_in(key)) is not None}


def _name_in(key: str) -> str | None:
    """In managedFields, the key of a list's item is `k:{"name":"NAME"}`."""
    return json.loads(key[2:])["name"] if key.startswith("k:") else None
