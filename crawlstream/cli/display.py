"""Progress and summaries, for a terminal or a log file."""

import math
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from time import monotonic

import typer
from msgspec import to_builtins

from crawlstream import logs, summary
from crawlstream.api import read_status
from crawlstream.errors import CrawlstreamError
from crawlstream.local import Local
from crawlstream.run import Run, require_out
from crawlstream.settings import Settings
from crawlstream.status import Status

_RATE_WINDOW = 5.0
_SAME_SIGNAL = 0.5
_PLAIN_LINE_EVERY = 5.0
_REDRAW_EVERY = 0.25


def watched(work: Run, settings: Settings, role: str, *, dashboard: bool = False) -> Run:
    """The work, with the logs and the HTTP endpoints that were asked for."""
    logs.choose_format(settings.run, role)
    if dashboard:
        from crawlstream.dashboard.app import Dashboard

        return Dashboard(Local(require_out(settings)), settings.run).beside(work)
    if role in ("fetcher", "processor") and settings.run.port is not None:
        from crawlstream.dashboard.node import NodeEndpoints

        return NodeEndpoints(settings, role).beside(work)
    return work


def _follow(work: Run) -> tuple[Status | None, int | None]:
    """Shows progress until the work ends or is interrupted. Returns the last status, and any signal."""
    received: list[int] = []
    last_signal = -math.inf

    def interrupt(number: int, _: object) -> None:
        """The first lets the workers finish what they hold. A second ends that wait."""
        nonlocal last_signal
        # `timeout` and some service managers send one signal twice: to us, and to our group.
        if monotonic() - last_signal > _SAME_SIGNAL:
            last_signal = monotonic()
            received.append(number)
            raise KeyboardInterrupt

    now = None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    history: deque[tuple[float, int]] = deque()
    with suppress(KeyboardInterrupt), _display() as show, closing(work):
        for now in work:
            history.append((monotonic(), now.finished_urls))
            while history[-1][0] - history[0][0] > _RATE_WINDOW:
                history.popleft()
            (start, before), (end, after) = history[0], history[-1]
            show(now, max(0, after - before) / (end - start) if end > start else 0.0)
    return now, received[0] if received else None


def follow_to_end(work: Run, out: str) -> None:
    """Follows a local run, prints its summary, and exits with a status that tells how it went."""
    started = monotonic()
    now, interruption = _follow(work)
    if now is not None and interruption:
        _show_summary("Stopped. The same command resumes.", read_status(out), out)
    if now is None or interruption:
        raise typer.Exit(128 + (interruption or signal.SIGINT))
    _show_summary(f"Done in {monotonic() - started:,.1f} s.", now, out)
    if not now.pages:
        raise CrawlstreamError(summary.why_empty(now))


def follow_node(work: Run) -> None:
    """A node that is asked to stop has done nothing wrong, so it exits with 0 either way."""
    now, interruption = _follow(work)
    if now is not None:
        _show_summary("This node has stopped." if interruption else "Done.", now)
        if not interruption and not now.pages:
            raise CrawlstreamError(summary.why_empty(now))


def seeding_progress() -> Callable[[int], None]:
    if logs.is_json():
        return _at_most_every(1.0, lambda read: logs.event("seeding", f"{read:,} seeds read", read=read))
    end = "\r" if sys.stderr.isatty() else "\n"
    return _at_most_every(1.0, lambda read: print(f"{read:,} seeds read", end=end, file=sys.stderr, flush=True))


def _show_summary(headline: str, now: Status, out: str | None = None) -> None:
    if logs.is_json():
        logs.event("summary", headline, status=to_builtins(now), hints=summary.hints(now))
        return
    others = "/records, " * bool(now.records) + "/duplicates and /fetches"
    rows = summary.table(now) + ([("Output", f"{out.rstrip('/')}/pages, {others}")] if out else [])
    print(headline, *(f"  {label:<12}{value}" for label, value in rows), *summary.hints(now), sep="\n", flush=True)


def show_sample(out: str) -> None:
    print("\nSome of the pages:")
    for _, page in Local(out).feed().read(0)[1:9]:
        print(summary.printable(f"  {page.language or '':<4}{page.topic or '':<15}{page.title}"))
    print(f"\nRead them in Python with pyarrow.parquet.read_table({f'{out}/pages'!r}).")


@contextmanager
def _display() -> Iterator[Callable[[Status, float], None]]:
    if logs.is_json():
        yield _at_most_every(_PLAIN_LINE_EVERY, logs.progress)
        return
    if not sys.stderr.isatty():
        yield _at_most_every(_PLAIN_LINE_EVERY, lambda now, rate: print(summary.progress(now, rate), file=sys.stderr))
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    spinner = Spinner("dots", Text("Starting"))

    def draw(now: Status, rate: float) -> None:
        spinner.update(text=Text(summary.progress(now, rate), style="bold"))
        details = Table.grid(padding=(0, 2), pad_edge=True)
        for label, value in summary.table(now)[2:]:
            details.add_row(Text(label, style="dim"), Text(value))
        live.update(Group(spinner, details), refresh=True)

    with Live(spinner, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield _at_most_every(_REDRAW_EVERY, draw)


def _at_most_every(seconds: float, show: Callable[..., None]) -> Callable[..., None]:
    due = monotonic() + min(seconds, 1.0)

    def limited(*figures: object) -> None:
        nonlocal due
        if monotonic() >= due:
            due = monotonic() + seconds
            show(*figures)

    return limited
