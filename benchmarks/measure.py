"""Runs commands and measures what they cost."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from deploy.servers import Kafka, Redis

CRAWLSTREAM = [sys.executable, "-m", "crawlstream"]


@dataclass
class Cost:
    cpu: float
    """Seconds, over the command and all its descendants, start-up included."""
    wall: float
    peak_mb: float
    """Of the largest single process."""


def measure(command: Sequence[object], *, stop_when: Callable[[], object] = bool, env: Mapping[str, str] = {}) -> Cost:
    """`stop_when` is asked ten times a second. Once it says so, the command gets SIGTERM."""
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=os.environ | dict(env))
        looked = 0.0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(0.01)
            if time.monotonic() - looked > 0.1:
                looked = time.monotonic()
                peak = max([peak, *_peaks(process.pid)])
                if stop_when():
                    os.kill(process.pid, signal.SIGTERM)
                    stop_when = bool
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode not in (0, 128 + signal.SIGTERM):
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()[-3000:]}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, time.monotonic() - started, peak / 1024)


def _peaks(pid: int) -> Iterator[int]:
    """In KB. The figure that wait4 gives would count this process's memory, which the child had before its exec."""
    with suppress(OSError, IndexError):
        yield int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                yield from _peaks(int(child))


def alternate(contestants: Mapping[str, Callable[[], tuple[float, ...]]], runs: int) -> dict[str, list[float]]:
    """The median of each figure, with the contestants taking turns so that they meet the same machine."""
    results = [{name: run() for name, run in contestants.items()} for _ in range(runs)]
    return {
        name: [median(figures) for figures in zip(*(turn[name] for turn in results), strict=True)]
        for name in contestants
    }


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@dataclass
class Servers:
    redis: Redis
    kafka: Kafka

    def new_crawl(self) -> list[str]:
        """The options for a crawl that does not exist yet."""
        return ["--redis", self.redis.url, "--kafka", self.kafka.address, "--name", f"b{secrets.token_hex(4)}"]

    @property
    def redis_cpu(self) -> float:
        return sum(psutil.Process(self.redis.pid).cpu_times()[:4])


@contextmanager
def servers() -> Iterator[Servers]:
    with scratch() as folder, Redis(folder / "redis") as redis, Kafka(folder / "kafka") as kafka:
        yield Servers(redis, kafka)
