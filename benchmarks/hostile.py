"""Crawls many hosts on loopback, without and then with a fifth of them hostile, and compares the good hosts' times.

    python -m benchmarks.hostile

The crawl is killed if its processes together pass the memory cap. Needs Linux, where all of 127/8 is loopback.
"""

import argparse
import gzip
import resource
import socket
import ssl
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any

import psutil
import trustme

from tests.crawler.answers import OK, REFUSED, SHOWN, coded, endless, typed
from tests.crawler.traps import TRAPS
from tests.product import Running, rows
from tests.web import Dns, Reply, Request, Web, html, tree

Site = Callable[[Request], Any]


def behind_home(answer: Any) -> Site:
    return lambda request: html(request.host, ["/1", "/2"]) if request.path == "/" else answer


def hostile_sites() -> list[tuple[Any, Site]]:
    """Each with its robots.txt."""
    answers = [
        *(answer for answer, _ in REFUSED.values()),
        *(SHOWN[name] for name in ("quoted header", "length before compression", "bytes past the length")),
        endless(OK + b"\r\n", b" ", 1.0),
        endless(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n", bytes(2**16)),
        Reply(after=3600),
        Reply(status=500),
        Reply(status=429, headers={"Retry-After": 5}),
        Reply(status=503, headers={"Retry-After": 86400}),
        Reply("<title>Just a moment...</title>", 403),
        coded(gzip.compress(bytes(2**28)), "gzip"),
    ]
    sitemap_bomb = typed(gzip.compress(b"<urlset>" + b" " * 2**26), "application/gzip")
    return [
        *((None, behind_home(answer)) for answer in answers),
        *((None, trap) for trap in TRAPS),
        *(
            (robots, behind_home(None))
            for robots in (Reply(status=503), Reply(after=3600), "User-agent: *\nCrawl-delay: 1e9")
        ),
        ("Sitemap: /map.gz", behind_home(sitemap_bomb)),
    ]


@dataclass
class Run:
    status: int
    seconds: float
    peak_mb: float
    missing: int
    finishes: list[float]
    """For each good host, from the crawl's first request to the host's last answer."""
    most_requests: int
    outcomes: Counter[str]


def crawl(options: argparse.Namespace, *, with_hostile: bool) -> Run:
    addresses = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(options.hosts)]
    good = {address for number, address in enumerate(addresses) if number % 5}
    kinds, ordinary = [*hostile_sites(), "dns", "tls", "closed"], (None, tree(options.pages))
    sites: dict[str, Any] = {address: kinds[number % len(kinds)] for number, address in enumerate(addresses[::5])}

    def respond(request: Request) -> Any:
        robots, site = sites.get(request.host, ordinary)
        return robots if request.path == "/robots.txt" else site(request)

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("untrusted.test").configure_cert(context)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        dns = stack.enter_context(closing(Dns({})))
        web = stack.enter_context(closing(Web(respond=respond, addresses=addresses)))
        untrusted = stack.enter_context(closing(Web(addresses=addresses[::5], tls=context)))

        def seed(address: str) -> str:
            if sites.get(address) == "closed":
                (unheard := stack.enter_context(socket.socket())).bind((address, 0))
                return f"http://{address}:{unheard.getsockname()[1]}/"
            if sites.get(address) == "dns":
                return web.url("/", f"{address}.test")
            return (untrusted if sites.get(address) == "tls" else web).url("/p/0" if address in good else "/", address)

        (folder / "seeds").write_text("\n".join(seed(own) for own in addresses if with_hostile or own in good))
        started = time.monotonic()
        running = Running(
            *("crawl", "--seeds", folder / "seeds", "--out", folder / "out", "--allow-network", "127.1.0.0/16"),
            *("--delay", options.delay, "--timeout", options.timeout),
            env={"CRAWLSTREAM_DNS": dns.address},
        )
        stack.callback(running.kill)
        peak_mb = watch(running, options.memory_mb)
        stored = {row["url"] for name in ("pages", "duplicates") for row in rows(folder / "out", name)}
        expected = {web.url(f"/p/{page}", address) for address in good for page in range(options.pages)}
        last = {request.host: request.ended for request in web.log if request.host in good}
        return Run(
            status=running.process.returncode,
            seconds=time.monotonic() - started,
            peak_mb=peak_mb,
            missing=len(expected - stored),
            finishes=[ended - web.log[0].began for ended in last.values()],
            most_requests=max(Counter(request.host for request in web.log).values()),
            outcomes=Counter(row["outcome"] for row in rows(folder / "out", "fetches")),
        )


def watch(running: Running, cap_mb: int) -> float:
    """Waits for the crawl, and returns the peak of its processes' summed resident memory."""
    reader = Thread(target=running.finish, args=(None,))
    reader.start()
    peak_mb = 0.0
    while reader.is_alive():
        with suppress(psutil.Error):
            processes = [psutil.Process(running.process.pid), *running.workers()]
            peak_mb = max(peak_mb, sum(process.memory_info().rss for process in processes) / 2**20)
        if peak_mb > cap_mb:
            with suppress(ProcessLookupError):
                running.signal(9)
        reader.join(0.1)
    return peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--pages", type=int, default=30, help="on each good host")
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--timeout", type=float, default=30.0)
    parser.add_argument("--memory-mb", type=int, default=1024)
    options = parser.parse_args()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    runs = []
    for name, with_hostile in (("good hosts alone", False), ("with hostile hosts", True)):
        runs.append(run := crawl(options, with_hostile=with_hostile))
        print(
            f"{name}: exit {run.status} after {run.seconds:.0f} s, peak {run.peak_mb:.0f} MB, "
            f"{run.missing} good pages missing, at most {run.most_requests} requests to a host\n"
            f"  good hosts finished: median {median(run.finishes):.1f} s, last {max(run.finishes):.1f} s\n"
            f"  {dict(run.outcomes.most_common())}",
            flush=True,
        )
    print(f"The last good host finished {max(runs[1].finishes) / max(runs[0].finishes) - 1:+.1%} later.")
    sys.exit(any(run.status or run.missing for run in runs))


if __name__ == "__main__":
    main()
