"""What the duplicate index needs from a store: a map whose entries never change once written."""

from collections.abc import Mapping, Sequence
from typing import Protocol

SHELF_BYTES = 4


def shelf_prefix(shelf: int) -> bytes:
    return shelf.to_bytes(SHELF_BYTES)


class IndexStore(Protocol):
    """A key is a `shelf_prefix` and then a hash of at least four bytes. Values are not empty.

    A shelf is the unit of forgetting. Shelf 0 is permanent.
    """

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Returns the entries that exist."""

    def write(self, entries: Mapping[bytes, bytes], absent: Sequence[bytes] = ()) -> bool:
        """Atomically adds all the entries, or none if one of their keys or of the other keys in `absent` exists."""

    def forget(self, before: int) -> None:
        """Frees part of the shelves from 1 to `before` - 1: little enough to stall nobody, more than a batch adds."""

    def now(self) -> float:
        """Seconds since 1970, on the clock that all users of the store share."""
