"""Content codings, undone under a cap on the output."""

import zlib
from collections.abc import Callable
from compression import zstd
from contextlib import suppress
from typing import Any

import brotli

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_MEMBERS = 256


def content_of(raw: bytes, content_encoding: str, limit: int, *, ended: bool) -> tuple[bytes, str | None]:
    """The content, or the reason to refuse it. `ended` says that the transfer was complete.

    A coding's own end marker outranks `ended`: some servers give the uncompressed size as the length, then close.
    """
    body, whole = raw, ended
    for coding in _last_first(content_encoding):
        if len(body) > limit:
            break
        try:
            body, whole = _undo_one(body, coding, limit + 1) or (body, whole)
        except zlib.error, brotli.error, zstd.ZstdError:
            return b"", "bad-compression"
    if len(body) > limit:
        return b"", "too-large"
    return (body, None) if whole else (b"", "truncated")


def start_of(raw: bytes, content_encoding: str, size: int) -> bytes:
    """As much of the content's first `size` bytes as the start of a body gives."""
    with suppress(zlib.error, brotli.error, zstd.ZstdError):
        for coding in _last_first(content_encoding):
            raw = (_undo_one(raw, coding, size) or (raw, False))[0]
        return raw[:size]
    return b""


def _last_first(content_encoding: str) -> list[str]:
    return [coding.strip() for coding in reversed(content_encoding.lower().replace("\n", ",").split(",")[:4])]


def _undo_one(body: bytes, coding: str, limit: int) -> tuple[bytes, bool] | None:
    """None where there is nothing to undo: servers put charsets in this header, and label plain bodies gzip."""
    if coding in ("gzip", "x-gzip") and body.startswith(GZIP_MAGIC):
        return _undo_members(body, limit, GZIP_MAGIC, lambda: zlib.decompressobj(zlib.MAX_WBITS | 16))
    if coding == "deflate" and body:
        wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
        inflater = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
        return inflater.decompress(body, limit), inflater.eof
    if coding == "br" and body:
        decoder = brotli.Decompressor()
        return decoder.process(body, output_buffer_limit=limit), decoder.is_finished()
    if coding == "zstd" and body:
        return _undo_members(body, limit, _ZSTD_MAGIC, zstd.ZstdDecompressor)
    return None


def _undo_members(body: bytes, limit: int, magic: bytes, start: Callable[[], Any]) -> tuple[bytes, bool]:
    """A server that flushes as it goes sends several whole streams, one after another."""
    parts = []
    for _ in range(_MAX_MEMBERS):
        member = start()
        parts.append(member.decompress(body, limit))
        body, limit = member.unused_data, limit - len(parts[-1])
        if limit <= 0 or not body.startswith(magic):
            return b"".join(parts), member.eof
    return b"", False
