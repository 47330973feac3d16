"""Exports a million rows to each target, and reports the command's peak memory and CPU time.

    python benchmarks/export.py [--rows N] [--only NAME...]

The rows are made up: pages of about 1 KB of text, and records of six fields. The databases are those of the tests.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

RECORDS = ["--dataset", "records"]
CASES = {
    "pages.jsonl": [],
    "compact": [],
    "records.csv": [*RECORDS, "--language", "zh"],
    "records.xlsx": RECORDS,
    "records.db": RECORDS,
    "mariadb": RECORDS,
    "postgresql": RECORDS,
    "mongodb": RECORDS,
    "records.xml": RECORDS,
    "pages.csv": [],
    "pages.parquet": [],
}
BATCH = 2000


def build(corpus, rows):
    from stream.datasets import DatasetFile

    chance, now = random.Random(0), datetime.now(UTC)
    words = ["".join(chance.choices("的一是了我不人在他有这个上们来到时大地为abcdefgh", k=4)) for _ in range(5000)]
    texts = [" ".join(chance.choices(words, k=100)) for _ in range(4999)]
    for dataset in ("pages", "records", "duplicates"):
        (corpus / dataset).mkdir(parents=True)
    DatasetFile("duplicates", corpus / "duplicates" / "0.parquet").close()
    for first in range(0, rows, 25 * BATCH):
        pages, records = (DatasetFile(name, corpus / name / f"{first:09}.parquet") for name in ("pages", "records"))
        for start in range(first, min(rows, first + 25 * BATCH), BATCH):
            numbers = range(start, min(rows, start + BATCH))
            usual = [
                {"id": f"{n:032x}", "url": f"http://a.test/{n}", "host": "a.test", "fetched_at": now} for n in numbers
            ]
            pages.add([row | {"language": "zh", "text": chance.choice(texts)} for row in usual])
            fields = {"author": words[0], "published": "2024-05-06", "pages": 300, "tags": words[:2]}
            own = [json.dumps(fields | {"title": texts[n % 4999][:30], "price": n / 100}) for n in numbers]
            records.add([row | {"rule": "item", "index": 0, "fields": f} for row, f in zip(usual, own, strict=True)])
        pages.close()
        records.close()


def measure(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "crawlstream", *map(str, arguments)], stdout=subprocess.PIPE)
    said = process.stdout.read().decode().partition(" to ")[0].splitlines()
    _, status, usage = os.wait4(process.pid, 0)
    outcome = " ".join(said[0].split()) if said and not status else "FAILED"
    return f"{usage.ru_maxrss / 1024:5.0f} MB {usage.ru_utime + usage.ru_stime:6.1f} s  {outcome}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.build:
        return build(options.build, options.rows)
    from tests import databases

    with tempfile.TemporaryDirectory() as scratch:
        corpus, out = Path(scratch, "corpus"), Path(scratch, "out")
        # In a process of its own, because a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, __file__, "--build", corpus, "--rows", str(options.rows)], check=True)
        for name in options.only:
            with getattr(databases, name, lambda name=name: nullcontext(out / name))() as target:
                command = "compact" if name == "compact" else "export"
                print(f"{name:<14}", measure(command, corpus, target, *CASES[name]), flush=True)
            shutil.rmtree(out, ignore_errors=True)
    return None


if __name__ == "__main__":
    main()
