"""A server's answer, from the network or from an archive."""

from collections.abc import Mapping

import msgspec


class Response(msgspec.Struct, frozen=True):
    url: str
    status: int
    headers: Mapping[str, str]
    """Names are in lower case. The values of a repeated header are joined by line feeds."""
    body: bytes = b""
    """With content codings undone. Empty unless the status is 2xx."""
    seconds: float | None = None
    refused: str | None = None
    """Why the body was not taken."""

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type", "").rpartition("\n")[2] or None

    @property
    def location(self) -> str | None:
        is_redirect = self.status in (300, 301, 302, 303, 307, 308)
        return self.headers.get("location", "").partition("\n")[0] or None if is_redirect else None
