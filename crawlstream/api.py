"""The Python API."""

import asyncio
import atexit
import os
import threading
from collections import deque
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, closing
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypedDict, TypeVar, Unpack

from crawler.recent import Recent
from crawlstream import run, status
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.local import Local
from crawlstream.plugins import load_callable
from crawlstream.settings import load
from crawlstream.status import Status
from crawlstream.summary import why_empty
from frontier.policy import Scope
from frontier.urls import host_of, key_of, resolve
from stream.analysers import Recipe
from stream.duplicates.settings import DuplicateSettings
from stream.errors import Drop
from stream.records import PAGE, Fetched, Handler, Page, Step, compress, page_id
from stream.settings import StreamSettings

if TYPE_CHECKING:
    import pyarrow

    from stream.steps import Steps

__all__ = ["CrawlstreamError", "Drop", "Page", "Status"]

AnyPath = str | os.PathLike[str]
T = TypeVar("T")


class Options(TypedDict, total=False):
    """The settings of docs/settings.md."""

    config: AnyPath
    name: str
    seeds: AnyPath
    scope: Scope
    delay: float
    max_pages: int
    max_depth: int
    include: Sequence[str]
    exclude: Sequence[str]
    prefer: Sequence[str]
    postpone: Sequence[str]
    priority: int
    focus: str
    refresh: bool
    revisit: float
    hosts: Mapping[str, Mapping[str, Any]]
    hosts_per_address: int
    host_concurrency: int | Sequence[str]
    allow_traps: Sequence[str]
    allow_network: Sequence[str]
    connections: int
    timeout: float
    max_bytes: int
    max_rate: float
    skip_opted_out: bool
    warc: bool
    max_backlog_mb: int
    user_agent: str
    cookies: AnyPath
    proxy: str | Sequence[str]
    render: Literal["never", "auto", "always"]
    browser: str
    dns: Sequence[str]
    processes: int
    steps: Sequence[Step | str]
    handlers: Mapping[str, Handler | str]
    wrapper: AnyPath
    model: AnyPath
    dictionary: AnyPath
    stop_words: AnyPath
    duplicates: Literal["minhash", "simhash", "ksentence"]
    forget_after_days: float
    commit_seconds: float
    page_seconds: float
    page_memory_mb: int


def crawl(urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]) -> Status:
    """Crawls into the folder `out`, or resumes the crawl there. Raises CrawlstreamError if it stores no page."""
    return _finish(_start(urls, out, options))


async def crawl_async(urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]) -> Status:
    """`crawl` that leaves the event loop free. Cancelling it stops the crawl cleanly."""
    async with aclosing(_InThread(_start(urls, out, options))) as statuses:
        async for now in statuses:
            last = now
    return _checked(last)


def iter_pages(urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]) -> Generator[Page, None, None]:
    """Crawls, and yields each kept page as soon as it is classified.

    The crawl does not wait for the loop. Leaving the loop stops it, and the same call goes on from the next page.
    """
    with closing(_pages_and_pauses(_start(urls, out, options, subscribed=True), os.fspath(out))) as pages:
        yield from filter(None, pages)


async def aiter_pages(
    urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]
) -> AsyncGenerator[Page, None]:
    """`iter_pages` for `async for`."""
    work = _pages_and_pauses(_start(urls, out, options, subscribed=True), os.fspath(out))
    async with aclosing(_InThread(work)) as pages:
        async for page in pages:
            if page:
                yield page


def import_files(paths: AnyPath | Iterable[AnyPath], out: AnyPath, **options: Unpack[Options]) -> Status:
    """Runs WARC files, HTML files and folders of them through the same steps as a crawl."""
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    with explained():
        return _finish(run.import_files(load({**options, "out": out}), files))


def read_status(out: AnyPath) -> Status:
    """The figures of the crawl in the folder `out`, running or not."""
    with explained():
        local = Local(os.fspath(out))
        log = local.log_writer(local.join())
        return status.read(local.store(), log)


def latest_pages(out: AnyPath, columns: Sequence[str] | None = None) -> "pyarrow.Table":
    """The newest version of each page in the folder `out`, without pages that have gone or moved."""
    from crawlstream import versions

    with explained():
        return versions.latest_pages(
            os.fspath(out), [columns] if isinstance(columns, str) else list(columns or ()) or None
        )


def analyse(
    html: str | bytes, url: str = "", *, steps: Sequence[Step] = (), model: AnyPath | None = None
) -> Page | None:
    """One page through the steps of a crawl, in this process. None if it has no text, or a step drops it."""
    url = resolve(url) or ""
    host = host_of(url) if url else ""
    fetched = Fetched(
        id=page_id("default", host, key_of(url), 0),
        url=url,
        host=host,
        outcome=PAGE,
        fetched_at=datetime.now(UTC),
        body=b"" if isinstance(html, str) else compress(html),
    )
    with explained():
        built_in = _steps(os.fspath(model) if model else None)
    try:
        return built_in.run(fetched, list(map(load_callable, steps)), html if isinstance(html, str) else None).page
    except Drop:
        return None


@lru_cache(maxsize=2)
def _steps(model: str | None) -> "Steps":
    from stream.steps import Steps

    return Steps(Recipe(StreamSettings(model=model), DuplicateSettings(), b""), {})


def _start(urls: str | Iterable[str], out: AnyPath, options: Options, *, subscribed: bool = False) -> run.Run:
    typed = [urls] if isinstance(urls, str) else list(urls)
    with explained():
        return run.crawl(load({**options, "urls": typed, "out": out}), typed, subscribed=subscribed)


def _finish(work: run.Run) -> Status:
    with closing(work):
        return _checked(deque(work, maxlen=1)[0])


def _checked(last: Status) -> Status:
    if not last.pages:
        raise CrawlstreamError(why_empty(last))
    return last


def _pages_and_pauses(work: run.Run, out: str) -> Generator[Page | None, None, None]:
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
    _checked(crawling.result())


class _InThread(Generic[T]):
    """One thread, so that closing waits for the step that a cancellation left running.

    It is no generator, because a loop that shuts down would close it at the same time as its owner does.
    """

    def __init__(self, work: Generator[T, None, None]) -> None:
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
