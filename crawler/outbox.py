"""What a node has found and not yet made durable."""

import sys

import msgspec
from msgspec.structs import replace

from crawler.recent import Recent
from frontier.policy import MAX_URL_LENGTH
from frontier.task import Task
from stream.records import Fetched

_CACHED_LINKS = 20_000
_TIMES_RANKED = 3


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
        self._ranked: Recent[tuple[str, str], int] = Recent(_CACHED_LINKS)

    def offer(self, urls: list[str], like: Task) -> None:
        """Most links were on the last page too. Those that are new, or nearer a seed, become tasks like this one."""
        # Any link that may be followed outranks one that may not.
        depth = sys.maxsize if like.nofollow else like.depth
        for url in urls:
            known_depth = self._offered.get(url)
            if known_depth is None or depth < known_depth:
                # One character too many is enough for the URL to be refused by name.
                kept = url[: MAX_URL_LENGTH + 1]
                self._offered.put(kept, depth)
                self.findings.tasks.append(replace(like, url=kept))

    def worth_ranking(self, links: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """A link may mean more on another page, but one that keeps coming with the same text is a menu."""
        wanted = []
        for url, text in links:
            link = (url[: MAX_URL_LENGTH + 1], text)
            if (times := self._ranked.get(link) or 0) < _TIMES_RANKED:
                self._ranked.put(link, times + 1)
                wanted.append(link)
        return wanted

    def forget_offers(self) -> None:
        self._offered.clear()
        self._ranked.clear()

    def drain(self) -> Findings:
        findings, self.findings = self.findings, Findings()
        return findings
