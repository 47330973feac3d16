"""Reads the output to find what to visit again, and which rows are current."""

from typing import Any

import pyarrow as pa
from msgspec.structs import replace
from pyarrow.dataset import field

from crawlstream.errors import CrawlstreamError
from crawlstream.feedback import revisit_of
from crawlstream.output import open_dataset
from frontier import description
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.store import Store
from frontier.task import Task
from frontier.urls import canonical
from stream.records import DUPLICATE, GONE, PAGE, Memory

_MEMORY_COLUMNS = ["version", "content_hash", "etag", "last_modified"]
_COLUMNS = ["url", "outcome", "depth", "visit", "referrer", "listing", "priority", "fetched_at", *_MEMORY_COLUMNS]


def queue_refresh(store: Store, out: str) -> None:
    crawl = description.load(store)
    queue_next_visits(store, crawl, out)
    store.hasten()
    description.update(store, lambda now: replace(now or crawl, refreshing=False))


def queue_next_visits(store: Store, crawl: Crawl, out: str, rows: Any = None) -> int:
    """Queues the next visit to each URL whose last row in `fetches/` passes the filter `rows`. Returns how many.

    Every row offers the visit after its own. The frontier has seen all of those but the last, so no row need be
    compared with another, and any number of processes may do this at once.
    """
    admission, queued = Admission(store, crawl.policy), 0
    for batch in open_dataset(out, "fetches").to_batches(_COLUMNS, filter=rows, batch_size=2000, use_threads=False):
        tasks = [_next_visit(row) for row in batch.to_pylist()]
        queued += admission.schedule([(task, 0.0) for task in tasks if task])
    return queued


def _next_visit(row: dict[str, Any]) -> Task | None:
    memory = Memory(**{name: row[name] for name in _MEMORY_COLUMNS}, checked_at=row["fetched_at"].timestamp())
    return revisit_of(row, memory)


def latest_pages(out: str, columns: list[str] | None = None) -> Any:
    """The newest version of each page that has not gone or moved since, as a `pyarrow.Table`."""
    pages = open_dataset(out, "pages")
    for name in set(columns or ()) - set(pages.schema.names):
        raise CrawlstreamError(f"pages/ has no column {name!r}. It has: {', '.join(pages.schema.names)}.")
    return pages.to_table(columns, filter=~field("id").isin(pa.array(_outdated_ids(out), pa.string())))


def _outdated_ids(out: str) -> list[str]:
    """Of the rows in `pages/` that a later visit has replaced, or found gone or moved."""
    fetches = open_dataset(out, "fetches")
    last_change: dict[str, tuple[int, str]] = {}
    changes = (field("visit") > 0) & field("outcome").isin([PAGE, DUPLICATE, GONE, "redirect"])
    for row in fetches.to_table(["url", "visit", "outcome"], filter=changes).to_pylist():
        page = canonical(row["url"])
        last_change[page] = max((row["visit"], row["outcome"]), last_change.get(page, (0, "")))
    if not last_change:
        return []
    successors = {}
    for batch in fetches.to_batches(["id", "url", "visit"], filter=field("outcome").isin([PAGE, DUPLICATE])):
        for row in batch.to_pylist():
            visit, outcome = last_change.get(canonical(row["url"]), (0, ""))
            if row["visit"] < visit:
                successors[row["id"]] = outcome
    # A page that moved without a redirect lives on as a duplicate of its old row, which must then stand for it.
    copies = open_dataset(out, "duplicates").to_table(["id", "duplicate_of"]).to_pylist()
    living_on = {copy["duplicate_of"] for copy in copies if copy["id"] not in successors}
    return [own for own, outcome in successors.items() if outcome == PAGE or own not in living_on]
