"""The frontier store in one SQLite file, shared by the processes of one machine."""

import json
import sqlite3
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from frontier.store import HEAD_START, MAX_REMEMBERED_LINKS, ORDINARY_RANK, Counts, Entry, Grant, HostRow, Report

_SCHEMA = """
CREATE TABLE IF NOT EXISTS crawl (one INTEGER PRIMARY KEY CHECK (one = 1), description BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS scope (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS hosts (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, state BLOB NOT NULL DEFAULT x'',
    queued INTEGER NOT NULL DEFAULT 0, due REAL NOT NULL, quiet_at REAL NOT NULL DEFAULT 0,
    node TEXT, token TEXT, deadline REAL, reserved INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS waiting_hosts ON hosts (due) WHERE token IS NULL AND queued > 0;
CREATE INDEX IF NOT EXISTS leased_hosts ON hosts (deadline) WHERE token IS NOT NULL;
CREATE TABLE IF NOT EXISTS seen (host INTEGER, key INTEGER, PRIMARY KEY (host, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS queue (host INTEGER, place INTEGER, task BLOB NOT NULL, PRIMARY KEY (host, place))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS retries (due REAL NOT NULL, host INTEGER NOT NULL, task BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS due_retries ON retries (due);
CREATE TABLE IF NOT EXISTS left_out (host TEXT, key INTEGER, task BLOB NOT NULL, reason TEXT NOT NULL,
    UNIQUE (host, key));
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS addresses (address TEXT PRIMARY KEY, free_at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (board TEXT, name TEXT, note BLOB NOT NULL, expires REAL, PRIMARY KEY (board, name));
"""
_SEEN = "SELECT 1 FROM seen JOIN hosts ON seen.host = hosts.id WHERE name = {} AND key = {}"
_ROWS = 50
_NO_LIMIT = 2**62


