"""One host, while one node holds it: its tasks, its pace and its health. No input or output happens here."""

import math
from collections import deque
from collections.abc import Callable
from time import monotonic

import msgspec
from msgspec.structs import replace

from frontier import retries, traps
from frontier.policy import Policy
from frontier.rationing import Ration
from frontier.retries import Failure
from frontier.store import Ack, Entry, Grant, Report
from frontier.task import Task, pack, unpack
from frontier.urls import origin_of

UNREACHABLE = "unreachable"
"""Marks URLs whose host failed. They have a row in `fetches/`, and a rerun of the finished crawl tries them again."""

FIRST_BATCH = 2
MAX_BATCH = 8
"""Bounds what a crash makes us fetch again from one host."""
_MAX_BURST = 64
_BURST_SECONDS = 0.05
"""With no delay, a host that answers more than a batch in this time gets that many, or commits would be the work."""
_MAX_BATCH_WITHOUT_REQUESTS = 512
_LONGEST_HELD_WAIT = 10.0
_SOON = 0.1
_SLOW_ANSWER = 1.0
_MOST_EASED = 10


class Outage(msgspec.Struct, omit_defaults=True):
    failures: int = 0
    dead: Failure | None = None


class HostState(msgspec.Struct, omit_defaults=True):
    """What the next holder of a host must know. It is stored with each acknowledgement."""

    crawl_delays: dict[str, float] = {}
    """By origin. The host gets the largest."""
    pages: int = 0
    errors: int = 0
    """Failed requests so far."""
    served: set[str] = set()
    """Origins that have answered well, and so earn more patience."""
    outages: dict[str, Outage] = {}
    """By origin, so that one closed port does not condemn the rest of its host."""
    errands: dict[str, str] = {}
    """By origin, the name under which another host will post its robots.txt."""
    staleness: dict[str, int] = {}


