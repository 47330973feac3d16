"""Runs worker processes, and replaces those that die."""

import logging
import math
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Self

import msgspec

from crawlstream import heartbeats
from crawlstream.backend import Backend
from crawlstream.errors import CrawlstreamError
from crawlstream.jobs import Fetch, Import, Job, Process
from crawlstream.pickling import pickled
from crawlstream.seeding import wrapper_text
from crawlstream.settings import Settings
from crawlstream.worker import FATAL
from frontier.sharing import FETCHERS
from frontier.store import Store
from stream.analysers import Recipe
from stream.children import spawn
from stream.duplicates.settings import DuplicateSettings

log = logging.getLogger("crawlstream")

ANALYSERS_PER_PROCESSOR = 4
"""One processor can judge and write about as fast as this many analysers can work."""

_STOP_PATIENCE = 10.0
_FAILURES_A_MINUTE = 5


def usable_cores() -> int:
    cores = os.process_cpu_count() or 1
    # A container sees the machine's cores, and is held to its quota.
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def fetch_jobs(backend: Backend, settings: Settings, count: int) -> list[Job]:
    rate = settings.fetch.max_rate
    return [Fetch(backend, msgspec.structs.replace(settings.fetch, max_rate=rate and rate / count))] * count


def process_jobs(
    backend: Backend, settings: Settings, duplicates: DuplicateSettings, out: str, slots: int
) -> list[Job]:
    try:
        own_code = pickled((settings.steps, settings.handlers))
    except Exception as error:
        raise CrawlstreamError(
            f"A step cannot be sent to the worker processes: {error}. Open files and connections inside the step."
        ) from error
    analysers = math.ceil((settings.run.processes or usable_cores()) / slots)
    recipe = Recipe(settings.stream, duplicates, own_code, wrapper_text(settings) if backend.replay else None)
    return [Process(backend, recipe, out, analysers, slot, slots) for slot in range(slots)]


def processors_for(settings: Settings) -> int:
    return math.ceil((settings.run.processes or usable_cores()) / ANALYSERS_PER_PROCESSOR)


class _Worker(msgspec.Struct, frozen=True):
    name: str
    job: Job
    process: subprocess.Popen[bytes]


class Supervisor:
    def __init__(self, jobs: Sequence[Job], store: Store, keep_open: Sequence[int] = ()) -> None:
        self._jobs = jobs
        self._store = store
        self._keep_open = keep_open
        self._workers: dict[Connection, _Worker] = {}
        self._failures: list[float] = []
        self._stopping = False

    @property
    def is_importing(self) -> bool:
        return any(isinstance(worker.job, Import) for worker in self._workers.values())

    def __enter__(self) -> Self:
        for job in self._jobs:
            self._start(job)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Asks the workers to finish what they hold. Killing them instead would lose nothing but time."""
        self._stopping = True
        give_up = time.monotonic() + _STOP_PATIENCE
        try:
            for worker in self._workers.values():
                worker.process.terminate()
            while self._workers and time.monotonic() < give_up:
                try:
                    self.watch(0.1)
                except CrawlstreamError:
                    if kind is None:
                        raise
        finally:
            for connection, worker in self._workers.items():
                worker.process.kill()
                worker.process.wait()
                connection.close()

    def watch(self, seconds: float) -> None:
        """Waits up to `seconds` for word from the workers. Raises the error of one that cannot go on."""
        ready = wait(list(self._workers), seconds)
        for connection in [connection for connection in self._workers if connection in ready]:
            try:
                level, message = connection.recv()
            except EOFError, OSError:
                self._bury(connection)
                continue
            if level == FATAL:
                raise CrawlstreamError(message)
            log.log(level, "%s", message)

    def _start(self, job: Job) -> None:
        process, connection = spawn("crawlstream.worker", self._keep_open)
        name = f"{socket.gethostname()}-{process.pid}-{secrets.token_hex(2)}"
        self._workers[connection] = _Worker(name, job, process)
        with suppress(ConnectionError):
            connection.send((name, job))

    def _bury(self, connection: Connection) -> None:
        worker = self._workers.pop(connection)
        connection.close()
        status = worker.process.wait()
        if self._stopping or (status == 0 and isinstance(worker.job, Import)):
            return
        if status == 0:
            self._start(worker.job)
            return
        heartbeats.mark_dead(self._store, worker.name)
        # We know that it is dead, so its hosts need not wait for their leases to expire.
        self._store.evict(worker.name)
        self._store.post(FETCHERS, worker.name, b"", 0)
        if status > 0:
            now = time.monotonic()
            self._failures = [*(moment for moment in self._failures if moment > now - 60), now]
            if len(self._failures) >= _FAILURES_A_MINUTE:
                raise CrawlstreamError("Workers keep failing, as shown above. Nothing is lost. Please report this.")
        log.warning("A worker ended (status %d) and was replaced.", status)
        self._start(worker.job)
