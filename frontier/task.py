"""A URL that waits to be fetched, and its compact stored form."""

import msgspec

from frontier.store import ORDINARY_RANK

MAX_PRIORITY = 4


class Task(msgspec.Struct, frozen=True):
    url: str
    depth: int = 0
    """Links between a seed and this URL. A redirect keeps the depth, so 0 means a seed or its target."""
    referrer: str = ""
    suspect: bool = False
    """Found on a page that said nothing new; see `frontier.traps`."""
    listing: bool = False
    """Named as a sitemap or feed."""
    hops: int = 0
    """Redirects, or nested sitemaps, that led here."""
    attempts: int = 0
    visit: int = 0
    """Part of the row's `id`. It advances only with an acknowledgement."""
    priority: int = 0
    """The seed's, which all that is found from it inherits."""
    hint: int = 0
    """Added to the priority for this URL alone. The sum goes first if higher, and equals go in the order found."""
    memory: bytes = b""
    """Set on a revisit: what the stream knows of the page."""
    errand: str = ""
    """Set when another host's robots.txt redirects here: the name under which that host awaits the file."""

    @property
    def rank(self) -> int:
        if self.errand:
            return 0
        return ORDINARY_RANK - max(-MAX_PRIORITY, min(self.priority + self.hint, MAX_PRIORITY))


class _Stored(msgspec.Struct, array_like=True, omit_defaults=True):
    """Queues are the bulk of a store, so the host is left out and the referrer shares the URL's folder or origin."""

    secure: bool
    after_host: str
    depth: int = 0
    shared: int = 0
    referrer_rest: str = ""
    suspect: bool = False
    listing: bool = False
    hops: int = 0
    attempts: int = 0
    visit: int = 0
    priority: int = 0
    hint: int = 0
    memory: bytes = b""
    errand: str = ""


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Stored).decode


def pack(task: Task, host: str) -> bytes:
    url, depth, referrer, *rest = msgspec.structs.astuple(task)
    secure = url.startswith("https")
    shared = referrer.rfind("/") + 1
    if not url.startswith(referrer[:shared]):
        shared = end if url.startswith(referrer[: (end := referrer.find("/", 8) + 1)]) else 0
    stored = _Stored(secure, url[7 + secure + len(host) :], depth, shared, referrer[shared:], *rest)
    return bytes([task.rank]) + _encode(stored)


def unpack(stored: bytes, host: str) -> Task:
    secure, after_host, depth, shared, referrer_rest, *rest = msgspec.structs.astuple(_decode(stored[1:]))
    url = f"{'https' if secure else 'http'}://{host}{after_host}"
    return Task(url, depth, url[:shared] + referrer_rest, *rest)
