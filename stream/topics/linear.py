"""Fits the linear model that a fastText file holds.

Averaged word vectors times an output matrix are a linear model over word counts. Fitting that model directly, as a
regularised logistic regression over TF-IDF, is more accurate than fastText's own descent, most of all on few texts,
and has no learning rate to tune.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special  # type: ignore[import-untyped, unused-ignore]

from stream.topics.model import BLANKS, log_odds

Floats = NDArray[np.float32]
Labels = NDArray[np.intp]
# A SciPy sparse matrix or a NumPy array, with one row per text.
Matrix = Any


def count_words(lines: Iterable[str], words: Sequence[str]) -> Matrix:
    """How often each of `words` is in each line."""
    column_of = {word: column for column, word in enumerate(words)}
    columns: list[int] = []
    ends = [0]
    for line in lines:
        columns += [column_of[word] for word in line.split() if word in column_of]
        ends.append(len(columns))
    counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(ends) - 1, len(words)))
    counts.sum_duplicates()
    return counts


def inverse_frequency(counts: Matrix) -> Floats:
    """Each word's IDF."""
    texts_with_word = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(1 + np.log((counts.shape[0] + 1) / (texts_with_word + 1)), np.float32)


def unit_rows(matrix: Matrix) -> Matrix:
    """The matrix with every row scaled to length one."""
    return sparse.diags_array(1 / np.sqrt((matrix * matrix).sum(axis=1) + np.float32(1e-9))) @ matrix


def regress(
    inputs: Matrix, targets: Floats, penalty: float, importance: Floats | None = None, offsets: Floats | float = 0.0
) -> Floats:
    """Softmax regression on each row's topic probabilities, `targets`. `offsets` are added to the scores."""
    share = np.ones(len(targets), np.float32) if importance is None else importance
    # Steps are scaled by each word's curvature, or common words would hold up the rare ones.
    scale = (1 / np.sqrt(0.05 * ((inputs * inputs).T @ share) + penalty)).astype(np.float32)[:, None]

    def weights_of(flat: NDArray[np.float64]) -> Floats:
        return np.asarray(flat.astype(np.float32).reshape(len(scale), -1) * scale)

    def loss(flat: NDArray[np.float64]) -> tuple[float, Floats]:
        weights = weights_of(flat)
        logs = special.log_softmax(inputs @ weights + offsets, axis=1)
        misfit = -(share * (logs * targets).sum(axis=1)).sum(dtype=float)
        slope = inputs.T @ ((np.exp(logs) - targets) * share[:, None]) + penalty * weights
        return misfit + penalty / 2 * np.square(weights).sum(dtype=float), (slope * scale).ravel()

    start = np.zeros(len(scale) * targets.shape[1])
    options = {"maxiter": 40, "maxcor": 4, "ftol": 1e-4}
    return weights_of(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)


def average_scores(counts: Matrix, weights: Floats) -> Floats:
    """The scores that fastText computes for these texts."""
    return np.asarray(counts @ weights / (counts.sum(axis=1)[:, None] + BLANKS), np.float32)


def calibrate(scores: Floats, labels: Labels) -> tuple[float, float, float]:
    """From held-out scores: the factor for the weights, and the card's slope and offset."""
    rows = np.arange(len(labels))
    spread = float(scores.std(axis=1).mean()) or 1.0
    # Smoothed labels keep a handful of texts that are all right from promising certainty.
    doubt = 1 / (len(labels) + 2)

    def surprise(factor: float) -> float:
        logs = special.log_softmax(scores * (factor / spread), axis=1)
        return float(-(1 - doubt) * logs[rows, labels].mean() - doubt * logs.mean())

    factor = float(optimize.minimize_scalar(surprise, bounds=(0.2, 6), method="bounded").x) / spread
    odds = np.array([log_odds(top) for top in special.softmax(scores * factor, axis=1).max(axis=1)])
    right = scores.argmax(axis=1) == labels

    def line_surprise(line: NDArray[np.float64]) -> float:
        fitted = line[0] * odds + line[1]
        return float((np.logaddexp(0, fitted) - right * fitted).sum() + (line[0] - 1) ** 2 + line[1] ** 2)

    slope, offset = optimize.minimize(line_surprise, [1.0, 0.0], bounds=[(0.05, 3), (-5, 5)]).x
    return factor, float(slope), float(offset)
