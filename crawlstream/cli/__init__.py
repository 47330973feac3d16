"""The command line. Commands import what they need when they run, so that --help answers at once."""

import gc
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from crawlstream import no_pandas
from crawlstream.cli import cluster, corpus, export, local, models, steer, watch, wrapper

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
    watch.dashboard,
    watch.explain,
    watch.tail,
    steer.pause,
    steer.resume,
    steer.set_,
    steer.block,
    steer.unblock,
    steer.retry,
    steer.reset,
    export.export,
    export.compact,
    models.train,
    models.evaluate,
):
    # `set` reads its own options, one for each rule.
    _own = {"ignore_unknown_options": _command is steer.set_}
    app.command(_command.__name__.rstrip("_"), context_settings=_own)(_command)
app.add_typer(wrapper.app, name="wrapper")
app.add_typer(corpus.app, name="corpus")


class _Stderr(logging.Handler):
    """Looks up sys.stderr for each line, because a live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        from crawlstream.summary import printable

        print(printable(self.format(record)), file=sys.stderr)


def main() -> None:
    # Searching new modules for garbage would be a fifth of a short command's time.
    gc.set_threshold(30_000, 5, 5)
    # Unwinding removes a command's unfinished files. Those that have work to drain set a handler of their own.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    no_pandas.hide()
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Stderr()])
    # Looked at before the settings are, so that an error in them is JSON too.
    if os.environ.get("CRAWLSTREAM_LOG_FORMAT") == "json":
        from crawlstream.logs import use_json

        use_json()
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
