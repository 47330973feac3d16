"""How many hosts a node may hold, so that a node that joins gets its share."""

import math
from collections.abc import Sequence

FETCHERS = "fetchers"
"""The board on which each fetcher says how many hosts it can hold."""


def fair_share(hosts: int, capacity: int, others: Sequence[int]) -> int:
    """A node's even share of `hosts`, after the nodes that are too small for theirs have taken all they can."""
    if not others:
        return capacity
    nodes = len(others) + 1
    for other in sorted(others):
        if other * nodes >= hosts:
            break
        hosts -= other
        nodes -= 1
    return min(capacity, max(1, math.ceil(hosts / nodes)))
