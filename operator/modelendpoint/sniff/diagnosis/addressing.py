"""Requests that go to the wrong place: path, protocol or model."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from urllib.parse import urlsplit

from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.api.reasons import Reason
from modelendpoint.harness.base import Connection
from modelendpoint.sniff.answers import Answer, Foreign, Refusal, error_words
from modelendpoint.sniff.diagnosis import variants
from modelendpoint.sniff.diagnosis.network import answered
from modelendpoint.sniff.diagnosis.wordings import Says, fix_for, says
from modelendpoint.sniff.models import ServedModel
from modelendpoint.sniff.protocols import PROTOCOLS
from modelendpoint.sniff.redact import quote
from modelendpoint.sniff.session import Session
from modelendpoint.sniff.verdict import Finding

USUAL_PATHS = {
    "anthropic": ("", "/anthropic"),
    "openai-completions": ("/v1", "", "/openai/v1", "/api/v1"),
    "openai-responses": ("/v1", "", "/openai/v1", "/api/v1"),
}
NEAREST = 3
COMPARED_MODELS = 2000


def _url(connection: Connection) -> str:
    return connection.base_url + PROTOCOLS[connection.protocol].path


def wrong_path(connection: Connection, refusal: Refusal) -> Finding:
    ending = "does not end in /v1" if connection.protocol == "anthropic" else "usually ends in /v1"
    hint = f"Check baseURL: the harness adds {PROTOCOLS[connection.protocol].path} to it, so it {ending}."
    message = f"Nothing answers at {_url(connection)}: {answered(refusal)}."
    return Finding(Reason.WRONG_PATH, message, f"{hint} {fix_for(refusal, Says.THREESCALE)}")


def redirected(connection: Connection, refusal: Refusal) -> Finding:
    target = quote(refusal.location.partition("?")[0]) or "no valid address"
    message = f"{_url(connection)} redirects to {target} (HTTP {refusal.status})."
    path = PROTOCOLS[connection.protocol].path
    if target.rstrip("/").endswith(path) and target.rstrip("/") != _url(connection):
        return Finding(Reason.WRONG_PATH, message, f"If you trust it, set baseURL: {target.rpartition(path)[0]}")
    if says(Refusal(refusal.status, refusal.location), Says.LOGIN_PAGE):
        hint = "A sign-in page guards this route. Use an address and a credential that are meant for API clients."
        return Finding(Reason.UNAUTHORIZED, message, hint)
    return Finding(Reason.WRONG_PATH, message, "Set baseURL to the address of the API itself, which does not redirect.")


def foreign(connection: Connection, answer: Foreign) -> Finding:
    if answer.protocol and answer.protocol != connection.protocol:
        message = f"{_url(connection)} answers in the protocol {answer.protocol}, not {connection.protocol}."
        fix = f"Set protocol: {answer.protocol}, or have the gateway translate its replies."
        hint = _if_spoken(connection, answer.protocol, fix)
    elif answer.protocol:
        message = "The server sent one plain JSON reply where the harness needs a stream of events."
        hint = "Turn streaming on for this route: the server or a gateway ignores stream: true."
    else:
        what = quote(answer.content_type, 60) or "a body of no stated type"
        words = quote(error_words(answer.start), 200)
        message = f'{_url(connection)} sent {what} instead of a stream of events: "{words}".'
        hint = "Point baseURL at the model's API, not at a web page, a sign-in page or another service."
    return Finding(Reason.PROTOCOL_MISMATCH, message, hint)


def model_not_found(connection: Connection, refusal: Refusal, models: list[ServedModel]) -> Finding:
    nearest = [quote(name, 100) for name in nearest_models(connection.model, models)]
    if not nearest:
        hint = "Set model to an id that this route serves."
    else:
        others = f" It also serves {', '.join(nearest[1:])}." if nearest[1:] else ""
        hint = f"Set model: {nearest[0]} (the nearest id that the route lists).{others}"
    message = f"The route does not serve the model `{connection.model}`: {answered(refusal)}."
    return Finding(Reason.MODEL_NOT_FOUND, message, f"{hint} {fix_for(refusal, Says.NO_MODEL)}")


def nearest_models(model: str, models: list[ServedModel]) -> list[str]:
    def likeness(name: str) -> tuple[bool, float]:
        asked, served = model.lower()[:100], name.lower()[:100]
        return asked in served or served in asked, SequenceMatcher(None, asked, served).ratio()

    names = dict.fromkeys(entry.id for entry in models[:COMPARED_MODELS] if entry.id != model)
    return sorted(names, key=likeness, reverse=True)[:NEAREST]


async def find_model(session: Session, refusal: Refusal) -> Finding | None:
    """Whether the model's name is at fault, for a request that is refused however bare it is."""
    connection, models = session.connection, await session.models()
    finding = model_not_found(connection, refusal, models)
    if any(entry.id == connection.model for entry in models):
        listed_but_missing = says(refusal, Says.NO_MODEL)
        hint = "The route lists this model, so check the name under which the gateway asks its upstream for it."
        return replace(finding, hint=hint) if listed_but_missing else None
    if says(refusal, Says.NO_MODEL):
        return finding
    if provider := _unknown_provider(connection.model, refusal):
        return replace(
            finding, hint=f"The gateway knows no provider `{provider}`, with which model starts. {finding.hint}"
        )
    for name in nearest_models(connection.model, models)[:1]:
        if variants.accepted(await _try(session, replace(connection, model=name))):
            return finding
    # An error that names the model, and not as part of the path, is about the model.
    named = connection.model in refusal.words.replace(urlsplit(_url(connection)).path, "")
    return finding if connection.model and named and (refusal.status == 404 or models) else None


