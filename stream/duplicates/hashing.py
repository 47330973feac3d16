"""Hashes of words and of runs of words. They are stored, so they must be the same on every machine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

Hashes = NDArray[np.uint32]

_ODD = np.uint32(0x9E3779B1)


class Words(NamedTuple):
    hashes: Hashes
    is_figure: NDArray[np.bool_]


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def hash_words(words: Sequence[str]) -> Words:
    """Case is ignored. A figure is a word that starts with a digit."""
    lines = utf8("\n".join(["", *words, ""]).lower())
    pieces = lines.split(b"\n")[1:-1]
    octets = np.frombuffer(lines, np.uint8)
    first = octets[np.flatnonzero(octets == ord("\n"))[:-1] + 1]
    hashes = np.fromiter(map(xxh32_intdigest, pieces), np.uint32, len(pieces))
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
