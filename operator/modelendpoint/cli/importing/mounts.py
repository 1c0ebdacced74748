"""The ConfigMaps that a container mounts."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from modelendpoint.api.base import Json


def mounted_names(pod: Json, container: Json) -> list[str]:
    return list(dict.fromkeys(source["name"] for _, source in _mounts(pod, container)))


def key_at(pod: Json, container: Json, file: str) -> Json | None:
    """The ConfigMap's name and key from which a file comes."""
    for mount, source in _mounts(pod, container):
        if PurePosixPath(file).is_relative_to(mount["mountPath"]):
            path = str(PurePosixPath(mount.get("subPath") or "") / PurePosixPath(file).relative_to(mount["mountPath"]))
            key = next((item["key"] for item in source.get("items") or [] if item["path"] == path), path)
            return {"name": source["name"], "key": key}
    return None


def _mounts(pod: Json, container: Json) -> Iterator[tuple[Json, Json]]:
    config_maps = {volume["name"]: volume.get("configMap") for volume in pod.get("volumes") or []}
    for mount in container.get("volumeMounts") or []:
        if source := config_maps.get(mount["name"]):
            yield mount, source
