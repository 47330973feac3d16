"""What a page's markup says to a crawler: its links, its feeds, a refresh, and its meta tags."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from urllib.parse import quote_from_bytes

import msgspec

from crawler import tags
from frontier.urls import is_plain_target, origin_of, resolve

MAX_LINKS = 100_000
_MAX_BASE_BYTES = 2**24
_MAX_ANCHORS = 2000

_FOLLOWED_RELATIONS = frozenset({"canonical", "next", "prev"})
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
# Blogs give each post a feed of its comments, which would double the requests and list nothing new.
_COMMENTS = re.compile(r"[ck]omm?ent(?:s\b|ar|aire)|评论|評論|コメント", re.IGNORECASE)
_REFRESH = re.compile(
    r"""\s*+(\d{1,9})?[\d.]*+\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:'([^']*)|"([^"]*)|(.*))""", re.IGNORECASE | re.DOTALL
)
_ASCII = bytes(range(32, 127))
_CACHED_LENGTH = 300


class Markup(msgspec.Struct):
    links: list[str] = []
    """At most one more than `most_links`."""
    nofollow: list[str] = []
    feeds: list[str] = []
    refresh: str | None = None
    metas: list[tuple[str, str]] = []
    """Each name, in lower case, with its content."""
    base: str = ""


def most_links(base: str) -> int:
    """Fewer under a very long URL, since each relative link holds a copy of it."""
    return min(MAX_LINKS, _MAX_BASE_BYTES // (len(base) or 1))


def read_markup(text: str, url: str, encoding: str) -> Markup:
    found = Markup()
    links, others = tags.scan(text)
    nofollow: list[str] = []
    feeds: list[str] = []
    # A refresh inside noscript leads to a page that only says to turn JavaScript on.
    in_noscript = False
    for tag, attributes in others:
        href = attributes.get("href")
        if tag == "a" or tag == "area":
            if href:
                relation = attributes.get("rel")
                (nofollow if relation and "nofollow" in relation.lower() else links).append(href)
        elif tag == "meta":
            name = (attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
            content = attributes.get("content") or ""
            if name != "refresh":
                found.metas.append((name, content))
            elif not found.refresh and not in_noscript:
                found.refresh = content
        elif tag == "link" and href:
            relations = (attributes.get("rel") or "").lower().split()
            if not _FOLLOWED_RELATIONS.isdisjoint(relations):
                links.append(href)
            elif "sitemap" in relations or (
                (attributes.get("type") or "").lower().startswith(_FEED_TYPES)
                and not _COMMENTS.search(f"{attributes.get('title')} {href}")
            ):
                feeds.append(href)
        elif tag == "base":
            found.base = found.base or resolve(href or "", url) or url
        elif tag in ("frame", "iframe") and (source := attributes.get("src")):
            links.append(source)
        elif tag.endswith("noscript"):
            in_noscript = tag == "noscript"
    base = found.base = found.base or url
    found.links, found.nofollow, found.feeds = (_resolved(own, base, encoding) for own in (links, nofollow, feeds))
    return found


def anchor_texts(text: str, base: str, encoding: str) -> dict[str, str]:
    """By URL, the longest text that links to it."""
    texts: dict[str, str] = {}
    for href, words in tags.anchors(text, _MAX_ANCHORS):
        for url in _resolved([href], base, encoding):
            texts[url] = max(texts.get(url, ""), words[:300], key=len)
    return texts


def read_refresh(value: str, base: str, encoding: str) -> tuple[int, str] | None:
    """The seconds and the target of a Refresh header or meta tag."""
    match = _REFRESH.match(value)
    reference = match and (match[2] or match[3] or match[4] or "").strip()
    targets = _resolved([reference], base, encoding) if reference else []
    return (int(match[1] or 0), targets[0]) if match and targets else None


def _resolved(references: list[str], base: str, encoding: str) -> list[str]:
    if not references:
        return []
    distinct: Iterable[str] = dict.fromkeys([reference.partition("#")[0] for reference in references])
    if not encoding.startswith("utf"):
        distinct = (own if own.isascii() else _with_legacy_query(own, encoding) for own in distinct)
    distinct = islice(distinct, most_links(base) + 1)
    if len(base) > _CACHED_LENGTH or not base.startswith("http"):
        return [link for reference in distinct if (link := resolve(reference, base))]
    # A site's menus repeat on every page. With only the part of the base that they depend on, they hit a cache.
    root, folder = origin_of(base) + "/", base.partition("?")[0].rpartition("/")[0] + "/"
    links = []
    for reference in distinct:
        if len(reference) > _CACHED_LENGTH:
            link = resolve(reference, base)
        elif reference.startswith(("/", "http://", "https://")):
            link = _resolve_cached(reference, root)
        elif reference[:1] > " " and reference[0] != "?" and ":" not in reference:
            link = _resolve_cached(reference, folder)
        else:
            link = resolve(reference, base)
        if link:
            links.append(link)
    return links


@lru_cache(maxsize=30_000)
def _resolve_cached(reference: str, folder: str) -> str | None:
    if reference.startswith("/"):
        if is_plain_target(reference) and not reference.startswith("//"):
            return folder + reference[1:]
    elif ":" not in reference and is_plain_target("/" + reference):
        return folder + reference
    return resolve(reference, folder)


def _with_legacy_query(reference: str, encoding: str) -> str:
    """Browsers send a link's path in UTF-8, and its query in the encoding of the page."""
    path, mark, query = reference.strip(" \t\r\n").partition("?")
    with suppress(LookupError):
        query = "".join(own if own.isascii() else _escaped(own, encoding) for own in query)
    return path + mark + query


def _escaped(character: str, encoding: str) -> str:
    try:
        return quote_from_bytes(character.encode(encoding), _ASCII)
    except UnicodeEncodeError:
        return f"%26%23{ord(character)}%3B"
