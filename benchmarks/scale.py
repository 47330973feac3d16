"""How crawlstream behaves as the job grows or shrinks."""

import os
import ssl
import time
from argparse import Namespace
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
import redis
import trustme

from benchmarks import web
from benchmarks.measure import CRAWLSTREAM, alternate, measure, scratch, servers
from benchmarks.speed import fetch_until_drained
from crawlstream.cluster import Cluster
from crawlstream.local import Local
from crawlstream.settings import ClusterSettings
from crawlstream.status import whole_tally
from deploy.servers import Redis
from frontier.admission import Admission
from frontier.policy import Policy
from frontier.store import Ack, Report, Store
from frontier.task import Task

LOOPBACK = ("--allow-network", "127.0.0.0/8")


def _crawl(served: web.Web, hosts: int, out: Path) -> list[object]:
    return [*CRAWLSTREAM, "crawl", *(served.url(web.address(n)) for n in range(hosts)), "--out", out, "--delay", 0]


def small(options: Namespace) -> None:
    """From start to exit on a ten-page site, and --help."""
    with web.serving(web.made_up(10)) as served, scratch() as folder:
        crawls = [measure(_crawl(served, 1, folder / str(run))).wall for run in range(5)]
    helps = [measure([*CRAWLSTREAM, "--help"]).wall for _ in range(5)]
    print(f"\nTen pages: {median(crawls):.2f} s. --help: {median(helps):.2f} s.")


def cores(options: Namespace) -> None:
    """The whole job on two cores against one. The server shares the same cores, so its time is taken off."""
    site, starts = web.manuals()
    available = sorted(os.sched_getaffinity(0))

    def seconds(count: int) -> tuple[float]:
        os.sched_setaffinity(0, available[:count])
        with web.serving(site) as served, scratch() as out:
            cost = measure(
                [*CRAWLSTREAM, "crawl", *(served.url(*start) for start in starts), "--out", out, "--delay", 0]
            )
            return (cost.wall - served.cpu / count,)

    [one], [two] = alternate({"one": lambda: seconds(1), "two": lambda: seconds(2)}, options.runs).values()
    os.sched_setaffinity(0, available)
    print(f"\nOne core: {one:.1f} s. Two: {two:.1f} s, {one / two:.2f} times as fast.")


