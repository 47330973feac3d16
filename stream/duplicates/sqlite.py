"""The duplicate index's store for one machine."""

import sqlite3
import time
from collections.abc import Mapping, Sequence

from stream.duplicates.store import shelf_prefix

# One statement of a fixed length is prepared once, whatever the size of the batch.
_KEYS_PER_SELECT = 32
_SELECT = f"SELECT key, value FROM duplicate_index WHERE key IN ({','.join('?' * _KEYS_PER_SELECT)})"
_FORGET_ROWS = 4096


class SqliteIndexStore:
    """Takes a connection with `isolation_level=None`. Each process opens its own."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.execute(
            "CREATE TABLE IF NOT EXISTS duplicate_index (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID"
        )

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        padded = [*keys, *[None] * (-len(keys) % _KEYS_PER_SELECT)]
        found: dict[bytes, bytes] = {}
        for start in range(0, len(padded), _KEYS_PER_SELECT):
            found.update(self._db.execute(_SELECT, padded[start : start + _KEYS_PER_SELECT]))
        return found

    def write(self, entries: Mapping[bytes, bytes], absent: Sequence[bytes] = ()) -> bool:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            if self.read(absent):
                return False
            self._db.executemany("INSERT INTO duplicate_index VALUES (?, ?)", entries.items())
            self._db.execute("COMMIT")
            return True
        except sqlite3.IntegrityError:
            return False
        finally:
            # After some errors, such as a full disk, SQLite has already rolled back.
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")

    def forget(self, before: int) -> None:
        old = self._db.execute(
            "SELECT max(key) FROM (SELECT key FROM duplicate_index WHERE key >= ? AND key < ? ORDER BY key LIMIT ?)",
            (shelf_prefix(1), shelf_prefix(before), _FORGET_ROWS),
        ).fetchone()[0]
        if old is not None:
            self._db.execute("DELETE FROM duplicate_index WHERE key BETWEEN ? AND ?", (shelf_prefix(1), old))

    def now(self) -> float:
        return time.time()
