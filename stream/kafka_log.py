"""The log on Kafka. Every call waits through an outage."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import msgspec
from kafka import ConsumerRebalanceListener, KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import OffsetSpec
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import KafkaError
from kafka.structs import OffsetAndMetadata

from stream.kafka_topics import Sender, Topics, patiently
from stream.log import Backlog, Message
from stream.records import Fetched

_SESSION_SECONDS = 10
_TYPICAL_MESSAGE_BYTES = 16_000

_encode = msgspec.msgpack.Encoder().encode


class KafkaLogWriter:
    """Implements `LogWriter`."""

    def __init__(self, topics: Topics, admin: Any = None) -> None:
        self._topics = topics
        self._lent_admin = admin
        self._messages, self._bytes = 1, _TYPICAL_MESSAGE_BYTES

    @cached_property
    def _sender(self) -> Sender:
        return Sender(self._topics)

    @cached_property
    def _admin(self) -> Any:
        return self._lent_admin or KafkaAdminClient(**self._topics.connection)

    def append(self, records: Sequence[Fetched]) -> None:
        for record in records:
            value = _encode(record)
            self._sender.send(self._topics.fetched, value, None, record.partition_key)
            self._messages, self._bytes = self._messages + 1, self._bytes + len(value)
        self._sender.confirm()

    def backlog(self) -> Backlog:
        """Kafka counts messages, so the size is estimated from those that this writer has sent."""
        messages = patiently(self.uncommitted)
        return Backlog(messages, messages * self._bytes // self._messages)

    def uncommitted(self) -> int:
        """Raises KafkaError in an outage."""
        topics = self._topics
        partitions = [TopicPartition(topics.fetched, number) for number in range(topics.partitions)]
        committed = self._admin.list_group_offsets({topics.group: partitions})[topics.group]
        starts = {partition: found for partition, found in committed.items() if found.offset >= 0}
        ends = self._admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
        used = [partition for partition in partitions if ends[partition].offset]
        # Kafka forgets a group's offsets after a week without members. What was trimmed had been committed.
        if unknown := [partition for partition in used if partition not in starts]:
            starts |= self._admin.list_partition_offsets(dict.fromkeys(unknown, OffsetSpec.EARLIEST))
        return sum(max(0, ends[partition].offset - starts[partition].offset) for partition in used)


class _Assignments(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the consumer's own thread, where nothing may block, so it only takes notes."""

    def __init__(self) -> None:
        self.current: dict[int, int] = {}
        self._numbers = count()

    def on_partitions_revoked(self, revoked: Iterable[Any]) -> None:
        gone = {partition.partition for partition in revoked}
        self.current = {partition: number for partition, number in self.current.items() if partition not in gone}

    def on_partitions_assigned(self, assigned: Iterable[Any]) -> None:
        self.current = {partition.partition: next(self._numbers) for partition in assigned} | self.current


class KafkaLogReader:
    """Implements `LogReader`."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._assignments = _Assignments()
        self._uncommitted: dict[int, int] = {}
        self._admin = patiently(lambda: KafkaAdminClient(**topics.connection))
        self._consumer = patiently(
            lambda: KafkaConsumer(
                **topics.connection,
                group_id=topics.group,
                enable_auto_commit=False,
                metrics_enabled=False,
                auto_offset_reset="earliest",
                allow_auto_create_topics=False,
                # A node that joins or leaves then moves only the partitions that it must.
                partition_assignment_strategy=[CooperativeStickyAssignor],
                session_timeout_ms=_SESSION_SECONDS * 1000,
                heartbeat_interval_ms=1000,
                fetch_max_wait_ms=100,
                fetch_max_bytes=4 * 2**20,
                max_partition_fetch_bytes=512 * 1024,
            )
        )
        self._consumer.subscribe([topics.fetched], listener=self._assignments)

    def poll(self, limit: int, timeout: float) -> list[Message]:
        self._send_commits()
        # kafka-python 3.0 drops a rebalance that new metadata began and that ended between two polls. The reader would
        # then have no partitions and send no heartbeats, for good.
        if self._consumer._coordinator.rejoining:
            self._consumer._coordinator.request_rejoin()
        batches = patiently(lambda: self._consumer.poll(timeout_ms=timeout * 1000, max_records=limit))
        return [Message(m.partition, m.offset, m.value or b"") for batch in batches.values() for m in batch]

    def assignment(self) -> dict[int, int]:
        return self._assignments.current

    def seek(self, partition: int, offset: int) -> None:
        # The partition may have been taken away this very moment.
        with suppress(ValueError, KeyError):
            self._consumer.seek(TopicPartition(self._topics.fetched, partition), offset)

    def commit(self, partition: int, offset: int) -> None:
        """Sent with the next poll, and again until it is taken or the partition has a new owner, who repeats it."""
        self._uncommitted[partition] = offset

    def close(self) -> None:
        self._send_commits()
        with suppress(KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)
            self._admin.close()

    def _send_commits(self) -> None:
        owned, topic = self._assignments.current, self._topics.fetched
        self._uncommitted = {partition: offset for partition, offset in self._uncommitted.items() if partition in owned}
        if offsets := {TopicPartition(topic, p): offset for p, offset in self._uncommitted.items() if offset}:
            with suppress(KafkaError):
                self._consumer.commit({p: OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}, 2000)
                self._uncommitted.clear()
                if not self._topics.keep_log:
                    self._admin.delete_records(offsets, timeout_ms=2000)
