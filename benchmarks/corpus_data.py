"""Makes corpora of labelled texts, for the corpus benchmarks."""

import json
import lzma
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from stream.datasets import DatasetFile
from stream.language import detect_language
from stream.segment import Segmenter

segmenter = Segmenter()


def read(paths):
    return [json.loads(line) for path in sorted(paths) for line in lzma.decompress(path.read_bytes()).splitlines()]


def labelled(data: Path, name: str) -> list[dict]:
    return read(data.glob(f"topics/*/{name}.jsonl.xz"))


def page(number: int, text: str, **columns) -> dict:
    """A row of pages/, with the language and tokens that a crawl would give it."""
    if "tokens" not in columns:
        language = detect_language(text)
        columns |= {"language": language, "tokens": segmenter.tokens(text, language)}
    host = columns.get("host", "texts.example")
    return {
        "id": f"{number:032x}",
        "url": f"https://{host}/{number}",
        "host": host,
        "version": 1,
        "fetched_at": datetime.now(UTC),
        "content_hash": xxh3_128_hexdigest(text.encode()),
        "text": text,
        "markdown": text,
    } | columns


def write(corpus: Path, rows, name: str = "part") -> None:
    (corpus / "pages").mkdir(parents=True, exist_ok=True)
    file = DatasetFile("pages", corpus / "pages" / f"{name}.parquet")
    for batch in batched(rows, 100, strict=False):
        file.add(list(batch))
    file.close()
