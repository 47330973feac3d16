"""Who we are to one host: the headers and cookies that its requests carry."""

import logging
import re

from crawler.access import Access
from crawler.cookies import Cookies
from crawler.masking import Mask
from crawler.response import Response
from frontier.urls import host_of, origin_of

log = logging.getLogger(__name__)

_MAX_SITE_SESSIONS = 30
_TOKEN_COOKIE = re.compile(r'^\s*+([^=;\s]++)\s*+=\s*+"?(?!/|http|%2F)([^;"\s]{12,})', re.MULTILINE)
_SESSION_NAME = re.compile(r"sess|sid\b|token|auth|jwt", re.IGNORECASE)
_SECRET_NAME = re.compile(r"pass|pw|key|secret", re.IGNORECASE)
_WORDS = re.compile(r"(?:[A-Za-z][a-z]{1,15}+(?:[-_/.+]|\Z))++")


class Identity:
    def __init__(self, access: Access | None = None) -> None:
        self.access = access
        self.has_credentials = bool(access and (access.login or access.jar or access.secret_headers))
        """Of the kinds that requests carry. What a browser step types comes only after the page is fetched."""
        self.mask: Mask | None = None
        """Only a host that is given secrets has one."""
        self.is_logging_in = False
        self._cookies = Cookies()
        self._unloaded = list(access.jar) if access else []
        self._session_cookies: set[str] = set()
        self._room = len(self._unloaded) + _MAX_SITE_SESSIONS
        self._has_warned = False
        if access and (self.has_credentials or access.secrets):
            self.mask = Mask()
            for name, value in access.secrets.items():
                self.mask.add(name, value)
            self._note_sessions("\n".join(access.jar), surely=True)

    def may_confide(self, url: str) -> bool:
        return url.startswith("https:") or (self.access is not None and self.access.scheme == "http")

    def address(self, url: str, referrer: str) -> str:
        """The URL to send, for one that may have been masked. Another host's link cannot ask for a secret."""
        is_own = referrer and host_of(referrer) == host_of(url)
        return self.mask.reveal(url) if self.mask and is_own and self.may_confide(url) else url

    def headers(self, url: str, referrer: str = "") -> dict[str, str]:
        access = self.access
        while self._unloaded:
            self._cookies.take(url, self._unloaded.pop())
        headers = {"Cookie": cookie} if (cookie := self._cookies.header(url)) else {}
        if access is None:
            return headers
        if access.referer is True and referrer and (url.startswith("https:") or referrer.startswith("http:")):
            headers["Referer"] = referrer if host_of(referrer) == host_of(url) else f"{origin_of(referrer)}/"
        for name, value in access.headers.items():
            if name.lower() == "cookie" and cookie:
                headers["Cookie"] = f"{value}; {cookie}"
            else:
                headers[name] = value
        if self.mask is None or self.may_confide(url):
            return headers
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                'Credentials for %s are not sent over plain HTTP. To allow that, name its table [hosts."http://%s"].',
                *[host_of(url)] * 2,
            )
        return {
            name: value for name, value in headers.items() if name != "Cookie" and name not in access.secret_headers
        }

    def take(self, response: Response) -> None:
        if set_cookie := response.headers.get("set-cookie"):
            self._cookies.take(response.url, set_cookie)
            self._note_sessions(set_cookie, surely=self.is_logging_in)

    def forget_session(self) -> None:
        self._cookies = Cookies()
        self._unloaded = list(self.access.jar) if self.access else []

    def _note_sessions(self, set_cookie: str, *, surely: bool) -> None:
        """Other cookies hold such things as the last page seen, which must stay as it is in links."""
        if self.mask is None:
            return
        for name, value in _TOKEN_COOKIE.findall(set_cookie):
            # A browser also keeps preferences, and masking those would take ordinary words out of every page.
            may_be_secret = _SECRET_NAME.search(name) or not _WORDS.fullmatch(value)
            is_session = (surely and may_be_secret) or _SESSION_NAME.search(name)
            if name in self._session_cookies or (is_session and len(self._session_cookies) < self._room):
                self._session_cookies.add(name)
                self.mask.add(f"cookie {name}", value)
