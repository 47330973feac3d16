"""Changes to a crawl that may be running. Nodes notice them within a second."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, get_origin

import msgspec
from msgspec.structs import replace

from crawlstream import focus, seeding, settings
from crawlstream.errors import CrawlstreamError
from crawlstream.output import refuse_foreign_rows
from crawlstream.status import whole_tally
from frontier import description, retries
from frontier.description import Crawl
from frontier.policy import HostPolicy, Policy
from frontier.retries import Failure
from frontier.store import Store

DEFAULT = "default"
"""The value that takes a rule back to its default."""


def pause(store: Store, hosts: Collection[str]) -> None:
    """The hosts, or with none the whole crawl."""
    _change(store, lambda old: replace(old, paused=old.paused or not hosts, paused_hosts=old.paused_hosts | {*hosts}))


def resume(store: Store, hosts: Collection[str]) -> Crawl:
    return _change(
        store, lambda old: replace(old, paused=old.paused and bool(hosts), paused_hosts=old.paused_hosts - {*hosts})
    )


def block(store: Store, hosts: Collection[str]) -> None:
    # A paused host is never worked on, so its queue would never be cleared.
    _change(
        store,
        lambda old: replace(old, blocked_hosts=old.blocked_hosts | {*hosts}, paused_hosts=old.paused_hosts - {*hosts}),
    )


def unblock(store: Store, hosts: Collection[str]) -> int:
    """Returns how many URLs came back."""
    crawl = _change(store, lambda old: replace(old, blocked_hosts=old.blocked_hosts - {*hosts}, unsettled=True))
    return seeding.let_back_in(store, crawl, retry_unreachable=False)


def set_rules(
    store: Store, typed: Mapping[str, list[str]], hosts: Collection[str], model: str | None
) -> tuple[Crawl, int]:
    """Sets rules of the crawl, or of some hosts. Returns the crawl, and how many URLs the new rules let back in."""
    changes = _checked(typed, next(iter(hosts), None))
    focus.check(changes.get("focus"), model, store)

    def change(old: Crawl) -> Crawl:
        if changes.get("scope") == "prefix" != old.policy.scope:
            raise CrawlstreamError("Prefixes come from the seeds. Give them again to `crawl` or `seed`, with --scope.")
        own = {host: replace(old.policy.for_host(host), **changes) for host in hosts}
        policy = replace(old.policy, hosts=old.policy.hosts | own) if hosts else replace(old.policy, **changes)
        # Going through all that was left out takes a while, and a change of pace lets none of it in.
        matters = policy != old.policy and not changes.keys() <= {"delay", "concurrency", "hosts_per_address"}
        return replace(old.ruled_by(policy), unsettled=old.unsettled or matters)

    crawl = _change(store, change)
    return crawl, seeding.let_back_in(store, crawl, retry_unreachable=False)


def retry(store: Store, out: str | None, also: Collection[str]) -> int:
    """Queues the URLs of hosts that failed, and those whose last row in `out` is a passing failure or in `also`."""
    crawl = description.load(store)
    if out:
        refuse_foreign_rows(out, crawl.log_id)
    outcomes = whole_tally(store).outcomes
    for name in set(also) - outcomes.keys():
        raise CrawlstreamError(f"No URL has the outcome {name!r}. Give --also one of: {', '.join(outcomes) or 'none'}.")
    queued = seeding.let_back_in(store, crawl, retry_unreachable=True)
    return queued + (_retry_rows(store, crawl, out, also) if out else 0)


def _change(store: Store, change: Callable[[Crawl], Crawl]) -> Crawl:
    return description.update(store, lambda old: change(old or description.load(store)))


def _checked(typed: Mapping[str, list[str]], host: str | None) -> dict[str, Any]:
    """The values as the settings would read them, so that the same mistakes get the same messages."""
    fields = msgspec.structs.fields(HostPolicy if host else Policy)
    kinds = {field.name: field.type for field in fields if field.name != "hosts"}
    for name in typed.keys() - kinds.keys():
        whose = "one host" if host else "a running crawl"
        raise CrawlstreamError(f"{name!r} is not a rule of {whose}. Those are: {', '.join(kinds)}.")
    values = {
        name: own if get_origin(kinds[name]) is tuple else own[-1]
        for name, own in typed.items()
        if own[-1] not in (DEFAULT, "")
    }
    policy = settings.load({"hosts": {host: values}} if host else values).policy
    asked, default = (policy.for_host(host), HostPolicy()) if host else (policy, Policy())
    return {name: getattr(asked if name in values else default, name) for name in typed}


def _retry_rows(store: Store, crawl: Crawl, out: str, also: Collection[str]) -> int:
    from pyarrow.dataset import field

    from crawlstream.refresh import queue_next_visits

    # A failure that is blamed on the host has left its URL in the frontier, as unreachable.
    failures = [Failure(outcome) for outcome in whole_tally(store).outcomes]
    passing = [f.reason for f in failures if retries.url_has_tries_left(f, 1) and not retries.blames_origin(f)]
    if not (wanted := [*passing, *(outcome for outcome in also if not retries.blames_origin(Failure(outcome)))]):
        return 0
    return queue_next_visits(store, crawl, out, field("outcome").isin(wanted))
