"""The log and the classified feed for one machine, each in an SQLite file."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing

import msgspec

from stream.log import Backlog, Message
from stream.records import FailedPage, Fetched, Page

_encode = msgspec.msgpack.Encoder().encode
_decode_page = msgspec.msgpack.Decoder(Page).decode
_BATCH_BYTES = 2**20
_LATEST_PAGES = 200


class SqliteLog:
    """Implements `LogWriter`, and `LogReader` for the partitions in `mine`. Offsets are shared, so each has gaps."""

    def __init__(self, connection: sqlite3.Connection, partitions: int, mine: Sequence[int] = ()) -> None:
        self._db = connection
        self._partitions = partitions
        self._positions = dict.fromkeys(mine, 0)
        # AUTOINCREMENT, because an offset must never be used again after the log has been emptied.
        connection.execute(
            "CREATE TABLE IF NOT EXISTS messages"
            " (position INTEGER PRIMARY KEY AUTOINCREMENT, part INTEGER NOT NULL, value BLOB NOT NULL)"
        )

    def append(self, records: Sequence[Fetched]) -> None:
        rows = [(record.partition_key % self._partitions, _encode(record)) for record in records]
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany("INSERT INTO messages (part, value) VALUES (?, ?)", rows)

    def backlog(self) -> Backlog:
        span, size = self._db.execute(
            "SELECT (SELECT max(position) FROM messages) - (SELECT min(position) FROM messages) + 1,"
            " (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchall()[0]
        return Backlog(span, size) if span else Backlog(0, 0)

    def poll(self, limit: int, timeout: float) -> list[Message]:
        messages: list[Message] = []
        size = 0
        for partition, position in self._positions.items():
            query = "SELECT position, value FROM messages WHERE position >= ? AND part = ? ORDER BY position LIMIT ?"
            with closing(self._db.execute(query, (position, partition, limit))) as rows:
                for offset, value in rows:
                    messages.append(Message(partition, offset, value))
                    self._positions[partition] = offset + 1
                    if (size := size + len(value)) > _BATCH_BYTES:
                        break
        if not messages:
            time.sleep(timeout)
        return messages

    def assignment(self) -> dict[int, int]:
        return dict.fromkeys(self._positions, 0)

    def seek(self, partition: int, offset: int) -> None:
        self._positions[partition] = offset

    def commit(self, partition: int, offset: int) -> None:
        self._db.execute("DELETE FROM messages WHERE position < ? AND part = ?", (offset, partition))

    def close(self) -> None:
        self._db.close()


class SqliteFeed:
    """Implements `Publisher`. It keeps the latest pages, and all those that a subscriber has yet to read."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.executescript(
            "CREATE TABLE IF NOT EXISTS pages (position INTEGER PRIMARY KEY AUTOINCREMENT, page BLOB NOT NULL);"
            "CREATE TABLE IF NOT EXISTS subscriber (one INTEGER PRIMARY KEY CHECK (one = 1), read_to INTEGER NOT NULL);"
        )

    def publish(self, pages: Sequence[Page], failures: Sequence[FailedPage]) -> None:
        """Failures are not kept here: on one machine their rows in `fetches/` and the warnings are at hand."""
        if not pages:
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany("INSERT INTO pages (page) VALUES (?)", [(_encode(page),) for page in pages])
            self._db.execute(
                "DELETE FROM pages WHERE position <= min(?1, coalesce((SELECT read_to FROM subscriber), ?1))",
                (self.end() - _LATEST_PAGES,),
            )

    def confirm(self) -> None:
        """`publish` has already committed."""

    def end(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(position), 0) FROM pages").fetchall()[0][0])

    def read(self, after: int) -> list[tuple[int, Page]]:
        rows = self._db.execute(
            "SELECT position, page FROM pages WHERE position > ? ORDER BY position LIMIT 64", (after,)
        )
        return [(position, _decode_page(page)) for position, page in rows.fetchall()]

    def subscribe(self) -> int:
        """Where the subscriber left off, or the end if there was none."""
        self._db.execute("INSERT OR IGNORE INTO subscriber VALUES (1, ?)", (self.end(),))
        return int(self._db.execute("SELECT read_to FROM subscriber").fetchall()[0][0])

    def mark_read(self, position: int) -> None:
        self._db.execute("UPDATE subscriber SET read_to = ?", (position,))

    def unsubscribe(self) -> None:
        self._db.execute("DELETE FROM subscriber")
