"""Where a crawl stands, and when it is done."""

import msgspec

from frontier import description, widening
from frontier.description import Crawl
from frontier.store import Counts, Store
from stream.log import LogWriter
from stream.records import DUPLICATE, PAGE
from stream.tally import Tally
from stream.wrappers import drift

FEEDERS = "feeders"
"""The board of processes that are still adding seeds or importing files."""
TALLIES = "tallies"
"""The board with each partition's counts."""


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """A crawl's figures, over all its runs."""

    name: str
    done: bool
    pages: int
    """Rows in `pages/`, counting those that are about to be committed."""
    duplicates: int
    outcomes: dict[str, int]
    """Rows in `fetches/`, by outcome."""
    left_out: dict[str, int]
    """URLs that were found and not fetched, by reason."""
    topics: dict[str, int]
    languages: dict[str, int]
    seen: int
    queued: int
    retrying: int
    active_hosts: int
    due_hosts: int
    """Hosts that could be fetched from now, and that no fetcher has taken."""
    fetched_pages: int
    """Pages downloaded, which is what `max_pages` limits."""
    unprocessed: int
    """Downloaded pages that the stream has yet to reach."""
    uncommitted: int
    """Finished URLs that are in the log and not yet in the Parquet files."""
    max_pages: int | None
    paused: bool
    records: int
    warnings: list[str]

    @property
    def finished_urls(self) -> int:
        return sum(self.outcomes.values())


def is_idle(crawl: Crawl, counts: Counts) -> bool:
    """Nothing is leased, and nothing is queued or waiting within the budget."""
    spent = crawl.policy.max_pages is not None and counts.pages >= crawl.policy.max_pages
    has_work = counts.queued or counts.retrying or widening.is_pending(crawl, counts)
    waiting = has_work and (crawl.revisiting or not spent)
    return not (counts.hosts_leased or waiting or crawl.refreshing)


def is_drained(store: Store) -> bool:
    return not store.notes(FEEDERS) and is_idle(description.load(store), store.counts())


def whole_tally(store: Store, replay: str = "") -> Tally:
    tally = Tally()
    for note in store.notes(TALLIES + replay).values():
        tally.absorb(msgspec.json.decode(note, type=Tally))
    return tally


def read(store: Store, log: LogWriter, replay: str = "") -> Status:
    # Work moves from feeders to frontier to log to tallies. Looking in that order misses none on its way.
    feeding = bool(store.notes(FEEDERS))
    crawl, counts = description.load(store), store.counts()
    backlog = log.backlog()
    seems_done = not feeding and is_idle(crawl, counts) and not backlog.messages
    # A fetcher may have widened the scope, or a processor queued more, just before it finished.
    done = seems_done and description.load(store) == crawl and store.counts() == counts
    tally = whole_tally(store, replay)
    return Status(
        name=crawl.name,
        done=done,
        pages=tally.outcomes.get(PAGE, 0),
        duplicates=tally.outcomes.get(DUPLICATE, 0),
        outcomes=_by_count(tally.outcomes),
        left_out=_by_count(counts.left_out),
        topics=_by_count(tally.topics),
        languages=_by_count(tally.languages),
        seen=counts.seen,
        queued=counts.queued,
        retrying=counts.retrying,
        active_hosts=counts.hosts_leased,
        due_hosts=counts.hosts_due,
        fetched_pages=counts.pages,
        unprocessed=min(max(0, counts.pages - tally.totals.get("bodies", 0)), backlog.messages),
        uncommitted=backlog.messages,
        max_pages=crawl.policy.max_pages,
        paused=crawl.paused,
        records=tally.totals.get("records", 0),
        warnings=drift.warnings(tally.fill),
    )


def _by_count(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
