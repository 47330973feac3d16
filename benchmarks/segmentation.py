"""Measures language detection, and the tokens' agreement with jieba's.

python benchmarks/segmentation.py DATA [--manual FOLDER]...

DATA holds `languages.jsonl.xz` and `topics/train/`. FOLDER is a Chinese HTML manual, such as debian-reference-zh-cn.
"""

import argparse
import json
import logging
import lzma
import time
from collections import Counter, defaultdict
from pathlib import Path

import jieba
from selectolax.lexbor import LexborHTMLParser

from stream.language import detect_language
from stream.segment import Segmenter


def read(path: Path) -> list[dict[str, str]]:
    with lzma.open(path) as lines:
        return [json.loads(line) for line in lines]


def languages(rows: list[dict[str, str]]) -> None:
    sentences = defaultdict(list)
    for row in rows:
        sentences[row["lang"]].append(row["text"])
    for size in (1, 5):
        answers = [
            (language, detect_language(" ".join(texts[start : start + size])))
            for language, texts in sentences.items()
            for start in range(0, len(texts) - size + 1, size)
        ]
        wrong = Counter(pair for pair in answers if pair[0] != pair[1])
        right = 1 - wrong.total() / len(answers)
        print(f"language, {size} sentence(s): {right:.2%} of {len(answers):,}; most missed: {wrong.most_common(3)}")


def agreement(name: str, texts: list[str]) -> None:
    """jieba's words are its pieces with a letter or digit, in lower case. They are matched text by text."""
    segmenter = Segmenter()
    segmenter.tokens("载入词典", "zh")
    start = time.process_time()
    ours = [segmenter.tokens(text, "zh") for text in texts]
    middle = time.process_time()
    theirs = [[word.lower() for word in jieba.cut(text) if any(map(str.isalnum, word))] for text in texts]
    speed = (time.process_time() - middle) / (middle - start)
    shared = sum((Counter(a) & Counter(b)).total() for a, b in zip(ours, theirs, strict=True))
    print(
        f"{name}: {shared / sum(map(len, theirs)):.2%} of jieba's {sum(map(len, theirs)):,} words, "
        f"{shared / sum(map(len, ours)):.2%} of ours, at {speed:.1f} times its speed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--manual", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    languages(read(arguments.data / "languages.jsonl.xz"))
    for path in sorted((arguments.data / "topics/train").glob("*.jsonl.xz")):
        if texts := [row["text"] for row in read(path) if row["lang"] == "zh"]:
            agreement(path.name.split(".")[0], texts)
    for folder in arguments.manual:
        pages = [LexborHTMLParser(page.read_text()).text() for page in sorted(folder.glob("*.html"))]
        agreement(str(folder), pages)
        print("  languages of its pages:", dict(Counter(map(detect_language, pages))))


if __name__ == "__main__":
    main()
