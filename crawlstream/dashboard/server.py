"""Runs a web application on a thread of its own, beside work that may block."""

import asyncio
import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from crawlstream.errors import CrawlstreamError


def listen(bind: str, port: int) -> socket.socket:
    try:
        return socket.create_server((bind, port), family=socket.AF_INET6 if ":" in bind else socket.AF_INET)
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise CrawlstreamError(
                f"Port {port} is taken or reserved. Choose another with --port, or 0 for any."
            ) from None
        raise CrawlstreamError(f"Cannot listen on {bind!r}. Give --bind an address of this machine.") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def serving(app: web.Application, listener: socket.socket) -> Iterator[None]:
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1.0)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    thread.start()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


async def healthz(_: web.Request) -> web.Response:
    """Alive even while a server is down, because a restart would not mend that."""
    return web.Response(text="ok\n")


def readiness(problem: str | None) -> web.Response:
    return web.Response(text=f"{problem or 'ok'}\n", status=503 if problem else 200)
