"""The story of one URL, from the frontier and the output."""

from collections.abc import Iterator
from typing import Any

from crawlstream import hosts, seeds
from crawlstream.diagnosis import duration
from crawlstream.errors import CrawlstreamError
from crawlstream.output import open_dataset, refuse_foreign_rows
from frontier import admission, scope
from frontier.description import Crawl
from frontier.lease import UNREACHABLE
from frontier.store import Store
from frontier.task import Task, unpack
from frontier.urls import host_of, key_of, resolve
from stream.records import DUPLICATE, PAGE, page_id

Fact = tuple[str, str]

_VISITS_SHOWN = 5
_REASONS = {
    "scope": "it is outside the crawl's scope. `crawlstream set` can widen that, with scope=domain or scope=any",
    "depth": "it is more links away from a seed than max_depth allows. `crawlstream set` can raise that",
    "excluded": "it matches an `exclude` pattern",
    "not-included": "it matches no `include` pattern",
    "nofollow": "the page that links to it asks crawlers not to follow",
    "host-budget": "its host has had its max_pages",
    "host-blocked": "its host is blocked. `crawlstream unblock` lets it back in",
    "blocked": "the site answered with a CAPTCHA or a block page",
    "trap": "it looks like part of an endless site. `crawlstream set` can give its host allow_traps=true",
    UNREACHABLE: "its host kept failing. `crawlstream retry` queues it again",
}


def explain(store: Store, crawl: Crawl, out: str | None, typed: str) -> list[Fact]:
    """Labelled lines. Without `out` they tell only what the frontier knows."""
    if typed.startswith("file:"):
        raise CrawlstreamError("`explain` covers crawled URLs. An imported file's outcome is in its row of fetches/.")
    url = resolve(typed if "://" in typed else seeds.parse(typed) or f"https://{typed}")
    if url is None:
        raise CrawlstreamError(f"{typed!r} is not a web address. Write one like https://example.com/page.")
    if out:
        refuse_foreign_rows(out, crawl.log_id)
    host, key = host_of(url), key_of(url)
    seen, entry = admission.trace(store, url)
    facts = [("URL", url), ("Seen", "yes" if seen or entry else "no: no seed or followed link has named it")]
    facts += _queued(store, crawl, host, key) if seen else ()
    if entry:
        facts += [("Left out", _reason(entry.left_out)), _found(unpack(entry.task, host))]
    if seen and out:
        facts += _fetches(out, crawl, url)
    if seen and len(facts) == 2:
        where = "its row is not in the output yet" if out else "give --out DIR to see how it went"
        facts.append(("Fetched", f"yes; {where}"))
    if not seen and not entry and (refusal := _refusal(store, crawl, Task(url, depth=1), host)):
        facts.append(("If linked", f"it would be left out, {_reason(refusal)}"))
    return list(dict.fromkeys(facts))


def _reason(reason: str) -> str:
    words = _REASONS.get(reason.partition(" ")[0])
    return f"{reason}: {words}" if words else reason


def _found(task: Task) -> Fact:
    if not task.referrer:
        return "Found", "as a seed"
    return "Linked from", f"{task.referrer} (depth {task.depth})"


def _refusal(store: Store, crawl: Crawl, task: Task, host: str) -> str | None:
    policy = crawl.policy
    inside = policy.scope == "any" or store.in_scope(scope.keys_of_link(task, host, policy.scope))
    return "host-blocked" if host in crawl.blocked_hosts else policy.refusal(task, host) if inside else "scope"


def _queued(store: Store, crawl: Crawl, host: str, key: int) -> Iterator[Fact]:
    for ahead, (stored, later) in enumerate(store.tasks(host)):
        task = unpack(stored, host)
        if task.errand or key_of(task.url) != key:
            continue
        if later is not None:
            yield "Due", f"for {'a retry' if task.attempts else 'another visit'} in {duration(later)}"
        else:
            row = next(row for row in store.hosts() if row.name == host)
            own = hosts.describe(row, crawl)
            wait = max(0.0, row.due_in) + ahead * own.delay / crawl.policy.for_host(host).concurrency
            yield "Queued", f"number {ahead + 1:,} of {row.queued:,} for its host ({own.why})"
            yield "Due", _when(store, crawl, own, wait)
        yield _found(task)
        return


def _when(store: Store, crawl: Crawl, host: hosts.Host, wait: float) -> str:
    if host.state in ("paused", "blocked"):
        return f"not while it is {host.state}"
    if crawl.policy.max_pages is not None and store.counts().pages >= crawl.policy.max_pages:
        return "not until max_pages is raised"
    return f"in {duration(wait)} at the soonest" if wait >= 1 else "now"


def _fetches(out: str, crawl: Crawl, url: str) -> Iterator[Fact]:
    # The id finds the URL under any spelling, and the URL finds its later visits.
    rows = _rows(out, "fetches", id=page_id(crawl.name, host_of(url), key_of(url), 0))
    rows = sorted(_rows(out, "fetches", url=rows[0]["url"] if rows else url), key=lambda row: row["fetched_at"])
    for row in rows[-_VISITS_SHOWN:]:
        status = f", HTTP {row['status']}" if row["status"] else ""
        target = f", to {row['redirect_to']}" if row["redirect_to"] else ""
        yield "Fetched", f"{row['fetched_at']:%Y-%m-%d %H:%M:%S} UTC: {row['outcome']}{status}{target}"
    for row in rows[-1:]:
        for page in _rows(out, "pages", "title", "language", "topic", id=row["id"]) if row["outcome"] == PAGE else ():
            yield "Stored as", " · ".join(filter(None, [row["id"], *page.values()]))
        for duplicate in _rows(out, "duplicates", id=row["id"]) if row["outcome"] == DUPLICATE else ():
            original = _rows(out, "pages", "url", id=duplicate["duplicate_of"])
            name = original[0]["url"] if original else duplicate["duplicate_of"]
            yield "Repeats", f"{name} (similarity {duplicate['similarity']:.2f})"
        yield _found(Task(url, row["depth"] or 0, row["referrer"] or ""))


def _rows(out: str, dataset: str, *columns: str, **equal: str) -> list[dict[str, Any]]:
    from pyarrow.dataset import field

    [(name, value)] = equal.items()
    return list(open_dataset(out, dataset).to_table(list(columns) or None, filter=field(name) == value).to_pylist())
