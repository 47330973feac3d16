"""Writes a file whole or not at all, and never into a corpus's own folders."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawlstream.errors import CrawlstreamError
from crawlstream.output import AnyPath, refuse_nesting


def output_file(corpus: AnyPath, out: AnyPath) -> Path:
    """Checks the value of an --out, before any long work."""
    path = Path(out)
    if "://" in os.fspath(out) or path.is_dir():
        raise CrawlstreamError(f"{out} is a folder or an address. Give --out the name of a local file.")
    refuse_nesting(path, corpus)
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft that takes the place of `path` when it is whole. Some writers go by its suffix, so that stays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}-partial{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
