"""The test web: a fast server, in its own process, for sites that are made up or read from disk.

Every address in 127.0.0.0/8 is a host of its own. It listens on the loopback device only.
"""

import asyncio
import gzip
import json
import lzma
import mimetypes
import multiprocessing
import random
import resource
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.sharedctypes import SynchronizedArray
from pathlib import Path
from urllib.parse import unquote

import psutil
import uvloop

Site = Callable[[str, str], tuple[str, bytes] | None]
"""Given a host and a path, the type and the body."""

MANUALS = [
    "postgresql-doc-15/html/index.html",
    "debian-handbook/html/zh-CN/index.html",
    "debian-handbook/html/en-US/index.html",
    "../debian-reference/index.zh-cn.html",
    "sqlite3/index.html",
    "git-doc/git.html",
    "apache2-doc/manual/en/index.html",
    "python3.11/html/index.html",
]
"""Under /usr/share/doc, from the Debian packages that docs/performance.md lists."""


def address(number: int) -> str:
    return f"127.{1 + number // 62500}.{number // 250 % 250}.{1 + number % 250}"


def made_up(pages: int, *, words: int = 600) -> Site:
    """On every host, /0 to /pages-1: distinct text, twenty links that every page has, and four to pages of its own."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("etaoinshrdlucmfwypvbg", k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    sentences = [" ".join(chance.choices(vocabulary, weights, k=12)).capitalize() + "." for _ in range(3000)]
    menu = "".join(f'<li><a href="/{number}">{vocabulary[number]}</a></li>' for number in range(min(20, pages)))

    def site(host: str, path: str) -> tuple[str, bytes] | None:
        if not path[1:].isdecimal() or (number := int(path[1:])) >= pages:
            return None
        own = random.Random(host + path).choices(sentences, k=words // 12)
        text = "".join(f"<p>{' '.join(own[at : at + 5])}</p>" for at in range(0, len(own), 5))
        links = "".join(f'<a href="/{child}">next</a>' for child in range(4 * number + 1, min(pages, 4 * number + 5)))
        body = f"<nav><ul>{menu}</ul></nav><article><h1>{own[0]}</h1>{text}</article><footer>{links}</footer>"
        return "text/html", f'<!doctype html><meta charset="utf-8"><title>{own[0]}</title>{body}'.encode()

    return site


def manuals() -> tuple[Site, list[tuple[str, str]]]:
    return from_disk([Path("/usr/share/doc", name) for name in MANUALS])


def from_disk(first_pages: list[Path]) -> tuple[Site, list[tuple[str, str]]]:
    """Each page's folder on a host of its own, and where to start on each."""
    starts = {address(number): page.resolve() for number, page in enumerate(first_pages)}
    if missing := [str(start) for start in starts.values() if not start.exists()]:
        raise SystemExit(f"Install the manuals that docs/performance.md lists. Missing: {', '.join(missing)}")

    def site(host: str, path: str) -> tuple[str, bytes] | None:
        file = starts[host].parent / unquote(path[1:].partition("?")[0])
        kind = mimetypes.guess_type(file.name)[0]
        # Only HTML is served, since the peers would drop everything else and we would process plain text.
        return (kind, file.read_bytes()) if kind == "text/html" and file.is_file() else None

    return site, [(host, f"/{start.name}") for host, start in starts.items()]


def saved_pages(folder: Path) -> tuple[Site, list[tuple[str, str]]]:
    """The pages of *.jsonl.xz files over eight hosts, each with an index. Crawl them to a depth of 1 only."""
    lines = (line for shard in sorted(folder.glob("*.jsonl.xz")) for line in lzma.open(shard))  # noqa: SIM115
    pages = [json.loads(line)["html"].encode(errors="replace") for line in lines]
    hosts = [address(number) for number in range(8)]

    def site(host: str, path: str) -> tuple[str, bytes] | None:
        if path == "/":
            links = (f'<a href="/{number}">{number}</a>' for number in range(hosts.index(host), len(pages), 8))
            return "text/html", "".join(links).encode()
        return ("text/html; charset=utf-8", pages[int(path[1:])]) if path[1:].isdecimal() else None

    return site, [(host, "/") for host in hosts]


@dataclass
class Web:
    port: int
    scheme: str
    _counts: SynchronizedArray[int]
    _pid: int

    def url(self, host: str, path: str = "/0") -> str:
        return f"{self.scheme}://{host}:{self.port}{path}"

    @property
    def pages(self) -> int:
        """Served so far."""
        return self._counts[0]

    @property
    def connections(self) -> int:
        return self._counts[1]

    @property
    def cpu(self) -> float:
        return sum(psutil.Process(self._pid).cpu_times()[:2])


@contextmanager
def serving(
    site: Site, *, latency: float = 0, zipped: bool = False, port: int = 0, tls: ssl.SSLContext | None = None
) -> Iterator[Web]:
    context = multiprocessing.get_context("fork")
    counts = context.Array("q", 2, lock=False)
    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind(("", port))
        listener.listen(4096)

        class Connection(asyncio.Protocol):
            def connection_made(self, transport: asyncio.Transport) -> None:
                self.transport, self.received = transport, b""
                counts[1] += 1

            def data_received(self, data: bytes) -> None:
                self.received += data
                if self.received.endswith(b"\r\n\r\n"):
                    request, self.received = self.received.decode("latin-1"), b""
                    host = self.transport.get_extra_info("sockname")[0]
                    asyncio.get_running_loop().call_later(latency, self.answer, host, request.split(" ", 2)[1])

            def answer(self, host: str, path: str) -> None:
                kind, body = (found := site(host, path)) or ("text/plain", b"")
                counts[0] += found is not None
                coding, body = ("Content-Encoding: gzip\r\n", gzip.compress(body, 1)) if zipped else ("", body)
                head = f"HTTP/1.1 {200 if found else 404} X\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
                if not self.transport.is_closing():
                    self.transport.write(f"{head}{coding}\r\n".encode() + body)

        async def serve() -> None:
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
            server = await asyncio.get_running_loop().create_server(Connection, sock=listener, ssl=tls, backlog=4096)
            await server.serve_forever()

        process = context.Process(target=lambda: uvloop.run(serve()), daemon=True)
        process.start()
        try:
            yield Web(listener.getsockname()[1], "https" if tls else "http", counts, process.pid)
        finally:
            process.kill()
            process.join()
