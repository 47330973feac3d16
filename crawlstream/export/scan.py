"""Reads a dataset in memory that does not depend on its size."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawlstream.errors import CrawlstreamError
from crawlstream.output import open_dataset
from stream.records import FORMAT

_BATCH_BYTES = 2 * 2**20
_BATCH_ROWS = 2048
_SOURCES = {"records": "Crawl or import with --wrapper RULES.", "quality": "First run: crawlstream corpus quality {}"}
"""How to get each dataset that a crawl may lack."""


class Scan:
    """The files that were there when it was made, so that two passes over a running crawl see the same rows."""

    def __init__(self, corpus: str, name: str) -> None:
        if name in _SOURCES and not has_dataset(corpus, name) and has_dataset(corpus, "pages"):
            raise CrawlstreamError(f"{corpus} has no {name}/ dataset. {_SOURCES[name].format(corpus)}")
        try:
            self._files = list(open_dataset(corpus, name).get_fragments())
        except pa.ArrowInvalid as error:
            raise _damaged(f"{corpus}/{name}", error) from None
        if not self._files:
            raise CrawlstreamError(f"{corpus} has no Parquet file in {name}/. Give the folder that a crawl wrote.")
        # Files from before an upgrade may lack the newer columns.
        schemas = {_open(file).schema_arrow: None for file in self._files}
        if any(int((schema.metadata or {}).get(b"crawlstream.format", 0)) > FORMAT for schema in schemas):
            raise CrawlstreamError(f"{corpus} was written by a newer version. Upgrade crawlstream.")
        self.schema: pa.Schema = pa.unify_schemas(list(schemas))
        self.file_count = len(self._files)

    def table(self, columns: Sequence[str], rows: pc.Expression | None = None, file: int | None = None) -> pa.Table:
        """For small columns, since it holds all the rows that pass."""
        batches = (batch if rows is None else batch.filter(rows) for batch in self.batches(columns, file))
        return pa.Table.from_batches(batches, self._schema_of(columns))

    def batches(self, columns: Sequence[str], file: int | None = None) -> Iterator[pa.RecordBatch]:
        """Of all files or of the one with this number. A dataset's own scanner would read ahead of a slow consumer."""
        schema = self._schema_of(columns)
        for fragment in self._files if file is None else [self._files[file]]:
            opened = _open(fragment)
            present = [name for name in columns if name in opened.schema_arrow.names]
            try:
                for number in range(opened.num_row_groups):
                    group = opened.metadata.row_group(number)
                    rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * group.num_rows // max(1, group.total_byte_size)))
                    for batch in opened.iter_batches(rows, [number], present, use_threads=False):
                        arrays = [batch[f.name] if f.name in present else pa.nulls(len(batch), f.type) for f in schema]
                        yield pa.record_batch(arrays, schema=schema)
            except (pa.ArrowInvalid, OSError) as error:
                raise _damaged(fragment.path, error) from None

    def _schema_of(self, columns: Sequence[str]) -> pa.Schema:
        return pa.schema([self.schema.field(name) for name in columns])


def _open(fragment: Any) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(fragment.open(), buffer_size=2**20, pre_buffer=False)
    except pa.ArrowInvalid as error:
        raise _damaged(fragment.path, error) from None


def _damaged(path: str, error: Exception) -> CrawlstreamError:
    return CrawlstreamError(f"Cannot read {path} as Parquet: {error} Move that file out of the folder.")


def has_dataset(corpus: str, name: str) -> bool:
    try:
        return bool(open_dataset(corpus, name).files)
    except CrawlstreamError:
        return False
    except pa.ArrowInvalid:
        return True
