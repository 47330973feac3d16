"""What travels between processes. Changing a record's meaning needs a new FORMAT and a migration."""

from collections.abc import Callable
from compression import zstd
from datetime import date, datetime
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta
from xxhash import xxh3_128_hexdigest

FORMAT = 1
"""The version of messages, commit records and Parquet files."""

MAX_BODY_BYTES = 16 * 1024 * 1024
"""No page is larger than this, before or after decompression, so every page fits in a message."""

PAGE = "ok"
"""The outcome of a fetch that gave a page. In `fetches/` it means that the page was kept."""
DUPLICATE = "duplicate"
UNCHANGED = "unchanged"
GONE = "gone"
WITHDRAWN = (GONE, "redirect", "noindex", "opted-out")
"""The outcomes of a revisit after which the URL has no current version."""

_compressor = zstd.ZstdCompressor(level=1)


def page_id(crawl: str, host: str, key: int, visit: int) -> str:
    """The same for every fetch of one visit to a URL, which is what makes a refetch after a crash harmless."""
    return xxh3_128_hexdigest(f"{crawl} {host} {key} {visit}".encode())


def compress(body: bytes) -> bytes:
    return _compressor.compress(body, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(body: bytes) -> bytes:
    return zstd.ZstdDecompressor().decompress(body, max_length=MAX_BODY_BYTES)


class Memory(msgspec.Struct, frozen=True, array_like=True):
    """What a URL's visits so far have taught. It travels with the next visit, so nobody need look it up."""

    version: int = 0
    """Of the URL's last row in `pages/`; 0 if it has none."""
    content_hash: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    checked_at: float = 0.0
    belief: bytes = b""
    """About how often the page changes; see `frontier.revisits`."""


class Fetched(msgspec.Struct, frozen=True, kw_only=True):
    """A finished URL, with or without a page: one message of the log, and one row of `fetches/`."""

    format: int = FORMAT
    id: Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
    url: str
    host: str
    outcome: str
    fetched_at: Annotated[datetime, Meta(tz=True)]
    status: Annotated[int, Meta(ge=0, le=999)] | None = None
    seconds: float | None = None
    size: Annotated[int, Meta(ge=0)] | None = None
    content_type: str | None = None
    redirect_to: str | None = None
    referrer: str | None = None
    depth: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    signals: tuple[str, ...] = ()
    visit: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    memory: Memory | None = None
    """Set on a revisit."""
    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    """Of a sitemap's or feed's entries, to tell whether they have changed."""
    priority: Annotated[int, Meta(ge=-99, le=99)] = 0
    listing: bool = False
    """Known as a sitemap or feed, whatever came of this visit."""
    links: list[tuple[str, str]] = []
    """URLs with their anchor text. Only a focused crawl sends them, for the stream to rank and queue."""
    body: bytes = b""
    """From `compress`. Present when the outcome is PAGE."""
    head: bytes = b""
    """The response's status line and headers, without a length or the blank line. Present if it is to be archived."""

    @property
    def partition_key(self) -> int:
        return int(self.id[:8], 16)


class ArchiveNote(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a response does not show of its visit. A WARC record carries it, for `import` to read back."""

    FIELD: ClassVar[str] = "Crawlstream-Fetch"

    outcome: Annotated[str, Meta(pattern=r"^[a-z0-9-]{1,60}\Z")]
    seconds: float | None = None
    size: Annotated[int, Meta(ge=0, lt=2**63 - 1)] | None = None
    content_type: str | None = None
    redirect_to: str | None = None
    referrer: str | None = None
    depth: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    signals: tuple[str, ...] = ()
    visit: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    earlier_versions: Annotated[int, Meta(ge=0, lt=2**31 - 1)] = 0
    """How many versions the URL had before this content."""
    content_hash: str | None = None
    """The same for all visits that found one version, whatever its boilerplate."""


class Page(msgspec.Struct, kw_only=True):
    """A classified page: one row of `pages/`, and one message of `NAME.pages.classified`."""

    id: Annotated[str, Meta(description="Stable across retries and replays. Use it to drop repeated messages.")]
    url: Annotated[str, Meta(description="The address that served the page.")]
    host: str
    version: int = 1
    fetched_at: datetime
    content_hash: Annotated[str, Meta(description="A hash of `text`.")] = ""
    title: str | None = None
    author: str | None = None
    published: date | None = None
    description: str | None = None
    canonical: str | None = None
    language: Annotated[str | None, Meta(description="ISO 639-1, else ISO 639-3.")] = None
    text: Annotated[str, Meta(description="The main content, as plain text.")] = ""
    markdown: str = ""
    tokens: list[str] = []
    images: list[str] = []
    json_ld: Annotated[str | None, Meta(description="The page's JSON-LD blocks, as the text of a JSON array.")] = None
    signals: Annotated[list[str], Meta(description="What the site asks about AI and text mining.")] = []
    topic: Annotated[str | None, Meta(description="Null where the model does not know the language.")] = None
    topic_score: float | None = None
    model_version: str | None = None
    extra: Annotated[dict[str, Any], Meta(description="Whatever your own steps added.")] = {}
    format: int = FORMAT


Step = Callable[[Page], Page | None]
"""Changes a page in place or returns another. It raises `Drop` to leave the page out."""

Handler = Callable[[bytes], str]
"""Gives the text of a body that is not HTML, such as a PDF."""


class FailedPage(msgspec.Struct, frozen=True, kw_only=True):
    """A message that the stream could not process: one message of `NAME.pages.failed`."""

    format: int = FORMAT
    id: str | None
    url: str | None
    reason: str
    detail: str
    partition: int
    offset: int
