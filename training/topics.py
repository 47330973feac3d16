"""Rebuilds the shipped topic model: python training/topics.py DATA

Only DATA/topics/train is read. The method is described in docs/topics.md.
"""

import argparse
import json
import lzma
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from opencc import OpenCC
from topics_teacher import embed, neighbours

from stream.segment import Segmenter, simplified
from stream.topics import linear
from stream.topics.linear import Floats, Labels, Matrix
from stream.topics.model import BLANK, SHIPPED, features
from stream.topics.modelfile import Card, write_model

# Whole sources are held out, since the model is used on sites that it never saw.
FOLDS = [("inshorts", "zh_paragraphs", "csl"), ("huffpost", "newsgroups", "tnews")]
CALIBRATION_TEXTS_PER_SOURCE = 2000
# Faint words are many, and over a long page their noise adds up. This much is taken off every word.
SHRINKAGE = 0.18


@dataclass(frozen=True)
class Texts:
    counts: Matrix
    labels: Labels
    sources: np.ndarray
    chinese: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Texts:
        return Texts(self.counts[rows], self.labels[rows], self.sources[rows], self.chinese[rows])

    @property
    def targets(self) -> Floats:
        return np.eye(self.labels.max() + 1, dtype=np.float32)[self.labels]


def is_chinese(word: str) -> bool:
    return "\u4e00" <= word[0] <= "\u9fff"


def choose_words(lines: list[str]) -> list[str]:
    """The texts' recurring words, and jieba's common ones, whose topics only the teacher can tell."""
    seen = Counter(word for line in lines for word in set(line.split()))
    words = {word for word, n in seen.items() if n >= (2 if is_chinese(word) else 3)}
    for entry in files("jieba").joinpath("dict.txt").read_text(encoding="utf-8").splitlines():
        word, frequency, _ = entry.split()
        if int(frequency) >= 10 and is_chinese(word):
            words.add(simplified(word.lower()))
    return sorted(word for word in words if len(word) < 24 and not word[0].isdigit())


def balance(texts: Texts) -> Floats:
    """Weights under which every topic counts alike in each language, and a source by the root of its size."""
    groups = list(zip(texts.sources.tolist(), texts.labels.tolist(), strict=True))
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.5 for group in groups])
    topic_in_language = 2 * texts.labels + texts.chinese
    weights /= np.bincount(topic_in_language, weights)[topic_in_language]
    return (weights / weights.mean()).astype(np.float32)


def source_offsets(texts: Texts, weighted_targets: Floats) -> Floats:
    """Each source's own odds of each topic. Given these, a source's style earns nothing as a sign of its topics."""
    offsets = np.zeros_like(weighted_targets)
    for source in np.unique(texts.sources):
        rows = texts.sources == source
        offsets[rows] = np.log(weighted_targets[rows].sum(axis=0) / weighted_targets[rows].sum() + 1e-9)
    return offsets


def topic_shares(texts: Texts, weighted_targets: Floats) -> Floats:
    """The share of each word's uses that falls in each topic, drawn towards even shares for rare words."""
    uses = 0
    for rows in (texts.chinese, ~texts.chinese):
        in_language = linear.unit_rows(texts.counts[rows]).T @ weighted_targets[rows]
        totals = in_language.sum(axis=0)
        uses = uses + in_language * (totals.mean() / (totals + 1e-9))
    uses = uses * (texts.counts.nnz / uses.sum()) + 5 / weighted_targets.shape[1]
    return uses / uses.sum(axis=1, keepdims=True)


