"""All that differs between one machine and a cluster: the stores and the log."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from frontier.description import Crawl
from frontier.store import Store
from stream.log import LogReader, LogWriter, Publisher
from stream.records import Page

if TYPE_CHECKING:
    from stream.duplicates.store import IndexStore


class Backend(Protocol):
    """Holds addresses only, so it can be sent to a worker process. Each method opens a connection."""

    @property
    def replay(self) -> str:
        """Empty, or the id of a second output that is being made from the kept log, with its own index and counts."""

    def join(self) -> Crawl:
        """The crawl, or an error that says at once why it cannot be reached."""

    def store(self) -> Store: ...

    def log_writer(self, crawl: Crawl) -> LogWriter: ...

    def log_reader(self, crawl: Crawl, slot: int, slots: int) -> LogReader:
        """For the processor that is number `slot` of this machine's `slots`."""

    def publisher(self, crawl: Crawl) -> Publisher: ...

    def follow(self, crawl: Crawl, latest: int | None) -> Iterator[list[Page]]:
        """About the `latest` classified pages, or all that are held, then new ones. An empty batch means caught up."""

    def index_store(self) -> IndexStore: ...
