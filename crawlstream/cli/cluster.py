"""The commands that make up a cluster."""

from typing import Annotated

import typer

from crawlstream.cli import options as o


def seed(
    context: typer.Context,
    urls: o.Urls = None,
    seeds: o.Seeds = None,
    delay: o.Delay = None,
    max_pages: o.MaxPages = None,
    max_depth: o.MaxDepth = None,
    scope: o.Scope = None,
    include: o.Include = None,
    exclude: o.Exclude = None,
    prefer: o.Prefer = None,
    postpone: o.Postpone = None,
    priority: o.Priority = None,
    focus: o.Focus = None,
    refresh: o.Refresh = None,
    revisit: o.Revisit = None,
    host_concurrency: o.HostConcurrency = None,
    allow_traps: o.AllowTraps = None,
    duplicates: o.Duplicates = None,
    wrapper: o.Wrapper = None,
    keep_log: Annotated[bool | None, typer.Option("--keep-log", help="Keep fetched pages for a replay.")] = None,
    partitions: Annotated[int | None, typer.Option(metavar="N", help="The most processors. [default: 12]")] = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    config: o.Config = None,
) -> None:
    """Create a cluster crawl, or add URLs to it and change its rules."""
    from crawlstream import nodes
    from crawlstream.cli.display import seeding_progress
    from crawlstream.settings import load

    settings = load(context.params)
    read, new = nodes.seed(settings, urls or [], seeding_progress())
    print(f"Crawl {settings.run.name!r}: {new:,} of {read:,} URL(s) were new and are queued.")


def fetch(
    context: typer.Context,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    processes: Annotated[int | None, typer.Option(metavar="N", help="Fetcher processes. [default: 1]")] = None,
    until_done: o.UntilDone = False,
    allow_network: o.AllowNetwork = None,
    user_agent: o.UserAgent = None,
    timeout: o.Timeout = None,
    connections: o.Connections = None,
    max_rate: o.MaxRate = None,
    skip_opted_out: o.SkipOptedOut = None,
    proxy: o.Proxy = None,
    render: o.Render = None,
    browser: o.Browser = None,
    warc: o.Warc = None,
    port: o.NodePort = None,
    bind: o.Bind = None,
    config: o.Config = None,
) -> None:
    """Run a fetcher node, until it is stopped."""
    from crawlstream import nodes
    from crawlstream.cli.display import follow_node, watched
    from crawlstream.settings import load

    settings = load(context.params | {"until_done": None})
    follow_node(watched(nodes.fetch(settings, until_done=until_done), settings, "fetcher"))


def process(
    context: typer.Context,
    out: o.Out = None,
    redis: o.Redis = None,
    kafka: o.Kafka = None,
    name: o.Name = None,
    processes: o.Processes = None,
    until_done: o.UntilDone = False,
    replay: Annotated[bool, typer.Option("--replay", help="Process the kept log again, into a new folder.")] = False,
    model: o.Model = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    steps: o.Steps = None,
    port: o.NodePort = None,
    bind: o.Bind = None,
    config: o.Config = None,
) -> None:
    """Run a processor node, until it is stopped. All processors share one --out."""
    from crawlstream import nodes
    from crawlstream.cli.display import follow_node, watched
    from crawlstream.settings import load

    settings = load(context.params | {"until_done": None, "replay": None})
    follow_node(watched(nodes.process(settings, until_done=until_done, replay=replay), settings, "processor"))
