"""Draws charts and tables as plain HTML. Every string that passes through is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from crawlstream.summary import printable

_STYLE = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2330; --faint: #5d6878; --line: #e1e5eb;
  --bar: #3572c6; --low: #c9552f }
@media (prefers-color-scheme: dark) { :root { --page: #14181e; --card: #1d232c; --ink: #e6eaf0; --faint: #9aa6b6;
  --line: #313a47; --bar: #6ba3f0; --low: #ee8763 } }
* { box-sizing: border-box }
body { max-width: 72rem; margin: 0 auto; padding: 1.5rem 1rem; font: 15px/1.45 system-ui, sans-serif;
  background: var(--page); color: var(--ink) }
h1 { margin: 0; font-size: 1.6rem; overflow-wrap: anywhere } h2 { margin: 0; font-size: 1.05rem }
p { margin: .1rem 0 .8rem; color: var(--faint) } table + p { margin-top: 1rem }
main { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(100%, 26rem), 1fr)) }
section { min-width: 0; padding: 1rem 1.2rem; background: var(--card); border: 1px solid var(--line);
  border-radius: 8px }
.wide { grid-column: 1 / -1; overflow-x: auto }
dl { display: flex; flex-wrap: wrap; gap: .5rem 3rem; margin: 0 } dt { color: var(--faint) }
dd { margin: 0; font-size: 1.6rem; font-weight: 600 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem .2rem 0; text-align: left }
.bars { table-layout: fixed } .bars th { width: 36%; font-weight: 400; overflow: hidden; text-overflow: ellipsis;
  white-space: nowrap }
.bars td + td { width: 4.4rem; text-align: right } .bars td:last-child { width: 3.2rem; color: var(--faint) }
.bars i { display: block; height: .9rem; min-width: 1px; background: var(--bar); border-radius: 2px }
.list td { border-top: 1px solid var(--line) } .list td:last-child { min-width: 14rem; overflow-wrap: anywhere }
.columns { display: flex; gap: 3px; font-size: .72rem; text-align: center; color: var(--faint) }
.columns div { flex: 1; min-width: 0; display: flex; flex-direction: column; justify-content: end; height: 13rem }
.columns i { background: var(--bar); border-radius: 2px 2px 0 0 } .columns i.low { background: var(--low) }
.columns b { font-weight: 400; border-top: 1px solid var(--faint); text-align: left; white-space: nowrap }
"""


def document(title: str, subtitle: str, sections: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(title)}</title><style>{_STYLE}</style>\n"
        f"<h1>{_text(title)}</h1><p>{_text(subtitle)}</p>\n<main>\n{''.join(sections)}</main></html>\n"
    )


def section(title: str, about: str, body: str, *, wide: bool = False) -> str:
    kind = ' class="wide"' if wide else ""
    return f"<section{kind}><h2>{_text(title)}</h2>{note(about)}{body}</section>\n"


def note(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def figures(values: dict[str, int]) -> str:
    items = "".join(f"<div><dt>{_text(name)}</dt><dd>{value:,}</dd></div>" for name, value in values.items())
    return f'<section class="wide"><dl>{items}</dl></section>\n'


def bars(counts: Sequence[tuple[str, int]]) -> str:
    longest, total = max((count for _, count in counts), default=0) or 1, sum(count for _, count in counts) or 1
    rows = "".join(
        f'<tr><th title="{_text(name)}">{_text(name)}</th><td><i style="width:{count / longest:.1%}"></i></td>'
        f"<td>{count:,}</td><td>{count / total:.0%}</td></tr>"
        for name, count in counts
    )
    return f'<table class="bars">{rows}</table>'


def histogram(starts: Sequence[str], counts: Sequence[int], *, low: int = 0) -> str:
    """Each column is marked with where it starts. The first `low` ones get the warning colour."""
    tallest = max(counts) or 1
    columns = "".join(
        f'<div>{f"{count:,}" if count else ""}<i class="{"low" if place < low else ""}" '
        f'style="height:{10 * count / tallest:.2f}rem"></i><b>{_text(start)}</b></div>'
        for place, (start, count) in enumerate(zip(starts, counts, strict=True))
    )
    return f'<div class="columns">{columns}</div>'


def listing(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{_text(name)}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<table class="list"><tr>{head}</tr>{body}</table>'


def _text(text: str) -> str:
    return escape(printable(text))
