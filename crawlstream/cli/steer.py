"""The commands that steer a crawl, local or clustered, running or not."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crawlstream.cli import options as o
from crawlstream.cli.watch import backend_of, output_of

if TYPE_CHECKING:
    from crawlstream.backend import Backend
    from frontier.store import Store

Hosts = Annotated[list[str] | None, typer.Option("--host", metavar="HOST", help="Only this host. Repeatable.")]
RequiredHosts = Annotated[list[str], typer.Option("--host", metavar="HOST", help="The host. Repeatable.")]


def pause(
    context: typer.Context,
    directory: o.Directory = None,
    hosts: Hosts = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Stop fetching, from all hosts or some, until `resume`."""
    from crawlstream import steering

    _, store, named = _opened(context.params)
    steering.pause(store, named)
    print(f"Paused {', '.join(named) or 'the crawl'}. Requests in flight will finish.")


def resume(
    context: typer.Context,
    directory: o.Directory = None,
    hosts: Hosts = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Undo `pause`."""
    from crawlstream import steering

    backend, store, named = _opened(context.params)
    crawl = steering.resume(store, named)
    still = "the crawl as a whole" if crawl.paused else ", ".join(sorted(crawl.paused_hosts))
    print(f"Resumed {', '.join(named) or 'the crawl'}." + f" Still paused: {still}." * bool(still) + _idle(backend))


def block(
    context: typer.Context,
    hosts: RequiredHosts,
    directory: o.Directory = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Leave out a host's URLs, queued or yet to be found."""
    from crawlstream import steering

    _, store, named = _opened(context.params)
    steering.block(store, named)
    print(f"Blocked {', '.join(named)}. Pages that are already stored stay.")


def unblock(
    context: typer.Context,
    hosts: RequiredHosts,
    directory: o.Directory = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Undo `block`, and queue what was left out."""
    from crawlstream import steering

    backend, store, named = _opened(context.params)
    print(f"Unblocked {', '.join(named)}. {_queued(backend, steering.unblock(store, named))}")


def set_(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DIR] [RULE=VALUE]...", help="Such as delay=2 or max_pages=default.", show_default=False
        ),
    ] = None,
    hosts: Hosts = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Change a crawl's rules while it runs. With no RULE, show them."""
    import msgspec

    from crawlstream import steering

    directory, typed = _rules(words or [])
    backend, store, named = _opened(context.params | {"directory": directory})
    crawl, queued = steering.set_rules(store, typed, named) if typed else (backend.join(), 0)
    whole = {"paused_hosts": sorted(crawl.paused_hosts), "blocked_hosts": sorted(crawl.blocked_hosts)}
    for host in named or [""]:
        rules = msgspec.to_builtins(crawl.policy.for_host(host)) if host else msgspec.to_builtins(crawl.policy) | whole
        for rule in typed or rules:
            value = steering.DEFAULT if rules[rule] is None else msgspec.json.encode(rules[rule]).decode()
            print(f"{host} {rule} = {value}".lstrip())
    if queued:
        print(_queued(backend, queued))


def retry(
    context: typer.Context,
    directory: o.Directory = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="OUTCOME", help="A final outcome too, such as http-404. Repeatable.")
    ] = None,
    out: o.ClusterOut = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Queue failed URLs again. Final outcomes, such as a 404, need --also."""
    from crawlstream import steering

    backend, store, _ = _opened(context.params)
    output = output_of(backend, context.params)
    print(_queued(backend, steering.retry(store, output, also or [])))
    if output is None:
        print("Only URLs of failed hosts were looked at. Give --out DIR to retry single failed pages too.")


def reset(
    context: typer.Context,
    directory: o.Directory = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Erase a crawl, so that it can start afresh. Asks first."""
    from crawlstream import status
    from crawlstream.errors import CrawlstreamError
    from crawlstream.local import Local
    from crawlstream.reset import erase

    def confirm(what: str) -> None:
        if not yes:
            typer.confirm(f"This erases {what}. Go on?", abort=True, err=True)

    backend = backend_of(context.params)
    if isinstance(backend, Local):
        log = backend.log_writer(backend.join())
        if backend.is_running():
            raise CrawlstreamError(f"The crawl in {backend.out} is running. Stop it first.")
        confirm(f"the crawl in {backend.out} and its output, {status.read(backend.store(), log).pages:,} page(s)")
        print(f"Erased the crawl's {erase(backend):,} files in {backend.out}. Any others are still there.")
        return
    from crawlstream.cluster import Cluster

    assert isinstance(backend, Cluster)
    known = backend.check() is not None
    confirm(f"the crawl {backend.name!r} from Redis, with its three Kafka topics, and stops its nodes")
    backend.erase()
    if known:
        print(f"Erased the crawl {backend.name!r}. Its Parquet output is still there.")
    else:
        print(f"Redis held no crawl named {backend.name!r}. Any topics and keys of that name are gone.")


def _opened(parameters: dict[str, Any]) -> tuple["Backend", "Store", list[str]]:
    from crawlstream.settings import host_named

    hosts = [host_named(host) for host in parameters.get("hosts") or ()]
    backend = backend_of(parameters)
    backend.join()
    return backend, backend.store(), hosts


def _rules(words: list[str]) -> tuple[str | None, dict[str, list[str]]]:
    """Splits off DIR. A rule may also be written as `crawl` takes it: --max-pages 10."""
    from crawlstream.errors import CrawlstreamError

    is_folder = words and (Path(words[0]).is_dir() or not ("=" in words[0] or words[0].startswith("-")))
    typed: dict[str, list[str]] = {}
    rest = iter(words[1:] if is_folder else words)
    for word in rest:
        rule, equals, value = word.partition("=")
        if not equals and not (word.startswith("--") and (value := next(rest, ""))):
            raise CrawlstreamError(f"{word!r} has no value. Write rules like delay=2 or max_pages=default.")
        typed.setdefault(rule.lstrip("-").replace("-", "_"), []).append(value)
    return words[0] if is_folder else None, typed


def _queued(backend: "Backend", count: int) -> str:
    return f"{count:,} URL(s) were queued." + (_idle(backend) if count else "")


def _idle(backend: "Backend") -> str:
    from crawlstream.local import Local

    stopped = isinstance(backend, Local) and not backend.is_running()
    return " The crawl is not running: the same `crawl` command goes on with it." if stopped else ""
