"""One page in the browser, from its plain HTML to what its scripts make of it."""

import asyncio
import logging
from contextlib import suppress
from time import monotonic

from msgspec.structs import replace
from playwright.async_api import BrowserContext, Error, Page, Route
from playwright.async_api import TimeoutError as StepTimeout

from crawler.access import BrowserStep
from crawler.browser import Browser
from crawler.identity import Identity
from crawler.kinds import HTML, retyped
from crawler.parts import Cache, Parts
from crawler.requester import Network, Requester
from crawler.response import Response
from crawler.robots import Robots
from frontier.retries import RENDER_FAILED, Failure, url_has_tries_left
from frontier.urls import host_of
from stream.decode import decode

log = logging.getLogger(__name__)

_POLL = 0.1
_QUIET_POLLS = 4
_EMPTY_POLLS = 30
"""A page with next to no text is given longer, since it may be waiting on a timer."""
_LITTLE_TEXT = 40
_STATIC = ("script", "stylesheet")
_NEEDED = (*_STATIC, "xhr", "fetch", "other")
_PASSED_ON = ("content-type", "access-control-allow-origin", "access-control-allow-credentials")
_OF_THE_SHELL = ("etag", "last-modified", "refresh")
_MEASURE = "[document.getElementsByTagName('*').length, document.body ? document.body.innerText.length : 0]"
_SCROLL = "window.scrollTo(0, document.documentElement.scrollHeight)"
_ADD_LINKS = (
    """urls => urls.forEach(url => document.body.append(Object.assign(document.createElement('a'), {href: url})))"""
)

# The page is stored as UTF-8, which would change what these links mean.
_ESCAPE_LEGACY_QUERIES = r"""document.characterSet == 'UTF-8' || Array.from(document.links)
    .filter(link => /\?.*[^\0-~]/.test(link.getAttribute('href'))).forEach(link => link.href = link.href)"""


class Renderer:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._browser = Browser(network.settings.browser or "chromium")
        self._cache = Cache()

    async def close(self) -> None:
        await self._browser.close()

    async def render(
        self, response: Response, rules: Robots, requester: Requester, identity: Identity
    ) -> Response | Failure:
        """A script that moves on to another address makes the result a redirect."""
        settings, access, plain = self._network.settings, identity.access, response.unmasked or response
        parts = Parts(response.url, rules, requester, identity, self._network, self._cache)
        user_agent = (access and access.headers.get("User-Agent")) or settings.user_agent
        try:
            tab = _Tab(plain, parts, settings.timeout)
            async with self._browser.context(user_agent) as context:
                try:
                    async with asyncio.timeout(settings.timeout):
                        body = await tab.read(context, access.steps if access else ())
                finally:
                    await tab.stop()
        except Exception:
            # Playwright's messages quote URLs and typed text, and it reports a dead driver with a bare Exception.
            return Failure(RENDER_FAILED)
        if tab.moved_to:
            result = replace(plain, status=302, headers={"location": tab.moved_to}, body=b"")
        elif tab.is_empty and parts.failure and url_has_tries_left(parts.failure, 1):
            return parts.failure
        else:
            headers = {name: value for name, value in plain.headers.items() if name not in _OF_THE_SHELL}
            result = replace(
                plain, headers=headers | {"content-type": "text/html; charset=utf-8"}, body=body, is_rendered=True
            )
        return identity.mask.hide_in(result, response.url) if identity.mask else result


