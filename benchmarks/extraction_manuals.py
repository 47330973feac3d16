"""Do Debian's manuals come out whole and clean? python -m benchmarks.extraction_manuals [/usr/share/doc]

The reference for a page is its body less its manual's navigation, read with lxml so that it shares no code with
the extractor. The XPaths are model-written. "Model alone" hides what generated the page, and so shows how
documentation from an unknown generator fares.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest import mock

import lxml.html

from benchmarks.extraction_score import Overlap, overlap
from stream.decode import decode, parse
from stream.extract import extract

_NEVER_TEXT = "//script|//style|//svg|//button|//form|//noscript"
_BREAKS = "//p|//div|//li|//dt|//dd|//td|//th|//br|//pre|//h1|//h2|//h3|//h4|//h5|//h6|//blockquote|//caption|//center"


class Manual(NamedTuple):
    folder: str
    content: str
    navigation: str


MANUALS = (
    Manual("postgresql-doc-15/html", "//body", "//div[@class='navheader' or @class='navfooter']"),
    Manual(
        "debian-handbook/html/zh-CN", "//body", "//body/*[@id='banner' or @id='title' or contains(@class,'docnav')]"
    ),
    Manual("python3.11-doc/html", "//div[@role='main']", "//a[@class='headerlink']"),
    Manual("git-doc", "//body", "//div[@id='footer']"),
    Manual(
        "apache2-doc/manual/en",
        "//div[@id='page-content']",
        "//div[@class='toplang' or @class='bottomlang' or @id='quickview']",
    ),
    Manual(
        "sqlite3",
        "//body",
        "//body/div[@class='nosearch'][.//div[@id='submenu']]|//p[.//a[@id='mtimelink']]|//*[@id='toc_sub']"
        "|//a[span[@id='toc_mk']]",
    ),
)


def reference(html: str, manual: Manual) -> str:
    tree = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for node in tree.xpath(f"{_NEVER_TEXT}|{manual.navigation}"):
        node.drop_tree()
    for node in tree.xpath(_BREAKS):
        node.text, node.tail = f" {node.text or ''}", f" {node.tail or ''}"
    return "".join(node.text_content() for node in tree.xpath(manual.content))


def measure(pages: list[tuple[str, str, str]]) -> tuple[list[Overlap], float]:
    """Each page's overlap with its reference, and the milliseconds of CPU a page, parsing excluded."""
    overlaps, spent = [], 0.0
    for url, html, wanted in pages:
        tree = parse(html)
        start = time.process_time()
        text = extract(tree, url).text
        spent += time.process_time() - start
        overlaps.append(overlap({"gold_text": wanted}, text))
    return overlaps, 1000 * spent / len(pages)


def read_manual(root: Path, manual: Manual) -> list[tuple[str, str, str]]:
    """The address, HTML and reference text of each page."""
    pages = []
    for path in sorted((root / manual.folder).rglob("*.html")):
        url = f"http://localhost/{path.relative_to(root)}"
        html = decode(path.read_bytes(), None, url)[1] if path.is_file() else ""
        if html and (wanted := reference(html, manual)).strip():
            pages.append((url, html, wanted))
    return pages


def _figures(overlaps: list[Overlap]) -> str:
    precision = [page.shared / max(page.found, 1) for page in overlaps]
    recall = [page.shared / max(page.wanted, 1) for page in overlaps]
    return f"{fmean(precision):10.3f}{fmean(recall):8.3f}{fmean(share >= 0.98 for share in recall):7.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path("/usr/share/doc"))
    root = parser.parse_args().root
    print(f"{'manual':28} pages    KB    ms precision  recall  whole | model alone")
    for manual in MANUALS:
        if not (pages := read_manual(root, manual)):
            print(f"{manual.folder:28} not installed")
            continue
        overlaps, milliseconds = measure(pages)
        with mock.patch("stream.extract.read_manual", return_value=None):
            alone, _ = measure(pages)
        size = fmean(len(html.encode()) for _, html, _ in pages) / 1000
        print(f"{manual.folder:28}{len(pages):6}{size:6.0f}{milliseconds:6.2f}{_figures(overlaps)} |{_figures(alone)}")


if __name__ == "__main__":
    main()
