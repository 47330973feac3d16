"""Precision and recall of the three duplicate methods, on real pages.

python -m benchmarks.duplicates DATA [MANUAL...]
"""

import argparse
import random
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from benchmarks import duplicates_cases as cases
from benchmarks.duplicates_cases import Document
from benchmarks.extraction_score import read_pages
from stream.duplicates.fingerprint import Fingerprinter
from stream.duplicates.index import DuplicateIndex
from stream.duplicates.records import Claim
from stream.duplicates.settings import DuplicateSettings, Method
from stream.duplicates.sqlite import SqliteIndexStore

Pair = tuple[Document, Document]
Merge = tuple[Document, Document, float | None]


def merges(method: Method, pages: list[Document]) -> list[Merge]:
    """Runs the pages through one new index. Returns each that it merged, its original and their similarity."""
    settings = DuplicateSettings(method)
    fingerprint = Fingerprinter(settings).fingerprint
    index = DuplicateIndex(SqliteIndexStore(sqlite3.connect(":memory:", isolation_level=None)), settings)
    claims = [Claim(f"{n:032x}", 0, n, fingerprint(p.title, p.text, p.tokens)) for n, p in enumerate(pages)]
    return [
        (page, pages[int(verdict.duplicate_of, 16)], verdict.similarity)
        for page, verdict in zip(pages, index.judge(claims), strict=True)
        if verdict.duplicate_of
    ]


def copies(articles: list[cases.Article], rng: random.Random) -> dict[str, list[Pair]]:
    texts, reprints = [], []
    for article in articles:
        copy = cases.edited(article, rng)
        hosts = [a.template for a in articles if a.template and a.script == article.script and a.site != article.site]
        texts.append((article.gold, copy))
        reprints.append((article.page, cases.reprinted(copy, rng.choice(hosts))))
    return {"edited, main text given": texts, "edited, in another template, extracted": reprints}


def twins(pages: list[Document], rng: random.Random) -> dict[str, list[Pair]]:
    sizes = {"whole page": pages, "short page": [cases.opening(page, rng) for page in pages]}
    changes = {"other figures": cases.with_other_figures, "another name": cases.with_other_name}
    return {
        f"{size}, {label}": [
            (page, twin) for page in originals if (twin := change(page, rng)) and twin.text != page.text
        ]
        for size, originals in sizes.items()
        for label, change in changes.items()
    }


def distinct(pages: Iterable[Document]) -> list[Document]:
    return list({page.text: page for page in pages}.values())


def report(title: str, sets: dict[str, list[list[Document]]], show: bool) -> dict[Method, int]:
    """Each set is a list of runs. In a run of two, one merge is the most there can be."""
    methods = get_args(Method)
    totals = dict.fromkeys(methods, 0)
    print(f"\n| {title} | Cases | {' | '.join(methods)} |\n|---|--:|{'--:|' * len(methods)}")
    for label, runs in sets.items():
        count = len(runs) if len(runs) > 1 else len(runs[0])
        found = {method: [merge for run in runs for merge in merges(method, run)] for method in methods}
        print(f"| {label} | {count:,} | {' | '.join(f'{len(found[m]) / count:.2%}' for m in methods)} |")
        for method in methods:
            totals[method] += len(found[method])
        for page, original, similarity in found["minhash"] if show else ():
            print(f"    {similarity:.2f} {page.name} = {original.name}")
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of labelled pages, as for the extraction benchmark")
    parser.add_argument("manuals", type=Path, nargs="*", help="folders of HTML files that are all distinct")
    parser.add_argument("--tuning", action="store_true", help="make cases from the sites that thresholds are chosen on")
    parser.add_argument("--show", action="store_true", help="list the real pages that MinHash merged")
    arguments = parser.parse_args()

    rng = random.Random(0)
    rows = read_pages(arguments.data)
    pages = [cases.extracted(row.get("url") or row["id"], row["html"]) for row in rows]
    chosen = [n for n, row in enumerate(rows) if cases.held_out(row["site"]) != arguments.tuning]
    articles = list(cases.articles([rows[n] for n in chosen], [pages[n] for n in chosen]))
    real = {"web pages": distinct(pages)} | {
        "/".join(folder.parts[-3:]): distinct(cases.manual(folder)) for folder in arguments.manuals
    }
    reprints, hard = copies(articles, rng), twins(distinct(pages[n] for n in chosen), rng)

    report("Copies found", {label: [list(pair) for pair in pairs] for label, pairs in reprints.items()}, False)
    report("Twins merged", {label: [list(pair) for pair in pairs] for label, pairs in hard.items()}, False)
    merged = report("Real pages merged", {label: [run] for label, run in real.items()}, arguments.show)
    count = sum(map(len, real.values()))
    print(f"| all | {count:,} | {' | '.join(f'{wrong / count:.2%}' for wrong in merged.values())} |")


if __name__ == "__main__":
    main()
