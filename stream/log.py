"""The log between fetchers and processors, and the topics that processors publish."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from stream.records import FailedPage, Fetched, Page


class Message(msgspec.Struct, frozen=True):
    partition: int
    offset: int
    value: bytes


class Backlog(msgspec.Struct, frozen=True):
    """What the log holds beyond the committed offsets."""

    messages: int
    size: int


class LogWriter(Protocol):
    def append(self, records: Sequence[Fetched]) -> None:
        """Returns once the records are durable. It waits through an outage, and may then write some twice."""

    def backlog(self) -> Backlog: ...


class LogReader(Protocol):
    """One processor's share of the partitions."""

    def poll(self, limit: int, timeout: float) -> list[Message]:
        """The next messages, in order within each partition. They start at the committed offset, or after `seek`."""

    def assignment(self) -> dict[int, int]:
        """The partitions that are ours, each with a number that changes whenever it is assigned to us afresh."""

    def seek(self, partition: int, offset: int) -> None: ...

    def commit(self, partition: int, offset: int) -> None:
        """Says that everything before `offset` is in the output, so the log may forget it."""

    def close(self) -> None: ...


class Publisher(Protocol):
    def publish(self, pages: Sequence[Page], failures: Sequence[FailedPage]) -> None:
        """Starts sending. Nothing is sure to have arrived until `confirm` returns."""

    def confirm(self) -> None: ...
