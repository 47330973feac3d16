"""Fit the networks, with AdamW and dropout. They are small enough that NumPy does it in seconds."""

import numpy as np
from scipy.special import expit

from stream.extract.model import Network
from stream.extract.outline import Floats

_BATCH = 256
_RATE = 0.004
# Blocks are many but pages are few, so the networks need strong regularisation.
_DECAY = 1.0
_INPUT_DROPOUT, _HIDDEN_DROPOUT = 0.15, 0.2


def _mask(random: np.random.Generator, width: int, rate: float) -> Floats:
    return (random.random((_BATCH, width), np.float32) > rate) / np.float32(1 - rate)


def _fit_member(rows: Floats, labels: Floats, weights: Floats, width: int, epochs: int, seed: int) -> list[Floats]:
    random = np.random.default_rng(seed)
    parameters = []
    for inputs, outputs in ((rows.shape[1], width), (width, width // 2), (width // 2, 1)):
        parameters += [random.standard_normal((inputs, outputs), np.float32) / inputs**0.5]
        parameters += [np.zeros((1, outputs), np.float32)]
    first, first_bias, second, second_bias, last, last_bias = parameters
    means, variances = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    order = np.concatenate([random.permutation(len(rows)) for _ in range(epochs)])
    batches = order[: len(order) - len(order) % _BATCH].reshape(-1, _BATCH)

    for step, batch in enumerate(batches, 1):
        seen = rows[batch] * _mask(random, rows.shape[1], _INPUT_DROPOUT)
        mask = _mask(random, width, _HIDDEN_DROPOUT)
        lower = np.maximum(seen @ first + first_bias, 0) * mask
        upper = np.maximum(lower @ second + second_bias, 0)
        error = (expit(upper @ last + last_bias) - labels[batch, None]) * weights[batch, None]
        upper_error = error * last.T * (upper > 0)
        lower_error = upper_error @ second.T * (lower > 0) * mask
        layers = (seen, lower_error), (lower, upper_error), (upper, error)
        gradients = [gradient for below, above in layers for gradient in (below.T @ above, above.sum(0))]
        rate = _RATE * min(step / 100, 1 - step / len(batches))
        for parameter, gradient, mean, variance in zip(parameters, gradients, means, variances, strict=True):
            mean += 0.1 * (gradient - mean)
            variance += 0.01 * (gradient**2 - variance)
            parameter -= rate * (mean / (np.sqrt(variance) + 1e-6) + _DECAY * parameter)
    # Decay leaves dead units with weights so small that multiplying by them is slow.
    return [parameter * (np.abs(parameter) > 1e-6) for parameter in parameters]


def fit_network(rows: Floats, labels: Floats, weights: Floats, *, width: int, epochs: int, members: int) -> Network:
    centre, spread = rows.mean(0), rows.std(0) + 0.05
    standard = np.ascontiguousarray((rows - centre) / spread)
    weights = (weights / weights.mean()).astype(np.float32)
    fitted = [_fit_member(standard, labels, weights, width, epochs, seed) for seed in range(members)]
    first, first_bias, *rest = map(np.array, zip(*fitted, strict=True))
    # Standardising is folded into the first layer.
    return Network(first / spread[:, None], first_bias - (centre / spread)[None] @ first, *rest)
