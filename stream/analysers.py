"""A supervised pool of analyser processes. A page that crashes, hangs or bloats one costs only that page."""

import signal
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import TYPE_CHECKING

import msgspec
import psutil

from stream.children import spawn
from stream.duplicates.records import Fingerprint
from stream.duplicates.settings import DuplicateSettings
from stream.errors import StreamError
from stream.records import Fetched, Page
from stream.settings import StreamSettings
from stream.wrappers.record import Record

if TYPE_CHECKING:
    from stream.wrappers.rules import Rules

_MEMORY_CHECK = 0.25
_CREEP = 200 * 2**20
"""An analyser that has grown by this much since its first batch is replaced between batches."""
_START_TRIES = 5


class Recipe(msgspec.Struct, frozen=True):
    settings: StreamSettings
    duplicates: DuplicateSettings
    own_code: bytes
    """The user's steps and handlers, pickled. Only analysers load them."""
    wrapper: str | None = None
    """The text of a rules file."""
    focus: str | None = None

    def rules(self) -> Rules | None:
        if self.wrapper is None:
            return None
        from stream.wrappers.rules import Rules

        return Rules.parse(self.wrapper, "the crawl's wrapper")


class Analysis(msgspec.Struct, frozen=True, array_like=True):
    """A page with its fingerprint, or the reason why there is none. A `detail` marks a failure rather than a choice."""

    page: Page | None = None
    fingerprint: Fingerprint | None = None
    reason: str = ""
    detail: str = ""
    records: list[Record] = []
    on_topic: list[bool | None] = []
    """For each of the fetched record's links, whether its anchor text is about the crawl's focus. None: unclear."""
    seconds: dict[str, float] = {}
    """CPU time by step."""


_encode = msgspec.msgpack.Encoder().encode
_split = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_decode = msgspec.msgpack.Decoder(Analysis).decode


class _Died(Exception):
    pass


class _Analyser:
    def __init__(self, recipe: Recipe) -> None:
        self.topics: list[str] | None = None
        self._recipe = recipe
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._settled_size = 0
        self._closed = False

    def start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        for _ in range(_START_TRIES):
            if self._child or self._closed:
                break
            self._child = _, connection = spawn("stream.analyser")
            try:
                connection.send(self._recipe)
                if isinstance(answer := connection.recv(), str):
                    raise StreamError(answer)
                self.topics = answer
            except EOFError, ConnectionError:
                self._stop()
        if self._child is None:
            raise StreamError("The processing steps crash as they start. Check the model file and your own steps.")
        return self._child

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child[0].kill()
            child[0].wait()

    def analyse(self, batch: list[Fetched]) -> list[Analysis]:
        try:
            return self._ask(batch)
        except _Died:
            return [self._analyse_alone(fetched) for fetched in batch]

    def _analyse_alone(self, fetched: Fetched) -> Analysis:
        # A kill from outside looks like a crash, so a page is blamed only when it keeps happening.
        reason = "crashed"
        for _ in range(3):
            try:
                return self._ask([fetched])[0]
            except _Died as death:
                if (reason := str(death)) != "crashed":
                    break
        return Analysis(reason=reason, detail="The process that analysed this page had to be replaced.")

    def _ask(self, batch: list[Fetched]) -> list[Analysis]:
        process, connection = self.start()
        try:
            memory = psutil.Process(process.pid).memory_info
            connection.send_bytes(_encode(batch))
            while not connection.poll(_MEMORY_CHECK):
                if memory().rss > self._recipe.settings.page_memory_mb * 2**20:
                    self._stop()
                    raise _Died("too-much-memory")
            reply = connection.recv_bytes()
        except EOFError, OSError, psutil.Error:
            raise _Died("too-slow" if self._stop() == -signal.SIGALRM else "crashed") from None
        with suppress(psutil.Error):
            size = memory().rss
            self._settled_size = self._settled_size or size
            if size > self._settled_size + _CREEP:
                self._stop()
        return [_checked(result) for result in _split(reply)]

    def _stop(self) -> int:
        assert self._child
        (process, connection), self._child, self._settled_size = self._child, None, 0
        connection.close()
        process.kill()
        return process.wait()


def _checked(result: msgspec.Raw) -> Analysis:
    """A user's step can put anything in a field, and one wrong type would spoil a whole Parquet file."""
    try:
        return _decode(result)
    except msgspec.ValidationError as error:
        return Analysis(reason="step-error", detail=str(error))


class Analysers:
    def __init__(self, recipe: Recipe, count: int) -> None:
        self.count = count
        self._all = [_Analyser(recipe) for _ in range(count)]
        # Last in, first out: a process starts only when all those that have started are busy.
        self._idle: LifoQueue[_Analyser] = LifoQueue()
        for analyser in self._all:
            self._idle.put(analyser)
        self._threads = ThreadPoolExecutor(count)

    def submit(self, batch: list[Fetched]) -> Future[list[Analysis]]:
        return self._threads.submit(self._analyse, batch)

    def topics(self) -> list[str]:
        """The model's. Waits until an analyser is ready, and raises StreamError if none can be."""
        self.submit([]).result()
        return next(analyser.topics for analyser in self._all if analyser.topics is not None)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for analyser in self._all:
            analyser.close()

    def _analyse(self, batch: list[Fetched]) -> list[Analysis]:
        analyser = self._idle.get()
        try:
            return analyser.analyse(batch)
        finally:
            self._idle.put(analyser)
