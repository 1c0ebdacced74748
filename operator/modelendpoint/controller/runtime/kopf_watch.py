"""kopf, used for its watches alone. No other file knows of it.

This one leans on kopf's private parts: the names of a logger and of its watcher tasks, and the requests that it
sends. That is why pyproject.toml gives it a ceiling.

It gets a thread and a loop of its own, because it takes the main thread's signals and leaves tasks behind.
We stop and start it whenever the Lease or the set of served kinds changes, or a watch fails.
"""

import asyncio
import itertools
import logging
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from http import HTTPStatus
from typing import Any

import aiohttp
import kopf
from pydantic_core import from_json

from modelendpoint.controller.runtime import metrics
from modelendpoint.controller.runtime.keys import Scope
from modelendpoint.controller.runtime.observer import CACHED, Observer
from modelendpoint.controller.runtime.snapshot import snapshot_of
from modelendpoint.kube.client import METADATA_OF_LIST, METADATA_OF_ONE, Kube, is_last_page
from modelendpoint.kube.paging import PAGE_SIZE
from modelendpoint.kube.resources import CONFIG_MAPS, ENDPOINTS, NAMESPACES, SECRETS

# Read afresh by name when they are needed, so no Secret's data passes through a watch.
METADATA_ONLY = (ENDPOINTS, SECRETS, CONFIG_MAPS, NAMESPACES)
RETRY_SECONDS = 2
STOP_SECONDS = 3

logging.getLogger("kopf._core.reactor.running").addFilter(lambda record: "OS signals are ignored" not in record.msg)


class KopfWatch:
    def __init__(self, kube: Kube, observer: Observer, scopes: list[Scope], on_listed: Callable[[Scope], None]) -> None:
        self._kube, self._observer, self._scopes, self._on_listed = kube, observer, scopes, on_listed
        self._home = asyncio.get_running_loop()

    async def run(self) -> None:
        """Hand lists and events to the observer, until cancelled or until a watch fails."""
        stop, failure = Future[None](), Future[None]()
        failure.set_running_or_notify_cancel()  # So that cancelling our wait leaves it alone.

        def main() -> None:
            # Not `asyncio.run`, which would wait for any task that ignores its cancellation.
            with closing(asyncio.new_event_loop()) as loop:
                try:
                    loop.run_until_complete(self._operate(stop))
                except Exception as error:
                    failure.set_exception(ConnectionError(f"a watch failed: {error!r}"))

        threading.Thread(target=main, name="kopf", daemon=True).start()
        try:
            await asyncio.wrap_future(failure)
        finally:
            stop.cancel()

    async def _operate(self, stop: Future[None]) -> None:
        registry, settings = kopf.OperatorRegistry(), _settings()
        kopf.on.login(registry=registry)(self._login)
        namespaces = {scope.namespace for scope in self._scopes if scope.namespace}
        for resource in {scope.resource for scope in self._scopes}:
            group, _, version = resource.api_version.rpartition("/")
            # `on.event` only: kopf's other handlers write annotations and finalizers.
            kopf.on.event(group, version, resource.plural, registry=registry, param=resource)(self._on_event)
            if resource in CACHED:
                settings.watching.label_selectors[group, version, resource.plural] = CACHED[resource]
        roots = await kopf.spawn_tasks(
            registry=registry, settings=settings, standalone=True, clusterwide=not namespaces, namespaces=namespaces
        )
        ended, _ = await asyncio.wait([*roots, asyncio.wrap_future(stop)], return_when=asyncio.FIRST_COMPLETED)
        # When one watcher fails, kopf forgets the others, and its own way out then waits for them for ever.
        await _cancel([task for task in asyncio.all_tasks() if task.get_name().startswith("watcher for")])
        await _cancel(roots)
        await _cancel(asyncio.all_tasks() - {asyncio.current_task()})
        if not stop.done():
            raise ended.pop().exception() or ConnectionError("kopf stopped")

    async def _on_event(self, event: Any, param: Any = None, **_: Any) -> None:
        snapshot = snapshot_of(param, event["object"])
        self._call_home(partial(self._observer.observe, snapshot, deleted=event["type"] == "DELETED"))

    def _call_home(self, callback: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # The process is ending.
            self._home.call_soon_threadsafe(callback, *arguments)

    async def _login(self, **_: Any) -> kopf.AiohttpSession:
        connector = aiohttp.TCPConnector(ssl=self._kube.rest.ssl_context, limit=0)
        session = aiohttp.ClientSession(
            connector=connector, middlewares=[self._prepare], response_class=_WithoutItems, trust_env=True
        )
        return kopf.AiohttpSession(server=self._kube.configuration.host, aiohttp_session=session)

    async def _prepare(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        request.headers.update(await self._kube.headers())
        scope = next((scope for scope in self._scopes if request.url.path.endswith(scope.path)), None)
        is_list = "watch" not in request.url.query
        if scope and scope.resource in METADATA_ONLY:
            request.headers["Accept"] = METADATA_OF_LIST if is_list else METADATA_OF_ONE
        response = await send(request)
        if scope and is_list:
            await self._take_page(scope, response)
        return response

    async def _take_page(self, scope: Scope, response: aiohttp.ClientResponse) -> None:
        """kopf's handlers are not told where a list ends, so we read its lists ourselves."""
        if response.ok:
            page = from_json(await response.read())
            self._call_home(self._observer.saw_page, scope, page)
            if is_last_page(page):
                self._call_home(self._on_listed, scope)
            return
        metrics.ERRORS.labels("watch").inc()  # kopf logs it, and tries again.
        if scope.namespace and response.status == HTTPStatus.FORBIDDEN:
            # A namespace that was deleted takes our Role with it. The others must not wait for it.
            self._call_home(self._on_listed, scope)


class _WithoutItems(aiohttp.ClientResponse):
    """kopf needs only a list's version. It could not read an empty list of metadata, whose items are null."""

    async def json(self, **options: Any) -> Any:
        return await super().json(**options) | {"items": []}


async def _cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=STOP_SECONDS)


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """We have no change handlers. For those, kopf would copy every object, and parse an annotation of anyone's."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.process.ultimate_exiting_timeout = None
    settings.networking.error_backoffs = itertools.repeat(RETRY_SECONDS)
    settings.networking.request_timeout = 60
    settings.watching.chunk_size = PAGE_SIZE
    # A watch can stall without a sound. The server ends a sound one before our own timeouts would.
    settings.watching.server_timeout = 50
    settings.watching.client_timeout = 60
    settings.watching.inactivity_timeout = 60
    settings.watching.connect_timeout = 10
    # kopf keeps a task for each object that had an event this recently.
    settings.queueing.idle_timeout = 0.1
    return settings
