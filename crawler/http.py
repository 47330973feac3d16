"""One HTTP request, bounded in time and size. It follows no redirect and retries nothing: both must wait their turn."""

import asyncio
import re
import ssl
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic
from urllib.parse import quote_from_bytes

import aiohttp
from yarl import URL

from crawler import codings
from crawler.addresses import Addresses, PrivateAddress
from crawler.response import Response
from crawler.settings import FetchSettings
from frontier.retries import Failure

_MAX_HEADER_BYTES = 128 * 1024
_CONNECT_TIMEOUT = 10.0
_SMALL_BODY = 16 * 1024
"""An unwanted body up to this size costs less to read than a new connection would."""
_LARGE_BODY = 1024 * 1024
_LARGE_BODIES_AT_ONCE = 16
_ASCII = bytes(range(32, 127))
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?")

Wanted = Callable[[str | None], bool]
"""Given a Content-Type, whether to download the body."""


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
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Client:
    def __init__(self, settings: FetchSettings, addresses: Addresses) -> None:
        self._settings = settings
        self._addresses = addresses
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)
        self._session = aiohttp.ClientSession(
            # No limit here: a node leases only the hosts it has room for, so no request waits for the pool.
            connector=aiohttp.TCPConnector(limit=0, resolver=addresses, use_dns_cache=False, keepalive_timeout=12),
            headers={
                "User-Agent": settings.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": codings.ACCEPTED,
            },
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=512,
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
        except (OSError, ValueError):
            return Failure("dns")

    async def get(
        self, url: str, headers: Mapping[str, str], wanted: Wanted, *, first_bytes: int | None = None
    ) -> Response | Failure:
        """With `first_bytes`, a longer body is cut there instead of being refused."""
        started = monotonic()
        try:
            async with (
                asyncio.timeout(self._settings.timeout),
                self._session.get(URL(url, encoded=True), headers=headers, allow_redirects=False) as reply,
            ):
                received = header_map(reply.raw_headers)
                body, refused = await self._content(reply, received, wanted, first_bytes)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return Failure(_reason(error))
        if refused == "truncated":
            return Failure(refused, reply.status)
        return Response(url, reply.status, received, body, monotonic() - started, refused)

    async def _content(
        self, reply: aiohttp.ClientResponse, headers: dict[str, str], wanted: Wanted, first_bytes: int | None
    ) -> tuple[bytes, str | None]:
        declared = headers.get("content-length", "")
        length = int(declared) if declared.isdecimal() and len(declared) < 19 else None
        succeeded = 200 <= reply.status < 300
        if not succeeded or not wanted(headers.get("content-type")):
            if length is not None and length <= _SMALL_BODY:
                await self._read(reply, _SMALL_BODY)
            return b"", "unsupported-type" if succeeded else None
        limit = self._settings.max_bytes
        if length is not None and length > limit and not first_bytes:
            return b"", "too-large"
        raw, ended = await self._read(reply, first_bytes or limit)
        coding = headers.get("content-encoding", "")
        if first_bytes and not coding and len(raw) > first_bytes:
            return raw[:first_bytes], None
        body, refused = codings.content_of(raw, coding, limit, ended=ended)
        return body[:first_bytes], refused

    async def _read(self, reply: aiohttp.ClientResponse, limit: int) -> tuple[bytes, bool]:
        """Up to a little over `limit` bytes, and whether the body ended as its headers promised."""
        chunks: list[bytes] = []
        size = 0
        is_large = False
        try:
            while size <= limit and (chunk := await reply.content.readany()):
                chunks.append(chunk)
                size += len(chunk)
                if size > _LARGE_BODY and not is_large:
                    # Bounds the memory that many endless bodies can take together.
                    is_large = await self._large_bodies.acquire()
        except aiohttp.ClientPayloadError:
            # aiohttp raises before it hands over what it had buffered.
            return b"".join(chunks) + reply.content._read_nowait(-1), False
        finally:
            if is_large:
                self._large_bodies.release()
        return b"".join(chunks), size <= limit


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
    return "bad-url" if isinstance(error, ValueError) else "disconnected"
