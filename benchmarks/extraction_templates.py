"""Does learning a site's template beat judging each page alone? python -m benchmarks.extraction_templates DATA

A learner sees a site's pages in turn, without labels. It remembers the blocks that recur, and the path to the box
that best matches the page model's choice. A path's record is how well it agreed with the model on recent pages.
The path decides while its record is good, and the model otherwise. The product does none of this.
"""

import argparse
import random
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from benchmarks.extraction import FOLDS, held_out_models
from benchmarks.extraction_manuals import MANUALS, read_manual
from benchmarks.extraction_score import Overlap, Page, f1, overlap, read_pages
from stream.extract.blocks import flatten_page
from stream.extract.declared import read_declared
from stream.extract.features import Features
from stream.extract.model import Model, shipped
from stream.extract.selection import Mask, choose
from training.extraction import fold

METHODS = ("page model", "+ repeats", "+ path", "+ both")
_MEMORY, _WARM_UP = 20, 3  # pages
_RECURS, _GOOD_RECORD = 0.6, 0.9
_MANUAL_PAGES = 200


def _paths(features: Features) -> list[int]:
    page = features.page
    paths = [0]
    for box in range(1, len(page.tags)):
        paths.append(hash((paths[page.parent[box]], page.tags[box], re.sub(r"\d+", "", page.classes[box]))))
    return paths


@dataclass
class Learner:
    texts: deque[set[str]] = field(default_factory=lambda: deque(maxlen=_MEMORY))
    records: deque[dict[int, float]] = field(default_factory=lambda: deque(maxlen=_MEMORY))

    def decide(self, features: Features, keep: Mask) -> list[Mask]:
        """What each of METHODS keeps, from earlier pages only. Then this page is learnt."""
        page = features.page
        kept, size = page.within(np.array([keep * features.size, features.size]))
        agreement = 2 * kept / (size + kept[0])
        boxes = {path: box for box, path in sorted(enumerate(_paths(features)), key=lambda pair: size[pair[0]])}
        by_path, fresh = keep, np.ones_like(keep)
        if len(self.texts) >= _WARM_UP:
            seen = Counter(text for texts in self.texts for text in texts)
            fresh = np.array([seen[text] < _RECURS * len(self.texts) for text in page.texts])
            record, path = max((fmean(past.get(path, 0) for past in self.records), path) for path in boxes)
            # A box that misses what the model found means that the template has changed.
            if record >= _GOOD_RECORD and kept[boxes[path]] > 0.5 * kept[0]:
                by_path = np.zeros_like(keep)
                by_path[page.first[boxes[path]] : page.last[boxes[path]]] = True
        self.texts.append(set(page.texts))
        self.records.append({path: float(agreement[box]) for path, box in boxes.items()})
        return [keep, keep & fresh, by_path, by_path & fresh]


def crawl(pages: list[Page], model: Model) -> Iterator[list[Overlap]]:
    """For each page of one site, every method's overlap with the reference."""
    learner = Learner()
    for page in pages:
        tree = LexborHTMLParser(page["html"])
        if not (layout := flatten_page(tree)).blocks:
            yield [overlap(page, "")] * len(METHODS)
            continue
        features = Features(layout, read_declared(tree, page.get("url") or ""))
        masks = learner.decide(features, choose(features, *model.judge(features)))
        yield [overlap(page, "\n".join(features.page.texts[i] for i in np.flatnonzero(mask))) for mask in masks]


def report(name: str, results: list[list[Overlap]]) -> None:
    print(f"{name:34}{len(results):6}" + "".join(f"{f1(column):12.3f}" for column in zip(*results, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds pages/*.jsonl.xz")
    parser.add_argument("--models", type=Path, help="a folder that keeps the folds' models between runs")
    parser.add_argument("--manuals", type=Path, default=Path("/usr/share/doc"))
    arguments = parser.parse_args()
    pages = read_pages(arguments.data)
    models = held_out_models(pages, arguments.models)
    sites: dict[str, list[Page]] = {}
    for page in pages:
        if "gold_text" in page:
            sites.setdefault(page["site"], []).append(page)

    print(f"{'F1, after the warm-up':34}{'pages':>6}" + "".join(f"{method:>12}" for method in METHODS))
    runs = [list(crawl(own, models[fold(site, FOLDS)])) for site, own in sites.items() if len(own) > _WARM_UP]
    report(f"{len(runs)} labelled sites", [result for run in runs for result in run[_WARM_UP:]])
    previous: list[Page] = []
    after_change = []
    for manual in MANUALS:
        own = [
            {"url": url, "html": html, "gold_text": text} for url, html, text in read_manual(arguments.manuals, manual)
        ]
        if own:
            own = random.Random(0).sample(own, min(len(own), _MANUAL_PAGES))
            report(manual.folder, list(crawl(own, shipped()))[_WARM_UP:])
            # One manual straight after another is a site that changed its template.
            after_change += list(crawl(previous + own[:_MEMORY], shipped()))[len(previous) :] if previous else []
            previous = own[-_MEMORY:]
    if after_change:
        report("just after a change of template", after_change)


if __name__ == "__main__":
    main()
