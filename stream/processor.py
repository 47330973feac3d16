"""A processor: reads the log, has pages analysed, judges duplicates, and commits in the order that survives a crash."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from time import monotonic, thread_time
from typing import TYPE_CHECKING

import msgspec

from stream.analysers import Analysers, Analysis
from stream.datasets import Row
from stream.duplicates.index import DuplicateIndex
from stream.errors import StreamError
from stream.folder import Folder
from stream.log import LogReader, Message, Publisher
from stream.records import DUPLICATE, FORMAT, PAGE, FailedPage, Fetched
from stream.sink import PartitionSink
from stream.tally import Tally
from stream.verdicts import Result, claim_of, result_of, rows_of

if TYPE_CHECKING:
    from stream.wrappers.rules import Rules

log = logging.getLogger(__name__)

_BATCH = 32
_IDLE_WAIT = 0.05
_LOGGED_FAILURES = 5

_decode = msgspec.msgpack.Decoder(Fetched).decode


class _Batch(msgspec.Struct, frozen=True):
    messages: list[tuple[Message, PartitionSink, Fetched | str]]
    """Each with the sink that was its partition's when it was read, and its record or what is wrong with it."""
    analyses: Future[list[Analysis]]


class Processor(msgspec.Struct, kw_only=True):
    reader: LogReader
    publisher: Publisher
    analysers: Analysers
    index: DuplicateIndex
    folder: Folder
    log_id: str
    commit_seconds: float
    is_drained: Callable[[], bool]
    """Whether no more messages are to be expected, so that waiting for fuller files is pointless."""
    report: Callable[[int, Tally], None]
    report_every: float
    feed_back: Callable[[list[Result]], None]
    """Hears of each result before it is committed, and again if it is replayed."""
    rules: Rules | None
    meter: defaultdict[str, float]

    _sinks: dict[int, PartitionSink] = {}
    _assignment: dict[int, int] = {}
    _pending: deque[_Batch] = msgspec.field(default_factory=deque)
    _unreported: set[int] = set()
    _next_report: float = 0.0
    _failures: int = 0

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Processes until `should_stop`, then commits what is finished. The rest stays in the log."""
        try:
            while not should_stop():
                found = self._read() if len(self._pending) <= 2 * self.analysers.count else False
                if self._pending and wait([self._pending[0].analyses], 0 if found else _IDLE_WAIT / 5).done:
                    self._write(self._pending.popleft())
                self._commit_due(everything=not found and not self._pending and self._may_flush())
            self._commit_due(everything=True)
        finally:
            self.analysers.close()
            for sink in self._sinks.values():
                sink.discard()

    def _may_flush(self) -> bool:
        return any(sink.has_uncommitted for sink in self._sinks.values()) and self.is_drained()

    def _read(self) -> bool:
        messages = self.reader.poll(_BATCH, 0 if self._pending else _IDLE_WAIT)
        assignment = self.reader.assignment()
        changed = {p for p in {*assignment, *self._assignment} if assignment.get(p) != self._assignment.get(p)}
        self._assignment = assignment
        for partition in changed:
            self._take_over(partition)
        read = [
            (m, self._sinks[m.partition], _parse(m)) for m in messages if m.partition in assignment.keys() - changed
        ]
        if read:
            pages = [record for _, _, record in read if isinstance(record, Fetched) and record.outcome == PAGE]
            self._pending.append(_Batch(read, self.analysers.submit(pages)))
        return bool(messages or changed)

    def _take_over(self, partition: int) -> None:
        """Drops what is uncommitted and, if the partition is ours, resumes after its last commit record."""
        if sink := self._sinks.pop(partition, None):
            sink.discard()
        if partition in self._assignment:
            sink = self._sinks[partition] = PartitionSink(self.folder, self.log_id, partition)
            self.reader.seek(partition, sink.next_offset)
            self.report(partition, sink.tally)
            self.reader.commit(partition, sink.next_offset)

    def _write(self, batch: _Batch) -> None:
        started = thread_time()
        analyses = iter(batch.analyses.result())
        next_offsets: dict[int, int] = {}
        current, failed = [], []
        for message, sink, record in batch.messages:
            analysis = next(analyses) if isinstance(record, Fetched) and record.outcome == PAGE else Analysis()
            if self._sinks.get(message.partition) is not sink:
                continue
            next_offsets[message.partition] = message.offset + 1
            if isinstance(record, Fetched):
                current.append((message, record, analysis))
            else:
                sink.tally.count("malformed-message")
                failed.append(self._failure(message, None, "malformed-message", record))
        verdicts = self.index.judge([claim_of(*item) for item in current])
        judged = thread_time()
        rows: dict[int, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        results = []
        for (message, record, analysis), verdict in zip(current, verdicts, strict=True):
            tally = self._sinks[message.partition].tally
            tally.total("bodies", record.outcome == PAGE)
            if not verdict.repeat:
                results.append(result := result_of(record, analysis, verdict))
                self._count(tally, result)
                for dataset, row in rows_of(result):
                    rows[message.partition][dataset].append(row)
                if analysis.detail:
                    failed.append(self._failure(message, record, analysis.reason, analysis.detail))
        for partition, next_offset in next_offsets.items():
            self._sinks[partition].add(rows[partition], next_offset)
        self._unreported.update(next_offsets)
        self.publisher.publish([result.kept for result in results if result.kept], failed)
        self.feed_back(results)
        self.meter["urls"] += len(batch.messages)
        self.meter["step:duplicates"] += judged - started
        self.meter["step:write"] += thread_time() - judged

    def _count(self, tally: Tally, result: Result) -> None:
        analysis = result.analysis
        tally.count(result.outcome, result.kept)
        if self.rules and result.outcome in (PAGE, DUPLICATE):
            tally.total("records", len(analysis.records))
            tally.fill.observe(self.rules, result.fetched.url, result.fetched.host, analysis.records)
        self.meter["pages"] += analysis.page is not None
        for step, seconds in analysis.seconds.items():
            self.meter[f"step:{step}"] += seconds

    def _commit_due(self, *, everything: bool) -> None:
        for partition, sink in list(self._sinks.items()):
            if sink.is_due(self.commit_seconds) or (everything and sink.has_uncommitted):
                self._commit(partition, sink)
        if self._unreported and monotonic() > self._next_report:
            for partition in self._unreported & self._sinks.keys():
                self.report(partition, self._sinks[partition].tally)
            self._unreported, self._next_report = set(), monotonic() + self.report_every

    def _commit(self, partition: int, sink: PartitionSink) -> None:
        """The order of effects: consumers have the pages, then the output has them, then the log may forget them."""
        self.publisher.confirm()
        if sink.commit():
            self.report(partition, sink.tally)
            self.reader.commit(partition, sink.next_offset)
        else:
            self._take_over(partition)

    def _failure(self, message: Message, record: Fetched | None, reason: str, detail: str) -> FailedPage:
        self._failures += 1
        if self._failures <= _LOGGED_FAILURES:
            log.warning("Left out %s (%s): %s", record.url if record else "a message", reason, detail)
        return FailedPage(
            id=record.id if record else None,
            url=record.url if record else None,
            reason=reason,
            detail=detail,
            partition=message.partition,
            offset=message.offset,
        )


def _parse(message: Message) -> Fetched | str:
    try:
        record = _decode(message.value)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        return ascii(str(error))
    if record.format > FORMAT:
        raise StreamError(f"The log holds format {record.format}, newer than this version's. Upgrade this node.")
    return record
