"""The backend with no servers: SQLite files in the crawl's `_state` folder."""

import errno
import fcntl
import os
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from crawlstream.errors import CrawlstreamError
from frontier import description
from frontier.description import Crawl
from frontier.sqlite import SqliteStore
from stream.duplicates.sqlite import SqliteIndexStore
from stream.records import Page
from stream.sqlite_log import SqliteFeed, SqliteLog

_LOCK_PATIENCE = 1.0
"""The workers of a crawl that was killed hold its lock for a moment longer than their parent."""


class Local(msgspec.Struct, frozen=True):
    """Implements `crawlstream.backend.Backend`."""

    out: str
    replay: str = ""

    @property
    def state(self) -> Path:
        scheme, _, bucket_path = self.out.partition("://")
        if not bucket_path:
            return Path(self.out) / "_state"
        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        return home / "crawlstream" / scheme / bucket_path.strip("/")

    def exists(self) -> bool:
        """Raises where `Path.exists` would pass off a denied permission or a failing disk as absence."""
        try:
            (self.state / "frontier.sqlite").stat()
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                return False
            raise
        return True

    def join(self) -> Crawl:
        if not self.exists() or (crawl := description.find(self.store())) is None:
            raise CrawlstreamError(f"{self.out} holds no crawl. Give the folder that you gave to `crawl --out`.")
        return crawl

    def store(self) -> SqliteStore:
        # A power cut may undo the frontier's last commits, which only repeats work. The log and index must keep theirs.
        return _owner(SqliteStore, self._connect("frontier", "NORMAL"))

    def log_writer(self, crawl: Crawl) -> SqliteLog:
        return _owner(SqliteLog, self._connect("log", "FULL", page_size=8192), crawl.shared["partitions"])

    def log_reader(self, crawl: Crawl, slot: int, slots: int) -> SqliteLog:
        partitions = crawl.shared["partitions"]
        return _owner(
            SqliteLog, self._connect("log", "FULL", page_size=8192), partitions, range(slot, partitions, slots)
        )

    def publisher(self, crawl: Crawl) -> SqliteFeed:
        return self.feed()

    def follow(self, crawl: Crawl, latest: int | None) -> Iterator[list[Page]]:
        feed = self.feed()
        position = 0 if latest is None else feed.end() - latest
        while True:
            batch = feed.read(position)
            yield [page for _, page in batch]
            if batch:
                position = batch[-1][0]
            else:
                time.sleep(0.2)

    def feed(self) -> SqliteFeed:
        return _owner(SqliteFeed, self._connect("feed", "NORMAL", page_size=16384))

    def index_store(self) -> SqliteIndexStore:
        return _owner(SqliteIndexStore, self._connect("duplicates", "FULL"))

    def shrink_log(self) -> None:
        """Gives the space of an emptied log back to the disk."""
        with closing(self._connect("log", "FULL")) as log:
            log.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def locked(self) -> Iterator[int]:
        """Yields the lock's descriptor. Workers inherit it, so the lock lasts until the last of them is gone."""
        if Path(self.out).is_file():
            raise CrawlstreamError(f"{self.out} is a file. Give --out the name of a folder.")
        self.state.mkdir(parents=True, exist_ok=True)
        with (self.state / "lock").open("a") as lock:
            give_up = time.monotonic() + _LOCK_PATIENCE
            while not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                if time.monotonic() > give_up:
                    raise CrawlstreamError(
                        f"{self.out} is in use by another crawlstream. Wait for it, stop it, or choose another folder."
                    )
                time.sleep(0.02)
            yield lock.fileno()

    def is_running(self) -> bool:
        with (self.state / "lock").open() as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH)

    def _connect(self, name: str, synchronous: str, page_size: int = 4096) -> sqlite3.Connection:
        path = self.state / f"{name}.sqlite"
        connection = sqlite3.connect(
            path, timeout=3600, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        connection.executescript(
            f"PRAGMA page_size = {page_size}; PRAGMA journal_mode = WAL; PRAGMA synchronous = {synchronous};"
            f"PRAGMA wal_autocheckpoint = {2**24 // page_size}; PRAGMA journal_size_limit = {2**25};"
            "PRAGMA secure_delete = OFF; PRAGMA cache_size = -8000;"
        )
        return connection


class _Connection(sqlite3.Connection):
    """Closes without a ResourceWarning if its store lasts until Python exits."""

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # It could not be opened.
            self.close()


def _owner[T](kind: Callable[..., T], connection: sqlite3.Connection, *arguments: object) -> T:
    """Closes the connection when its store is dropped. Alone, it would hold its files until a garbage collection."""
    store = kind(connection, *arguments)
    # At exit, a daemon thread may still be reading.
    weakref.finalize(store, connection.close).atexit = False
    return store


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
