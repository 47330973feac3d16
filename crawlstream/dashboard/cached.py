"""A value that is read in the background, because reading it may wait for ever on a server."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from crawlstream.errors import CrawlstreamError, explained

log = logging.getLogger("crawlstream")


_PATIENCE = 0.8
_SHARE_OF_A_CORE = 0.005
"""A value that is costly to read is read less often, so that watching a large crawl does not slow it."""
_LONGEST_AGE = 60.0
_RETRY = 3.0


class Cached[T]:
    """Reads only when asked, and once for all who ask."""

    def __init__(self, read: Callable[[], T], lifetime: float) -> None:
        self.value: T | None = None
        self.problem: str | None = None
        """Why the last reading failed."""
        self._read = read
        self._lifetime = lifetime
        self._began = self._expires = 0.0
        self._cost = _LONGEST_AGE
        self._reading: Future[None] | None = None

    @property
    def waited(self) -> float:
        """For how long the present reading has been under way."""
        return time.monotonic() - self._began if self._reading and not self._reading.done() else 0.0

    async def get(self) -> T | None:
        """The new value if it comes soon, and otherwise the last."""
        if not self._reading or (self._reading.done() and time.monotonic() >= self._expires):
            self._began, self._reading = time.monotonic(), Future()
            # An executor's threads would be waited for at exit.
            threading.Thread(target=self._refresh, args=(self._reading,), daemon=True).start()
        if 0 < (waited := self.waited) < _PATIENCE:
            await asyncio.wait([asyncio.wrap_future(self._reading)], timeout=_PATIENCE - waited)
        return self.value

    def _refresh(self, reading: Future[None]) -> None:
        try:
            with explained():
                self.value, self.problem = self._read(), None
        except CrawlstreamError as error:
            self.problem = str(error)
        except Exception as error:
            log.exception("Could not read the crawl.")
            self.problem = f"Could not read the crawl ({type(error).__name__}). The log has the details."
        # The lesser of two, so that imports and connecting do not count.
        cost, self._cost = min(self._cost, time.thread_time()) if self._expires else 0.0, time.thread_time()
        lifetime = max(self._lifetime, _RETRY) if self.problem else self._lifetime
        self._expires = self._began + min(max(lifetime, cost / _SHARE_OF_A_CORE), _LONGEST_AGE)
        reading.set_result(None)
