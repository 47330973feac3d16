"""The topics for consumers: classified pages and failed ones."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any
from zlib import crc32

import msgspec
from kafka import KafkaConsumer, TopicPartition

from stream.kafka_topics import MAX_MESSAGE_BYTES, Sender, Topics, patiently
from stream.records import FailedPage, Page

_encode_json = msgspec.json.Encoder().encode
_decode_page = msgspec.json.Decoder(Page).decode


class KafkaPublisher:
    """Implements `Publisher`."""

    _MAX_UNCONFIRMED = 2000

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._sender = Sender(topics)

    def publish(self, pages: Sequence[Page], failures: Sequence[FailedPage]) -> None:
        topics = self._topics
        for page in pages:
            # By URL, so that a page's versions stay in order.
            self._sender.send(topics.classified, _fitted(page), page.id.encode(), crc32(page.url.encode()))
        for failure in failures:
            self._sender.send(topics.failed, _encode_json(failure), None, 0)
        if self._sender.forget_delivered() > self._MAX_UNCONFIRMED:
            self.confirm()

    def confirm(self) -> None:
        self._sender.confirm()


def _fitted(page: Page) -> bytes:
    """The rare page that is too large for a message keeps only the start of its text. Its Parquet row is whole."""
    value = _encode_json(page)
    if len(value) < MAX_MESSAGE_BYTES - 2**16:
        return value
    parts: dict[str, Any] = {"markdown": "", "tokens": [], "images": [], "json_ld": None, "extra": {"truncated": True}}
    return _encode_json(msgspec.structs.replace(page, text=page.text[: 2**20], **parts))


def follow(topics: Topics, latest: int | None) -> Iterator[list[Page]]:
    """About the `latest` pages, or all, then new ones as they come. An empty batch means that it has caught up."""
    with closing(patiently(lambda: KafkaConsumer(**topics.connection, auto_offset_reset="earliest"))) as consumer:
        numbers = patiently(lambda: consumer.partitions_for_topic(topics.classified))
        partitions = [TopicPartition(topics.classified, number) for number in numbers]
        consumer.assign(partitions)
        starts = patiently(lambda: consumer.beginning_offsets(partitions))
        ends = patiently(lambda: consumer.end_offsets(partitions))
        for partition in partitions:
            first = 0 if latest is None else ends[partition] + latest // -len(partitions)
            consumer.seek(partition, max(starts[partition], first))
        while True:
            pages = []
            for messages in patiently(lambda: consumer.poll(timeout_ms=500, max_records=64)).values():
                for message in messages:
                    with suppress(msgspec.DecodeError):
                        pages.append(_decode_page(message.value or b""))
            if pages or all(patiently(partial(consumer.position, p)) >= ends[p] for p in partitions):
                yield sorted(pages, key=lambda page: page.fetched_at)
