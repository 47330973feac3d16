"""Reads the output to find what to visit again, and which rows are current."""

from typing import Any

from msgspec.structs import replace

from crawlstream.feedback import revisit_of
from crawlstream.output import open_dataset
from frontier import description
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.store import Store
from frontier.task import Task
from frontier.urls import canonical
from stream.records import GONE, PAGE, Memory

_MEMORY_COLUMNS = ["version", "content_hash", "etag", "last_modified"]
_COLUMNS = ["url", "outcome", "depth", "visit", "referrer", "fetched_at", *_MEMORY_COLUMNS]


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
        # Imported pages have no depth, and were never ours to fetch.
        tasks = [_next_visit(row) for row in batch.to_pylist() if row["depth"] is not None]
        queued += admission.schedule([(task, 0.0) for task in tasks if task])
    return queued


def _next_visit(row: dict[str, Any]) -> Task | None:
    memory = Memory(**{name: row[name] for name in _MEMORY_COLUMNS}, checked_at=row["fetched_at"].timestamp())
    return revisit_of(row["url"], row["outcome"], row["depth"], row["visit"], row["referrer"], memory)


def latest_pages(out: str, columns: list[str] | None = None) -> Any:
    """The newest version of each page that has not gone or moved since, as a `pyarrow.Table`."""
    import pyarrow.dataset as ds

    return open_dataset(out, "pages").to_table(columns, filter=~ds.field("id").isin(outdated_ids(out)))


def outdated_ids(out: str) -> Any:
    """The ids of the rows in `pages/` that a later visit has replaced, or found gone or moved."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    fetches = open_dataset(out, "fetches")
    last_change: dict[str, int] = {}
    changes = (ds.field("visit") > 0) & ds.field("outcome").isin([PAGE, GONE, "redirect"])
    for row in fetches.to_table(["url", "visit"], filter=changes).to_pylist():
        page = canonical(row["url"])
        last_change[page] = max(row["visit"], last_change.get(page, 0))
    kept = fetches.to_batches(["id", "url", "visit"], filter=ds.field("outcome") == PAGE) if last_change else []
    rows = (row for batch in kept for row in batch.to_pylist())
    return pa.array(
        [row["id"] for row in rows if row["visit"] < last_change.get(canonical(row["url"]), 0)], pa.string()
    )
