"""What a node has found and not yet made durable."""

import sys

import msgspec
from msgspec.structs import replace

from crawler.recent import Recent
from frontier.policy import MAX_URL_LENGTH, NOFOLLOW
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

    def offer(self, urls: list[str], like: Task) -> None:
        """Queues each URL that is `unoffered`, as a task like the one given."""
        # Any link that may be followed outranks one that may not.
        fresh = self.unoffered(urls, sys.maxsize if like.hops == NOFOLLOW else like.depth)
        self.findings.tasks += [replace(like, url=url) for url in fresh]

    def unoffered(self, urls: list[str], depth: int) -> list[str]:
        """Most links were on the last page too. Only those that are new, or nearer a seed, need go any further."""
        fresh = []
        for url in urls:
            known_depth = self._offered.get(url)
            if known_depth is None or depth < known_depth:
                # One character too many is enough for the URL to be refused by name.
                fresh.append(url[: MAX_URL_LENGTH + 1])
                self._offered.put(fresh[-1], depth)
        return fresh

    def forget_offers(self) -> None:
        self._offered.clear()

    def drain(self) -> Findings:
        findings, self.findings = self.findings, Findings()
        return findings
