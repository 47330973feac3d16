"""Where the corpus tools keep their indexes and models."""

import os
from pathlib import Path

from xxhash import xxh3_64_hexdigest

AnyPath = str | os.PathLike[str]


def kept(corpus: AnyPath, name: str) -> Path:
    """The path of something that is kept between commands, and can be made again from the pages."""
    source = os.fspath(corpus)
    if "://" not in source:
        return Path(source, "_corpus", name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "crawlstream" / xxh3_64_hexdigest(source.rstrip("/").encode()) / name
