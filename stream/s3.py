"""An output folder in an S3 bucket. The server must support conditional writes (If-None-Match)."""

import fcntl
import logging
import os
import secrets
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from obstore import exceptions
from obstore.store import S3Store

from stream.errors import StreamError

log = logging.getLogger(__name__)


_SCRATCH = "crawlstream-scratch-"


class S3Folder:
    """Implements `Folder`. The endpoint, region and keys come from the usual AWS_* variables."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._reached = False
        self._scratch: _Scratch | None = None
        self._store = self._patiently(
            lambda: S3Store.from_url(
                url,
                client_options={"allow_http": True, "timeout": timedelta(minutes=5)},
                retry_config={"max_retries": 2},
            )
        )
        self.names("pages")
        self._reached = True

    def scratch(self, name: str) -> Path:
        self._scratch = self._scratch or _Scratch()
        return self._scratch.path / secrets.token_hex(8)

    def stage(self, scratch: Path, name: str) -> None:
        self._patiently(lambda: self._store.put(name, scratch))
        scratch.unlink()

    def create(self, name: str, content: bytes) -> bool:
        with suppress(exceptions.AlreadyExistsError):
            self._patiently(lambda: self._store.put(name, content, mode="create"))
        return self.read(name) == content

    def read(self, name: str) -> bytes:
        return self._patiently(lambda: bytes(self._store.get(name).bytes()))

    def names(self, directory: str) -> list[str]:
        listing = self._patiently(lambda: self._store.list_with_delimiter(directory))
        return sorted(entry["path"].rpartition("/")[2] for entry in listing["objects"])

    def move(self, source: str, target: str) -> None:
        with suppress(FileNotFoundError):
            self._patiently(lambda: self._store.head(source))
            self._patiently(lambda: self._store.copy(source, target))
            self.remove(source)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._patiently(lambda: self._store.delete(name))

    def _patiently[T](self, action: Callable[[], T]) -> T:
        """A server that has never answered is a mistake in the settings. One that has is having an outage."""
        while True:
            try:
                return action()
            except exceptions.AlreadyExistsError:
                raise
            except (exceptions.BaseError, ValueError) as error:
                if not self._reached or not isinstance(error, exceptions.GenericError):
                    cause = " ".join(str(error).partition("\n\n")[0].split())[:300]
                    raise StreamError(
                        f"Cannot use {self._url}: {cause}. Check that the bucket exists, and AWS_ENDPOINT_URL, "
                        "AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
                    ) from error
                log.warning("Waiting for %s.", self._url)
                time.sleep(2)


class _Scratch:
    """A temporary folder that is locked while its process lives. Making one deletes those of killed processes."""

    def __init__(self) -> None:
        for other in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*"):
            if (abandoned := _lock(other)) is not None:
                _delete(other, abandoned)
        lock = None
        # Another process may sweep the new folder away before it is locked.
        while lock is None:
            self.path = Path(tempfile.mkdtemp(prefix=_SCRATCH))
            lock = _lock(self.path)
        weakref.finalize(self, _delete, self.path, lock)


def _lock(folder: Path) -> int | None:
    """The descriptor that holds the lock. None if the folder is in use, gone or another user's."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError, NotADirectoryError, PermissionError:
        return None
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if folder.exists():
            return descriptor
    os.close(descriptor)
    return None


def _delete(folder: Path, lock: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)
