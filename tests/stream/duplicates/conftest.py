import sqlite3
import uuid
from contextlib import ExitStack, closing

import pytest
import redis

from stream.duplicates.redis import RedisIndexStore
from stream.duplicates.sqlite import SqliteIndexStore


@pytest.fixture(params=["sqlite", "redis"])
def connect(request, tmp_path):
    """Opens one more connection to the same new store."""
    prefix = f"{uuid.uuid4().hex}:"
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    with ExitStack() as stack:

        def connect():
            if url:
                return RedisIndexStore(stack.enter_context(redis.Redis.from_url(url)), prefix)
            database = sqlite3.connect(tmp_path / "index.db", isolation_level=None, timeout=60, check_same_thread=False)
            stack.enter_context(closing(database))
            database.execute("PRAGMA journal_mode=WAL")
            database.execute("PRAGMA synchronous=OFF")
            return SqliteIndexStore(database)

        yield connect


@pytest.fixture
def store(connect):
    return connect()
