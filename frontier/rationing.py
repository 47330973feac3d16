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
_PATIENCE = 8.0
_LENIENCE = 30.0


class Ration(msgspec.Struct, frozen=True):
    max_pages: int | None = None
    """The budget for the store to enforce."""
    worst_rank: int = RANKS
    only_revisits: bool = False
    """The budget is spent. Revisits do not draw on it, so they go on."""


class Rationer:
    def __init__(self) -> None:
        self.ration = Ration()
        self.needs_constant_care = False
        """Whether to `update` before every lease, and not only now and then."""
        self._pages, self._progressed, self._lenient_until = -1, 0.0, 0.0

    def update(self, crawl: Crawl, counts: Counts, pages_processed: int, now: float) -> None:
        policy, limit = crawl.policy, crawl.policy.max_pages
        bands = [band for band in _BANDS if not counts.queued_by_rank.keys().isdisjoint(band)]
        self.needs_constant_care = policy.focus is not None or (limit is not None and len(bands) > 1)
        if counts.pages != self._pages or len(bands) < 2:
            self._pages, self._progressed = counts.pages, now
        elif now - self._progressed > _PATIENCE + 3 * policy.delay:
            # The better URLs are on hosts that are paused, slow or failing, and must not stop the crawl.
            self._lenient_until = now + _LENIENCE
        if crawl.revisiting and limit is not None and counts.pages >= limit:
            self.ration = Ration(only_revisits=True)
            return
        holds_back = limit is not None and bands and not crawl.revisiting and now >= self._lenient_until
        if policy.focus is not None:
            # Fetchers that ran ahead of the classifier would spend the pages before it could steer them.
            allowance = pages_processed + _FOCUS_LOOKAHEAD + 3 * counts.hosts_leased
            limit = allowance if limit is None else min(limit, allowance)
        self.ration = Ration(limit, bands[0][-1] if holds_back else RANKS)
