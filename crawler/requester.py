"""Every request to a host passes through here, which is what keeps the promise of politeness."""

import asyncio
from time import monotonic

import msgspec

from crawler.blocks import is_blocking_error
from crawler.gates import AddressGate, RateGate, sleep_until
from crawler.http import Client, retry_after
from crawler.identity import Identity
from crawler.kinds import Wanted
from crawler.response import Response
from crawler.settings import FetchSettings
from frontier.lease import Lease
from frontier.retries import BLOCKED, Failure

_UNPACED_DELAY = 0.01
"""Below this delay, booking an address's turn would take longer than the turn."""


class Network(msgspec.Struct, frozen=True):
    """What all the requests of a node share."""

    settings: FetchSettings
    client: Client
    address_gate: AddressGate
    rate_gate: RateGate | None


class Requester:
    """One request at a time to a leased host. A host has one of these, unless the user raised its concurrency."""

    def __init__(self, network: Network, lease: Lease, identity: Identity) -> None:
        self.in_flight = False
        self._network = network
        self._lease = lease
        self._identity = identity
        self._last_response = lease.last_response

    async def get(
        self, url: str, wanted: Wanted, conditions: dict[str, str] | None = None, referrer: str = ""
    ) -> Response | Failure:
        """The answer holds no secret, so it is fit to be stored."""
        identity = self._identity
        if identity.mask is None:
            return await self.send(url, wanted, conditions, referrer)
        result = await self.send(identity.address(url, referrer), wanted, conditions, referrer)
        return identity.mask.hide_in(result, url) if isinstance(result, Response) else result

    async def send(
        self, url: str, wanted: Wanted, headers: dict[str, str] | None, referrer: str = "", body: bytes | None = None
    ) -> Response | Failure:
        address = await self._network.client.address(self._lease.host)
        if isinstance(address, Failure):
            return address
        await self._wait_for_turn(address)
        self.in_flight = True
        try:
            return await self._exchange(url, wanted, self._identity.headers(url, referrer) | (headers or {}), body)
        finally:
            self.in_flight = False

    async def part(self, url: str, wanted: Wanted, headers: dict[str, str], body: bytes | None) -> Response | Failure:
        """A part of a rendered page takes no pause, but it too must end within the lease."""
        await self._wait_for_lease()
        return await self._exchange(url, wanted, headers | self._identity.headers(url), body)

    async def _exchange(
        self, url: str, wanted: Wanted, headers: dict[str, str], body: bytes | None
    ) -> Response | Failure:
        try:
            result = await self._network.client.get(url, headers, wanted, body)
        finally:
            self._lease.responded()
            self._last_response = self._lease.last_response
        if isinstance(result, Failure):
            return result
        self._identity.take(result)
        if result.status in (408, 429) or result.status >= 500:
            reason = BLOCKED if is_blocking_error(result) else f"http-{result.status}"
            return Failure(reason, result.status, retry_after(result.headers))
        return result

    async def _wait_for_turn(self, address: str) -> None:
        lease, network = self._lease, self._network
        while True:
            await sleep_until(self._ready_at())
            if lease.policy.delay_for(lease.host) >= _UNPACED_DELAY and lease.concurrency == 1:
                interval = min(lease.policy.delay, lease.policy.delay_for(lease.host)) / lease.policy.hosts_per_address
                await network.address_gate.turn(address, interval)
            if network.rate_gate:
                await network.rate_gate.turn()
            # Nothing may be awaited between these checks and the request.
            if self._lease_covers_request() and self._ready_at() <= monotonic():
                return
            await self._wait_for_lease()

    async def _wait_for_lease(self) -> None:
        while not self._lease_covers_request():  # noqa: ASYNC110 - only during an outage of the store
            await asyncio.sleep(0.1)

    def _ready_at(self) -> float:
        return max(self._last_response + self._lease.pause, self._lease.held_until)

    def _lease_covers_request(self) -> bool:
        return monotonic() + self._network.settings.timeout < self._lease.valid_until
