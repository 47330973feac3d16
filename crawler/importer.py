"""Turns saved pages into the records that a fetcher would have made of them."""

import errno
import os
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from mimetypes import guess_file_type
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from msgspec.structs import asdict, replace
from xxhash import xxh3_64_intdigest

from crawler import warc
from crawler.content import LISTING, examine
from crawler.kinds import Wanted
from crawler.response import Response
from crawler.settings import FetchSettings
from frontier.description import CrawlError
from frontier.urls import host_of, key_of, resolve
from stream.records import PAGE, ArchiveNote, Fetched, Memory, compress, page_id

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_WARC_SUFFIXES = (".warc", ".warc.gz")


def find_files(paths: Sequence[Path], extra_types: Collection[str]) -> list[Path]:
    """A file that was named is always taken. From a folder, only files of a known kind are."""
    files = []
    for path in paths:
        if not (mode := _mode(path)):
            raise CrawlError(f"{path} does not exist. Give WARC files, HTML files or folders of them.")
        inside = (file for file in path.rglob("*") if _is_known(file, extra_types) and S_ISREG(_mode(file)))
        files += sorted(inside) if S_ISDIR(mode) else [path]
    if not files:
        raise CrawlError(f"Found no WARC or HTML file in {', '.join(map(str, paths))}. Check the path.")
    return files


def read(file: Path, crawl: str, settings: FetchSettings) -> Iterator[Fetched]:
    if warc.is_warc(file):
        for response, fetched_at, note in warc.read(file, settings.max_bytes):
            record = _record(response, fetched_at, crawl, settings, note)
            yield _as_noted(record, note) if note else record
        return
    status = file.stat()
    kind = "text/html" if file.suffix.lower() in _HTML_SUFFIXES else guess_file_type(file.name)[0]
    too_large = status.st_size > settings.max_bytes
    response = Response(
        Path(os.path.normpath(file.absolute())).as_uri(),
        200,
        {"content-type": kind} if kind else {},
        b"" if too_large else file.read_bytes(),
        refused="too-large" if too_large else None,
    )
    yield _record(response, datetime.fromtimestamp(status.st_mtime, UTC), crawl, settings)


def _mode(path: Path) -> int:
    """0 if nothing is there. `Path.is_file` and its kin would also pass over what we may not look at."""
    try:
        return path.stat().st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0
        raise


def _is_known(file: Path, extra_types: Collection[str]) -> bool:
    name = file.name.lower()
    return name.endswith(_HTML_SUFFIXES + _WARC_SUFFIXES) or guess_file_type(name)[0] in extra_types


def _as_noted(record: Fetched, note: ArchiveNote) -> Fetched:
    """A body that we did not archive cannot be judged again, so the crawl's verdict stands."""
    is_verdict = note.outcome != PAGE and not record.body
    outcome = note.outcome if is_verdict else record.outcome
    noted = {name: value for name, value in asdict(note).items() if name in Fetched.__struct_fields__}
    memory = Memory(note.earlier_versions) if note.earlier_versions else None
    return replace(record, **noted | {"outcome": outcome, "listing": outcome == LISTING, "memory": memory})


def _record(
    response: Response, fetched_at: datetime, crawl: str, settings: FetchSettings, note: ArchiveNote | None = None
) -> Fetched:
    url, wanted = response.url, Wanted(settings.media_types)
    host = host_of(url) if url.startswith("http") else ""
    if response.status < 300 and not wanted.by_type(response.content_type):
        response = replace(response, refused="unsupported-type")
    content = examine(response, wanted, settings, note.signals if note else ())
    reference = response.location or content.redirect
    # The content stands in for the visit number: each distinct capture is a page, and importing it again adds nothing.
    capture = note.content_hash.encode() if note and note.content_hash else response.body
    # A page may return to what it once was, which is then a version of its own.
    visit = xxh3_64_intdigest(capture, seed=response.status + 1000 * (note.earlier_versions if note else 0))
    return Fetched(
        id=page_id(crawl, host, key_of(url), visit),
        url=url,
        host=host,
        outcome="redirect" if reference else content.outcome,
        fetched_at=fetched_at,
        status=response.status,
        size=len(response.body),
        content_type=content.content_type,
        redirect_to=resolve(reference, url) if reference else None,
        signals=content.signals,
        body=compress(response.body) if content.outcome == PAGE and not reference else b"",
    )
