"""Writes the log's records as a WARC 1.1 file, which the sink commits together with their rows."""

import gzip
from base64 import b32encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha1
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec

from stream.records import PAGE, ArchiveNote, decompress

FOLDER = "warc"
SUFFIX = ".warc.gz"

_INFO = b"software: crawlstream\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"


class ArchiveFile:
    """Has the interface of `DatasetFile`. Its rows are `Fetched` records with a `head`, and the rest of a note."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._file = path.open("wb")
        self._write("warcinfo", datetime.now(UTC), {"Content-Type": "application/warc-fields"}, _INFO)

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        for row in rows:
            body = decompress(row["body"]) if row["body"] else b""
            note = msgspec.convert(row, ArchiveNote)
            fields = {
                "WARC-Target-URI": row["url"],
                "Content-Type": "application/http; msgtype=response",
                "WARC-Payload-Digest": _digest(body),
                ArchiveNote.FIELD: msgspec.json.encode(note).decode(),
            }
            if note.outcome != PAGE:
                fields["WARC-Truncated"] = "unspecified"
            block = b"%bcontent-length: %d\r\n\r\n%b" % (row["head"], len(body), body)
            self._write("response", row["fetched_at"], fields, block)

    def close(self) -> None:
        self._file.close()

    def discard(self) -> None:
        with suppress(OSError):
            self.close()
        self.path.unlink(missing_ok=True)

    def _write(self, kind: str, moment: datetime, own: dict[str, str], block: bytes) -> None:
        fields = {
            "WARC-Type": kind,
            "WARC-Record-ID": f"<urn:uuid:{uuid4()}>",
            "WARC-Date": f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
            **own,
            "WARC-Block-Digest": _digest(block),
            "Content-Length": len(block),
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        # Each record is a gzip member of its own, so that replay tools can seek to it.
        self.size += self._file.write(gzip.compress(b"WARC/1.1\r\n%b\r\n%b\r\n\r\n" % (lines.encode(), block), 4))


def _digest(content: bytes) -> str:
    return f"sha1:{b32encode(sha1(content, usedforsecurity=False).digest()).decode()}"
