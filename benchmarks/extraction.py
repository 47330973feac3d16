"""Extraction beside trafilatura, cross-validated by site: python -m benchmarks.extraction DATA

Every page is extracted by a model that saw no page of its site. Both tools start from the same UTF-8 bytes and
read metadata too, turn about on each page, so that a busy machine slows them alike.
"""

import argparse
import gc
import re
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import trafilatura

from benchmarks.extraction_score import Page, overlap, read_pages, table
from stream.decode import decode, parse
from stream.errors import Drop
from stream.extract import extract
from stream.extract.model import Model
from training.extraction import examples_of, fit, fold

FOLDS = 5


class Result(NamedTuple):
    text: str
    title: str | None
    author: str | None
    date: str | None


def held_out_models(pages: list[Page], cache: Path | None) -> list[Model]:
    """For each fold, a model trained on the other folds."""
    paths = [cache / f"fold-{held}.npz" for held in range(FOLDS)] if cache else []
    if paths and all(path.exists() for path in paths):
        return [Model.load(path) for path in paths]
    examples = examples_of(pages)
    models = [fit([example for example in examples if fold(example.site, FOLDS) != held]) for held in range(FOLDS)]
    for model, path in zip(models, paths, strict=False):
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
    return models


def ours(body: bytes, url: str, model: Model) -> Result:
    try:
        found = extract(parse(decode(body, "text/html; charset=utf-8", url)[1]), url, model)
    except Drop:  # a page that the parser's limits refuse counts against us
        return Result("", None, None, None)
    return Result(found.text, found.title, found.author, found.published)


def peer(body: bytes, url: str, comments: bool) -> Result:
    found: Any = trafilatura.bare_extraction(body, url=url or None, with_metadata=True, include_comments=comments)
    if found is None:
        return Result("", None, None, None)
    return Result(f"{found.text or ''}\n{found.comments or ''}", found.title, found.author, found.date)


def _words(value: object) -> list[str]:
    text = " ".join(value) if isinstance(value, list) else str(value or "")
    return [word for word in re.findall(r"\w+", text.casefold()) if word not in ("and", "und")]


def _day(value: object) -> date | None:
    match = re.match(r"(\d{4})-(\d\d?)-(\d\d?)", str(value))
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def metadata_scores(pages: list[Page], results: list[Result]) -> dict[str, float]:
    """The share of labelled values that are matched in full, apart from case and punctuation."""
    fields: dict[str, Callable[[object], object]] = {"title": _words, "author": _words, "date": _day}
    hits: dict[str, list[bool]] = {}
    for field, normal in fields.items():
        for page, result in zip(pages, results, strict=True):
            found = getattr(result, field)
            if wanted := normal(page.get(f"gold_{field}")):
                hits.setdefault(f"{field}, {page['set']}", []).append(normal(found) == wanted)
            elif page["set"] == "wcxb":  # the one set where no label means that there is none
                hits.setdefault(f"no {field}, wcxb", []).append(not found)
    return {f"{name} ({len(values)})": sum(values) / len(values) for name, values in sorted(hits.items())}


def _report(heading: str, columns: dict[str, dict[str, float]]) -> None:
    print(f"\n{heading:28}" + "".join(f"{name:>13}" for name in columns))
    for row in next(iter(columns.values())):
        print(f"{row:28}" + "".join(f"{column[row]:13.3f}" for column in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds pages/*.jsonl.xz")
    parser.add_argument("--models", type=Path, help="a folder that keeps the folds' models between runs")
    parser.add_argument("--comments", action="store_true", help="let trafilatura keep comments")
    arguments = parser.parse_args()
    pages = read_pages(arguments.data)
    models = held_out_models(pages, arguments.models)

    gc.freeze()  # or whichever tool triggers a full collection pays for walking the data set
    results: dict[str, list[Result]] = {"crawlstream": [], "trafilatura": []}
    seconds = dict.fromkeys(results, 0.0)
    for page in pages:
        body, url = page["html"].encode(errors="replace"), page.get("url") or ""
        start = time.process_time()
        results["crawlstream"].append(ours(body, url, models[fold(page["site"], FOLDS)]))
        middle = time.process_time()
        results["trafilatura"].append(peer(body, url, arguments.comments))
        seconds["crawlstream"] += middle - start
        seconds["trafilatura"] += time.process_time() - middle

    texts = {name: [result.text for result in found] for name, found in results.items()}
    _report("F1", {name: table(pages, list(map(overlap, pages, found, strict=True))) for name, found in texts.items()})
    _report("metadata (pages)", {name: metadata_scores(pages, found) for name, found in results.items()})
    _report("speed", {name: {"ms of CPU a page": 1000 * spent / len(pages)} for name, spent in seconds.items()})
    print(f"{len(pages)} pages, {seconds['trafilatura'] / seconds['crawlstream']:.1f} times trafilatura's speed")


if __name__ == "__main__":
    main()
