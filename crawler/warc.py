"""Reads WARC files."""

import gzip
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import msgspec
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from crawler import codings
from crawler.http import header_map
from crawler.response import Response
from frontier.urls import resolve
from stream.records import ArchiveNote

log = logging.getLogger(__name__)

# A conversion is the text that another tool extracted, as in Common Crawl's WET files.
_CAPTURES = ("response", "resource", "conversion", "revisit")
_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)


def is_warc(file: Path) -> bool:
    with suppress(*_GZIP_ERRORS), _open(file) as stream:
        return stream.read(5) == b"WARC/"
    return False


def read(file: Path, max_bytes: int) -> Iterator[tuple[Response, datetime, ArchiveNote | None]]:
    """Every capture of a URL, up to the first damage in the file."""
    with _open(file) as opened:
        stream = _UpToDamage(opened)
        # warcio's own parsing of HTTP headers fails on a record that has no address.
        records = ArchiveIterator(stream, no_record_parse=True)
        try:
            for record in records:
                if not (record.rec_headers.get_header("Content-Length") or "").isdecimal():
                    raise EOFError
                target = (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
                # Other schemes, such as dns: and urn:, name the archiver's own notes.
                url = target if target.startswith("file:") else resolve(target)
                if url and record.rec_type in _CAPTURES:
                    http = records.loader.load_http_headers(record.rec_type, url, record.raw_stream, record.length)
                    yield _response(record, http, url, max_bytes), _date(record, file), _note(record)
        except ArchiveLoadFailed, EOFError:
            stream.is_damaged = True
    if stream.is_damaged:
        log.warning("%s is cut short or damaged. The records before the damage were imported.", file)


class _UpToDamage:
    """Ends where the gzip data fails. A plain `read` would also lose the sound records in the block that it filled."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self.is_damaged = False
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        try:
            return b"" if self.is_damaged else self._stream.read1(size)
        except _GZIP_ERRORS:
            self.is_damaged = True
            return b""


def _open(file: Path) -> BufferedIOBase:
    """warcio refuses a file that was gzipped as a whole, so the gzip module undoes both kinds."""
    with file.open("rb") as stream:
        zipped = stream.read(2) == codings.GZIP_MAGIC
    return gzip.open(file) if zipped else file.open("rb")


def _response(record: Any, http: Any, url: str, max_bytes: int) -> Response:
    status, headers = 200, {"content-type": record.content_type or ""}
    if http:
        code = http.get_statuscode()
        status = int(code) if code.isdecimal() and len(code) == 3 else 0
        headers = header_map((name.encode(), value.encode()) for name, value in http.headers)
    if record.rec_type == "revisit":
        return Response(url, status, headers, refused="warc-revisit")
    if not 200 <= status < 300:
        return Response(url, status, headers)
    if url.split("/", 3)[-1] == "robots.txt":
        return Response(url, status, headers, refused="robots-file")
    chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    raw = (ChunkedDataReader(record.raw_stream) if chunked else record.raw_stream).read(max_bytes + 1)
    is_part = record.rec_headers.get_header("WARC-Truncated") or (status == 206 and not _is_whole_range(headers))
    if is_part or (len(raw) <= max_bytes and record.raw_stream.limit > 2):
        return Response(url, status, headers, refused="truncated")
    # Some archivers keep the header of a body that they decoded, which only ever makes it longer than declared.
    declared = "" if chunked else headers.get("content-length", "")
    ended = not (declared.isdecimal() and len(declared) < 19 and len(raw) < int(declared))
    body, refused = codings.content_of(raw, headers.get("content-encoding", ""), max_bytes, ended=ended)
    return Response(url, status, headers, body, refused=refused)


def _is_whole_range(headers: dict[str, str]) -> bool:
    match = re.fullmatch(r"bytes 0-(\d{1,18})/(\d{1,18})", headers.get("content-range", ""))
    return match is not None and int(match[1]) + 1 == int(match[2])


def _note(record: Any) -> ArchiveNote | None:
    try:
        return msgspec.json.decode(record.rec_headers.get_header(ArchiveNote.FIELD) or "", type=ArchiveNote)
    except msgspec.DecodeError, ValueError, RecursionError:
        return None


def _date(record: Any, file: Path) -> datetime:
    try:
        return datetime.fromisoformat(record.rec_headers.get_header("WARC-Date") or "").astimezone(UTC)
    except ValueError:
        return datetime.fromtimestamp(file.stat().st_mtime, UTC)
