"""The rows and columns that an export's filters choose."""

import difflib
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from crawlstream.errors import CrawlstreamError
from crawlstream.export import fields
from crawlstream.export.scan import Scan, Test
from crawlstream.output import DATASETS

log = logging.getLogger(__name__)


class Filters(msgspec.Struct, frozen=True, kw_only=True):
    topic: Sequence[str] = ()
    language: Sequence[str] = ()
    host: Sequence[str] = ()
    rule: Sequence[str] = ()
    min_quality: float | None = None


class Rows:
    """Can be read more than once, and gives the same rows each time."""

    def __init__(self, corpus: str, dataset: str, filters: Filters) -> None:
        check_names([dataset], DATASETS, "dataset")
        if filters.rule and dataset != "records":
            raise CrawlstreamError("Only records have a rule. Add --dataset records.")
        self.dataset = dataset
        self.key = ["id", "rule", "index"] if dataset == "records" else ["id"]
        self._scan = Scan(corpus, dataset)
        self._tests = _tests(corpus, dataset, self._scan.schema.names, filters)
        self._fields = pa.schema([])
        self.untyped: set[str] = set()
        self.schema: pa.Schema = self._scan.schema.remove_metadata()
        if dataset == "records":
            batches = self._scan.batches(["fields"], tests=self._tests)
            self._fields, self.untyped = fields.infer(batch["fields"] for batch in batches)
            self.schema = pa.schema([*(field for field in self.schema if field.name != "fields"), *self._fields])

    def choose(self, columns: Sequence[str]) -> None:
        check_names(columns, self.schema.names, "column")
        self.schema = pa.schema([self.schema.field(name) for name in dict.fromkeys(columns)])

    def batches(self) -> Iterator[pa.RecordBatch]:
        spread = pa.schema([field for field in self.schema if field.name in self._fields.names])
        stored = [name for name in self.schema.names if name not in spread.names]
        for batch in self._scan.batches([*stored, "fields"] if spread else stored, tests=self._tests):
            arrays = dict(zip(spread.names, fields.spread(batch["fields"], spread), strict=True)) if spread else {}
            own = [arrays[name] if name in arrays else batch[name] for name in self.schema.names]
            yield pa.record_batch(own, schema=self.schema)


def tuples(batch: pa.RecordBatch, *, flat: bool = False) -> list[tuple[Any, ...]]:
    """With `flat`, a list becomes JSON text, for targets whose cells hold one value."""
    columns = []
    for array in batch.columns:
        values = array.to_pylist()
        if flat and pa.types.is_nested(array.type):
            values = [None if value is None else msgspec.json.encode(value).decode() for value in values]
        columns.append(values)
    return list(zip(*columns, strict=True))


def language_code(typed: str) -> str:
    """`zh` for zh-CN or ZH_TW, since rows name no region."""
    return typed.lower().replace("_", "-").partition("-")[0]


def check_names(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), known, 1)
            mend = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
            raise CrawlstreamError(f"There is no {kind} {name!r}. {mend}")


def _tests(corpus: str, dataset: str, columns: Collection[str], filters: Filters) -> list[Test]:
    wanted = {"topic": filters.topic, "language": filters.language, "host": filters.host, "rule": filters.rule}
    tests = [(column, _one_of(values)) for column, values in wanted.items() if values]
    if filters.min_quality is not None:
        tests.append(("id", _good_enough(corpus, filters.min_quality)))
    own = [test for test in tests if test[0] in columns and (test[0] != "id" or dataset == "pages")]
    if of_pages := [test for test in tests if test not in own]:
        # Other datasets know a topic only through their page. A duplicate counts as the page that it repeats.
        pages = _Ids(Scan(corpus, "pages").batches(["id"], tests=of_pages))
        duplicates = _Ids(Scan(corpus, "duplicates").batches(["id"], tests=[("duplicate_of", pages.holds)]))
        own.append(("id", lambda ids: pc.or_(pages.holds(ids), duplicates.holds(ids))))
    return own


def _one_of(values: Sequence[str]) -> Callable[[pa.Array], Any]:
    wanted = pa.array([value.lower() for value in values], pa.string())
    return lambda array: pc.is_in(pc.utf8_lower(array), wanted)


def _good_enough(corpus: str, least: float) -> Callable[[pa.Array], Any]:
    if not 0 <= least <= 1:
        raise CrawlstreamError(f"A quality of {least:g} is not possible. Give --min-quality from 0 to 1, such as 0.5.")
    scores = Scan(corpus, "quality")
    if unscored := _unscored(corpus, scores):
        log.warning(
            "%d page(s) have no quality yet and are left out. Run: crawlstream corpus quality %s", unscored, corpus
        )
    # A score stored in 32 bits would fall just short of the number that it was printed as.
    passes: Test = ("quality", lambda array: pc.greater_equal(array, pa.scalar(least).cast(array.type)))
    return _Ids(scores.batches(["id"], tests=[passes])).holds


def _unscored(corpus: str, scores: Scan) -> int:
    scored = _Ids(scores.batches(["id"]))
    return sum(scored.holds(batch["id"]).false_count for batch in Scan(corpus, "pages").batches(["id"]))


class _Ids:
    """A set of ids at 8 bytes each."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        self._sorted = np.concatenate([np.empty(0, np.uint64), *(_hashes(batch["id"]) for batch in batches)])
        self._sorted.sort()

    def holds(self, ids: pa.Array) -> pa.Array:
        hashes = _hashes(ids)
        return pa.array(self._sorted.searchsorted(hashes, "right") > self._sorted.searchsorted(hashes, "left"))


def _hashes(ids: pa.Array) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, ids.cast(pa.binary()).to_pylist()), np.uint64, len(ids))
