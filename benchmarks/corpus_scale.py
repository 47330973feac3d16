"""Measures the CPU time and peak memory of every corpus command on 100,000 pages.

python benchmarks/corpus_scale.py DATA FOLDER [--pages N] [--only WORD...]

FOLDER gets the corpus, which is kept for the next run. Each page joins real texts of one topic and language, and has
three words of its own, so that the vocabulary grows as a crawl's does.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from multiprocessing import Process
from pathlib import Path

COMMANDS = [
    "search . first search builds the index",
    "search . electric car battery",
    "search . what is the best way to learn a new language",
    "search . the",
    "search . 新能源汽车的电池",
    "similar . https://host0.example/0",
    "quality .",
    "report .",
    "keywords . --by page --json",
    "keywords . --by host",
    "keywords . --by topic",
    "features .",
    "topics .",
    "topics . --name 1,2,3=a --name 4,5,6=b",
    "vectors .",
    "vectors . --near car",
    "topics . --method lda",
    "vectors . --method doc2vec",
    "vectors . --method fasttext",
    "vectors . --near car --method fasttext",
    "vectors . --method skipgram",
]


def build(data: Path, folder: Path, count: int) -> None:
    from corpus_data import labelled, page, segmenter, write

    pools, chance, total = defaultdict(list), random.Random(0), 0
    for name in ("reddit", "newsgroups", "zh_paragraphs", "thucnews", "csl"):
        for row in labelled(data, name):
            tokens = list(map(sys.intern, segmenter.tokens(row["text"], row["lang"])))
            pools[row["lang"], row["topic"]].append((row["text"], tokens))
    kinds = sorted(pools)

    def make(number: int) -> dict:
        nonlocal total
        language, topic = kind = chance.choice(kinds)
        tokens = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(3)]
        texts, size = [" ".join(tokens)], chance.lognormvariate(6, 0.8)
        while len(tokens) < size:
            text, words = chance.choice(pools[kind])
            texts.append(text)
            tokens += words
        total += len(tokens)
        host = f"host{int(20_000 ** chance.random()) if number else 0}.example"
        return page(
            number, "\n".join(texts), tokens=tokens, language=language, topic=topic, host=host, title=texts[1][:60]
        )

    for start in range(0, count, 5000):
        write(folder, map(make, range(start, min(count, start + 5000))), f"part-{start:07}")
    print(f"{count:,} pages, {total:,} tokens", flush=True)


def measure(folder: Path, command: str) -> None:
    started = time.monotonic()
    arguments = [sys.executable, "-m", "crawlstream", "corpus", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - started
    print(
        f"{cpu:7.2f} s CPU {wall:7.2f} s {usage.ru_maxrss / 1024:6.0f} MB  {command}{' FAILED' * bool(status)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--only", nargs="*", help="run the commands that contain one of these")
    options = parser.parse_args()
    if not (options.folder / "pages").exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        builder = Process(target=build, args=(options.data, options.folder, options.pages))
        builder.start()
        builder.join()
    for command in COMMANDS:
        if options.only is None or any(word in command for word in options.only):
            measure(options.folder, command)


if __name__ == "__main__":
    main()
