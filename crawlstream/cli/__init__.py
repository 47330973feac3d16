"""The command line. Commands import what they need when they run, so that --help answers at once."""

import logging
import sys
from typing import Annotated

import typer

from crawlstream.cli import cluster, export, local, models, watch

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)  # fmt: skip


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crawlstream {version('crawlstream')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Turns URLs into a clean, deduplicated, classified corpus. Try `crawlstream demo`."""


for _command in (
    local.crawl,
    local.demo,
    local.import_,
    cluster.seed,
    cluster.fetch,
    cluster.process,
    watch.status,
    watch.tail,
    export.export,
    export.compact,
    models.train,
    models.evaluate,
):
    app.command(_command.__name__.rstrip("_"))(_command)


class _Stderr(logging.Handler):
    """Looks up sys.stderr for each line, because a live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        from crawlstream.summary import printable

        print(printable(self.format(record)), file=sys.stderr)


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Stderr()])
    try:
        app(prog_name="crawlstream")
    except Exception as unexplained:
        from crawlstream.errors import CrawlstreamError, explained

        try:
            with explained():
                raise unexplained
        except CrawlstreamError as error:
            logging.error("Error: %s", error)
            sys.exit(1)
