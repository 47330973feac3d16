"""Content codings, undone under a cap on the output."""

import zlib

import brotli

from stream.records import zstd

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"


def content_of(raw: bytes, content_encoding: str, limit: int, *, ended: bool) -> tuple[bytes, str | None]:
    """The content, or the reason to refuse it. `ended` says that the transfer was complete.

    A coding's own end marker outranks `ended`: some servers give the uncompressed size as the length, then close.
    """
    body, whole = raw, ended
    for coding in reversed(content_encoding.lower().replace("\n", ",").split(",")[:4]):
        if len(body) > limit:
            break
        try:
            body, whole = _undo_one(body, coding.strip(), limit + 1) or (body, whole)
        except (zlib.error, brotli.error, zstd.ZstdError):
            return b"", "bad-compression"
    if len(body) > limit:
        return b"", "too-large"
    return (body, None) if whole else (b"", "truncated")


def _undo_one(body: bytes, coding: str, limit: int) -> tuple[bytes, bool] | None:
    """None where there is nothing to undo: servers put charsets in this header, and label plain bodies gzip."""
    if coding in ("gzip", "x-gzip") and body.startswith(GZIP_MAGIC):
        content = b""
        while True:
            member = zlib.decompressobj(zlib.MAX_WBITS | 16)
            content += member.decompress(body, limit - len(content))
            body = member.unused_data
            if len(content) >= limit or not body.startswith(GZIP_MAGIC):
                return content, member.eof
    if coding == "deflate" and body:
        wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
        inflater = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
        return inflater.decompress(body, limit), inflater.eof
    if coding == "br" and body:
        decoder = brotli.Decompressor()
        return decoder.process(body, output_buffer_limit=limit), decoder.is_finished()
    if coding == "zstd" and body:
        frame = zstd.ZstdDecompressor()
        return frame.decompress(body, max_length=limit), frame.eof
    return None
