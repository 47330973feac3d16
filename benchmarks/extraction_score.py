"""Reading the labelled pages, and scoring extracted text against them.

Pages with gold text follow the Zyte benchmark: precision and recall of 4-token shingles are averaged over pages,
and F1 is their harmonic mean. A CJK character is a token. Pages with snippets count, over the whole set, how many
wanted and unwanted snippets appear.
"""

import json
import lzma
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

Page = dict[str, Any]

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
tokens = re.compile(f"[{_CJK}]|[^\\W{_CJK}]+").findall
SHINGLE = 4


class Overlap(NamedTuple):
    shared: int
    found: int
    wanted: int
    pooled: bool


def read_pages(data: Path) -> list[Page]:
    """Every page in data/pages, or in data itself."""
    shards = sorted(data.glob("pages/*.jsonl.xz")) or sorted(data.glob("*.jsonl.xz"))
    if not shards:
        raise SystemExit(f"no *.jsonl.xz files in {data} or {data / 'pages'}")
    return [json.loads(line) for shard in shards for line in lzma.decompress(shard.read_bytes()).splitlines()]


def shingles(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[offset:] for offset in range(min(SHINGLE, len(words)))), strict=False))


def overlap(page: Page, text: str) -> Overlap:
    if "gold_text" in page:
        wanted, found = (Counter(shingles(tokens(side))) for side in (page["gold_text"], text))
        return Overlap((wanted & found).total(), found.total(), wanted.total(), pooled=False)
    line = " ".join(text.split())
    good, bad = (sum(" ".join(snippet.split()) in line for snippet in page[key]) for key in ("with", "without"))
    return Overlap(good, good + bad, len(page["with"]), pooled=True)


def f1(overlaps: Iterable[Overlap]) -> float:
    pages = list(overlaps)
    if pages[0].pooled:
        return 2 * sum(page.shared for page in pages) / sum(page.found + page.wanted for page in pages)
    precision = fmean([page.shared / page.found for page in pages if page.found] or [0])
    recall = fmean([page.shared / page.wanted for page in pages if page.wanted] or [0])
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def table(pages: list[Page], overlaps: list[Overlap]) -> dict[str, float]:
    """F1 by set, the mean of those, then F1 on Chinese pages and by kind of page."""
    pairs = list(zip(pages, overlaps, strict=True))
    scores = {name: f1(o for p, o in pairs if p["set"] == name) for name in sorted({p["set"] for p in pages})}
    scores["macro"] = fmean(scores.values())
    for key in ("lang", "page_type"):
        for value in sorted({p[key] for p in pages if p.get(key)}):
            scores[value] = f1(o for p, o in pairs if p.get(key) == value)
    return scores
