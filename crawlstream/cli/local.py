"""The commands that do the whole job on one machine."""

from pathlib import Path
from typing import Annotated

import typer

from crawlstream.cli import options as o


def crawl(
    context: typer.Context,
    urls: o.Urls = None,
    out: o.Out = None,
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
    allow_network: o.AllowNetwork = None,
    user_agent: o.UserAgent = None,
    timeout: o.Timeout = None,
    connections: o.Connections = None,
    max_rate: o.MaxRate = None,
    skip_opted_out: o.SkipOptedOut = None,
    cookies: o.Cookies = None,
    proxy: o.Proxy = None,
    render: o.Render = None,
    browser: o.Browser = None,
    warc: o.Warc = None,
    processes: o.Processes = None,
    duplicates: o.Duplicates = None,
    wrapper: o.Wrapper = None,
    model: o.Model = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    steps: o.Steps = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Serve a live dashboard meanwhile.")] = False,
    port: o.Port = None,
    config: o.Config = None,
) -> None:
    """Crawl on this machine, with no servers. The same command resumes."""
    from crawlstream import run
    from crawlstream.cli.display import follow_to_end, seeding_progress, watched
    from crawlstream.settings import load

    settings = load(context.params | {"dashboard": None})
    work = run.crawl(settings, urls or [], progress=seeding_progress())
    follow_to_end(watched(work, settings, "crawl", dashboard=dashboard or port is not None), run.require_out(settings))


def demo(out: Annotated[str, typer.Option(metavar="DIR", help="The folder for the output.")] = "demo-corpus") -> None:
    """Crawl a small Chinese and English site that this command serves itself."""
    from crawlstream import run
    from crawlstream.cli.display import follow_to_end, show_sample
    from crawlstream.demo import serving
    from crawlstream.settings import load

    with serving(out) as url:
        follow_to_end(run.crawl(load({"urls": [url], "out": out, "delay": 0.05}), [url]), out)
    show_sample(out)


def import_(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="WARC files, HTML files or folders.")],
    out: o.Out = None,
    processes: o.Processes = None,
    duplicates: o.Duplicates = None,
    wrapper: o.Wrapper = None,
    model: o.Model = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    steps: o.Steps = None,
    config: o.Config = None,
) -> None:
    """Run WARC files or saved HTML through the same steps as a crawl."""
    from crawlstream import run
    from crawlstream.cli.display import follow_to_end, watched
    from crawlstream.settings import load

    settings = load(context.params | {"paths": None})
    follow_to_end(watched(run.import_files(settings, paths), settings, "import"), run.require_out(settings))
