"""Where the output goes: the few file operations that the sink's commit needs."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Protocol

SCHEMA_FILE = "0-schema.parquet"
"""A file of no rows that starts each dataset, so that every tool can open it at once."""


class Folder(Protocol):
    """Names are relative, with slashes. Every change is durable when its method returns."""

    def scratch(self, name: str) -> Path:
        """A local path at which to write the file that `stage` will publish as `name`."""

    def stage(self, scratch: Path, name: str) -> None: ...

    def create(self, name: str, content: bytes) -> bool:
        """Writes a whole file if the name is free. True if the file now has this content."""

    def read(self, name: str) -> bytes: ...

    def names(self, directory: str) -> list[str]:
        """The names of the files in a directory, without the directory, in order."""

    def move(self, source: str, target: str) -> None:
        """Does nothing if the source is gone, because someone else has moved it."""

    def remove(self, name: str) -> None: ...


class LocalFolder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def scratch(self, name: str) -> Path:
        return self._prepared(name)

    def stage(self, scratch: Path, name: str) -> None:
        _sync(scratch)
        _sync(scratch.parent)

    def create(self, name: str, content: bytes) -> bool:
        target = self._prepared(name)
        draft = self._prepared(f"_staging/{secrets.token_hex(8)}")
        try:
            draft.write_bytes(content)
            _sync(draft)
            # A link is the one portable way to publish a whole file without replacing another.
            with suppress(FileExistsError):
                target.hardlink_to(draft)
        finally:
            draft.unlink(missing_ok=True)
        _sync(target.parent)
        return target.read_bytes() == content

    def read(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def names(self, directory: str) -> list[str]:
        # Any other error must not pass for an empty folder, which would mean that nothing was committed.
        try:
            return sorted(entry.name for entry in os.scandir(self._root / directory) if entry.is_file())
        except FileNotFoundError, NotADirectoryError:
            return []

    def move(self, source: str, target: str) -> None:
        path = self._prepared(target)
        with suppress(FileNotFoundError):
            (self._root / source).rename(path)
            _sync(path.parent)

    def remove(self, name: str) -> None:
        (self._root / name).unlink(missing_ok=True)

    def _prepared(self, name: str) -> Path:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
