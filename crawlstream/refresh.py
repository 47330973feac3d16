"""Reads the output to find what to visit again, and what not to."""

from typing import Any

from msgspec.structs import replace
from pyarrow.dataset import field

from crawlstream.feedback import revisit_of
from crawlstream.output import open_dataset
from frontier import description
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.store import Store
from frontier.task import Task
from stream.records import Memory

_MEMORY_COLUMNS = ["version", "content_hash", "etag", "last_modified"]
_COLUMNS = ["url", "depth", "visit", "referrer", "listing", "priority", "fetched_at", *_MEMORY_COLUMNS]


def queue_refresh(store: Store, out: str) -> None:
    crawl = description.load(store)
    queue_next_visits(store, crawl, out)
    store.hasten()
    description.update(store, lambda now: replace(now or crawl, refreshing=False))


def mark_fetched(store: Store, out: str) -> None:
    """Without the marks, a focus would queue pages that the crawl already has, and spend its limit on them."""
    crawl = description.load(store)
    admission, crawled = Admission(store, crawl.policy), field("depth").is_valid()
    for batch in open_dataset(out, "fetches").to_batches(["url"], filter=crawled, batch_size=2000, use_threads=False):
        admission.mark_fetched(batch["url"].to_pylist())
    description.update(store, lambda now: replace(now or crawl, focusing=False))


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
