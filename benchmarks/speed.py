"""crawlstream beside its peers, in pages per CPU-second."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks import web
from benchmarks.measure import CRAWLSTREAM, Cost, Servers, alternate, measure, scratch, servers
from crawlstream import heartbeats
from crawlstream.cluster import Cluster
from crawlstream.local import Local
from crawlstream.settings import ClusterSettings
from crawlstream.status import is_drained

Figures = dict[str, list[float]]


class Comparison(NamedTuple):
    title: str
    figures: Figures


def _peer(name: str, *arguments: object) -> list[object]:
    return [sys.executable, "-m", f"benchmarks.peers.{name}", *arguments]


def _rate(served: web.Web, run: Callable[[], Cost]) -> tuple[float, float, float]:
    """Pages are counted by the server, the same way for everyone."""
    before = served.pages
    cost = run()
    return (served.pages - before) / cost.cpu, served.pages - before, cost.peak_mb


def _show(title: str, figures: Figures) -> Comparison:
    print(f"\n{title}\n{'':24}{'pages/CPU-s':>12}{'pages':>8}{'peak MB':>9}{'ours is':>9}")
    for name, (rate, pages, peak) in figures.items():
        print(f"{name:24}{rate:12.0f}{pages:8.0f}{peak:9.0f}{figures['crawlstream'][0] / rate:8.1f}x", flush=True)
    return Comparison(title, figures)


def _crawl(seeds: list[str], out: Path, depth: int) -> list[object]:
    return [*CRAWLSTREAM, "crawl", *seeds, "--out", out, "--delay", 0, *(["--max-depth", depth] if depth else [])]


def _whole_job(title: str, site: web.Site, starts: list[tuple[str, str]], depth: int, runs: int) -> Comparison:
    with web.serving(site) as served:
        seeds = [served.url(*start) for start in starts]

        def ours() -> Cost:
            with scratch() as out:
                return measure(_crawl(seeds, out, depth))

        def usual() -> Cost:
            with scratch() as out:
                return measure(_peer("usual_stack", out, depth, *seeds))

        contestants = {"crawlstream": ours, "usual stack": usual}
        return _show(title, alternate({name: partial(_rate, served, run) for name, run in contestants.items()}, runs))


def manuals(options: Namespace) -> Comparison:
    """The whole job on Debian's manuals."""
    return _whole_job("Whole job, Debian's manuals", *web.manuals(), 0, options.runs)


def real(options: Namespace) -> Comparison | None:
    """The whole job on saved pages from the web. It needs --pages."""
    if options.pages is None:
        return print("\nSkipped the real pages: give --pages FOLDER.")
    return _whole_job("Whole job, real pages", *web.saved_pages(options.pages), 1, options.runs)


def _steps(site: web.Site, starts: list[tuple[str, str]], depth: int) -> dict[str, float]:
    """Milliseconds a page, from the workers' last heartbeats and the fetchers' processes."""
    with web.serving(site) as served, scratch() as out:
        local, meters, fetchers = Local(str(out)), {}, {}

        def look() -> None:
            for beat in heartbeats.read(local.store()) if served.pages else ():
                if beat.kind == "processor":
                    meters[beat.name] = beat.meter
                    continue
                with suppress(psutil.Error):
                    fetchers[beat.name] = sum(psutil.Process(int(beat.name.split("-")[-2])).cpu_times()[:2])

        whole = measure(_crawl([served.url(*start) for start in starts], out, depth), stop_when=look).cpu / served.pages
        totals = sum(map(Counter, meters.values()), Counter())
        costs = {"fetch": sum(fetchers.values()) / served.pages}
    costs |= {name[5:]: seconds / totals["pages"] for name, seconds in totals.items() if name.startswith("step:")}
    return {name: 1000 * cost for name, cost in (costs | {"other": whole - sum(costs.values()), "all": whole}).items()}


def steps(options: Namespace) -> None:
    """Where the whole job's CPU time goes."""
    jobs = {"manuals": (*web.manuals(), 0)} | ({"real": (*web.saved_pages(options.pages), 1)} if options.pages else {})
    for name, job in jobs.items():
        turns = [_steps(*job) for _ in range(options.runs)]
        costs = (f"{step} {median(turn[step] for turn in turns):.2f}" for step in turns[0])
        print(f"\nms of CPU a page, {name}: {', '.join(costs)}", flush=True)


def fetch_until_drained(cluster: Sequence[str], *options: object, env: dict[str, str] | None = None) -> Cost:
    """A fetcher node alone. With no processor the crawl is never done, so we stop it when the frontier is empty."""
    store = Cluster(cluster[-1], ClusterSettings(redis=cluster[1])).store()
    return measure([*CRAWLSTREAM, "fetch", *cluster, *options], stop_when=lambda: is_drained(store), env=env or {})


def _with_redis(running: Servers, run: Callable[[], Cost]) -> Cost:
    before = running.redis_cpu
    cost = run()
    cost.cpu += running.redis_cpu - before
    return cost


def _fetchers(title: str, site: web.Site, starts: list[tuple[str, str]], runs: int) -> Comparison:
    with web.serving(site) as served, servers() as running:
        seeds = [served.url(*start) for start in starts]

        def ours() -> Cost:
            cluster = running.new_crawl()
            measure([*CRAWLSTREAM, "seed", *seeds, "--delay", 0, *cluster])
            return _with_redis(running, lambda: fetch_until_drained(cluster))

        contestants = {
            "crawlstream": ours,
            "Crawlee, tuned": lambda: measure(_peer("crawlee_tuned", *seeds)),
            "Scrapy, tuned": lambda: measure(_peer("scrapy_tuned", *seeds)),
            "scrapy-redis": lambda: _with_redis(
                running, lambda: measure(_peer("scrapy_on_redis", running.redis.url, *seeds))
            ),
            "bare aiohttp": lambda: measure(_peer("bare_aiohttp", *seeds)),
        }
        return _show(title, alternate({name: partial(_rate, served, run) for name, run in contestants.items()}, runs))


def fetcher(options: Namespace) -> Comparison:
    """A fetcher node with Redis and Kafka, on Debian's manuals."""
    return _fetchers("Fetching and following links, Debian's manuals", *web.manuals(), options.runs)
