"""The cookies of one host."""

from aiohttp import CookieJar
from yarl import URL

_MAX_COOKIES = 100


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def header(self, url: str) -> str:
        if self._jar is None:
            return ""
        cookies = self._jar.filter_cookies(URL(url, encoded=True))
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in cookies.values())

    def take(self, url: str, set_cookie: str) -> None:
        if self._jar is None or len(self._jar) > _MAX_COOKIES:
            # `unsafe` only lets hosts that are IP addresses have cookies.
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
        self._jar.update_cookies_from_headers(set_cookie.split("\n"), URL(url, encoded=True))
