"""The main function of a worker process, and the jobs that it can be given."""

import logging
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from crawler.settings import FetchSettings
from crawlstream.backend import Backend
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.output import open_folder
from crawlstream.status import TALLIES, is_drained
from frontier import description
from stream.analysers import Analysers, Recipe
from stream.records import Fetched

FATAL = 100
"""The log level of an error that restarting the worker would not mend."""

_SPARE_FILES = 128
_IMPORT_BATCH_BYTES = 2**20


class Fetch(msgspec.Struct, frozen=True):
    backend: Backend
    settings: FetchSettings

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        import uvloop

        from crawler.node import Node

        # A host that was given back keeps its connection for a while, so there can be two for each.
        room = max(1, (_raise_file_limit() - _SPARE_FILES) // 2)
        settings = msgspec.structs.replace(self.settings, connections=min(self.settings.connections, room))
        store = self.backend.store()
        uvloop.run(Node(name, settings, store, self.backend.log_writer(description.load(store))).run(should_stop))


class Process(msgspec.Struct, frozen=True):
    backend: Backend
    recipe: Recipe
    out: str
    analysers: int
    slot: int
    slots: int

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        analysers = Analysers(self.recipe, self.analysers)
        analysers.submit([])
        sys.meta_path.insert(0, _NoPandas())
        from stream import sink
        from stream.duplicates.index import DuplicateIndex
        from stream.processor import Processor

        folder, store = open_folder(self.out), self.backend.store()
        crawl, board = description.load(store), TALLIES + self.backend.replay
        with closing(analysers), closing(self.backend.log_reader(crawl, self.slot, self.slots)) as reader:
            sink.prepare(folder)
            Processor(
                reader=reader,
                publisher=self.backend.publisher(crawl),
                analysers=analysers,
                index=DuplicateIndex(self.backend.index_store(), self.recipe.duplicates),
                folder=folder,
                log_id=crawl.log_id,
                commit_seconds=self.recipe.settings.commit_seconds,
                is_drained=lambda: is_drained(store),
                report=lambda partition, tally: store.post(board, str(partition), msgspec.json.encode(tally)),
            ).run(should_stop)


class Import(msgspec.Struct, frozen=True):
    backend: Backend
    settings: FetchSettings
    files: list[Path]

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        from crawler import importer

        crawl = description.load(self.backend.store())
        log = self.backend.log_writer(crawl)
        batch: list[Fetched] = []
        size = 0
        for record in (record for file in self.files for record in importer.read(file, crawl.name, self.settings)):
            if should_stop():
                return
            batch.append(record)
            if (size := size + len(record.body) + 1000) > _IMPORT_BATCH_BYTES:
                log.append(batch)
                batch, size = [], 0
                while log.backlog().size > self.settings.max_backlog_mb * 2**20 and not should_stop():
                    time.sleep(0.2)
        log.append(batch)


Job = Fetch | Process | Import


class _NoPandas:
    """pyarrow imports pandas if it can, which takes longer than a small crawl."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


class _ToParent(logging.Handler):
    def __init__(self, parent: Connection) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self._parent.send((record.levelno, self.format(record)))


def serve(parent: Connection) -> None:
    stop: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop.append(number))
    try:
        name, job = parent.recv()
    except (EOFError, OSError):
        return
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_ToParent(parent)])
    status = 1
    try:
        with explained():
            job.run(name, lambda: bool(stop))
        status = 0
    except CrawlstreamError as error:
        logging.log(FATAL, "%s", error)
    except Exception:
        logging.exception("A worker failed and will be restarted.")
    # Threads may be waiting on a server that is down, and everything that matters is already durable.
    os._exit(status)


def _die_with(parent: Connection) -> None:
    with suppress(EOFError, OSError):
        parent.recv()
    os._exit(1)


def _raise_file_limit() -> int:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (2**20, 10240):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
            break
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
