"""The commands that watch a crawl, local or clustered."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from crawlstream.cli import options as o

if TYPE_CHECKING:
    from crawlstream.backend import Backend


def backend_of(parameters: dict[str, Any]) -> "Backend":
    """The local crawl in DIR if that is given, and otherwise the cluster that the settings name."""
    from crawlstream.local import Local
    from crawlstream.settings import load

    if parameters["directory"]:
        return Local(parameters["directory"])
    settings = load({name: parameters[name] for name in ("redis", "kafka", "name", "config")})
    if settings.run.out and Local(settings.run.out).exists():
        return Local(settings.run.out)
    from crawlstream.cluster import Cluster

    return Cluster(settings.run.name, settings.cluster)


def status(
    context: typer.Context,
    directory: o.Directory = None,
    as_json: o.Json = False,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Show where a crawl stands."""
    import msgspec

    from crawlstream.cli.display import show_summary
    from crawlstream.local import Local
    from crawlstream.status import read

    backend = backend_of(context.params)
    log = backend.log_writer(backend.join())
    now = read(backend.store(), log)
    if as_json:
        print(msgspec.json.encode(now).decode())
    else:
        stopped = isinstance(backend, Local) and not backend.is_running()
        show_summary("Done." if now.done else "Stopped. The same command resumes." if stopped else "Under way.", now)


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

    from crawlstream.local import Local
    from crawlstream.status import read
    from crawlstream.summary import printable

    backend = backend_of(context.params)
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
            over = not backend.is_running() if isinstance(backend, Local) else until_done and read(store, log).done
