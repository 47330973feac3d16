"""What the user tells a node about getting into one host. It may hold secrets, so it stays on the node."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Render = Literal["never", "auto", "always"]

_HeaderName = Annotated[str, Meta(pattern=r"^[\w-]+\Z")]
_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]*\Z")]


class Login(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    fields: Annotated[dict[str, str], Meta(min_length=1)]
    success: str | None = None
    """Text that pages have only for someone who is logged in."""


class BrowserStep(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    wait: Annotated[float, Meta(ge=0)] | str | None = None
    scroll: Annotated[int, Meta(ge=1)] | None = None
    click: str | None = None
    type: str | None = None
    text: str | None = None
    times: Annotated[int, Meta(ge=1)] = 1

    def __post_init__(self) -> None:
        actions = [action for action in (self.wait, self.scroll, self.click, self.type) if action is not None]
        if len(actions) != 1 or (self.type is None) != (self.text is None):
            raise ValueError("a step has one action")


class Access(msgspec.Struct, frozen=True, kw_only=True):
    headers: dict[_HeaderName, _Line] = {}
    user_agent: _Line | None = None
    referer: bool | _Line = False
    """An address, or True for the page that linked."""
    basic: _Line | None = None
    bearer: _Line | None = None
    cookies: str | None = None
    login: Login | None = None
    ignore_noindex: bool = False
    """Pages behind a login often warn off search engines, and the user may still want their own copy."""
    render: Render | None = None
    steps: tuple[BrowserStep, ...] = ()
    secret_headers: frozenset[str] = frozenset()
    """The names of those that are credentials."""
    scheme: str = ""
    """The one that the credentials were given for. They go over plain HTTP only if this says so."""
    jar: tuple[str, ...] = ()
    """The cookies of the file, each as a Set-Cookie value."""
    secrets: dict[str, str] = {}
    """What must not be stored, by names that are the same on every node."""

    def __repr__(self) -> str:
        return "Access(...)"
