"""Three fetchers and two processors through every kind of failure, in one run.

    python -m benchmarks.chaos [--hosts 200] [--pages 250] [--delay 1]

It runs in network namespaces of its own (unshare, nsenter and ip), and exits non-zero if a page is lost, a row is
written twice, or the test web's log shows a pause cut short.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from crawlstream.output import open_dataset
from deploy.servers import Kafka, Redis
from tests.product import Running, run, wait_until
from tests.web import Web, tree

SERVERS, HUB, ISLAND = "10.77.0.1", "10.77.255.1", "10.77.255.2"
FREEZE = 13.0
"""Longer than a lease at --timeout 3, and than the consumer group's time-out."""


def shell(*commands: str) -> None:
    for command in commands:
        subprocess.run(command.split(), check=True)


def make_island(stack: ExitStack) -> list[str]:
    """A second namespace, cabled to ours. Returns the prefix that runs a command there."""
    holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE))
    wait_until(lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
    there = f"nsenter --target {holder.pid} --net"
    shell(
        "ip link set lo up",
        "ip route add local 10.77.0.0/17 dev lo",
        f"ip link add hub type veth peer name island netns {holder.pid}",
        f"ip address add {HUB}/24 dev hub",
        "ip link set hub up",
        f"{there} ip address add {ISLAND}/24 dev island",
        f"{there} ip link set island up",
        f"{there} ip route add 10.77.0.0/17 via {HUB}",
    )
    return there.split()


def scenario(folder: Path, hosts: int, pages: int, delay: float) -> dict[str, int]:
    with ExitStack() as stack:
        island = make_island(stack)
        redis = stack.enter_context(Redis(folder / "redis", SERVERS))
        kafka = stack.enter_context(Kafka(folder / "kafka", SERVERS))
        addresses = [f"10.77.{1 + number // 250}.{1 + number % 250}" for number in range(hosts)]
        web = Web(respond=tree(pages), addresses=addresses)
        stack.callback(web.close)
        cluster = ["--redis", redis.url, "--kafka", kafka.address]
        seeded = run("seed", *(web.url("/p/0", host) for host in addresses), "--delay", delay, *cluster)
        assert seeded.returncode == 0, seeded.stderr

        def node(*arguments: object, prefix: list[str] | None = None) -> Running:
            env = {"CRAWLSTREAM_COMMIT_SECONDS": "3"}
            running = Running(*arguments, "--until-done", *cluster, env=env, prefix=prefix or ())
            stack.callback(running.kill)
            return running

        def fetcher(name: str, prefix: list[str] | None = None) -> Running:
            return node("fetch", "--timeout", 3, "--user-agent", name, prefix=prefix)

        def processor(prefix: list[str] | None = None) -> Running:
            return node("process", "--out", folder / "out", "--processes", 1, prefix=prefix)

        nodes = {"doomed": fetcher("doomed"), "frozen": fetcher("frozen"), "cut off": fetcher("cut off", island)}
        nodes |= {"first": processor(), "second": processor(island)}
        thawed = 0.0

        def kill_nodes() -> None:
            nodes.pop("doomed").kill()
            nodes.pop("first").kill()
            nodes.update(first=processor())

        def freeze() -> None:
            nonlocal thawed
            for number, pause in ((signal.SIGSTOP, FREEZE), (signal.SIGCONT, 0)):
                thawed = time.monotonic()
                nodes["frozen"].signal(number)
                nodes["second"].signal(number)
                time.sleep(pause)

        def partition() -> None:
            """The island loses Redis and Kafka but still reaches the web, so it could go on being impolite."""
            for verb, pause in (("add", FREEZE), ("del", 0)):
                shell(f"{' '.join(island)} ip route {verb} blackhole {SERVERS}/32")
                time.sleep(pause)

        def crash(server: Redis | Kafka) -> None:
            server.kill()
            time.sleep(1)
            server.start()

        events: dict[str, Callable[[], None]] = {
            "kill -9 of a fetcher and a processor": kill_nodes,
            "a node joining": lambda: nodes.update(joined=fetcher("joined")),
            "SIGSTOP of a fetcher and a processor": freeze,
            "a Redis crash": lambda: crash(redis),
            "a Kafka crash": lambda: crash(kafka),
            "a partition": partition,
        }
        wait_until(lambda: len({request.headers["user-agent"] for request in web.log}) == 3, 120)
        late = 0
        for number, (name, event) in enumerate(events.items(), 1):
            wait_until(lambda: len(web.log) > hosts * pages * number / (len(events) + 4), 600)  # noqa: B023
            print(f"{len(web.log):>7,} requests: {name}", file=sys.stderr, flush=True)
            late += len({(request.host, request.path) for request in web.log}) >= hosts * (pages + 1)
            event()
        for name, running in nodes.items():
            status, output = running.finish(timeout=900)
            assert status == 0 and "Traceback" not in output, f"{name}: {output}"

    expected = {web.url(f"/p/{number}", host) for host in addresses for number in range(pages)}
    figures = {"pages": len(expected), "events after the last fetch": late}
    for dataset in ("pages", "fetches"):
        urls = Counter(open_dataset(str(folder / "out"), dataset).to_table(["url"])["url"].to_pylist())
        figures |= {
            f"lost from {dataset}": len(expected - urls.keys()),
            f"twice in {dataset}": urls.total() - len(urls),
        }
    figures["fetched again"] = sum(web.hits().values()) - len(expected)
    figures["requests by the node that joined"] = sum(r.headers["user-agent"] == "joined" for r in web.log)
    # The promise allows a request that a node had begun when it froze. It arrives the moment that the node thaws.
    begun = [r for r in web.log if r.headers["user-agent"] == "frozen" and 0 <= r.began - thawed < 0.25]
    figures["requests begun before a freeze"] = len(begun)
    web.log = [request for request in web.log if not any(request is exempt for exempt in begun)]
    figures["pauses cut short"] = sum(pause < delay for pause in web.pauses())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--pages", type=int, default=250, help="on each host")
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.isolated:
        from deploy.servers import fetch_kafka

        fetch_kafka()
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp("unshare", ["unshare", "--net", *as_root, *sys.orig_argv, "--isolated"])
    with tempfile.TemporaryDirectory() as folder:
        figures = scenario(Path(folder), arguments.hosts, arguments.pages, arguments.delay)
    print(json.dumps(figures, indent=1))
    sys.exit(any(count for name, count in figures.items() if name.startswith(("lost", "twice", "pauses"))))


if __name__ == "__main__":
    main()
