"""A small bilingual site on loopback, with a little of everything that a crawl meets."""

import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from crawlstream.errors import CrawlstreamError
from crawlstream.local import Local

_NAVIGATION = '<nav><a href="/">Home</a> <a href="/old-front-page">Archive</a> <a href="/private/">Staff</a></nav>'
_FOOTER = (
    '<footer>The crawlstream demo. <a href="/imprint">Imprint</a> <a href="https://example.com/">A friend</a></footer>'
)


def _page(title: str, content: str) -> bytes:
    head = f'<!doctype html><meta charset="utf-8"><title>{title}</title>'
    return f"{head}{_NAVIGATION}<main><article><h1>{title}</h1>{content}</article></main>{_FOOTER}".encode()


def _site() -> dict[str, bytes]:
    languages = tomllib.loads(Path(__file__).with_name("articles.toml").read_text(encoding="utf-8"))
    site = {"/robots.txt": b"User-agent: *\nDisallow: /private/\n"}
    links = []
    for language, articles in languages.items():
        for name, article in articles.items():
            paragraphs = "".join(f"<p>{line}</p>" for line in article["text"].splitlines())
            site[f"/{language}/{name}"] = _page(article["title"], paragraphs)
            links.append(f'<li><a href="/{language}/{name}">{article["title"]}</a></li>')
    site["/print/bread"] = site["/en/bread"]
    site["/reprint/football"] = site["/en/football"].replace(b"on Monday", b"very soon")
    links.append('<li><a href="/print/bread">A copy</a> and <a href="/reprint/football">a reprint</a></li>')
    site["/"] = _page("The Demo Times", f"<p>Twelve short articles for a crawl to find.</p><ul>{''.join(links)}</ul>")
    return site


@contextmanager
def serving(out: str) -> Iterator[str]:
    """Yields the site's address. A second run into `out` gets the same port, so that it resumes the first."""
    site = _site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            moved = self.path == "/old-front-page"
            self.send_response(301 if moved else 200 if self.path in site else 404)
            self.send_header(*(("Location", "/") if moved else ("Content-Type", "text/html")))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(site.get(self.path, b""))

        def log_message(self, format: str, *args: object) -> None:
            pass

    local = Local(out)
    with local.locked():
        port_file = local.state / "demo-port"
        if local.exists() and not port_file.exists():
            raise CrawlstreamError(f"{out} holds another crawl. Give the demo a folder of its own with --out.")
        try:
            server = ThreadingHTTPServer(
                ("127.0.0.1", int(port_file.read_text() or 0) if local.exists() else 0), Handler
            )
        except OSError as error:
            raise CrawlstreamError(f"The port of the demo in {out} is taken. Choose another folder.") from error
        port_file.write_text(str(server.server_port))
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
