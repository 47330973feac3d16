"""Finds the words that set a page, a host or a topic apart."""

from collections.abc import Iterator
from typing import Literal

import msgspec
import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from crawlstream.corpus.counts import Matrix, Vocabulary, is_telling, largest
from crawlstream.corpus.pages import Pages
from crawlstream.corpus.places import AnyPath
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export.rows import check_names

By = Literal["page", "host", "topic"]

_MOST_WORDS = 500_000
_PENDING_VALUES = 5_000_000


class Keywords(msgspec.Struct, frozen=True):
    name: str | None
    """The URL, host or topic."""
    pages: int
    words: list[str]
    scores: list[float]


@explained()
def keywords(corpus: AnyPath, *, by: By = "topic", words: int = 10, language: str | None = None) -> list[Keywords]:
    """A page's words by TF-IDF, and a group's by how far their mean TF-IDF is above that of the other pages."""
    check_names([by], ("page", "host", "topic"), "grouping")
    if words < 1:
        raise CrawlstreamError("Ask for one word or more.")
    pages = Pages(corpus, language)
    vocabulary = Vocabulary(pages, most=_MOST_WORDS, keep=is_telling)
    batches = map(vocabulary.tfidf, vocabulary.counts("Weighing words"))

    def best(matrix: Matrix) -> Iterator[tuple[list[str], list[float]]]:
        for places in largest(matrix, words):
            places = places[matrix.data[places] > 0]
            yield (
                [vocabulary.words[c] for c in matrix.indices[places]],
                matrix.data[places].astype(float).round(4).tolist(),
            )

    if by == "page":
        found = (row for batch in batches for row in best(batch))
        return [Keywords(url, 1, *row) for url, row in zip(pages.column("url"), found, strict=True)]
    names, groups, sizes = np.unique(
        np.array([name or "" for name in pages.column(by)], object), return_inverse=True, return_counts=True
    )
    sums = _sums(batches, groups, len(names))
    totals = np.asarray(sums.sum(axis=0)).ravel()
    for size, start, end in zip(sizes.tolist(), sums.indptr[:-1], sums.indptr[1:], strict=True):
        own = sums.data[start:end]
        own[:] = own / size - (totals[sums.indices[start:end]] - own) / max(1, len(pages) - size)
    rows = [Keywords(name or None, int(size), *row) for name, size, row in zip(names, sizes, best(sums), strict=True)]
    return sorted(rows, key=lambda row: -row.pages)


def _sums(batches: Iterator[Matrix], groups: np.ndarray, size: int) -> Matrix:
    """Adds up each group's rows, many batches at a time, because every addition copies the sums."""
    membership = sparse.csc_matrix(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (size, len(groups))
    )
    sums, pending, start, end = 0, [], 0, 0
    for batch in batches:
        pending.append(batch)
        end += batch.shape[0]
        if end == len(groups) or sum(part.nnz for part in pending) > _PENDING_VALUES:
            sums = membership[:, start:end].tocsr() @ sparse.vstack(pending) + sums
            pending, start = [], end
    return sums
