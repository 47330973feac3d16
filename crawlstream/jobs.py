"""The jobs that a worker process can be given. Each opens its connections and hands them to its package."""

import resource
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from crawler.settings import FetchSettings
from crawlstream import focus, heartbeats, no_pandas
from crawlstream.backend import Backend
from crawlstream.output import open_folder
from crawlstream.status import TALLIES, is_drained, whole_tally
from frontier import description
from frontier.description import Crawl
from frontier.store import Store
from stream.analysers import Analysers, Recipe
from stream.records import Fetched

_SPARE_FILES = 128
_DESCRIPTION_LIFETIME = 0.25
_IMPORT_BATCH_BYTES = 2**20


class Fetch(msgspec.Struct, frozen=True):
    backend: Backend
    settings: FetchSettings

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        import uvloop

        from crawler.node import Node

        # A host that was given back keeps its connection for a while, so there can be two for each.
        room = max(1, (_raise_file_limit() - _SPARE_FILES) // 2)
        settings = replace(self.settings, connections=min(self.settings.connections, room))
        store = self.backend.store()
        log = self.backend.log_writer(description.load(store))
        with heartbeats.beating(store, name, "fetcher", 1) as meter:
            node = Node(name, settings, store, log, meter, lambda: whole_tally(store).totals.get("bodies", 0))
            uvloop.run(node.run(should_stop))


class Process(msgspec.Struct, frozen=True):
    backend: Backend
    recipe: Recipe
    out: str
    analysers: int
    slot: int
    slots: int

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        """Also returns when the crawl's rules for processing change or a refresh is asked for."""
        store = self.backend.store()
        crawl = description.load(store)
        recipe = self._recipe_for(crawl)
        analysers = Analysers(recipe, self.analysers)
        # An analyser loads its models while we import the rest.
        analysers.submit([])
        no_pandas.hide()
        from crawlstream.feedback import Feedback
        from stream import sink
        from stream.duplicates.index import DuplicateIndex
        from stream.processor import Processor

        folder, board, latest = open_folder(self.out), TALLIES + self.backend.replay, _Latest(store)
        with (
            closing(analysers),
            closing(self.backend.log_reader(crawl, self.slot, self.slots)) as reader,
            heartbeats.beating(store, name, "replay" if self.backend.replay else "processor", self.analysers) as meter,
        ):
            sink.prepare(folder, records=recipe.wrapper is not None)
            if crawl.refreshing and not self.backend.replay:
                from crawlstream.refresh import queue_refresh

                queue_refresh(store, self.out)
                latest.reload()
            if crawl.focusing and not self.backend.replay:
                from crawlstream.refresh import mark_fetched

                mark_fetched(store, self.out)
            feedback = Feedback(store, crawl)
            topics = analysers.topics()
            if not self.backend.replay:
                focus.post_topics(store, topics)
            Processor(
                reader=reader,
                publisher=self.backend.publisher(crawl),
                analysers=analysers,
                index=DuplicateIndex(self.backend.index_store(), recipe.duplicates),
                folder=folder,
                log_id=crawl.log_id,
                commit_seconds=recipe.settings.commit_seconds,
                is_drained=lambda: is_drained(store),
                report=lambda partition, tally: store.post(board, str(partition), msgspec.json.encode(tally)),
                # A focused crawl's fetchers wait on these counts.
                report_every=0.0 if recipe.focus else 0.5,
                feed_back=lambda results: None if self.backend.replay else feedback.take(results, latest()),
                rules=recipe.rules(),
                meter=meter,
            ).run(lambda: should_stop() or self._is_outdated(recipe, latest()))

    def _is_outdated(self, recipe: Recipe, crawl: Crawl) -> bool:
        return self._recipe_for(crawl) != recipe or (crawl.refreshing and not self.backend.replay)

    def _recipe_for(self, crawl: Crawl) -> Recipe:
        return replace(
            self.recipe, wrapper=self.recipe.wrapper or crawl.shared.get("wrapper"), focus=crawl.policy.focus
        )


class _Latest:
    """The crawl's description, at most a moment old."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.reload()

    def reload(self) -> None:
        self._crawl, self._loaded = description.load(self._store), time.monotonic()

    def __call__(self) -> Crawl:
        if time.monotonic() - self._loaded > _DESCRIPTION_LIFETIME:
            self.reload()
        return self._crawl


class Import(msgspec.Struct, frozen=True):
    backend: Backend
    settings: FetchSettings
    files: list[Path]

    def run(self, name: str, should_stop: Callable[[], bool]) -> None:
        from crawler import importer

        crawl = description.load(self.backend.store())
        log = self.backend.log_writer(crawl)
        batch: list[Fetched] = []
        size = 0
        for record in (record for file in self.files for record in importer.read(file, crawl.name, self.settings)):
            if should_stop():
                return
            batch.append(record)
            if (size := size + len(record.body) + 1000) > _IMPORT_BATCH_BYTES:
                log.append(batch)
                batch, size = [], 0
                while log.backlog().size > self.settings.max_backlog_mb * 2**20 and not should_stop():
                    time.sleep(0.2)
        log.append(batch)


Job = Fetch | Process | Import


def _raise_file_limit() -> int:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (2**20, 10240):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
            break
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
