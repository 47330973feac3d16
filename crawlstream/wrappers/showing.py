"""Shows what learned rules give, in a table and beside the rules."""

import shutil
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from crawlstream.summary import printable
from stream.wrappers.record import Record
from stream.wrappers.spec import Rule, to_toml

_SHOWN_RECORDS = 3


def annotated(rules: Mapping[str, Rule], name: str, records: Sequence[Record]) -> str:
    """The rules as TOML, with a sample value beside each field of the rule `name`."""
    notes = {
        (name, field): _cell(v, 40).rstrip()
        for r in reversed(records)
        for field, v in r.fields.items()
        if v is not None
    }
    return to_toml(rules, notes)


def preview(rule: Rule, records: Sequence[Record]) -> list[str]:
    """A line for each field, since fields are too many to stand side by side."""
    shown = records[:_SHOWN_RECORDS]
    first = min(24, max(map(cell_len, ["field", *rule.fields])))
    second = max(len(field.type) for field in rule.fields.values())
    room = max(12, (shutil.get_terminal_size((120, 24)).columns - first - second - 10) // max(1, len(shown)) - 2)
    rows: list[list[object]] = [["field", "type", "filled", *(f"record {n + 1}" for n in range(len(shown)))]]
    for name, field in rule.fields.items():
        filled = sum(record.fields[name] is not None for record in records) / (len(records) or 1)
        rows.append([name, field.type, f"{filled:6.0%}", *(record.fields[name] for record in shown)])
    widths = [first, second, 6, *[room] * len(shown)]
    return ["  ".join(map(_cell, row, widths, strict=True)).rstrip() for row in rows]


def _cell(value: object, width: int) -> str:
    text = printable(", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value))
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
