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
from stream.records import DUPLICATE, PAGE, WITHDRAWN

_ADDRESS = frozenset({"url", "host"})


def latest_pages(out: str, columns: list[str] | None = None) -> Any:
    """The newest version of each page that has not gone or moved since, as a `pyarrow.Table`."""
    pages = open_dataset(out, "pages")
    for name in set(columns or ()) - set(pages.schema.names):
        raise CrawlstreamError(f"pages/ has no column {name!r}. It has: {', '.join(pages.schema.names)}.")
    names, history = columns or pages.schema.names, PageHistory(out)
    current = pages.to_table(list({"id", *names}), filter=~field("id").isin(history.outdated))
    return history.readdressed(current).select(names)


class PageHistory:
    """A duplicate has no row in `pages/`. So a row that its own URL has outgrown still stands for a live duplicate."""

    def __init__(self, out: str) -> None:
        superseded = _superseded(out)
        has_copies = superseded and has_dataset(out, "duplicates")
        copies = _rows(Scan(out, "duplicates").table(["id", "duplicate_of", *_ADDRESS])) if has_copies else ()
        heirs = {
            copy["duplicate_of"]: copy
            for copy in copies
            if copy["duplicate_of"] in superseded and copy["id"] not in superseded
        }
        schema = pa.schema(dict.fromkeys(["duplicate_of", *_ADDRESS], pa.string()))
        self._heirs = pa.RecordBatch.from_pylist(list(heirs.values()), schema)
        self.outdated = pa.array(list(superseded - heirs.keys()), pa.string())
        """The ids of the rows in `pages/` that a later visit has replaced, or found withdrawn."""

    def readdressed(self, pages: pa.Table | pa.RecordBatch) -> Any:
        """Gives each row that only stands for a duplicate the address of that duplicate."""
        at = pc.index_in(pages["id"], self._heirs["duplicate_of"])
        for name in _ADDRESS & set(pages.column_names):
            new = pc.coalesce(self._heirs[name].take(at), pages[name])
            pages = pages.set_column(pages.column_names.index(name), name, new)
        return pages


def outdated_records(out: str) -> pa.Array:
    """In `records/` a duplicate has rows of its own, and needs none to stand for it."""
    return pa.array(list(_superseded(out)), pa.string())


def _superseded(out: str) -> set[str]:
    """The id of each visit whose content is out of date."""
    if not has_dataset(out, "fetches"):
        return set()
    is_content, is_revisit = field("outcome").isin([PAGE, DUPLICATE]), field("visit") > 0
    changes = Scan(out, "fetches").table(
        ["id", "url", "visit", "fetched_at", "outcome"],
        is_content | (is_revisit & field("outcome").isin(WITHDRAWN)),
    )
    keys = (pa.array(map(canonical, urls.to_pylist()), pa.string()) for urls in changes["url"].chunks)
    changes = changes.drop_columns("url").append_column("key", pa.chunked_array(keys, pa.string()))
    counts = pc.value_counts(changes["key"])
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    # Imported captures of one URL are all first visits, and only their times tell them apart.
    in_order = changes.filter(field("key").isin(repeated)).sort_by(
        [(name, "ascending") for name in ("visit", "fetched_at", "id")]
    )
    last = {row["key"]: row["id"] for row in _rows(in_order)}
    return {row["id"] for row in _rows(in_order.filter(is_content)) if row["id"] != last[row["key"]]}


def _rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in table.to_batches(2000):
        yield from batch.to_pylist()
