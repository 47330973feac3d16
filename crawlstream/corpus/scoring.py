"""Scores each page from 0 to 1 by its word order, its repetition and its decoding."""

import logging
import os
import secrets
from collections.abc import Iterator

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from crawlstream.corpus.bigrams import Bigrams, Hashes, joined
from crawlstream.corpus.garbling import garbled_share
from crawlstream.corpus.pages import Pages, encoded
from crawlstream.corpus.places import AnyPath
from crawlstream.errors import explained
from crawlstream.output import open_folder
from stream.records import FORMAT

log = logging.getLogger(__name__)

CUT = 0.5
"""Pages below this are worth leaving out."""

_PAGES_TO_LEARN = 15_000
_WORDS_TO_JUDGE = 1000
_PAGES_A_LANGUAGE = 20
# The evidence, in nats, that a page's order is taken to have before it is read. It shields short pages.
_PRESUMED_EVIDENCE = 2.0
# The value of each part that alone brings a page down to the cut.
_FLUENCY_AT_CUT = 0.2
_REPETITION_AT_CUT = 0.55
_GARBLED_AT_CUT = 0.2


class Quality(msgspec.Struct, frozen=True):
    """One row of `quality/`."""

    id: str
    url: str
    quality: float
    perplexity: float | None
    fluency: float | None
    """What the word order gains over a shuffle: 0 is nothing, 1 as much as good pages of the language."""
    repetition: float
    """The share of the runs of four words that the page has had before."""
    garbled: float
    """The share of the characters beyond ASCII that look wrongly decoded."""


@explained()
def quality(corpus: AnyPath) -> list[Quality]:
    """Replaces the dataset `quality/`, and returns the scores of the latest versions, worst first."""
    pages, folder = Pages(corpus), open_folder(os.fspath(corpus))
    table = score(pages)
    staged = f"_staging/{secrets.token_hex(8)}"
    draft = folder.scratch(staged)
    pq.write_table(table.replace_schema_metadata({"crawlstream.format": str(FORMAT)}), draft, compression="zstd")
    folder.stage(draft, staged)
    folder.move(staged, "quality/quality.parquet")
    return [Quality(**row) for row in table.take(pages.latest).sort_by("quality").to_pylist()]


def score(pages: Pages) -> pa.Table:
    """A row for every stored version, so that an export can filter any of them."""
    model, sample = Bigrams(), pages.sample(_PAGES_TO_LEARN)
    for batch in pages.read(["tokens"], "Learning the language", sample):
        for words in _hashed(batch["tokens"]):
            model.learn(words[:_WORDS_TO_JUDGE])
    learnt = set(pages.facts["url"].take(sample).to_pylist())
    rows = []
    for batch in pages.read(["url", "text", "tokens"], "Scoring", np.arange(len(pages.facts))):
        for url, text, words in zip(
            batch["url"].to_pylist(), batch["text"].to_pylist(), _hashed(batch["tokens"]), strict=True
        ):
            judged = words[:_WORDS_TO_JUDGE]
            surprises = model.surprise(judged, learnt=url in learnt) if len(judged) > 1 else (np.nan, np.nan)
            rows.append((len(judged), *surprises, _repetition(words), garbled_share(text or "")))
    lengths, surprise, shuffled, repetition, garbled = np.array(rows).T
    fluency = _fluency(shuffled - surprise, lengths, pages.facts["language"].fill_null("").to_numpy())
    overall = (
        np.nan_to_num(1 - 0.5 ** (fluency / _FLUENCY_AT_CUT), nan=1.0)
        * 0.5 ** ((repetition / _REPETITION_AT_CUT) ** 4)
        * 0.5 ** ((garbled / _GARBLED_AT_CUT) ** 2)
        * (lengths > 0)
    )
    parts = {
        "quality": overall,
        "perplexity": np.exp(surprise),
        "fluency": fluency,
        "repetition": repetition,
        "garbled": garbled,
    }
    columns = {name: pa.array(values, mask=np.isnan(values)) for name, values in parts.items()}
    return pa.table({"id": pages.facts["id"], "url": pages.facts["url"], **columns})


def _hashed(tokens: pa.Array) -> Iterator[Hashes]:
    words, places, ends = encoded(tokens)
    hashes = np.fromiter((xxh3_64_intdigest(word.encode()) for word in words), np.uint64, len(words))
    return iter(np.split(hashes[places], ends[1:-1]))


def _repetition(words: Hashes) -> float:
    pairs = joined(words[:-1], words[1:])
    runs = np.sort(joined(pairs[:-2], pairs[2:]))
    return float(np.count_nonzero(runs[1:] == runs[:-1]) / max(1, len(runs)))


def _fluency(gains: np.ndarray, lengths: np.ndarray, languages: np.ndarray) -> np.ndarray:
    """Perplexity alone would punish rare words. Its fall from a shuffle of the same words tells only of their order."""
    fluency, measured = np.full(len(gains), np.nan), ~np.isnan(gains)
    for language in set(languages):
        own = measured & (languages == language)
        # Text in no known language is held to the standard of the rest.
        peers = own if language else measured
        # The upper quartile stays among good pages even if most are bad.
        if peers.sum() >= _PAGES_A_LANGUAGE and (usual := np.quantile(gains[peers], 0.75)) > 0:
            evidence, expected = gains[own] * lengths[own], usual * lengths[own]
            fluency[own] = np.maximum(0, (evidence + _PRESUMED_EVIDENCE) / (expected + _PRESUMED_EVIDENCE))
    if unjudged := int((measured & np.isnan(fluency)).sum()):
        log.warning(
            "Word order was not judged in %d page(s): that takes %d of prose in the same language. Crawl more.",
            unjudged,
            _PAGES_A_LANGUAGE,
        )
    return fluency
