"""The dashboard's readings of one crawl."""

import asyncio
import time
from collections.abc import Callable
from functools import lru_cache, partial

import msgspec

from crawler.recent import Recent
from crawlstream import history, hosts, reading
from crawlstream.backend import Backend
from crawlstream.dashboard.cached import Cached
from crawlstream.diagnosis import Diagnosis, diagnose
from crawlstream.errors import CrawlstreamError
from crawlstream.local import Local
from crawlstream.reading import Reading
from frontier import description
from frontier.description import Crawl
from frontier.store import Store
from stream.log import LogWriter
from stream.records import Page

_LATEST = 24
_LONGEST_TEXT = 50_000
_LATE = 2.0


class HostTable(msgspec.Struct, frozen=True):
    at: float
    total: int
    select: Callable[..., tuple[int, list[hosts.Host]]]
    """`hosts.select` on the rows of that moment. It remembers its answers, since every viewer asks again and again."""


class Watcher:
    """Each kind of reading has its own connections, so that a slow one holds up no other."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._joined: tuple[Crawl, Store, LogWriter] | None = None
        self._reading = Cached(self._read, 0.9)
        self._servers = Cached(backend.join, 5.0)
        self._pages_then: tuple[str, int] | None = None
        self.hosts = Cached(self._read_hosts, 1.5)
        # Each look at Kafka takes a new consumer, which costs the broker more than it costs us.
        self.latest = Cached(self._read_latest, 1.5 if isinstance(backend, Local) else 8.0)
        self.shown: Recent[str, Page] = Recent(10 * _LATEST)
        """Pages that a viewer may still have in the list."""

    async def look(self) -> tuple[Reading | None, Diagnosis]:
        """In an outage the reading is the last one taken, and the diagnosis names the server."""
        now = await self._reading.get()
        problem = self._reading.problem
        if not problem and (self._reading.waited > _LATE or (now and _is_stuck(now))):
            # A cluster's clients wait through an outage without a word. Joining anew fails at once, with the cause.
            asyncio.ensure_future(self._servers.get())  # noqa: RUF006 - the answer is for a later look
            problem = self._servers.problem
            if not problem and self._reading.waited > _LATE:
                problem = "The crawl's servers are slow to answer. Checking which."
        else:
            self._servers.problem = None
        if problem:
            return now, Diagnosis("stalled", "server", problem)
        return now, diagnose(now) if now else Diagnosis("running", None, "Reading the crawl.")

    def _read(self) -> Reading:
        # `reset` may have put another crawl in this one's place.
        joined, self._joined = self._joined, None
        if joined and not isinstance(self._backend, Local):
            crawl = description.find(joined[1]) or self._backend.join()
        else:
            crawl = self._backend.join()
        if not joined or joined[0].log_id != crawl.log_id:
            joined = crawl, self._backend.store(), self._backend.log_writer(crawl)
        self._joined = joined
        return reading.take(self._backend, *joined[1:])

    def _read_hosts(self) -> HostTable:
        # Opening the store of a local crawl that has been erased would create it.
        if self._reading.problem:
            raise CrawlstreamError(self._reading.problem)
        store = self._backend.store()
        rows = store.hosts()
        return HostTable(time.time(), len(rows), lru_cache(32)(partial(hosts.select, rows, description.load(store))))

    def _read_latest(self) -> list[Page]:
        """A sample now and then. Following the feed would mean decoding every page of the crawl."""
        now, pages = self._reading.value, []
        if now is None or self._reading.problem or (now.crawl.log_id, now.status.pages) == self._pages_then:
            return self.latest.value or []
        for batch in self._backend.follow(now.crawl, _LATEST):
            pages += batch
            if not batch or len(pages) >= _LATEST:
                break
        # The feed may trail the counts for a moment, but not once the crawl is done.
        self._pages_then = (now.crawl.log_id, now.status.pages) if now.status.done else None
        latest = sorted({page.id: page for page in pages}.values(), key=lambda page: page.fetched_at, reverse=True)
        return [_shortened(page) for page in latest[:_LATEST]]


def _is_stuck(now: Reading) -> bool:
    """Only processors use the duplicate index's server, so its outage shows as work that does not move."""
    waiting = now.status.unprocessed and not now.local and now.living("processor")
    return bool(waiting) and history.rate(now.samples, "processed", 5.0) <= 0


def _shortened(page: Page) -> Page:
    text = page.text if len(page.text) <= _LONGEST_TEXT else f"{page.text[:_LONGEST_TEXT]}…"
    return msgspec.structs.replace(page, text=text, markdown="", tokens=[], images=[], json_ld=None, extra={})
