"""A crawl's hosts as an operator sees them: how much each has to do, and why it waits."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from crawlstream.diagnosis import counted, duration
from frontier.description import Crawl
from frontier.lease import HostState
from frontier.store import HostRow

_decode = msgspec.msgpack.Decoder(HostState).decode
_FRESH = HostState()


class Host(msgspec.Struct, frozen=True):
    name: str
    queued: int
    pages: int
    delay: float
    errors: int
    state: str
    why: str


def describe(row: HostRow, crawl: Crawl) -> Host:
    state = _state(row)
    delay = _delay(row, crawl)
    return Host(row.name, row.queued, state.pages, delay, state.errors, *_why(row, crawl, delay))


SORT_KEYS: dict[str, Callable[[HostRow, Crawl], Any]] = {
    "name": lambda row, _: row.name,
    "queued": lambda row, _: row.queued,
    "pages": lambda row, _: _state(row).pages,
    "delay": lambda row, crawl: _delay(row, crawl),
    "errors": lambda row, _: _state(row).errors,
}


def select(
    rows: Sequence[HostRow], crawl: Crawl, search: str, sort: str, *, descending: bool, limit: int
) -> tuple[int, list[Host]]:
    """How many hosts have `search` in their name, and the first of them in the order of one of SORT_KEYS."""
    search, key = _spelled(search), SORT_KEYS[sort]
    found = [row for row in rows if search in row.name] if search else rows
    first = (heapq.nlargest if descending else heapq.nsmallest)(limit, found, key=lambda row: key(row, crawl))
    return len(found), [describe(row, crawl) for row in first]


def _spelled(search: str) -> str:
    """Host names are stored in lower case and as Punycode."""
    search = search.strip().lower()
    try:
        return search if search.isascii() else search.encode("idna").decode()
    except UnicodeError:
        return search


def _state(row: HostRow) -> HostState:
    return _decode(row.state) if row.state else _FRESH


def _delay(row: HostRow, crawl: Crawl) -> float:
    return max([crawl.policy.delay_for(row.name), *_state(row).crawl_delays.values()])


def _why(row: HostRow, crawl: Crawl, delay: float) -> tuple[str, str]:
    if row.name in crawl.blocked_hosts:
        return "blocked", "blocked by you"
    if not row.queued:
        return "idle", "nothing queued"
    if crawl.paused or row.name in crawl.paused_hosts:
        return "paused", "the crawl is paused" if crawl.paused else "paused by you"
    state, due = _state(row), f"; next in {duration(row.due_in)}" if row.due_in >= 5 else ""
    if dead := next((outage.dead for outage in state.outages.values() if outage.dead), None):
        return "failing", f"given up ({dead.reason})"
    if failures := sum(outage.failures for outage in state.outages.values()):
        return "failing", f"{counted(failures, 'failure')} in a row{due}"
    if state.errands:
        return "waiting", "its robots.txt is on another host"
    if not row.leased and row.due_in <= 0:
        return "waiting", "due, and waiting for a fetcher"
    pace = "Crawl-delay" if delay > crawl.policy.delay_for(row.name) else "the delay" if delay else "its answers"
    if row.due_in > delay + 1:
        return "waiting", f"slow or in trouble{due}"
    return "active", f"paced by {pace}{due}"
