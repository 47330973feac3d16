"""Sitemaps and feeds. Real ones are often not well-formed XML, so they are scanned for their few tags, not parsed."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import islice

import msgspec

from crawler.links import MAX_LINKS, most_links
from frontier.urls import resolve

MAX_BYTES = 50 * 1024 * 1024
"""The sitemap protocol's own limit, after decompression."""

_FIRST_TAG = re.compile(r"(?:\s++|<\?[^>]*+>|<!--.*?-->|<![^>]*+>)*+<([\w.-]++:)?([\w-]++)", re.DOTALL)
_KINDS = {"urlset": "urlset", "sitemapindex": "index", "rss": "rss", "rdf": "rss", "feed": "atom"}
_ENTRY_TAGS = {"urlset": "url", "index": "sitemap", "rss": "item", "atom": "entry"}
_DATE_TAGS = ("lastmod", "updated", "pubdate", "date", "published")
# An unclosed section runs to the end, which keeps the scan linear.
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_TAG = re.compile(
    rf"{_CDATA}|<!--.*?(?:-->|\Z)|</(?:[\w.-]++:)?(?P<end>url|sitemap|item|entry)>"
    rf"|<(?P<prefix>[\w.-]++:)?(?P<name>url|sitemap|item|entry|loc|link|guid|priority|{'|'.join(_DATE_TAGS)})"
    rf"(?P<attributes>\s[^<>]*+)?>(?P<text>(?:[^<]++|{_CDATA})*+)",
    re.DOTALL | re.IGNORECASE,
)
# Only entities with their semicolon, so that an unescaped `&copy=1` survives.
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&#?\w{1,10};", re.DOTALL)
_ATTRIBUTE = re.compile(r"""\s(href|rel)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_URL_LINE = re.compile(r"^[ \t]*+(https?://\S++)[ \t\r]*+$", re.MULTILINE | re.IGNORECASE)


class Entry(msgspec.Struct, frozen=True):
    url: str
    priority: float | None = None
    lastmod: datetime | None = None


class Listing(msgspec.Struct, frozen=True):
    kind: str
    """urlset, index, text, rss or atom. The entries of an index are listings themselves."""
    entries: list[Entry]
    """At most one more than is allowed."""


def xml_kind(text: str) -> str | None:
    root = _FIRST_TAG.match(text)
    return _KINDS.get(root[2].lower()) if root else None


def read_xml(text: str, url: str) -> Listing | None:
    root = _FIRST_TAG.match(text)
    if not root or not (kind := _KINDS.get(root[2].lower())):
        return None
    records = islice(_records(text, _ENTRY_TAGS[kind], root[1]), most_links(url) + 1)
    return Listing(kind, [entry for fields in records if (entry := _entry(fields, url))])


def read_lines(text: str) -> Listing | None:
    """A text sitemap: a file in which most lines are URLs."""
    lines = [line for line in text[:4096].splitlines() if line.strip() and not line.startswith("#")]
    if 2 * sum(bool(_URL_LINE.match(line)) for line in lines) <= len(lines):
        return None
    found = islice(_URL_LINE.finditer(text), MAX_LINKS + 1)
    return Listing("text", [Entry(url) for line in found if (url := resolve(line[1]))])


def _records(text: str, entry_tag: str, own_prefix: str | None) -> Iterator[dict[str, str]]:
    """Each entry's fields. The next entry ends one whose closing tag is missing."""
    fields: dict[str, str] | None = None
    for tag in _TAG.finditer(text):
        end, prefix, name, attributes, value = tag.groups()
        name = (name or "").lower()
        # Other prefixes belong to extensions: an image:loc is no page.
        if prefix not in (None, own_prefix) and name != "date":
            continue
        if entry_tag in (name, end) or (name == "loc" and (fields is None or "loc" in fields)):
            if fields:
                yield fields
            fields = None if end else {}
        if fields is None or not name:
            continue
        if name == "link" and attributes and "href" in attributes:
            named = {key: double or single for key, double, single in _ATTRIBUTE.findall(attributes)}
            value = named.get("href", "") if named.get("rel", "alternate") == "alternate" else ""
        if value := value.strip():
            fields.setdefault(name, value)
    if fields:
        yield fields


def _entry(fields: dict[str, str], base: str) -> Entry | None:
    if written := fields.get("loc") or fields.get("link"):
        url = resolve(_unescaped(written), base)
    else:
        # A guid, or text directly inside the entry, counts only if it is a whole URL.
        url = resolve(_unescaped(fields.get("guid") or fields.get("sitemap") or fields.get("url", "")))
    date = next((fields[name] for name in _DATE_TAGS if name in fields), None)
    return Entry(url, _priority(fields.get("priority")), _moment(_unescaped(date)) if date else None) if url else None


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: html.unescape(match[0]) if match[1] is None else match[1], text).strip()


def _priority(text: str | None) -> float | None:
    with suppress(ValueError):
        if text and 0 <= (priority := float(text)) <= 1:
            return priority
    return None


def _moment(text: str) -> datetime | None:
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = read(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
