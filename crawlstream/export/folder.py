"""A folder with one text or Markdown file for each page."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

from crawlstream.errors import CrawlstreamError
from crawlstream.export.rows import Rows

_FRONT_MATTER = ("title", "url", "author", "published", "language", "topic")
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def write_folder(rows: Rows, folder: Path, *, markdown: bool) -> tuple[int, int]:
    """The rows written, and how many of them are new. A file that is there is left alone."""
    if rows.dataset != "pages":
        raise CrawlstreamError(f"Only pages go to a folder of texts. For {rows.dataset}, name a file such as out.csv.")
    rows.choose(["id", "host", *_FRONT_MATTER, "markdown"] if markdown else ["id", "host", "url", "text"])
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".partial"
    count = added = 0
    for batch in rows.batches():
        for page in batch.to_pylist():
            # Names come from the web, so they keep only what is harmless on every file system.
            host = re.sub(r"[^\w.-]+", "-", page["host"] or "").strip(".-")[:60] or "files"
            slug = re.sub(r"\W+", "-", unquote(page["url"].split("/", 3)[-1]).removesuffix(".html")).strip("-")
            stem = f"{slug[-50:].strip('-') or 'index'}-{re.sub(r'[^0-9a-f]', '', page['id'])[:16]}"
            path = folder / host / f"{stem}.{'md' if markdown else 'txt'}"
            count += 1
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                draft.write_bytes(f"{_markdown(page) if markdown else page['text']}\n".encode())
                draft.replace(path)
                added += 1
    return count, added


def _markdown(page: dict[str, object]) -> str:
    # A JSON string is a YAML string too.
    lines = [f"{name}: {json.dumps(str(page[name]), ensure_ascii=False)}" for name in _FRONT_MATTER if page[name]]
    return "\n".join(["---", *(_NOT_YAML.sub(" ", line) for line in lines), "---", "", str(page["markdown"])])
