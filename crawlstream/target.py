"""The crawl that a watching or steering command names."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from crawlstream.local import Local
from crawlstream.settings import Settings, host_named, load
from frontier.description import Crawl
from frontier.store import Store

if TYPE_CHECKING:
    from crawlstream.cluster import Cluster

_SETTINGS = ("redis", "kafka", "name", "config", "out", "port", "bind")


class Target:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self.hosts = [host_named(host) for host in options.get("hosts") or ()]

    @cached_property
    def settings(self) -> Settings:
        return load({name: self._options.get(name) for name in _SETTINGS})

    @cached_property
    def backend(self) -> Local | Cluster:
        """The local crawl in DIR if that is given, and otherwise the one that the settings name."""
        if directory := self._options["directory"]:
            return Local(directory)
        # `out` may come from a variable or a file, and must not turn a command for a cluster on a local crawl.
        names_cluster = any(self._options.get(name) for name in ("redis", "kafka", "name"))
        if (out := self.settings.run.out) and not names_cluster and Local(out).exists():
            return Local(out)
        from crawlstream.cluster import Cluster

        return Cluster(self.settings.run.name, self.settings.cluster)

    @property
    def out(self) -> str | None:
        """A cluster's store does not know where its output is mounted, so the user has to say."""
        return self.backend.out if isinstance(self.backend, Local) else self.settings.run.out

    @property
    def is_stopped(self) -> bool:
        """Known only of a local crawl."""
        return isinstance(self.backend, Local) and not self.backend.is_running()

    @cached_property
    def crawl(self) -> Crawl:
        """Kafka is not asked, so that a crawl can be steered while it is down."""
        return self.backend.join() if isinstance(self.backend, Local) else self.backend.crawl()

    def store(self) -> Store:
        """Says at once if the crawl cannot be reached, where a bare store would wait for it."""
        backend, crawl = self.backend, self.crawl
        return (backend if isinstance(backend, Local) else replace(backend, log_id=crawl.log_id)).store()
