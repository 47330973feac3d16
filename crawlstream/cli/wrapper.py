"""The `wrapper` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crawlstream.cli import options as o

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Learn and try rules that turn pages into records.")

Pages = Annotated[list[str], Argument(metavar="PAGE...", help="HTML files, folders of them, or URLs.")]


@app.command()
def learn(
    pages: Pages,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the rules here instead of printing them.")] = None,
    example: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A value that you want. Repeatable.")
    ] = None,
    many: Annotated[bool | None, Option("--many/--one", help="Records in a page. [default: guessed]")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The rule's name. [default: record]")] = None,
    repair: Annotated[Path | None, Option(metavar="FILE", help="Mend these rules, so that they fit the pages.")] = None,
    records: Annotated[str | None, Option(metavar="DIR", help="A crawl whose records guide the repair.")] = None,
    delay: o.Delay = None,
    allow_network: o.AllowNetwork = None,
    config: o.Config = None,
) -> None:
    """Write rules from a listing, from a few pages of one template, or from example values."""
    from crawlstream.errors import CrawlstreamError
    from crawlstream.output import refuse_nesting
    from crawlstream.wrappers import learning, showing
    from crawlstream.wrappers.samples import read_samples
    from stream.wrappers.learn import learner
    from stream.wrappers.rules import Rules

    if (records and not repair) or (repair and (example or many is not None)):
        raise CrawlstreamError("--records goes with --repair. --example, --many and --one go without it.")
    if save and save.is_dir():
        raise CrawlstreamError(f"{save} is a folder. Give --save a file's name, such as rules.toml.")
    if save:
        refuse_nesting(save, records)
    examples = learning.parse_examples(example or [])
    saved = learning.read_rules(save).specs if save and save.is_file() and save.stat().st_size else {}
    broken = learning.read_rules(repair) if repair else None
    samples = list(read_samples(pages, {"delay": delay, "allow_network": allow_network, "config": config}))
    if broken:
        rules, name, said = learning.repair_rules(broken, name, samples, records)
        # An earlier repair may have put a mended form of another rule there.
        rules = rules | saved | {name: rules[name]}
    else:
        name = name or "record"
        rules = saved | {name: learner.learn(samples, examples, many=many)}
        other = "one record, give --one" if rules[name].each else "a list of records, give --many"
        said = [f"If each page is {other}."] * (many is None)
    found = [r for s in samples for r in Rules(rules).apply(name, s.tree, s.text, s.url)]
    text = showing.annotated(rules, name, found)
    summary = f"Pages: {len(samples):,}. Records: {len(found):,}."
    typer.echo("\n".join([*showing.preview(rules[name], found), "", " ".join([summary, *said])]), err=not save)
    typer.echo(learning.save(save, text) if save else text)


@app.command()
def apply(
    rules: Annotated[Path, Argument(metavar="RULES", help="A TOML file of rules.")],
    pages: Pages,
    expected: Annotated[Path | None, Option(metavar="FILE", help="The right records as JSON Lines, to score.")] = None,
    delay: o.Delay = None,
    allow_network: o.AllowNetwork = None,
    config: o.Config = None,
) -> None:
    """Print the pages' records as JSON Lines."""
    import re

    import msgspec

    from crawlstream.summary import printable
    from crawlstream.wrappers.expected import read_expected, report
    from crawlstream.wrappers.learning import read_rules, records_of
    from crawlstream.wrappers.samples import read_samples

    parsed = read_rules(rules)
    wanted = read_expected(expected, parsed.specs) if expected else None
    found = {}
    for sample in read_samples(pages, {"delay": delay, "allow_network": allow_network, "config": config}):
        rows = [{"url": sample.name, "rule": r.rule, "index": r.index, **r.fields} for r in records_of(parsed, sample)]
        lines = msgspec.json.Encoder().encode_lines(rows).decode()
        # JSON leaves these controls bare, and some terminals obey them.
        sys.stdout.buffer.write(re.sub("[\x7f-\x9f]", lambda bare: f"\\u{ord(bare[0]):04x}", lines).encode())
        if not rows:
            cause = "no rule's url matches" if sample.url and not parsed.matching(sample.url) else "no record"
            typer.echo(printable(f"{sample.name}: {cause}."), err=True)
        if wanted:
            found[sample.name] = rows
    sys.stdout.flush()
    if wanted:
        typer.echo("\n".join(map(printable, report(found, wanted))), err=True)
