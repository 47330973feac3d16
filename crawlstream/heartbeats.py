"""What each worker says of itself, once a second."""

import os
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
import psutil

from frontier.store import Store
from stream import children

WORKERS = "workers"
_ALIVE = "alive"
_EVERY = 1.0
_SILENCE = 5.0
_REMEMBERED = 600.0

Meter = defaultdict[str, float]
"""A worker's running totals and present levels, by name.

Fetchers total `urls`, `responses`, `bytes` and `response_seconds`, and have the levels `hosts`, `capacity` and
`held_back` (1 while the log is too full). Processors total `urls`, `pages` and `step:NAME`, in CPU seconds.
"""


class Heartbeat(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    machine: str
    at: float
    """By the worker's own clock."""
    cpu: float
    """Cores in use over the last second, with its analysers."""
    cores: int
    """How many it could use."""
    memory: int
    meter: dict[str, float]
    rates: dict[str, float]
    """The meter's growth a second, lately."""
    alive: bool = True


@contextmanager
def beating(store: Store, name: str, kind: str, cores: int) -> Iterator[Meter]:
    """A worker that ends cleanly takes its heartbeat down. One that dies leaves it to be seen."""
    meter: Meter = defaultdict(float)
    stop = threading.Event()
    thread = threading.Thread(target=_beat, args=(store, name, kind, cores, meter, stop), daemon=True)
    thread.start()
    try:
        yield meter
    finally:
        stop.set()
    thread.join()
    store.post(WORKERS, name, b"", 0)


def mark_dead(store: Store, name: str) -> None:
    store.post(_ALIVE, name, b"", 0)


def read(store: Store) -> list[Heartbeat]:
    """Whether a worker is alive is judged on the store's clock."""
    alive = store.notes(_ALIVE)
    beats = (msgspec.json.decode(note, type=Heartbeat) for _, note in sorted(store.notes(WORKERS).items()))
    return [msgspec.structs.replace(beat, alive=beat.name in alive) for beat in beats]


def _beat(store: Store, name: str, kind: str, cores: int, meter: Meter, stop: threading.Event) -> None:
    then, before = time.monotonic() - _EVERY, {"cpu": _usage()[0]}
    while True:
        cpu, memory = _usage()
        now, totals = time.monotonic(), {key: float(value) for key, value in meter.copy().items()}
        rates = {key: (value - before.get(key, 0)) / (now - then) for key, value in (totals | {"cpu": cpu}).items()}
        beat = Heartbeat(
            name=name,
            kind=kind,
            machine=socket.gethostname(),
            at=time.time(),
            cpu=max(0.0, rates.pop("cpu")),
            cores=cores,
            memory=memory,
            meter=totals,
            rates=rates,
        )
        then, before = now, totals | {"cpu": cpu}
        # The worker's own use of the store reports whatever is wrong with it.
        with suppress(Exception):
            store.post(_ALIVE, name, b"", _SILENCE)
            store.post(WORKERS, name, msgspec.json.encode(beat), _REMEMBERED)
        if stop.wait(_EVERY):
            return


def _usage() -> tuple[float, int]:
    cpu, memory = 0.0, 0
    for pid in (os.getpid(), *children.living()):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    return cpu, memory
