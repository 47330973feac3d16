"""Measures the corpus tools on labelled texts and real articles.

python benchmarks/corpus.py DATA topics|similar|quality|vectors [--sets NAME...] [--vectors FILE]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from corpus_data import labelled, page, read, segmenter, write
from sklearn.metrics import roc_auc_score

from crawlstream import corpus
from crawlstream.corpus.index import open_index
from crawlstream.corpus.scoring import CUT
from crawlstream.corpus.searching import like
from stream.topics import TopicModel
from stream.topics.examples import Columns, Example, read_examples
from stream.topics.training import train_model
from stream.topics.vectors import read_vectors

SETS = ["thucnews", "zh_paragraphs", "thucnews_titles", "ag_news", "inshorts", "newsgroups", "reddit"]
MOST_TEXTS = 6000
QUERIES = 200
# The encoding that a text was written in, and the one that it was read as.
MISREADINGS = {
    "zh": [("utf-8", "cp1252"), ("utf-8", "gbk"), ("gbk", "utf-8"), ("gbk", "latin-1"), ("gbk", "big5")],
    "other": [("utf-8", "cp1252"), ("utf-8", "latin-1"), ("utf-8", "gbk"), ("cp1252", "utf-8"), ("utf-8", "utf-16-le")],
}


def shuffled_texts(data, name):
    rows = labelled(data, name)
    return random.Random(0).sample(rows, min(len(rows), MOST_TEXTS))


def accuracy(folder, held, examples, word_vectors=None):
    train_model(examples, segmenter, folder / "model.bin", word_vectors)
    model = TopicModel(folder / "model.bin")
    return np.mean([(model.classify(p["tokens"], p["language"]) or [None])[0] == p["topic"] for p in held])


def vectors(data, name, folder, options):
    """What word vectors add to 200 labelled texts."""
    rows = shuffled_texts(data, name)
    known = [Example(row["text"], row["topic"]) for row in rows[:200]]
    held = [page(0, row["text"], topic=row["topic"]) for row in rows[200:1700]]
    without, with_ = (accuracy(folder, held, known, start) for start in (None, read_vectors(options.vectors)))
    return f"without {without:.3f}, with {with_:.3f}"


def topics(data, name, folder, options):
    """The tutorial's path. A theme is named for the commonest topic of the typical pages that the user is shown."""
    rows = shuffled_texts(data, name)
    known, held = rows[len(rows) // 5 :], [page(0, r["text"], topic=r["topic"]) for r in rows[: len(rows) // 5]]
    write(folder, (page(number, row["text"]) for number, row in enumerate(known)))

    sizes = Counter(row["topic"] for row in known)
    line = f"{len(known):,} texts, {len(sizes)} topics, largest {max(sizes.values()) / len(known):.3f}"
    line += f", supervised {accuracy(folder, held, [Example(row['text'], row['topic']) for row in known]):.3f}"
    for method in options.methods:
        names = {}
        for theme in corpus.topics(folder, count=options.count, method=method):
            if shown := Counter(known[int(typical.url.rpartition("/")[2])]["topic"] for typical in theme.typical):
                names[theme.number] = shown.most_common(1)[0][0]
        corpus.write_labels(folder, names, folder / "labels.jsonl")
        line += f", {method} {accuracy(folder, held, read_examples([folder / 'labels.jsonl'], Columns())[0]):.3f}"
    return line


def similar(data, name, folder, _):
    rows = shuffled_texts(data, name)
    pages = [page(number, row["text"]) for number, row in enumerate(rows)]
    write(folder, pages)
    sizes, same, chance = Counter(row["topic"] for row in rows), 0, 0
    with open_index(folder) as index:
        for query, row in zip(pages[:QUERIES], rows, strict=False):
            hits = like(index, query["tokens"], query["url"], 10)
            same += sum(rows[int(hit.id, 16)]["topic"] == row["topic"] for hit in hits) / 10 / QUERIES
            chance += (sizes[row["topic"]] - 1) / (len(rows) - 1) / QUERIES
    return f"{len(rows):,} texts, same topic {same:.3f}, chance {chance:.3f}, ratio {same / chance:.2f}"


def spoil(kind, text, language, chance):
    if kind == "shuffled":
        words = segmenter.tokens(text, "zh") if language == "zh" else text.split()
        return ("" if language == "zh" else " ").join(chance.sample(words, len(words)))
    if kind == "repeated":
        size = max(20, len(text) // chance.randint(3, 20))
        return " ".join([text[:size]] * (len(text) // size))
    written, read_as = chance.choice(MISREADINGS["zh" if language == "zh" else "other"])
    return text.encode(written, "ignore").decode(read_as, "replace")


def quality(data, name, folder, options):
    """Half of the articles stay whole. The others are spoilt, and their originals are not in the corpus."""
    rows = labelled(data, name) or [{"text": r.get("gold_text") or ""} for r in read(data.glob(f"pages/{name}-*.xz"))]
    chance = random.Random(0)
    texts = [row["text"] for row in chance.sample(rows, len(rows)) if len(row["text"]) >= 200][: options.most]
    kinds, pages = [], []
    for number, text in enumerate(texts):
        kind, real = ["real", "shuffled", "real", "repeated", "real", "misread"][number % 6], page(number, text)
        spoilt = text if kind == "real" else spoil(kind, text, real["language"], chance)
        # Most encodings leave plain ASCII as it was.
        if kind == "real" or not (kind == "misread" and spoilt.isascii()):
            kinds.append(kind)
            pages.append(real if kind == "real" else page(number, spoilt))
    write(folder, pages)
    by_id = {row.id: row.quality for row in corpus.quality(folder)}
    scores, kinds = np.array([by_id[row["id"]] for row in pages]), np.array(kinds)
    real = kinds == "real"
    line = f"{len(pages):,} texts, AUC {roc_auc_score(real, scores):.3f}"
    for kind in ("shuffled", "repeated", "misread"):
        both = real | (kinds == kind)
        line += f", {kind} {roc_auc_score(real[both], scores[both]):.3f}" if (kinds == kind).any() else ""
    return (
        f"{line}; the cut keeps {np.mean(scores[real] >= CUT):.1%} of real, {np.mean(scores[~real] >= CUT):.1%} of bad"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=["topics", "similar", "quality", "vectors"])
    parser.add_argument("--vectors", type=Path, help="a GloVe or .vec file, for the measure of that name")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--methods", nargs="+", default=["plsa", "lda"])
    parser.add_argument("--most", type=int, default=3000, help="texts in a corpus for quality")
    parser.add_argument("--count", type=int, help="themes to find")
    options = parser.parse_args()
    articles = ["thucnews", "zh_paragraphs", "daniel-zh", "wcxb", "zyte", "newsgroups"]
    for name in options.sets or (articles if options.measure == "quality" else SETS):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            line = globals()[options.measure](options.data, name, Path(folder), options)
            print(f"{name}: {line} ({time.process_time() - started:.0f} s CPU)", flush=True)


if __name__ == "__main__":
    main()