class SqliteStore:
    """Implements `frontier.store.Store`. Threads may share it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._lock = threading.RLock()
        self._changes: Counter[str] = Counter()
        connection.executescript(_SCHEMA)

    def describe(self) -> bytes | None:
        rows = self._read("SELECT description FROM crawl")
        return rows[0][0] if rows else None

    def redescribe(self, old: bytes | None, new: bytes) -> bool:
        with self._transaction():
            if self.describe() == old:
                self._db.execute("REPLACE INTO crawl VALUES (1, ?)", (new,))
            return self.describe() == new

    def widen(self, scope_keys: Sequence[str]) -> None:
        with self._transaction():
            added = self._db.executemany("INSERT OR IGNORE INTO scope VALUES (?)", zip(scope_keys))
            self._changes["scope"] += added.rowcount

    def in_scope(self, scope_keys: Sequence[str]) -> set[str]:
        query = "SELECT scope.key FROM json_each(?) AS asked JOIN scope ON scope.key = asked.value"
        return {key for (key,) in self._read(query, json.dumps(list(scope_keys)))}

    def add(self, entries: Sequence[Entry], *, readmit: bool = False) -> int:
        with self._transaction() as now:
            ids: dict[str, int] = {}
            queued: dict[tuple[int, int], list[bytes]] = {}
            added = 0
            remembered = self._counter("remembered")
            unwanted: defaultdict[str, list[Entry]] = defaultdict(list)
            for entry in entries:
                if entry.left_out:
                    unwanted[entry.left_out].append(entry)
                    continue
                if (host := ids.get(entry.host)) is None:
                    host = ids[entry.host] = self._host_id(entry, now)
                new = self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (host, entry.key)).rowcount
                self._changes["seen"] += new
                returned = (new or readmit) and remembered and self._take_back(entry)
                if (new or returned) and entry.task:
                    added += 1
                    if entry.after > 0:
                        self._schedule(host, entry.task, now + entry.after)
                    else:
                        queued.setdefault((host, entry.task[0]), []).append(entry.task)
            for (host, _), tasks in queued.items():
                self._push(host, tasks)
            for reason, own in unwanted.items():
                self._leave_out_unseen(reason, own, MAX_REMEMBERED_LINKS - remembered)
            return added

    def left_out(self) -> Iterator[list[Entry]]:
        query = "SELECT host, key, task, reason FROM left_out WHERE (host, key) > (?, ?) ORDER BY host, key LIMIT 1000"
        after = ("", 0)
        while entries := [Entry(*row) for row in self._read(query, *after)]:
            yield entries
            after = (entries[-1].host, entries[-1].key)

    def lease(self, node: str, token: str, hosts: int, want: int, ttl: float, max_pages: int | None) -> list[Grant]:
        with self._transaction() as now:
            self._end_leases("deadline <= :now", now)
            for host, task in self._read("DELETE FROM retries WHERE due <= ? RETURNING host, task", now):
                self._changes["retrying"] -= 1
                self._push(host, [task])
            budget = self._budget(max_pages)
            grants = []
            for host, name, state, quiet_at in self._read(
                "SELECT id, name, state, quiet_at FROM hosts WHERE token IS NULL AND queued > 0 AND due <= ?"
                " ORDER BY due LIMIT ?",
                now,
                hosts,
            ):
                if budget <= 0:
                    break
                tasks = self._head(host, min(want, budget))
                budget -= len(tasks)
                self._changes["reserved"] += len(tasks)
                self._db.execute(
                    "UPDATE hosts SET node = ?, token = ?, deadline = ?, reserved = ? WHERE id = ?",
                    (node, token, now + ttl, len(tasks), host),
                )
                grants.append(Grant(name, state, tasks, now - quiet_at))
            return grants

    def settle(self, reports: Sequence[Report], ttl: float, max_pages: int | None) -> list[list[bytes] | None]:
        with self._transaction() as now:
            return [self._settle(report, now, ttl, max_pages) for report in reports]

    def evict(self, node: str | None) -> None:
        with self._transaction() as now:
            self._end_leases(":node IS NULL OR node = :node", now, node)

    def hasten(self) -> None:
        with self._transaction():
            self._db.execute("UPDATE retries SET due = 0")

    def book(self, slots: Sequence[tuple[str, float]]) -> list[float]:
        query = (
            "INSERT INTO addresses VALUES (?1, ?2 + ?3) ON CONFLICT DO UPDATE SET free_at = max(free_at, ?2) + ?3"
            " RETURNING free_at - ?3 - ?2"
        )
        with self._transaction() as now:
            return [max(0.0, self._read(query, address, now, interval)[0][0]) for address, interval in slots]

    def counts(self) -> Counts:
        # One statement, so that all figures come from one moment.
        values = dict(
            self._read(
                "SELECT name, value FROM counters"
                " UNION ALL SELECT 'hosts_leased', count(*) FROM hosts WHERE token IS NOT NULL"
                " UNION ALL SELECT 'hosts_due', count(*) FROM hosts WHERE token IS NULL AND queued > 0 AND due <= ?",
                time.time(),
            )
        )
        return Counts.of(values)

    def hosts(self) -> list[HostRow]:
        query = "SELECT name, queued, due - ?, token IS NOT NULL, state FROM hosts"
        return [HostRow(*row) for row in self._read(query, time.time())]

    def trace(self, host: str, key: int) -> tuple[bool, Entry | None]:
        rows = self._read("SELECT host, key, task, reason FROM left_out WHERE host = ? AND key = ?", host, key)
        return bool(self._read(_SEEN.format("?", "?"), host, key)), Entry(*rows[0]) if rows else None

    def tasks(self, host: str) -> Iterator[tuple[bytes, float | None]]:
        own, place = "host = (SELECT id FROM hosts WHERE name = ?)", 0
        query = f"SELECT place, task FROM queue WHERE {own} AND place > ? ORDER BY place LIMIT 5000"
        while rows := self._read(query, host, place):
            yield from ((task, None) for _, task in rows)
            place = rows[-1][0]
        yield from self._read(f"SELECT task, due - ? FROM retries WHERE {own}", time.time(), host)

    def post(self, board: str, name: str, note: bytes, ttl: float | None = None) -> None:
        with self._transaction() as now:
            self._db.execute(
                "REPLACE INTO notes VALUES (?, ?, ?, ?)", (board, name, note, None if ttl is None else now + ttl)
            )
            self._db.execute("DELETE FROM notes WHERE board = ? AND expires <= ?", (board, now))

    def notes(self, board: str) -> dict[str, bytes]:
        query = "SELECT name, note FROM notes WHERE board = ? AND (expires IS NULL OR expires > ?)"
        return dict(self._read(query, board, time.time()))

    def note(self, board: str, name: str) -> bytes | None:
        query = "SELECT note FROM notes WHERE board = ? AND name = ? AND (expires IS NULL OR expires > ?)"
        rows = self._read(query, board, name, time.time())
        return rows[0][0] if rows else None

    @contextmanager
    def _transaction(self) -> Iterator[float]:
        """Yields the time, and writes the changes to counters once at the end."""
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._changes.clear()
            yield time.time()
            self._db.executemany(
                "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2",
                [change for change in self._changes.items() if change[1]],
            )

    def _read(self, query: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, parameters).fetchall()

    def _counter(self, name: str) -> int:
        rows = self._read("SELECT value FROM counters WHERE name = ?", name)
        return rows[0][0] if rows else 0

    def _budget(self, max_pages: int | None) -> int:
        """Pages that are neither spent nor reserved, counting this transaction's changes so far."""
        if max_pages is None:
            return _NO_LIMIT
        return max_pages - sum(self._counter(name) + self._changes[name] for name in ("pages", "reserved"))

    def _host_id(self, entry: Entry, now: float) -> int:
        rows = self._read("SELECT id FROM hosts WHERE name = ?", entry.host)
        if not rows:
            due = now - HEAD_START * max(0, ORDINARY_RANK - entry.task[0]) if entry.task else now
            rows = self._read("INSERT INTO hosts (name, due) VALUES (?, ?) RETURNING id", entry.host, due)
        return int(rows[0][0])

    def _leave_out_unseen(self, reason: str, entries: list[Entry], room: int) -> None:
        """`room` is how many more could be remembered when this transaction began."""
        while entries and (fit := room - self._changes["remembered"]) > 0:
            self._remember(reason, entries[:fit], f"NOT EXISTS ({_SEEN.format('column1', 'column2')})")
            entries = entries[fit:]
        known = f"{_SEEN.format('?1', '?2')} UNION ALL SELECT 1 FROM left_out WHERE host = ?1 AND key = ?2"
        self._changes[f"left:{reason}"] += sum(not self._read(known, entry.host, entry.key) for entry in entries)

    def _remember(self, reason: str, entries: list[Entry], condition: str = "true") -> None:
        last_row = "SELECT coalesce(max(rowid), 0) FROM left_out"
        before = self._read(last_row)[0][0]
        # Many rows to a statement, because each statement has to win the interpreter's lock back from the event loop.
        for at in range(0, len(entries), _ROWS):
            values = [value for entry in entries[at : at + _ROWS] for value in (entry.host, entry.key, entry.task)]
            rows = ", ".join(["(?, ?, ?)"] * (len(values) // 3))
            self._db.execute(
                f"INSERT INTO left_out SELECT *, ? FROM (VALUES {rows}) WHERE {condition} ON CONFLICT DO UPDATE"
                " SET task = excluded.task WHERE substr(excluded.task, 1, 1) < substr(task, 1, 1)",
                (reason, *values),
            )
        new = self._read(last_row)[0][0] - before
        self._changes.update({"remembered": new, f"left:{reason}": new})

    def _take_back(self, entry: Entry) -> bool:
        rows = self._read("DELETE FROM left_out WHERE host = ? AND key = ? RETURNING reason", entry.host, entry.key)
        for (reason,) in rows:
            self._changes.subtract(("remembered", f"left:{reason}"))
        return bool(rows)

    def _push(self, host: int, tasks: list[bytes]) -> None:
        """The tasks have one rank, which is the high bits of their place."""
        first, end = _places(tasks[0])
        query = "SELECT max(place) FROM queue WHERE host = ? AND place BETWEEN ? AND ?"
        last = self._read(query, host, first, end)[0][0] or first
        rows = [(host, last + number, task) for number, task in enumerate(tasks, 1)]
        self._db.executemany("INSERT INTO queue VALUES (?, ?, ?)", rows)
        self._db.execute("UPDATE hosts SET queued = queued + ? WHERE id = ?", (len(tasks), host))
        self._changes[f"rank:{tasks[0][0]}"] += len(tasks)

    def _schedule(self, host: int, task: bytes, due: float) -> None:
        self._db.execute("INSERT INTO retries VALUES (?, ?, ?)", (due, host, task))
        self._changes["retrying"] += 1

    def _head(self, host: int, count: int) -> list[bytes]:
        query = "SELECT task FROM queue WHERE host = ? ORDER BY place LIMIT ?"
        return [task for (task,) in self._read(query, host, max(0, count))]

    def _end_leases(self, condition: str, now: float, node: str | None = None) -> None:
        """The holder may have had a response just before its lease ended, so the host's quiet starts there."""
        where, values = f"WHERE token IS NOT NULL AND ({condition})", {"now": now, "node": node}
        leases, reserved = self._db.execute(f"SELECT count(*), sum(reserved) FROM hosts {where}", values).fetchone()
        if leases:
            self._changes["reserved"] -= reserved
            self._db.execute(
                f"UPDATE hosts SET token = NULL, reserved = 0, quiet_at = min(deadline, :now) {where}", values
            )

    def _settle(self, report: Report, now: float, ttl: float, max_pages: int | None) -> list[bytes] | None:
        rows = self._read("SELECT id, reserved FROM hosts WHERE name = ? AND token = ?", report.host, report.token)
        if not rows:
            return None
        host, reserved = rows[0]
        self._changes["reserved"] -= reserved
        taken = 0
        for ack in report.acks:
            if not self._db.execute(
                "DELETE FROM queue WHERE host = ?1 AND place = (SELECT place FROM queue"
                " WHERE host = ?1 AND task = ?2 AND place BETWEEN ?3 AND ?4 ORDER BY place LIMIT 1)",
                (host, ack.task, *_places(ack.task)),
            ).rowcount:
                continue
            taken += 1
            self._changes[f"rank:{ack.task[0]}"] -= 1
            self._changes["pages"] += ack.page
            if ack.left_out:
                self._remember(ack.left_out.left_out, [ack.left_out])
            if ack.retry and ack.retry_in > 0:
                self._schedule(host, ack.retry, now + ack.retry_in)
            elif ack.retry:
                self._push(host, [ack.retry])
        tasks = self._head(host, min(report.want, self._budget(max_pages)))
        self._changes["reserved"] += len(tasks)
        self._db.execute(
            "UPDATE hosts SET state = ?, queued = queued - ?, due = ?, quiet_at = ?, token = ?, deadline = ?,"
            " reserved = ? WHERE id = ?",
            (
                report.state,
                taken,
                now + report.wait,
                now - report.quiet_for,
                report.token if report.want else None,
                now + ttl,
                len(tasks),
                host,
            ),
        )
        return tasks if report.want else None


def _places(task: bytes) -> tuple[int, int]:
    return task[0] << 48, ((task[0] + 1) << 48) - 1
