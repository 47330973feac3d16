"""Reads the records that the user expects, and reports how the found ones compare."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from crawlstream.errors import CrawlstreamError
from frontier.urls import resolve
from stream.textfile import read_text
from stream.wrappers import amounts, dates
from stream.wrappers.scoring import Row, score
from stream.wrappers.spec import RESERVED, Field, Rule

log = logging.getLogger(__name__)

_VALUE = re.compile(r"\S")
_MEND = 'Write one record a line, as `wrapper apply` prints them: {"url": "page.html", "price": 59.0}'


def read_expected(path: Path, rules: Mapping[str, Rule]) -> list[Row]:
    """Numbers and dates may be written as in the page, and are read as the rules would read them."""
    rows, fields = _objects(path), {name: field for rule in rules.values() for name, field in rule.fields.items()}
    if unknown := sorted({name for row in rows for name in row} - {*fields, *RESERVED}):
        log.warning("No rule has these fields of %s, so they are never found: %s.", path, ", ".join(unknown))
    typed: list[Row] = []
    for number, row in enumerate(rows, 1):
        own = rules[rule].fields if (rule := str(row.get("rule"))) in rules else fields
        typed.append({n: _typed(v, own.get(n), f"{path}, record {number}, {n}") for n, v in row.items()})
    return typed


def _typed(value: object, field: Field | None, place: str) -> object:
    if isinstance(value, list):
        return [_typed(item, field, place) for item in value]
    if not isinstance(value, str) or not value.strip() or field is None or field.item_type in ("text", "url"):
        return value
    read: object
    if field.item_type == "date":
        read, example = dates.date(value, field.order), '"2024-03-05"'
    else:
        read, example = (amounts.price if field.item_type == "price" else amounts.number)(value, field.decimal), "59.5"
    if read is None:
        raise CrawlstreamError(
            f"{place}: {value!r} is not clearly a {field.item_type}. Write it like {example}, or null."
        )
    return read


def _objects(path: Path) -> list[Row]:
    """JSON objects one after another, or arrays of them."""
    text, decoder, position = read_text(path).rstrip(), json.JSONDecoder(), 0
    rows: list[Row] = []
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, next(_VALUE.finditer(text, position)).start())
        except json.JSONDecodeError as error:
            place = f"{path}, line {error.lineno} is not JSON at {text[error.pos : error.pos + 20]!r}"
            raise CrawlstreamError(f"{place}: {error.msg}. {_MEND}") from None
        rows += value if isinstance(value, list) else [value]
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise CrawlstreamError(f"{path} does not hold records. {_MEND}")
    return rows


def report(found: Mapping[str, Sequence[Row]], expected: Sequence[Row]) -> list[str]:
    """`found` is by page. Expected records without a `url` may be from any of the pages."""
    if all(row.get("url") for row in expected):
        by_page: dict[str, list[Row]] = {}
        for row in expected:
            by_page.setdefault(_page(str(row["url"])), []).append(row)
        pages = [(rows, by_page.pop(_page(name), [])) for name, rows in found.items()]
        if not any(rows for _, rows in pages):
            raise CrawlstreamError(f"The expected records are for other pages, such as {min(by_page)}. Give those.")
        note = [f"Not scored: the expected records of {len(by_page)} pages that were not given."] * bool(by_page)
    else:
        pages, note = [([row for rows in found.values() for row in rows], list(expected))], []
    lines = [f"{'field':<24}{'precision':>10}{'recall':>8}{'found':>8}{'expected':>10}"]
    for name, own in score(pages).items():
        precision, recall = ("-" if share is None else f"{share:.1%}" for share in (own.precision, own.recall))
        lines.append(f"{name:<24}{precision:>10}{recall:>8}{own.found:>8}{own.expected:>10}")
    return lines + note


def _page(name: str) -> str:
    return resolve(name) or str(Path(name).resolve())
