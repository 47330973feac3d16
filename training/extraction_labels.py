"""Turn a page's gold text, or its snippets, into a label and a weight for each block."""

from collections import Counter
from itertools import groupby

import numpy as np

from benchmarks.extraction_score import SHINGLE, Page, shingles, tokens
from stream.extract.outline import Floats

# Headings and captions are a few tokens each, yet a reader misses them.
_EXTRA_TOKENS = 2
_SNIPPET_WEIGHT = 0.08


def _from_text(gold: str, texts: list[str]) -> tuple[Floats, Floats]:
    words = [tokens(text) for text in texts]
    sizes = np.array([len(block) for block in words])
    stream = shingles([word for block in words for word in block])
    wanted = Counter(shingles(tokens(gold)))
    gold_size = wanted.total()
    runs = [list(run) for hit, run in groupby(range(len(stream)), lambda at: stream[at] in wanted) if hit]
    covered = np.zeros(sizes.sum() + 1)
    # Longest runs first, so that a teaser does not take the credit for a sentence that it quotes.
    for run in sorted(runs, key=len, reverse=True):
        for at in run:
            if wanted[stream[at]] > 0:
                wanted[stream[at]] -= 1
                covered[at + 1 : at + 1 + SHINGLE] = 1
    running = covered.cumsum()
    ends = sizes.cumsum()
    found = running[ends] - running[ends - sizes]
    weights = (sizes + _EXTRA_TOKENS) * (sizes > 0) / (found.sum() + 100)
    # No one block may outweigh a page, and a page whose gold text is mostly not in its HTML teaches little.
    weights = (
        np.minimum(weights, 0.5) / max(1, weights.sum() / 4) ** 0.7 * min(1, 1.2 * found.sum() / (gold_size + 1)) ** 2
    )
    return (found / np.maximum(sizes, 1)).astype(np.float32), weights.astype(np.float32)


def _from_snippets(page: Page, texts: list[str]) -> tuple[Floats, Floats]:
    labels, weights = np.zeros((2, len(texts)), np.float32)
    for key, label in (("without", 0), ("with", 1)):
        for snippet in page[key]:
            line = " ".join(snippet.split())
            hits = [index for index, text in enumerate(texts) if line in text]
            if hits and (len(hits) == 1 or not label):
                labels[hits], weights[hits] = label, _SNIPPET_WEIGHT / len(hits)
    return labels, weights


def label(page: Page, texts: list[str]) -> tuple[Floats, Floats]:
    """The share of each block that is content, and how much the block counts towards the page's score."""
    return _from_text(page["gold_text"], texts) if "gold_text" in page else _from_snippets(page, texts)
