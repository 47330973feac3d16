"""Which bodies are worth downloading, and what they really are: servers often name the wrong type."""

import re
from collections.abc import Collection

import msgspec

from crawler import listings
from crawler.codings import GZIP_MAGIC
from stream.decode import media_type

HTML, TEXT, XML, GZIP = "text/html", "text/plain", "application/xml", "application/gzip"

_HTML_TYPES = (HTML, "application/xhtml+xml")
_TEXT_TYPES = (TEXT, "text/markdown")
_FEED_TYPES = (XML, "text/xml", "application/rss+xml", "application/atom+xml", "application/rdf+xml")
_VAGUE_TYPES = ("application/octet-stream", "application/unknown", "unknown/unknown", "*/*")
_READ = frozenset(_HTML_TYPES + _TEXT_TYPES + _FEED_TYPES + _VAGUE_TYPES)
_SNIFFED_BYTES = 2048
_HTML_START = re.compile(
    r"(?:\s++|<\?[^>]*+>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body|title|meta|script|div|table|h1|p|a)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"\x89PNG": "image/png",
    b"GIF8": "image/gif",
    b"\xff\xd8\xff": "image/jpeg",
    b"PK\x03\x04": "application/zip",
    GZIP_MAGIC: GZIP,
}
_MAGIC = tuple(_SIGNATURES)
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CONTROLS = bytes(range(9)) + bytes(range(14, 27))


class Wanted(msgspec.Struct, frozen=True):
    """What one request is prepared to take."""

    extra_types: Collection[str] = ()
    listing: bool = False
    """The URL may be a sitemap, whatever type it is given."""
    first_bytes: int | None = None
    """Take any type, and cut a longer body here instead of refusing it."""
    anything: bool = False
    """Take any type, whole."""

    def by_type(self, content_type: str | None) -> bool:
        kind = media_type(content_type)
        is_any = self.listing or self.anything or bool(self.first_bytes)
        return is_any or kind in _READ or "/" not in kind or kind in self.extra_types

    def by_start(self, start: bytes, content_type: str | None) -> bool:
        if self.anything:
            return True
        kind = self.kind(start, content_type)
        return kind in (HTML, TEXT, XML) or kind in self.extra_types or (kind == GZIP and self.listing)

    def kind(self, body: bytes, content_type: str | None) -> str | None:
        """The media type to read the body as. XML stands for a sitemap or feed, and None for nothing that we know."""
        declared = media_type(content_type)
        if declared in self.extra_types:
            return declared
        if body.startswith(_MAGIC):
            return next(kind for magic, kind in _SIGNATURES.items() if body.startswith(magic))
        head = body[:_SNIFFED_BYTES]
        is_wide = head.startswith(_UTF16_MARKS) or "utf-16" in (content_type or "").lower()
        # Markup is ASCII, so this much can be read without knowing the encoding.
        start = (head.replace(b"\0", b"") if is_wide else head).lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
        if listings.xml_kind(start):
            return XML
        if _HTML_START.match(start):
            # A text file may well begin with a tag, as many a README does.
            return TEXT if declared in _TEXT_TYPES and "<html" not in start.lower() else HTML
        if not is_wide and len(head.translate(None, _CONTROLS)) < 0.98 * len(head):
            return None
        if declared in _HTML_TYPES:
            return HTML
        if declared in _TEXT_TYPES or self.listing:
            return TEXT
        return (HTML if "</" in start else TEXT) if "/" not in declared else None


def retyped(content_type: str | None, kind: str) -> str:
    """The true type, with the server's parameters, since they may name the encoding."""
    if content_type and media_type(content_type) == kind:
        return content_type
    _, semicolon, parameters = (content_type or "").partition(";")
    return kind + semicolon + parameters
