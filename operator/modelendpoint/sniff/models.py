"""What a server says of its models and their windows."""

import asyncio
from dataclasses import dataclass

from modelendpoint.harness.base import Connection
from modelendpoint.sniff import bounds, lenient_json
from modelendpoint.sniff.answers import NoAnswer, Refusal
from modelendpoint.sniff.client import Client
from modelendpoint.sniff.lenient_json import Json, count, obj, objects, string
from modelendpoint.sniff.protocols import PROTOCOLS
from modelendpoint.sniff.redact import quote, redact

LIST_SECONDS = 10.0
LIST_PAUSES = (0.25, 1.0)
# llama.cpp's `n_ctx_train` is not among them: it is not the size that is served.
WINDOW_FIELDS = (
    "max_model_len",
    "n_ctx",
    "max_input_tokens",
    "context_length",
    "context_window",
    "max_context_length",
)
OUTPUT_FIELDS = ("max_output_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class ServedModel:
    id: str
    window: int | None = None
    max_output: int | None = None
    owner: str = ""
    root: str = ""
    """The weights behind the id, which vLLM names."""


class ModelsUnavailable(Exception):
    """The server gave no list. The text says why, and holds no credential."""

    def __init__(self, message: str, passing: bool) -> None:
        super().__init__(message)
        self.passing = passing
        """It may have a list, and give it another time."""


async def list_models(connection: Connection, seconds: float = LIST_SECONDS) -> list[ServedModel]:
    """Raises ModelsUnavailable, or ConfigError."""
    async with Client(connection) as client:
        return await fetch_models(client, seconds)


async def fetch_models(client: Client, seconds: float) -> list[ServedModel]:
    connection = client.connection
    url = connection.base_url + PROTOCOLS[connection.protocol].models_path
    return await _fetch(client, url, seconds)


async def fetch_loaded_ollama_models(client: Client, seconds: float) -> list[ServedModel]:
    """Ollama states a window only in its own API, and only for a model that is loaded."""
    return await _fetch(client, client.connection.base_url.removesuffix("/v1") + "/api/ps", seconds)


async def _fetch(client: Client, url: str, seconds: float) -> list[ServedModel]:
    passing = True
    try:
        async with asyncio.timeout(seconds):
            for pause in (0, *LIST_PAUSES):
                await asyncio.sleep(pause)
                answer = await client.get(url, bounds.MODEL_LIST_BYTES)
                passing = isinstance(answer, NoAnswer) or (isinstance(answer, Refusal) and answer.may_pass)
                if not passing:
                    break
    except TimeoutError:
        why = f"no answer within {seconds:.0f} s"
    else:
        if isinstance(answer, Refusal):
            why = f"HTTP {answer.status} {quote(answer.words)}"
        elif isinstance(answer, NoAnswer):
            why = quote(answer.detail)
        elif (models := parse_models(answer)) is None:
            why = "the answer is not a list of models"
        else:
            return models
    raise ModelsUnavailable(redact(f"GET {url}: {why}", client.connection.credentials), passing)


def parse_models(text: str) -> list[ServedModel] | None:
    document = lenient_json.parse_or_none(text)
    entries = document.get("data", document.get("models")) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        return None
    return [model for model in map(_model, objects(entries)) if model.id]


def _model(entry: Json) -> ServedModel:
    fields = {**obj(entry.get("top_provider")), **obj(entry.get("meta")), **entry}
    window, max_output = (
        next((size for name in names if (size := count(fields.get(name)))), None)
        for names in (WINDOW_FIELDS, OUTPUT_FIELDS)
    )
    if entry.get("type") == "model":  # Anthropic's list.
        max_output = max_output or count(entry.get("max_tokens")) or None
    name = string(entry.get("id") or entry.get("name"))
    return ServedModel(name, window, max_output, string(entry.get("owned_by")), string(entry.get("root")))


def entry_for(model: str, models: list[ServedModel]) -> ServedModel | None:
    """A server with one model serves it under any name that it accepts."""
    named = (entry for entry in models if entry.id in (model, f"{model}:latest"))
    return next(named, models[0] if len(models) == 1 else None)
