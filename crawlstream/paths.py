"""Tells a path that is missing from one that cannot be looked at."""

import errno
from pathlib import Path

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def exists(path: Path) -> bool:
    """Raises where `Path.exists` would pass off a denied permission or a failing disk as absence."""
    try:
        path.stat()
    except OSError as error:
        if error.errno in _ABSENT:
            return False
        raise
    return True
