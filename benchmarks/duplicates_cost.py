"""CPU time and space of the duplicate index as it grows. It starts a Redis of its own.

python -m benchmarks.duplicates_cost DATA [--pages N]
"""

import argparse
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec
import psutil
import redis

from benchmarks.duplicates_cases import Document, document
from benchmarks.extraction_score import read_pages
from deploy.servers import Redis
from stream.duplicates.fingerprint import Fingerprinter
from stream.duplicates.index import DuplicateIndex
from stream.duplicates.records import Claim, Fingerprint
from stream.duplicates.redis import RedisIndexStore
from stream.duplicates.settings import DuplicateSettings, Method
from stream.duplicates.sqlite import SqliteIndexStore
from stream.duplicates.store import IndexStore

_IMPORT = """
import numpy, psutil, time
start = time.process_time()
import {}
print(time.process_time() - start, psutil.Process().memory_info().rss)
"""


class Subject(NamedTuple):
    store: IndexStore
    size: Callable[[], int]
    server_seconds: Callable[[], float]


@contextmanager
def sqlite_subject(folder: Path) -> Iterator[Subject]:
    with closing(sqlite3.connect(folder / "index.db", isolation_level=None)) as database:
        # As a local crawl opens it.
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4096;"
            "PRAGMA secure_delete = OFF; PRAGMA cache_size = -8000"
        )
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        yield Subject(SqliteIndexStore(database), lambda: database.execute(size).fetchone()[0], lambda: 0)


@contextmanager
def redis_subject(folder: Path) -> Iterator[Subject]:
    with Redis(folder) as server, redis.Redis.from_url(server.url) as client:
        # Resident memory includes what the allocator wastes.
        process = psutil.Process(server.pid)
        empty = process.memory_info().rss
        yield Subject(
            RedisIndexStore(client, "crawlstream:example:duplicates:"),
            lambda: process.memory_info().rss - empty,
            lambda: sum(client.info("cpu")[name] for name in ("used_cpu_user", "used_cpu_sys")),
        )


def per_thousand_words(work: Callable[[str | None, str, list[str]], object], pages: list[Document]) -> float:
    start = time.process_time()
    for page in pages:
        work(page.title, page.text, page.tokens)
    return (time.process_time() - start) * 1e6 / sum(len(page.tokens) for page in pages)


def fingerprints(pages: list[Document]) -> None:
    from datasketch import MinHash
    from xxhash import xxh32_intdigest

    blank = MinHash(num_perm=128, hashfunc=xxh32_intdigest)

    def with_datasketch(title: str | None, text: str, tokens: list[str]) -> None:
        runs = zip(tokens, tokens[1:], tokens[2:], strict=False)
        blank.copy().update_batch([" ".join(run).encode() for run in runs])

    typical = [page for page in pages if 700 <= len(page.tokens) <= 1300]
    print(f"| Fingerprint, {len(typical)} pages of 700 to 1,300 words | ms per 1,000 words |\n|---|--:|")
    for method in get_args(Method):
        cost = per_thousand_words(Fingerprinter(DuplicateSettings(method)).fingerprint, typical * 5)
        print(f"| {method} | {cost:.3f} |")
    print(f"| datasketch, the MinHash alone | {per_thousand_words(with_datasketch, typical * 5):.3f} |")
    print("\n| Import after NumPy | CPU s | Process MB |\n|---|--:|--:|")
    for module in ("stream.duplicates.fingerprint", "datasketch"):
        seconds, size = subprocess.check_output([sys.executable, "-c", _IMPORT.format(module)]).split()
        print(f"| {module} | {float(seconds):.2f} | {int(size) / 1e6:.0f} |")


def new_claim(number: int, like: Fingerprint, rng: random.Random) -> Claim:
    """A distinct page, which is the costliest kind, with a fingerprint as large as a real page's."""
    bands = tuple(rng.randbytes(len(band)) for band in like.bands)
    fingerprint = msgspec.structs.replace(like, content_hash=rng.randbytes(16).hex(), bands=bands)
    return Claim(rng.randbytes(16).hex(), 0, number, fingerprint)


def grow(subject: Subject, settings: DuplicateSettings, pages: list[Document], total: int, batch: int) -> Iterator[str]:
    """Yields the costs since the last row, each time that the index has grown tenfold."""
    make, rng = Fingerprinter(settings).fingerprint, random.Random(0)
    real = [make(page.title, page.text, page.tokens) for page in pages]
    index, count, memory = DuplicateIndex(subject.store, settings), 0, psutil.Process().memory_info().rss
    for size in sorted({total, *(10**power for power in range(4, 10) if 10**power < total)}):
        first, seconds, server_seconds = count, 0.0, subject.server_seconds()
        while count < size:
            claims = [new_claim(number, rng.choice(real), rng) for number in range(count, min(count + batch, size))]
            start = time.process_time()
            index.judge(claims)
            seconds += time.process_time() - start
            count += len(claims)
        own, server = (1000 * spent / (count - first) for spent in (seconds, subject.server_seconds() - server_seconds))
        growth = (psutil.Process().memory_info().rss - memory) / 1e6
        yield f"{count:,} | {subject.size() / count:.0f} | {own:.3f} | {server:.3f} | {growth:.0f}"


def main() -> None:
    subjects = {"sqlite": sqlite_subject, "redis": redis_subject}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of labelled pages, as for the extraction benchmark")
    parser.add_argument("--pages", type=int, default=100_000, help="how far each index grows")
    parser.add_argument("--batch", type=int, default=32, help="claims judged at once")
    parser.add_argument("--methods", nargs="+", choices=get_args(Method), default=get_args(Method))
    parser.add_argument("--stores", nargs="+", choices=subjects, default=list(subjects))
    parser.add_argument("--forget-after-days", type=float)
    arguments = parser.parse_args()

    pages = [
        document(row["id"], row.get("gold_title"), row["gold_text"])
        for row in read_pages(arguments.data)
        if row.get("gold_text")
    ]
    fingerprints(pages)
    print("\n| Store | Method | Pages | Bytes a page | Judge, ms a page | Server, ms a page | Own growth, MB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in arguments.stores:
        for method in arguments.methods:
            settings = DuplicateSettings(method, arguments.forget_after_days)
            with tempfile.TemporaryDirectory() as folder, subjects[name](Path(folder)) as subject:
                for row in grow(subject, settings, pages, arguments.pages, arguments.batch):
                    print(f"| {name} | {method} | {row} |", flush=True)


if __name__ == "__main__":
    main()
