"""Fetches what a page in the browser asks for. The browser has no network of its own."""

import asyncio
from time import monotonic

from crawler import robots
from crawler.account import is_logout
from crawler.addresses import is_reachable
from crawler.identity import Identity
from crawler.kinds import Wanted
from crawler.recent import Recent
from crawler.requester import Network, Requester
from crawler.response import Response
from crawler.robots import Robots
from frontier.retries import Failure
from frontier.urls import host_of, origin_of, resolve

_MAX_PARTS = 300
_AT_ONCE = 6
_SCRIPT_LIFETIME = 600.0
_LARGEST_KEPT_SCRIPT = 2**21
_OURS = frozenset({"host", "cookie", "user-agent", "accept-encoding", "content-length", "connection"})


class Cache:
    """What a node's rendered pages share, so that a site's scripts are not fetched again for each of its pages."""

    def __init__(self) -> None:
        self.rules: Recent[str, tuple[float, Robots]] = Recent(500)
        self.scripts: Recent[tuple[str, str], tuple[float, Response]] = Recent(32)


class Parts:
    """Of one page."""

    def __init__(
        self, url: str, rules: Robots, requester: Requester, identity: Identity, network: Network, cache: Cache
    ) -> None:
        self.failure: Failure | None = None
        """Of a part on the page's own host, where another try might do better."""
        self._host = host_of(url)
        self._requester = requester
        self._identity = identity
        self._network = network
        self._cache = cache
        self._rules: dict[str, Robots | None] = {origin_of(url): rules}
        self._asking = asyncio.Lock()
        self._places = asyncio.Semaphore(_AT_ONCE)
        self._count = 0

    async def get(self, url: str, headers: dict[str, str], body: bytes | None, *, is_static: bool) -> Response | None:
        """None if it is refused or fails. Redirects are followed here, so that each hop is checked."""
        expires, kept = self._cache.scripts.get((self._host, url)) or (0.0, None)
        if is_static and expires > monotonic():
            return kept
        headers = {name.title(): value for name, value in headers.items() if name not in _OURS}
        target = resolve(url)
        for _ in range(robots.MAX_REDIRECTS + 1):
            if target is None or not await self._is_allowed(target):
                break
            result = await self._request(target, Wanted(anything=True), headers, body)
            if isinstance(result, Failure) or result.refused:
                if isinstance(result, Failure) and host_of(target) == self._host:
                    self.failure = result
                break
            if not result.location:
                if is_static and result.status == 200 and len(result.body) <= _LARGEST_KEPT_SCRIPT:
                    self._cache.scripts.put((self._host, url), (monotonic() + _SCRIPT_LIFETIME, result))
                return result
            last, target = target, resolve(result.location, target)
            body = body if result.status in (307, 308) else None
            if target and origin_of(target) != origin_of(last):
                headers.pop("Authorization", None)
        return None

    async def _is_allowed(self, url: str) -> bool:
        if self._identity.mask and host_of(url) == self._host and is_logout(url):
            return False
        if (origin := origin_of(url)) not in self._rules:
            async with self._asking:
                if origin not in self._rules:
                    self._rules[origin] = await self._rules_of(origin)
        rules = self._rules[origin]
        return rules is not None and rules.allows(url)

    async def _rules_of(self, origin: str) -> Robots | None:
        expires, rules = self._cache.rules.get(origin) or (0.0, None)
        if expires > monotonic():
            return rules
        url = f"{origin}/robots.txt"
        for _ in range(robots.MAX_REDIRECTS + 1):
            result = await self._request(url, Wanted(first_bytes=robots.MAX_BYTES), {}, None)
            if isinstance(result, Failure) or not result.location or not (target := resolve(result.location, url)):
                break
            url = target
        if isinstance(found := robots.interpret(result), Failure):
            return None
        rules = Robots(found.text)
        self._cache.rules.put(origin, (monotonic() + robots.LIFETIME, rules))
        return rules

    async def _request(
        self, url: str, wanted: Wanted, headers: dict[str, str], body: bytes | None
    ) -> Response | Failure:
        self._count += 1
        if self._count > _MAX_PARTS:
            return Failure("too-large")
        client, is_own = self._network.client, host_of(url) == self._host
        if (mask := self._identity.mask) and not (is_own and self._identity.may_confide(url)):
            # The page's scripts may have read a secret in the page.
            url, body = mask.hide_text(url), body and mask.hide(body)
            headers = {name: mask.hide_text(value) for name, value in headers.items()}
        if isinstance(address := await client.address(host_of(url)), Failure):
            return address
        if not is_own and not is_reachable(address):
            # That the user may crawl a private host does not let a public page's scripts at it.
            own = await client.address(self._host)
            if isinstance(own, Failure) or is_reachable(own):
                return Failure("private-address")
        async with self._places:
            if is_own:
                return await self._requester.part(url, wanted, headers, body)
            return await client.get(url, headers, wanted, body)
