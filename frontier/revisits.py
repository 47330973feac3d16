"""How long to wait before visiting a page again.

A page is taken to change at random, at a rate that we do not know. Its belief gives each of a few rates a weight, and
every visit updates the weights by whether the page had changed. The next visit comes when waiting longer would cost
more freshness than a request is worth. That spends little on pages that never change, and also on those that change
faster than any crawl could follow (Cho and Garcia-Molina, 2003).

Rates and intervals are in units of the crawl's `revisit` setting.
"""

from math import exp, log

_RATES: list[float] = [2.0**power for power in range(-10, 5)]
_INTERVALS: list[float] = [2.0 ** (step / 2) for step in range(13)]
_PRICE = 0.1
"""The freshness that a request must buy. It makes the shortest interval about 1."""
_FADING = 0.97
"""Old evidence fades, so that a page that wakes up is noticed."""
_SCALE = 16.0

_GAINS = [[(1 - exp(-rate * wait) * (1 + rate * wait)) / rate for rate in _RATES] for wait in _INTERVALS]


def learn(belief: bytes, waited: float, changed: bool) -> bytes:
    """A belief has a byte for each rate: how far its log-likelihood is below the best. Empty means no evidence."""
    scores = [
        -_FADING * doubt / _SCALE + (log(max(1 - exp(-rate * waited), 1e-9)) if changed else -rate * waited)
        for rate, doubt in zip(_RATES, belief or bytes(len(_RATES)), strict=True)
    ]
    best = max(scores)
    return bytes(min(255, round((best - score) * _SCALE)) for score in scores)


def interval(belief: bytes, *, leads_to_new_pages: bool = False) -> float:
    """A seed, feed or sitemap is worth a visit for its links, however soon its own copy goes stale."""
    weights = [exp(-doubt / _SCALE) for doubt in belief or bytes(len(_RATES))]
    total = sum(weights)
    if leads_to_new_pages:
        rate = sum(weight * rate for weight, rate in zip(weights, _RATES, strict=True)) / total
        return min(max(0.5 / rate, 0.25), 4.0)
    for wait, gains in zip(_INTERVALS, _GAINS, strict=True):
        if sum(weight * gain for weight, gain in zip(weights, gains, strict=True)) >= _PRICE * total:
            return wait
    return _INTERVALS[-1]
