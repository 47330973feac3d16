"""Fit the lexicons: logistic regressions over the hashed n-grams of names and of text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from stream.extract.features import Features
from stream.extract.grams import BITS, Grams
from stream.extract.model import Lexicons
from stream.extract.outline import Floats, Indices

_FEWEST_SITES = 4  # a rarer n-gram would only memorise a site
_NAME_PENALTY, _WORD_PENALTY, _KIND_PENALTY = 0.5, 0.3, 0.02


@dataclass
class Example:
    """A page, with a weighted sample of its blocks."""

    site: str
    kind: str | None
    features: Features
    sample: Indices
    labels: Floats
    weights: Floats

    def __post_init__(self) -> None:
        """The sparse matrices through which each lexicon reaches the sampled blocks."""
        page = self.features.page
        around = (page.first <= self.sample[:, None]) & (self.sample[:, None] < page.last)
        used = around.any(0)
        self.around = sparse.csr_array(around[:, used], dtype=np.float32)
        names = _counts(self.features.names)
        self.names, self.own = names[used], names[page.box[self.sample]]
        self.words = _counts(self.features.words)[self.sample]
        vocabulary = self.features.vocabulary()
        self.vocabulary = _counts(Grams(vocabulary, np.array([0]), np.array([len(vocabulary)])))


def _counts(grams: Grams) -> Any:
    """The matrix that Grams.score multiplies its weights by."""
    values = np.repeat(grams.counts**-0.5, grams.counts).astype(np.float32)
    edges = np.append(grams.starts, len(values)).astype(np.int32)
    return sparse.csr_array((values, grams.hashes.astype(np.int32), edges), shape=(len(grams.starts), 1 << BITS))


def _common(examples: list[Example], part: str) -> Floats:
    sites: dict[str, Any] = {}
    for example in examples:
        sites.setdefault(example.site, np.zeros(1 << BITS, bool))[getattr(example, part).indices] = True
    return (sum(sites.values(), np.zeros(1 << BITS, np.int32)) >= _FEWEST_SITES).astype(np.float32)


def _logistic(
    targets: tuple[Floats, Floats],
    forward: Callable[[Any], Any],
    backward: Callable[[Any], Any],
    allowed: Any,
    penalty: float,
) -> Floats:
    labels, weights = targets
    free = np.flatnonzero(allowed)
    full = np.zeros(len(allowed), np.float32)

    def loss(values: Any) -> tuple[float, Any]:
        full[free] = values
        scores = forward(full)
        total = weights.astype(float) @ (np.logaddexp(0, scores) - labels * scores) + penalty / 2 * values @ values
        return total, backward(weights * (special.expit(scores) - labels))[free] + penalty * values

    full[free] = optimize.minimize(loss, np.zeros(len(free)), jac=True, method="L-BFGS-B", options={"maxiter": 30}).x
    return full.astype(np.float16).astype(np.float32)  # as the model file stores them


def targets(examples: list[Example]) -> tuple[Floats, Floats]:
    """The labels and weights of all sampled blocks."""
    return np.concatenate([e.labels for e in examples]), np.concatenate([e.weights for e in examples])


def _fit_names(examples: list[Example], with_own: bool) -> tuple[Floats, Floats]:
    names, own = (sparse.vstack([getattr(example, part) for example in examples]) for part in ("names", "own"))
    around = sparse.block_diag([example.around for example in examples], "csr")
    size = 1 << BITS
    weights = _logistic(
        targets(examples),
        lambda w: around @ (names @ w[:size]) + own @ w[size:],
        lambda errors: np.concatenate([names.T @ (around.T @ errors), own.T @ errors]),
        np.concatenate([_common(examples, "names"), _common(examples, "own") * with_own]),
        _NAME_PENALTY,
    )
    return weights[:size], weights[size:]


def _fit_kind(known: list[Example], *kinds: str) -> Floats:
    pages = sparse.vstack([example.vocabulary for example in known])
    labels = np.array([example.kind in kinds for example in known], np.float32)
    return _logistic(
        (labels, np.ones_like(labels)), pages.dot, pages.T.dot, _common(known, "vocabulary"), _KIND_PENALTY
    )


def fit_lexicons(examples: list[Example]) -> Lexicons:
    words = sparse.vstack([example.words for example in examples])
    typed = [example for example in examples if example.kind]
    return Lexicons(
        *_fit_names([example for example in examples if example.kind != "forum"], with_own=True),
        wording=_logistic(targets(examples), words.dot, words.T.dot, _common(examples, "words"), _WORD_PENALTY),
        posts=_fit_names([example for example in examples if example.kind == "forum"], with_own=False)[0],
        forum=_fit_kind(typed, "forum"),
        article=_fit_kind(typed, "article"),
        # Pages of no stated kind count as neither: they are nearly all prose, in other languages than English.
        product=_fit_kind(examples, "product"),
        listing=_fit_kind(examples, "listing", "collection"),
    )
