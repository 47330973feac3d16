"""What a node has found and not yet made durable."""

import msgspec

from crawler.recent import Recent
from frontier.task import Task
from stream.records import Fetched

_CACHED_LINKS = 20_000


class Findings(msgspec.Struct):
    records: list[Fetched] = []
    tasks: list[Task] = []
    reached: list[Task] = []
    """Fetched as the end of a redirect, and so not to be queued."""
    robots: list[tuple[str, bytes]] = []
    """Files that other hosts await, by the errand's name."""


class Outbox:
    def __init__(self) -> None:
        self.findings = Findings()
        self._offered: Recent[str, int] = Recent(_CACHED_LINKS)

    def offer(self, urls: list[str], depth: int, referrer: str, *, suspect: bool = False) -> None:
        """Most links were on the last page too. Only those that are new, or nearer a seed, go to the store."""
        for url in urls:
            known_depth = self._offered.get(url)
            if known_depth is None or depth < known_depth:
                self._offered.put(url, depth)
                self.findings.tasks.append(Task(url, depth, referrer, suspect))

    def forget_offers(self) -> None:
        self._offered.clear()

    def drain(self) -> Findings:
        findings, self.findings = self.findings, Findings()
        return findings
