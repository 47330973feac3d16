"""The main function of a worker process."""

import logging
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from crawlstream.errors import CrawlstreamError, explained

FATAL = 100
"""The log level of an error that restarting the worker would not mend."""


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
    except EOFError, OSError:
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
