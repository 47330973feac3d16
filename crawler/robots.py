"""robots.txt by RFC 9309."""

import re

import msgspec
from protego import Protego

from crawler.response import Response
from crawler.settings import PRODUCT_TOKEN
from frontier.retries import Failure

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
LIFETIME = 24 * 3600.0
UNAVAILABLE = "robots-unavailable"

_AGENT_LINE = re.compile(r"^\s*user[ -]?agent\s*:\s*([\w-]+)[^\r\n]*", re.IGNORECASE | re.MULTILINE)


class File(msgspec.Struct, frozen=True):
    text: str


class Robots:
    def __init__(self, text: str, agent: str = PRODUCT_TOKEN) -> None:
        self._agent = agent
        self._rules = Protego.parse(_AGENT_LINE.sub(self._exact_agent, text))
        self.crawl_delay: float = self._rules.crawl_delay(agent) or 0.0
        self.sitemaps: list[str] = list(self._rules.sitemaps)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._agent)

    def _exact_agent(self, line: re.Match[str]) -> str:
        """Protego would give us the group for `crawl`, and not the one for `crawlstream/1.0`."""
        name, own = line[1].lower(), self._agent.lower()
        if name == own:
            return f"user-agent: {own}"
        return f"user-agent: {name}-else" if own.startswith(name) else line[0]


def interpret(result: Response | Failure) -> File | Failure:
    """A 4xx means that there are no rules. A 429, a 5xx or no answer means that we may not know them yet."""
    if isinstance(result, Failure):
        if result.reason in ("dns", "connect", "tls", "private-address"):
            return result
        return Failure(UNAVAILABLE, None, result.retry_after)
    if result.refused:
        return Failure(UNAVAILABLE)
    return File(result.body.decode("utf-8-sig", errors="replace"))
