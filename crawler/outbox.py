"""What a node has found and not yet made durable."""

import sys

import msgspec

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

    def offer(
        self, urls: list[str], depth: int, referrer: str, *, suspect: bool = False, listing: bool = False, hops: int = 0
    ) -> None:
        """Most links were on the last page too. Only those that are new, or nearer a seed, go to the store."""
        # Any link that may be followed outranks one that may not.
        rank = sys.maxsize if hops == NOFOLLOW else depth
        for url in urls:
            known_rank = self._offered.get(url)
            if known_rank is None or rank < known_rank:
                # One character too many is enough for the URL to be refused by name.
                kept = url[: MAX_URL_LENGTH + 1]
                self._offered.put(kept, rank)
                self.findings.tasks.append(Task(kept, depth, referrer, suspect, listing, hops))

    def forget_offers(self) -> None:
        self._offered.clear()

    def drain(self) -> Findings:
        findings, self.findings = self.findings, Findings()
        return findings
