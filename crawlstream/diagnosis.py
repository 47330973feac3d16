"""What limits a crawl, what to do about that, and when it will end."""

from typing import Literal

import msgspec

from crawlstream import history, summary
from crawlstream.heartbeats import Heartbeat
from crawlstream.reading import Reading

State = Literal["running", "stalled", "paused", "stopped", "done"]
Bottleneck = Literal["politeness", "fetchers", "processors", "server"]

_BUSY = 0.85
_TOLERABLE_LAG_SECONDS = 5.0
_TOLERABLE_LAG = 100
"""A processor holds a few batches at any moment."""
_RECENT = 10.0
_TREND = 60.0
_START = 5.0


class Diagnosis(msgspec.Struct, frozen=True):
    state: State
    bottleneck: Bottleneck | None
    sentence: str
    seconds_left: float | None = None


def diagnose(reading: Reading) -> Diagnosis:
    now = reading.status
    if now.done:
        if now.queued + now.retrying:
            return Diagnosis("done", None, f"The limit of {now.max_pages:,} pages was reached. Raise it to go on.")
        if not now.pages:
            return Diagnosis("done", None, summary.why_empty(now))
        return Diagnosis("done", None, "Nothing is queued, and all that was fetched is in the output.")
    if reading.stopped:
        return Diagnosis("stopped", None, "Stopped. The same command resumes.")
    if now.paused:
        return Diagnosis("paused", None, "The crawl is paused. `crawlstream resume` lets it go on.")
    return _missing_workers(reading) or Diagnosis("running", *_limit(reading), _seconds_left(reading))


def pace(reading: Reading, diagnosis: Diagnosis) -> list[tuple[str, str]]:
    """Rows for `status` about a crawl that is not over."""
    if diagnosis.state in ("done", "stopped"):
        return []
    fetched, processed = (history.rate(reading.samples, name, _RECENT) for name in ("fetched", "processed"))
    workers = [counted(len(reading.living(kind)), kind) for kind in ("fetcher", "processor")]
    workers += [f"{worker.kind} {worker.name} is dead" for worker in reading.workers if not worker.alive]
    rows = [("Workers", ", ".join(workers))]
    if diagnosis.state == "running":
        rows.append(("Rate", f"{fetched:,.1f} URLs/s fetched, {processed:,.1f} processed"))
    if diagnosis.seconds_left is not None:
        rows.append(("Time left", f"about {duration(diagnosis.seconds_left)}"))
    return rows


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(1, round(seconds))} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _missing_workers(reading: Reading) -> Diagnosis | None:
    now = reading.status
    if reading.local:
        # Its supervisor is running, and starts whatever is missing.
        return None if reading.living("processor") else Diagnosis("running", None, "The workers are starting.")
    if now.queued + now.retrying and not _budget_is_spent(reading) and not reading.living("fetcher"):
        return Diagnosis("stalled", "fetchers", "No fetcher is running. Start one with `crawlstream fetch`.")
    if now.uncommitted and not reading.living("processor"):
        return Diagnosis("stalled", "processors", "No processor is running. Start one with `crawlstream process`.")
    return None


def _limit(reading: Reading) -> tuple[Bottleneck | None, str]:
    now, fetchers = reading.status, reading.living("fetcher")
    tolerable = max(_TOLERABLE_LAG, _TOLERABLE_LAG_SECONDS * history.rate(reading.samples, "processed", _RECENT))
    held_back = any(fetcher.meter.get("held_back") for fetcher in fetchers)
    if held_back or now.unprocessed > tolerable:
        waiting = f"{counted(now.unprocessed, 'fetched page')} in line" + ", and fetchers held back" * held_back
        return "processors", f"Processors are the limit, with {waiting}. {_more(reading, 'process')}"
    if not now.queued + now.retrying or _budget_is_spent(reading):
        return None, "Nothing waits to be fetched, and the last pages are on their way to the output."
    if fetchers and _load(fetchers) > _BUSY:
        return "fetchers", f"Fetchers are the limit: they use all of their CPU. {_more(reading, 'fetch')}"
    capacity = sum(fetcher.meter.get("capacity", 0) for fetcher in fetchers)
    if now.due_hosts and fetchers and now.active_hosts >= _BUSY * capacity > 0:
        waiting = counted(now.due_hosts, "host")
        return "fetchers", f"Fetchers are the limit, with {waiting} waiting for a connection. Raise --connections."
    return "politeness", _politeness(reading)


def _politeness(reading: Reading) -> str:
    now, crawl, samples = reading.status, reading.crawl, reading.samples
    if not now.queued:
        return f"Nothing is due: {counted(now.retrying, 'URL')} will be retried or revisited later."
    if not now.active_hosts:
        if crawl.paused_hosts:
            return "The hosts that have work are paused or resting. `crawlstream resume` with --host frees one."
        return "Politeness is the limit: every host that has work is resting, after errors or for a long delay."
    delay, answers = crawl.policy.delay, history.rate(samples, "responses", _RECENT)
    response = history.rate(samples, "response_seconds", _RECENT) / answers if answers else 0.0
    start = f"Politeness is the limit: {counted(now.active_hosts, 'host')}, one request at a time"
    start += " each" * (now.active_hosts > 1)
    if response > delay:
        return f"{start}, and an answer takes {response * 1000:,.0f} ms. Add hosts to go faster."
    if samples and samples[-1].active > _RECENT and answers * (delay + response) < now.active_hosts / 2:
        return f"{start}, slowed beyond the delay by Crawl-delay, errors, a shared address or --max-rate."
    return f"{start}, {delay:g} s apart. Add hosts, or lower the delay if the sites allow it."


def _seconds_left(reading: Reading) -> float | None:
    """None while the frontier grows with no limit in sight."""
    now, samples = reading.status, reading.samples
    if not samples or samples[-1].active < _START:
        return None
    ends = []
    if not now.queued + now.retrying or _budget_is_spent(reading):
        ends.append(0.0)
    # The frontier grows at first. Only the time since it turned says how fast it empties.
    last = samples[-1]
    peak = max((s for s in samples if s.active >= last.active - _TREND), key=lambda sample: sample.queued)
    if peak.queued > last.queued and last.active - peak.active >= _START and not reading.crawl.policy.revisit:
        ends.append(last.queued * (last.active - peak.active) / (peak.queued - last.queued))
    if now.max_pages and (fetching := history.rate(samples, "fetched_pages", _TREND)) > 0:
        ends.append(max(0, now.max_pages - now.fetched_pages) / fetching)
    processing = history.rate(samples, "processed", _TREND)
    if not ends or processing <= 0:
        return None
    to_come = min(ends) * history.rate(samples, "fetched", _TREND)
    return max(min(ends), (now.unprocessed + to_come) / processing)


def _budget_is_spent(reading: Reading) -> bool:
    return reading.status.max_pages is not None and reading.status.fetched_pages >= reading.status.max_pages


def _load(workers: list[Heartbeat]) -> float:
    return sum(worker.cpu for worker in workers) / sum(worker.cores for worker in workers)


def _more(reading: Reading, command: str) -> str:
    return "More cores, or a cluster, would help." if reading.local else f"Start more `crawlstream {command}` nodes."
