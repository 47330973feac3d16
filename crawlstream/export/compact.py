"""Rewrites a corpus's many small Parquet files as a few large ones."""

import itertools
import os
import secrets
import shutil
from pathlib import Path

import msgspec

from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export.parquet import open_writer, row_groups
from crawlstream.export.scan import Scan, has_dataset
from crawlstream.output import DATASETS, AnyPath, refuse_nesting

_FILE_BYTES = 512 * 2**20


class Compacted(msgspec.Struct, frozen=True):
    rows: int
    files_before: int
    files_after: int


def compact_corpus(corpus: AnyPath, out: AnyPath, *, file_bytes: int = _FILE_BYTES) -> dict[str, Compacted]:
    """Copies each dataset into the new folder `out`, which appears whole or not at all. `corpus` is only read."""
    source = os.fspath(corpus)
    if "://" in os.fspath(out):
        raise CrawlstreamError("compact writes to a local folder. Give one, and upload it afterwards.")
    with explained():
        target = Path(out).resolve()
        scans = {name: Scan(source, name) for name in DATASETS if name == "pages" or has_dataset(source, name)}
        refuse_nesting(target, source)
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise CrawlstreamError(f"{out} is not empty. Give a new folder.")
        draft = target.with_name(f".{target.name}-{secrets.token_hex(4)}")
        try:
            done = {name: _rewrite(scan, draft / name, file_bytes) for name, scan in scans.items()}
            draft.replace(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return done


def _rewrite(scan: Scan, folder: Path, file_bytes: int) -> Compacted:
    folder.mkdir(parents=True)
    groups = row_groups(scan.batches(scan.schema.names))
    group, rows = next(groups, None), 0
    for number in itertools.count(1):
        with (folder / f"part-{number:05}.parquet").open("wb") as file:
            with open_writer(file, scan.schema) as writer:
                while group is not None:
                    writer.write_table(group)
                    rows += len(group)
                    group = next(groups, None)
                    if file.tell() >= file_bytes:
                        break
            # The user's next step may be to delete the original.
            file.flush()
            os.fsync(file.fileno())
        if group is None:
            break
    return Compacted(rows, scan.file_count, number)
