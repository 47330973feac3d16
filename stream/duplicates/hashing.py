"""Hashes of words and of runs of words. They are stored, so they must be the same on every machine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

Hashes = NDArray[np.uint32]

_ODD = np.uint32(0x9E3779B1)


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def hash_words(words: Sequence[str]) -> Hashes:
    """One hash for each word, whatever its case."""
    if not words:
        return np.empty(0, np.uint32)
    pieces = utf8("\n".join(words).lower()).split(b"\n")
    return np.fromiter(map(xxh32_intdigest, pieces), np.uint32, len(pieces))


def combine(first: Hashes, *rest: Hashes) -> Hashes:
    """Hashes arrays of one length together, position by position. Their order matters."""
    mixed = first * _ODD
    for hashes in rest:
        mixed ^= mixed >> 15
        mixed += hashes
        mixed *= _ODD
    mixed ^= mixed >> 15
    return mixed


def shingles(words: Hashes, width: int) -> Hashes:
    """One hash for each run of `width` words."""
    count = len(words) - width + 1
    return combine(*(words[start : start + count] for start in range(width)))
