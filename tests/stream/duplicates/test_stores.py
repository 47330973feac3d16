"""The contract of an index store, and what is particular to each."""

import random
import sqlite3
import time
import uuid

import pytest
import redis

from deploy.servers import Redis
from stream.duplicates.redis import RedisIndexStore
from stream.duplicates.sqlite import SqliteIndexStore
from stream.duplicates.store import shelf_prefix


def random_entries(rng, count, shelf=0, longest=8):
    return {
        shelf_prefix(shelf) + rng.randbytes(rng.choice([8, 16])): rng.randbytes(rng.randint(1, longest))
        for _ in range(count)
    }


def test_a_store_behaves_as_a_write_once_dictionary(store):
    rng, model, refused = random.Random(1), {}, {}
    for _ in range(150):
        entries = random_entries(rng, rng.randrange(60), shelf=rng.choice([0, 0, 7]), longest=200)
        absent = list(random_entries(rng, rng.randrange(3), shelf=rng.choice([0, 7, 8])))
        if model and rng.random() < 0.2:
            entries[rng.choice(list(model))] = b"other" * rng.choice([1, 50])
        if model and rng.random() < 0.2:
            absent.append(rng.choice(list(model)))
        entries = dict(rng.sample(list(entries.items()), len(entries)))
        free = model.keys().isdisjoint([*entries, *absent])
        assert store.write(entries, absent) == free
        (model if free else refused).update(entries)
    assert refused
    assert store.read([*refused, *model]) == model
    assert store.read([]) == {}


def test_forgetting_frees_old_shelves_only(store):
    rng = random.Random(2)
    shelves = {shelf: random_entries(rng, 5000 if shelf == 3 else 100, shelf, longest=100) for shelf in (0, 3, 4, 5)}
    everything = {key: value for entries in shelves.values() for key, value in entries.items()}
    assert store.write(everything)
    for _ in range(4):
        store.forget(before=5)
        assert store.read(list(everything)).items() <= everything.items()
    assert store.read(list(everything)) == shelves[0] | shelves[5]


def test_the_clock_counts_seconds_since_1970(store):
    assert time.time() - 1 <= store.now() <= time.time() + 1


def test_redis_keeps_every_bucket_packed_and_under_its_prefix(tmp_path, start_server):
    with redis.Redis.from_url(start_server(Redis(tmp_path)).url) as client:
        client.config_set("hash-max-listpack-entries", 128)
        store, rng = RedisIndexStore(client, "mine:"), random.Random(3)
        for count in (1, 10_000, 500, 500, 500):
            assert store.write(random_entries(rng, count, shelf=2, longest=80))
        keys = client.keys()
        assert all(key.startswith(b"mine:") for key in keys)
        assert [key for key in keys if client.object("encoding", key) == b"hashtable"] == [b"mine:2:long"]
        for _ in range(3):
            store.forget(before=3)
        assert client.keys() == []


def test_crawls_that_share_a_redis_do_not_see_each_other(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        one, other = (RedisIndexStore(client, f"{uuid.uuid4().hex}:") for _ in range(2))
        entries = random_entries(random.Random(4), 10)
        assert one.write(entries)
        assert other.read(list(entries)) == {}


def test_sqlite_reuses_the_space_that_it_forgets():
    database = sqlite3.connect(":memory:", isolation_level=None)
    store, rng, sizes = SqliteIndexStore(database), random.Random(6), []
    for shelf in range(1, 8):
        assert store.write(random_entries(rng, 1000, shelf, longest=600))
        store.forget(before=shelf)
        sizes += database.execute("PRAGMA page_count").fetchone()
    assert sizes[-1] < 1.2 * sizes[1]


def test_a_full_database_loses_nothing_and_can_carry_on():
    database = sqlite3.connect(":memory:", isolation_level=None)
    store, entries = SqliteIndexStore(database), random_entries(random.Random(5), 2000)
    database.execute("PRAGMA max_page_count=4")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        store.write(entries)
    database.execute("PRAGMA max_page_count=1000")
    assert store.write(entries)
    assert store.read(list(entries)) == entries
