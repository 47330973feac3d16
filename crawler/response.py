"""A server's answer, from the network or from an archive."""

from collections.abc import Mapping
from http import HTTPStatus

import msgspec

_MAX_HEAD_BYTES = 64 * 1024
_NOT_ARCHIVED = ("set-cookie", "set-cookie2", "authorization", "authentication-info", "x-auth-token", "x-csrf-token")
"""They may hold a session, which is a credential."""
_OF_TRANSFER = ("content-encoding", "transfer-encoding", "content-length")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class NoConnection(Exception):
    """Its argument is the failure's name."""


class Response(msgspec.Struct, frozen=True):
    url: str
    status: int
    headers: Mapping[str, str]
    """Names are in lower case. The values of a repeated header are joined by line feeds."""
    body: bytes = b""
    """With content codings undone. Of an error, at most the start."""
    seconds: float | None = None
    refused: str | None = None
    """Why the body was not taken."""
    is_rendered: bool = False
    unmasked: Response | None = None
    """As it came, where secrets have been taken out of this one. It is never stored."""

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type", "").rpartition("\n")[2] or None

    def head(self) -> bytes:
        """For an archive. The body is kept decoded, so the headers that described its transfer are renamed."""
        head = f"HTTP/1.1 {self.status} {_PHRASES.get(self.status, 'Unknown')}\r\n"
        for name, values in self.headers.items():
            for value in values.split("\n") if name not in _NOT_ARCHIVED else ():
                if len(head) + len(name) + len(value) < _MAX_HEAD_BYTES:
                    head += f"{'x-crawler-' if name in _OF_TRANSFER else ''}{name}: {value}\r\n"
        return head.encode("latin-1", "replace")

    @property
    def location(self) -> str | None:
        is_redirect = self.status in (300, 301, 302, 303, 307, 308)
        return self.headers.get("location", "").partition("\n")[0] or None if is_redirect else None
