"""Reads, repairs and saves a rules file."""

import shutil
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import msgspec

from crawlstream.errors import CrawlstreamError
from stream.textfile import read_text
from stream.wrappers.learn.repair import Fields, repair
from stream.wrappers.learn.tree import Sample
from stream.wrappers.record import Record
from stream.wrappers.rules import Rules
from stream.wrappers.spec import Rule

_REMEMBERED = 50_000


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


def save(path: Path, text: str) -> str:
    """Keeps the file that was there, which may hold the user's own edits and comments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    backup = shutil.copyfile(path, path.with_name(f"{path.name}.bak")) if path.exists() else None
    path.write_text(text, encoding="utf-8")
    return f"Wrote {path}." + (f" The earlier file is {backup}." if backup else "")
