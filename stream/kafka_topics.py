"""A crawl's Kafka topics, and sending to them through outages."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from kafka import KafkaProducer, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import AuthorizationError, KafkaError, MessageSizeTooLargeError, TopicAlreadyExistsError

from stream.errors import StreamError
from stream.records import MAX_BODY_BYTES

log = logging.getLogger(__name__)


MAX_MESSAGE_BYTES = 4 * MAX_BODY_BYTES
"""A classified page holds its text three times: plain, as Markdown and as tokens."""


class Topics(msgspec.Struct, frozen=True):
    """One crawl's place on a Kafka cluster."""

    connection: dict[str, Any]
    """Arguments that all of kafka-python's clients take."""
    name: str
    partitions: int
    group: str
    keep_log: bool

    @property
    def fetched(self) -> str:
        return f"{self.name}.pages.fetched"

    @property
    def classified(self) -> str:
        return f"{self.name}.pages.classified"

    @property
    def failed(self) -> str:
        return f"{self.name}.pages.failed"

    @property
    def all(self) -> list[str]:
        return [self.fetched, self.classified, self.failed]

    def create_missing(self, admin: Any) -> None:
        brokers = len(admin.describe_cluster()["brokers"])
        safe = {"max.message.bytes": str(MAX_MESSAGE_BYTES), "min.insync.replicas": "2" if brokers >= 3 else "1"}
        # Time must never take an unprocessed page. Small segments let trimming free the disk soon.
        forever = {"retention.ms": "-1", "retention.bytes": "-1", "segment.bytes": str(2 * MAX_MESSAGE_BYTES)}
        wanted = {
            self.fetched: (self.partitions, safe | forever | {"cleanup.policy": "delete"}),
            self.classified: (self.partitions, safe),
            self.failed: (1, safe),
        }
        existing = set(admin.list_topics())
        for topic, (partitions, configs) in wanted.items():
            if topic not in existing:
                options = {"num_partitions": partitions, "replication_factor": min(3, brokers), "configs": configs}
                with suppress(TopicAlreadyExistsError):
                    admin.create_topics({topic: options}, wait_for_metadata=True)

    def delete(self, admin: Any) -> None:
        if existing := set(self.all) & set(admin.list_topics()):
            admin.delete_topics(list(existing))

    def end_offsets(self, admin: Any) -> list[int]:
        """Of the log's partitions, however many it really has."""
        described = admin.describe_topics([self.fetched])[0]["partitions"]
        partitions = [TopicPartition(self.fetched, number) for number in range(len(described))]
        ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
        return [ends[partition].offset for partition in partitions]


def patiently[T](action: Callable[[], T]) -> T:
    # A new broker or a moved leader is refused once or twice, which is no outage.
    warn_at = time.monotonic() + 2
    while True:
        try:
            return action()
        except (AuthorizationError, MessageSizeTooLargeError) as error:
            raise StreamError(f"Kafka refused us: {error}. Check the topics' permissions and size limits.") from error
        except (KafkaError, ConnectionError, TimeoutError) as error:
            if time.monotonic() > warn_at:
                warn_at = time.monotonic() + 30
                log.warning("Waiting for Kafka (%s).", type(error).__name__)
            time.sleep(0.5)


class Sender:
    """Remembers each message until Kafka has it, and sends again those that it gave up on."""

    def __init__(self, topics: Topics) -> None:
        self._unconfirmed: list[tuple[Any, tuple[str, bytes, bytes | None, int]]] = []
        self._partitions: dict[str, int] = {}
        self._producer = patiently(
            lambda: KafkaProducer(
                **topics.connection,
                acks="all",
                metrics_enabled=False,
                batch_size=256 * 1024,
                linger_ms=20,
                max_request_size=MAX_MESSAGE_BYTES,
                allow_auto_create_topics=False,
            )
        )

    def send(self, topic: str, value: bytes, key: bytes | None, spread: int) -> None:
        """Messages with the same `spread` go to the same partition."""
        if topic not in self._partitions:
            self._partitions[topic] = len(patiently(lambda: self._producer.partitions_for(topic)))
        future = patiently(lambda: self._producer.send(topic, value, key, partition=spread % self._partitions[topic]))
        self._unconfirmed.append((future, (topic, value, key, spread)))

    def forget_delivered(self) -> int:
        self._unconfirmed = [sent for sent in self._unconfirmed if not sent[0].succeeded()]
        return len(self._unconfirmed)

    def confirm(self) -> None:
        patiently(self._flush)

    def _flush(self) -> None:
        sent, self._unconfirmed = self._unconfirmed, []
        for future, message in sent:
            if future.failed():
                self.send(*message)
            else:
                self._unconfirmed.append((future, message))
        self._producer.flush(timeout=5)
        if self.forget_delivered():
            raise self._unconfirmed[0][0].exception or TimeoutError
