"""What a response is to the crawl: a page, a list of URLs, a redirect, or none of these."""

from collections.abc import Collection

import msgspec
from selectolax.lexbor import LexborHTMLParser

from crawler.links import links_of
from crawler.response import Response
from stream.decode import decode, media_type, parse
from stream.errors import Drop
from stream.records import PAGE

_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})


class Content(msgspec.Struct, frozen=True):
    outcome: str
    content_type: str | None = None
    """As the stream should read it, which may differ from what the server said."""
    links: list[str] = []
    listings: list[str] = []
    """Sitemaps and feeds that it names."""
    redirect: str | None = None
    signals: tuple[str, ...] = ()
    tree: LexborHTMLParser | None = None


def is_wanted(content_type: str | None, *, listing: bool, extra_types: Collection[str]) -> bool:
    kind = media_type(content_type)
    return listing or not kind or kind in _HTML_TYPES or kind == "text/plain" or kind in extra_types


def examine(response: Response, *, listing: bool, extra_types: Collection[str]) -> Content:
    if response.refused:
        return Content(response.refused, response.content_type)
    if not 200 <= response.status < 300:
        return Content(f"http-{response.status}", response.content_type)
    if media_type(response.content_type) in extra_types:
        return Content(PAGE, response.content_type)
    try:
        encoding, text = decode(response.body, response.content_type, response.url)
        tree = parse(text, response.content_type)
    except Drop as drop:
        return Content(drop.reason, response.content_type)
    return Content(PAGE, response.content_type, links_of(tree, response.url, encoding), tree=tree)
