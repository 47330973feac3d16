"""A crawl's rules. They live in the store, so that nodes cannot disagree."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal
from urllib.parse import unquote

import msgspec

from frontier import traps
from frontier.task import Task

Scope = Literal["prefix", "host", "domain", "any"]
"""From the narrowest to the widest."""
Seconds = Annotated[float, msgspec.Meta(ge=0, le=3600)]
Count = Annotated[int, msgspec.Meta(ge=1, le=2**53)]
Concurrency = Annotated[int, msgspec.Meta(ge=1, le=256)]

MAX_URL_LENGTH = 4096
MAX_HOPS = 10


class HostPolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What one host does differently from the rest of the crawl."""

    delay: Seconds | None = None
    max_pages: Count | None = None
    concurrency: Concurrency = 1
    allow_traps: bool = False


_ORDINARY_HOST = HostPolicy()


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    scope: Scope = "host"
    delay: Seconds = 1.0
    max_pages: Count | None = None
    max_depth: Annotated[int, msgspec.Meta(ge=0)] | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    hosts_per_address: Count = 10
    """Hosts that share an IP address get, together, this many times the rate of one."""
    prefer: tuple[str, ...] = ()
    postpone: tuple[str, ...] = ()
    focus: str | None = None
    revisit: Annotated[float, msgspec.Meta(gt=0, le=10**8)] | None = None
    """Seconds between visits to a page that changes about that often. Set, the crawl never ends."""
    hosts: dict[str, HostPolicy] = {}

    def __post_init__(self) -> None:
        for pattern in self.include + self.exclude + self.prefer + self.postpone:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None

    def for_host(self, host: str) -> HostPolicy:
        return self.hosts.get(host, _ORDINARY_HOST)

    def delay_for(self, host: str) -> float:
        delay = self.for_host(host).delay
        return self.delay if delay is None else delay

    def refusal(self, task: Task, host: str) -> str | None:
        """Why this URL is left out, judged by the URL alone. Scope needs the store, and is judged apart."""
        url = task.url
        if len(url) > MAX_URL_LENGTH:
            return "url-too-long"
        if task.hops > MAX_HOPS:
            return "too-many-redirects"
        if task.nofollow:
            return "nofollow"
        if task.depth == 0:
            return None
        if self.exclude and matches(self.exclude, url):
            return "excluded"
        if self.include and not task.listing and not matches(self.include, url):
            return "not-included"
        if self.max_depth is not None and task.depth > self.max_depth:
            return "depth"
        if traps.endless_path(url) and not self.for_host(host).allow_traps:
            return traps.label(host)
        return None


def matches(patterns: Iterable[str], url: str) -> bool:
    """A URL is stored escaped, where a pattern such as /图书/ could never match."""
    return any(re.search(pattern, url if pattern.isascii() else unquote(url)) for pattern in patterns)
