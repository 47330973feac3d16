"""The Parquet datasets, and a writer for one file of one of them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from stream.records import FORMAT

_TEXT, _TIME, _TEXTS = pa.string(), pa.timestamp("us", tz="UTC"), pa.list_(pa.string())
_IDENTITY = {"id": _TEXT, "url": _TEXT, "host": _TEXT, "fetched_at": _TIME}
_COLUMNS = {
    "pages": _IDENTITY
    | {
        "version": pa.int32(),
        "content_hash": _TEXT,
        "title": _TEXT,
        "author": _TEXT,
        "published": pa.date32(),
        "description": _TEXT,
        "canonical": _TEXT,
        "language": _TEXT,
        "text": _TEXT,
        "markdown": _TEXT,
        "tokens": _TEXTS,
        "images": _TEXTS,
        "json_ld": _TEXT,
        "signals": _TEXTS,
        "topic": _TEXT,
        "topic_score": pa.float64(),
        "model_version": _TEXT,
        "extra": _TEXT,
    },
    "duplicates": _IDENTITY | {"duplicate_of": _TEXT, "similarity": pa.float64(), "title": _TEXT, "text": _TEXT},
    "fetches": _IDENTITY
    | {
        "status": pa.int32(),
        "outcome": _TEXT,
        "redirect_to": _TEXT,
        "content_type": _TEXT,
        "bytes": pa.int64(),
        "seconds": pa.float64(),
        "referrer": _TEXT,
        "depth": pa.int32(),
        "priority": pa.int32(),
        "listing": pa.bool_(),
        "visit": pa.int32(),
        "version": pa.int32(),
        "content_hash": _TEXT,
        "etag": _TEXT,
        "last_modified": _TEXT,
    },
    "records": _IDENTITY | {"rule": _TEXT, "index": pa.int32(), "fields": _TEXT},
}
SCHEMAS = {name: pa.schema(columns, metadata={"crawlstream.format": str(FORMAT)}) for name, columns in _COLUMNS.items()}

_REPETITIVE = ["host", "language", "topic", "model_version", "outcome", "content_type"]
_ROW_GROUP_BYTES = 4 * 2**20

Row = dict[str, Any]


def row_of(record: msgspec.Struct, **changes: Any) -> Row:
    return msgspec.structs.asdict(record) | changes


class DatasetFile:
    """Rows go to disk as they come, so memory does not depend on the size of the file."""

    def __init__(self, dataset: str, path: Path) -> None:
        self.path = path
        self.size = 0
        self._schema = SCHEMAS[dataset]
        self._batches: list[pa.RecordBatch] = []
        self._written = 0
        self._file = path.open("wb")
        self._writer = pq.ParquetWriter(
            self._file,
            self._schema,
            compression="zstd",
            use_dictionary=[*_REPETITIVE, "tokens.list.element"],
            write_statistics=[*_REPETITIVE, "fetched_at"],
        )

    def add(self, rows: Sequence[Row]) -> None:
        batch = pa.RecordBatch.from_pylist(rows, self._schema)
        self._batches.append(batch)
        self.size += batch.get_total_buffer_size()
        if self.size - self._written > _ROW_GROUP_BYTES:
            self._write()

    def close(self) -> None:
        with self._file, self._writer:
            self._write()

    def discard(self) -> None:
        self._batches.clear()
        if not self._file.closed:
            with suppress(OSError):
                self.close()
        self.path.unlink(missing_ok=True)

    def _write(self) -> None:
        if self._batches:
            self._writer.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._written = [], self.size
