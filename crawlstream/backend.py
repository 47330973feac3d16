"""All that differs between one machine and a cluster: the stores and the log."""

from typing import TYPE_CHECKING, Protocol

from frontier.description import Crawl
from frontier.store import Store
from stream.log import LogReader, LogWriter, Publisher

if TYPE_CHECKING:
    from stream.duplicates.store import IndexStore


class Backend(Protocol):
    """Holds addresses only, so it can be sent to a worker process. Each method opens a connection."""

    def store(self) -> Store: ...

    def log_writer(self, crawl: Crawl) -> LogWriter: ...

    def log_reader(self, crawl: Crawl, slot: int, slots: int) -> LogReader:
        """For the processor that is number `slot` of this machine's `slots`."""

    def publisher(self) -> Publisher: ...

    def index_store(self) -> "IndexStore": ...
