"""Opens the folder that a crawl writes to."""

from pathlib import Path

from crawlstream.errors import CrawlstreamError
from stream.folder import Folder, LocalFolder


def open_folder(out: str) -> Folder:
    if "://" in out:
        raise CrawlstreamError(f"Cannot write to {out}. Give --out a folder.")
    return LocalFolder(Path(out))
