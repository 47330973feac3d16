"""The commands that watch a crawl, local or clustered."""

import gc
from typing import Annotated

import typer

from crawlstream.cli import options as o


def status(
    context: typer.Context,
    directory: o.Directory = None,
    as_json: o.Json = False,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Show where a crawl stands, and what limits it."""
    import msgspec

    from crawlstream import reading, summary
    from crawlstream.diagnosis import diagnose, pace
    from crawlstream.target import Target

    backend = Target(context.params).backend
    # This spares the exit a search of all the imports. It comes before SQLite opens, as the collector closes that.
    gc.freeze()
    now = reading.take_once(backend)
    diagnosis = diagnose(now)
    if as_json:
        whole = msgspec.to_builtins(now.status) | msgspec.to_builtins(diagnosis) | {"workers": now.workers}
        print(msgspec.json.encode(whole).decode())
        return
    headline = {"done": "Done.", "running": f"Under way. {diagnosis.sentence}"}.get(diagnosis.state, diagnosis.sentence)
    print(headline)
    _show(summary.table(now.status) + pace(now, diagnosis), indent="  ")
    for hint in summary.hints(now.status):
        if hint != headline:
            print(hint)


def dashboard(
    context: typer.Context,
    directory: o.Directory = None,
    port: o.Port = None,
    bind: o.Bind = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Serve a live, read-only page about a crawl. It has Prometheus metrics too."""
    import logging
    import signal
    from contextlib import suppress

    from crawlstream import logs
    from crawlstream.dashboard.app import Dashboard
    from crawlstream.errors import CrawlstreamError
    from crawlstream.local import Local
    from crawlstream.target import Target

    target = Target(context.params)
    settings, backend = target.settings, target.backend
    logs.choose_format(settings.run, "dashboard")
    if isinstance(backend, Local):
        backend.join()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Dashboard(backend, settings.run).serving():
        try:
            backend.join()
        except CrawlstreamError as error:
            # A cluster's dashboard may well start before its servers or its crawl.
            logging.warning("%s The dashboard will keep trying.", error)
        while True:
            signal.pause()


def explain(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="[DIR] URL", help="A local crawl's folder, and the URL.")],
    out: o.ClusterOut = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Tell what became of a URL, and who linked to it."""
    from crawlstream.errors import CrawlstreamError
    from crawlstream.explain import explain as facts_about
    from crawlstream.local import Local
    from crawlstream.target import Target

    if len(words) > 2 or (len(words) == 1 and "://" not in words[0] and Local(words[0]).exists()):
        raise CrawlstreamError("Give one URL, as in `crawlstream explain DIR https://example.com/page`.")
    target = Target(context.params | {"directory": words[0] if len(words) == 2 else None})
    _show(facts_about(target.store(), target.crawl, target.out, words[-1]))


def tail(
    context: typer.Context,
    directory: o.Directory = None,
    topic: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this topic. Repeatable.")] = None,
    language: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Only this language. Repeatable.")] = None,
    from_start: Annotated[bool, typer.Option("--from-start", help="Start with the oldest page held.")] = False,
    until_done: o.UntilDone = False,
    as_json: o.Json = False,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Print the latest classified pages, then new ones as they come."""
    import msgspec

    from crawlstream.errors import CrawlstreamError
    from crawlstream.local import Local
    from crawlstream.status import read
    from crawlstream.summary import printable
    from crawlstream.target import Target
    from frontier import description

    backend = Target(context.params).backend
    crawl = backend.join()
    store, log = backend.store(), backend.log_writer(crawl)
    over = False
    for pages in backend.follow(crawl, None if from_start else 20):
        for page in pages:
            if (not topic or page.topic in topic) and (not language or page.language in language):
                line = f"{page.language or '-':<4}{page.topic or '-':<15}{page.url}  {page.title or ''}"
                print(msgspec.json.encode(page).decode() if as_json else printable(line), flush=True)
        if not pages:
            # One more look after the end, for pages that came between the last look and it.
            if over:
                return
            if isinstance(backend, Local):
                over = not backend.is_running()
            elif (now := description.find(store)) is None or now.log_id != crawl.log_id:
                raise CrawlstreamError("The crawl was reset. Run this again once it has been seeded.")
            else:
                over = until_done and read(store, log).done


def _show(rows: list[tuple[str, str]], indent: str = "") -> None:
    from crawlstream.summary import printable

    for label, value in rows:
        print(printable(f"{indent}{label:<12}{value}"))
