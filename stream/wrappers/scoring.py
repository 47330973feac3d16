"""Precision and recall of records against expected ones."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from stream.wrappers.nodes import tidy
from stream.wrappers.spec import RESERVED

Row = Mapping[str, Any]
WHOLE = "whole records"


class Score(msgspec.Struct):
    right: int = 0
    found: int = 0
    expected: int = 0

    @property
    def precision(self) -> float | None:
        return self.right / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.right / self.expected if self.expected else None

    def add(self, found: Iterable[object], expected: Iterable[object]) -> None:
        ours, theirs = Counter(found), Counter(expected)
        self.right += (ours & theirs).total()
        self.found += ours.total()
        self.expected += theirs.total()


def score(pages: Sequence[tuple[Sequence[Row], Sequence[Row]]]) -> dict[str, Score]:
    """For each expected field, and for whole records. A page is its found and its expected rows, in any order."""
    names = list(dict.fromkeys(name for _, rows in pages for row in rows for name in row if name not in RESERVED))
    scores = {name: Score() for name in (*names, WHOLE)}
    for page in pages:
        found, expected = ([tuple(_comparable(row.get(name)) for name in names) for row in rows] for rows in page)
        scores[WHOLE].add(found, expected)
        for index, name in enumerate(names):
            scores[name].add(*([row[index] for row in rows if row[index] is not None] for rows in (found, expected)))
    return scores


def _comparable(value: object) -> object:
    """59, 59.0 and "59" are the same value, as are "" and null."""
    if isinstance(value, list):
        return tuple(map(_comparable, value)) or None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None else tidy(unicodedata.normalize("NFC", str(value))) or None
