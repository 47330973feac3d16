"""One HTTP request, bounded in time and size. It follows no redirect and retries nothing: both must wait their turn."""

import asyncio
import re
import ssl
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import Any
from urllib.parse import quote_from_bytes

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from crawler import blocks, codings, heads, listings
from crawler.addresses import Addresses, PrivateAddress
from crawler.kinds import Wanted
from crawler.response import NoConnection, Response
from crawler.settings import FetchSettings
from frontier.retries import DISCONNECTED, Failure
from stream.decode import Drop, media_type

_CONNECT_TIMEOUT = 10.0
_GLANCE_SECONDS = 2.0
_SMALL_BODY = 16 * 1024
"""An unwanted body up to this size costs less to read than a new connection would."""
_FREE_BYTES = 128 * 2**20
_LARGE_BODIES = {2**20: 8, 2**24: 2}
"""While unfinished bodies hold more than _FREE_BYTES, how many may go on past each size. It bounds their memory."""
_ASCII = bytes(range(32, 127))
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?")


def header_map(pairs: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in pairs:
        name = raw_name.decode("latin-1").lower()
        # Browsers request a redirect's raw bytes, whatever their encoding.
        value = quote_from_bytes(raw_value, _ASCII) if name == "location" else raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


def retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "").partition("\n")[0].strip()
    if _SECONDS.fullmatch(value):
        return float(value)
    if (until := _http_date(value)) is None:
        return 0.0
    # The server's own Date is the clock that it meant.
    return max(0.0, (until - (_http_date(headers.get("date", "")) or datetime.now(UTC))).total_seconds())


