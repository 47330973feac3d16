"""One contract for both logs."""

import secrets
import sqlite3
import time
from datetime import UTC, datetime
from random import Random

import msgspec
import pytest
from kafka import KafkaAdminClient

from stream.kafka_log import KafkaLogReader, KafkaLogWriter
from stream.kafka_topics import Topics
from stream.records import MAX_BODY_BYTES, Fetched, compress, decompress
from stream.sqlite_log import SqliteLog

PARTITIONS = 2


@pytest.fixture(params=["sqlite", "kafka"])
def log(request, tmp_path):
    """A writer, and a function that opens a reader."""
    if request.param == "sqlite":

        def connect():
            return SqliteLog(sqlite3.connect(tmp_path / "log", isolation_level=None), PARTITIONS, range(PARTITIONS))

        return connect(), connect
    topics = new_topics(request.getfixturevalue("kafka_server"))
    with KafkaAdminClient(**topics.connection) as admin:
        topics.create_missing(admin)
    return KafkaLogWriter(topics), lambda: KafkaLogReader(topics)


def new_topics(server):
    name = secrets.token_hex(4)
    return Topics({"bootstrap_servers": server.address}, name, PARTITIONS, name, False)


def record(number, body=b""):
    return Fetched(
        id=f"{number:08x}" * 4, url=str(number), host="h", outcome="ok", fetched_at=datetime.now(UTC), body=body
    )


def read(reader, count):
    messages, give_up = [], time.monotonic() + 60
    while len(messages) < count and time.monotonic() < give_up:
        messages += reader.poll(7, 0.1)
    return messages


def decoded(messages, partition=None):
    return [msgspec.msgpack.decode(m.value, type=Fetched) for m in messages if partition in (None, m.partition)]


def test_records_come_back_in_order_within_their_partition(log):
    writer, open_reader = log
    records = [record(number) for number in range(20)]
    writer.append(records[:9])
    writer.append(records[9:])
    reader = open_reader()
    messages = read(reader, 20)
    assert [decoded(messages, 0), decoded(messages, 1)] == [records[::2], records[1::2]]
    assert set(reader.assignment()) == {0, 1}
    reader.seek(1, [m.offset for m in messages if m.partition == 1][-2])
    assert decoded(read(reader, 2)) == [records[17], records[19]]
    reader.close()


def test_only_what_is_uncommitted_is_read_again_and_counts_as_backlog(log):
    writer, open_reader = log
    writer.append([record(number * 2) for number in range(5)])
    assert writer.backlog().messages == 5
    first = open_reader()
    first.commit(0, read(first, 5)[2].offset + 1)
    first.close()
    assert writer.backlog().messages == 2
    second = open_reader()
    rest = read(second, 2)
    assert [fetched.url for fetched in decoded(rest)] == ["6", "8"]
    second.commit(0, rest[-1].offset + 1)
    second.close()
    assert (writer.backlog().messages, writer.backlog().size) == (0, 0)


def test_a_kafka_reader_gets_partitions_from_a_rebalance_that_ends_between_two_polls(kafka_server):
    topics = new_topics(kafka_server)
    reader = KafkaLogReader(topics)
    with KafkaAdminClient(**topics.connection) as admin:
        # It joins while there is no topic. The topic's coming is then what starts the next rebalance.
        assert [reader.poll(7, 1) for _ in range(8)] == [[]] * 8
        topics.create_missing(admin)
    KafkaLogWriter(topics).append([record(0)])
    time.sleep(0.5)
    early = reader.poll(7, 0.001)
    time.sleep(0.5)
    assert [fetched.url for fetched in decoded(early or read(reader, 1))] == ["0"]
    reader.close()


def test_what_was_committed_is_no_backlog_once_kafka_forgets_the_group(kafka_server):
    topics = new_topics(kafka_server)
    with KafkaAdminClient(**topics.connection) as admin:
        topics.create_missing(admin)
        writer, reader = KafkaLogWriter(topics), KafkaLogReader(topics)
        writer.append([record(number * 2) for number in range(5)])
        reader.commit(0, read(reader, 5)[2].offset + 1)
        reader.close()
        admin.delete_groups([topics.group])
        assert topics.group not in str(admin.list_groups())
    assert writer.backlog().messages == 2


def test_the_largest_page_fits(log):
    writer, open_reader = log
    body = Random(1).randbytes(MAX_BODY_BYTES)
    writer.append([record(0, compress(body))])
    reader = open_reader()
    assert decompress(decoded(read(reader, 1))[0].body) == body
    reader.close()
