"""What more nodes buy, and how soon consumers hear of a page."""

import json
import subprocess
import time
from argparse import Namespace
from contextlib import ExitStack, closing
from datetime import datetime
from statistics import quantiles

from kafka import KafkaConsumer

from benchmarks import web
from benchmarks.measure import CRAWLSTREAM, measure, scratch, servers


def _start(stack: ExitStack, *arguments: object) -> None:
    command = [*CRAWLSTREAM, *map(str, arguments)]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    stack.callback(process.terminate)


def _seed(served: web.Web, hosts: int, cluster: list[str], delay: float) -> None:
    measure([*CRAWLSTREAM, "seed", *(served.url(web.address(n)) for n in range(hosts)), "--delay", delay, *cluster])


def nodes(options: Namespace) -> None:
    """One, two and four fetchers of 25 connections each, against 200 hosts that take 200 ms to answer."""
    rates = {}
    with web.serving(web.made_up(10_000), latency=0.2) as served, servers() as running:
        for count in (1, 2, 4):
            cluster = running.new_crawl()
            _seed(served, 200, cluster, 0)
            with ExitStack() as stack:
                for _ in range(count):
                    _start(stack, "fetch", "--connections", 25, *cluster)
                time.sleep(8)
                before, started = served.pages, time.monotonic()
                time.sleep(12)
                rates[count] = (served.pages - before) / (time.monotonic() - started)
    print(
        "\n"
        + "\n".join(f"{n} fetcher(s): {rate:.0f} pages a second, {rate / rates[1]:.2f}x" for n, rate in rates.items())
    )


def latency(options: Namespace) -> None:
    """From a response to its classified message, at 100 pages a second."""
    with web.serving(web.made_up(40)) as served, servers() as running, scratch() as out, ExitStack() as stack:
        cluster = running.new_crawl()
        first = web.address(999)
        measure([*CRAWLSTREAM, "seed", served.url(first), "--exclude", first, *cluster])
        topic = f"{cluster[-1]}.pages.classified"
        consumer = KafkaConsumer(
            topic, bootstrap_servers=cluster[3], auto_offset_reset="earliest", consumer_timeout_ms=60_000
        )
        stack.enter_context(closing(consumer))
        _start(stack, "fetch", *cluster)
        _start(stack, "process", "--out", out, *cluster)
        # One page first, so that the nodes are up when the clock starts.
        next(consumer)
        _seed(served, 100, cluster, 1)
        delays = []
        for message in consumer:
            delays.append(time.time() - datetime.fromisoformat(json.loads(message.value)["fetched_at"]).timestamp())
            if len(delays) == 4000:
                break
    cuts = quantiles(delays, n=100)
    print(f"\nResponse to consumer, {len(delays):,} pages: median {cuts[49]:.2f} s, 99th percentile {cuts[98]:.2f} s.")
