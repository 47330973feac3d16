"""A fetcher node: leases hosts, and makes what they yield durable in the order that survives a crash."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

import msgspec

from crawler import permission
from crawler.addresses import Addresses
from crawler.gates import AddressGate, RateGate
from crawler.host import Host
from crawler.http import Client
from crawler.outbox import Findings, Outbox
from crawler.recent import Recent
from crawler.requester import Network
from crawler.settings import FetchSettings
from crawler.visit import Site, Workplace
from frontier import description
from frontier.admission import Admission
from frontier.lease import FIRST_BATCH, Lease
from frontier.rationing import Rationer
from frontier.sharing import FETCHERS, fair_share
from frontier.store import Counts, Grant, Report, Store
from frontier.widening import Reviewer
from stream.log import LogWriter
from stream.records import Fetched

_ROUND = 0.05
_SURVEY = 0.5
_PRESENCE = 3.0
_DRAIN = 2.0
_PAUSED_HOST_CHECK = 2.0
_OFFER_LIFETIME = 60.0


class Node:
    def __init__(
        self,
        name: str,
        settings: FetchSettings,
        store: Store,
        log: LogWriter,
        meter: defaultdict[str, float] | None = None,
        pages_processed: Callable[[], int] = int,
    ) -> None:
        self._meter = defaultdict(float) if meter is None else meter
        self._pages_processed = pages_processed
        self._name = name
        self._settings = settings
        self._store = store
        self._log = log
        self._crawl = description.load(store)
        self._admission = Admission(store, self._crawl.policy)
        self._reviewer = Reviewer(store, self._admission)
        self._outbox = Outbox()
        self._addresses = Addresses(settings.allow_network, settings.dns)
        self._addresses.trusted_hosts = self._crawl.trusted_hosts
        self._sites: Recent[str, Site] = Recent(settings.connections * 2)
        self._hosts: dict[str, Host] = {}
        self._to_report: set[Host] = set()
        self._wake = asyncio.Event()
        self._share = 0
        self._rationer = Rationer()
        # A request starts only if it must end within the lease, so the margin is the time there is to renew.
        self._margin = max(3.0, settings.timeout / 2)
        self._ttl = settings.timeout + self._margin
        self._next_survey = self._next_lease = self._offers_expire = 0.0

    async def run(self, should_stop: Callable[[], bool]) -> None:
        """Fetches until `should_stop`, then makes everything that has finished durable and gives the hosts back."""
        settings = self._settings
        rate_gate = RateGate(settings.max_rate) if settings.max_rate else None
        network = Network(settings, Client(settings, self._addresses), AddressGate(self._store), rate_gate)
        renderer = None
        if settings.renders:
            from crawler.rendering import Renderer

            renderer = Renderer(network)
        workplace = Workplace(self._crawl.name, network, self._store, self._outbox, Recent(5000), renderer)
        booking = asyncio.create_task(network.address_gate.run())
        try:
            while not should_stop():
                if booking.done():
                    booking.result()
                if monotonic() >= self._next_survey:
                    await self._survey()
                await self._round(workplace)
            self._share, abort_at = 0, monotonic() + _DRAIN
            while self._hosts:
                for host in self._hosts.values():
                    host.close(abort=monotonic() > abort_at)
                await self._round(workplace)
            await asyncio.to_thread(self._store.post, FETCHERS, self._name, b"", 0)
        finally:
            booking.cancel()
            for host in self._hosts.values():
                host.close(abort=True)
            if renderer:
                await renderer.close()
            await network.client.close()

    def _notify(self, host: Host, urgent: bool) -> None:
        self._to_report.add(host)
        if urgent:
            self._wake.set()

    async def _round(self, workplace: Workplace) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROUND):
                await self._wake.wait()
        self._wake.clear()
        # Findings and reports are taken at one moment, so no acknowledgement runs ahead of its page or links.
        hosts = [host for host in self._to_report if self._hosts.get(host.lease.host) is host]
        self._to_report.clear()
        reports = [host.lease.report(release=host.finished) for host in hosts]
        findings = self._outbox.drain()
        self._measure(findings.records)
        started, token = monotonic(), secrets.token_hex(8)
        room = self._share - len(self._hosts) + sum(not report.want for report in reports)
        if started < self._next_lease and all(report.want for report in reports):
            room = 0
        elif room > 0:
            self._next_lease = started + _ROUND / 2
        heads, grants = await asyncio.to_thread(self._exchange, findings, reports, token, room)
        for host, head in zip(hosts, heads, strict=True):
            if head is None:
                host.close(abort=True)
                del self._hosts[host.lease.host]
            else:
                self._brief(host.lease)
                host.renew(head, started + self._ttl)
        for grant in grants:
            self._start(workplace, Lease(grant, token, self._crawl.policy, started + self._ttl))

    def _exchange(
        self, findings: Findings, reports: list[Report], token: str, room: int
    ) -> tuple[list[list[bytes] | None], list[Grant]]:
        """The order of effects. A crash between any two steps only repeats the earlier ones, which is harmless."""
        store = self._store
        if findings.records:
            self._log.append(findings.records)
        if findings.reached:
            self._admission.add_reached(findings.reached)
        self._admission.add(findings.tasks)
        if self._crawl.focused:
            self._admission.mark_fetched([record.url for record in findings.records])
        for errand, note in findings.robots:
            store.post(permission.BOARD, errand, note, permission.ERRAND_LIFETIME)
        self._reviewer.step()
        if self._rationer.needs_constant_care:
            self._ration()
        max_pages = self._rationer.ration.max_pages
        heads = store.settle(reports, self._ttl, max_pages) if reports else []
        return heads, store.lease(self._name, token, room, FIRST_BATCH, self._ttl, max_pages) if room > 0 else []

    def _ration(self) -> Counts:
        crawl, counts = self._crawl, self._store.counts()
        self._rationer.update(crawl, counts, self._pages_processed() if crawl.policy.focus else 0, monotonic())
        return counts

    def _measure(self, records: list[Fetched]) -> None:
        meter = self._meter
        meter["hosts"], meter["capacity"] = len(self._hosts), self._settings.connections
        for record in records:
            meter["urls"] += 1
            meter["responses"] += record.seconds is not None
            meter["response_seconds"] += record.seconds or 0.0
            meter["bytes"] += record.size or 0

    def _start(self, workplace: Workplace, lease: Lease) -> None:
        if expired := self._hosts.get(lease.host):
            expired.close(abort=True)
        site = self._sites.get(lease.host) or Site.of(lease.host, self._settings.access.get(lease.host))
        self._sites.put(lease.host, site)
        self._brief(lease)
        if lease.host in self._crawl.paused_hosts:
            lease.hold(_PAUSED_HOST_CHECK)
            lease.closing = True
        self._hosts[lease.host] = Host(workplace, lease, site, self._notify)

    async def _survey(self) -> None:
        """Picks up changes of policy, renews quiet leases, and gives up hosts beyond this node's share."""
        before = self._crawl
        self._share = await asyncio.to_thread(self._look_around)
        crawl, now = self._crawl, monotonic()
        self._next_survey = now + _SURVEY
        if crawl != before or now > self._offers_expire:
            # A link that was out of scope may be in it by now.
            self._outbox.forget_offers()
            self._offers_expire = now + _OFFER_LIFETIME
        self._admission.policy = crawl.policy
        self._addresses.trusted_hosts = crawl.trusted_hosts
        excess = sum(not host.lease.closing for host in self._hosts.values()) - self._share - self._share // 16
        for host in reversed(self._hosts.values()):
            self._brief(host.lease)
            if (excess > 0 or host.lease.host in crawl.paused_hosts) and not host.lease.closing:
                excess -= 1
                host.close()
            if host.lease.valid_until - now < self._ttl - self._margin / 3:
                self._to_report.add(host)

    def _brief(self, lease: Lease) -> None:
        lease.policy, lease.ration = self._crawl.policy, self._rationer.ration
        lease.is_blocked = lease.host in self._crawl.blocked_hosts
        lease.has_spare_copies = self._crawl.focused
        lease.has_strays = self._crawl.narrowed

    def _look_around(self) -> int:
        """Returns how many hosts this node may hold."""
        store, capacity = self._store, self._settings.connections
        self._crawl = description.load(store)
        counts = self._ration()
        store.post(FETCHERS, self._name, msgspec.json.encode(capacity), _PRESENCE)
        others = {name: int(note) for name, note in store.notes(FETCHERS).items() if name != self._name}
        self._reviewer.plan(self._crawl, counts, is_leader=all(self._name < name for name in others))
        self._meter["held_back"] = held_back = self._log.backlog().size > self._settings.max_backlog_mb * 2**20
        if held_back or self._crawl.paused:
            return 0
        return fair_share(counts.hosts_due + counts.hosts_leased, capacity, list(others.values()))
