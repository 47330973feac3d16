"""Shows on standard error how far a pass over the corpus has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

_PLAIN_LINE_EVERY = 5.0
_shown = ContextVar("shown", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Calls made inside draw a bar on a terminal, and elsewhere write a line every few seconds."""
    token = _shown.set(True)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with each amount done."""
    if _shown.get() and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)
        return
    done, last_line = 0, monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if _shown.get() and monotonic() - last_line > _PLAIN_LINE_EVERY:
            print(f"{label}: {done:,} of {total or done:,}", file=sys.stderr)
            last_line = monotonic()

    if _shown.get() and total is None:
        print(f"{label}...", file=sys.stderr)
    yield advance
