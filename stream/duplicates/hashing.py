"""Hashes of words and of runs of words. They are stored, so they must be the same on every machine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_ODD = np.uint32(0x9E3779B1)
_BASE = 0xD1342543DE82EF95
# In UTF-8, the first byte of Hebrew letters. Hardly any script from there on has capitals.
_FIRST_CASELESS = 0xD7


class Words(NamedTuple):
    hashes: Hashes
    is_number: NDArray[np.bool_]
    has_digit: NDArray[np.bool_]
    is_caseless: NDArray[np.bool_]


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def hash_words(words: Sequence[str]) -> Words:
    """Case is ignored, and a line break ends a word. A number is a word that starts with 0 to 9."""
    octets = np.frombuffer(utf8("\n".join(["", *words]).lower()) + b"\n", np.uint8)
    starts = np.flatnonzero(octets[:-1] == ord("\n"))
    # One polynomial over all the bytes gives each word's own, once its sum is shifted to a common power.
    powers = np.full(len(octets), _BASE, np.uint64).cumprod()
    sums = np.add.reduceat(octets[:-1] * powers[:-1], starts) * powers[::-1][starts]
    sums *= np.uint64(pow(_BASE, -len(octets), 2**64))
    # A polynomial is linear: unmixed, all words that differ in one letter in the same way would share their low bits.
    sums ^= sums >> np.uint64(32)
    sums *= np.uint64(_BASE)
    hashes, digits = (sums >> np.uint64(32)).astype(np.uint32), (octets >= ord("0")) & (octets <= ord("9"))
    has_digit = np.zeros(len(starts), np.bool_)
    has_digit[starts.searchsorted(digits.nonzero()[0]) - 1] = True
    first = starts + 1
    return Words(hashes, digits[first], has_digit, octets[first] >= _FIRST_CASELESS)


def combine(first: Hashes, *rest: Hashes) -> Hashes:
    """Hashes arrays of one length together, position by position. Their order matters."""
    mixed = first * _ODD
    for hashes in rest:
        mixed ^= mixed >> 15
        mixed += hashes
        mixed *= _ODD
    mixed ^= mixed >> 15
    return mixed


def run_starts(ordered: Hashes) -> NDArray[np.bool_]:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(ordered), np.bool_)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def distinct(hashes: Hashes) -> Hashes:
    """In ascending order."""
    ordered = np.sort(hashes)
    return ordered[run_starts(ordered)]


def shingles(words: Hashes, width: int) -> Hashes:
    """One hash for each run of `width` words."""
    count = len(words) - width + 1
    return combine(*(words[start : start + count] for start in range(width)))
