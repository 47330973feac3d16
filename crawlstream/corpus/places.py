"""Where the corpus tools write."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from crawlstream.errors import CrawlstreamError

AnyPath = str | os.PathLike[str]


def kept(corpus: AnyPath, name: str) -> Path:
    """The path of something that is kept between commands, and can be made again from the pages."""
    source = os.fspath(corpus)
    if "://" not in source:
        return Path(source, "_corpus", name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "crawlstream" / xxh3_64_hexdigest(source.rstrip("/").encode()) / name


def output_file(corpus: AnyPath, out: AnyPath) -> Path:
    """Checks a path that the user gave, before any long work."""
    from crawlstream.export.rows import DATASETS

    path = Path(out)
    if "://" in os.fspath(out) or path.is_dir():
        raise CrawlstreamError(f"{out} is a folder or an address. Give --out the name of a local file.")
    if any(path.resolve().is_relative_to(Path(corpus, name).resolve()) for name in DATASETS):
        raise CrawlstreamError(f"{out} is inside a dataset, which it would make unreadable. Give --out another place.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft that takes the place of `path` when it is whole. It has the same suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
