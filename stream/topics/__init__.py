"""Topic classification with fastText. Training and evaluation are in submodules, which a crawl never imports."""

from stream.topics.model import TopicModel

__all__ = ["TopicModel"]
