"""Decides which rows of the output are current."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.dataset import field

from crawlstream.errors import CrawlstreamError
from crawlstream.export.scan import Scan, has_dataset
from crawlstream.output import open_dataset
from frontier.urls import canonical
from stream.records import DUPLICATE, GONE, PAGE


def latest_pages(out: str, columns: list[str] | None = None) -> Any:
    """The newest version of each page that has not gone or moved since, as a `pyarrow.Table`."""
    pages = open_dataset(out, "pages")
    for name in set(columns or ()) - set(pages.schema.names):
        raise CrawlstreamError(f"pages/ has no column {name!r}. It has: {', '.join(pages.schema.names)}.")
    return pages.to_table(columns, filter=~field("id").isin(outdated_pages(out)))


def outdated_pages(out: str) -> pa.Array:
    """The ids of the rows in `pages/` that a later visit has replaced, or found gone or moved."""
    successors = _successors(out)
    has_copies = successors and has_dataset(out, "duplicates")
    copies = _rows(Scan(out, "duplicates").table(["id", "duplicate_of"])) if has_copies else ()
    # A page that moved without a redirect lives on as a duplicate of its old row, which must then stand for it.
    living_on = {copy["duplicate_of"] for copy in copies if copy["id"] not in successors}
    return pa.array(
        [own for own, outcome in successors.items() if outcome == PAGE or own not in living_on], pa.string()
    )


def outdated_records(out: str) -> pa.Array:
    """The same for `records/`, where a duplicate has rows of its own and needs none to stand for it."""
    return pa.array(list(_successors(out)), pa.string())


def _successors(out: str) -> dict[str, str]:
    """For the id of each visit whose content is out of date, the outcome of its URL's last change."""
    if not has_dataset(out, "fetches"):
        return {}
    is_content, is_revisit = field("outcome").isin([PAGE, DUPLICATE]), field("visit") > 0
    changes = Scan(out, "fetches").table(
        ["id", "url", "visit", "fetched_at", "outcome"],
        is_content | (is_revisit & field("outcome").isin([GONE, "redirect"])),
    )
    keys = (pa.array(map(canonical, urls.to_pylist()), pa.string()) for urls in changes["url"].chunks)
    changes = changes.drop_columns("url").append_column("key", pa.chunked_array(keys, pa.string()))
    counts = pc.value_counts(changes["key"])
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    # Imported captures of one URL are all first visits, and only their times tell them apart.
    in_order = changes.filter(field("key").isin(repeated)).sort_by(
        [(name, "ascending") for name in ("visit", "fetched_at", "id")]
    )
    last = {row["key"]: (row["id"], row["outcome"]) for row in _rows(in_order)}
    successors = {}
    for row in _rows(in_order.filter(is_content)):
        latest, outcome = last[row["key"]]
        if latest != row["id"]:
            successors[row["id"]] = outcome
    return successors


def _rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in table.to_batches(2000):
        yield from batch.to_pylist()
