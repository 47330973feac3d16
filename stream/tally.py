"""Counts of what the stream has written."""

import msgspec

from stream.records import Page
from stream.wrappers.drift import Fill


class Tally(msgspec.Struct, kw_only=True):
    outcomes: dict[str, int] = {}
    topics: dict[str, int] = {}
    languages: dict[str, int] = {}
    totals: dict[str, int] = {}
    """`records` written, and `bodies` read from the log, repeats included."""
    fill: Fill = msgspec.field(default_factory=Fill)

    def count(self, outcome: str, page: Page | None = None) -> None:
        _add(self.outcomes, outcome, 1)
        if page:
            _add(self.topics, page.topic or "unknown", 1)
            _add(self.languages, page.language or "unknown", 1)

    def total(self, name: str, count: int) -> None:
        _add(self.totals, name, count)

    def absorb(self, other: Tally) -> None:
        for field in ("outcomes", "topics", "languages", "totals"):
            for name, count in getattr(other, field).items():
                _add(getattr(self, field), name, count)
        self.fill.absorb(other.fill)


def _add(counts: dict[str, int], name: str, count: int) -> None:
    counts[name] = counts.get(name, 0) + count
