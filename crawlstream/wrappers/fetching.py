"""Fetches a few pages, one at a time, as a crawl would: by robots.txt, with its pause, and behind its address guard."""

import asyncio
from collections.abc import Mapping, Sequence
from time import monotonic

from crawler import robots
from crawler.addresses import Addresses
from crawler.gates import sleep_until
from crawler.http import Client
from crawler.identity import Identity
from crawler.kinds import Wanted
from crawler.response import Response
from crawlstream import access, seeds
from crawlstream.errors import CrawlstreamError
from crawlstream.settings import Settings, load
from frontier.retries import Failure
from frontier.urls import host_of, origin_of, resolve

_LONGEST_WAIT = 120.0
_MAX_REDIRECTS = 10
_MENDS = {
    "private-address": "it leads to a private address. Allow that with --allow-network CIDR",
    "robots": "the site's robots.txt forbids it",
    "crawl-delay": "the site's robots.txt asks for too long a pause",
}


def fetch_pages(typed: Sequence[str], options: Mapping[str, object]) -> list[Response]:
    return asyncio.run(_fetch_all(seeds.typed(typed)[0], access.prepared(load(options), typed)))


async def _fetch_all(urls: Sequence[str], settings: Settings) -> list[Response]:
    addresses = Addresses(settings.fetch.allow_network, settings.fetch.dns)
    addresses.trusted_hosts = {host_of(url) for url in urls}
    client = Client(settings.fetch, addresses)
    try:
        fetcher = _Fetcher(client, settings)
        return [await fetcher.page(url) for url in urls]
    finally:
        await client.close()


class _Fetcher:
    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._settings = client, settings
        self._robots: dict[str, robots.Robots] = {}
        self._last_response: dict[str, float] = {}
        self._crawl_delays: dict[str, float] = {}

    async def page(self, typed: str) -> Response:
        url, reason = typed, "too many redirects"
        for _ in range(_MAX_REDIRECTS):
            result = await self._refusal(url) or await self._get(url, Wanted())
            if isinstance(result, Response) and result.location and (target := resolve(result.location, url)):
                url = target
            elif isinstance(result, Response) and not result.refused and result.status < 300:
                return result
            else:
                reason = result.reason if isinstance(result, Failure) else result.refused or f"HTTP {result.status}"
                break
        said = _MENDS.get(reason, f"{reason}. Check the URL, or save the page in a browser and give the file")
        raise CrawlstreamError(f"Cannot fetch {typed}: {said}.")

    async def _refusal(self, url: str) -> Failure | None:
        origin, host = origin_of(url), host_of(url)
        if origin not in self._robots:
            if isinstance(found := await self._robots_file(f"{origin}/robots.txt"), Failure):
                return found
            self._robots[origin] = robots.Robots(found.text)
            self._crawl_delays[host] = max(self._crawl_delays.get(host, 0), self._robots[origin].crawl_delay)
        return None if self._robots[origin].allows(url) else Failure("robots")

    async def _robots_file(self, url: str) -> robots.File | Failure:
        for _ in range(robots.MAX_REDIRECTS + 1):
            result = await self._get(url, Wanted(first_bytes=robots.MAX_BYTES))
            if isinstance(result, Failure) or not result.location or not (target := resolve(result.location, url)):
                return robots.interpret(result)
            url = target
        return robots.File("")

    async def _get(self, url: str, wanted: Wanted) -> Response | Failure:
        host = host_of(url)
        if isinstance(address := await self._client.address(host), Failure):
            return address
        if (asked := self._crawl_delays.get(host, 0)) > _LONGEST_WAIT:
            return Failure("crawl-delay")
        if host in self._last_response:
            await sleep_until(self._last_response[host] + max(asked, self._settings.policy.delay_for(host)))
        result = await self._client.get(url, Identity(self._settings.fetch.access.get(host)).headers(url), wanted)
        self._last_response[host] = monotonic()
        if isinstance(result, Response) and (result.status in (408, 429) or result.status >= 500):
            return Failure(f"HTTP {result.status}", result.status)
        return result
