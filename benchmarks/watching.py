"""How soon `status` and the dashboard answer during a large crawl, and what a viewer costs that crawl.

    python -m benchmarks.watching [local] [cluster] [--hosts 100000] [--urls 10000000] [--seconds 30] [--turns 3]

The viewer asks for what the open page asks for, as often. The browser is not counted: it is seldom on the same machine.
"""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from statistics import median

import psutil

from benchmarks import web
from benchmarks.measure import CRAWLSTREAM, measure, scratch, servers
from crawlstream.cluster import Cluster
from crawlstream.local import Local
from crawlstream.settings import ClusterSettings
from crawlstream.status import whole_tally
from frontier.store import Entry, Store
from frontier.task import Task, pack
from frontier.urls import key_of
from tests.product import Running, wait_until
from tests.watching import get_json, listening

POLLED = {"overview?seconds=300": 1.0, "hosts?limit=50": 2.0, "pages": 2.0}
LOOPBACK = ("--allow-network", "127.0.0.0/8")


def fill(store: Store, served: web.Web, hosts: int, each: int) -> None:
    # A stored task leaves its host out, so one list serves them all.
    tasks = [pack(Task(served.url("host", f"/{number}"), depth=1), "host") for number in range(each)]
    batch: list[Entry] = []
    for host in map(web.address, range(hosts)):
        batch += (Entry(host, key_of(served.url(host, f"/{number}")), task) for number, task in enumerate(tasks))
        if len(batch) >= 10_000:
            store.add(batch)
            batch = []
    store.add(batch)


def cpu(pids: list[int]) -> float:
    total = 0.0
    for root in map(psutil.Process, pids):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
    return total


def seconds_until_answered(url: str) -> float:
    """A reading that is not ready is answered without its figures, which does not count."""
    started = time.monotonic()
    while not (answer := get_json(url)) or ("overview" in url and "status" not in answer):
        time.sleep(0.02)
    return time.monotonic() - started


def view(url: str, seconds: float) -> list[float]:
    end = time.monotonic() + seconds

    def poll(path: str) -> list[float]:
        times = []
        while time.monotonic() < end:
            times.append(seconds_until_answered(f"{url}/api/{path}"))
            time.sleep(max(0, min(POLLED[path], end - time.monotonic())))
        return times

    with ThreadPoolExecutor() as threads:
        return [taken for times in threads.map(poll, POLLED) for taken in times]


def report(options: argparse.Namespace, where: list[object], store: Store, pids: list[int], start: Callable) -> None:
    def processed() -> int:
        return sum(whole_tally(store).outcomes.values())

    wait_until(processed, timeout=300)
    print(f"  {store.counts().seen:,} URLs on {options.hosts:,} hosts, while the crawl runs")
    runs = [measure([*CRAWLSTREAM, "status", *where]) for _ in range(5)]
    print(f"  status: median {median(r.wall for r in runs):.2f} s, {median(r.cpu for r in runs):.2f} s of it CPU")
    dashboard, url = listening(start, "dashboard", *where)
    for path in (*POLLED, "hosts?sort=errors", "hosts?q=7.1"):
        before, taken = cpu([dashboard.process.pid]), seconds_until_answered(f"{url}/api/{path}")
        print(f"  first {path}: {taken:.2f} s, {cpu([dashboard.process.pid]) - before:.2f} s of CPU")
    totals, answers = {False: [0.0] * 4, True: [0.0] * 4}, []
    for turn in range(2 * options.turns):
        # The order turns round, so that a drift in the crawl's pace falls on both alike.
        watched = turn % 4 in (1, 2)
        before = time.monotonic(), processed(), cpu(pids), cpu([dashboard.process.pid])
        answers += view(url, options.seconds) if watched else time.sleep(options.seconds) or []
        after = time.monotonic(), processed(), cpu(pids), cpu([dashboard.process.pid])
        totals[watched] = [
            total + end - began for total, began, end in zip(totals[watched], before, after, strict=True)
        ]
    print(f"  {len(answers)} later answers: median {median(answers):.3f} s, slowest {max(answers):.2f} s")
    for watched, (wall, pages, crawl_cpu, own) in totals.items():
        print(
            f"  {'watched' if watched else 'unwatched':9}: {pages / wall:.0f} pages a second, "
            f"{pages / (crawl_cpu + own):.0f} per CPU-second; the crawl used {crawl_cpu / wall:.2f} cores, and the "
            f"dashboard {own / wall:.4f}, which is {own / crawl_cpu:.1%} of that"
        )
    print(f"  load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


def run(kind: str, options: argparse.Namespace) -> None:
    each = options.urls // options.hosts
    print(kind)
    with ExitStack() as stack:
        served, out = stack.enter_context(web.serving(web.made_up(each))), stack.enter_context(scratch())

        def start(*arguments: object) -> Running:
            stack.callback((command := Running(*arguments)).kill)
            return command

        seed = (served.url(web.address(0)), "--scope", "any")
        if kind == "local":
            measure([*CRAWLSTREAM, "crawl", *seed, "--out", out, "--max-pages", 1])
            measure([*CRAWLSTREAM, "set", out, "max_pages=default"])
            where, store, pids = [out], Local(str(out)).store(), []
            commands = [("crawl", "--out", out, *LOOPBACK)]
        else:
            own = stack.enter_context(servers())
            where, pids = own.new_crawl(), [own.redis.pid, own.kafka.pid]
            measure([*CRAWLSTREAM, "seed", *seed, *where])
            store = Cluster(where[-1], ClusterSettings(redis=own.redis.url)).store()
            commands = [("fetch", *LOOPBACK, *where), ("process", "--out", out, *where)]
        fill(store, served, options.hosts, each)
        report(options, where, store, pids + [start(*command).process.pid for command in commands], start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="local|cluster", default=["local", "cluster"])
    parser.add_argument("--hosts", type=int, default=100_000)
    parser.add_argument("--urls", type=int, default=10_000_000)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if not set(options.kinds) <= {"local", "cluster"}:
        parser.error("name local, cluster or both")
    for kind in options.kinds:
        run(kind, options)


if __name__ == "__main__":
    main()
