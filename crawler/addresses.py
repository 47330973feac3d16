"""Name resolution, and the guard that keeps a crawl off private networks."""

import socket
from collections.abc import Collection, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from time import monotonic

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.resolver import AsyncResolver

from crawler.recent import Recent

_DNS_LIFETIME = 300.0
_NAT64 = IPv6Network("64:ff9b::/96")
_IPV4_COMPATIBLE = IPv6Network("::/96")
_LOCAL_NAT64 = IPv6Network("64:ff9b:1::/48")


class PrivateAddress(OSError):
    """The host has no address that the crawl may reach."""


def is_reachable(address: str, allowed: Sequence[IPv4Network | IPv6Network] = ()) -> bool:
    """Whether an address is public, or in a network that the user allowed."""
    ip = ip_address(address.partition("%")[0])
    if any(ip in network for network in allowed):
        return True
    if isinstance(ip, IPv6Address):
        # These forms carry an IPv4 address, which is where the packets end up.
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_reachable(str(inner), allowed)
        if ip.is_site_local or ip in _IPV4_COMPATIBLE or ip in _LOCAL_NAT64:
            return False
    return ip.is_global and not ip.is_multicast


@lru_cache(maxsize=4096)
def _is_literal(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class Addresses(AbstractResolver):
    """The only source of addresses for connections, so an answer cannot change between the check and the use.

    aiohttp does not ask its resolver about IP literals. Callers must therefore call `lookup` before every request.
    """

    def __init__(self, allow_network: Sequence[str], nameservers: Sequence[str]) -> None:
        self.trusted_hosts: Collection[str] = ()
        self._allowed = [ip_network(network, strict=False) for network in allow_network]
        self._nameservers = list(nameservers) or None
        self._resolver: AsyncResolver | None = None
        self._cache: Recent[str, tuple[float, list[str]]] = Recent(20_000)

    async def lookup(self, host: str) -> list[str]:
        """The host's permitted addresses. Raises PrivateAddress if it has only others, and OSError if it has none."""
        cached = self._cache.get(host)
        if cached and cached[0] > monotonic():
            return cached[1]
        found = [host.strip("[]")] if _is_literal(host.strip("[]")) else await self._ask(host)
        permitted = found if host in self.trusted_hosts else [ip for ip in found if is_reachable(ip, self._allowed)]
        if not permitted:
            raise PrivateAddress(host)
        self._cache.put(host, (monotonic() + _DNS_LIFETIME, permitted))
        return permitted

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=ip,
                port=port,
                family=socket.AF_INET6 if ":" in ip else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for ip in await self.lookup(host.rstrip("."))
        ]

    async def close(self) -> None:
        if self._resolver:
            await self._resolver.close()

    async def _ask(self, host: str) -> list[str]:
        # c-ares keeps slow names from queueing behind each other, as they would in getaddrinfo's thread pool.
        self._resolver = self._resolver or AsyncResolver(nameservers=self._nameservers, timeout=3, tries=2)
        return [result["host"] for result in await self._resolver.resolve(host, family=socket.AF_UNSPEC)]
