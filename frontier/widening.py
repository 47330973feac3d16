"""Lets in the URLs that were found before a seed, or a seed's redirect, brought them into scope.

The scope only grows, so its size says whether that is still to do, whoever crashes and whenever.
"""

from collections.abc import Iterator
from time import monotonic

from msgspec.structs import replace

from frontier import description
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.store import Counts, Store

_STEP_SECONDS = 0.05
_LEAST_REST = 2.0
_REST_PER_SECOND_OF_WORK = 10


def is_pending(crawl: Crawl, counts: Counts) -> bool:
    return counts.scope > crawl.scope_reviewed


def review(store: Store, admission: Admission, size: int) -> Iterator[int]:
    """Works while it is iterated. Nobody may still be judging links by a scope smaller than `size`."""

    def reviewed(crawl: Crawl | None) -> Crawl:
        crawl = crawl or description.load(store)
        return replace(crawl, scope_reviewed=max(size, crawl.scope_reviewed))

    yield from admission.readmit_in_scope()
    description.update(store, reviewed)


class Reviewer:
    """A fetcher's part. A million URLs may have been left out, so it works in steps, between renewals of leases."""

    def __init__(self, store: Store, admission: Admission) -> None:
        self._store = store
        self._admission = admission
        self._steps: Iterator[int] | None = None
        self._size = 0
        self._rest_until = monotonic() + _LEAST_REST
        self._worked = 0.0

    def plan(self, crawl: Crawl, counts: Counts, *, is_leader: bool) -> None:
        if self._steps or not is_pending(crawl, counts):
            return
        if not counts.hosts_leased:
            self._steps = review(self._store, self._admission, counts.scope)
        elif is_leader and counts.scope > self._size and monotonic() > self._rest_until:
            # A busy crawl may never fall quiet. A holder may yet store a link judged earlier, so this is not recorded.
            self._steps, self._size = self._admission.readmit_in_scope(), counts.scope

    def step(self) -> None:
        started = monotonic()
        while self._steps and monotonic() < started + _STEP_SECONDS:
            if next(self._steps, None) is None:
                self._rest_until = monotonic() + max(_LEAST_REST, _REST_PER_SECOND_OF_WORK * self._worked)
                self._steps, self._worked = None, 0.0
        if self._steps:
            self._worked += monotonic() - started
