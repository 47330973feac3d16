"""A focused crawl against breadth first, on a web of real texts in which a tenth of the pages are on the topic.

    python -m benchmarks.focus TEXTS.jsonl.xz [--topic sports]

Each line has a `text` and a `topic`. Use texts that the model was not trained on. A link's text is the start of the
page that it leads to, or for half of the links only "more". --affinity is the share of links that stay on their
page's topic; the others lead anywhere. Figures are means over three starting pages, all off the topic.
"""

import argparse
import json
import lzma
import random
from collections import defaultdict
from html import escape
from itertools import product
from pathlib import Path

import crawlstream
from benchmarks import web
from benchmarks.measure import scratch
from crawlstream.output import open_dataset
from deploy.servers import free_port

LINKS = 10
STARTS = 3


def build(rows: list[dict[str, str]], topic: str, affinity: float, hosts: int, port: int) -> tuple[web.Site, list[str]]:
    chance = random.Random(1)
    others = [row for row in rows if row["topic"] != topic]
    size = min(3000, len(others) // 9 * 10, (len(rows) - len(others)) * 10)
    pages = chance.sample(others, size - size // 10) + chance.sample(
        [r for r in rows if r["topic"] == topic], size // 10
    )
    chance.shuffle(pages)
    by_topic = defaultdict(list)
    for number, page in enumerate(pages):
        by_topic[page["topic"]].append(number)

    def site(host: str, path: str) -> tuple[str, bytes] | None:
        if not path[1:].isdecimal():
            return None
        page, own = pages[int(path[1:])], random.Random(path)
        links = ""
        for _ in range(LINKS):
            target = own.choice(by_topic[page["topic"]]) if own.random() < affinity else own.randrange(size)
            words = pages[target]["text"].partition("\n")[0][:60] if own.random() < 0.5 else "more"
            links += f'<a href="//{web.address(target % hosts)}:{port}/{target}">{escape(words)}</a> '
        return (
            "text/html",
            f'<meta charset="utf-8"><article><p>{escape(page["text"])}</article><nav>{links}</nav>'.encode(),
        )

    return site, [page["topic"] for page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--topic", default="sports")
    parser.add_argument("--affinity", type=float, nargs="+", default=[0.0, 0.5])
    parser.add_argument("--hosts", type=int, default=5)
    options = parser.parse_args()
    with lzma.open(options.texts) as lines:
        rows = [json.loads(line) for line in lines]
    for affinity in options.affinity:
        port = free_port()
        site, topics = build(rows, options.topic, affinity, options.hosts, port)
        starts = [number for number, topic in enumerate(topics) if topic != options.topic][:STARTS]
        found = [0, 0]
        with web.serving(site, port=port) as served:
            for start, focused in product(starts, (False, True)):
                with scratch() as out:
                    seed = served.url(web.address(start % options.hosts), f"/{start}")
                    limits = {"max_pages": len(topics) // 5, "scope": "any", "allow_network": ["127.0.0.0/8"]}
                    crawlstream.crawl(seed, out, delay=0, focus=options.topic if focused else None, **limits)
                    fetches = open_dataset(str(out), "fetches").to_table(["url"])["url"].to_pylist()
                    found[focused] += sum(topics[int(url.rpartition("/")[2])] == options.topic for url in fetches)
        found = [round(count / STARTS) for count in found]
        print(
            f"Affinity {affinity}: of {len(topics) // 10} pages on the topic, in {len(topics) // 5} fetches, "
            f"breadth first found {found[0]} and --focus {found[1]}: {found[1] / found[0]:.1f} times as many."
        )


if __name__ == "__main__":
    main()
