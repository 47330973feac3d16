"""Learns or repairs rules, and shows what they give."""

import shutil
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from rich.cells import cell_len, set_cell_size

from crawlstream.errors import CrawlstreamError
from crawlstream.summary import printable
from stream.textfile import read_text
from stream.wrappers.learn.repair import Fields, repair
from stream.wrappers.learn.tree import Sample
from stream.wrappers.record import Record
from stream.wrappers.rules import Rules
from stream.wrappers.spec import Rule, to_toml

_REMEMBERED = 50_000
_SHOWN_RECORDS = 3


def read_rules(path: Path) -> Rules:
    return Rules.parse(read_text(path), str(path))


def records_of(rules: Rules, sample: Sample) -> list[Record]:
    """A saved file has no URL to test, so every rule is applied to it."""
    names = rules.matching(sample.url) if sample.url else rules.specs
    return [record for name in names for record in rules.apply(name, sample.tree, sample.text, sample.url)]


def parse_examples(written: Sequence[str]) -> dict[str, list[str]]:
    examples: dict[str, list[str]] = {}
    for text in written:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise CrawlstreamError(f'{text!r} is not an example. Write NAME=VALUE, like --example "price=¥59.00".')
        examples.setdefault(name, []).append(" ".join(value.split()))
    return examples


def repair_rules(
    rules: Rules, name: str | None, samples: Sequence[Sample], corpus: str | None
) -> tuple[dict[str, Rule], str, list[str]]:
    """All the rules, the name of the one that was worked on, and what to tell the user."""
    fitting = [own for own in rules.specs if all(not s.url or own in rules.matching(s.url) for s in samples)]
    names = [name] if name else fitting or list(rules.specs)
    if len(names) != 1 or names[0] not in rules.specs:
        raise CrawlstreamError(f"Say with --name which rule these pages are for: {', '.join(rules.specs)}.")
    name = names[0]
    done = repair(rules.specs[name], samples, _collected(corpus, name, {s.url for s in samples}) if corpus else [])
    mend = "Give pages that were crawled before the change" + ("" if corpus else ", and --records DIR")
    lost = f"No place was found for: {', '.join(done.lost)}. {mend}."
    if done.lost and not done.mended:
        raise CrawlstreamError(lost)
    said = [f"Repaired: {', '.join(done.mended)}." if done.mended else "The rule needs no repair for these pages."]
    return rules.specs | {name: done.rule}, name, said + [lost] * bool(done.lost)


def _collected(corpus: str, rule: str, urls: set[str]) -> list[tuple[str, Fields]]:
    """The records of the samples' own URLs, and as many others as fit, the latest first."""
    from crawlstream.export.scan import Scan

    own, others = [], deque[dict[str, str]](maxlen=_REMEMBERED)
    for batch in Scan(corpus, "records").batches(["rule", "url", "fetched_at", "fields"]):
        for row in batch.to_pylist():
            if row["rule"] == rule and row["url"] in urls:
                own.append(row)
            elif row["rule"] == rule and len(row["fields"]) < 10_000:
                others.append(row)
    if not own and not others:
        raise CrawlstreamError(f"{corpus} has no records of the rule {rule!r}. Give the folder that it wrote to.")
    rows = sorted([*own, *others], key=lambda row: row["fetched_at"], reverse=True)
    return [(row["url"], msgspec.json.decode(row["fields"])) for row in rows]


def annotated(rules: Mapping[str, Rule], name: str, records: Sequence[Record]) -> str:
    """The rules as TOML, with a sample value beside each field of the rule `name`."""
    notes = {
        (name, field): _cell(v, 40).rstrip()
        for r in reversed(records)
        for field, v in r.fields.items()
        if v is not None
    }
    return to_toml(rules, notes)


def save(path: Path, text: str) -> str:
    """Keeps the file that was there, which may hold the user's own edits and comments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    backup = shutil.copyfile(path, path.with_name(f"{path.name}.bak")) if path.exists() else None
    path.write_text(text, encoding="utf-8")
    return f"Wrote {path}." + (f" The earlier file is {backup}." if backup else "")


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
    return ["  ".join(map(_cell, row, widths)).rstrip() for row in rows]


def _cell(value: object, width: int) -> str:
    text = printable(", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value))
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
