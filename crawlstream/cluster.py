"""The backend on servers: Redis for the frontier and the duplicate index, Kafka for the log and the topics."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import msgspec
import redis
from kafka import KafkaAdminClient
from kafka.errors import KafkaError
from redis.backoff import AbstractBackoff, NoBackoff
from redis.retry import Retry

from crawlstream.errors import CrawlstreamError
from crawlstream.settings import ClusterSettings
from frontier import description
from frontier.description import Crawl, CrawlError
from frontier.redis import RedisStore
from stream import kafka_feed
from stream.duplicates.redis import RedisIndexStore
from stream.kafka_log import KafkaLogReader, KafkaLogWriter
from stream.kafka_topics import Topics
from stream.log import Publisher
from stream.records import FailedPage, Page

log = logging.getLogger("crawlstream")
# We say once, and in plain words, that a server is away.
logging.getLogger("kafka").setLevel(logging.CRITICAL + 1)

_KEYS = "crawlstream:"
_ERASED = "erased:"
_ERASED_FOR = 30 * 86400
_CREDENTIALS = re.compile(r"(?<=//).*@|\?.*")


class Cluster(msgspec.Struct, frozen=True):
    """Implements `crawlstream.backend.Backend`."""

    name: str
    settings: ClusterSettings
    replay: str = ""
    log_id: str = ""
    """If given, the stores refuse to work once that crawl is erased, even if another has taken its name."""

    def store(self) -> RedisStore:
        return RedisStore(self._fenced(self.settings.redis), self._prefix)

    def log_writer(self, crawl: Crawl) -> KafkaLogWriter:
        return KafkaLogWriter(self.topics(crawl))

    def log_reader(self, crawl: Crawl, slot: int, slots: int) -> KafkaLogReader:
        return KafkaLogReader(self.topics(crawl))

    def publisher(self, crawl: Crawl) -> Publisher:
        return _NoConsumers() if self.replay else kafka_feed.KafkaPublisher(self.topics(crawl))

    def follow(self, crawl: Crawl, latest: int | None) -> Iterator[list[Page]]:
        return kafka_feed.follow(self.topics(crawl), latest)

    def index_store(self) -> RedisIndexStore:
        return RedisIndexStore(self._fenced(self._index_url), f"{self._prefix}index{self.replay}:")

    def topics(self, crawl: Crawl) -> Topics:
        group = f"{self.name}.processors.{crawl.log_id}{self.replay}"
        return Topics(self._kafka, self.name, crawl.shared["partitions"], group, crawl.shared["keep_log"])

    def check(self) -> Crawl | None:
        """Raises at once if a server is unfit. Later, every connection waits for its server instead."""
        crawl = self._find()
        with self._admin():
            return crawl

    def crawl(self) -> Crawl:
        """Checks Redis alone, and that the crawl is on it."""
        crawl = self._find()
        if crawl is None:
            keys = _client(self.settings.redis).scan_iter(f"{_KEYS}*:crawl", count=10_000)
            names = sorted({key.decode().split(":")[1] for key in keys})
            known = f"The crawls there are: {', '.join(names)}. Check --name, or create" if names else "Create"
            raise CrawlstreamError(
                f"There is no crawl named {self.name!r} on {_shown(self.settings.redis)}. "
                f"{known} it with `crawlstream seed`."
            )
        return crawl

    def join(self) -> Crawl:
        """Checks the servers, and that the crawl is on them."""
        with self.joined() as (crawl, _):
            return crawl

    @contextmanager
    def joined(self) -> Iterator[tuple[Crawl, KafkaLogWriter]]:
        """As `join`, and lends its connection to Kafka for a look at the log."""
        crawl = self.crawl()
        with self._admin() as admin:
            if self.topics(crawl).fetched not in admin.list_topics():
                raise CrawlstreamError(
                    f"Kafka at {self.settings.kafka} has no topics for {self.name!r}. Check --kafka."
                )
            yield crawl, KafkaLogWriter(self.topics(crawl), admin)

    def create_topics(self) -> dict[str, Any]:
        """For a new crawl. Returns what its nodes must agree on."""
        topics = Topics(self._kafka, self.name, self.settings.partitions, "", self.settings.keep_log)
        with self._admin() as admin:
            topics.create_missing(admin)
            ends = topics.end_offsets(admin)
        # Another `seed` may have created the crawl since we looked, and its fetchers may have started.
        if any(ends) and description.find(self.store()) is None:
            raise CrawlstreamError(
                f"Kafka holds pages of an earlier crawl named {self.name!r}, which {_shown(self.settings.redis)} "
                "does not know. Check --redis, choose another --name, or clear it with `crawlstream reset`."
            )
        return {"partitions": len(ends), "keep_log": self.settings.keep_log}

    def erase(self) -> None:
        """The crawl is marked as erased first, so that no node can leave keys for the next crawl of this name."""
        clients, marks = [_client(url) for url in {self.settings.redis, self._index_url}], self._prefix + _ERASED
        if crawl := description.find(self.store()):
            for client in clients:
                # A full Redis refuses the nodes' writes too, and erasing is the way to empty it.
                with suppress(redis.OutOfMemoryError):
                    client.set(marks + crawl.log_id, "", ex=_ERASED_FOR)
        _client(self.settings.redis).delete(f"{self._prefix}crawl")
        with self._admin() as admin:
            Topics(self._kafka, self.name, 0, "", False).delete(admin)
        for client in clients:
            found = client.scan_iter(f"{self._prefix}*", count=10_000)
            keys = [key for key in found if not key.startswith(marks.encode())]
            for at in range(0, len(keys), 1000):
                client.unlink(*keys[at : at + 1000])

    def _find(self) -> Crawl | None:
        for url in {self.settings.redis, self._index_url}:
            _check_redis(url)
        return description.find(self.store())

    def _fenced(self, url: str) -> redis.Redis:
        return _Fenced(_pool(url), self._prefix + _ERASED + self.log_id)

    @property
    def _prefix(self) -> str:
        return f"{_KEYS}{self.name}:"

    @property
    def _index_url(self) -> str:
        return self.settings.index_redis or self.settings.redis

    @property
    def _kafka(self) -> dict[str, Any]:
        servers = [server.strip() for server in self.settings.kafka.split(",")]
        timing = {"bootstrap_timeout_ms": 5000, "reconnect_backoff_max_ms": 1000, "request_timeout_ms": 15_000}
        return {"bootstrap_servers": servers, **timing, **self.settings.kafka_options}

    @contextmanager
    def _admin(self) -> Iterator[Any]:
        try:
            with closing(KafkaAdminClient(**self._kafka)) as admin:
                yield admin
        except (KafkaError, OSError, ValueError) as error:
            cause = type(error).__name__ if "Unrecognized" in str(error) else str(error)[:200] or type(error).__name__
            raise CrawlstreamError(
                f"Cannot use Kafka at {self.settings.kafka} ({cause}). Check --kafka HOST:PORT, that the broker "
                "is running and advertises an address that this machine reaches, and kafka_options."
            ) from None


class _NoConsumers:
    """A replay leaves the topics alone: their consumers have had these ids already."""

    def publish(self, pages: Sequence[Page], failures: Sequence[FailedPage]) -> None:
        pass

    def confirm(self) -> None:
        pass


class _Fenced(redis.Redis):
    """Each script begins by looking for the key `mark`, so none has any effect after that key is set."""

    def __init__(self, pool: redis.ConnectionPool, mark: str) -> None:
        super().__init__(connection_pool=pool)
        self.auto_close_connection_pool = True
        self._guard = f"if redis.call('EXISTS', '{mark}') == 1 then return redis.error_reply('ERASED crawl') end "

    def register_script(self, script: Any) -> Any:
        return super().register_script(self._guard + script)

    def evalsha(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().evalsha(*arguments, **options)
        except redis.ResponseError as error:
            if str(error).startswith("ERASED"):
                raise CrawlError("The crawl was reset. Run this again once it has been seeded.") from None
            raise


class _Waiting(AbstractBackoff):
    def compute(self, failures: int) -> float:
        if failures % 20 == 2:
            log.warning("Waiting for Redis.")
        return min(0.05 * failures, 0.5)


def _client(url: str, *, patient: bool = True) -> redis.Redis:
    return redis.Redis.from_pool(_pool(url, patient=patient))


def _pool(url: str, *, patient: bool = True) -> redis.ConnectionPool:
    """Every store operation is safe to repeat, so a patient client retries for as long as it takes."""
    return redis.ConnectionPool.from_url(
        url if "://" in url else f"redis://{url}",
        protocol=2,
        retry=Retry(_Waiting(), -1) if patient else Retry(NoBackoff(), 0),
        retry_on_error=[redis.ReadOnlyError],
        socket_timeout=10 if patient else 5,
        socket_connect_timeout=3,
    )


def _check_redis(url: str) -> None:
    try:
        with _client(url, patient=False) as client:
            info: Any = client.info()
    except (redis.RedisError, ValueError, TypeError, OSError) as error:
        cause = "the address is malformed" if isinstance(error, ValueError) else str(error).rstrip(".")
        raise CrawlstreamError(
            f"Cannot use Redis at {_shown(url)} ({cause}). Check that it is running, and --redis, "
            "which is written redis://:PASSWORD@HOST:PORT, or rediss://... for TLS. A local crawl needs no Redis: "
            "name its folder, as in `crawlstream status DIR`."
        ) from None
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise CrawlstreamError(
            f"Redis at {_shown(url)} evicts keys ({policy}), which would lose URLs. Set maxmemory-policy noeviction."
        )
    if not info.get("aof_enabled", True):
        log.warning("Redis at %s will forget the crawl if it restarts. Set appendonly yes.", _shown(url))


def _shown(url: str) -> str:
    return _CREDENTIALS.sub("", url if "://" in url else f"redis://{url}")
