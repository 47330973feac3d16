"""A URL that waits to be fetched, and its compact stored form."""

import msgspec
from xxhash import xxh3_64_intdigest

from frontier.store import ORDINARY_RANK, RANKS
from frontier.urls import key_of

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
    nofollow: bool = False
    """The page that links to it asks us not to follow."""

    @property
    def rank(self) -> int:
        if self.errand:
            return 0
        if self.nofollow:
            # It is never queued. Among the URLs left out, a link that may be followed takes its place.
            return RANKS
        return ORDINARY_RANK - max(-MAX_PRIORITY, min(self.priority + self.hint, MAX_PRIORITY))

    @property
    def key(self) -> int:
        """A revisit or an errand is new although its URL is not, and is still queued only once."""
        occasion = f"{self.errand} {self.hops}" if self.errand else str(self.visit or "")
        return on_occasion(key_of(self.url), occasion) if occasion else key_of(self.url)


def on_occasion(key: int, occasion: str) -> int:
    return key ^ (xxh3_64_intdigest(occasion.encode()) >> 1)


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder().decode
_DEFAULTS = list(msgspec.structs.astuple(Task(""))[3:])


def pack(task: Task, host: str) -> bytes:
    """Queues are the bulk of a store, so this leaves out the host, the referrer's shared start, and plain defaults."""
    url, depth, referrer, *rest = msgspec.structs.astuple(task)
    secure = url.startswith("https")
    shared = referrer.rfind("/") + 1
    if not url.startswith(referrer[:shared]):
        shared = end if url.startswith(referrer[: (end := referrer.find("/", 8) + 1)]) else 0
    stored = [secure, url[7 + secure + len(host) :], depth, shared, referrer[shared:]]
    return bytes([task.rank]) + _encode(stored if rest == _DEFAULTS else stored + rest)


def unpack(stored: bytes, host: str) -> Task:
    secure, after_host, depth, shared, referrer_rest, *rest = _decode(stored[1:])
    url = f"{'https' if secure else 'http'}://{host}{after_host}"
    return Task(url, depth, url[:shared] + referrer_rest, *rest)
