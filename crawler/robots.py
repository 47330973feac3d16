"""robots.txt by RFC 9309."""

import re

import msgspec
from protego import Protego

from crawler import wishes
from crawler.response import Response
from crawler.settings import PRODUCT_TOKEN
from frontier.retries import BLOCKED, PROXY, Failure

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
LIFETIME = 24 * 3600.0
UNAVAILABLE = "robots-unavailable"

_AGENT_LINE = re.compile(r"^[ \t]*+user[ -]?agent[ \t]*+:[ \t]*+([\w-]+).*", re.IGNORECASE | re.MULTILINE)
_FIELD = re.compile(r"^[ \t]*+(user-agent|(?:dis)?allow|content-signal)[ \t]*+:([^#\n]*)", re.IGNORECASE | re.MULTILINE)


class File(msgspec.Struct, frozen=True):
    text: str


class Robots:
    def __init__(self, text: str, agent: str = PRODUCT_TOKEN) -> None:
        self._agent = agent
        text = _AGENT_LINE.sub(self._exact_agent, text.replace("\r", "\n"))
        self._rules = Protego.parse(text)
        delay = self._rules.crawl_delay(agent) or 0.0
        self.crawl_delay: float = delay if delay > 0 else 0.0
        self._content_signals = _content_signals(text, agent.lower()) if "content-signal" in text.lower() else []
        self.tdm_rules: wishes.PathRules | None = None
        """From the origin's tdmrep.json, once that has been asked for."""
        self.sitemaps: list[str] = list(self._rules.sitemaps)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._agent)

    def signals(self, url: str) -> tuple[str, ...]:
        return wishes.signals_at(self._content_signals, url) + wishes.signals_at(self.tdm_rules or (), url)

    def _exact_agent(self, line: re.Match[str]) -> str:
        """Protego would give us the group for `crawl`, and not the one for `crawlstream/1.0`."""
        name, own = line[1].lower(), self._agent.lower()
        if name == own:
            return f"user-agent: {own}"
        return f"user-agent: {name}-else" if own.startswith(name) else line[0]


def _content_signals(text: str, agent: str) -> wishes.PathRules:
    """Those of our group, or else of the group for all. A line may begin with the path that it is about."""
    groups: dict[str, dict[str, tuple[str, ...]]] = {agent: {}, "*": {}}
    agents, in_rules = {"*"}, True
    for field, value in _FIELD.findall(text):
        if field.lower() == "user-agent":
            agents, in_rules = set() if in_rules else agents, False
            agents.add(value.strip().lower())
            continue
        in_rules = True
        for name in agents & groups.keys() if field.lower() == "content-signal" else ():
            path = value.split()[0] if value.strip().startswith("/") else "/"
            groups[name][path] = tuple({*groups[name].get(path, ()), *wishes.content_signals(value)})
    return sorted((groups[agent] or groups["*"]).items(), key=lambda rule: -len(rule[0]))


def interpret(result: Response | Failure) -> File | Failure:
    """A 4xx means that there are no rules. A 429, a 5xx or no answer means that we may not know them yet."""
    if isinstance(result, Failure):
        if result.reason in ("dns", "connect", "tls", "private-address", PROXY, BLOCKED):
            return result
        return Failure(UNAVAILABLE, None, result.retry_after)
    if result.refused:
        return Failure(UNAVAILABLE)
    return File(result.body.decode("utf-8-sig", errors="replace") if result.status < 300 else "")
