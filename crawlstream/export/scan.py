"""Reads a dataset in memory that does not depend on its size."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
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

Test = tuple[str, Callable[[pa.Array], Any]]
"""A column, and a function from its values to a mask."""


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

    def batches(
        self, columns: Sequence[str], file: int | None = None, *, tests: Sequence[Test] = ()
    ) -> Iterator[pa.RecordBatch]:
        """Of all files or of the one with this number. A dataset's own scanner would read ahead of a slow consumer."""
        for fragment in self._files if file is None else [self._files[file]]:
            opened = _open(fragment)
            try:
                for number in range(opened.num_row_groups):
                    yield from self._passing(opened, number, columns, tests)
            except (pa.ArrowInvalid, OSError) as error:
                raise _damaged(fragment.path, error) from None

    def _passing(
        self, file: pq.ParquetFile, group: int, columns: Sequence[str], tests: Sequence[Test]
    ) -> Iterator[pa.RecordBatch]:
        """The tested columns are small and go first, so that the text of a group with no wanted row stays unread."""
        wanted = np.ones(file.metadata.row_group(group).num_rows, bool)
        for column, test in tests if len(wanted) else ():
            values = pa.concat_arrays([batch[column] for batch in self._read(file, group, [column])])
            wanted &= test(values).fill_null(False).to_numpy(zero_copy_only=False)
        batches = self._read(file, group, columns)
        while wanted.any():
            batch = next(batches)
            own, wanted = wanted[: len(batch)], wanted[len(batch) :]
            if own.any():
                yield batch if own.all() else batch.filter(own)

    def _read(self, file: pq.ParquetFile, group: int, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        schema, sizes = self._schema_of(columns), file.metadata.row_group(group)
        stored = file.schema_arrow.names
        present = [name for name in columns if name in stored]
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * sizes.num_rows // max(1, sizes.total_byte_size)))
        for batch in file.iter_batches(rows, [group], present, use_threads=False):
            arrays = [batch[f.name] if f.name in present else pa.nulls(len(batch), f.type) for f in schema]
            yield pa.record_batch(arrays, schema=schema)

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
