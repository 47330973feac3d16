"""What a frontier store offers: a few atomic batch operations that hold no policy.

Every operation is safe to repeat, because a reply can be lost. Times are durations on the store's clock.

A host has a queue of tasks. A task is opaque bytes but for the first, its rank: lower ranks go first, and equal ranks
in the order added. A lease shows the head of the queue and takes nothing off it; only an acknowledgement does. So a
lease that expires has nothing to give back but its share of the page budget.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import msgspec

RANKS = 10
ORDINARY_RANK = 5
HEAD_START = 3600.0
"""For each rank by which a new host's first task is better than ordinary, the host counts as due this much earlier."""

MAX_REMEMBERED_LINKS = 1_000_000
"""Links that were left out are kept up to this many. Beyond it they are only counted, each time they are met."""


class Entry(msgspec.Struct, frozen=True, array_like=True):
    host: str
    key: int
    task: bytes
    """Empty to mark the key as seen and queue nothing."""
    left_out: str = ""
    """The reason, if the URL is to be remembered and counted instead of queued."""
    after: float = 0.0
    """Seconds until the task joins its queue."""


class Ack(msgspec.Struct, frozen=True, array_like=True):
    """Takes a task off its queue. Nothing else in it applies unless the task was there."""

    task: bytes
    page: bool = False
    """Spends one page of the budget."""
    retry: bytes = b""
    """A task to put at the end of the queue, `retry_in` seconds from now."""
    retry_in: float = 0.0
    left_out: Entry | None = None


class Report(msgspec.Struct, frozen=True, array_like=True):
    host: str
    token: str
    state: bytes
    acks: list[Ack]
    want: int
    """How many tasks to show next. 0 gives the host back."""
    wait: float
    """Nobody else may lease the host for this long."""
    quiet_for: float
    """Time since the host's last response."""


class Grant(msgspec.Struct, frozen=True, array_like=True):
    host: str
    state: bytes
    tasks: list[bytes]
    quiet_for: float
    """No response from the host can be more recent than this."""


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    seen: int = 0
    queued: int = 0
    """Includes the tasks under lease."""
    queued_by_rank: dict[int, int] = {}
    retrying: int = 0
    """Tasks that will join a queue later: retries and revisits."""
    pages: int = 0
    hosts_leased: int = 0
    hosts_due: int = 0
    scope: int = 0
    """Keys in the scope."""
    left_out: dict[str, int] = {}

    @classmethod
    def of(cls, counters: Mapping[str, int]) -> Counts:
        """From a store's counters, which are named as these fields are, or `rank:N` or `left:REASON`."""
        ranks = {int(name[5:]): count for name, count in counters.items() if count and name.startswith("rank:")}
        left_out = {name[5:]: count for name, count in counters.items() if count and name.startswith("left:")}
        plain: dict[str, Any] = {name: counters[name] for name in cls.__struct_fields__ if name in counters}
        return cls(queued=sum(ranks.values()), queued_by_rank=ranks, left_out=left_out, **plain)


class HostRow(msgspec.Struct, frozen=True, gc=False):
    name: str
    queued: int
    due_in: float
    leased: bool
    state: bytes


class Store(Protocol):
    def describe(self) -> bytes | None:
        """The crawl's description, or None if there is no such crawl."""

    def redescribe(self, old: bytes | None, new: bytes) -> bool:
        """Replaces the description if it is still `old`. True if it is now `new`."""

    def widen(self, scope_keys: Sequence[str]) -> None: ...

    def in_scope(self, scope_keys: Sequence[str]) -> set[str]: ...

    def add(self, entries: Sequence[Entry], *, readmit: bool = False) -> int:
        """Queues the entries whose keys are new, and returns how many. With `readmit`, also those left out.

        A key that is left out again keeps its first reason, and the task with the lower rank.
        """

    def left_out(self) -> Iterator[list[Entry]]:
        """All remembered entries, in batches. The caller may readmit them as it goes."""

    def lease(self, node: str, token: str, hosts: int, want: int, ttl: float, max_pages: int | None) -> list[Grant]:
        """Ends expired leases, queues due retries, and leases up to `hosts` due hosts, longest waiting first.

        Each grant shows up to `want` tasks, and reserves that many pages of the budget.
        """

    def settle(self, reports: Sequence[Report], ttl: float, max_pages: int | None) -> list[list[bytes] | None]:
        """Applies each report, and renews or ends its lease. Returns the head of each queue, within the budget.

        None means that the lease has ended. A report whose token is stale changes nothing.
        """

    def evict(self, node: str | None) -> None:
        """Ends the leases of a node that is known to be dead, or of all nodes."""

    def hasten(self) -> None:
        """Makes every later task due now."""

    def book(self, slots: Sequence[tuple[str, float]]) -> list[float]:
        """For each (address, interval), takes the address's next free turn. Returns the time until each turn."""

    def counts(self) -> Counts: ...

    def hosts(self) -> list[HostRow]:
        """Every host that has had a task. For operators: its cost grows with the crawl."""

    def trace(self, host: str, key: int) -> tuple[bool, Entry | None]:
        """Whether the key was seen, and its entry if it is remembered as left out."""

    def tasks(self, host: str) -> Iterator[tuple[bytes, float | None]]:
        """A host's queue in order, with None; then its later tasks, with the seconds until each is due."""

    def post(self, board: str, name: str, note: bytes, ttl: float | None = None) -> None:
        """Pins a note for other processes to read. A `ttl` of 0 takes it down."""

    def notes(self, board: str) -> dict[str, bytes]: ...

    def note(self, board: str, name: str) -> bytes | None: ...
