"""Ask a server for its model and its version, for the fingerprint. It costs no token, and no answer is a fault."""

import asyncio
from contextlib import suppress

from modelendpoint.sniff import bounds, lenient_json
from modelendpoint.sniff.client import Client
from modelendpoint.sniff.models import entry_for, parse_models
from modelendpoint.sniff.protocols import PROTOCOLS

# Enough to meet one of three replicas twice.
LOOKS = 4
SECONDS = 5
# vLLM's and Ollama's.
VERSION_PATHS = ("/version", "/api/version")


async def look_at_server(client: Client) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS):
            await asyncio.gather(_look_at_model(client.fork()), _look_at_version(client.fork()))


async def _look_at_model(client: Client) -> None:
    connection, sightings = client.connection, client.meter.sightings
    for _ in range(LOOKS):
        text = await client.get(
            connection.base_url + PROTOCOLS[connection.protocol].models_path, bounds.MODEL_LIST_BYTES
        )
        if not (isinstance(text, str) and (served := entry_for(connection.model, parse_models(text) or []))):
            return
        sightings.saw("weights", served.root or served.id)
        sightings.saw("window", served.window)


async def _look_at_version(client: Client) -> None:
    for path in VERSION_PATHS:
        for _ in range(LOOKS):
            text = await client.get(client.connection.base_url.removesuffix("/v1") + path, bounds.ERROR_BYTES)
            fields = lenient_json.obj(lenient_json.parse_or_none(text)) if isinstance(text, str) else {}
            if not (version := lenient_json.string(fields.get("version"))):
                break
            client.meter.sightings.saw("version", version)
        else:
            return
