"""Decides which URLs enter the frontier."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from frontier import scope
from frontier.lease import UNREACHABLE
from frontier.policy import Policy, matches
from frontier.retries import SHELL
from frontier.store import Entry, Store
from frontier.task import MAX_PRIORITY, Task, on_occasion, pack, unpack
from frontier.urls import host_of, key_of

OUT_OF_SCOPE = "scope"

_CACHED_SCOPE_KEYS = 100_000
_BATCH = 2000
_PATTERN_STEP = 2
_REQUEUEING_HINTS = range(2, MAX_PRIORITY + 1)
_FETCHED = "fetched"


class Admission:
    def __init__(self, store: Store, policy: Policy) -> None:
        self.policy = policy
        self._store = store
        # Scope only grows, so a key that was in it stays in it.
        self._in_scope: set[str] = set()

    def schedule(self, revisits: Sequence[tuple[Task, float]]) -> int:
        """Queues each task after its number of seconds. The rules are applied when its turn comes."""
        hosted = [(task, host_of(task.url), after) for task, after in revisits]
        return self._store.add([Entry(host, task.key, pack(task, host), after=after) for task, host, after in hosted])

    def add(self, tasks: Sequence[Task]) -> int:
        """Queues the new URLs that the policy wants, and counts the others by reason. Returns how many were queued."""
        return sum(self._store.add(self._judge(tasks[at : at + _BATCH])) for at in range(0, len(tasks), _BATCH))

    def add_reached(self, tasks: Sequence[Task]) -> None:
        """Notes URLs that were fetched as the end of a redirect, so that they are not queued."""
        hosts = [host_of(task.url) for task in tasks]
        self._widen(zip(tasks, hosts, strict=True))
        self._store.add([Entry(host, key_of(task.url), b"") for task, host in zip(tasks, hosts, strict=True)])

    def mark_fetched(self, urls: Sequence[str]) -> None:
        self._store.add([Entry(host_of(url), on_occasion(key_of(url), _FETCHED), b"") for url in urls])

    def reconsider(self, blocked: Container[str], *, rules_changed: bool, retry_unreachable: bool) -> Iterator[int]:
        """Queues URLs that were left out and are now wanted. Yields how many, a batch at each step."""
        verdicts = {UNREACHABLE: retry_unreachable, SHELL: False}
        return self._readmit(lambda entry: entry.host not in blocked and verdicts.get(entry.left_out, rules_changed))

    def readmit_shells(self, can_render: Callable[[str], bool]) -> None:
        """Queues the pages that waited for a browser, on the hosts that now have one."""
        if self._store.counts().left_out.get(SHELL):
            sum(self._readmit(lambda entry: entry.left_out == SHELL and can_render(entry.host)))

    def readmit_in_scope(self) -> Iterator[int]:
        """Queues the URLs that were found before the scope reached them, a batch at each step."""
        if self._store.counts().left_out.get(OUT_OF_SCOPE):
            yield from self._readmit(lambda entry: entry.left_out == OUT_OF_SCOPE)

    def _readmit(self, is_candidate: Callable[[Entry], bool]) -> Iterator[int]:
        for batch in self._store.left_out():
            batch = list(filter(is_candidate, batch))
            verdicts = self._judge([unpack(entry.task, entry.host) for entry in batch])
            wanted = [replace(old, left_out="") for old, new in zip(batch, verdicts, strict=True) if not new.left_out]
            yield self._store.add(wanted, readmit=True)

    def _judge(self, tasks: Sequence[Task]) -> list[Entry]:
        hosted = [(task, host_of(task.url)) for task in tasks]
        self._widen(hosted)
        entries = []
        for (task, host), inside in zip(hosted, self._scoped(hosted), strict=True):
            reason = None if task.errand else self.policy.refusal(task, host) if inside else OUT_OF_SCOPE
            key = task.key
            if self.policy.focus and task.hint >= _REQUEUEING_HINTS.start and not reason:
                # A better link to a queued URL queues it again, further up. `was_fetched` keeps it to one request.
                key = _hinted(key, task.hint)
            entries.append(Entry(host, key, pack(self._ranked(task), host), reason or ""))
        return entries

    def _ranked(self, task: Task) -> Task:
        for patterns, step in ((self.policy.prefer, _PATTERN_STEP), (self.policy.postpone, -_PATTERN_STEP)):
            if patterns and matches(patterns, task.url):
                return replace(task, hint=task.hint + step)
        return task

    def _widen(self, hosted: Iterable[tuple[Task, str]]) -> None:
        """Seeds, and the URLs that they redirect to, make the scope."""
        keys = {
            key
            for task, host in hosted
            if task.depth == 0 and not task.errand
            for key in scope.keys_of_seed(task.url, host, self.policy.scope)
        }
        if len(self._in_scope) > _CACHED_SCOPE_KEYS:
            self._in_scope.clear()
        if keys := keys - self._in_scope:
            self._store.widen(list(keys))
            self._in_scope |= keys

    def _scoped(self, hosted: list[tuple[Task, str]]) -> list[bool]:
        if self.policy.scope == "any":
            return [True] * len(hosted)
        known = self._in_scope
        keys = [scope.keys_of_link(task, host, self.policy.scope) if task.depth else [] for task, host in hosted]
        if unknown := {key for own in keys if known.isdisjoint(own) for key in own}:
            known |= self._store.in_scope(list(unknown))
        return [not own or not known.isdisjoint(own) for own in keys]


def _hinted(key: int, hint: int) -> int:
    return on_occasion(key, f"hint {hint}")


def was_fetched(store: Store, url: str) -> bool:
    """Known only in a crawl that has had a focus, where a URL can be queued more than once."""
    return store.trace(host_of(url), on_occasion(key_of(url), _FETCHED))[0]


def trace(store: Store, url: str) -> tuple[bool, Entry | None]:
    """Whether the URL was seen, and the entry of its next visit if that is left out."""
    host, key, visits = host_of(url), key_of(url), count(1)
    was_seen, entry = store.trace(host, key)
    goes_on = was_seen = was_seen or any(store.trace(host, _hinted(key, hint))[0] for hint in _REQUEUEING_HINTS)
    while goes_on and not entry:
        goes_on, entry = store.trace(host, Task(url, visit=next(visits)).key)
    return was_seen, entry
