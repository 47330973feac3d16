"""Trains a user's own model from labelled texts."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from stream.errors import StreamError
from stream.language import detect_language
from stream.segment import Segmenter
from stream.topics import linear
from stream.topics.examples import Example
from stream.topics.model import BLANK, features
from stream.topics.modelfile import Card, write_model

# Words times labels. This bounds the memory that training takes, and the file, to 12 MB of weights.
_MAX_WEIGHTS = 3_000_000
_MAX_LABELS = 1000
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_PENALTY = 0.1
# The usual length of a text's vector, beside that of its TF-IDF row, which is one.
_VECTOR_LENGTH = 1.0
# A language rarer than this among the texts is taken for a slip of detection.
_LANGUAGE_SHARE = 0.01


@dataclass(frozen=True, slots=True)
class Trained:
    """`accuracy` is over `held_out` texts, each judged by a model that had not seen it."""

    texts: Counter[str]
    languages: list[str]
    held_out: int
    accuracy: float


def train_model(
    examples: Sequence[Example], segmenter: Segmenter, path: Path, vectors: Mapping[str, linear.Floats] | None = None
) -> Trained:
    """Writes a calibrated fastText classifier to `path`. With `vectors`, words also learn from those near them."""
    # A repeated row would be both trained on and held out, and flatter the scores.
    examples = list(dict.fromkeys(examples))
    texts = Counter(example.label for example in examples)
    _check_labels(texts)
    topics = sorted(texts)
    labels = np.searchsorted(topics, [example.label for example in examples])
    languages = [detect_language(example.text) for example in examples]
    lines = [features(segmenter.tokens(e.text, language)) for e, language in zip(examples, languages, strict=True)]
    texts_with_word = Counter(word for line in lines for word in dict.fromkeys(line.split()))
    if not texts_with_word:
        raise StreamError("The texts have no words. Check the text column, and the stop words if you gave any.")
    words = [BLANK, *(word for word, _ in texts_with_word.most_common(_MAX_WEIGHTS // len(topics)))]
    embedding = None
    if vectors:
        if not any(word in vectors for word in words):
            raise StreamError("The vectors have none of the texts' words. Give vectors of the same language.")
        words = list(dict.fromkeys([*words, *vectors]))[: 1 + _MAX_WEIGHTS // len(topics)]
        nothing = np.zeros_like(next(iter(vectors.values())))
        embedding = np.stack([nothing, *(vectors.get(word, nothing) for word in words[1:])])
    counts = linear.count_words(lines, words)
    targets = np.eye(len(topics), dtype=np.float32)[labels]

    scores, truth = _held_out_scores(counts, targets, labels, embedding)
    factor, slope, offset = linear.calibrate(scores, truth)
    known = [code for code, n in Counter(languages).most_common() if n >= _LANGUAGE_SHARE * len(examples)]
    write_model(path, words, topics, _fit(counts, targets, embedding) * np.float32(factor), Card(known, slope, offset))
    return Trained(texts, [code for code in known if code], len(truth), float((scores.argmax(axis=1) == truth).mean()))


def assign_folds(labels: Sequence[object], folds: int) -> linear.Labels:
    """A fold for every row, with each label spread evenly. The same labels always get the same folds."""
    rows_of = defaultdict(list)
    for row in random.Random(0).sample(range(len(labels)), len(labels)):
        rows_of[labels[row]].append(row)
    assigned = np.empty(len(labels), np.intp)
    assigned[[row for rows in rows_of.values() for row in rows]] = np.arange(len(labels)) % folds
    return assigned


def _check_labels(texts: Counter[str]) -> None:
    if len(texts) < 2:
        raise StreamError(f"Every text has the label {next(iter(texts))!r}. A classifier needs two classes or more.")
    if len(texts) > min(_MAX_LABELS, texts.total() / 2):
        raise StreamError(
            f"There are {len(texts):,} labels for {texts.total():,} distinct texts. Give at most {_MAX_LABELS:,} "
            "labels with several texts each, or name the right column with --label-column."
        )


def _fit(counts: linear.Matrix, targets: linear.Floats, embedding: linear.Floats | None) -> linear.Floats:
    idf = linear.inverse_frequency(counts)
    inputs = linear.unit_rows(counts * idf)
    if embedding is None:
        return linear.regress(inputs, targets, _PENALTY) * idf[:, None]
    # A text's vector is a sum over its words, so what is learnt about it folds back into weights for words.
    summed = inputs @ embedding
    scale = np.float32(_VECTOR_LENGTH / (np.linalg.norm(summed, axis=1).mean() or 1))
    weights = linear.regress(sparse.hstack([inputs, sparse.csr_array(summed * scale)], "csr"), targets, _PENALTY)
    return np.asarray((weights[: len(idf)] + embedding @ (weights[len(idf) :] * scale)) * idf[:, None], np.float32)


def _held_out_scores(
    counts: linear.Matrix, targets: linear.Floats, labels: linear.Labels, embedding: linear.Floats | None
) -> tuple[linear.Floats, linear.Labels]:
    folds = assign_folds(labels.tolist(), _FOLDS)
    scores, truth = [], []
    for fold in np.unique(folds):
        held = folds == fold
        scores.append(linear.average_scores(counts[held], _fit(counts[~held], targets[~held], embedding)))
        truth.append(labels[held])
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    return np.concatenate(scores), np.concatenate(truth)
