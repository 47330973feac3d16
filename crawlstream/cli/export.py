"""The `export` and `compact` commands."""

from typing import Annotated

import typer
from typer import Argument, Option

Corpus = Annotated[str, Argument(metavar="DIR", help="The folder that a crawl wrote.")]
_TARGETS = (
    "A .csv, .jsonl, .xml, .xlsx, .parquet or .db file; a folder/ for text files; - for standard output; "
    "or a mysql://, postgresql:// or mongodb:// URL."
)


def export(
    corpus: Corpus,
    target: Annotated[str, Argument(metavar="TARGET", help=_TARGETS)],
    dataset: Annotated[str, Option(metavar="NAME", help="pages, records, duplicates, fetches or quality.")] = "pages",
    columns: Annotated[list[str] | None, Option(metavar="A,B", help="Only these columns, in this order.")] = None,
    topic: Annotated[list[str] | None, Option(metavar="A,B", help="Only pages with one of these topics.")] = None,
    language: Annotated[list[str] | None, Option(metavar="A,B", help="Only these languages, such as zh,en.")] = None,
    host: Annotated[list[str] | None, Option(metavar="A,B", help="Only these hosts.")] = None,
    rule: Annotated[list[str] | None, Option(metavar="A,B", help="Only the records of these rules.")] = None,
    min_quality: Annotated[float | None, Option(metavar="0..1", help="Only pages with this quality or more.")] = None,
    table: Annotated[str | None, Option(metavar="NAME", help="The table or collection. [default: the dataset]")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Write a folder's files as Markdown.")] = False,
) -> None:
    """Write pages or records to a file, a folder or a database."""
    from crawlstream.export import export_corpus

    done = export_corpus(
        corpus,
        target,
        dataset=dataset,
        columns=columns or (),
        topic=topic or (),
        language=language or (),
        host=host or (),
        rule=rule or (),
        min_quality=min_quality,
        table=table,
        markdown=markdown,
    )
    said = f"Exported {done.rows:,} {'row' if done.rows == 1 else 'rows'} of {dataset} to {done.target}"
    said += f" ({done.added:,} new)." if done.added != done.rows else "."
    if not done.rows and (topic or language or host or rule or min_quality):
        said += " No row passes the filters. Check their values against an export without them."
    typer.echo(said, err=target == "-")


def compact(corpus: Corpus, out: Annotated[str, Argument(metavar="NEW_DIR", help="A new or empty folder.")]) -> None:
    """Rewrite many small Parquet files as a few, in a new folder."""
    from crawlstream.export import compact_corpus

    for name, done in compact_corpus(corpus, out).items():
        typer.echo(f"{name:<12}{done.rows:>12,} rows, {done.files_before:,} files into {done.files_after:,}")