def fit(texts: Texts, vectors: Floats, similar: Matrix, chinese_words: np.ndarray) -> Floats:
    """The sum of three opinions on each word: its own record, its meaning, and its neighbours' record."""
    importance = balance(texts)
    weighted_targets = texts.targets * importance[:, None]
    offsets = source_offsets(texts, weighted_targets)
    idf = np.minimum(*(linear.inverse_frequency(texts.counts[rows]) for rows in (texts.chinese, ~texts.chinese)))
    own = linear.regress(linear.unit_rows(texts.counts * idf), texts.targets, 0.3, importance, offsets) * idf[:, None]
    rarity = idf.clip(max=9)[:, None]
    meanings = linear.unit_rows(texts.counts @ (vectors * rarity))
    by_meaning = vectors @ linear.regress(meanings, texts.targets, 1.0, importance, offsets) * rarity
    borrowed = similar @ topic_shares(texts, weighted_targets) * rarity
    sample = linear.unit_rows(texts.counts)

    def standardised(weights: Floats) -> Floats:
        weights = weights - weights.mean(axis=1, keepdims=True)
        return weights / (sample @ weights).std()

    weights = standardised(standardised(own) + standardised(by_meaning) + standardised(borrowed))
    weights *= 1 - SHRINKAGE / weights.max(axis=1, keepdims=True).clip(min=SHRINKAGE)
    # Balancing made all topics equally likely. English has texts enough to give the common ones a little back.
    english = np.bincount(texts.labels[~texts.chinese])
    gain = np.where(chinese_words[:, None] | (weights < 0), 1, (english / english.mean()) ** 0.2)
    return (weights * gain).astype(np.float32)


def calibrate(texts: Texts, vectors: Floats, similar: Matrix, chinese_words: np.ndarray) -> tuple[float, float, float]:
    chance = np.random.default_rng(0)
    scores, labels = [], []
    for sources in FOLDS:
        weights = fit(texts[~np.isin(texts.sources, sources)], vectors, similar, chinese_words)
        for source in sources:
            held = texts[texts.sources == source]
            source_scores = linear.average_scores(held.counts, weights)
            print(f"{source}, held out: {(source_scores.argmax(axis=1) == held.labels).mean():.1%}", flush=True)
            rows = chance.permutation(len(held.labels))[:CALIBRATION_TEXTS_PER_SOURCE]
            scores.append(source_scores[rows])
            labels.append(held.labels[rows])
    return linear.calibrate(np.concatenate(scores), np.concatenate(labels))


def taiwanese_forms(rows: dict[str, int]) -> dict[str, int]:
    """Taiwan's own terms, such as 软体 for 软件, with the row of the mainland's."""
    converter = OpenCC("s2twp")
    return {simplified(converter.convert(word)): row for word, row in rows.items() if is_chinese(word)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--cache", type=Path, help="a file that keeps the teacher's word vectors between runs")
    arguments = parser.parse_args()
    rows = []
    for path in sorted((arguments.data / "topics/train").glob("*.jsonl.xz")):
        rows += map(json.loads, lzma.decompress(path.read_bytes()).splitlines())
    if not rows:
        parser.error(f"no .jsonl.xz files in {arguments.data / 'topics/train'}")

    segmenter = Segmenter()
    lines = [features(segmenter.tokens(row["text"], row["lang"])) for row in rows]
    words = choose_words(lines)
    topics, labels = np.unique([row["topic"] for row in rows], return_inverse=True)
    sources, languages = (np.array([row[column] for row in rows]) for column in ("set", "lang"))
    texts = Texts(linear.count_words(lines, words), labels, sources, languages == "zh")

    chinese = np.array([is_chinese(word) for word in words])
    vectors = embed(words, chinese, arguments.cache)
    seen = np.bincount(texts.counts.indices, minlength=len(words))
    # The English texts cover the topics more widely, so Chinese words lean on their English neighbours.
    lean = np.where(chinese, 2, 1).astype(np.float32)[:, None]
    similar = neighbours(vectors, chinese & (seen >= 8)) + neighbours(vectors, ~chinese & (seen >= 20)) * lean

    factor, slope, offset = calibrate(texts, vectors, similar, chinese)
    weights = fit(texts, vectors, similar, chinese) * np.float32(factor)
    # A common word that shrank to nothing stays, since it counts in the average. A rare one only takes room.
    useful = (seen >= 8) | (weights.max(axis=1) > 0.1 * factor)
    # Common words come first, so that their rows share the processor's cache.
    kept = {words[row]: row for row in np.argsort(-seen, kind="stable") if useful[row]}
    kept |= {word: row for word, row in taiwanese_forms(kept).items() if word not in kept}
    table = np.vstack([np.zeros_like(weights[:1]), weights[list(kept.values())]])
    write_model(arguments.out, [BLANK, *kept], topics.tolist(), table, Card(["en", "zh"], slope, offset), quantise=True)
    print(f"{len(kept):,} words, {arguments.out.stat().st_size:,} bytes; calibration {factor, slope, offset}")


if __name__ == "__main__":
    main()
