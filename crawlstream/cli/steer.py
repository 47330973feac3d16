"""The commands that steer a crawl, local or clustered, running or not."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawlstream.cli import options as o

if TYPE_CHECKING:
    from crawlstream.target import Target

Hosts = Annotated[list[str] | None, typer.Option("--host", metavar="HOST", help="Only this host. Repeatable.")]
RequiredHosts = Annotated[list[str], typer.Option("--host", metavar="HOST", help="The host. Repeatable.")]

_STOPPED = " The crawl is not running: the same `crawl` command goes on with it."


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
    from crawlstream.target import Target

    target = Target(context.params)
    steering.pause(target.store(), target.hosts)
    print(f"Paused {', '.join(target.hosts) or 'the crawl'}. Requests in flight will finish.")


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
    from crawlstream.target import Target

    target = Target(context.params)
    crawl = steering.resume(target.store(), target.hosts)
    still = "the crawl as a whole" if crawl.paused else ", ".join(sorted(crawl.paused_hosts))
    caveats = f" Still paused: {still}." * bool(still) + _STOPPED * target.is_stopped
    print(f"Resumed {', '.join(target.hosts) or 'the crawl'}.{caveats}")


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
    from crawlstream.target import Target

    target = Target(context.params)
    steering.block(target.store(), target.hosts)
    print(f"Blocked {', '.join(target.hosts)}. Pages that are already stored stay.")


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
    from crawlstream.target import Target

    target = Target(context.params)
    queued = steering.unblock(target.store(), target.hosts)
    print(f"Unblocked {', '.join(target.hosts)}. {_queued(target, queued)}")


def set_(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DIR] RULE=VALUE", help="Such as delay=2 or max_pages=default.", show_default=False),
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
    from crawlstream.target import Target

    directory, typed = _rules(words or [])
    target = Target(context.params | {"directory": directory})
    if typed:
        crawl, queued = steering.set_rules(target.store(), typed, target.hosts, target.settings.stream.model)
    else:
        crawl, queued = target.crawl, 0
    whole = {"paused_hosts": sorted(crawl.paused_hosts), "blocked_hosts": sorted(crawl.blocked_hosts)}
    for host in target.hosts or [""]:
        rules = msgspec.to_builtins(crawl.policy.for_host(host)) if host else msgspec.to_builtins(crawl.policy) | whole
        for rule in typed or rules:
            value = steering.DEFAULT if rules[rule] is None else msgspec.json.encode(rules[rule]).decode()
            print(f"{host} {rule} = {value}".lstrip())
    if queued:
        print(_queued(target, queued))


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
    from crawlstream.target import Target

    target = Target(context.params)
    print(_queued(target, steering.retry(target.store(), target.out, also or [])))
    if target.out is None:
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
    from crawlstream.target import Target

    def confirm(what: str) -> None:
        if not yes:
            typer.confirm(f"This erases {what}. Go on?", abort=True, err=True)

    backend = Target(context.params).backend
    if isinstance(backend, Local):
        log = backend.log_writer(backend.join())
        if backend.is_running():
            raise CrawlstreamError(f"The crawl in {backend.out} is running. Stop it first.")
        confirm(f"the crawl in {backend.out} and its output, {status.read(backend.store(), log).pages:,} page(s)")
        print(f"Erased the crawl's {erase(backend):,} files in {backend.out}. Any others are still there.")
        return
    known = backend.check() is not None
    confirm(f"the crawl {backend.name!r} from Redis, with its three Kafka topics, and stops its nodes")
    backend.erase()
    if known:
        print(f"Erased the crawl {backend.name!r}. Its Parquet output is still there.")
    else:
        print(f"Redis held no crawl named {backend.name!r}. Any topics and keys of that name are gone.")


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


def _queued(target: Target, count: int) -> str:
    return f"{count:,} URL(s) were queued." + _STOPPED * (count > 0 and target.is_stopped)
