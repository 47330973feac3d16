"""What a response is to the crawl: a page, a list of URLs, a redirect, or none of these."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from crawler import blocks, codings, listings, shells, wishes
from crawler.kinds import GZIP, HTML, TEXT, XML, Wanted, retyped
from crawler.links import Markup, anchor_texts, most_links, read_markup, read_refresh
from crawler.listings import Entry
from crawler.response import Response
from crawler.settings import FetchSettings
from frontier.retries import BLOCKED, SHELL
from frontier.urls import key_of
from stream.decode import Drop, decode
from stream.records import PAGE

LISTING = "listing"
_PROMPT_REFRESH = 5
"""A page that waits longer than this many seconds before it moves on is meant to be read."""


class Content(msgspec.Struct, frozen=True):
    outcome: str
    content_type: str | None = None
    """As the stream should read it, which may differ from what the server said."""
    links: list[str] = []
    nofollow: list[str] = []
    """Links that we are asked not to follow."""
    listings: list[str] = []
    """Sitemaps and feeds that it names."""
    entries: Sequence[Entry] = ()
    """Of a sitemap or feed: its links or listings, with their priority and date."""
    redirect: str | None = None
    signals: tuple[str, ...] = ()
    html: str = ""
    anchors: Callable[[], dict[str, str]] = dict
    """Reads the text of each link, which only a focused crawl needs."""


def examine(response: Response, wanted: Wanted, settings: FetchSettings, site_signals: tuple[str, ...] = ()) -> Content:
    if response.refused:
        return Content(response.refused, response.content_type)
    if not 200 <= response.status < 300:
        outcome = BLOCKED if blocks.is_blocking_error(response) else f"http-{response.status}"
        return Content(outcome, response.content_type)
    try:
        kind = wanted.kind(response.body, response.content_type)
        if kind not in wanted.extra_types and (found := _as_listing(response, kind, wanted)):
            return found
        if len(response.body) > settings.max_bytes:
            raise Drop("too-large")
        if kind is None or (kind not in (HTML, TEXT) and kind not in wanted.extra_types):
            raise Drop("unsupported-type")
        return _as_page(response, kind, settings, site_signals)
    except Drop as drop:
        return Content(drop.reason, response.content_type)


def _as_listing(response: Response, kind: str | None, wanted: Wanted) -> Content | None:
    body = response.body
    if kind == GZIP and wanted.listing:
        body, refused = codings.content_of(body, "gzip", listings.MAX_BYTES, ended=True)
        if refused:
            raise Drop(refused)
    elif kind != XML and not (kind == TEXT and wanted.listing):
        return None
    text = decode(body, response.content_type, response.url)[1]
    listing = listings.read_xml(text, response.url) or listings.read_lines(text)
    if listing is None:
        return None
    entries = listing.entries[: most_links(response.url)]
    urls = [entry.url for entry in entries]
    return Content(
        LISTING if len(entries) == len(listing.entries) else "too-many-links",
        response.content_type,
        links=[] if listing.kind == "index" else urls,
        listings=urls if listing.kind == "index" else [],
        entries=entries,
    )


def _as_page(response: Response, kind: str, settings: FetchSettings, site_signals: tuple[str, ...]) -> Content:
    url, content_type = response.url, retyped(response.content_type, kind)
    markup, text, redirect, is_shell = Markup(), "", None, False
    anchors: Callable[[], dict[str, str]] = dict
    if kind == HTML and kind not in settings.media_types:
        encoding, text = decode(response.body, content_type, url)
        markup = read_markup(text, url, encoding)
        anchors = partial(anchor_texts, text, markup.base, encoding)
        if blocks.is_block(response, text, len(markup.links)):
            raise Drop(BLOCKED)
        is_shell = not response.is_rendered and shells.is_shell(text, len(markup.links))
        refresh = response.headers.get("refresh") or markup.refresh
        if refresh and (move := read_refresh(refresh, markup.base, encoding)) and key_of(move[1]) != key_of(url):
            markup.links.append(move[1])
            redirect = move[1] if move[0] <= _PROMPT_REFRESH else None
    asked = wishes.of_page(response.headers, markup.metas, site_signals)
    if (asked.noindex or asked.nofollow) and settings.ignores_noindex(url):
        asked = replace(asked, noindex=False, nofollow=False)
    links = markup.links[: most_links(markup.base)]
    if len(links) < len(markup.links):
        outcome = "too-many-links"
    elif asked.noindex:
        outcome = "noindex"
    elif settings.skip_opted_out and not wishes.OPT_OUTS.isdisjoint(asked.signals):
        outcome = "opted-out"
    else:
        outcome = SHELL if is_shell else PAGE
    content = Content(
        outcome, content_type, links, markup.nofollow, markup.feeds, (), redirect, asked.signals, text, anchors
    )
    return replace(content, links=[], listings=[], nofollow=links + markup.nofollow) if asked.nofollow else content
