"""Trains word and page vectors with gensim, and answers questions about them."""

import os
from collections.abc import Iterator
from contextvars import copy_context
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
import pyarrow.compute as pc
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec, fasttext  # type: ignore[import-untyped, unused-ignore]
from gensim.models.doc2vec import TaggedDocument  # type: ignore[import-untyped, unused-ignore]

from crawlstream.corpus.pages import Pages
from crawlstream.corpus.places import AnyPath, kept
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export.rows import check_names
from crawlstream.export.writing import output_file, replacing

Method = Literal["cbow", "skipgram", "fasttext", "doc2vec"]

_SUFFIXES = (".vec", ".txt", ".bin")
_LEAST_TOKENS = 500
_LEAST_WORDS = 10
_MOST_WORDS = 200_000
_MOST_DIMENSIONS = 300
# Small corpora get many passes, and large ones few.
_TOKENS_TO_SEE = 30_000_000
_MOST_EPOCHS = 20
# gensim ignores whatever follows this many words of a text.
_LONGEST = 10_000


class Neighbour(msgspec.Struct, frozen=True):
    word: str
    """Or a page's URL."""
    similarity: float


class Vectors:
    """`words` is gensim's KeyedVectors. So is `pages`, by URL, which only doc2vec has."""

    def __init__(self, corpus: AnyPath, method: Method, words: Any, pages: Any = None) -> None:
        self._corpus = corpus
        self.method = method
        self.words = words
        self.pages = pages

    def nearest(self, word: str, *, limit: int = 10) -> list[Neighbour]:
        """The words nearest to a word, or with doc2vec the pages nearest to a URL."""
        if self.pages is not None and word in self.pages:
            return _neighbours(self.pages, [word], [], limit)
        if "://" in word:
            mend = "Check the URL, or train again" if self.pages is not None else "Add --method doc2vec"
            raise CrawlstreamError(f"The {self.method} vectors have none for the page {word}. {mend}.")
        return _neighbours(self.words, [self._known(word)], [], limit)

    def analogy(self, a: str, b: str, c: str, *, limit: int = 10) -> list[Neighbour]:
        """The words that are to `c` as `b` is to `a`."""
        return _neighbours(self.words, [self._known(b), self._known(c)], [self._known(a)], limit)

    @explained()
    def save(self, out: AnyPath) -> list[Path]:
        """In word2vec's text format, or for .bin its binary one or fastText's. Page vectors go in a file beside."""
        path = checked_path(self._corpus, out)
        if self.method == "fasttext" and path.suffix == ".bin":
            with replacing(path) as draft:
                draft.write_bytes(_kept(self._corpus, self.method).read_bytes())
            return [path]
        return _save(path, self.words, self.pages)

    def _known(self, word: str) -> str:
        word = word.strip().lower()
        if word and word in self.words:
            return word
        near = get_close_matches(word, self.words.index_to_key, 3)
        mend = f"Try {' or '.join(near)}." if near else "Try a commoner word, or --method fasttext, which can guess."
        raise CrawlstreamError(
            f"There is no vector for {word!r}: the corpus had it too seldom as one word when the vectors were trained. "
            f"{mend} If the corpus has grown, train again: crawlstream corpus vectors {self._corpus} "
            f"--method {self.method}"
        )


@explained()
def train_vectors(
    corpus: AnyPath, *, method: Method = "cbow", dimensions: int = 100, epochs: int | None = None
) -> Vectors:
    """Trains on the pages' tokens, and keeps the result for `load_vectors`."""
    path = _kept(corpus, method)
    if not 1 <= dimensions <= _MOST_DIMENSIONS or (epochs is not None and epochs < 1):
        raise CrawlstreamError(f"Give --dimensions from 1 to {_MOST_DIMENSIONS}, and --epochs of 1 or more.")
    pages = Pages(corpus)
    tokens = sum(pc.sum(pc.list_value_length(b["tokens"])).as_py() or 0 for b in pages.read(["tokens"], "Counting"))
    epochs = epochs or max(1, min(_MOST_EPOCHS, round(_TOKENS_TO_SEE / max(1, tokens))))
    model = _model(method, dimensions, tokens)
    texts = _Texts(pages, epochs, tagged=method == "doc2vec")
    if tokens >= _LEAST_TOKENS:
        model.build_vocab(texts)
    if len(model.wv) < _LEAST_WORDS:
        raise CrawlstreamError(f"{corpus} has too little text for vectors ({tokens:,} words). Crawl more.")
    model.train(texts, total_examples=model.corpus_count, epochs=epochs)
    texts.check()
    vectors = Vectors(corpus, method, model.wv, getattr(model, "dv", None))
    if vectors.pages is not None:
        # gensim warns when it saves vectors that have no counts to sort by.
        vectors.pages.allocate_vecattrs(["count"], [int])
    # Kept in the standard formats, because gensim's own is a pickle, and corpora get passed around.
    if method == "fasttext":
        with replacing(path) as draft:
            fasttext.save_facebook_model(model, str(draft))
    else:
        _save(path, vectors.words, vectors.pages)
    return vectors


