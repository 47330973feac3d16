"""A test web on loopback that speaks raw HTTP, and keeps its own log of who asked for what and when."""

import asyncio
import inspect
import random
import socket
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, words=80):
    """Text that resembles no other seed's."""
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(words)).capitalize() + "."


def html(seed, links=(), *, text=None, head=""):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    body = f"<article><p>{prose(seed) if text is None else text}</p></article><nav>{anchors}</nav>"
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>Page</title>{head}</head><body>{body}</body></html>'
    )


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    after: float = 0.0

    def encode(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        return f"HTTP/1.1 {self.status} X\r\n{lines}\r\n".encode() + body


def redirect(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


@dataclass
class Request:
    host: str
    path: str
    headers: dict
    writer: asyncio.StreamWriter
    began: float
    method: str = "GET"
    body: bytes = b""
    ended: float | None = None


class Web:
    """Serves `respond(request)`, or else `pages[path]`, on each address.

    An answer is HTML, a Reply, raw bytes (after which the connection closes), None for a 404, or a function or
    coroutine that gives one of those. A coroutine may write to `request.writer` itself and return b"".
    """

    def __init__(self, pages=None, *, respond=None, addresses=("127.0.0.1",), tls=None, port=0):
        self.pages = pages if pages is not None else {}
        self.respond = respond or (lambda request: self.pages.get(request.path))
        self.log = []
        self.connections = 0
        self._scheme = "https" if tls else "http"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        sockets = _listen(addresses, port)
        self.port = sockets[0].getsockname()[1]
        self._servers = [self._call(asyncio.start_server(self._serve, sock=own, ssl=tls)) for own in sockets]

    def url(self, path="/", host="127.0.0.1"):
        return f"{self._scheme}://{host}:{self.port}{path}"

    def hits(self):
        """Requests by path, without those for robots.txt."""
        return Counter(request.path for request in self.log if request.path != "/robots.txt")

    def shortest_pause(self, host=None):
        return min(self.pauses(host))

    def pauses(self, host=None):
        """From the end of a response to the same host's next request. Negative if two overlapped."""
        by_host = defaultdict(list)
        for request in self.log:
            by_host[request.host].append(request)
        chosen = [by_host[host]] if host else by_host.values()
        return [after.began - (before.ended or after.began + 1) for own in chosen for before, after in pairwise(own)]

    def close(self):
        async def stop():
            for server in self._servers:
                server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        self._call(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _serve(self, reader, writer):
        self.connections += 1
        with suppress(OSError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError):
            while await self._answer(reader, writer):
                pass
        writer.close()

    async def _answer(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        method, path, _ = first.split(" ")
        request = Request(headers["host"].rpartition(":")[0], path, headers, writer, time.monotonic(), method)
        self.log.append(request)
        try:
            request.body = await reader.readexactly(int(headers.get("content-length", 0)))
            answer = self.respond(request)
            answer = answer(request) if callable(answer) else answer
            answer = await answer if inspect.isawaitable(answer) else answer
            answer = Reply(status=404) if answer is None else Reply(answer) if isinstance(answer, str) else answer
            if isinstance(answer, Reply) and answer.after:
                await asyncio.sleep(answer.after)
        finally:
            # Taken before the write, so that a late wake-up of this thread cannot shorten a pause.
            request.ended = time.monotonic()
        writer.write(answer if isinstance(answer, bytes) else answer.encode())
        await writer.drain()
        return isinstance(answer, Reply)


def _listen(addresses, port):
    """One port on every address."""
    while True:
        sockets = []
        try:
            for address in addresses:
                family = socket.AF_INET6 if ":" in address else socket.AF_INET
                shared = sockets[0].getsockname()[1] if sockets else port
                sockets.append(socket.create_server((address, shared), family=family, backlog=1024))
            return sockets
        except OSError:
            if not sockets or port:
                raise
            for own in sockets:
                own.close()


def tree(size, *, fanout=3):
    """A `respond` for sites of `size` distinct pages, /p/0 to /p/size-1, in which each page links to its children."""

    def respond(request):
        name = request.path.removeprefix("/p/")
        if not name.isdecimal() or int(name) >= size:
            return None
        children = range(int(name) * fanout + 1, min(size, (int(name) + 1) * fanout + 1))
        return html((request.host, name), ["/p/0", *(f"/p/{child}" for child in children)])

    return respond


class Dns:
    """A name server on loopback. Names that are not in `records` do not exist."""

    def __init__(self, records):
        self.records = records
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while (received := self._socket.recvfrom(512))[0]:
            query, sender = received
            labels, at = [], 12
            while query[at]:
                labels.append(query[at + 1 : at + 1 + query[at]].decode().lower())
                at += query[at] + 1
            address = self.records.get(".".join(labels))
            answered = address is not None and query[at + 1 : at + 3] == b"\0\1"
            head = query[:2] + (b"\x81\x80" if address else b"\x81\x83") + b"\0\1\0" + bytes([answered]) + bytes(4)
            answer = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(address) if answered else b""
            self._socket.sendto(head + query[12 : at + 5] + answer, sender)
