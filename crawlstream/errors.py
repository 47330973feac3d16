"""Turns what can go wrong around a crawl into one message that names the cause and the mend."""

import errno
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from frontier.description import CrawlError
from stream.errors import StreamError

_RESUME = "Nothing is lost: the same command resumes."
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DENIED = (errno.EACCES, errno.EPERM, errno.EROFS)


class CrawlstreamError(Exception):
    """Something that the user can mend. The message says what and how."""


def install_advice(extra: str) -> str:
    """Names this Python, because under ./run a bare `pip` installs into another one."""
    return f'In the checkout, run: {shlex.quote(sys.executable)} -m pip install ".[{extra}]"'


@contextmanager
def explained() -> Iterator[None]:
    """Raises CrawlstreamError in place of every error that is not a bug of ours."""
    try:
        yield
    except (CrawlError, StreamError) as error:
        raise CrawlstreamError(str(error)) from error
    except sqlite3.DatabaseError as error:
        if message := _about_database(error):
            raise CrawlstreamError(message) from error
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CrawlstreamError(_about_system(error)) from error
    except Exception as error:
        # By name, because importing redis is slow and a local crawl has no use for it.
        if type(error).__module__ != "redis.exceptions":
            raise
        raise CrawlstreamError(f"Redis refused a command: {error} Check its memory, disk and access rules.") from error


def _about_database(error: sqlite3.DatabaseError) -> str | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return f"Cannot write the crawl's state: the disk is full or failing ({error}). Free some space. {_RESUME}"
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return f"Cannot write the crawl's state ({error}). Check the folder's permissions and its disk's free space."
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return f"The crawl's _state folder is damaged ({error}). The Parquet files stand; crawl into a new folder."
    return None


def _about_system(error: OSError) -> str:
    where = f" {error.filename}" if error.filename else ""
    if error.errno in _NO_ROOM:
        return f"Cannot write{where}: the disk is full ({error.strerror}). Free some space. {_RESUME}"
    if error.errno in _DENIED:
        return f"Cannot use{where}: {error.strerror}. Change its permissions, or choose another path."
    return f"Cannot use{where}: {error.strerror}. Check the path." if where else str(error)
