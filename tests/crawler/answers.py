"""Answers as odd servers send them: those that a browser would show, and those that we refuse by name."""

import asyncio
import gzip
import zlib
from compression import zstd

import brotli

from tests.web import Reply, html, redirect

PAGE = html("page").encode()
SIZE = b"Content-Length: %d\r\n" % len(PAGE)
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
ZIPPED = gzip.compress(PAGE)
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n"


def coded(body, coding):
    return Reply(body, headers={"Content-Encoding": coding})


def typed(body, kind):
    return Reply(body, headers={"Content-Type": kind})


def endless(head, piece, pause=0.0, sent=None):
    async def answer(request):
        request.writer.write(head)
        while not request.writer.is_closing():
            request.writer.write(piece)
            (sent if sent is not None else []).append(len(piece))
            await request.writer.drain()
            await asyncio.sleep(pause)
        return b""

    return answer


SHOWN = {
    "gzip": coded(ZIPPED, "gzip"),
    "gzip in members": coded(gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]), "x-gzip"),
    "gzip and rubbish": coded(ZIPPED + b"<!-- cached -->", "GZIP"),
    "gzip twice": coded(gzip.compress(ZIPPED), "gzip, gzip"),
    "plain called gzip": coded(PAGE, "gzip"),
    "charset as coding": coded(PAGE, "UTF-8"),
    "deflate": coded(zlib.compress(PAGE), "deflate"),
    "raw deflate": coded(zlib.compress(PAGE)[2:-4], "deflate"),
    "br": coded(brotli.compress(PAGE), "br"),
    "zstd in frames": coded(zstd.compress(PAGE[:99]) + zstd.compress(PAGE[99:]), "zstd"),
    "length before compression": OK + SIZE + b"Content-Encoding: gzip\r\n\r\n" + ZIPPED,
    "length twice": OK + SIZE + SIZE + b"\r\n" + PAGE,
    "length no number": OK + b"Content-Length: unknown\r\n\r\n" + PAGE,
    "bytes past the length": OK + SIZE + b"\r\n" + PAGE + b"<!-- 0.2 s -->",
    "no length": b"HTTP/1.0 200 OK\r\n\r\n" + PAGE,
    "chunked": CHUNKED + b"\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(PAGE), PAGE),
    "chunked with a length": CHUNKED + SIZE + b"\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(PAGE), PAGE),
    "long header": Reply(PAGE, headers={"Content-Security-Policy": "x" * 40_000}),
    "bare line feeds": (OK + SIZE).replace(b"\r", b"") + b"\n" + PAGE,
    "quoted header": OK + b'"Cache-Control: no-cache"\r\n' + SIZE + b"\r\n" + PAGE,
    "line without a colon": OK + b"hello there\r\n" + SIZE + b"\r\n" + PAGE,
    "space before a colon": OK + b"X-Odd : 1\r\n" + SIZE + b"\r\n" + PAGE,
    "folded header": OK + b"X-Odd: 1\r\n 2\r\n" + SIZE + b"\r\n" + PAGE,
    "control byte in a cookie": OK + b"Set-Cookie: a=\x01\x00b\r\n" + SIZE + b"\r\n" + PAGE,
    "no reason phrase": b"HTTP/1.1 200\r\n" + SIZE + b"\r\n" + PAGE,
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + SIZE + b"\r\n" + PAGE,
    "two types": OK + b"Content-Type: text/html; charset=utf-8\r\n" + SIZE + b"\r\n" + PAGE,
    "no type": typed(PAGE, None),
    "nonsense type": typed(PAGE, "html"),
    "called bytes": typed(PAGE, "application/octet-stream"),
    "called text": typed(PAGE, "text/plain"),
    "called xml": typed(PAGE, "text/xml"),
}


BOMB = b" " * 2**24
REFUSED = {
    "short body": (OK + SIZE + b"\r\n" + PAGE[:-9], "truncated"),
    "short gzip": (coded(ZIPPED[:-30], "gzip"), "truncated"),
    "short chunks": (CHUNKED + b"\r\nfff\r\n" + PAGE, "truncated"),
    "damaged gzip": (coded(ZIPPED[:10] + b"\xff" * 99, "gzip"), "bad-compression"),
    "large": (Reply(BOMB), "too-large"),
    "gzip bomb": (coded(gzip.compress(BOMB), "gzip"), "too-large"),
    "br bomb": (coded(brotli.compress(BOMB, quality=1), "br"), "too-large"),
    "zstd bomb": (coded(zstd.compress(BOMB), "zstd"), "too-large"),
    "endless": (endless(OK + b"\r\n", b"words " * 9999), "too-large"),
    "endless headers": (endless(OK, b"X-More: 1\r\n" * 999), "bad-response"),
    "not http": (b"SSH-2.0-OpenSSH\r\n\r\n", "bad-response"),
    "silence": (b"", "disconnected"),
    "image": (typed(b"\x89PNG", "image/png"), "unsupported-type"),
    "pdf called html": (Reply(b"%PDF-1.7 ..."), "unsupported-type"),
    "binary called text": (typed(bytes(range(256)), "text/plain"), "unsupported-type"),
    "other xml": (typed("<project/>", "application/xml"), "unsupported-type"),
    "gone": (Reply(status=410), "http-410"),
    "slow error": (endless(b"HTTP/1.1 404 X\r\nContent-Length: 999\r\n\r\n", b".", 0.5), "http-404"),
    "redirect to nowhere": (Reply(status=302), "http-302"),
    "redirect off the web": (redirect("ftp://127.0.0.1/"), "bad-redirect"),
    "redirect to itself": (redirect("/it"), "too-many-redirects"),
}
