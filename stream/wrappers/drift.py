"""Notices when a rule stops finding what it used to find, which is what a new template looks like."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from math import log
from typing import TYPE_CHECKING

import msgspec

from stream.wrappers.record import Record

if TYPE_CHECKING:
    from stream.wrappers.rules import Rules

_WINDOW = 32
_FULL = 9
_MAX_HOSTS = 50
"""For each rule. The counts are written with every commit, so further hosts share one entry."""
_OTHER_HOSTS = "other hosts"
_ANY_RECORD = ""
_MIN_PAGES = 5
_NEVER_AFTER = 20
_EVIDENCE = 9.0
"""The log of a likelihood ratio. Chance passes it about once in 100,000 looks."""


class _History(msgspec.Struct, array_like=True):
    """How full one field was in one partition. A page counts from 0 to 9, by its share of records with the field."""

    pages: int = 0
    total: int = 0
    first: str = ""
    last: str = ""
    """One digit a page."""

    def add(self, share: float) -> None:
        level = max(round(share * _FULL), int(share > 0))
        self.pages += 1
        self.total += level
        self.first = (self.first + str(level))[:_WINDOW]
        self.last = (self.last + str(level))[-_WINDOW:]


class Fill(msgspec.Struct):
    rules: dict[str, dict[str, list[dict[str, _History]]]] = {}
    """By rule, host, partition and field. Partitions stay apart, because only each one's own order is known."""

    def observe(self, rules: Rules, url: str, host: str, records: Sequence[Record]) -> None:
        """To be called for every page that the rules were given, with or without records."""
        for name in rules.matching(url):
            hosts = self.rules.setdefault(name, {})
            partitions = hosts.setdefault(host if host in hosts or len(hosts) < _MAX_HOSTS else _OTHER_HOSTS, [{}])
            fields = (_ANY_RECORD, *rules.specs[name].fields)
            own = partitions[0] = {field: partitions[0].get(field) or _History() for field in fields}
            found = [record.fields for record in records if record.rule == name]
            own[_ANY_RECORD].add(bool(found))
            for field in fields[1:] if found else ():
                own[field].add(sum(values.get(field) is not None for values in found) / len(found))

    def absorb(self, other: Fill) -> None:
        for name, hosts in other.rules.items():
            for host, partitions in hosts.items():
                self.rules.setdefault(name, {}).setdefault(host, []).extend(deepcopy(partitions))


def warnings(fill: Fill) -> list[str]:
    lines = []
    for name, hosts in sorted(fill.rules.items()):
        for host, partitions in sorted(hosts.items()):
            by_field = defaultdict(list)
            for partition in partitions:
                for field, history in partition.items():
                    by_field[field].append(history)
            if problems := [said for field, histories in by_field.items() if (said := _problem(field, histories))]:
                lines.append(
                    f"Rule {name!r}{f' on {host}' if host else ''}: {'; '.join(problems)}. If the template has "
                    "changed, run: crawlstream wrapper learn PAGE... --repair RULES.toml --records DIR"
                )
    return lines


def _problem(field: str, histories: list[_History]) -> str | None:
    pages, total = sum(h.pages for h in histories), sum(h.total for h in histories)
    if pages >= _NEVER_AFTER and not total:
        return f"{repr(field) if field else 'a record'} was found in none of {pages:,} pages"
    if (fall := _fall(histories)) is None:
        return None
    return f"{repr(field) if field else 'the share of pages with a record'} fell from {fall[0]:.0%} to {fall[1]:.0%}"


def _fall(histories: list[_History]) -> tuple[float, float] | None:
    """The rates before and now, if the latest pages are less than half as full as earlier ones, beyond chance."""
    best, latest = None, None
    for window in range(1, _WINDOW + 1):
        recent = _counted("".join(h.last[-window:] for h in histories))
        if recent[0] < _MIN_PAGES:
            continue
        now = recent[1] / recent[0]
        latest = now if latest is None else latest
        earlier = sum(h.pages for h in histories) - recent[0], sum(h.total for h in histories) / _FULL - recent[1]
        # A long time on a new template drags the overall rate down, so the first pages are compared as well.
        first = _counted("".join(h.first[: max(0, h.pages - window)] for h in histories))
        for before in (earlier, first):
            if before[0] >= _MIN_PAGES and max(now, latest) < (rate := before[1] / before[0]) / 2:
                pooled = before[0] + recent[0], before[1] + recent[1]
                evidence = _likelihood(*before) + _likelihood(*recent) - _likelihood(*pooled)
                if evidence > _EVIDENCE and (best is None or evidence > best[0]):
                    best = evidence, rate, now
    return best[1:] if best else None


def _counted(digits: str) -> tuple[int, float]:
    return len(digits), sum(map(int, digits)) / _FULL


def _likelihood(pages: int, filled: float) -> float:
    return sum(count * log(count / pages) for count in (filled, pages - filled) if count > 1e-9)
