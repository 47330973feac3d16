"""Simulates a year of revisits, and compares the requests with those of a uniform schedule that is as fresh.

    python -m benchmarks.revisits

Pages change at random, each at its own rate. Freshness is the share of time for which the copy equals the page.
"""

import math
import random
from collections.abc import Callable
from statistics import fmean

from frontier import revisits

DAYS = 365
PAGES = 1000


def _between(chance: random.Random, shortest: float, longest: float) -> float:
    return math.exp(chance.uniform(math.log(shortest), math.log(longest)))


def _measured_web(chance: random.Random) -> float:
    """The shares that Cho and Garcia-Molina (2000) report, spread evenly in the logarithm within each band."""
    bands = [(0.05, 1), (1, 7), (7, 30), (30, 120), (120, 3000)]
    return _between(chance, *chance.choices(bands, [23, 15, 16, 16, 30])[0])


MIXES: dict[str, Callable[[random.Random], float]] = {
    "measured web": _measured_web,
    "an hour to ten years": lambda chance: _between(chance, 1 / 24, 3650),
    "10% daily, 30% monthly, 60% static": lambda chance: chance.choices([1, 30, 1e6], [1, 3, 6])[0],
    "thirds: daily, weekly, monthly": lambda chance: chance.choice([1, 7, 30]),
    "all weekly": lambda chance: 7,
}
"""Each draws the mean days between one page's changes."""


def adaptive(lifetime: float, unit: float, chance: random.Random) -> tuple[int, float]:
    """One page's requests, and its freshness."""
    belief, now, fresh, requests = b"", 0.0, 0.0, 0
    while now < DAYS:
        wait, change = unit * revisits.interval(belief), chance.expovariate(1 / lifetime)
        fresh += min(wait, change, DAYS - now)
        belief = revisits.learn(belief, wait / unit, change < wait)
        now, requests = now + wait, requests + 1
    return requests, fresh / DAYS


def uniform_requests(lifetimes: list[float], freshness: float) -> float:
    """For each page, at the one interval that gives this freshness."""
    short, long = 1e-3, float(DAYS)
    for _ in range(40):
        wait = math.sqrt(short * long)
        if fmean(-math.expm1(-wait / life) * life / wait for life in lifetimes) > freshness:
            short = wait
        else:
            long = wait
    return DAYS / short


def main() -> None:
    print(f"{'mix':38}{'--revisit':>10}{'freshness':>11}{'requests against uniform':>26}")
    for name, draw in MIXES.items():
        for unit in (1, 7):
            chance = random.Random(1)
            lifetimes = [draw(chance) for _ in range(PAGES)]
            requests, freshness = map(fmean, zip(*(adaptive(life, unit, chance) for life in lifetimes), strict=True))
            print(f"{name:38}{unit:>8} d{freshness:11.3f}{requests / uniform_requests(lifetimes, freshness):26.0%}")


if __name__ == "__main__":
    main()
