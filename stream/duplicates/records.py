"""What goes into the duplicate index and what comes out."""

import msgspec


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    """A page as the index sees it. A page too short to compare has only its `content_hash`."""

    content_hash: str
    # Similar pages are likely to share at least one band.
    bands: tuple[bytes, ...] = ()
    # Two sketches give an estimate of their pages' similarity.
    sketch: bytes = b""
    # The names and figures that a copy of this page must not have replaced.
    facts: bytes = b""
    # 0 for a page with no title.
    title_hash: int = 0


class Claim(msgspec.Struct, frozen=True):
    """A log position's claim to an id of 32 hex digits. A finished URL with no page has no fingerprint."""

    id: str
    partition: int
    offset: int
    fingerprint: Fingerprint | None
    # Enters the index whatever it resembles, as a new version of a kept page must.
    keep: bool = False


class Verdict(msgspec.Struct, frozen=True):
    """`repeat`: another log position holds the id. Otherwise the page is kept, unless it has a `duplicate_of`."""

    repeat: bool = False
    duplicate_of: str | None = None
    similarity: float | None = None
    exact: bool = False
