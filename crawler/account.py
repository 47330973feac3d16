"""Gets and keeps a login on one host, and keeps login pages out of the corpus."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from time import monotonic
from urllib.parse import parse_qsl

from msgspec.structs import replace

from crawler import forms
from crawler.access import Login
from crawler.content import Content
from crawler.forms import Form
from crawler.identity import Identity
from crawler.kinds import Wanted
from crawler.requester import Requester
from crawler.response import Response
from frontier.policy import MAX_HOPS
from frontier.retries import LOGIN_FAILED, Failure
from frontier.urls import host_of, origin_of, resolve, target_of

log = logging.getLogger(__name__)

LOGIN_PAGE = "login-page"
LOGOUT = "logout"

_MAX_REFUSALS = 10
_LOCKOUT = 600.0
"""Trying a wrong password again and again would get the account locked."""
_LOGOUT_URL = re.compile(
    r"(?<![a-z])(?:do|user)?(?:log|sign)[-_]?(?:out|off)(?![a-z-])|/(?:tuichu|abmelden|end[-_]?session)\b",
    re.IGNORECASE,
)
_LOGOUT_TEXT = re.compile(
    r"\W*(?:(?:log|sign)[ -]?(?:out|off)|abmelden|(?:se )?déconne\w+|cerrar sesión|ログアウト"
    r"|(?:安全)?(?:退出|注销|登出)(?:登录|登陆|系统)?)\W*(?:[(\[].*)?",
    re.IGNORECASE,
)


def is_logout(url: str) -> bool:
    return _LOGOUT_URL.search(url, len(origin_of(url))) is not None


def without_logouts(content: Content) -> Content:
    """Some links say only by their text that they log out."""
    exits = {url for url, text in content.anchors().items() if _LOGOUT_TEXT.fullmatch(text) and not is_logout(url)}
    links = [url for url in content.links if url not in exits]
    return replace(content, links=links, nofollow=[*content.nofollow, *exits])


class _Refused(Exception):
    """The login cannot succeed. The message says why, and holds no secret."""


class Account:
    def __init__(self, host: str, identity: Identity) -> None:
        self._host = host
        self._identity = identity
        self._login = identity.access.login if identity.access else None
        self._form: Form | None = None
        self._entrances: list[str] = []
        """Addresses that show the form and nothing else."""
        self._logins = 0
        self._refusals = 0
        self._locked_until = 0.0
        self._lock = asyncio.Lock()

    async def fetch(
        self, url: str, get: Callable[[], Awaitable[Response | Failure]], requester: Requester, *, has_pages: bool
    ) -> Response | Failure:
        """`get` as someone who is logged in. `has_pages` says that the host has let the crawl in before."""
        if monotonic() < self._locked_until:
            return Failure(LOGIN_FAILED)
        if not self._identity.may_confide(url):
            result = await get()
            is_form = isinstance(result, Response) and forms.is_login_page(result)
            return Failure(LOGIN_PAGE) if is_form else result
        if self._login and (failure := await self._log_in(self._login, requester, after=0)):
            return failure
        logins, result = self._logins, await get()
        if self._login and self._turns_away(result) and not self._is_entrance(url):
            result = await self._log_in(self._login, requester, after=logins) or await get()
        return self.checked(result, has_pages=has_pages or self._is_entrance(url))

    def checked(self, result: Response | Failure, *, has_pages: bool) -> Response | Failure:
        if isinstance(result, Failure):
            return result
        if not self._turns_away(result):
            if result.status < 300:
                self._refusals = 0
            return result
        self._refusals += not self._is_entrance(result.url)
        if has_pages and self._refusals < _MAX_REFUSALS:
            return Failure("http-401" if result.status == 401 else LOGIN_PAGE, result.status)
        return self._give_up("the site keeps asking for a login. Check the credentials, or export fresh cookies")

    def _turns_away(self, result: Response | Failure) -> bool:
        if isinstance(result, Failure):
            return False
        if result.location:
            return self._is_entrance(resolve(result.location, result.url) or "")
        return result.status == 401 or self._shows_form(result)

    def _is_entrance(self, url: str) -> bool:
        return bool(url) and host_of(url) == self._host and any(_is_at(url, own) for own in self._entrances)

    def _shows_form(self, response: Response) -> bool:
        login, known = self._login, self._form
        if login is None or known is None:
            return forms.is_login_page(response)
        found = any(
            form.typed == known.typed or _is_at(form.action, known.action) for form in forms.login_forms(response)
        )
        return found and not (login.success and login.success in forms.text_of(response))

    async def _log_in(self, login: Login, requester: Requester, *, after: int) -> Failure | None:
        """Does nothing if there has been a login since the one numbered `after`."""
        async with self._lock:
            if monotonic() < self._locked_until:
                return Failure(LOGIN_FAILED)
            if self._logins > after:
                return None
            self._identity.forget_session()
            self._identity.is_logging_in = True
            try:
                failure = await self._submit(login, requester)
            except _Refused as refusal:
                return self._give_up(str(refusal))
            finally:
                self._identity.is_logging_in = False
            self._logins += failure is None
            return failure

    async def _submit(self, login: Login, requester: Requester) -> Failure | None:
        if isinstance(page := await self._follow(login.url, requester), Failure):
            return page
        self._form = form = _chosen(page, login)
        if host_of(form.action) != self._host or not self._identity.may_confide(form.action):
            raise _Refused("the form sends the password to another host, or over plain HTTP. Use a cookies.txt file")
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": origin_of(page.url),
            "Referer": page.url,
        }
        if isinstance(
            landing := await self._follow(form.action, requester, headers, form.filled(login.fields)), Failure
        ):
            return landing
        # A 404 can only be the page that a good login leads on to.
        is_error = landing.status >= 400 and (landing.status != 404 or landing.url == form.action)
        if is_error or self._shows_form(landing):
            raise _Refused(f"the site did not accept it (HTTP {landing.status}). Check the user name and password")
        if login.success and login.success not in forms.text_of(landing):
            raise _Refused("the page after it lacks the `success` text. Check that, the user name and the password")
        # Some sites show the form at the address of their home page.
        self._entrances = [url for url in (login.url, page.url) if target_of(url) != ("/", "")]
        return None

    async def _follow(
        self, url: str, requester: Requester, headers: dict[str, str] | None = None, body: bytes | None = None
    ) -> Response | Failure:
        """Follows redirects as far as they stay on the host."""
        for _ in range(MAX_HOPS):
            result = await requester.send(url, Wanted(), headers, body=body)
            target = None if isinstance(result, Failure) or not result.location else resolve(result.location, url)
            if isinstance(result, Failure) or target is None or host_of(target) != self._host:
                return result
            if result.status not in (307, 308) or not self._identity.may_confide(target):
                headers = body = None
            url = target
        raise _Refused("its redirects never end. Check the login's url")

    def _give_up(self, why: str) -> Failure:
        self._locked_until, self._refusals = monotonic() + _LOCKOUT, 0
        mask = self._identity.mask
        log.warning("The login to %s failed: %s.", self._host, mask.hide_text(why) if mask else why)
        return Failure(LOGIN_FAILED)


def _chosen(page: Response, login: Login) -> Form:
    candidates = forms.login_forms(page)
    if not candidates:
        raise _Refused(
            f"its page (HTTP {page.status}) has no form with a password. Check the login's url. "
            "If a script or another host does the login, use a cookies.txt file"
        )
    form = max(candidates, key=lambda form: (len(form.typed & login.fields.keys()), -len(form.typed)))
    if unknown := login.fields.keys() - form.typed - dict(form.values).keys():
        raise _Refused(f"the form has no field {min(unknown)!r}. Use its own names: {sorted(form.typed)[:20]}")
    return form


def _is_at(url: str, place: str) -> bool:
    """The same path, and the same value for each parameter that says which page it is."""
    (path, query), (wanted_path, wanted_query) = target_of(url), target_of(place)
    wanted = {pair for pair in parse_qsl(wanted_query) if "/" not in pair[1]}
    return path.rstrip("/") == wanted_path.rstrip("/") and wanted <= set(parse_qsl(query))
