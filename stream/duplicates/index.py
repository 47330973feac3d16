"""Decides which pages are kept, for all the processors of a crawl at once.

The store holds three kinds of entry, which never change:

    hash of an id      -> the log position that claimed it, and its verdict
    half a text's hash -> the kept page with that text
    band               -> half the text's hash of the first kept page with that band

A batch is decided on what was read, and written only if all that was absent still is. Otherwise it is decided again.
"""

import msgspec
from xxhash import xxh3_128_digest

from stream.duplicates.facts import disagree
from stream.duplicates.methods import SKETCHERS
from stream.duplicates.records import Claim, Fingerprint, Verdict
from stream.duplicates.settings import DuplicateSettings
from stream.duplicates.store import SHELF_BYTES, IndexStore, shelf_prefix

_PERMANENT = shelf_prefix(0)
_KEPT = Verdict()
_REPEAT = Verdict(repeat=True)
_HALF_HASH = 8
_DAY = 86_400


class _Ruling(msgspec.Struct, array_like=True):
    partition: int
    offset: int
    duplicate_of: bytes | None
    similarity: float | None
    exact: bool


class _Page(msgspec.Struct, array_like=True):
    id: bytes
    rest_of_hash: bytes
    kept_at: int
    sketch: bytes
    facts: bytes
    title_hash: int


_encode = msgspec.msgpack.Encoder().encode
_decode_ruling = msgspec.msgpack.Decoder(_Ruling).decode
_decode_page = msgspec.msgpack.Decoder(_Page).decode


class _Window(msgspec.Struct, frozen=True):
    """Where fingerprints are written and looked for, and from when they count."""

    current: bytes = _PERMANENT
    shelves: tuple[bytes, ...] = (_PERMANENT,)
    now: int = 0
    since: float = 0


class DuplicateIndex:
    def __init__(self, store: IndexStore, settings: DuplicateSettings) -> None:
        self._store = store
        self._sketcher = SKETCHERS[settings.method]()
        self._days = settings.forget_after_days

    def judge(self, claims: list[Claim]) -> list[Verdict]:
        """Gives each claim its verdict, as if one by one in order. Safe to call again after any failure."""
        while True:
            window = self._window()
            known, asked = self._read(claims, window)
            added: dict[bytes, bytes] = {}
            verdicts = [self._decide(claim, window, known, added) for claim in claims]
            # Writers on one shelf collide on the keys they add. Those on neighbouring shelves need the check.
            neighbours = set(window.shelves) - {window.current}
            absent = (
                [key for key in asked if key[:SHELF_BYTES] in neighbours and key not in known] if neighbours else []
            )
            if not added or self._store.write(added, absent):
                return verdicts

    def _window(self) -> _Window:
        if self._days is None:
            return _Window()
        # With shelves as long as the memory, all that counts is on this shelf or the last. Another process may
        # already be writing to the next.
        now, period = self._store.now(), self._days * _DAY
        shelf = int(now / period) + 2
        self._store.forget(before=shelf - 1)
        shelves = tuple(shelf_prefix(number) for number in (shelf - 1, shelf, shelf + 1))
        return _Window(shelf_prefix(shelf), shelves, int(now), now - period)

    def _read(self, claims: list[Claim], window: _Window) -> tuple[dict[bytes, bytes], list[bytes]]:
        """Returns every entry that bears on the claims, and the keys that were looked for."""
        pages = [claim.fingerprint for claim in claims if claim.fingerprint]
        bands = [shelf + band for page in pages for shelf in window.shelves for band in page.bands]
        texts = [shelf + bytes.fromhex(page.content_hash)[:_HALF_HASH] for page in pages for shelf in window.shelves]
        asked = [*map(_claim_key, claims), *texts, *bands]
        known = self._store.read(asked)
        candidates = {key[:SHELF_BYTES] + known[key] for key in known.keys() & bands} - known.keys()
        if candidates:
            known |= self._store.read(list(candidates))
        return known, asked

    def _decide(self, claim: Claim, window: _Window, known: dict[bytes, bytes], added: dict[bytes, bytes]) -> Verdict:
        key = _claim_key(claim)
        if key in known:
            ruling = _decode_ruling(known[key])
            if (ruling.partition, ruling.offset) != (claim.partition, claim.offset):
                return _REPEAT
            return Verdict(
                False, ruling.duplicate_of.hex() if ruling.duplicate_of else None, ruling.similarity, ruling.exact
            )
        page = claim.fingerprint
        verdict = self._compare(page, window, known) if page and not claim.keep else _KEPT
        original = bytes.fromhex(verdict.duplicate_of) if verdict.duplicate_of else None
        entries = {key: _encode(_Ruling(claim.partition, claim.offset, original, verdict.similarity, verdict.exact))}
        if page and not original:
            entries |= _entries_of(claim.id, page, window, known)
        known |= entries
        added |= entries
        return verdict

    def _compare(self, page: Fingerprint, window: _Window, known: dict[bytes, bytes]) -> Verdict:
        digest = bytes.fromhex(page.content_hash)
        for shelf in window.shelves:
            same = _kept_page(known.get(shelf + digest[:_HALF_HASH]), window)
            if same and same.rest_of_hash == digest[_HALF_HASH:]:
                return Verdict(duplicate_of=same.id.hex(), similarity=1.0, exact=True)
        candidates = {
            shelf + known[shelf + band] for shelf in window.shelves for band in page.bands if shelf + band in known
        }
        matches = [
            (self._sketcher.similarity(page.sketch, other.sketch), other.id)
            for key in candidates
            if (other := _kept_page(known.get(key), window)) and self._is_copy(page, other)
        ]
        if not matches:
            return _KEPT
        similarity, original = max(matches)
        return Verdict(duplicate_of=original.hex(), similarity=similarity)

    def _is_copy(self, page: Fingerprint, other: _Page) -> bool:
        same_title = page.title_hash == other.title_hash != 0
        return self._sketcher.alike(page.sketch, other.sketch, same_title) and not disagree(page.facts, other.facts)


def _claim_key(claim: Claim) -> bytes:
    return _PERMANENT + xxh3_128_digest(claim.id.encode())


def _kept_page(value: bytes | None, window: _Window) -> _Page | None:
    if value is None:
        return None
    page = _decode_page(value)
    return page if page.kept_at >= window.since else None


def _entries_of(page_id: str, page: Fingerprint, window: _Window, known: dict[bytes, bytes]) -> dict[bytes, bytes]:
    digest = bytes.fromhex(page.content_hash)
    half, shelf = digest[:_HALF_HASH], window.current
    if shelf + half in known:
        # Another text with the same half hash: the page is kept, and its copies will be too.
        return {}
    entries = {key: half for band in page.bands if (key := shelf + band) not in known}
    entries[shelf + half] = _encode(
        _Page(bytes.fromhex(page_id), digest[_HALF_HASH:], window.now, page.sketch, page.facts, page.title_hash)
    )
    return entries
