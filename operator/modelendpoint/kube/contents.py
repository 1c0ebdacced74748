"""What a Secret or ConfigMap holds, as a pod would read it."""

import base64
from datetime import datetime

from modelendpoint.api.base import Json
from modelendpoint.kube.resources import CONFIG_MAPS, SECRETS

RESOURCE_OF = {"Secret": SECRETS, "ConfigMap": CONFIG_MAPS}
PLAIN_FIELD = {"Secret": "stringData", "ConfigMap": "data"}
BASE64_FIELD = {"Secret": "data", "ConfigMap": "binaryData"}
# A server-side apply is recorded under the field that the manifest used.
_DATA_FIELDS = {f"f:{field}" for field in (*PLAIN_FIELD.values(), *BASE64_FIELD.values())}


def contents_of(kind: str, source: Json) -> dict[str, str]:
    """Raises ValueError for bad base64, which only a manifest that no API server has seen can hold."""
    encoded: dict[str, str] = source.get(BASE64_FIELD[kind]) or {}
    plain: dict[str, str] = source.get(PLAIN_FIELD[kind]) or {}
    decoded = {key: base64.b64decode("".join(value.split()), validate=True) for key, value in encoded.items()}
    return {key: value.decode(errors="replace") for key, value in decoded.items()} | plain


def last_write(source: Json) -> datetime:
    """When its data was last written, as far as its metadata tells."""
    metadata = source["metadata"]
    writes = (it for it in metadata.get("managedFields", []) if it.get("fieldsV1", {}).keys() & _DATA_FIELDS)
    return max(
        map(datetime.fromisoformat, [metadata["creationTimestamp"], *(it["time"] for it in writes if "time" in it)])
    )
