"""The commit protocol, on a disk and on a real S3 server."""

import random

import pytest

from crawlstream.output import open_dataset, open_folder
from stream import sink
from stream.sink import PartitionSink


class Crash(BaseException):
    pass


class Mortal:
    """A folder whose user dies just before its nth operation."""

    def __init__(self, folder, operations):
        self._folder = folder
        self._left = operations

    def __getattr__(self, name):
        self._left -= 1
        if self._left < 0:
            raise Crash
        return getattr(self._folder, name)


@pytest.fixture(params=["disk", "s3"])
def target(request, tmp_path):
    out = str(tmp_path) if request.param == "disk" else request.getfixturevalue("s3_out")
    sink.prepare(open_folder(out), records=False)
    return out


def add(own, count):
    offsets = range(own.next_offset, own.next_offset + count)
    for _ in offsets:
        own.tally.count("ok")
    own.add({dataset: [{"id": str(offset)} for offset in offsets] for dataset in ("pages", "fetches")}, offsets.stop)


def written(out, dataset="pages"):
    return sorted(map(int, open_dataset(out, dataset).to_table()["id"].to_pylist()))


def test_a_crash_at_any_step_leaves_each_row_once(target):
    folder, chance = open_folder(target), random.Random(1)
    for operations in range(22):
        with pytest.raises(Crash):
            own = PartitionSink(Mortal(folder, operations), "log", 0)
            while True:
                add(own, chance.randint(1, 5))
                try:
                    assert own.commit()
                finally:
                    own.discard()
        assert len(written(target)) == len(set(written(target)))
    last = PartitionSink(folder, "log", 0)
    add(last, 1)
    assert last.commit()
    assert last.next_offset > 10
    assert written(target) == written(target, "fetches") == list(range(last.next_offset))
    assert last.tally.outcomes == {"ok": last.next_offset}
    assert folder.names("_staging/log-000") == []


@pytest.mark.parametrize("stalled_wins", [True, False])
def test_of_two_owners_only_one_commits(target, stalled_wins):
    stalled = PartitionSink(open_folder(target), "log", 0)
    add(stalled, 3)
    heir = PartitionSink(open_folder(target), "log", 0)
    add(heir, 5)
    winner, loser = (stalled, heir) if stalled_wins else (heir, stalled)
    assert winner.commit()
    assert not loser.commit()
    loser.discard()
    assert written(target) == list(range(3 if stalled_wins else 5))
