"""The block classifier: lexicons of n-grams, and small networks over their scores and the other features.

Replies are content on a forum and clutter under an article. So one network judges whether the page is a forum, and
its verdict blends two experts. The file is a NumPy archive that holds no code.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from stream.extract.features import Features
from stream.extract.outline import Floats

SHIPPED = Path(__file__).with_name("model.npz")
# BLAS starts threads for larger products, which would cost a worker more than they save.
_BLOCKS_A_PRODUCT = 24


class Lexicons(NamedTuple):
    """Weights of hashed n-grams."""

    inherited: Floats  # in the names of any box around a block, learnt away from forums
    own: Floats  # in the names of the block's own box
    posts: Floats  # as inherited, learnt on forums alone
    wording: Floats  # in the block's text
    forum: Floats  # anywhere in the page's names, for whether it is a forum
    article: Floats  # likewise, for whether it is an article
    product: Floats  # one product
    listing: Floats  # a list of products or of other pages

    def rows(self, features: Features) -> Floats:
        """The networks' input, a row for each block."""
        vocabulary = features.vocabulary()
        by_kind = self.forum, self.article, self.product, self.listing
        kinds = np.array([weights.take(vocabulary).sum() for weights in by_kind])
        inherited, own, posts = (features.names.score(weights) for weights in (self.inherited, self.own, self.posts))
        wording = features.words.score(self.wording)
        return features.complete(inherited, own, posts, wording, kinds / len(vocabulary) ** 0.5).T


def _in_groups(rows: Floats) -> Floats:
    count, width = rows.shape
    padded = np.zeros((count + -count % _BLOCKS_A_PRODUCT, width), np.float32)
    padded[:count] = rows
    return padded.reshape(-1, 1, _BLOCKS_A_PRODUCT, width)


class Network(NamedTuple):
    """An ensemble of networks with two hidden layers. The first axis of each array is the member."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats

    def chance(self, rows: Floats) -> Floats:
        """rows is grouped as _in_groups() does it. The result is flat, and includes the padding."""
        layer = rows
        for weights, bias in ((self.first, self.first_bias), (self.second, self.second_bias)):
            layer = layer @ weights
            layer += bias
            np.maximum(layer, 0, out=layer)
        scores = (layer @ self.last + self.last_bias).mean(1).ravel()
        chance: Floats = 0.5 + 0.5 * np.tanh(scores / 2)  # the logistic function, in a form that cannot overflow
        return chance


class Model(NamedTuple):
    lexicons: Lexicons
    gate: Network
    forums: Network
    others: Network

    def judge(self, features: Features) -> tuple[Floats, bool]:
        """For each block the probability that it is content, and whether the page may be a forum."""
        rows, count = _in_groups(self.lexicons.rows(features)), features.page.count
        share = min(max(2 * float(self.gate.chance(rows)[:count].mean()) - 0.4, 0), 1)
        chance = np.zeros(count, np.float32)
        for expert, weight in ((self.forums, share), (self.others, 1 - share)):
            if weight:
                chance += weight * expert.chance(rows)[:count]
        return chance, share > 0

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"lexicons": np.array(self.lexicons, np.float16)}
        for name in self._fields[1:]:
            arrays |= {f"{name}.{part}": array for part, array in getattr(self, name)._asdict().items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            networks = [Network(*(arrays[f"{name}.{part}"] for part in Network._fields)) for name in cls._fields[1:]]
            return cls(Lexicons(*arrays["lexicons"].astype(np.float32)), *networks)


@cache
def shipped() -> Model:
    return Model.load(SHIPPED)
