"""Runs a crawl in a thread, beside the caller's own loop."""

import asyncio
import atexit
import threading
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice
from typing import Self

from crawler.recent import Recent
from crawlstream import run
from crawlstream.errors import CrawlstreamError
from crawlstream.local import Local
from crawlstream.status import Status
from crawlstream.summary import why_empty
from stream.records import Page


def checked(last: Status) -> Status:
    if not last.pages:
        raise CrawlstreamError(why_empty(last))
    return last


def pages_and_pauses(work: run.Run, out: str) -> Generator[Page | None]:
    """Yields None whenever there is no page yet, so that a caller is never blocked for long."""
    stop = threading.Event()
    crawling: Future[Status] = Future()

    def supervise() -> None:
        try:
            with closing(work):
                for now in chain([first], work):  # noqa: B007
                    if stop.is_set():
                        break
            crawling.set_result(now)
        except BaseException as error:
            crawling.set_exception(error)

    def leave() -> None:
        stop.set()
        feed.mark_read(position)
        thread.join()

    first = next(work)
    feed = Local(out).feed()
    position = feed.subscribe()
    # A processor that is restarted publishes its uncommitted pages again.
    yielded: Recent[str, bool] = Recent(50_000)
    # A program may end with the iterator still open, and Python would wait for any other kind of thread.
    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    atexit.register(leave)
    try:
        while True:
            finished = crawling.done()
            pages = feed.read(position)
            for position, page in pages:  # noqa: B007 - marked below, and on leaving
                if not yielded.get(page.id):
                    yielded.put(page.id, True)
                    yield page
            if pages:
                feed.mark_read(position)
            elif finished:
                break
            else:
                stop.wait(run.TICK / 2)
                yield None
    finally:
        atexit.unregister(leave)
        if not stop.is_set():
            leave()
    checked(crawling.result())


class InThread[T]:
    """One thread, so that closing waits for the step that a cancellation left running.

    It is no generator, because a loop that shuts down would close it at the same time as its owner does.
    """

    def __init__(self, work: Generator[T]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if step := await asyncio.wrap_future(self._thread.submit(lambda: list(islice(self._work, 1)))):
            return step[0]
        raise StopAsyncIteration

    async def aclose(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._work.close))
        self._thread.shutdown()
