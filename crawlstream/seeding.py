"""Creates a crawl or changes its rules, and gives it seeds."""

import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from crawlstream.errors import CrawlstreamError
from crawlstream.settings import Settings, host_rule
from crawlstream.status import FEEDERS, whole_tally
from frontier import description, widening
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.policy import HostPolicy, Policy
from frontier.sharing import FETCHERS
from frontier.store import Store
from frontier.task import Task
from stream.duplicates.settings import DuplicateSettings
from stream.textfile import read_text

log = logging.getLogger("crawlstream")

_BATCH = 10_000
_FEEDER_PRESENCE = 30.0
_NOTICE = 1.5
"""By now every fetcher has reloaded the rules."""


def establish(
    store: Store, settings: Settings, trusted: set[str], shared: dict[str, Any], *, whole: bool, was_done: bool = False
) -> Crawl:
    """With `whole`, the settings are the whole of what the user wants, so a rule left out returns to its default."""
    wrapper = {"wrapper": text} if (text := wrapper_text(settings)) else {}

    def change(old: Crawl | None) -> Crawl:
        command: dict[str, Any] = {"commanded": settings.policy, "commanded_names": settings.given} if whole else {}
        if old is None:
            return Crawl(
                name=settings.run.name,
                log_id=secrets.token_hex(4),
                policy=settings.policy,
                **command,
                revisiting=settings.policy.revisit is not None,
                focused=settings.policy.focus is not None,
                trusted_hosts=frozenset(trusted),
                shared=shared | wrapper | {"duplicates": msgspec.to_builtins(settings.duplicates)},
            )
        check_duplicates(old, settings)
        policy = _merged(old, settings, whole)
        if policy.scope == "prefix" != old.policy.scope and not (settings.run.urls or settings.run.seeds):
            raise CrawlstreamError("Prefixes come from the seeds. Give them again, with --scope prefix.")
        # A refresh that is asked for again before it has finished only resumes.
        return replace(
            old.ruled_by(policy, refresh=settings.run.refresh and was_done),
            **command,
            shared=old.shared | wrapper,
            trusted_hosts=old.trusted_hosts | trusted,
            unsettled=old.unsettled or policy != old.policy,
        )

    before = description.find(store)
    if before and wrapper and text != before.shared.get("wrapper") and whole_tally(store).outcomes:
        log.warning("The wrapper applies to pages that are processed from now on. For the rest, use a new folder.")
    return description.update(store, change)


def wrapper_text(settings: Settings) -> str | None:
    """The rules file's text, once it has proved sound."""
    if not settings.run.wrapper:
        return None
    from stream.wrappers.rules import Rules

    text = read_text(Path(settings.run.wrapper))
    Rules.parse(text, settings.run.wrapper)
    return text


def check_duplicates(crawl: Crawl, settings: Settings) -> DuplicateSettings:
    """The crawl's own duplicate settings, unless the user asks for others."""
    own, asked = msgspec.convert(crawl.shared["duplicates"], DuplicateSettings), settings.duplicates
    for name, old, new in (
        ("duplicates", own.method, asked.method),
        ("forget_after_days", own.forget_after_days, asked.forget_after_days),
    ):
        if name in settings.given and old != new:
            raise CrawlstreamError(
                f"This crawl was created with {name} = {old}, and its index cannot change to {new}. "
                "Leave the setting out, or start a new crawl."
            )
    return own


def sow(
    store: Store,
    crawl: Crawl,
    urls: Iterable[str],
    priority: int = 0,
    *,
    retry_unreachable: bool,
    progress: Callable[[int], None],
) -> tuple[int, int]:
    """Queues seeds, then whatever the present rules let back in. Returns how many seeds were read, and were new."""
    admission = Admission(store, crawl.policy)
    read = queued = 0
    with feeding(store) as still_here:
        for batch in batched(urls, _BATCH, strict=False):
            read += len(batch)
            queued += admission.add([Task(url, priority=priority) for url in batch])
            still_here()
            progress(read)
        let_back_in(store, crawl, retry_unreachable=retry_unreachable)
        if widening.is_pending(crawl, counts := store.counts()):
            await_notice(store)
            for _ in widening.review(store, admission, counts.scope):
                still_here()
    return read, queued


def let_back_in(store: Store, crawl: Crawl, *, retry_unreachable: bool) -> int:
    """Queues the URLs that were left out and are now wanted. Returns how many."""
    if not crawl.unsettled and not retry_unreachable:
        return 0
    queued = 0
    with feeding(store) as still_here:
        if crawl.unsettled:
            await_notice(store)
        for count in Admission(store, crawl.policy).reconsider(
            crawl.blocked_hosts, rules_changed=crawl.unsettled, retry_unreachable=retry_unreachable
        ):
            queued += count
            still_here()
        description.update(store, lambda now: replace(now or crawl, unsettled=False))
    return queued


def queue_shells(store: Store, crawl: Crawl, settings: Settings) -> None:
    if (fetch := settings.fetch).renders:
        Admission(store, crawl.policy).readmit_shells(lambda host: fetch.render_for(host) != "never")


def await_notice(store: Store) -> None:
    """A fetcher that still has the old rules would refuse the URLs that the new ones allow."""
    if store.notes(FETCHERS):
        time.sleep(_NOTICE)


@contextmanager
def feeding(store: Store) -> Iterator[Callable[[], None]]:
    """Keeps the crawl from counting as done, for as long as the yielded function keeps being called."""
    name = secrets.token_hex(8)

    def still_here() -> None:
        store.post(FEEDERS, name, b"", _FEEDER_PRESENCE)

    still_here()
    try:
        yield still_here
    finally:
        # If the store has failed, that error is the one to show, and the note expires by itself.
        with suppress(Exception):
            store.post(FEEDERS, name, b"", 0)


def _merged(old: Crawl, settings: Settings, whole: bool) -> Policy:
    """Rule by rule, for each host too, so that a command undoes nothing that it does not speak of."""
    named = settings.given - old.commanded_names if whole else settings.given
    asked, before = settings.policy, old.commanded if whole else settings.policy

    def changes(new: msgspec.Struct, last: msgspec.Struct, label: Callable[[str], str]) -> dict[str, Any]:
        return {name: own for name, own in asdict(new).items() if label(name) in named or own != getattr(last, name)}

    hosts = dict(old.policy.hosts)
    for host in asked.hosts | before.hosts:
        own = changes(asked.for_host(host), before.for_host(host), partial(host_rule, host))
        hosts[host] = replace(old.policy.for_host(host), **own)
    kept = {host: own for host, own in hosts.items() if host in asked.hosts or own != HostPolicy()}
    return replace(old.policy, **changes(asked, before, str) | {"hosts": kept})
