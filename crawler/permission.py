"""Gets the robots.txt that governs a URL.

A redirect to another host cannot be followed here, because some other node may hold that host. The request is queued
there as an errand, whose result is posted in the store for this host to collect.
"""

import asyncio
import secrets
import time

import msgspec

from crawler import robots, wishes
from crawler.kinds import Wanted
from crawler.outbox import Outbox
from crawler.requester import Requester
from crawler.robots import File, Robots
from frontier.lease import Lease
from frontier.retries import LONGEST_PAUSE, Failure, blames_origin
from frontier.store import Store
from frontier.task import Task
from frontier.urls import host_of, origin_of, resolve

BOARD = "robots"
ERRAND_LIFETIME = 2 * LONGEST_PAUSE
_MAX_SITEMAPS = 1000
_ANY_FILE = Wanted(first_bytes=robots.MAX_BYTES)

KnownRobots = dict[str, tuple[float, Robots]]
"""By origin, with the monotonic time at which each expires."""


class Permission:
    def __init__(self, lease: Lease, known: KnownRobots, store: Store, outbox: Outbox) -> None:
        self._lease = lease
        self._known = known
        self._store = store
        self._outbox = outbox
        self._asking = asyncio.Lock()
        # The lease under which these were read may have been lost before it could store their delays.
        for origin, (_, rules) in known.items():
            if origin not in lease.state.crawl_delays:
                lease.learn_crawl_delay(origin, rules.crawl_delay)

    async def rules(self, url: str, requester: Requester) -> Robots | Failure | None:
        """None while another host's holder is fetching the file."""
        origin = origin_of(url)
        if rules := self._fresh(origin):
            return rules
        async with self._asking:
            if rules := self._fresh(origin):
                return rules
            found = await self._collect(origin) if self._awaits_errand(origin) else await self._ask(origin, requester)
            return self._learn(origin, found) if isinstance(found, File) else found

    async def learn_reservations(self, url: str, rules: Robots, requester: Requester) -> Failure | None:
        """Asks once for the origin's tdmrep.json. A failure is returned only if it is the whole host's."""
        address = origin_of(url) + wishes.TDM_PATH
        async with self._asking:
            for _ in range(robots.MAX_REDIRECTS):
                if rules.tdm_rules is not None or host_of(address) != self._lease.host or not rules.allows(address):
                    break
                result = await requester.get(address, _ANY_FILE)
                if isinstance(result, Failure):
                    if blames_origin(result):
                        return result
                    break
                if result.location and (target := resolve(result.location, address)):
                    address = target
                else:
                    rules.tdm_rules = wishes.tdm_rules(result.body)
            rules.tdm_rules = rules.tdm_rules or []
        return None

    def signals(self, url: str) -> tuple[str, ...]:
        """What the site's own files say about a URL whose rules are known."""
        known = self._known.get(origin_of(url))
        return known[1].signals(url) if known else ()

    async def run_errand(self, task: Task, requester: Requester) -> None:
        refusal = Failure(robots.UNAVAILABLE) if self._lease.is_blocked else self._lease.death(task.url)
        found = refusal or await self._follow(task.url, task.hops, task.errand, requester)
        if found is not None:
            self._outbox.findings.robots.append((task.errand, msgspec.msgpack.encode(_Posted.of(found))))

    def _fresh(self, origin: str) -> Robots | None:
        expires, rules = self._known.get(origin, (0.0, None))
        return rules if expires > time.monotonic() else None

    def _awaits_errand(self, origin: str) -> bool:
        errand = self._lease.state.errands.get(origin)
        return errand is not None and time.time() - int(errand.partition(" ")[0]) < ERRAND_LIFETIME

    async def _ask(self, origin: str, requester: Requester) -> File | Failure | None:
        errand = f"{int(time.time())} {secrets.token_hex(8)}"
        found = await self._follow(f"{origin}/robots.txt", 0, errand, requester)
        if found is None:
            self._lease.state.errands[origin] = errand
        return found

    async def _collect(self, origin: str) -> File | Failure | None:
        note = await asyncio.to_thread(self._store.note, BOARD, self._lease.state.errands[origin])
        if note is None:
            return None
        del self._lease.state.errands[origin]
        posted = msgspec.msgpack.decode(note, type=_Posted)
        return posted.failure or File(posted.text)

    async def _follow(self, url: str, hops: int, errand: str, requester: Requester) -> File | Failure | None:
        while hops <= robots.MAX_REDIRECTS:
            if host_of(url) != self._lease.host:
                self._outbox.findings.tasks.append(Task(url, hops=hops, errand=errand))
                return None
            result = await requester.get(url, _ANY_FILE)
            target = None if isinstance(result, Failure) or not result.location else resolve(result.location, url)
            if target is None:
                found = robots.interpret(result)
                if hops and isinstance(found, File) and url == f"{origin_of(url)}/robots.txt":
                    self._learn(origin_of(url), found)
                return found
            url, hops = target, hops + 1
        return File("")

    def _learn(self, origin: str, file: File) -> Robots:
        rules = Robots(file.text)
        if len(self._known) >= 16:
            del self._known[next(iter(self._known))]
        self._known[origin] = (time.monotonic() + robots.LIFETIME, rules)
        self._lease.learn_crawl_delay(origin, rules.crawl_delay)
        sitemaps = filter(None, (resolve(url, f"{origin}/") for url in rules.sitemaps[:_MAX_SITEMAPS]))
        like = Task("", 1, f"{origin}/robots.txt", listing=True, priority=self._lease.priority)
        self._outbox.offer(list(sitemaps), like)
        return rules


class _Posted(msgspec.Struct, frozen=True):
    text: str = ""
    failure: Failure | None = None

    @classmethod
    def of(cls, found: File | Failure) -> _Posted:
        return cls(text=found.text) if isinstance(found, File) else cls(failure=found)
