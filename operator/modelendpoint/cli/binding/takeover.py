"""Remove a workload's hand-written configuration, so that an endpoint's can go in. No I/O."""

import copy
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.config import Config
from modelendpoint.harness.registry import HARNESSES
from modelendpoint.projection.binding import release
from modelendpoint.projection.containers import Obstacle, choose_containers
from modelendpoint.projection.kinds import (
    CONTAINER_LISTS,
    Kind,
    all_containers_of,
    annotations_of,
    below,
    containers_of,
    labels_of,
    name_of,
    template_of,
)
from modelendpoint.projection.ownership import LAST_APPLIED
from modelendpoint.projection.template import collisions

_KEY_OF = {"env": "name", "volumeMounts": "mountPath", "volumes": "name"}


class Drop(NamedTuple):
    container: str | None
    """The container's name, or None for the pod's volumes."""
    field: str
    name: str


def drops_for(kind: Kind, workload: Json, config: Config) -> list[Drop]:
    """The owner's entries that collide with the config, or would change the request that was verified."""
    theirs = template_of(kind, release(kind, workload))
    chosen = choose_containers(workload, theirs)
    if isinstance(chosen, Obstacle):
        return []
    # A safeguard that equals ours is no collision, but could become one with the route's next move.
    route, ours = config.route, [entry["name"] for entry in config.env]
    interfering = HARNESSES[route.harness].interfering(route.protocol) if route.harness in HARNESSES else ()
    unwanted = {*collisions(theirs, config, chosen), *ours, *interfering}
    drops = [
        Drop(container, field, entry[_KEY_OF[field]])
        for container, holder, field in _lists(theirs)
        for entry in holder.get(field) or []
        if container in (None, *chosen) and entry[_KEY_OF[field]] in unwanted
    ]
    return list(dict.fromkeys(drops))


def without(kind: Kind, workload: Json, drops: list[Drop]) -> Json:
    """Remove the entries, and appliers' records of them, by which they would go on counting as the owner's."""
    workload = copy.deepcopy(release(kind, workload))
    _remove(template_of(kind, workload), drops)
    # Anyone can write anything into this annotation.
    with suppress(ValueError, AttributeError, KeyError, TypeError):
        applied = json.loads(annotations_of(workload)[LAST_APPLIED])
        _remove(template_of(kind, applied), drops)
        annotations_of(workload)[LAST_APPLIED] = json.dumps(applied, sort_keys=True, separators=(",", ":")) + "\n"
    for manager in workload["metadata"].get("managedFields", []):
        for drop, containers in product(drops, CONTAINER_LISTS):
            container = [] if drop.container is None else [f"f:{containers}", _item("name", drop.container)]
            path = [*(f"f:{key}" for key in kind.template_path), "f:spec", *container, f"f:{drop.field}"]
            _disown(manager.get("fieldsV1", {}), path, _item(_KEY_OF[drop.field], drop.name))
    return workload


def dependents(kind: Kind, workload: Json, drops: list[Drop]) -> list[str]:
    """Variables that stay, and expand one that goes. Ours stand last, so `$(NAME)` would no longer resolve."""
    return [
        entry["name"]
        for entry, dropped in _staying(kind, workload, drops)
        if any(f"$({name})" in entry.get("value", "").replace("$$", "") for name in dropped)
    ]


def leftovers(kind: Kind, workload: Json, drops: list[Drop]) -> list[str]:
    """Model variables that stay. They do nothing now, but an endpoint of another protocol would set them too."""
    staying = [entry["name"] for entry, _ in _staying(kind, workload, drops)]
    return [name for name in staying if name.startswith(("ANTHROPIC_", "OPENAI_API_KEY"))]


def _staying(kind: Kind, workload: Json, drops: list[Drop]) -> Iterator[tuple[Json, list[str]]]:
    """Each variable that stays in a container that loses others, with the names of those."""
    for container in all_containers_of(template_of(kind, without(kind, workload, drops))):
        if dropped := [drop.name for drop in drops if drop.container == name_of(container)]:
            yield from ((entry, dropped) for entry in container.get("env") or [])


def tracker_of(workload: Json) -> str | None:
    """The tool that would put back what we drop."""
    marks = labels_of(workload) | annotations_of(workload)
    managers = {manager.get("manager") for manager in workload["metadata"].get("managedFields", [])}
    argo_marks = {"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"}
    if marks.keys() & argo_marks or managers & {"argocd-controller", "argocd-application-controller"}:
        return "Argo CD"
    if marks.keys() & {"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"}:
        return "Flux"
    if "meta.helm.sh/release-name" in marks or marks.get("app.kubernetes.io/managed-by") == "Helm":
        return "Helm"
    return None


def _lists(template: Json) -> list[tuple[str | None, Json, str]]:
    containers = all_containers_of(template)
    own = [(name_of(container), container, field) for container in containers for field in ("env", "volumeMounts")]
    return [*own, (None, template.get("spec") or {}, "volumes")]


def _remove(template: Json, drops: list[Drop]) -> None:
    # Knative names a container that its manifest left unnamed.
    lone = next((drop.container for drop in drops if drop.container), "") if len(containers_of(template)) == 1 else ""
    for container, holder, field in _lists(template):
        entries, name = holder.get(field) or [], lone if container == "" else container
        kept = [entry for entry in entries if Drop(name, field, entry[_KEY_OF[field]]) not in drops]
        if kept:
            holder[field] = kept
        elif entries:
            # An empty list on record would make the owner's next apply delete ours.
            del holder[field]


def _item(key: str, value: str) -> str:
    return "k:" + json.dumps({key: value}, separators=(",", ":"))


def _disown(fields: Json, path: list[str], item: str) -> None:
    entries = below(fields, *path)
    if entries.pop(item, None) is not None and entries.keys() <= {"."}:
        del below(fields, *path[:-1])[path[-1]]
