"""A crawl's totals over time, kept in its store so that charts outlive the page and the crawl."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from crawlstream import heartbeats
from crawlstream.heartbeats import Heartbeat
from crawlstream.status import Status
from frontier import retries
from frontier.store import Store

BOARD = "history"
RINGS = ((1, 300), (15, 240), (300, 288), (7200, 360))
"""Seconds between samples, and how many are kept: five minutes, an hour, a day and a month."""

_LAST = "last"
_LONGEST_STEP = 15.0
"""A longer silence means that the crawl was not running."""
_SMOOTHING = 4.0
_POINTS = 240

Series = dict[str, list[float | None]]


class Sample(msgspec.Struct, frozen=True, array_like=True):
    """Running totals, so that any two samples give a rate. `queued` and `lag` are levels."""

    at: float
    active: float = 0.0
    """Seconds for which the crawl has run."""
    processed: int = 0
    pages: int = 0
    duplicates: int = 0
    errors: int = 0
    fetched_pages: int = 0
    queued: int = 0
    lag: int = 0
    bytes: float = 0.0
    responses: float = 0.0
    response_seconds: float = 0.0
    steps: dict[str, float] = {}
    """CPU seconds a page. Only the last sample has them."""

    @property
    def fetched(self) -> int:
        return self.processed + self.lag

    @property
    def skipped(self) -> int:
        return self.processed - self.pages - self.duplicates - self.errors


_decode = msgspec.msgpack.Decoder(Sample).decode


def is_error(outcome: str) -> bool:
    """The site or the network failed, as against a URL that gave no page for a sound reason."""
    return outcome.startswith("http-") or retries.url_has_tries_left(retries.Failure(outcome), 1)


def errors_of(now: Status) -> int:
    return sum(count for outcome, count in now.outcomes.items() if is_error(outcome))


class Recorder:
    """Every supervising loop has one. Only one of them writes, and another takes over when it falls silent."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_seen = store.note(BOARD, _LAST)
        self._due = 0.0
        self._was_done = False

    def record(self, now: Status) -> None:
        was_done, self._was_done = self._was_done, now.done
        if now.done == was_done and (now.done or time.monotonic() < self._due):
            return
        self._due = time.monotonic() + RINGS[0][0]
        before, self._last_seen = self._last_seen, self._store.note(BOARD, _LAST)
        last = _decode(self._last_seen) if self._last_seen else Sample(0.0)
        if (before != self._last_seen and not now.done) or time.time() <= last.at:
            return
        sample = _next(last, now, [worker for worker in heartbeats.read(self._store) if worker.alive])
        self._last_seen, brief = msgspec.msgpack.encode(sample), msgspec.msgpack.encode(replace(sample, steps={}))
        self._store.post(BOARD, _LAST, self._last_seen)
        for step, size in RINGS:
            if sample.at // step != last.at // step:
                self._store.post(BOARD, f"{step} {sample.at // step % size:.0f}", brief)


def read(store: Store) -> list[Sample]:
    """Oldest first. Recent samples lie closer together."""
    notes = store.notes(BOARD)
    samples = {sample.at: sample for sample in map(_decode, notes.values())}
    if last := notes.get(_LAST):
        samples[_decode(last).at] = _decode(last)
    return [samples[at] for at in sorted(samples)]


def rate(samples: Sequence[Sample], total: str, seconds: float) -> float:
    """The growth a second of one field, over about the last `seconds` for which the crawl ran."""
    return _rate(_earlier(samples, len(samples) - 1, seconds), samples[-1], total) if samples else 0.0


def series(samples: Sequence[Sample], seconds: float) -> Series:
    """Columns for charts of the last `seconds` on record. They hold None where the crawl was not running."""
    columns: Series = defaultdict(list)
    chosen = [index for index, sample in enumerate(samples) if sample.at >= samples[-1].at - seconds]
    if not chosen:
        return {}
    previous = samples[chosen[0]]
    spacing = (samples[-1].active - previous.active) / _POINTS
    for index in chosen:
        sample = samples[index]
        ran = sample.active - previous.active
        stopped = sample.at - previous.at > 2 * ran + 1
        if ran < spacing and not stopped and index not in (chosen[0], chosen[-1]):
            continue
        if stopped:
            for name, column in columns.items():
                column.append((previous.at + sample.at) / 2 if name == "at" else None)
        before = _earlier(samples, index, max(_SMOOTHING, spacing))
        for name in ("fetched", "processed", "pages", "duplicates", "skipped", "errors", "bytes"):
            columns[name].append(round(max(0.0, _rate(before, sample, name)), 2))
        answers, waited = sample.responses - before.responses, sample.response_seconds - before.response_seconds
        columns["response"].append(round(waited / answers, 5) if answers > 0 else None)
        for name in ("at", "queued", "lag"):
            columns[name].append(getattr(sample, name))
        previous = sample
    return dict(columns)


def _earlier(samples: Sequence[Sample], index: int, seconds: float) -> Sample:
    found = bisect_right(samples, samples[index].active - seconds, hi=index, key=lambda sample: sample.active)
    return samples[max(0, found - 1)]


def _rate(before: Sample, after: Sample, total: str) -> float:
    ran = after.active - before.active
    return (getattr(after, total) - getattr(before, total)) / ran if ran > 0 else 0.0


def _next(last: Sample, now: Status, workers: list[Heartbeat]) -> Sample:
    at = time.time()
    ran = at - last.at if at - last.at < _LONGEST_STEP else 0.0

    def grown(name: str) -> float:
        """Workers' own totals end with them, so their rates are summed up here."""
        return float(getattr(last, name)) + ran * sum(worker.rates.get(name, 0.0) for worker in workers)

    return Sample(
        at=at,
        active=last.active + ran,
        processed=now.finished_urls,
        pages=now.pages,
        duplicates=now.duplicates,
        errors=errors_of(now),
        fetched_pages=now.fetched_pages,
        queued=now.queued + now.retrying,
        lag=now.unprocessed,
        bytes=grown("bytes"),
        responses=grown("responses"),
        response_seconds=grown("response_seconds"),
        steps=_step_costs([worker for worker in workers if worker.kind == "processor"]) or last.steps,
    )


def _step_costs(workers: list[Heartbeat]) -> dict[str, float]:
    costs: dict[str, float] = defaultdict(float)
    if pages := sum(worker.meter.get("pages", 0) for worker in workers):
        for name, seconds in (item for worker in workers for item in worker.meter.items()):
            if name.startswith("step:"):
                costs[name.removeprefix("step:")] += seconds / pages
    return dict(costs)
