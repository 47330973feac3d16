"""Connects through the user's proxies.

Every connection is a tunnel to an address that the guard has passed. Given a name, a proxy would look it up again, and
might get a private address.
"""

import logging
import socket
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.client_proto import ResponseHandler
from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from python_socks.async_.asyncio import Proxy
from xxhash import xxh3_64_intdigest

from crawler import heads
from crawler.addresses import Addresses
from crawler.response import NoConnection
from frontier.retries import PROXY

log = logging.getLogger(__name__)

_FIRST_REST = 15.0
_LONGEST_REST = 600.0
_SECOND_OPINIONS = 2


class _Member:
    def __init__(self, url: str) -> None:
        self.url = url
        self.label = urlsplit(url).netloc.rpartition("@")[2]
        self.rests_until = 0.0
        self.next_rest = _FIRST_REST
        self.closed_ports: set[int] = set()

    def rest(self, why: str) -> None:
        if self.rests_until <= monotonic():
            log.warning("The proxy %s %s. It rests for %d seconds.", self.label, why, self.next_rest)
            self.rests_until = monotonic() + self.next_rest
            self.next_rest = min(2 * self.next_rest, _LONGEST_REST)


class Pool:
    def __init__(self, urls: tuple[str, ...], timeout: float) -> None:
        self._members = [_Member(url) for url in urls]
        self._timeout = timeout

    async def tunnel(self, host: str, address: str, port: int) -> socket.socket:
        """Nothing has been asked of the host yet, so trying the next proxy costs it no request."""
        doubted: list[_Member] = []
        reason = PROXY
        for member in self._in_order(host):
            try:
                tunnel: socket.socket = await Proxy.from_url(member.url).connect(address, port, self._timeout)
            except ProxyConnectionError:
                member.rest("cannot be reached. Check its address")
            except (ProxyError, ProxyTimeoutError, OSError) as error:
                code = getattr(error, "error_code", None)
                if code in (401, 407) or "authentication" in str(error).lower():
                    member.rest("refuses our credentials. Check its user name and password")
                    continue
                if code not in (403, 405):
                    reason = "connect"
                elif port not in member.closed_ports:
                    member.closed_ports.add(port)
                    log.warning("The proxy %s refuses a tunnel. Let it CONNECT to port %d.", member.label, port)
                doubted.append(member)
                if len(doubted) > _SECOND_OPINIONS:
                    break
            else:
                # Only another proxy's success shows that the host was not to blame.
                for other in doubted:
                    other.rest("failed where another did not")
                member.rests_until, member.next_rest = 0.0, _FIRST_REST
                return tunnel
        raise NoConnection(reason)

    def _in_order(self, host: str) -> list[_Member]:
        """A host keeps to one proxy on every node, since sites tie a login to an address. Resting ones come last."""
        now = monotonic()
        return sorted(
            self._members,
            key=lambda member: (max(member.rests_until, now), xxh3_64_intdigest(f"{host} {member.url}".encode())),
        )


class Connector(heads.Connector):
    def __init__(self, pool: Pool, addresses: Addresses, **options: Any) -> None:
        super().__init__(**options)
        self._pool = pool
        self._addresses = addresses

    async def _create_connection(
        self,
        req: aiohttp.ClientRequest,
        traces: Any,
        timeout: aiohttp.ClientTimeout,  # noqa: ASYNC109
    ) -> ResponseHandler:
        host, context = (req.url.raw_host or "").rstrip("."), self._get_ssl_context(req)
        addresses = await self._addresses.lookup(f"[{host}]" if ":" in host else host)
        # Few proxies have IPv6.
        tunnel = await self._pool.tunnel(host, min(addresses, key=lambda address: ":" in address), req.port or 80)
        try:
            _, protocol = await self._wrap_existing_connection(
                self._factory, sock=tunnel, ssl=context, server_hostname=context and host, req=req, timeout=timeout
            )
        except BaseException:
            tunnel.close()
            raise
        return protocol
