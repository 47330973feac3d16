"""Every command and Python call that the other benchmarks leave out, on a small input and a large one."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import crawlstream
from benchmarks import web
from benchmarks.measure import CRAWLSTREAM, Cost, Servers, measure, scratch, servers

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
_TUNED_ON = ("en-US", "zh-CN")

_ON_PAGES = [
    "crawl {starts} --out corpus --delay 0 --warc",
    "crawl --out corpus --refresh",
    "import {folders} --out from-html",
    "import corpus/warc --out from-warc",
    "status corpus",
    "explain corpus {url}",
    "tail corpus",
    "retry corpus",
    "export corpus pages.jsonl",
    "export corpus pages.csv",
    "export corpus pages.xlsx",
    "export corpus pages.db",
    "export corpus notes/ --markdown",
    "compact corpus compacted",
    "corpus search corpus 'package manager'",
    "corpus search corpus 'kernel modules'",
    "corpus similar corpus {url}",
    "corpus keywords corpus",
    "corpus quality corpus",
    "corpus features corpus",
    "corpus report corpus",
    "corpus topics corpus",
    "corpus vectors corpus",
    "train labelled.jsonl --out own.bin",
    "evaluate labelled.jsonl --model own.bin",
    "wrapper learn {samples} --one --save rules.toml",
    "wrapper apply rules.toml {folders}",
    "python for _ in crawlstream.iter_pages({start_list}, 'iterated', delay=0): pass",
    "python for folder in {folder_list}: [crawlstream.analyse(p.read_bytes()) for p in Path(folder).glob('*.html')]",
    "python crawlstream.read_status('corpus')",
    "python crawlstream.latest_pages('corpus')",
    "reset corpus --yes",
]
_ON_URLS = [
    "seed --seeds seeds.txt",
    "status",
    "explain https://site1.example/news/1.html",
    "pause",
    "resume",
    "set delay=2",
    "block --host site1.example",
    "unblock --host site1.example",
    "retry",
    "reset --yes",
]


def _run(line: str) -> Cost:
    if line.startswith("python "):
        return measure([sys.executable, "-c", f"import crawlstream\nfrom pathlib import Path\n{line[7:]}"])
    return measure([*CRAWLSTREAM, *shlex.split(line)])


def _on_pages(languages: list[str]) -> Iterator[Cost]:
    """Each language of the handbook is a site of 127 pages."""
    folders = [str(HANDBOOK / language) for language in languages]
    site, hosts = web.from_disk([Path(folder, "index.html") for folder in folders])
    with web.serving(site) as served, scratch() as folder, chdir(folder):
        starts = [served.url(*start) for start in hosts]
        samples = sorted(Path(folders[0]).glob("sect.*.html"))[: 3 + len(languages)]
        names = {"start_list": starts, "folder_list": folders, "url": served.url(hosts[0][0], "/sect.apt-get.html")}
        names |= {"starts": shlex.join(starts), "folders": shlex.join(folders), "samples": " ".join(map(str, samples))}
        for line in _ON_PAGES:
            if line.startswith("train"):
                _label(Path("labelled.jsonl"))
            yield _run(line.format(**names))


def _label(file: Path) -> None:
    rows = crawlstream.latest_pages("corpus", ["url", "text"]).to_pylist()
    labelled = ({"text": row["text"], "label": "section" if "/sect." in row["url"] else "chapter"} for row in rows)
    file.write_text("".join(json.dumps(row) + "\n" for row in labelled))


def _on_urls(count: int, running: Servers) -> Iterator[Cost]:
    with scratch() as folder, chdir(folder):
        Path("seeds.txt").write_text("".join(f"https://site{n % 9973}.example/news/{n}.html\n" for n in range(count)))
        cluster = shlex.join(running.new_crawl())
        for line in _ON_URLS:
            yield _run(f"{line} {cluster}")


def _show(title: str, lines: list[str], small: list[Cost], large: Iterator[Cost]) -> None:
    print(f"\n{title}\n{'seconds':>16}{'CPU seconds':>16}{'peak MB':>8}")
    for line, one, other in zip(lines, small, large, strict=True):
        figures = f"{one.wall:8.2f}{other.wall:8.2f}{one.cpu:8.2f}{other.cpu:8.2f}{other.peak_mb:8.0f}"
        print(f"{figures}  {line}", flush=True)


def commands(options: Namespace) -> None:
    """Each other command and Python call, on a small input and a large one."""
    languages = sorted(path.name for path in HANDBOOK.iterdir() if path.name not in _TUNED_ON)
    title = f"The Debian handbook in French, and in {len(languages)} languages"
    _show(title, _ON_PAGES, list(_on_pages(["fr-FR"])), _on_pages(languages))
    with servers() as running:
        small, large = list(_on_urls(1000, running)), _on_urls(1_000_000, running)
        _show("A cluster crawl of a thousand URLs, and of a million", _ON_URLS, small, large)
