"""The dashboard's routes. All of them only read."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

import msgspec
from aiohttp import web

from crawlstream import history, hosts, logs, metrics
from crawlstream.backend import Backend
from crawlstream.dashboard import server
from crawlstream.dashboard.guard import guard
from crawlstream.dashboard.watcher import Watcher
from crawlstream.diagnosis import duration
from crawlstream.run import Run
from crawlstream.settings import RunSettings

DEFAULT_PORT = 8765

_STATIC = Path(__file__).with_name("static")
_MOST_HOSTS = 1000
_LAST_LOOK = 3.0
_LISTED = ("id", "url", "title", "language", "topic", "fetched_at")


class Dashboard:
    """Takes its port at once, so that a bad one is reported before any work is done."""

    def __init__(self, backend: Backend, settings: RunSettings) -> None:
        self._app = web.Application(middlewares=[guard(settings.bind, settings.token)])
        self._listener = server.listen(settings.bind, DEFAULT_PORT if settings.port is None else settings.port)
        self._watcher = Watcher(backend)
        self._metrics = metrics.CrawlMetrics(settings.name)
        self._last_view = -_LAST_LOOK
        self._app.add_routes(
            [
                web.get("/", self._index),
                web.static("/static", _STATIC),
                web.get("/api/overview", self._overview),
                web.get("/api/hosts", self._hosts),
                web.get("/api/pages", self._pages),
                web.get("/api/pages/{id}", self._page),
                web.get("/metrics", self._scrape),
                web.get("/healthz", server.healthz),
                web.get("/readyz", self._readyz),
            ]
        )

    @contextmanager
    def serving(self) -> Iterator[None]:
        with server.serving(self._app, self._listener):
            logs.announce("listening", f"The dashboard is at {server.address_of(self._listener)}")
            yield

    def beside(self, work: Run) -> Run:
        """Serves from the first status on, when the crawl's files exist, until a viewer has seen the last."""
        with self._listener, closing(work):
            first = next(work)
            with self.serving():
                yield from chain([first], work)
                if time.monotonic() - self._last_view < _LAST_LOOK:
                    time.sleep(_LAST_LOOK)

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def _overview(self, request: web.Request) -> web.Response:
        seconds = _number(request, "seconds", 900)
        self._last_view = time.monotonic()
        now, diagnosis = await self._watcher.look()
        left = None if diagnosis.seconds_left is None else duration(diagnosis.seconds_left)
        view = {"diagnosis": diagnosis, "time_left": left}
        if now is None:
            return _json(view)
        last = now.samples[-1] if now.samples else history.Sample(0.0)
        errors = {outcome: count for outcome, count in now.status.outcomes.items() if history.is_error(outcome)}
        series = history.series(now.samples, seconds)
        figures = {"at": now.at, "local": now.local, "status": now.status, "errors": errors, "workers": now.workers}
        return _json(view | figures | {"ran": last.active, "steps": last.steps, "series": series})

    async def _hosts(self, request: web.Request) -> web.Response:
        query, limit = request.query, min(_number(request, "limit", 10), _MOST_HOSTS)
        if (sort := query.get("sort", "queued")) not in hosts.SORT_KEYS:
            raise web.HTTPBadRequest(text=f"Sort by one of {', '.join(hosts.SORT_KEYS)}.\n")
        if (table := await self._watcher.hosts.get()) is None:
            return _json(None)
        descending = query.get("order", "desc") == "desc"
        found, rows = await asyncio.to_thread(
            table.select, query.get("q", ""), sort, descending=descending, limit=limit
        )
        return _json({"age": time.time() - table.at, "total": table.total, "found": found, "hosts": rows})

    async def _pages(self, _: web.Request) -> web.Response:
        pages = await self._watcher.latest.get() or []
        for page in pages:
            self._watcher.shown.put(page.id, page)
        return _json([{name: getattr(page, name) for name in _LISTED} for page in pages])

    async def _page(self, request: web.Request) -> web.Response:
        if (page := self._watcher.shown.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound(text="This page is no longer among the latest. Its text is in pages/.\n")
        return _json(page)

    async def _scrape(self, _: web.Request) -> web.Response:
        now, diagnosis = await self._watcher.look()
        body = self._metrics.render(None if diagnosis.bottleneck == "server" else now, diagnosis)
        return web.Response(body=body, headers={"Content-Type": metrics.CONTENT_TYPE})

    async def _readyz(self, _: web.Request) -> web.Response:
        """Stays ready through an outage, when the page is needed most. It tells a caller with no token nothing."""
        now, _diagnosis = await self._watcher.look()
        return server.readiness(None if now else "The crawl has not been read yet.")


def _number(request: web.Request, name: str, default: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isdecimal() and len(text) < 12):
        raise web.HTTPBadRequest(text=f"Give {name} as a whole number.\n")
    return int(text)


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
