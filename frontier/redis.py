"""The frontier store on Redis. The operations themselves are in store.lua."""

import struct
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import redis
from xxhash import xxh32_intdigest

from frontier import store
from frontier.store import RANKS, Counts, Entry, Grant, HostRow, Report

_ROW = struct.Struct(">ddddHB")
"""A host's queued, due, quiet_at, reserved and ranks, then the length of its token. The token and state follow."""
_CONSTANTS = ("RANKS", "ORDINARY_RANK", "HEAD_START", "MAX_REMEMBERED_LINKS")
_PAGE = 5000


class RedisStore:
    """Implements `frontier.store.Store`. The client speaks RESP2 and does not decode. All keys start with `prefix`."""

    def __init__(self, client: redis.Redis, prefix: str) -> None:
        self._client: Any = client
        self._prefix = prefix
        constants = "".join(f"local {name} = {getattr(store, name)} " for name in _CONSTANTS)
        source = files(__package__).joinpath("store.lua").read_text()
        self._script = client.register_script(f"{constants} local ROW = '{_ROW.format}c0' {source}")

    def describe(self) -> bytes | None:
        found: bytes | None = self._client.get(f"{self._prefix}crawl")
        return found

    def redescribe(self, old: bytes | None, new: bytes) -> bool:
        return bool(self._run("redescribe", old or b"", new))

    def widen(self, scope_keys: Sequence[str]) -> None:
        if scope_keys:
            self._client.sadd(f"{self._prefix}scope", *scope_keys)

    def in_scope(self, scope_keys: Sequence[str]) -> set[str]:
        found = self._client.smismember(f"{self._prefix}scope", scope_keys) if scope_keys else []
        return {key for key, inside in zip(scope_keys, found, strict=True) if inside}

    def add(self, entries: Sequence[Entry], *, readmit: bool = False) -> int:
        arguments: list[object] = []
        for entry in entries:
            host, key = entry.host, entry.key
            arguments += (host, key, _path(host, key), entry.task, entry.left_out, entry.after or b"0")
        return int(self._run("add", int(readmit), *arguments))

    def left_out(self) -> Iterator[list[Entry]]:
        for fields in self._scan("left"):
            yield [_left_entry(field, value) for field, value in fields.items()]

    def lease(self, node: str, token: str, hosts: int, want: int, ttl: float, max_pages: int | None) -> list[Grant]:
        grants = self._run("lease", node, token, hosts, want, ttl, max_pages or "")
        return [Grant(host.decode(), state, tasks, float(quiet_for)) for host, state, tasks, quiet_for in grants]

    def settle(self, reports: Sequence[Report], ttl: float, max_pages: int | None) -> list[list[bytes] | None]:
        arguments: list[object] = []
        for report in reports:
            arguments += (report.host, report.token, report.state, report.want, report.wait, report.quiet_for)
            arguments.append(len(report.acks))
            for ack in report.acks:
                arguments += (ack.task, int(ack.page), ack.retry, ack.retry_in)
                arguments += (left.left_out, left.key, left.task) if (left := ack.left_out) else (b"", b"", b"")
        return list(self._run("settle", ttl, max_pages or "", *arguments))

    def evict(self, node: str | None) -> None:
        self._run("evict", node or "")

    def hasten(self) -> None:
        self._client.zunionstore(f"{self._prefix}retries", {f"{self._prefix}retries": 0})

    def book(self, slots: Sequence[tuple[str, float]]) -> list[float]:
        return [float(wait) for wait in self._run("book", *(part for slot in slots for part in slot))]

    def counts(self) -> Counts:
        flat, leased, due, scope = self._run("counts")
        counters = {name: int(value) for name, value in _pairs(flat).items()}
        return Counts.of(counters | {"hosts_leased": leased, "hosts_due": due, "scope": scope})

    def hosts(self) -> list[HostRow]:
        now, rows = self._now(), {}
        for fields in self._scan("hosts"):
            for name, row in fields.items():
                queued, due, _, _, _, token = _ROW.unpack_from(row)
                rows[name] = HostRow(name.decode(), int(queued), due - now, token > 0, row[_ROW.size + token :])
        return list(rows.values())

    def trace(self, host: str, key: int) -> tuple[bool, Entry | None]:
        field = f"{key} {host}".encode()
        value = self._client.hget(f"{self._prefix}left", field)
        return bool(self._run("seen", _path(host, key), key)), _left_entry(field, value) if value else None

    def tasks(self, host: str) -> Iterator[tuple[bytes, float | None]]:
        for rank in range(RANKS):
            start = 0
            while tasks := self._client.lrange(f"{self._prefix}q{rank}:{host}", start, start + _PAGE - 1):
                yield from ((task, None) for task in tasks)
                start += _PAGE
        now, pattern = self._now(), host.replace("[", r"\[").replace("*", r"\*") + " *"
        for member, due in self._client.zscan_iter(f"{self._prefix}retries", pattern, _PAGE):
            yield member.partition(b" ")[2], due - now

    def post(self, board: str, name: str, note: bytes, ttl: float | None = None) -> None:
        self._run("post", board, name, note, "" if ttl is None else ttl)

    def notes(self, board: str) -> dict[str, bytes]:
        return _pairs(self._run("notes", board))

    def note(self, board: str, name: str) -> bytes | None:
        found: bytes | None = self._run("note", board, name)
        return found

    def _run(self, *arguments: Any) -> Any:
        return self._script(args=(self._prefix, *arguments))

    def _now(self) -> float:
        seconds, microseconds = self._client.time()
        return float(seconds + microseconds / 1e6)

    def _scan(self, name: str) -> Iterator[dict[bytes, bytes]]:
        cursor = None
        while cursor != 0:
            cursor, fields = self._client.hscan(self._prefix + name, cursor or 0, count=_PAGE)
            yield fields


def _path(host: str, key: int) -> bytes:
    """Chooses the key's set. The host is mixed in, so keys need to be distinct only within a host."""
    return b"%08x" % (xxh32_intdigest(host.encode()) ^ (key & 0xFFFFFFFF))


def _pairs(flat: list[bytes]) -> dict[str, bytes]:
    return {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}


def _left_entry(field: bytes, value: bytes) -> Entry:
    (key, _, host), (reason, _, task) = field.partition(b" "), value.partition(b"\n")
    return Entry(host.decode(), int(key), task, reason.decode())
