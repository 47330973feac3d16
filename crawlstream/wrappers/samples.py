"""Gets the pages that the user names, from files or from the web."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crawlstream import seeds
from crawlstream.errors import CrawlstreamError
from stream.decode import decode, parse
from stream.errors import Drop
from stream.records import decompress
from stream.wrappers.learn.tree import Sample

_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")


def read_samples(names: Sequence[str], options: dict[str, object]) -> Iterator[Sample]:
    """A folder stands for its HTML files. A file's sample has no URL. `options` are settings, as for a crawl."""
    typed = [name for name in names if not _exists(name) and _is_address(name)]
    fetched = {}
    if typed:
        from crawlstream.wrappers.fetching import fetch_pages

        fetched = dict(zip(typed, fetch_pages(typed, options), strict=True))
    for name in dict.fromkeys(names):
        if page := fetched.get(name):
            yield _sample(page.url, page.url, decompress(page.body), page.content_type)
        else:
            yield from (_sample(str(file), "", file.read_bytes(), None) for file in _files(name))


def _exists(name: str) -> bool:
    return "://" not in name and Path(name).exists()


def _is_address(name: str) -> bool:
    """page.html reads as a host's name too, but is far more likely a mistyped file."""
    return "://" in name or (not name.lower().endswith(_SUFFIXES) and seeds.parse(name) is not None)


def _files(name: str) -> list[Path]:
    path = Path(name)
    files = sorted(own for own in path.rglob("*") if own.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]
    if not files or not path.exists():
        # An address that lacks its scheme may hold a password.
        shown = seeds.without_credentials(name) if ":" in name else name
        raise CrawlstreamError(f"Found no page at {shown}. Give HTML files, folders of them, or URLs with https://.")
    return files


def _sample(name: str, url: str, body: bytes, content_type: str | None) -> Sample:
    try:
        text = decode(body, content_type, url)[1]
        return Sample(name, url, text, parse(text, content_type))
    except Drop as drop:
        raise CrawlstreamError(f"Cannot read {name} as HTML ({drop.reason}). Choose another page.") from None
