"""A crawl's identity and rules, as its store holds them."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from frontier import scope
from frontier.policy import Policy
from frontier.store import Store

FORMAT = 1
"""The version of everything in a store, the URL key included."""


class CrawlError(Exception):
    """Something the user can mend. The message names the cause and the mend."""


class Crawl(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    log_id: str
    """Random. Offsets mean something only within one log, so the output's commit records carry this."""
    policy: Policy
    commanded: Policy = Policy()
    """What the last `crawl` command asked for. A rerun changes only the rules in which it differs from this."""
    commanded_names: frozenset[str] = frozenset()
    """The settings that it named, since naming a default is a change too."""
    trusted_hosts: frozenset[str] = frozenset()
    """Hosts that the user typed as seeds, which may be on a private network."""
    shared: dict[str, Any] = {}
    """Settings outside the frontier on which all nodes must agree."""
    output_id: str | None = None
    """Names the folder that the crawl's processors share."""
    paused: bool = False
    paused_hosts: frozenset[str] = frozenset()
    blocked_hosts: frozenset[str] = frozenset()
    revisiting: bool = False
    """It has been refreshed, or made continuous."""
    refreshing: bool = False
    """A processor is yet to queue a visit to every finished URL."""
    focused: bool = False
    """It has had a focus, so a URL may be queued more than once."""
    focusing: bool = False
    """A processor is yet to mark the URLs that were fetched before the first focus."""
    narrowed: bool = False
    """It has had a wider scope, so a URL in the queue may be outside the present one."""
    unsettled: bool = False
    """The rules have changed, and the URLs that were left out are yet to be reconsidered."""
    scope_reviewed: int = 0
    """The size of the scope when the URLs that were left out were last held against it."""

    def ruled_by(self, policy: Policy, *, refresh: bool = False) -> Crawl:
        """Turning revisits on starts each URL's chain of visits, and turning them off ends it with one more."""
        refresh = refresh or bool(policy.revisit) != bool(self.policy.revisit)
        first_focus = policy.focus is not None and not self.focused
        return replace(
            self,
            policy=policy,
            revisiting=self.revisiting or refresh,
            refreshing=self.refreshing or refresh,
            focused=self.focused or first_focus,
            focusing=self.focusing or first_focus,
            narrowed=self.narrowed or scope.is_narrower(policy.scope, than=self.policy.scope),
        )


class _Version(msgspec.Struct):
    format: int


def find(store: Store) -> Crawl | None:
    stored = store.describe()
    return None if stored is None else _decode(stored)


def load(store: Store) -> Crawl:
    crawl = find(store)
    if crawl is None:
        raise CrawlError("The crawl no longer exists. Create it again with `crawlstream seed`.")
    return crawl


def update(store: Store, change: Callable[[Crawl | None], Crawl]) -> Crawl:
    """Applies `change` atomically. It may be called more than once."""
    while True:
        stored = store.describe()
        crawl = change(None if stored is None else _decode(stored))
        if store.redescribe(stored, msgspec.json.encode(crawl, order="deterministic")):
            return crawl


def _decode(stored: bytes) -> Crawl:
    if (found := msgspec.json.decode(stored, type=_Version).format) > FORMAT:
        raise CrawlError(f"This crawl has format {found}, and this version reads up to {FORMAT}. Upgrade crawlstream.")
    return msgspec.json.decode(stored, type=Crawl)
