"""How a limited number of pages is spent across hosts.

Priority orders each host's queue. Hosts normally run side by side whatever their priorities, because holding one back
speeds up no other. With a page limit it does matter who goes first, so the lesser hosts wait.
"""

import msgspec

from frontier.description import Crawl
from frontier.store import ORDINARY_RANK, RANKS, Counts

_BANDS = (range(1, ORDINARY_RANK - 1), range(ORDINARY_RANK - 1, ORDINARY_RANK + 2), range(ORDINARY_RANK + 2, RANKS))
"""A sitemap's hint moves a URL by one rank, which is too little to stop other hosts for."""
_FOCUS_LOOKAHEAD = 16


class Ration(msgspec.Struct, frozen=True):
    max_pages: int | None = None
    """The budget for the store to enforce."""
    worst_rank: int = RANKS
    only_revisits: bool = False
    """The budget is spent. Revisits do not draw on it, so they go on."""


def needs_constant_care(crawl: Crawl, counts: Counts) -> bool:
    bands = sum(not counts.queued_by_rank.keys().isdisjoint(band) for band in _BANDS)
    return crawl.policy.focus is not None or (crawl.policy.max_pages is not None and bands > 1)


def ration(crawl: Crawl, counts: Counts, pages_processed: int) -> Ration:
    limit = crawl.policy.max_pages
    if crawl.revisiting and limit is not None and counts.pages >= limit:
        return Ration(only_revisits=True)
    worst_rank = RANKS
    if limit is not None and not crawl.paused_hosts and not crawl.revisiting:
        worst_rank = next((band[-1] for band in _BANDS if not counts.queued_by_rank.keys().isdisjoint(band)), RANKS)
    if crawl.policy.focus is not None:
        # Fetchers that ran ahead of the classifier would spend the pages before it could steer them.
        allowance = pages_processed + _FOCUS_LOOKAHEAD + 3 * counts.hosts_leased
        limit = allowance if limit is None else min(limit, allowance)
    return Ration(limit, worst_rank)
