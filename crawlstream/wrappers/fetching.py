"""Fetches a few pages with a crawl's own fetcher, so that rules are learned from the pages that a crawl would get."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing

import msgspec
import uvloop

from crawler.node import Node
from crawlstream import access, hosts, seeds, status
from crawlstream.errors import CrawlstreamError
from crawlstream.settings import Settings, load
from frontier import description
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.policy import MAX_HOPS, MAX_URL_LENGTH, HostPolicy, Policy
from frontier.retries import LOGIN_FAILED, PROXY, SHELL
from frontier.sqlite import SqliteStore
from frontier.task import Task
from frontier.urls import canonical, host_of
from stream.records import PAGE, Fetched
from stream.sqlite_log import SqliteLog

_LONGEST_WAIT = 120.0
_LAST_ATTEMPT = 100
"""The user is waiting, so a URL starts with its retries used up."""
_BY_HAND = "Check the URL, or save the page in a browser and give the file"
_LOGIN = "Give the host's credentials in the file of --config"
_MENDS = {
    "private-address": "It leads to a private address. Allow that with --allow-network CIDR",
    "robots": "The site's robots.txt forbids it. Choose a page that a crawl may fetch",
    "noindex": "The page asks not to be indexed, so a crawl would not store it. Choose another page",
    "http-401": _LOGIN,
    "login-page": _LOGIN,
    LOGIN_FAILED: "Mend the login, as the warning says",
    PROXY: "Mend the proxy, as the warning says",
    SHELL: 'The page is empty until its scripts run. Put render = "auto" in the file of --config',
}


def fetch_pages(typed: Sequence[str], options: Mapping[str, object]) -> list[Fetched]:
    """The page that each URL leads to, with any secret masked. `options` are settings, as for a crawl."""
    urls, settings = seeds.typed(typed)[0], access.prepared(load(options), typed)
    if any(len(url) > MAX_URL_LENGTH for url in urls):
        raise CrawlstreamError(f"A URL is longer than {MAX_URL_LENGTH:,} characters. {_BY_HAND}.")
    records = _crawl(urls, settings)
    ends = [_end_of_redirects(url, records) for url in urls]
    # A failure stops the crawl, so it comes before the URLs that it left unfetched.
    failed = [(url, end.outcome) for url, end in zip(urls, ends, strict=True) if end and end.outcome != PAGE]
    for url, reason in failed + [(url, "redirect") for url, end in zip(urls, ends, strict=True) if not end]:
        raise CrawlstreamError(f"Cannot fetch {url} ({reason}). {_MENDS.get(reason, _BY_HAND)}.")
    return [end for end in ends if end]


def _crawl(urls: Sequence[str], settings: Settings) -> dict[str, Fetched]:
    """Runs in memory, follows no link, and ends at the first failure. The records are by canonical URL."""
    crawl = Crawl(name="samples", log_id="", policy=_pace(settings.policy), trusted_hosts=frozenset(map(host_of, urls)))
    records: dict[str, Fetched] = {}
    with closing(_memory()) as frontier, closing(_memory()) as messages:
        store, log = SqliteStore(frontier), SqliteLog(messages, 1, [0])
        description.update(store, lambda _: crawl)
        Admission(store, crawl.policy).add([Task(url, attempts=_LAST_ATTEMPT) for url in urls])

        def is_over() -> bool:
            while batch := log.poll(100, 0):
                fetched = (msgspec.msgpack.decode(message.value, type=Fetched) for message in batch)
                records.update((canonical(record.url), record) for record in fetched)
            if any(record.outcome not in (PAGE, "redirect") for record in records.values()):
                return True
            _refuse_long_waits(store, crawl)
            return status.is_drained(store)

        uvloop.run(Node("samples", settings.fetch, store, log).run(is_over))
    return records


def _pace(policy: Policy) -> Policy:
    """A crawl's delays, without its limits and filters."""
    delays = {host: HostPolicy(delay=own.delay) for host, own in policy.hosts.items()}
    return Policy(delay=policy.delay, hosts=delays, max_depth=0)


def _refuse_long_waits(store: SqliteStore, crawl: Crawl) -> None:
    for row in store.hosts():
        wait = max(hosts.describe(row, crawl).delay, 0 if row.leased else row.due_in)
        if row.queued and wait > max(_LONGEST_WAIT, crawl.policy.delay_for(row.name)):
            raise CrawlstreamError(
                f"{row.name} asks for a pause of {wait:.0f} seconds. Save its pages in a browser and give the files."
            )


def _end_of_redirects(url: str, records: Mapping[str, Fetched]) -> Fetched | None:
    for _ in range(MAX_HOPS + 1):
        record = records.get(canonical(url))
        if record is None or record.outcome != "redirect" or not record.redirect_to:
            return record
        url = record.redirect_to
    return None


def _memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
