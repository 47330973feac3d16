"""The process that runs the steps. It holds no state, so it may be killed at any moment."""

import pickle
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from time import monotonic

import msgspec

from stream.analysers import Analysis, Recipe
from stream.errors import Drop, StreamError
from stream.records import DUPLICATE, PAGE, UNCHANGED, WITHDRAWN, Fetched
from stream.steps import Steps

_MEANINGFUL = (PAGE, DUPLICATE, UNCHANGED, *WITHDRAWN)
"""Outcomes that stand for a row or decide a page's latest version, which a dropped page must not pass for."""


def _plain(value: object) -> object:
    """NumPy's numbers and arrays, which is what a user's own model returns."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"A page cannot hold a value of type {type(value).__name__}.")
    return value.tolist()


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode
_decode_batch = msgspec.msgpack.Decoder(list[Fetched]).decode


def serve(parent: Connection) -> None:
    """Answers the recipe with the model's topics, or with why it cannot be used. Then answers each batch."""
    # A service manager signals every process, and the processor still needs us while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        recipe: Recipe = parent.recv()
        try:
            own, handlers = pickle.loads(recipe.own_code)
            steps = Steps(recipe, handlers)
        except Exception as error:
            return parent.send(str(error) if isinstance(error, StreamError) else f"Could not load a step: {error!r}")
        parent.send(steps.topics)
        while True:
            pages = [steps.one_by_one(fetched, own) for fetched in _decode_batch(parent.recv_bytes())]
            parent.send_bytes(_encode(_analyse(pages, recipe.settings.page_seconds)))


def _analyse(pages: list[Iterator[Analysis | None]], page_seconds: float) -> list[msgspec.Raw]:
    """Takes all the pages through one step, then through the next."""
    results: dict[int, bytes] = {}
    time_left = dict.fromkeys(range(len(pages)), page_seconds)
    while len(results) < len(pages):
        for number in sorted(time_left.keys() - results.keys()):
            started = monotonic()
            # The alarm's default action ends the process, even inside C code or after the parent has died.
            signal.setitimer(signal.ITIMER_REAL, max(time_left[number], 0.001))
            if result := _advance(pages[number]):
                results[number] = result
            time_left[number] -= monotonic() - started
    signal.setitimer(signal.ITIMER_REAL, 0)
    return [msgspec.Raw(results[number]) for number in range(len(pages))]


def _advance(steps: Iterator[Analysis | None]) -> bytes | None:
    try:
        if (analysis := next(steps)) is None:
            return None
        if (page := analysis.page) and page.extra:
            page.extra = msgspec.json.decode(msgspec.json.encode(page.extra, enc_hook=_plain))
        return _encode(analysis)
    except Drop as drop:
        reason = str(drop.reason)[:60] or "dropped"
        return _encode(Analysis(reason=f"dropped-{reason}" if reason in _MEANINGFUL else reason))
    except Exception as error:
        return _encode(Analysis(reason="step-error", detail=ascii(error)[:1000]))
