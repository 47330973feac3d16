"""Precision and recall of the three duplicate methods, on real pages.

python -m benchmarks.duplicates DATA [MANUAL...]
"""

import argparse
import random
import sqlite3
from collections.abc import Callable, Iterable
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

METHODS = get_args(Method)
SCRIPTS = {"zh": "Chinese", "other": "not Chinese"}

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
    sets: dict[str, list[Pair]] = {}
    for size, originals in {"whole page": pages, "short page": [cases.opening(page, rng) for page in pages]}.items():
        for page in originals:
            name = f"another name, {SCRIPTS[cases.script_of(page.text)]}"
            for label, change in (("other figures", cases.with_other_figures), (name, cases.with_other_name)):
                if (twin := change(page, rng)) and twin.text != page.text:
                    sets.setdefault(f"{size}, {label}", []).append((page, twin))
    return dict(sorted(sets.items()))


def corrections(articles: list[cases.Article], rng: random.Random) -> dict[str, list[Pair]]:
    """The copies that look most like twins."""
    return {
        f"1 to 3 words replaced, {label}": [
            (a.gold, cases.corrected(a.gold, rng)) for a in articles if a.script == script
        ]
        for script, label in SCRIPTS.items()
    }


def credited_twins(sets: dict[str, list[Pair]], rng: random.Random) -> dict[str, list[Pair]]:
    """The twins that look most like copies."""
    return {
        f"{label}, credits added": [(page, cases.credited(twin, rng)) for page, twin in pairs]
        for label, pairs in sets.items()
        if label.startswith("whole page")
    }


def neighbours(articles: list[cases.Article], rng: random.Random) -> dict[str, list[Pair]]:
    """Two articles on one site that gives all its pages the same title."""
    pairs = []
    for host in articles:
        if host.template:
            one, other = rng.sample([article.gold for article in articles if article.script == host.script], 2)
            pairs.append(
                (cases.reprinted(one, host.template), cases.reprinted(other._replace(title=one.title), host.template))
            )
    return {"another article, same template and title": pairs}


def distinct(pages: Iterable[Document]) -> list[Document]:
    return list({page.text: page for page in pages}.values())


def copies_found(method: Method, pairs: list[Pair]) -> int:
    """All the originals and then all the copies go through one index. A copy must point to where its original is."""
    kept_for = {id(page): kept for page, kept, _ in merges(method, [pair[side] for side in (0, 1) for pair in pairs])}
    return sum(kept_for.get(id(copy)) is kept_for.get(id(original), original) for original, copy in pairs)


def twins_merged(method: Method, pairs: list[Pair]) -> int:
    return sum(len(merges(method, list(pair))) for pair in pairs)


def pages_merged(method: Method, pages: list[Document]) -> int:
    return len(merges(method, pages))


def report[Case](
    title: str, sets: dict[str, list[Case]], count: Callable[[Method, list[Case]], int], total: bool
) -> None:
    rows = {label: [len(items), *(count(method, items) for method in METHODS)] for label, items in sets.items()}
    if total:
        rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print(f"\n| {title} | Cases | {' | '.join(METHODS)} |\n|---|--:|{'--:|' * len(METHODS)}")
    for label, (size, *counts) in rows.items():
        print(f"| {label} | {size:,} | {' | '.join(f'{n / max(size, 1):.2%}' for n in counts)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of labelled pages, as for the extraction benchmark")
    parser.add_argument("manuals", type=Path, nargs="*", help="folders of HTML files that are all distinct")
    parser.add_argument("--tuning", action="store_true", help="make cases from the sites that thresholds are chosen on")
    parser.add_argument("--seed", type=int, default=0, help="another seed makes other cases from the same pages")
    parser.add_argument("--show", action="store_true", help="list the real pages that MinHash merged")
    arguments = parser.parse_args()

    rng = random.Random(arguments.seed)
    rows = read_pages(arguments.data)
    pages = [cases.extracted(row.get("url") or row["id"], row["html"]) for row in rows]
    chosen = [n for n, row in enumerate(rows) if cases.held_out(row["site"]) != arguments.tuning]
    articles = list(cases.articles([rows[n] for n in chosen], [pages[n] for n in chosen]))
    real = {"web pages": distinct(pages)} | {
        "/".join(folder.parts[-3:]): distinct(cases.manual(folder)) for folder in arguments.manuals
    }
    same = copies(articles, rng)
    hard = twins(distinct(pages[n] for n in chosen), rng) | neighbours(articles, rng)
    report("Copies found", same | corrections(articles, rng), copies_found, total=False)
    report("Twins merged", hard | credited_twins(hard, rng), twins_merged, total=False)
    report("Real pages merged", real, pages_merged, total=True)
    for run in real.values() if arguments.show else ():
        for page, original, similarity in merges("minhash", run):
            print(f"{similarity:.2f} {page.name} ({page.title}) = {original.name} ({original.title})")


if __name__ == "__main__":
    main()