@explained()
def load_vectors(corpus: AnyPath, *, method: Method | None = None) -> Vectors:
    """The vectors that were trained last, or last by `method`. Trains them if there are none."""
    trained = [name for name in ([method] if method else get_args(Method)) if _kept(corpus, name).exists()]
    if not trained:
        return train_vectors(corpus, method=method or "cbow")
    method = max(trained, key=lambda name: _kept(corpus, name).stat().st_mtime_ns)
    path = _kept(corpus, method)
    try:
        if method == "fasttext":
            return Vectors(corpus, method, fasttext.load_facebook_vectors(str(path)))
        paths = [path, _beside(path)] if method == "doc2vec" else [path]
        return Vectors(corpus, method, *(KeyedVectors.load_word2vec_format(str(p), binary=True) for p in paths))
    except Exception as error:  # gensim has no error of its own for a damaged file.
        raise CrawlstreamError(f"{path} is damaged. Train again: crawlstream corpus vectors {corpus}") from error


def checked_path(corpus: AnyPath, out: AnyPath) -> Path:
    path = output_file(corpus, out)
    if path.suffix not in _SUFFIXES:
        raise CrawlstreamError(f"Cannot tell a format from the name {out}. End it in {' or '.join(_SUFFIXES)}.")
    return path


class _Texts:
    """What gensim reads once for the vocabulary, and again for each epoch."""

    def __init__(self, pages: Pages, epochs: int, *, tagged: bool) -> None:
        self._pages = pages
        self._tagged = tagged
        self._epochs = epochs
        self._passes = 0
        self._error: Exception | None = None
        # gensim's threads do not inherit the wish to see progress.
        self._context = copy_context()

    def __iter__(self) -> Iterator[Any]:
        label = f"Training, pass {self._passes} of {self._epochs}" if self._passes else "Finding words"
        self._passes += 1
        try:
            batches = self._pages.read(["url", "tokens"], label)
            while (batch := self._context.run(next, batches, None)) is not None:
                for url, tokens in zip(batch["url"].to_pylist(), batch["tokens"].to_pylist(), strict=True):
                    for start in range(0, len(tokens or ()), _LONGEST):
                        words = tokens[start : start + _LONGEST]
                        yield TaggedDocument(words, [url.replace(" ", "%20")]) if self._tagged else words
        except (CrawlstreamError, OSError) as error:
            # gensim reads in a thread, and would wait for ever if that died.
            self._error = error

    def check(self) -> None:
        if self._error:
            raise self._error


def _model(method: Method, dimensions: int, tokens: int) -> Any:
    shared = {
        "vector_size": dimensions,
        "min_count": 2 if tokens < 1_000_000 else 5,
        "max_vocab_size": 10 * _MOST_WORDS,
        "max_final_vocab": _MOST_WORDS,
        "workers": min(4, os.process_cpu_count() or 1),
    }
    if method == "fasttext":
        # Most Chinese words have two characters. The usual two million buckets would take 800 MB.
        return FastText(min_n=2, max_n=5, bucket=min(_MOST_WORDS, tokens + 1), **shared)
    if method == "doc2vec":
        return Doc2Vec(dm=1, **shared)
    return Word2Vec(sg=int(method == "skipgram"), **shared)


def _kept(corpus: AnyPath, method: Method) -> Path:
    check_names([method], get_args(Method), "method")
    return kept(corpus, f"vectors-{method}.bin")


def _beside(path: Path) -> Path:
    return path.with_suffix(f".pages{path.suffix}")


def _save(path: Path, words: Any, pages: Any) -> list[Path]:
    files = {path: words} if pages is None else {path: words, _beside(path): pages}
    for file, vectors in files.items():
        with replacing(file) as draft:
            vectors.save_word2vec_format(str(draft), binary=path.suffix == ".bin")
    return list(files)


def _neighbours(vectors: Any, toward: list[str], away: list[str], limit: int) -> list[Neighbour]:
    return [Neighbour(*pair) for pair in vectors.most_similar(toward, away, topn=limit)]
