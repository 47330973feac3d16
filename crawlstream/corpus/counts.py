"""Counts words by page, in batches, with the memory of the vocabulary and no more."""

from collections import Counter
from collections.abc import Callable, Iterator
from heapq import nsmallest
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer

from crawlstream.corpus.pages import Pages, Positions, encoded
from crawlstream.errors import CrawlstreamError
from stream.segment import simplified

Matrix = Any
"""A SciPy sparse matrix with a row for each page."""

_MOST_WORDS = 2_000_000
_STOP_WORDS = ENGLISH_STOP_WORDS | frozenset(
    """
    just like really does did doing got get gets going im dont said says say http https www com
    我们 你们 他们 她们 它们 自己 大家 这个 那个 这些 那些 这样 那样 这种 这里 那里 这么 那么 什么 怎么 怎样
    如何 为什么 一个 一些 一种 一样 一下 一点 一直 一定 一般 可以 可能 能够 应该 需要 没有 不是 就是 还是 也是
    都是 只是 而是 不会 不能 因为 所以 但是 不过 而且 并且 或者 如果 虽然 然后 因此 于是 然而 即使 以及 对于
    关于 由于 为了 通过 根据 随着 作为 已经 正在 现在 目前 时候 之后 之前 以后 同时 其中 其他 其实 非常 比较
    很多 还有 进行 表示 认为 觉得 知道 这是 是否 哪些
    """.split()  # noqa: SIM905 - as a list it would fill the file
)


def is_telling(word: str) -> bool:
    """False for numbers, single characters, and the function words of English and Chinese."""
    return (
        len(word) > 1
        and not word[0].isdigit()
        and not word.endswith("n't")
        and simplified(word).partition("'")[0] not in _STOP_WORDS
    )


class Vocabulary:
    """The `most` words that are in the most pages, among those in `least` or more."""

    def __init__(self, pages: Pages, *, most: int, least: int = 1, keep: Callable[[str], bool] = bool) -> None:
        self._pages = pages
        found: Counter[str] = Counter()
        for batch in pages.read(["tokens"], "Finding words"):
            words, counts = _count(batch["tokens"])
            for word, number in zip(words, np.bincount(counts.indices).tolist(), strict=True):
                found[word] += number
            floor = 1
            while len(found) > _MOST_WORDS:
                found = Counter({word: number for word, number in found.items() if number > floor})
                floor += 1
        usable = (word for word, number in found.items() if number >= least and keep(word))
        self.words = nsmallest(most, usable, key=lambda word: (-found[word], word))
        if not self.words:
            raise CrawlstreamError(f"The pages of {pages.corpus} have too few words to work on. Crawl more.")
        self._columns = {word: column for column, word in enumerate(self.words)}
        self._tfidf = TfidfTransformer(sublinear_tf=True)
        self._tfidf.idf_ = (1 + np.log((len(pages) + 1) / np.array([found[w] + 1 for w in self.words]))).astype("f4")

    def counts(self, label: str, positions: Positions | None = None) -> Iterator[Matrix]:
        for batch in self._pages.read(["tokens"], label, positions):
            words, counts = _count(batch["tokens"])
            columns = np.array([self._columns.get(word, -1) for word in words], np.int32)
            known = counts[:, np.flatnonzero(columns >= 0)]
            shape = (len(batch), len(self.words))
            yield sparse.csr_matrix((known.data, columns[columns >= 0][known.indices], known.indptr), shape)

    def tfidf(self, counts: Matrix) -> Matrix:
        """With the logarithm of each count, and rows of length one."""
        return self._tfidf.transform(counts)


def largest(matrix: Matrix, most: int) -> Iterator[Positions]:
    """For each row, where its largest values are in `matrix.data`, largest first."""
    for start, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
        yield start + np.lexsort((matrix.indices[start:end], -matrix.data[start:end]))[:most]


def _count(tokens: pa.Array) -> tuple[list[str], Matrix]:
    words, places, ends = encoded(tokens)
    counts = sparse.csr_matrix((np.ones(len(places), np.float32), places.copy(), ends), (len(tokens), len(words)))
    counts.sum_duplicates()
    return words, counts
