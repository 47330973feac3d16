"""crawlstream turns URLs into a clean, deduplicated, classified corpus. docs/python.md describes this API."""

import sys
from importlib import import_module
from os.path import dirname
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crawlstream.api import (
        aiter_pages,
        analyse,
        crawl,
        crawl_async,
        import_files,
        iter_pages,
        latest_pages,
        read_status,
    )
    from crawlstream.errors import CrawlstreamError
    from crawlstream.status import Status
    from stream.errors import Drop
    from stream.records import Page

__all__ = [
    "CrawlstreamError",
    "Drop",
    "Page",
    "Status",
    "aiter_pages",
    "analyse",
    "crawl",
    "crawl_async",
    "import_files",
    "iter_pages",
    "latest_pages",
    "read_status",
]

# A user's script may well be called crawler.py, and its folder comes first on the path.
sys.path.insert(0, dirname(dirname(__file__)))  # noqa: PTH120
for _package in ("crawler", "frontier", "stream"):
    import_module(_package)
del sys.path[0]

if not TYPE_CHECKING:

    def __getattr__(name):
        """Imports on first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'crawlstream' has no attribute {name!r}")
        return getattr(import_module("crawlstream.api"), name)
