"""Works through one leased host until the lease closes."""

import asyncio
import logging
from collections.abc import Callable

from crawler.requester import Requester
from crawler.visit import Site, Visitor, Workplace
from frontier.lease import Lease
from frontier.retries import Failure

log = logging.getLogger(__name__)


class Host:
    def __init__(self, workplace: Workplace, lease: Lease, site: Site, notify: Callable[[Host, bool], None]) -> None:
        """`notify` says that the lease has something to report, and whether work is waiting on that."""
        self.lease = lease
        self._notify = notify
        lease.on_news = lambda: notify(self, True)
        self._visitor = Visitor(workplace, lease, site)
        self._renewed = asyncio.Event()
        self._requesters = [Requester(workplace.network, lease, site.identity) for _ in range(lease.concurrency)]
        self._lanes = [asyncio.create_task(self._work(requester)) for requester in self._requesters]
        for lane in self._lanes:
            lane.add_done_callback(lambda _: notify(self, True))

    @property
    def finished(self) -> bool:
        return all(lane.done() for lane in self._lanes)

    def renew(self, head: list[bytes], valid_until: float) -> None:
        self.lease.renewed(head, valid_until)
        self._renewed.set()

    def close(self, *, abort: bool = False) -> None:
        """Lets a request in flight finish, unless `abort`. What is cut short stays queued."""
        self.lease.closing = True
        for lane, requester in zip(self._lanes, self._requesters, strict=True):
            if abort or not requester.in_flight:
                lane.cancel()

    async def _work(self, requester: Requester) -> None:
        while not self.lease.closing:
            if (task := self.lease.take()) is None:
                self._renewed.clear()
                self._notify(self, self.lease.is_due_soon)
                await self._renewed.wait()
                continue
            try:
                await self._visitor.visit(task, requester)
            except Exception:
                log.exception("Could not handle %r", task.url)
                self._visitor.fail(task, Failure("internal-error"))
            self._notify(self, False)
        self._renewed.set()