def _unknown_provider(model: str, refusal: Refusal) -> str:
    """Gateways read an id such as `openai,gpt-5` or `openai/gpt-5` as a provider and its model."""
    provider, *rest = re.split("[,/:]", model.removeprefix("@"))
    complaint = rf"(?:provider|upstream|backend|vendor)\W{{1,4}}(?:\w+\W{{1,4}}){{0,2}}{re.escape(provider)}(?![\w/-])"
    return provider if provider and rest and re.search(complaint, refusal.words, re.I) else ""


async def find_address(session: Session, finding: Finding) -> Finding | None:
    """Look on the same origin, which alone may see the credential, for a path or a protocol that answers."""
    connection = session.connection
    for base_url in _base_urls(connection.base_url, connection.protocol):
        if base_url != connection.base_url and _is_api(await _try(session, replace(connection, base_url=base_url))):
            return Finding(Reason.WRONG_PATH, finding.message, f"Set baseURL: {base_url} (it answers there).")
    for protocol in ("openai-completions", "anthropic", "openai-responses"):
        base_url = _base_urls(connection.base_url, protocol)[0]
        speaker = next(name for name, harness in CAPABILITIES.items() if protocol in harness.protocols)
        other = replace(connection, protocol=protocol, base_url=base_url, harness=speaker)
        if protocol != connection.protocol and variants.accepted(await _try(session, other)):
            message = f"The route speaks {protocol}, not {connection.protocol}. {finding.message}"
            fix = f"Set protocol: {protocol} and baseURL: {base_url}"
            return Finding(Reason.PROTOCOL_MISMATCH, message, _if_spoken(connection, protocol, fix))
    return None


def _if_spoken(connection: Connection, protocol: str, fix: str) -> str:
    if protocol in CAPABILITIES[connection.harness].protocols:
        return fix
    return (
        f"The harness {connection.harness} cannot speak {protocol}. Upgrade the server to one that has "
        f"{PROTOCOLS[connection.protocol].path}, or put a gateway that translates, such as LiteLLM, in front of it."
    )


def _base_urls(base_url: str, protocol: str) -> list[str]:
    """The likely base URLs, likeliest first."""
    parts = urlsplit(base_url)
    origin, stem = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    for ending in ("/chat/completions", "/completions", "/responses", "/messages", "/models", "/v1", "/v1"):
        stem = stem.removesuffix(ending)
    usual = USUAL_PATHS[protocol]
    paths = [*(stem + path for path in usual[:2]), *usual]
    return [origin + path for path in dict.fromkeys(paths)]


async def _try(session: Session, connection: Connection) -> Answer | None:
    return await session.follow_up(variants.greeting(connection))


def _is_api(answer: Answer | None) -> bool:
    """A complaint about the model's name also shows that the path is right."""
    return variants.accepted(answer) or (isinstance(answer, Refusal) and says(answer, Says.NO_MODEL))
