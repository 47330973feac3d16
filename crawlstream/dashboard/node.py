"""A cluster node's own metrics and health checks."""

import socket
import time
from contextlib import closing
from functools import cached_property

from aiohttp import web

from crawlstream import heartbeats, logs, metrics
from crawlstream.cluster import Cluster
from crawlstream.dashboard import server
from crawlstream.dashboard.cached import Cached
from crawlstream.heartbeats import Heartbeat
from crawlstream.run import Run
from crawlstream.settings import Settings
from frontier.store import Store
from stream import children

_SILENCE = 10.0


class NodeEndpoints:
    def __init__(self, settings: Settings, kind: str) -> None:
        self._settings = settings
        self._metrics = metrics.NodeMetrics(settings.run.name, kind)
        self._workers = Cached(self._own_workers, 1.0)
        self._last_status: float | None = None

    def beside(self, work: Run) -> Run:
        app = web.Application()
        app.add_routes(
            [web.get("/metrics", self._scrape), web.get("/healthz", server.healthz), web.get("/readyz", self._readyz)]
        )
        listener = server.listen(self._settings.run.bind, self._settings.run.port or 0)
        with server.serving(app, listener), closing(work):
            logs.announce("listening", f"Metrics are at {server.address_of(listener)}metrics")
            for now in work:
                self._last_status = time.monotonic()
                yield now

    @cached_property
    def _store(self) -> Store:
        return Cluster(self._settings.run.name, self._settings.cluster).store()

    def _own_workers(self) -> list[Heartbeat]:
        own = tuple(f"{socket.gethostname()}-{pid}-" for pid in children.living())
        return [worker for worker in heartbeats.read(self._store) if worker.alive and worker.name.startswith(own)]

    async def _look(self) -> tuple[list[Heartbeat], str | None]:
        if self._last_status is None:
            return [], "Joining the crawl."
        workers = await self._workers.get() or []
        # Each status takes an answer from both servers.
        if time.monotonic() - self._last_status > _SILENCE:
            return workers, "Waiting for Redis or Kafka."
        return workers, None if workers else "No worker is running yet."

    async def _scrape(self, _: web.Request) -> web.Response:
        workers, problem = await self._look()
        body = self._metrics.render(workers, ready=problem is None)
        return web.Response(body=body, headers={"Content-Type": metrics.CONTENT_TYPE})

    async def _readyz(self, _: web.Request) -> web.Response:
        return server.readiness((await self._look())[1])
