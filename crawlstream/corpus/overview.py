"""One HTML page that shows what a corpus holds."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlstream.corpus import charts
from crawlstream.corpus.pages import Pages
from crawlstream.corpus.places import AnyPath
from crawlstream.corpus.scoring import CUT, score
from crawlstream.errors import explained
from crawlstream.export.scan import Scan, has_dataset
from crawlstream.export.writing import output_file, replacing

_WORST = 10
_SIZES = {
    "0": 0,
    "25": 25,
    "50": 50,
    "100": 100,
    "250": 250,
    "500": 500,
    "1k": 1000,
    "2.5k": 2500,
    "5k": 5000,
    "10k+": 10_000,
}
_PARTS = ["quality", "fluency", "repetition", "garbled"]


@explained()
def report(corpus: AnyPath, out: AnyPath = "report.html") -> dict[str, int]:
    """Writes a page that needs no other file and runs no script. Returns its headline figures."""
    path, pages = output_file(corpus, out), Pages(corpus)
    batches = pages.read(["tokens"], "Measuring")
    sizes = np.concatenate([pc.list_value_length(batch["tokens"]).fill_null(0).to_numpy() for batch in batches])
    scores, (copies, copying_hosts) = _scores(pages), _duplicates(pages.corpus)
    hosts, qualities = Counter(pages.column("host")), scores["quality"].to_numpy()
    totals = {
        "pages": len(pages),
        "words": int(sizes.sum()),
        "hosts": len(hosts),
        "duplicates": copies.total(),
        "low_quality": int((qualities < CUT).sum()),
    }
    by_size = np.histogram(sizes, [*_SIZES.values(), np.inf])[0].tolist()
    by_quality = np.histogram(qualities, np.arange(11) / 10)[0].tolist()
    worst = scores.sort_by("quality").slice(0, _WORST).to_pylist()
    kinds = [("kept", len(pages)), *((kind, copies[kind]) for kind in ("exact copies", "near copies"))]
    sections = [
        charts.figures({name.replace("_", " ").capitalize(): value for name, value in totals.items()}),
        charts.section(
            "Sizes",
            f"Pages by number of words. The median is {np.median(sizes):,.0f}.",
            charts.histogram(list(_SIZES), by_size),
        ),
        charts.section(
            "Quality",
            f"Pages by score. Those below {CUT} are worth leaving out.",
            charts.histogram([f"{tenth / 10:g}" for tenth in range(10)], by_quality, low=round(10 * CUT)),
        ),
        charts.section("Topics", "Pages by the classifier's topic.", _bars(Counter(pages.column("topic")))),
        charts.section("Hosts", "Pages by host.", _bars(hosts)),
        charts.section("Languages", "Pages by main language.", _bars(Counter(pages.column("language")))),
        charts.section(
            "Duplicates",
            "Pages that were kept, and those set aside as copies.",
            charts.bars(kinds) + (charts.note("Copies by host.") + _bars(copying_hosts, 8) if copying_hosts else ""),
        ),
    ]
    rows = ([*("" if row[part] is None else f"{row[part]:.2f}" for part in _PARTS), row["url"]] for row in worst)
    note = "Low fluency is words out of order. High repetition is spam, and high garbled a wrong decoding."
    sections.append(charts.section("Lowest quality", note, charts.listing([*_PARTS, "url"], rows), wide=True))
    span = pc.min_max(pages.facts["fetched_at"]).as_py()
    subtitle = f"Fetched from {span['min']:%Y-%m-%d %H:%M} to {span['max']:%Y-%m-%d %H:%M} UTC."
    with replacing(path) as draft:
        draft.write_text(
            charts.document(f"Corpus {Path(corpus).resolve().name}", subtitle, sections), "utf-8", "replace"
        )
    return totals


def _bars(counts: Counter[str | None], most: int = 12) -> str:
    ranked = [(name or "(none)", count) for name, count in counts.most_common()]
    if len(ranked) > most + 1:
        ranked[most:] = [(f"{len(ranked) - most:,} others", sum(count for _, count in ranked[most:]))]
    return charts.bars(ranked)


def _scores(pages: Pages) -> pa.Table:
    """The stored scores if they cover every page, and otherwise fresh ones."""
    if has_dataset(pages.corpus, "quality"):
        scan = Scan(pages.corpus, "quality")
        stored = scan.table(scan.schema.names)
        places = pc.index_in(pages.facts["id"].take(pages.latest), stored["id"])
        if not places.null_count:
            return stored.take(places)
    return score(pages).take(pages.latest)


def _duplicates(corpus: str) -> tuple[Counter[str], Counter[str | None]]:
    kinds: Counter[str] = Counter()
    hosts: Counter[str | None] = Counter()
    if has_dataset(corpus, "duplicates"):
        for batch in Scan(corpus, "duplicates").batches(["host", "text"]):
            # Only a near-duplicate keeps its text.
            exact = batch["text"].null_count
            kinds.update({"exact copies": exact, "near copies": len(batch) - exact})
            hosts.update(batch["host"].to_pylist())
    return kinds, hosts
