"""One row that a wrapper found."""

import msgspec

Scalar = str | int | float
Value = Scalar | list[Scalar] | None


class Record(msgspec.Struct, frozen=True):
    rule: str
    index: int
    """The record's place among those that its rule found in the page, from 0."""
    fields: dict[str, Value]
    """Every field of the rule, in the rule's order. Dates are ISO 8601 text."""