def _http_date(value: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(value)
    except ValueError, OverflowError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Client:
    def __init__(self, settings: FetchSettings, addresses: Addresses) -> None:
        self._settings = settings
        self._addresses = addresses
        self._held_bytes = 0
        self._large_bodies = [(size, asyncio.Semaphore(count)) for size, count in _LARGE_BODIES.items()]
        self._session = aiohttp.ClientSession(
            # No limit here: a node leases only the hosts it has room for, so no request waits for the pool.
            connector=_connector(
                settings, addresses, limit=0, resolver=addresses, use_dns_cache=False, keepalive_timeout=12, ssl=_tls()
            ),
            headers={
                "User-Agent": settings.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": codings.ACCEPTED,
            },
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=heads.MAX_HEAD_BYTES,
            max_field_size=heads.MAX_HEAD_BYTES,
            max_headers=heads.MAX_HEADERS,
        )
        # aiohttp would repeat a dropped GET at once, inside the host's pause. It has no public switch for this.
        self._session._retry_connection = False

    async def close(self) -> None:
        await self._session.close()
        await self._addresses.close()

    async def address(self, host: str) -> str | Failure:
        """The host's address, for pacing. This is also the guard's check, and must come before `get`."""
        try:
            return min(await self._addresses.lookup(host))
        except PrivateAddress:
            return Failure("private-address")
        except OSError, ValueError:
            return Failure("dns")

    async def get(
        self, url: str, headers: Mapping[str, str], wanted: Wanted, data: bytes | None = None
    ) -> Response | Failure:
        """With `data`, the request is a POST."""
        started, method = monotonic(), "GET" if data is None else "POST"
        try:
            async with (
                asyncio.timeout(self._settings.timeout),
                self._session.request(
                    method, URL(url, encoded=True), headers=headers, data=data, allow_redirects=False
                ) as reply,
            ):
                received = header_map(reply.raw_headers)
                body, refused = await self._content(reply, received, wanted)
        except NoConnection as error:
            return Failure(str(error))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return Failure(_reason(error))
        if refused == "truncated":
            return Failure(refused, reply.status)
        return Response(url, reply.status, received, body, monotonic() - started, refused)

    async def _content(
        self, reply: aiohttp.ClientResponse, headers: dict[str, str], wanted: Wanted
    ) -> tuple[bytes, str | None]:
        declared, coding = headers.get("content-length", ""), headers.get("content-encoding", "")
        length = int(declared) if declared.isdecimal() and len(declared) < 19 else None
        content_type = headers.get("content-type", "").rpartition("\n")[2]
        if not 200 <= reply.status < 300:
            return await self._start_of_error(reply, length, coding), None
        if not wanted.by_type(content_type):
            if length is not None and length <= _SMALL_BODY:
                await self._glance(reply, _SMALL_BODY)
            return b"", "unsupported-type"
        if size := wanted.first_bytes:
            raw, ended = await self._read(reply, size)
            if len(raw) > size or len(start := codings.start_of(raw, coding, size)) >= size:
                return codings.start_of(raw, coding, size), None
            return (start, None) if ended and not coding else codings.content_of(raw, coding, size, ended=ended)
        limit = self._settings.max_bytes
        if wanted.listing and media_type(content_type) != "text/html":
            limit = listings.MAX_BYTES
        if length is not None and length > limit:
            return b"", "too-large"
        try:
            raw, ended = await self._read(
                reply, limit, lambda raw: wanted.by_start(codings.start_of(raw, coding, _SMALL_BODY), content_type)
            )
        except Drop as drop:
            return b"", drop.reason
        return codings.content_of(raw, coding, limit, ended=ended)

    async def _start_of_error(self, reply: aiohttp.ClientResponse, length: int | None, coding: str) -> bytes:
        if reply.status in blocks.STATUSES:
            return codings.start_of(await self._glance(reply, blocks.MAX_BYTES), coding, blocks.MAX_BYTES)
        if length is not None and length <= _SMALL_BODY:
            await self._glance(reply, _SMALL_BODY)
        return b""

    async def _glance(self, reply: aiohttp.ClientResponse, limit: int) -> bytes:
        """Reads a body that the outcome does not depend on, unless it is slow to come."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_GLANCE_SECONDS, self._settings.timeout / 2)):
                return (await self._read(reply, limit))[0]
        return b""

    async def _read(
        self, reply: aiohttp.ClientResponse, limit: int, is_worth_it: Callable[[bytes], bool] | None = None
    ) -> tuple[bytes, bool]:
        """Up to a little over `limit` bytes, and whether the body ended as its headers promised."""
        chunks: list[bytes] = []
        size = 0
        held: list[asyncio.Semaphore] = []
        try:
            while size <= limit and (chunk := await reply.content.readany()):
                chunks.append(chunk)
                size += len(chunk)
                self._held_bytes += len(chunk)
                if size <= _SMALL_BODY or reply.content.at_eof():
                    continue
                if is_worth_it and not is_worth_it(b"".join(chunks)):
                    raise Drop("unsupported-type")
                is_worth_it = None
                for threshold, places in self._large_bodies[len(held) :]:
                    if threshold < size <= limit and self._held_bytes > _FREE_BYTES:
                        await places.acquire()
                        held.append(places)
        except aiohttp.ClientPayloadError, aiohttp.ClientOSError, HttpProcessingError:
            # aiohttp raises before it hands over what it had buffered.
            return b"".join(chunks) + reply.content._read_nowait(-1), False
        finally:
            self._held_bytes -= size
            for places in held:
                places.release()
        return b"".join(chunks), size <= limit


def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Browsers accept a certificate that lacks an extension which RFC 5280 asks for, as most private CAs' do.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    return context


def _connector(settings: FetchSettings, addresses: Addresses, **options: Any) -> heads.Connector:
    if not settings.proxy:
        return heads.Connector(**options)
    from crawler import proxies

    # A proxy that hangs must leave time to try another.
    pool = proxies.Pool(settings.proxy, min(_CONNECT_TIMEOUT, settings.timeout / 3))
    return proxies.Connector(pool, addresses, **options)


def _reason(error: Exception) -> str:
    if isinstance(error, ssl.SSLError | aiohttp.ClientSSLError):
        return "tls"
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, PrivateAddress):
            return "private-address"
        return "dns" if isinstance(error, aiohttp.ClientConnectorDNSError) else "connect"
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return "connect"
    if isinstance(error, TimeoutError):
        return "timeout"
    if isinstance(error, aiohttp.ClientResponseError):
        # aiohttp gives its own parser's errors the status 400, which the server never sent.
        return "bad-response"
    return "bad-url" if isinstance(error, ValueError) else DISCONNECTED
