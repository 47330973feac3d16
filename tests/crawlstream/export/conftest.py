import json
from datetime import UTC, datetime
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream.datasets import SCHEMAS
from tests.databases import mariadb_url, mongodb_url, postgresql_url  # noqa: F401


class Corpus:
    """A corpus that is written row by row, so that tests can put into it what no extractor would let through."""

    moment = datetime(2024, 5, 6, 7, 8, 9, 123000, UTC)

    def __init__(self, path):
        self.path = path
        self._numbers = count(1)
        for dataset in ("pages", "duplicates", "fetches"):
            self.add(dataset, [])

    def __fspath__(self):
        return str(self.path)

    def add(self, dataset, rows):
        """Writes one file, and returns the rows' ids."""
        filled = []
        for row in rows:
            number = next(self._numbers)
            usual = {"id": f"{number:016x}" * 2, "url": f"http://a.test/{number}", "host": "a.test"}
            filled.append(usual | {"fetched_at": self.moment} | row)
        (self.path / dataset).mkdir(parents=True, exist_ok=True)
        table = pa.Table.from_pylist(filled, SCHEMAS.get(dataset))
        pq.write_table(table, self.path / dataset / f"{next(self._numbers):06}.parquet")
        return [row["id"] for row in filled]

    def add_records(self, *fields, **columns):
        rows = [{"rule": "item", "index": i, "fields": json.dumps(own), **columns} for i, own in enumerate(fields)]
        return self.add("records", rows)


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path / "corpus")
