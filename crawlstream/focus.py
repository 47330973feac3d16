"""Checks that a crawl's focus is a topic of the model that its processors use."""

from pathlib import Path

import msgspec

from crawlstream.errors import CrawlstreamError
from frontier.store import Store

_NOTE = ("model", "topics")


def post_topics(store: Store, topics: list[str]) -> None:
    """The model's file may be on the processors' machines alone."""
    store.post(*_NOTE, msgspec.json.encode(topics))


def check(topic: str | None, model: str | None, store: Store | None = None) -> None:
    """Goes by `model` if it is given, else by the last processor to start on `store`, else by the shipped model."""
    if topic is None:
        return
    if not model and store and (posted := store.note(*_NOTE)):
        known = msgspec.json.decode(posted, type=list[str])
    else:
        from stream.topics import TopicModel

        known = TopicModel(Path(model) if model else None).topics
    if topic not in known:
        own = "" if model else " For a topic of another model, name its file in CRAWLSTREAM_MODEL."
        raise CrawlstreamError(f"The model has no topic {topic!r}. Focus on one of: {', '.join(known)}.{own}")
