"""Hashed byte n-grams of many short strings at once. Bytes need no tokeniser, so any language and camelCase work."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BITS = 16
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LETTERS = bytes(c | 32 if chr(c | 32).islower() and 64 < c < 127 else 32 for c in range(256))
_FOLDED = bytes(48 if 48 <= c <= 57 else c or 32 for c in bytes(range(256)).lower())
_WINDOW = np.uint64((1 << 40) - 1)  # five bytes
_ENDS = 40


@dataclass(slots=True)
class Grams:
    """String i owns hashes[starts[i]:starts[i + 1]], which is never empty."""

    hashes: NDArray[np.intp]
    starts: NDArray[np.intp]
    counts: NDArray[np.intp]

    def score(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each string's sum of weights, scaled so that a long string does not outvote a short one."""
        # Every hash is in range, and wrapping is cheaper than checking.
        scores: NDArray[np.float32] = np.add.reduceat(weights.take(self.hashes, mode="wrap"), self.starts)
        scores /= np.sqrt(self.counts, dtype=np.float32)
        return scores


def _grams(strings: list[str], table: bytes) -> Grams:
    # NUL marks where each string starts, since it cannot occur in parsed HTML. No window sees two strings.
    raw = ("\0   " + "\0   ".join(strings)).encode()
    starts = np.flatnonzero(np.frombuffer(raw, np.uint8) == 0)
    windows = np.ndarray(len(raw), "<u8", raw.translate(table) + b" " * 8, strides=(1,))
    hashes = windows & _WINDOW
    hashes *= _MIX
    hashes >>= np.uint64(64 - BITS)
    return Grams(hashes.view(np.intp), starts, np.append(starts[1:], len(raw)) - starts)


def name_grams(names: list[str]) -> Grams:
    """Of tags, classes and ids, where only letters carry meaning."""
    return _grams(names, _LETTERS)


def text_grams(texts: list[str]) -> Grams:
    """Of how each text starts and ends, which is where boilerplate gives itself away."""
    ends = [text if len(text) <= 2 * _ENDS else text[:_ENDS] + text[-_ENDS:] for text in texts]
    return _grams(ends, _FOLDED)
