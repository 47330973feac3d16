"""The Python API."""

import os
from collections import deque
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping, Sequence
from contextlib import aclosing, closing
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from crawlstream import run, status
from crawlstream.background import InThread, checked, pages_and_pauses
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.local import Local
from crawlstream.plugins import load_callable
from crawlstream.settings import load
from crawlstream.status import Status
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
    async with aclosing(InThread(_start(urls, out, options))) as statuses:
        async for now in statuses:
            last = now
    return checked(last)


def iter_pages(urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]) -> Generator[Page]:
    """Crawls, and yields each kept page as soon as it is classified.

    The crawl does not wait for the loop. Leaving the loop stops it, and the same call goes on from the next page.
    """
    with closing(pages_and_pauses(_start(urls, out, options, subscribed=True), os.fspath(out))) as pages:
        yield from filter(None, pages)


async def aiter_pages(urls: str | Iterable[str], out: AnyPath, **options: Unpack[Options]) -> AsyncGenerator[Page]:
    """`iter_pages` for `async for`."""
    work = pages_and_pauses(_start(urls, out, options, subscribed=True), os.fspath(out))
    async with aclosing(InThread(work)) as pages:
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


# Quoted, because inspect.signature evaluates annotations, and pyarrow is not imported here.
def latest_pages(out: AnyPath, columns: Sequence[str] | None = None) -> "pyarrow.Table":  # noqa: UP037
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
def _steps(model: str | None) -> Steps:
    from stream.steps import Steps

    return Steps(Recipe(StreamSettings(model=model), DuplicateSettings(), b""), {})


def _start(urls: str | Iterable[str], out: AnyPath, options: Options, *, subscribed: bool = False) -> run.Run:
    typed = [urls] if isinstance(urls, str) else list(urls)
    with explained():
        return run.crawl(load({**options, "urls": typed, "out": out}), typed, subscribed=subscribed)


def _finish(work: run.Run) -> Status:
    with closing(work):
        return checked(deque(work, maxlen=1)[0])
