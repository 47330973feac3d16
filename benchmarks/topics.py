"""Measures the shipped topic model on sources it never saw, beside baselines trained on the same rows.

python benchmarks/topics.py DATA [--sets NAME...] [--no-baselines]
"""

import argparse
import json
import lzma
import random
import tempfile
import time
from pathlib import Path

import fasttext
import numpy as np
from opencc import OpenCC
from topics_pages import TOPIC_OF

from stream.language import detect_language
from stream.segment import Segmenter
from stream.topics import TopicModel
from stream.topics.evaluation import baseline_answers

Row = dict[str, str]
BANDS = [(0.0, 0.4), (0.4, 0.6), (0.6, 0.75), (0.75, 0.85), (0.85, 1.01)]
segmenter = Segmenter()


def read(folder: Path) -> list[Row]:
    paths = sorted(folder.glob("*.jsonl.xz"))
    return [json.loads(line) for path in paths for line in lzma.decompress(path.read_bytes()).splitlines()]


def tokens(rows: list[Row]) -> list[list[str]]:
    return [segmenter.tokens(row["text"], row["lang"]) for row in rows]


def test_sets(data: Path, pages: list[Row]) -> dict[str, list[Row]]:
    sets: dict[str, list[Row]] = {}
    for row in read(data / "topics/evaluate") + [page for page in pages if page["topic"]]:
        sets.setdefault(row["set"], []).append(row)
    for name, conversion in (("characters", "s2t"), ("taiwan", "s2twp")):
        converter = OpenCC(conversion)
        sets[f"thucnews_traditional_{name}"] = [
            row | {"text": converter.convert(row["text"])} for row in sets["thucnews"]
        ]
    return sets


def real_pages(data: Path) -> list[Row]:
    pages = [
        (page["id"], text, detect_language(text)) for page in read(data / "pages") if (text := page.get("gold_text"))
    ]
    return [
        {"set": f"pages_{language}", "lang": language, "text": text, "topic": TOPIC_OF.get(page, "")}
        for page, text, language in pages
        if language in ("en", "zh")
    ]


def baselines(training: list[Row], asked: list[list[str]]) -> dict[str, list[str]]:
    known, labels = tokens(training), [row["topic"] for row in training]
    lines = [f"__label__{label} {' '.join(words)}\n" for label, words in zip(labels, known, strict=True)]
    random.Random(0).shuffle(lines)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        plain = fasttext.train_supervised(file.name, dim=32, epoch=10, lr=0.5, minCount=2, thread=1, verbose=0)
    answers = [plain.predict(" ".join(words))[0][0].removeprefix("__label__") for words in asked]
    return baseline_answers(known, labels, asked) | {"fastText's own training": answers}


def report_model(model: TopicModel, name: str, rows: list[Row]) -> None:
    """As in a crawl: the language is detected, and no topic is a wrong answer."""
    answers = []
    for row in rows:
        language = detect_language(row["text"])
        answers.append(model.classify(segmenter.tokens(row["text"], language), language) or ("", np.nan))
    right = np.array([topic == row["topic"] for (topic, _), row in zip(answers, rows, strict=True)])
    scores = np.array([score for _, score in answers])
    print(f"{name}: {right.mean():.1%} of {len(rows):,} texts; {np.isnan(scores).sum()} got no topic")
    for low, high in BANDS:
        if (band := (scores >= low) & (scores < high)).any():
            print(f"  scored about {scores[band].mean():.2f}: {right[band].mean():.0%} of {band.sum():,} right")


def report_speed(model: TopicModel, pages: list[Row]) -> None:
    for language in ("en", "zh"):
        rows = [page for page in pages if page["lang"] == language]
        lengths = map(len, tokens(rows))
        texts = [row["text"][: len(row["text"]) * 1000 // n] for row, n in zip(rows, lengths, strict=True) if n >= 1000]
        clock = [time.process_time()]
        languages = [detect_language(text) for text in texts]
        clock.append(time.process_time())
        words = list(map(segmenter.tokens, texts, languages, strict=True))
        clock.append(time.process_time())
        list(map(model.classify, words, languages, strict=True))
        clock.append(time.process_time())
        cost = (np.diff(clock) / len(texts) * 1000).round(2)
        print(f"{language}, ms of CPU per 1,000 words for language, tokens and topic: {cost} ({len(texts)} pages)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", help="pages_en and pages_zh are the ones to tune on")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--no-baselines", action="store_true")
    arguments = parser.parse_args()
    model, pages = TopicModel(arguments.model), real_pages(arguments.data)
    sets = {name: rows for name, rows in test_sets(arguments.data, pages).items() if name in (arguments.sets or [name])}
    print(model.version)
    for name, rows in sets.items():
        report_model(model, name, rows)
    report_speed(model, pages)
    if not arguments.no_baselines:
        asked = [row for name, rows in sets.items() if "traditional" not in name for row in rows]
        names, truth = (np.array([row[column] for row in asked]) for column in ("set", "topic"))
        for baseline, answers in baselines(read(arguments.data / "topics/train"), tokens(asked)).items():
            right = np.array(answers) == truth
            print(f"{baseline}:", ", ".join(f"{name} {right[names == name].mean():.1%}" for name in np.unique(names)))


if __name__ == "__main__":
    main()
