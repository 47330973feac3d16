"""Discovers themes, and turns those that the user names into labelled texts."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal
from zipfile import BadZipFile

import msgspec
import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.exceptions import ConvergenceWarning

from crawlstream.corpus.counts import Matrix, Vocabulary, is_telling, largest
from crawlstream.corpus.pages import Pages
from crawlstream.corpus.places import AnyPath, kept
from crawlstream.corpus.progress import stage
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export.rows import check_names
from crawlstream.export.writing import output_file, replacing

Method = Literal["plsa", "lda"]

_FILE = "themes-1.npz"
_USUAL_THEMES = 20
_MOST_THEMES = 200
_MOST_WORDS = 20_000
_WORDS_A_PAGE = 100
_PAGES_TO_FIT = 10_000
_WORDS_SHOWN = 12
_PAGES_SHOWN = 3
_LEAST_SHARE = 0.5
# These bound the memory that `train` takes.
_MOST_TEXTS = 10_000
_MOST_CHARACTERS = 5000


class Typical(msgspec.Struct, frozen=True):
    url: str
    title: str | None


class Theme(msgspec.Struct, frozen=True):
    number: int
    pages: int
    """Those in which this theme is the strongest."""
    words: list[str]
    typical: list[Typical]


@explained()
def topics(
    corpus: AnyPath, *, count: int | None = None, method: Method = "plsa", language: str | None = None
) -> list[Theme]:
    """Discovers `count` themes, numbered from the largest, and keeps them for `write_labels`."""
    check_names([method], ("plsa", "lda"), "method")
    if count is not None and not 2 <= count <= _MOST_THEMES:
        raise CrawlstreamError(f"Give --count from 2 to {_MOST_THEMES}.")
    pages = Pages(corpus, language)
    pages.require(4, "find themes")
    count = count or max(2, min(_USUAL_THEMES, len(pages) // 10))
    vocabulary = Vocabulary(pages, most=_MOST_WORDS, least=2 if len(pages) < 1000 else 3, keep=is_telling)
    if count > (most := min(len(pages) // 2, len(vocabulary.words))):
        mend = f"Give --count {most} or less, or crawl more." if most > 1 else "Crawl more."
        raise CrawlstreamError(f"{corpus} has too few pages or shared words for {count} themes. {mend}")
    matrix = sparse.vstack([_inputs(vocabulary, counts, method) for counts in vocabulary.counts("Weighing words")])
    weights, components = _factorise(matrix, np.isin(pages.latest, pages.sample(_PAGES_TO_FIT)), count, method)
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-12)
    sizes = np.bincount(shares[shares.any(axis=1)].argmax(axis=1), minlength=count)
    order = np.argsort(-sizes, kind="stable")
    with replacing(kept(corpus, _FILE)) as draft:
        np.savez(draft, urls=np.frombuffer(msgspec.json.encode(pages.column("url")), np.uint8), shares=shares[:, order])
    typicality = shares * np.sqrt(weights)
    return [
        Theme(
            number,
            int(sizes[theme]),
            [vocabulary.words[c] for c in np.argsort(-components[theme])[:_WORDS_SHOWN] if components[theme, c] > 0],
            _typical(pages, typicality[:, theme]),
        )
        for number, theme in enumerate(order, 1)
    ]


@explained()
def write_labels(corpus: AnyPath, names: Mapping[int, str], out: AnyPath) -> dict[str, int]:
    """Writes JSON Lines for `train`, and returns how many texts each label has.

    `names` gives labels to numbers from the last call of `topics`. Several themes may share a label. A page gets a
    label if that label's themes make up more than half of it.
    """
    path, pages = output_file(corpus, out), Pages(corpus)
    urls, shares = _load(corpus)
    names = {number: " ".join(name.split()) for number, name in names.items()}
    for number, name in names.items():
        if not 1 <= number <= shares.shape[1] or not name:
            raise CrawlstreamError(f"Cannot name theme {number} {name!r}. Name those from 1 to {shares.shape[1]}.")
    labels = sorted(set(names.values()))
    if len(labels) < 2:
        raise CrawlstreamError("A classifier needs two labels or more. Name other themes too, if only as `other`.")
    position_of = dict(zip(pages.column("url"), pages.latest.tolist(), strict=True))
    label_at = {}
    for label in labels:
        share = shares[:, [number - 1 for number, name in names.items() if name == label]].sum(axis=1)
        rows = [row for row in np.flatnonzero(share > _LEAST_SHARE) if urls[row] in position_of]
        if not rows:
            raise CrawlstreamError(f"No page is mostly about {label!r}. Give it more themes, or lower --count.")
        for row in np.random.default_rng(0).permutation(rows)[: _MOST_TEXTS // len(labels)]:
            label_at[position_of[urls[row]]] = label
    chosen = np.array(sorted(label_at))
    texts = (row for batch in pages.read(["url", "text"], "Writing labels", chosen) for row in batch.to_pylist())
    with replacing(path) as draft, draft.open("wb") as file:
        for position, page in zip(chosen, texts, strict=True):
            line = {"label": label_at[position], "url": page["url"], "text": (page["text"] or "")[:_MOST_CHARACTERS]}
            file.write(msgspec.json.encode(line) + b"\n")
    return dict(Counter(label_at.values()).most_common())


def _inputs(vocabulary: Vocabulary, counts: Matrix, method: Method) -> Matrix:
    """Each page's most distinctive words, so that long pages set neither the themes nor the time taken."""
    counts.sort_indices()
    weights = vocabulary.tfidf(counts)
    matrix = counts if method == "lda" else weights
    chosen = np.zeros(matrix.nnz, bool)
    chosen[np.concatenate(list(largest(weights, _WORDS_A_PAGE)))] = True
    matrix.data *= chosen
    matrix.eliminate_zeros()
    return matrix.copy()


def _factorise(matrix: Matrix, sample: np.ndarray, count: int, method: Method) -> tuple[np.ndarray, np.ndarray]:
    """Each page's weight in each theme, and each theme's weight on each word."""
    model: Any = (
        LatentDirichletAllocation(count, max_iter=20, random_state=0)
        if method == "lda"
        else NMF(count, init="nndsvda", beta_loss="kullback-leibler", solver="mu", tol=1e-3, random_state=0)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        with stage("Finding themes"):
            model.fit(matrix[sample])
        weights = np.zeros((matrix.shape[0], count), np.float32)
        worded = np.flatnonzero(matrix.getnnz(axis=1))
        with stage("Sorting pages", len(worded)) as advance:
            for rows in np.array_split(worded, len(worded) // 2000 + 1):
                weights[rows] = model.transform(matrix[rows])
                advance(len(rows))
    # NMF leaves each theme's scale free, and shares mean something only once it is fixed.
    return weights * (1 if method == "lda" else model.components_.sum(axis=1)), model.components_


def _typical(pages: Pages, typicality: np.ndarray) -> list[Typical]:
    best = np.argsort(-typicality, kind="stable")[:_PAGES_SHOWN]
    rows = pages.facts.select(["url", "title"]).take(pages.latest[best[typicality[best] > 0]])
    return [Typical(**row) for row in rows.to_pylist()]


def _load(corpus: AnyPath) -> tuple[list[str], np.ndarray]:
    try:
        with kept(corpus, _FILE).open("rb") as file, np.load(file) as saved:
            return msgspec.json.decode(saved["urls"].tobytes()), saved["shares"]
    except FileNotFoundError, BadZipFile, ValueError, EOFError:
        raise CrawlstreamError(
            f"There are no themes to name yet. First run: crawlstream corpus topics {corpus}"
        ) from None
