"""What a user can choose about duplicate detection."""

import math
from typing import Literal

import msgspec

Method = Literal["minhash", "simhash", "ksentence"]

# Periods are numbered from 1970 in four bytes, so they cannot be arbitrarily short.
_SHORTEST_MEMORY_DAYS = 0.001


class DuplicateSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Both are fixed for the life of an index: entries written under other values are not found."""

    method: Method = "minhash"
    forget_after_days: float | None = None

    def __post_init__(self) -> None:
        days = self.forget_after_days
        if days is not None and not _SHORTEST_MEMORY_DAYS <= days < math.inf:
            raise ValueError(
                f"forget_after_days must be at least {_SHORTEST_MEMORY_DAYS}; leave it out to never forget"
            )
