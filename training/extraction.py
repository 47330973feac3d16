"""Rebuild the shipped extraction model: python -m training.extraction DATA"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh64_intdigest

from benchmarks.extraction_score import Page, read_pages
from stream.extract.blocks import flatten_page
from stream.extract.declared import read_declared
from stream.extract.features import Features
from stream.extract.model import SHIPPED, Model
from training.extraction_labels import label
from training.extraction_lexicons import Example, fit_lexicons, targets
from training.extraction_networks import fit_network

# The only sets whose terms allow training. The small ones count for more, or one set's conventions would prevail.
SETS = {"wcxb": 1, "zyte": 2, "trafilatura": 2, "magic-article": 2, "magic-forum": 2.5, "cwced-zh": 3}
_ALWAYS_SAMPLED = 0.02  # lighter blocks are sampled in proportion to their weight
_LEXICON_FOLDS = 5


def fold(site: str, folds: int, salt: str = "") -> int:
    return xxh64_intdigest((salt + site).encode()) % folds


def examples_of(pages: list[Page]) -> list[Example]:
    pages = [page for page in pages if page["set"] in SETS]
    pages_of_site = Counter(page["site"] for page in pages)
    random = np.random.default_rng(0)
    examples = []
    for page in pages:
        tree = LexborHTMLParser(page["html"])
        if not (layout := flatten_page(tree)).blocks:
            continue
        features = Features(layout, read_declared(tree, page.get("url") or ""))
        labels, weights = label(page, features.page.texts)
        weights *= SETS[page["set"]] / pages_of_site[page["site"]] ** 0.5
        sample = np.flatnonzero(random.random(len(weights)) * _ALWAYS_SAMPLED < weights)
        if len(sample):
            weights = np.maximum(weights[sample], _ALWAYS_SAMPLED)
            examples.append(Example(page["site"], page.get("page_type"), features, sample, labels[sample], weights))
    return examples


def fit(examples: list[Example]) -> Model:
    # The networks must learn how far to trust a lexicon on a site that it has not seen.
    folds = [fold(example.site, _LEXICON_FOLDS, "lexicon") for example in examples]
    unseen = [
        fit_lexicons([example for example, own in zip(examples, folds, strict=True) if own != held])
        for held in range(_LEXICON_FOLDS)
    ]
    rows = np.vstack([unseen[own].rows(e.features)[e.sample] for e, own in zip(examples, folds, strict=True)])
    labels, weights = targets(examples)
    sizes = [len(example.sample) for example in examples]
    kinds = np.repeat([example.kind or "" for example in examples], sizes)
    forum = kinds == "forum"
    by_page = weights / np.repeat([example.weights.sum() for example in examples], sizes)
    # Outside articles the content is scattered, and an unsure model would otherwise keep too little of it.
    weights = weights * (1 + 0.5 * labels * ~np.isin(kinds, ("article", "")))
    # Names and prices most of all, which are short and look like clutter.
    weights *= 1 + labels * np.isin(kinds, ("product", "listing", "collection"))
    gate_weights = by_page * (kinds != "") * np.where(forum, 3, 1)
    return Model(
        fit_lexicons(examples),
        gate=fit_network(rows, forum.astype(np.float32), gate_weights, width=16, epochs=2, members=1),
        forums=fit_network(rows, labels, weights * np.where(forum, 1, 0.03), width=64, epochs=8, members=2),
        others=fit_network(rows, labels, weights * np.where(forum, 0.1, 1), width=64, epochs=8, members=2),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds pages/*.jsonl.xz")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="where to write the .npz file")
    arguments = parser.parse_args()
    examples = examples_of(read_pages(arguments.data))
    fit(examples).save(arguments.out)
    print(f"{arguments.out}: trained on {len(examples)} pages of {len({e.site for e in examples})} sites")


if __name__ == "__main__":
    main()
