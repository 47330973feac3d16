"""How one node fetches. What all nodes must agree on is in `frontier.policy`."""

from ipaddress import ip_network
from typing import Annotated

import msgspec
from msgspec import Meta

from crawler.access import Access, Render
from frontier.urls import host_of
from stream.records import MAX_BODY_BYTES

PRODUCT_TOKEN = "crawlstream"


class FetchSettings(msgspec.Struct, frozen=True, kw_only=True):
    connections: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    """Hosts that one process works on at once, each over one connection."""
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    max_bytes: Annotated[int, Meta(ge=1024, le=MAX_BODY_BYTES)] = 10 * 1024 * 1024
    max_rate: Annotated[float, Meta(gt=0)] | None = None
    user_agent: Annotated[str, Meta(pattern=r"^[ -~]+\Z")] = f"Mozilla/5.0 (compatible; {PRODUCT_TOKEN}/0.1)"
    allow_network: tuple[str, ...] = ()
    dns: tuple[str, ...] = ()
    max_backlog_mb: Annotated[int, Meta(ge=1)] = 1024
    skip_opted_out: bool = False
    """Leaves out pages whose site reserves them from AI use or text mining."""
    warc: bool = False
    media_types: tuple[str, ...] = ()
    """Types to download besides HTML and text, because a processor has a handler for them."""
    access: dict[str, Access] = {}
    proxy: tuple[str, ...] = ()
    render: Render = "never"
    browser: str | None = None

    @property
    def renders(self) -> bool:
        return self.render != "never" or any(self.render_for(host) != "never" for host in self.access)

    def render_for(self, host: str) -> Render:
        if (own := self.access.get(host)) is None:
            return self.render
        return own.render or ("always" if own.steps else self.render)

    def ignores_noindex(self, url: str) -> bool:
        own = self.access.get(host_of(url)) if url.startswith("http") else None
        return own is not None and own.ignore_noindex

    def __post_init__(self) -> None:
        for network in self.allow_network:
            try:
                ip_network(network, strict=False)
            except ValueError:
                raise ValueError(f"{network!r} is not a network; write one like 10.0.0.0/8") from None
