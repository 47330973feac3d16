"""How one node fetches. What all nodes must agree on is in `frontier.policy`."""

from ipaddress import ip_network
from typing import Annotated

import msgspec
from msgspec import Meta

from stream.records import MAX_BODY_BYTES

PRODUCT_TOKEN = "crawlstream"

_HeaderName = Annotated[str, Meta(pattern=r"^[\w-]+\Z")]
_HeaderValue = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]*\Z")]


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
    headers: dict[str, dict[_HeaderName, _HeaderValue]] = {}
    """By host. They may hold secrets, so they stay on the node."""

    def __post_init__(self) -> None:
        for network in self.allow_network:
            try:
                ip_network(network, strict=False)
            except ValueError:
                raise ValueError(f"{network!r} is not a network; write one like 10.0.0.0/8") from None