class _Tab:
    def __init__(self, plain: Response, parts: Parts, seconds: float) -> None:
        self.moved_to: str | None = None
        self.is_empty = True
        self._plain: Response | None = plain
        # A legacy page keeps its bytes, since its queries and parts take their encoding from it.
        is_utf8 = decode(plain.body, plain.content_type, plain.url)[0] == "utf-8"
        self._content_type = "text/html; charset=utf-8" if is_utf8 else retyped(plain.content_type, HTML)
        self._url = plain.url
        self._parts = parts
        self._seconds = seconds
        self._wrap_up_at = 0.0
        self._fetches: set[asyncio.Task[Response | None]] = set()
        self._destinations: list[str] = []
        self._stopped = False

    async def read(self, context: BrowserContext, steps: tuple[BrowserStep, ...]) -> bytes:
        # A page that never comes to rest is taken as it is, while there is still time to read it.
        self._wrap_up_at = monotonic() + self._seconds * 0.8
        context.set_default_timeout(0)
        await context.route("**/*", self._answer)
        page = await context.new_page()
        await page.goto(self._url, wait_until="commit")
        await self._settle(page)
        if self._destinations and self.is_empty:
            self.moved_to = self._destinations[0]
            return b""
        for step in steps:
            await self._perform(page, step)
        if self._destinations:
            await page.evaluate(_ADD_LINKS, self._destinations[:1000])
        await page.evaluate(_ESCAPE_LEGACY_QUERIES)
        return (await page.content()).encode(errors="replace")

    async def stop(self) -> None:
        """No request may outlive the page, since the host's pause runs from here."""
        self._stopped = True
        for fetch in self._fetches:
            fetch.cancel()
        await asyncio.gather(*self._fetches, return_exceptions=True)

    async def _answer(self, route: Route) -> None:
        with suppress(Error):
            await self._serve(route)

    async def _serve(self, route: Route) -> None:
        request, response = route.request, None
        if request.is_navigation_request():
            response, self._plain = self._plain, None
            if response is None:
                # Another page is the frontier's business. A 204 leaves the browser where it is.
                if request.method == "GET" and request.frame.parent_frame is None:
                    self._destinations.append(request.url)
                return await route.fulfill(status=204)
        elif request.resource_type in _NEEDED and request.method in ("GET", "POST") and not self._stopped:
            body = (request.post_data_buffer or b"") if request.method == "POST" else None
            is_static = request.resource_type in _STATIC
            fetch = asyncio.create_task(self._parts.get(request.url, request.headers, body, is_static=is_static))
            self._fetches.add(fetch)
            await asyncio.wait([fetch])
            self._fetches.discard(fetch)
            response = None if fetch.cancelled() else fetch.result()
        # The browser would follow a 3xx by itself.
        if response is None or 300 <= response.status < 400:
            return await route.abort()
        headers = {name: response.headers[name].rpartition("\n")[2] for name in _PASSED_ON if name in response.headers}
        if request.is_navigation_request():
            headers["content-type"] = self._content_type
            return await route.fulfill(status=200, headers=headers, body=response.body)
        return await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _settle(self, page: Page) -> None:
        """Waits until nothing is being fetched and the page has stopped changing."""
        last, quiet, give_up = None, 0, min(self._wrap_up_at, monotonic() + self._seconds / 3)
        while monotonic() < (self._wrap_up_at if self.is_empty else give_up):
            await asyncio.sleep(_POLL)
            now = await page.evaluate(_MEASURE)
            last, quiet = now, quiet + 1 if now == last and not self._fetches else 0
            self.is_empty = now[1] < _LITTLE_TEXT
            if quiet >= (_EMPTY_POLLS if self.is_empty and not self._destinations else _QUIET_POLLS):
                return

    async def _perform(self, page: Page, step: BrowserStep) -> None:
        """The steps are for a whole host, so a page may well lack what one of them looks for."""
        try:
            for _ in range(step.scroll or step.times):
                left = self._wrap_up_at - monotonic()
                before = await page.evaluate(_MEASURE)
                if left <= 0 or not await _act(page, step, left, min(left, self._seconds / 6) * 1000):
                    return
                await self._settle(page)
                if step.scroll and before == await page.evaluate(_MEASURE):
                    return
        except StepTimeout:
            return
        except Error as error:
            if "selector" not in error.message.partition("\n")[0]:
                raise
            selector = step.click or step.type or step.wait
            log.warning("A step for %s was skipped: %r is not a selector.", host_of(self._url), selector)


async def _act(page: Page, step: BrowserStep, seconds_left: float, patience_ms: float) -> bool:
    """False if there was nothing to act on."""
    if isinstance(step.wait, str):
        await page.locator(step.wait).first.wait_for(timeout=patience_ms)
    elif step.wait is not None:
        await asyncio.sleep(min(step.wait, seconds_left))
    elif step.scroll:
        await page.evaluate(_SCROLL)
    elif not await (target := page.locator(step.click or step.type or "").first).is_visible():
        return False
    elif step.text is None:
        await target.click(timeout=patience_ms, no_wait_after=True)
    else:
        await target.fill(step.text.removesuffix("\n"), timeout=patience_ms)
        if step.text.endswith("\n"):
            await target.press("Enter", timeout=patience_ms, no_wait_after=True)
    return True