def soak(options: Namespace) -> None:
    """Memory and the log's size through a long crawl of --soak-pages made-up pages."""
    hosts, total = 100, options.soak_pages
    marks = [mark for mark in (10_000, 30_000, 100_000, 300_000) if mark < total] + [total]
    peaks: dict[str, float] = defaultdict(float)
    print(f"\nPeak MB in each stretch of a {total:,}-page crawl")
    with web.serving(web.made_up(total // hosts)) as served, scratch() as out:
        local, store = Local(str(out)), None

        def look() -> None:
            nonlocal store
            with suppress(psutil.Error, OSError):
                for process in psutil.Process().children(recursive=True):
                    words = process.cmdline()
                    kind = next((k for k in ("stream.analyser", "crawlstream.worker", "crawl") if k in words), None)
                    if kind == "crawlstream.worker":
                        kind = "processor" if process.children() else "fetcher"
                    if kind:
                        peaks[kind] = max(peaks[kind], process.memory_info().rss / 2**20)
                peaks["log on disk"] = max(peaks["log on disk"], (local.state / "log.sqlite").stat().st_size / 2**20)
                store = store or local.store()
            if store and marks and sum(whole_tally(store).outcomes.values()) >= marks[0] * 0.995:
                print(
                    f"{marks.pop(0):>9,} " + ", ".join(f"{k} {mb:.0f}" for k, mb in sorted(peaks.items())), flush=True
                )
                peaks.clear()

        cost = measure(_crawl(served, hosts, out), stop_when=look)
    print(f"{total / cost.cpu:.0f} pages per CPU-second; the largest process peaked at {cost.peak_mb:.0f} MB.")


def broad(options: Namespace) -> None:
    """One fetcher on 10,000 hosts, with a 1 s delay, 200 ms responses and gzip; then the same with TLS."""
    hosts, pages = 10_000, 6
    with scratch() as folder, servers() as running:
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        # One certificate for each address would be fairer still, but a handshake costs the same either way.
        authority.issue_cert("*.site.localhost").configure_cert(tls)
        for context in (None, tls):
            with web.serving(web.made_up(pages), latency=0.2, zipped=True, tls=context) as served:
                names = [f"h{n}.site.localhost" if context else web.address(n) for n in range(hosts)]
                (folder / "seeds").write_text("\n".join(map(served.url, names)))
                cluster = running.new_crawl()
                # Names under localhost all resolve to one address, which stands for 10,000 here.
                shared = {"CRAWLSTREAM_HOSTS_PER_ADDRESS": str(hosts)} if context else {}
                measure([*CRAWLSTREAM, "seed", "--seeds", folder / "seeds", *cluster], env=shared)
                cost = fetch_until_drained(cluster, *LOOPBACK, env={"SSL_CERT_FILE": str(folder / "ca.pem")})
                print(
                    f"\nBroad crawl over {served.scheme}: {served.pages / cost.wall:.0f} pages a second from start to "
                    f"exit, {served.pages / cost.cpu:.0f} per CPU-second, {cost.peak_mb:.0f} MB, "
                    f"{served.connections / served.pages:.2f} connections a page."
                )


def tasks(first: int, count: int, hosts: int) -> list[Task]:
    """URLs of about 75 characters, each with a referrer. As in a crawl, fifty in a row come from one host."""
    made = []
    for number in range(first, first + count):
        site = f"https://www.site{number // 50 % hosts}.example.com"
        made.append(
            Task(f"{site}/news/2026/{number}/some-words-of-a-title.html", 3, f"{site}/news/page/{number // 50}")
        )
    return made


def fill(store: Store, first: int, count: int, hosts: int) -> None:
    admission = Admission(store, Policy(scope="any"))
    for start in range(first, first + count, 10_000):
        admission.add(tasks(start, min(10_000, first + count - start), hosts))


def work_off(store: Store, count: int) -> None:
    while count > 0 and (grants := store.lease("node", "token", 50, 8, 60, None)):
        acks = [Report(g.host, "token", b"", [Ack(task, page=True) for task in g.tasks], 0, 0, 0) for g in grants]
        store.settle(acks, 60, None)
        count -= sum(len(grant.tasks) for grant in grants)


def frontier(options: Namespace) -> None:
    """The cost of adding, leasing and acknowledging a URL at 100,000 and at --urls, and Redis's memory."""
    sample, hosts = 100_000, 2000
    with scratch() as folder, Redis(folder / "redis") as server:
        local, client = Local(str(folder)), redis.Redis.from_url(server.url)
        local.state.mkdir()
        empty = client.info("memory")["used_memory"]

        def cpu() -> float:
            return time.process_time() + sum(psutil.Process(server.pid).cpu_times()[:2])

        for name, store in (
            ("SQLite", local.store()),
            ("Redis", Cluster("b", ClusterSettings(redis=server.url)).store()),
        ):
            costs, held = [], 0
            for size in (sample, options.urls):
                fill(store, held, size - held, hosts)
                before = cpu()
                fill(store, size, sample, hosts)
                work_off(store, sample)
                costs.append((cpu() - before) / sample * 1e6)
                held = size + sample
            print(
                f"\n{name}: {costs[0]:.1f} µs a URL at {sample:,}, {costs[1]:.1f} at {options.urls:,}: "
                f"{costs[1] / costs[0]:.2f} times."
            )
        counts, full = store.counts(), client.info("memory")["used_memory"]
        client.delete(*client.keys("crawlstream:b:q*"))
        seen = client.info("memory")["used_memory"]
        print(
            f"Redis: {(seen - empty) / counts.seen:.1f} bytes a seen URL, "
            f"{(full - seen) / counts.queued:.1f} a queued one."
        )
