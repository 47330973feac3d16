"""What the stream tells the frontier: which links are on topic, and when to come back to a page."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from frontier import revisits
from frontier.admission import Admission
from frontier.description import Crawl
from frontier.store import Store
from frontier.task import Task
from stream.records import Memory
from stream.verdicts import Result

_HINTS = {(True, True): 4, (True, False): 3, (None, True): 2, (False, False): -1}
"""By whether a link's text is on the topic, and whether its page is."""
_NOT_WORTH_WATCHING = ("unsupported-type", "too-large")
"""A refresh does visit these, since it may come with a new handler or a higher limit."""


def revisit_of(visit: Mapping[str, Any], memory: Memory) -> Task | None:
    """The task for the visit after this one, which is given as its row of `fetches/`."""
    # Imported pages have no depth, and were never ours to fetch.
    if visit["depth"] is None:
        return None
    same = {name: visit[name] for name in ("url", "depth", "listing", "priority")}
    packed = msgspec.msgpack.encode(memory)
    return Task(**same, referrer=visit["referrer"] or "", visit=visit["visit"] + 1, memory=packed)


class Feedback:
    """Everything that it queues is keyed, so a replayed result adds nothing."""

    def __init__(self, store: Store, crawl: Crawl) -> None:
        self._admission = Admission(store, crawl.policy)

    def take(self, results: list[Result], crawl: Crawl) -> None:
        self._admission.policy = policy = crawl.policy
        self._admission.add([task for result in results for task in _links(result, policy.focus)])
        if policy.revisit:
            self._admission.schedule([due for result in results if (due := _next_visit(result, policy.revisit))])


def _links(result: Result, focus: str | None) -> list[Task]:
    fetched, page = result.fetched, result.analysis.page
    from_topic = page is not None and page.topic == focus
    on_topic = result.analysis.on_topic or [None] * len(fetched.links)
    depth = (fetched.depth or 0) + 1
    return [
        Task(url, depth, fetched.url, priority=fetched.priority, hint=_HINTS.get((about_topic, from_topic), 0))
        for (url, _), about_topic in zip(fetched.links, on_topic, strict=True)
    ]


def _next_visit(result: Result, unit: float) -> tuple[Task, float] | None:
    fetched, before = result.fetched, result.fetched.memory or Memory()
    now, belief = fetched.fetched_at.timestamp(), before.belief
    if before.checked_at:
        changed = result.memory.content_hash != before.content_hash
        belief = revisits.learn(belief, max(0.0, now - before.checked_at) / unit, changed)
    memory = replace(result.memory, checked_at=now, belief=belief)
    task = revisit_of(asdict(fetched), memory)
    if task is None or result.outcome in _NOT_WORTH_WATCHING:
        return None
    wait = unit * revisits.interval(belief, leads_to_new_pages=task.listing or task.depth == 0)
    return task, now + wait - time.time()
