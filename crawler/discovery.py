"""Turns what a page, sitemap or feed points to into tasks."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

from msgspec.structs import replace

from crawler.content import Content
from crawler.listings import Entry
from crawler.outbox import Outbox
from crawler.tags import visible_text
from frontier import traps
from frontier.lease import Lease
from frontier.task import Task
from stream.records import PAGE

_RECENT = timedelta(days=2)


class Discovery:
    def __init__(self, lease: Lease, watch: traps.Watch, outbox: Outbox) -> None:
        self._lease = lease
        self._watch = watch
        self._outbox = outbox

    def follow(self, at: Task, content: Content) -> list[tuple[str, str]]:
        """Returns the links, with their text, that a focused crawl leaves for the stream to rank and queue."""
        self._look_for_traps(at, content)
        offer, link = self._outbox.offer, Task("", at.depth + 1, at.url, priority=at.priority)
        if content.entries:
            nested = replace(link, depth=max(at.depth, 1), listing=True, hops=at.hops + 1)
            since, policy = datetime.now(UTC) - _RECENT, self._lease.policy
            # Only breadth first gives each URL its least depth, which matters most where depth alone ends the crawl.
            ranked = policy.max_depth is None or policy.max_pages is not None
            for hint, entries in groupby(content.entries, lambda entry: _hint(entry, since) if ranked else 0):
                offer([entry.url for entry in entries], replace(nested if content.listings else link, hint=hint))
            return []
        # Listings go first, so that a feed which is also an ordinary link is known for what it is.
        if content.listings:
            offer(content.listings, replace(link, listing=True))
        for_stream = []
        if self._lease.policy.focus and content.outcome == PAGE and not self._watch.last_was_stale:
            anchors = content.anchors()
            for_stream = self._outbox.worth_ranking([(url, anchors.get(url, "")) for url in content.links])
        else:
            offer(content.links, replace(link, suspect=self._watch.last_was_stale))
        if content.nofollow:
            offer(content.nofollow, replace(link, nofollow=True))
        return for_stream

    def _look_for_traps(self, at: Task, content: Content) -> None:
        staleness = self._lease.state.staleness
        if at.memory:
            # A revisit is bound to say nothing new.
            return
        if content.html and self._watch.wants(at, staleness):
            self._watch.score(at.url, visible_text(content.html.rpartition("</head>")[2]), staleness)
        elif at.listing:
            traps.score_listing(staleness, names_pages=bool(content.links))


def _hint(entry: Entry, recent_since: datetime) -> int:
    """A sitemap's priority runs from 0 to 1, and is 0.5 where it is not given."""
    priority = 0.5 if entry.priority is None else entry.priority
    if priority >= 0.8 or (entry.lastmod is not None and entry.lastmod >= recent_since):
        return 1
    return -1 if priority <= 0.2 else 0
