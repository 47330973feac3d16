"""Writes batches as Parquet, in row groups large enough to read well."""

from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from crawlstream.export.rows import Rows

_ROW_GROUP_BYTES = 32 * 2**20
_REPETITIVE = ["host", "language", "topic", "model_version", "outcome", "content_type", "rule"]


def row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        # Each batch costs memory of its own, however few its rows.
        if size > _ROW_GROUP_BYTES or len(held) >= 4096:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def open_writer(file: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    statistics = [*_REPETITIVE, "fetched_at"]
    return pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=_REPETITIVE, write_statistics=statistics)


def write_parquet(rows: Rows, file: IO[bytes]) -> int:
    count = 0
    with open_writer(file, rows.schema) as writer:
        for group in row_groups(rows.batches()):
            writer.write_table(group)
            count += len(group)
    return count
