"""The three ways to sketch a page, so that similar pages can be found and compared."""

import heapq
import re
from typing import Protocol

import numpy as np
from xxhash import xxh3_64_digest, xxh32_intdigest

from stream.duplicates.hashing import Hashes, shingles, utf8
from stream.duplicates.settings import Method

# Shingles are handled this many at a time, which keeps a huge page's work in the CPU cache.
_BLOCK = 2048

Sketched = tuple[list[bytes], bytes]


class Sketcher(Protocol):
    threshold: float

    def sketch(self, text: str, words: Hashes) -> Sketched:
        """Returns the page's bands and its sketch."""

    def similarity(self, one: bytes, other: bytes) -> float: ...


def _cut(data: bytes, size: int, count: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, size * count, size)]


class MinHash:
    """Estimates the Jaccard similarity of two pages' sets of three-word shingles."""

    threshold = 0.7
    WIDTH = 3
    PERMUTATIONS = 128
    BANDS = 10
    ROWS = 3

    def __init__(self) -> None:
        # Multiplying by an odd number permutes 32-bit values.
        odd = [xxh32_intdigest(b"permutation", seed) | 1 for seed in range(self.PERMUTATIONS)]
        self._multipliers = np.array(odd, np.uint32)[:, None]

    def sketch(self, text: str, words: Hashes) -> Sketched:
        runs = shingles(words, self.WIDTH)
        blocks = [(self._multipliers * runs[at : at + _BLOCK]).min(axis=1) for at in range(0, len(runs), _BLOCK)]
        minima = np.minimum.reduce(blocks)
        bands = _cut(minima.astype("<u4").tobytes(), 4 * self.ROWS, self.BANDS)
        # A byte of each minimum is enough: unequal ones agree once in 256 times.
        return bands, minima.astype(np.uint8).tobytes()

    def similarity(self, one: bytes, other: bytes) -> float:
        differences = int.from_bytes(one) ^ int.from_bytes(other)
        return differences.to_bytes(self.PERMUTATIONS).count(0) / self.PERMUTATIONS


class SimHash:
    """Each bit is the majority vote of the page's distinct word pairs. Similarity is the share of equal bits."""

    threshold = 0.82
    BITS = 256
    BANDS = 10
    BAND_BYTES = 3

    def __init__(self) -> None:
        odd = [xxh32_intdigest(b"projection", seed) | 1 for seed in range(self.BITS // 32)]
        self._multipliers = np.array(odd, np.uint32)

    def sketch(self, text: str, words: Hashes) -> Sketched:
        pairs = np.sort(shingles(words, 2))
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        votes = np.zeros(self.BITS, np.int64)
        for at in range(0, len(pairs), _BLOCK):
            wide = pairs[at : at + _BLOCK, None] * self._multipliers
            wide ^= wide >> 16
            votes += np.unpackbits(wide.astype("<u4").view(np.uint8), axis=1).sum(axis=0, dtype=np.uint16)
        sketch = np.packbits(2 * votes > len(pairs)).tobytes()
        return _cut(sketch, self.BAND_BYTES, self.BANDS), sketch

    def similarity(self, one: bytes, other: bytes) -> float:
        return 1 - (int.from_bytes(one) ^ int.from_bytes(other)).bit_count() / self.BITS


class KSentence:
    """Hashes of the page's longest sentences. Similarity is the share of them that two pages have in common."""

    threshold = 0.6
    SENTENCES = 5
    _END = re.compile(r"[.!?]\s|[\n。！？]")
    _NOT_WORD = re.compile(r"\W+")

    def sketch(self, text: str, words: Hashes) -> Sketched:
        longest = heapq.nlargest(self.SENTENCES, dict.fromkeys(self._END.split(text)), key=len)
        bare = {self._NOT_WORD.sub("", sentence).lower() for sentence in longest} - {""}
        hashes = sorted(xxh3_64_digest(utf8(sentence)) for sentence in bare)
        return hashes, b"".join(hashes)

    def similarity(self, one: bytes, other: bytes) -> float:
        ours, theirs = (set(_cut(sketch, 8, len(sketch) // 8)) for sketch in (one, other))
        return len(ours & theirs) / max(len(ours), len(theirs), 1)


SKETCHERS: dict[Method, type[Sketcher]] = {"minhash": MinHash, "simhash": SimHash, "ksentence": KSentence}
