"""A word-bigram language model that learns from the corpus, and judges each page by what the others taught it."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Counts go by hash into tables of a fixed size, so memory does not depend on the corpus.
_WORD_BITS = 22
_PAIR_BITS = 25
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# How many sightings of a word it takes for its own successors to count as much as words in general.
_PRIOR = 200.0
_UNSEEN_WORDS = 50_000
_SHUFFLES = 3


def joined(first: Hashes, second: Hashes) -> Hashes:
    """A hash for each pair."""
    return ((first * _MIXER) ^ second) * _MIXER


class Bigrams:
    """A pair counts once a page, so that no page can teach the model its own spam by repeating it."""

    def __init__(self) -> None:
        self._pairs = np.zeros(2**_PAIR_BITS, np.uint16)
        self._words = np.zeros(2**_WORD_BITS, np.int32)
        self._total = 0

    def learn(self, words: Hashes) -> None:
        """Takes at most 65,535 pages."""
        pairs, heads = _distinct(words)
        self._pairs[pairs] += 1
        np.add.at(self._words, heads, np.int32(1))
        self._total += len(pairs)

    def surprise(self, words: Hashes, *, learnt: bool) -> tuple[float, float]:
        """The log perplexity of two words or more, as they stand and when shuffled."""
        random = np.random.default_rng(0)
        orders = np.stack([np.arange(len(words)), *(random.permutation(len(words)) for _ in range(_SHUFFLES))])
        slots, pairs = (
            _slots(words, _WORD_BITS),
            _slots(joined(words[orders[:, :-1]], words[orders[:, 1:]]), _PAIR_BITS),
        )
        word_counts, pair_counts, total = self._words[slots], self._pairs[pairs].astype(np.int32), self._total
        if learnt:
            own_pairs, own_heads = _distinct(words)
            word_counts = np.maximum(0, word_counts - _occurrences(slots, np.sort(own_heads)))
            seen = pair_counts > 0
            pair_counts[seen] -= _occurrences(pairs[seen], own_pairs)
            total = max(0, total - len(own_pairs))
        alone = (word_counts + 1) / (total + _UNSEEN_WORDS)
        heads = word_counts[orders[:, :-1]]
        chances = (np.minimum(pair_counts, heads) + _PRIOR * alone[orders[:, 1:]]) / (heads + _PRIOR)
        surprises = -np.log(chances).mean(axis=1)
        return float(surprises[0]), float(surprises[1:].mean())


def _slots(hashes: Hashes, bits: int) -> NDArray[np.intp]:
    return (hashes >> np.uint64(64 - bits)).astype(np.intp)


def _distinct(words: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The slots of a page's distinct pairs, sorted, and those of their first words."""
    pairs, places = np.unique(_slots(joined(words[:-1], words[1:]), _PAIR_BITS), return_index=True)
    return pairs, _slots(words[places], _WORD_BITS)


def _occurrences(values: NDArray[np.intp], ordered: NDArray[np.intp]) -> NDArray[np.intp]:
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values, "left")
