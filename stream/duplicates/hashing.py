"""Hashes of words and of runs of words. They are stored, so they must be the same on every machine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_ODD = np.uint32(0x9E3779B1)
_BASE = 0xD1342543DE82EF95


class Words(NamedTuple):
    hashes: Hashes
    is_figure: NDArray[np.bool_]


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def hash_words(words: Sequence[str]) -> Words:
    """Case is ignored. A figure is a word that starts with a digit."""
    octets = np.frombuffer(utf8("\n".join(["", *words]).lower()) + b"\n", np.uint8)
    starts = np.flatnonzero(octets[:-1] == ord("\n"))
    # One polynomial over all the bytes gives each word's own, once its sum is shifted to a common power.
    powers = np.full(len(octets), _BASE, np.uint64).cumprod()
    sums = np.add.reduceat(octets[:-1] * powers[:-1], starts) * powers[::-1][starts]
    sums *= np.uint64(pow(_BASE, -len(octets), 2**64))
    hashes, first = (sums >> np.uint64(32)).astype(np.uint32), octets[starts + 1]
    return Words(hashes, (first >= ord("0")) & (first <= ord("9")))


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
