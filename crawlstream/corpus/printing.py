"""Prints the commands' results as a table or as JSON Lines. Libraries load on use, to keep `--help` quick."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_TABLE_ROWS = 20


def first_rows(rows: list[Any], limit: int | None, as_json: bool) -> list[Any]:
    shown = rows[: limit or (None if as_json else _TABLE_ROWS)]
    if not limit and len(shown) < len(rows):
        note(f"The first {len(shown)} of {len(rows):,} rows. --limit or --json shows more.")
    return shown


def show_hits(hits: list[Any], as_json: bool, if_none: str) -> None:
    if not hits:
        note(if_none)
        return
    cells = (
        [hit.score, f"{one_line(hit.title or '(no title)')}\n{one_line(hit.url)}\n{hit.snippet}\n"] for hit in hits
    )
    show(hits, as_json, ["score", "page"], cells)


def show_figures(figures: dict[str, Any], as_json: bool) -> None:
    show([figures], as_json, [name.replace("_", " ") for name in figures], [list(figures.values())])


def show(records: Iterable[object], as_json: bool, header: list[str], cells: Iterable[Sequence[object]]) -> None:
    import msgspec

    from crawlstream.summary import printable

    if as_json:
        for record in records:
            line = msgspec.json.encode(record).decode()
            # JSON lets through some characters that command a terminal, unless all are escaped.
            print(line if _encodable(printable(line)) == line else json.dumps(json.loads(line)))
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*(Text(_encodable(printable(_cell(value)))) for value in row))
    # In a pipe, a URL must stay on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().rstrip().split("\n")))


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def one_line(text: str) -> str:
    return " ".join(text.split())


def note(text: str) -> None:
    from crawlstream.summary import printable

    print(printable(text), file=sys.stderr)
