"""The process that runs the steps. It holds no state, so it may be killed at any moment."""

import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

import msgspec

from stream.analysers import Analysis, Recipe
from stream.errors import Drop, StreamError
from stream.records import Fetched
from stream.steps import Steps

_encode = msgspec.msgpack.Encoder().encode
_decode_batch = msgspec.msgpack.Decoder(list[Fetched]).decode


def serve(parent: Connection) -> None:
    # A service manager signals every process, and the processor still needs us while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        recipe: Recipe = parent.recv()
        try:
            own, handlers = pickle.loads(recipe.own_code)
            steps = partial(Steps(recipe, handlers).run, own=own)
        except Exception as error:
            return parent.send(str(error) if isinstance(error, StreamError) else f"Could not load a step: {error!r}")
        parent.send(None)
        while True:
            results = []
            for fetched in _decode_batch(parent.recv_bytes()):
                # The alarm's default action ends the process, even inside C code or after the parent has died.
                signal.setitimer(signal.ITIMER_REAL, recipe.settings.page_seconds)
                results.append(msgspec.Raw(_analyse(fetched, steps)))
            signal.setitimer(signal.ITIMER_REAL, 0)
            parent.send_bytes(_encode(results))


def _analyse(fetched: Fetched, steps: Callable[[Fetched], Analysis]) -> bytes:
    try:
        analysis = steps(fetched)
        if (page := analysis.page) and page.extra:
            page.extra = msgspec.json.decode(msgspec.json.encode(page.extra))
        return _encode(analysis)
    except Drop as drop:
        return _encode(Analysis(reason=str(drop.reason)[:60]))
    except Exception as error:
        return _encode(Analysis(reason="step-error", detail=ascii(error)[:1000]))
