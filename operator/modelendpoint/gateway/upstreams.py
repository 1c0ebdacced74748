"""Ask a route's upstreams in turn, until one begins a reply that the caller should get."""

import logging
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

import aiohttp

from modelendpoint.gateway import metrics, outgoing
from modelendpoint.gateway.config import Upstream
from modelendpoint.gateway.errors import Rejected
from modelendpoint.gateway.loading import Transport
from modelendpoint.gateway.outgoing import Call
from modelendpoint.gateway.replies import MOST_ERROR_CHARS
from modelendpoint.gateway.suspicions import Suspicions
from modelendpoint.sniff.answers import Refusal
from modelendpoint.sniff.diagnosis.wordings import Says, says

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5
SILENCE_SECONDS = 600
# uvicorn, and so vLLM, closes an idle connection after five seconds. A request that meets that close would fail.
IDLE_SECONDS = 4


class Begun(NamedTuple):
    upstream: Upstream
    model: str
    response: aiohttp.ClientResponse
    head: bytes
    """The body's first bytes. Of an error, all that is passed on."""


def new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),  # One tenant's cookie must not go out with another's request.
    )


async def begin(
    session: aiohttp.ClientSession, call: Call, transports: list[Transport], suspicions: Suspicions
) -> Begun:
    """The caller has to close the response."""
    upstreams = zip(call.target.route.upstreams, transports, strict=True)
    usable = [(it, transport) for it, transport in upstreams if it.tenants is None or call.tenant in it.tenants]
    if not usable:
        raise Rejected(403, "this route is not shared with you. Ask the endpoint's owner.")

    async def ask(upstream: Upstream, transport: Transport) -> Begun:
        try:
            begun = await _ask(session, call, upstream, transport, has_fallback=len(usable) > 1)
        except Rejected as rejected:
            suspicions.saw_status(call, upstream, rejected.status)
            raise
        suspicions.saw_status(call, upstream, begun.response.status)
        return begun

    for upstream, transport in usable[:-1]:
        with suppress(Rejected):
            begun = await ask(upstream, transport)
            if not _fails_over(begun.response.status):
                return begun
            begun.response.close()
        metrics.FAILOVERS.labels(upstream.model).inc()
    return await ask(*usable[-1])


def _fails_over(status: int) -> bool:
    return status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500


async def _ask(
    session: aiohttp.ClientSession, call: Call, upstream: Upstream, transport: Transport, has_fallback: bool
) -> Begun:
    """A provider refuses the reasoning that another has signed, and would do so for the rest of the conversation."""
    begun = await _send(session, call, upstream, transport)
    if has_fallback and _refuses_reasoning(begun) and (plain := outgoing.without_reasoning(call)):
        begun.response.close()
        return await _send(session, plain, upstream, transport)
    return begun


def _refuses_reasoning(begun: Begun) -> bool:
    status = begun.response.status
    return status >= 400 and says(Refusal(status, begun.head.decode(errors="replace")), Says.REASONING_STATE)


async def _send(session: aiohttp.ClientSession, call: Call, upstream: Upstream, transport: Transport) -> Begun:
    try:
        response = await session.request(
            call.target.method,
            outgoing.url_for(call, upstream),
            headers=outgoing.headers_for(call, upstream),
            data=outgoing.body_for(call, upstream) or None,
            allow_redirects=False,
            ssl=transport.tls,
            proxy=transport.proxy,
        )
        try:
            return Begun(upstream, outgoing.model_for(call, upstream), response, await _head_of(response))
        except BaseException:
            response.close()
            raise
    except (aiohttp.ClientError, TimeoutError) as error:
        # The error's text may quote a reply, and so the key.
        log.warning("No reply from the upstream", extra={"model": upstream.model, "error": type(error).__name__})
        status = 504 if isinstance(error, TimeoutError) else 502
        raise Rejected(status, f"the model's server gave no reply ({type(error).__name__}).") from None


async def _head_of(response: aiohttp.ClientResponse) -> bytes:
    if 300 <= response.status < 400:
        raise Rejected(502, "the model's server answered with a redirect. Ask the endpoint's owner to correct its URL.")
    head = await response.content.readany()
    while not response.ok and len(head) <= MOST_ERROR_CHARS and (more := await response.content.readany()):
        head += more
    return head if response.ok else head[: MOST_ERROR_CHARS + 1]
