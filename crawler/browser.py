"""A node's Chromium: started when first needed, and replaced when it dies or hangs."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser as Chromium
from playwright.async_api import BrowserContext, Playwright, async_playwright

log = logging.getLogger(__name__)

_PAGES_AT_ONCE = 4
_START_SECONDS = 60.0
_CLOSE_SECONDS = 5.0
_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    # What escapes interception goes to a proxy that does not exist, and no name or address resolves.
    *("--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=<-loopback>"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=1024",
)
_VARIABLES = ("PATH", "HOME", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR")
"""The others may hold secrets."""


class Browser:
    def __init__(self, program: str) -> None:
        self._program = program
        self._places = asyncio.Semaphore(_PAGES_AT_ONCE)
        self._changing = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._pid: int | None = None

    @asynccontextmanager
    async def context(self, user_agent: str) -> AsyncIterator[BrowserContext]:
        """Shares no cookies or storage with any other."""
        async with self._places:
            chromium, context = await self._running(), None
            try:
                async with asyncio.timeout(_START_SECONDS / 2):
                    context = await chromium.new_context(
                        user_agent=user_agent, service_workers="block", accept_downloads=False
                    )
                yield context
            finally:
                if not await _closed(context):
                    async with self._changing:
                        if chromium is self._chromium:
                            await self.close()

    async def close(self) -> None:
        playwright, chromium, pid = self._playwright, self._chromium, self._pid
        self._playwright = self._chromium = self._pid = None
        if chromium and chromium.is_connected() and pid and not await _closed(chromium):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        if playwright:
            with suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _CLOSE_SECONDS)

    async def _running(self) -> Chromium:
        async with self._changing:
            if self._chromium and self._chromium.is_connected():
                return self._chromium
            await self.close()
            try:
                async with asyncio.timeout(_START_SECONDS):
                    return await self._launch()
            except Exception as error:
                why = "it has no sandbox here" if "sandbox" in str(error)[:300] else str(error).partition("\n")[0]
                log.warning("%s did not start: %s. Check that it runs for this user.", self._program, why or "timeout")
                raise

    async def _launch(self) -> Chromium:
        self._playwright = await async_playwright().start()
        chromium = await self._playwright.chromium.launch(
            executable_path=self._program,
            args=_FLAGS,
            env={name: os.environ[name] for name in _VARIABLES if name in os.environ},
            # Chromium refuses to sandbox itself as root.
            chromium_sandbox=os.geteuid() != 0,
            handle_sigint=False,
            handle_sigterm=False,
        )
        processes = await (await chromium.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
        self._pid = next(own["id"] for own in processes["processInfo"] if own["type"] == "browser")
        self._chromium = chromium
        return chromium


async def _closed(thing: BrowserContext | Chromium | None) -> bool:
    # Playwright reports a dead driver with a bare Exception.
    with suppress(Exception):
        if thing:
            await asyncio.wait_for(thing.close(), _CLOSE_SECONDS)
            return True
    return False
