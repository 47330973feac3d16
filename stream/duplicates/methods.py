"""The three ways to sketch a page, so that similar pages can be found and compared."""

import heapq
import re
from typing import Protocol

import numpy as np
from xxhash import xxh3_64_digest, xxh32_intdigest

from stream.duplicates.hashing import Hashes, combine, distinct, run_starts, shingles, utf8
from stream.duplicates.settings import Method

# Words are handled this many at a time, which keeps a huge page's work in the CPU cache.
_BLOCK = 2048

Sketched = tuple[list[bytes], bytes]


class Sketcher(Protocol):
    def sketch(self, text: str, words: Hashes) -> Sketched:
        """Returns the page's bands and its sketch."""

    def similarity(self, one: bytes, other: bytes) -> float:
        """From 0 to 1."""

    def alike(self, one: bytes, other: bytes, same_title: bool) -> bool:
        """Whether one page is similar enough to be a copy of the other."""


def _cut(data: bytes, size: int, count: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, size * count, size)]


class MinHash:
    """Estimates the Jaccard similarity of two pages' sets of three-word shingles.

    The shingles are dealt into bins, and each bin keeps its least. No shingle is drawn twice, so this is more exact
    than a permutation for each minimum, and it costs only a sort.
    """

    WIDTH = 3
    BINS = 128
    BANDS = 8
    THRESHOLD = 0.7
    # Comments or teasers left in a copy make it less similar, but the shorter page still lies inside the longer.
    LOWER_THRESHOLD = 0.45
    INSIDE = 0.85
    INSIDE_WITH_SAME_TITLE = 0.75

    def __init__(self) -> None:
        # Multiplying by an odd number permutes 32-bit values.
        odd = [xxh32_intdigest(b"permutation", seed) | 1 for seed in range(self.BANDS)]
        self._multipliers = np.array(odd, np.uint32)[:, None]

    def sketch(self, text: str, words: Hashes) -> Sketched:
        runs = shingles(words, self.WIDTH)
        ordered = distinct(runs)
        bins = ordered // (2**32 // self.BINS)
        least = run_starts(bins)
        # A byte of each minimum is enough: unequal ones agree once in 255 times. Zero marks an empty bin.
        minima = np.zeros(self.BINS, np.uint8)
        minima[bins[least]] = ordered[least] % 255 + 1
        return self._bands(runs), len(ordered).to_bytes(4) + minima.tobytes()

    def _bands(self, runs: Hashes) -> list[bytes]:
        """Each band is one run of six words, which is rare enough to stand for a page."""
        first, second = runs[: -self.WIDTH], runs[self.WIDTH :]
        long_runs = combine(first, second)
        at = (self._multipliers * long_runs).argmin(axis=1)
        # The least of many hashes has few bits left to tell pages apart, so the band is made of the run's halves.
        return _cut(np.stack((first[at], second[at]), axis=1).astype("<u4").tobytes(), 8, self.BANDS)

    def similarity(self, one: bytes, other: bytes) -> float:
        ours, theirs = int.from_bytes(one[4:]), int.from_bytes(other[4:])
        equal, empty = (bits.to_bytes(self.BINS).count(0) for bits in (ours ^ theirs, ours | theirs))
        return (equal - empty) / (self.BINS - empty)

    def alike(self, one: bytes, other: bytes, same_title: bool) -> bool:
        jaccard = self.similarity(one, other)
        sizes = int.from_bytes(one[:4]), int.from_bytes(other[:4])
        inside = jaccard / (1 + jaccard) * sum(sizes) / min(sizes)
        enough = self.INSIDE_WITH_SAME_TITLE if same_title else self.INSIDE
        return jaccard >= self.THRESHOLD or (jaccard >= self.LOWER_THRESHOLD and inside >= enough)


class SimHash:
    """Each bit is the majority vote of the page's distinct words. Similarity is the share of equal bits."""

    THRESHOLD = 0.82
    BITS = 256
    BANDS = 10
    BAND_BYTES = 3

    def __init__(self) -> None:
        odd = [xxh32_intdigest(b"projection", seed) | 1 for seed in range(self.BITS // 32)]
        self._multipliers = np.array(odd, np.uint32)

    def sketch(self, text: str, words: Hashes) -> Sketched:
        vocabulary = distinct(words)
        votes = np.zeros(self.BITS, np.int64)
        for at in range(0, len(vocabulary), _BLOCK):
            wide = vocabulary[at : at + _BLOCK, None] * self._multipliers
            wide ^= wide >> 16
            votes += np.unpackbits(wide.astype("<u4").view(np.uint8), axis=1).sum(axis=0, dtype=np.uint16)
        sketch = np.packbits(2 * votes > len(vocabulary)).tobytes()
        return _cut(sketch, self.BAND_BYTES, self.BANDS), sketch

    def similarity(self, one: bytes, other: bytes) -> float:
        return 1 - (int.from_bytes(one) ^ int.from_bytes(other)).bit_count() / self.BITS

    def alike(self, one: bytes, other: bytes, same_title: bool) -> bool:
        return self.similarity(one, other) >= self.THRESHOLD


class KSentence:
    """Hashes of the page's longest sentences. Similarity is the share of them that two pages have in common."""

    THRESHOLD = 0.6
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

    def alike(self, one: bytes, other: bytes, same_title: bool) -> bool:
        return self.similarity(one, other) >= self.THRESHOLD


SKETCHERS: dict[Method, type[Sketcher]] = {"minhash": MinHash, "simhash": SimHash, "ksentence": KSentence}
