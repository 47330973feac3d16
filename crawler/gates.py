"""The limits that hosts share: one for each IP address across the cluster, and one for the whole node."""

import asyncio
import math
from time import monotonic

from asyncio_throttle import Throttler

from frontier.store import Store

_BOOKING_ROUND = 0.005
_THROTTLE_PERIOD = 0.05


async def sleep_until(moment: float) -> None:
    """Never returns early, which the event loop's millisecond timers can."""
    while (remaining := moment - monotonic()) > 0:  # noqa: ASYNC110
        await asyncio.sleep(max(remaining, 0.001))


class AddressGate:
    """Books turns in the store, in batches."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: asyncio.Queue[tuple[str, float, asyncio.Future[float]]] = asyncio.Queue()

    async def turn(self, address: str, interval: float) -> None:
        booked: asyncio.Future[float] = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((address, interval, booked))
        await sleep_until(await booked)

    async def run(self) -> None:
        while True:
            batch = [await self._waiting.get()]
            batch += [self._waiting.get_nowait() for _ in range(self._waiting.qsize())]
            waits = await asyncio.to_thread(self._store.book, [(address, interval) for address, interval, _ in batch])
            now = monotonic()
            for (_, _, booked), wait in zip(batch, waits, strict=True):
                if not booked.done():
                    booked.set_result(now + wait)
            await asyncio.sleep(_BOOKING_ROUND)


class RateGate:
    """Caps the node's requests a second."""

    def __init__(self, rate: float) -> None:
        # The throttler releases a period's worth at once, so the period is short.
        burst = math.ceil(rate * _THROTTLE_PERIOD)
        self._throttler = Throttler(burst, burst / rate, retry_interval=0.002)
        self._line = asyncio.Lock()

    async def turn(self) -> None:
        # Each task that waits on the throttler polls it, so only the first in line does.
        async with self._line:
            await self._throttler.acquire()
