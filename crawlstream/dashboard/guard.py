"""Who may read the dashboard, and what its page may do."""

import hmac
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from crawlstream.errors import CrawlstreamError

_SHORTEST_TOKEN = 16
_PROBES = ("/healthz", "/readyz")
_HEADERS = {
    # Trusted Types make the browser itself refuse any string that is handed to it as markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def guard(bind: str, token: str | None) -> Middleware:
    if token is None and not _is_loopback(bind):
        raise CrawlstreamError(
            f"On {bind!r} others could read the crawled pages, so the dashboard needs a token there. "
            "Set CRAWLSTREAM_TOKEN to a long random text, or leave --bind out."
        )
    if token is not None and (len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable())):
        raise CrawlstreamError(
            f"The token must be {_SHORTEST_TOKEN} or more ASCII characters. Make one with `openssl rand -hex 16`."
        )

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in _PROBES:
            pass
        elif token is None:
            # A site can point a name of its own at loopback, but a browser still sends that name.
            if not _is_loopback(_hostname(request.headers.get("Host", ""))):
                raise web.HTTPForbidden(text="Open the dashboard as localhost, or set CRAWLSTREAM_TOKEN.\n")
        elif request.path != "/" and not request.path.startswith("/static/"):
            offered = request.headers.get("Authorization", "").encode(errors="replace")
            if not hmac.compare_digest(offered, f"Bearer {token}".encode()):
                raise web.HTTPUnauthorized(text="Send the token as a Bearer.\n", headers={"WWW-Authenticate": "Bearer"})
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    return check


def _hostname(authority: str) -> str:
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
