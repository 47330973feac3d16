"""One look at a crawl from outside: everything that an operator's views are made from."""

import time
from typing import TYPE_CHECKING

import msgspec

from crawlstream import heartbeats, history, status
from crawlstream.backend import Backend
from crawlstream.heartbeats import Heartbeat
from crawlstream.history import Sample
from crawlstream.local import Local
from crawlstream.status import Status
from frontier import description
from frontier.description import Crawl
from frontier.store import Store
from stream.log import LogWriter

if TYPE_CHECKING:
    from crawlstream.cluster import Cluster


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    at: float
    crawl: Crawl
    status: Status
    workers: list[Heartbeat]
    samples: list[Sample]
    local: bool
    stopped: bool
    """No process holds this local crawl."""

    def living(self, kind: str) -> list[Heartbeat]:
        return [worker for worker in self.workers if worker.alive and worker.kind == kind]


def take_once(backend: Local | Cluster) -> Reading:
    if isinstance(backend, Local):
        log = backend.log_writer(backend.join())
        return take(backend, backend.store(), log)
    with backend.joined() as (_, lent):
        return take(backend, backend.store(), lent)


def take(backend: Backend, store: Store, log: LogWriter) -> Reading:
    # A crawl that ends between the two looks is then done, and never stopped.
    stopped = isinstance(backend, Local) and not backend.is_running()
    now = status.read(store, log)
    return Reading(
        at=time.time(),
        crawl=description.load(store),
        status=now,
        workers=[msgspec.structs.replace(beat, alive=beat.alive and not stopped) for beat in heartbeats.read(store)],
        samples=history.read(store),
        local=isinstance(backend, Local),
        stopped=stopped,
    )