class Lease:
    def __init__(self, grant: Grant, token: str, policy: Policy, valid_until: float) -> None:
        self.host = grant.host
        self.policy = policy
        self.state = msgspec.msgpack.decode(grant.state, type=HostState) if grant.state else HostState()
        self.valid_until = valid_until
        """On this machine's monotonic clock, and never later than the store's deadline."""
        self.last_response = monotonic() - grant.quiet_for
        self.held_until = 0.0
        self.closing = False
        """No further task is to start."""
        self.priority = 0
        """Of the latest task. What the host's robots.txt names inherits it."""
        self.ration = Ration()
        self.is_blocked = False
        """By the operator."""
        self.has_spare_copies = False
        """Whether a URL may be in the queue more than once."""
        self.has_strays = False
        """Whether a URL in the queue may be out of scope."""
        self.on_news: Callable[[], None] = lambda: None
        """Called when the next holder would need to know something, and no acknowledgement is about to say it."""
        self._token = token
        self._waiting: deque[bytes] = deque(grant.tasks)
        self._started: dict[Task, bytes] = {}
        self._finished: list[Ack] = []
        self._reported: list[Ack] = []
        self._slowdown = 0.0
        self._requests = 0
        self._counted_from = monotonic()
        """The last response before those that `_requests` counts."""
        self._drained = False

    @property
    def pause(self) -> float:
        """The least time from one response to the next request."""
        return max(self.policy.delay_for(self.host), self._slowdown, *self.state.crawl_delays.values())

    @property
    def concurrency(self) -> int:
        return self.policy.for_host(self.host).concurrency

    @property
    def is_due_soon(self) -> bool:
        return self._wait(monotonic()) < _SOON

    def take(self) -> Task | None:
        if not self._waiting:
            return None
        stored = self._waiting.popleft()
        task = unpack(stored, self.host)
        self._started[task], self.priority = stored, task.priority
        return task

    def refusal(self, task: Task) -> str | None:
        """Why a task that was queued is not wanted after all."""
        own = self.policy.for_host(self.host)
        if self.is_blocked:
            return "host-blocked"
        if self.ration.only_revisits and not task.memory:
            return "max-pages"
        if own.max_pages is not None and not task.memory and self.state.pages + len(self._started) > own.max_pages:
            return "host-budget"
        if not own.allow_traps and not task.memory and traps.is_cut(task, self.state.staleness):
            return traps.label(self.host)
        return self.policy.refusal(task, self.host)

    def death(self, url: str) -> Failure | None:
        """The failure over which the URL's origin was given up."""
        outage = self.state.outages.get(origin_of(url)) if self.state.outages else None
        return outage.dead if outage else None

    def responded(self) -> None:
        self.last_response = monotonic()
        self._requests += 1

    def hold(self, seconds: float) -> None:
        self.held_until = max(self.held_until, monotonic() + seconds)

    def learn_crawl_delay(self, origin: str, seconds: float) -> None:
        """A delay beyond the longest pause is not waited for: the origin's URLs are refused instead."""
        if 0 < seconds <= retries.LONGEST_PAUSE:
            self.state.crawl_delays[origin] = seconds
            self.on_news()
        else:
            self.state.crawl_delays.pop(origin, None)

    def answered(self, url: str, seconds: float = 0.0) -> None:
        origin = origin_of(url)
        self.state.outages.pop(origin, None)
        if len(self.state.served) < 8:
            self.state.served.add(origin)
        self._slowdown = self._slowdown / 2 if self._slowdown > 0.05 else 0.0
        if seconds > _SLOW_ANSWER:
            self._ease(seconds)

    def finish(self, task: Task, *, page: bool = False) -> None:
        self.state.pages += page
        self._acknowledge(task, page=page)

    def leave_out(self, task: Task, reason: str, *, next_visit: bool = False) -> None:
        """The entry has its visit's key, so a refresh that makes that visit takes it over and no id is used twice."""
        later = replace(task, attempts=0, visit=task.visit + next_visit)
        self._acknowledge(task, left_out=Entry(self.host, later.key, pack(later, self.host), reason))

    def postpone(self, task: Task, seconds: float) -> None:
        """Gives the host back with the task still queued."""
        del self._started[task]
        self.hold(seconds)
        self.closing = True

    def fail(self, task: Task, failure: Failure, url: str) -> bool:
        """Backs off from `url`, where the task failed, and queues a retry. True if the task is over instead."""
        attempts = task.attempts + 1
        self.state.errors += not self.death(url) and retries.url_has_tries_left(failure, 1)
        blames_origin = retries.blames_origin(failure)
        if blames_origin and not self.death(url):
            self._back_off(origin_of(url), failure)
        elif not blames_origin and (failure.status or 0) >= 500:
            self._ease(2 * self.pause)
        if self.death(url) or not retries.url_has_tries_left(failure, attempts):
            # In a continuous crawl, the URL has its next visit coming anyway.
            if blames_origin and not self.policy.revisit:
                # Blocks are counted by host, so that the user knows whom to ask.
                reason = f"{failure.reason} {self.host}" if failure.reason == retries.BLOCKED else UNREACHABLE
                self.leave_out(task, reason, next_visit=True)
            else:
                self.finish(task)
            return True
        self.hold(min(failure.retry_after, retries.LONGEST_PAUSE))
        # The host's own pause spaces the retries of an outage. A bad page waits aside, and the host goes on.
        wait = 0.0 if blames_origin else retries.backoff(attempts, self.pause)
        self._acknowledge(task, retry=pack(replace(task, attempts=attempts), self.host), retry_in=wait)
        return False

    def report(self, *, release: bool) -> Report:
        """Hands over what has finished. Call `renewed` with the store's answer."""
        now = monotonic()
        self._reported, self._finished = self._finished, []
        if release and self._drained:
            # URLs that are found later get a fresh chance.
            self.state.outages.clear()
        want = 0 if release else self._batch(now)
        if self._requests:
            self._requests, self._counted_from = 0, self.last_response
        state = msgspec.msgpack.encode(self.state)
        return Report(self.host, self._token, state, self._reported, want, self._wait(now), now - self.last_response)

    def renewed(self, head: list[bytes], valid_until: float) -> None:
        self.valid_until = valid_until
        begun = {*self._started.values(), *(ack.task for ack in self._finished)}
        self._waiting = deque(stored for stored in head if stored not in begun)
        if not head and not begun:
            self._drained = self.closing = True

    def _wait(self, now: float) -> float:
        return max(0.0, self.held_until - now, self.last_response + self.pause - now)

    def _batch(self, now: float) -> int:
        if self._reported and not self._requests:
            return min(4 * len(self._reported) + self.concurrency, _MAX_BATCH_WITHOUT_REQUESTS)
        if self.pause:
            return max(FIRST_BATCH, min(math.ceil(1 / self.pause), MAX_BATCH)) * self.concurrency
        burst = int(self._requests * _BURST_SECONDS / max(now - self._counted_from, 1e-6))
        return max(MAX_BATCH * self.concurrency, min(burst, _MAX_BURST))

    def _ease(self, seconds: float) -> None:
        """Gives a struggling host a longer pause, in proportion to the delay that the user chose."""
        longest = min(_MOST_EASED * self.policy.delay_for(self.host), _LONGEST_HELD_WAIT)
        self._slowdown = max(self._slowdown, min(seconds, longest))

    def _back_off(self, origin: str, failure: Failure) -> None:
        outage = self.state.outages.setdefault(origin, Outage())
        outage.failures += 1
        if retries.origin_is_dead(failure, outage.failures, origin in self.state.served):
            outage.dead = failure
        else:
            self.hold(max(failure.retry_after, retries.backoff(outage.failures, self.policy.delay_for(self.host))))
            # A host that struggled is eased back to full speed.
            self._slowdown = min(max(1.0, 2 * self._slowdown), _LONGEST_HELD_WAIT)

    def _acknowledge(
        self, task: Task, *, page: bool = False, retry: bytes = b"", retry_in: float = 0, left_out: Entry | None = None
    ) -> None:
        self._finished.append(Ack(self._started.pop(task), page, retry, retry_in, left_out))
        # A long wait is spent in the store, where it takes up none of the node's connections. The URLs of a dead
        # origin need no wait, and only a lease that sees the last of them gives the origin its fresh chance.
        if self._requests and self._wait(monotonic()) > _LONGEST_HELD_WAIT and not self.death(task.url):
            self.closing = True
