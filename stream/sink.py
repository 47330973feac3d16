"""Writes each message of one partition to the Parquet output exactly once.

Files are staged outside the datasets. One commit record, created only if absent and named by its first offset, decides
whose files count. They are moved in afterwards, by their writer or by the partition's next owner. Two processors that
both believe they own the partition race for the same record, so one of them loses and starts over.
"""

import secrets
from collections.abc import Mapping, Sequence
from copy import deepcopy
from time import monotonic

import msgspec

from stream import archive
from stream.archive import ArchiveFile
from stream.datasets import SCHEMAS, DatasetFile, Row
from stream.errors import StreamError
from stream.folder import SCHEMA_FILE, Folder
from stream.records import FORMAT
from stream.tally import Tally

_FILE_BYTES = 256 * 2**20
"""Before compression."""


class _Commit(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    next_offset: int = 0
    moves: list[tuple[str, str]] = []
    tally: Tally = msgspec.field(default_factory=Tally)
    """Of the whole partition up to `next_offset`, so that counts are as exact as rows."""


def prepare(folder: Folder, *, records: bool) -> None:
    for dataset in SCHEMAS:
        if (records or dataset != "records") and not folder.names(dataset):
            staged = f"_staging/{secrets.token_hex(8)}"
            file = DatasetFile(dataset, folder.scratch(staged))
            file.close()
            folder.stage(file.path, staged)
            folder.move(staged, f"{dataset}/{SCHEMA_FILE}")


class PartitionSink:
    def __init__(self, folder: Folder, log_id: str, partition: int) -> None:
        """Takes the partition over. Messages are to be added from `next_offset` on."""
        self._folder = folder
        self._name = f"{log_id}-{partition:03}"
        self._commits = f"_commits/{self._name}"
        self._staging = f"_staging/{self._name}"
        self._files: dict[str, tuple[str, DatasetFile | ArchiveFile]] = {}
        self._opened_at = 0.0
        last = _Commit()
        if records := folder.names(self._commits):
            last = msgspec.json.decode(folder.read(f"{self._commits}/{records[-1]}"), type=_Commit)
        if last.format > FORMAT:
            raise StreamError(f"The output has format {last.format}, newer than this version's. Upgrade crawlstream.")
        self.committed_offset = self.next_offset = last.next_offset
        self.tally = deepcopy(last.tally)
        self._finish(last)

    @property
    def has_uncommitted(self) -> bool:
        return self.next_offset > self.committed_offset

    def is_due(self, max_age: float) -> bool:
        size = sum(file.size for _, file in self._files.values())
        return self.has_uncommitted and (size > _FILE_BYTES or monotonic() - self._opened_at > max_age)

    def add(self, rows: Mapping[str, Sequence[Row]], next_offset: int) -> None:
        if not self.has_uncommitted:
            self._opened_at = monotonic()
        for dataset, own in rows.items():
            if dataset not in self._files:
                staged = f"{self._staging}/{self.committed_offset:020}-{secrets.token_hex(8)}"
                path = self._folder.scratch(staged)
                self._files[dataset] = (staged, DatasetFile(dataset, path) if dataset in SCHEMAS else ArchiveFile(path))
            self._files[dataset][1].add(own)
        self.next_offset = next_offset

    def commit(self) -> bool:
        """False if another processor has written these offsets. The sink is then spent."""
        first, moves = f"{self.committed_offset:020}", []
        try:
            for dataset, (staged, file) in self._files.items():
                file.close()
                self._folder.stage(file.path, staged)
                suffix = ".parquet" if dataset in SCHEMAS else archive.SUFFIX
                moves.append((staged, f"{dataset}/{self._name}-{first}{suffix}"))
        except FileNotFoundError:
            # The winner has already swept our files away.
            return False
        # From here a record may name these files, so no error may discard them. A loser's are swept by the winner.
        self._files = {}
        record = _Commit(next_offset=self.next_offset, moves=moves, tally=self.tally)
        if not self._folder.create(f"{self._commits}/{first}.json", msgspec.json.encode(record)):
            return False
        self.committed_offset = self.next_offset
        self._finish(record)
        return True

    def discard(self) -> None:
        for _, file in self._files.values():
            file.discard()

    def _finish(self, record: _Commit) -> None:
        for staged, target in record.moves:
            self._folder.move(staged, target)
        # Files for later offsets stay: their writer may be alive, and may yet win its record.
        for name in self._folder.names(self._staging):
            if name < f"{record.next_offset:020}":
                self._folder.remove(f"{self._staging}/{name}")
