"""Runs a real fetcher node in this process, on stores in memory."""

import sqlite3
import time
from dataclasses import dataclass

import msgspec
import uvloop

from crawler.node import Node
from crawlstream import access, seeding, seeds, status
from crawlstream.settings import load
from frontier import description
from frontier.sqlite import SqliteStore
from frontier.urls import host_of
from stream.decode import decode
from stream.records import PAGE, Fetched, decompress
from stream.sqlite_log import SqliteLog
from tests.product import path_of
from tests.web import Dns


@dataclass
class Result:
    records: list[Fetched]
    left_out: dict[str, int]

    @property
    def outcomes(self):
        return {path_of(record.url): record.outcome for record in self.records}

    @property
    def pages(self):
        return sorted({path_of(record.url) for record in self.records if record.outcome == PAGE})

    def __getitem__(self, path):
        return next(record for record in self.records if path_of(record.url) == path)

    def text(self, path):
        record = self[path]
        return decode(decompress(record.body), record.content_type, record.url)[1]


def crawl(*typed, names=None, listed=(), **options):
    """`typed` are seeds from the command line and `listed` from a file. Only the hosts in `names` exist in DNS."""
    dns = Dns(names or {})
    try:
        settings = load({"delay": 0, "dns": [dns.address], **options})
        urls = seeds.typed(typed)[0]
        store, log = SqliteStore(_memory()), SqliteLog(_memory(), 1, [0])
        crawl = seeding.establish(store, settings, set(map(host_of, urls)), {"partitions": 1}, whole=True)
        seeding.sow(store, crawl, [*urls, *listed], retry_unreachable=False, progress=lambda _: None)
        give_up = time.monotonic() + 150

        def is_done():
            assert time.monotonic() < give_up, "the crawl did not end"
            return status.is_idle(description.load(store), store.counts())

        uvloop.run(Node("test", access.prepared(settings, typed).fetch, store, log).run(is_done))
    finally:
        dns.close()
    records = []
    while messages := log.poll(10_000, 0):
        records += [msgspec.msgpack.decode(message.value, type=Fetched) for message in messages]
    assert "internal-error" not in {record.outcome for record in records}
    return Result(records, store.counts().left_out)


def _memory():
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
