"""The cookies of one host."""

import re
from contextlib import suppress
from http.cookies import CookieError

from aiohttp import CookieJar
from yarl import URL

_MAX_COOKIES = 100
_MAX_COOKIE_LENGTH = 4096
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_DOMAIN = re.compile(r";\s*+domain\s*+=[^;]*+", re.IGNORECASE)


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def header(self, url: str) -> str:
        if self._jar is None:
            return ""
        cookies = self._jar.filter_cookies(URL(url, encoded=True))
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in cookies.values())

    def take(self, url: str, set_cookie: str) -> None:
        if self._jar is None:
            # `unsafe` only lets hosts that are IP addresses have cookies.
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
        # The client sends headers as UTF-8, and refuses one with a control character.
        lines = set_cookie.encode("latin-1").decode(errors="ignore").split("\n")[:_MAX_COOKIES]
        usable = [line for line in lines if len(line) <= _MAX_COOKIE_LENGTH and not _CONTROL.search(line)]
        # The jar refuses a domain that is written with capitals.
        usable = [_DOMAIN.sub(lambda domain: domain[0].lower(), line) for line in usable]
        if len(self._jar) > _MAX_COOKIES:
            # A new jar, since the old one keeps a slot for every path. A session is an early, site-wide cookie.
            kept = [(cookie.key, cookie) for cookie in self._jar if cookie["path"] == "/"][: _MAX_COOKIES // 2]
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
            self._jar.update_cookies(kept, URL(url, encoded=True))
        self._jar.update_cookies_from_headers(usable, URL(url, encoded=True))
        if '"' in set_cookie:
            # The jar would drop a value's quotes, which browsers send back.
            for cookie in self._jar:
                with suppress(CookieError):
                    cookie.set(cookie.key, cookie.coded_value, cookie.coded_value)
