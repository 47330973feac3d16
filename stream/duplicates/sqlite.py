"""The duplicate index's store for one machine."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from stream.duplicates.store import shelf_prefix

# Keys arrive in random order, so each one dirties a page of their tree. Long values are appended to a table of their
# own, and `value` holds their row number: the tree is then a third of the size, and seldom splits.
_TABLES = (
    "CREATE TABLE IF NOT EXISTS duplicate_index (key BLOB PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS duplicate_values (row INTEGER PRIMARY KEY, long_value BLOB NOT NULL)",
)
_LONGEST_INLINE = 64

# One statement of a fixed length is prepared once, whatever the size of the batch.
_KEYS_PER_SELECT = 32
_SELECT = (
    "SELECT key, coalesce(long_value, value) FROM duplicate_index LEFT JOIN duplicate_values ON row = value"
    f" WHERE key IN ({','.join('?' * _KEYS_PER_SELECT)})"
)
_FORGET_ROWS = 4096


class SqliteIndexStore:
    """Takes a connection with `isolation_level=None`. Each process opens its own."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        for table in _TABLES:
            connection.execute(table)

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        padded = [*keys, *[None] * (-len(keys) % _KEYS_PER_SELECT)]
        found: dict[bytes, bytes] = {}
        for start in range(0, len(padded), _KEYS_PER_SELECT):
            found.update(self._db.execute(_SELECT, padded[start : start + _KEYS_PER_SELECT]))
        return found

    def write(self, entries: Mapping[bytes, bytes], absent: Sequence[bytes] = ()) -> bool:
        try:
            with self._transaction():
                if self.read(absent):
                    return False
                rows = [
                    (key, value if len(value) <= _LONGEST_INLINE else self._append(value))
                    for key, value in entries.items()
                ]
                self._db.executemany("INSERT INTO duplicate_index VALUES (?, ?)", rows)
        except sqlite3.IntegrityError:
            return False
        return True

    def forget(self, before: int) -> None:
        first = shelf_prefix(1)
        (last,) = self._db.execute(
            "SELECT max(key) FROM (SELECT key FROM duplicate_index WHERE key >= ? AND key < ? ORDER BY key LIMIT ?)",
            (first, shelf_prefix(before), _FORGET_ROWS),
        ).fetchone()
        if last is not None:
            old = "FROM duplicate_index WHERE key BETWEEN ? AND ?"
            with self._transaction():
                self._db.execute(f"DELETE FROM duplicate_values WHERE row IN (SELECT value {old})", (first, last))
                self._db.execute(f"DELETE {old}", (first, last))

    def now(self) -> float:
        return time.time()

    def _append(self, value: bytes) -> int | None:
        return self._db.execute("INSERT INTO duplicate_values (long_value) VALUES (?)", (value,)).lastrowid

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._db.execute("COMMIT")
        finally:
            # After some errors, such as a full disk, SQLite has already rolled back.
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")
