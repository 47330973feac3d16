"""Pages for the duplicate benchmark: real ones, reprints that must be found, and twins that must not be merged."""

import html
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import rjieba
from selectolax.lexbor import LexborHTMLParser

from stream.extract import extract
from stream.language import detect_language
from stream.segment import Segmenter

Row = dict[str, Any]

ARTICLE_WORDS = 100
EDIT_RATES = (0, 0.005, 0.01, 0.02)
_HEADLINE, _BODY = "@@HEADLINE@@", "@@BODY@@"
_FIGURE = re.compile(r"(?<![A-Za-z0-9])[0-9]+(?![A-Za-z0-9])")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{3,}\b")
_NAMES = {"zh": ["欧阳", "司马", "诸葛亮", "乌鲁木齐", "景德镇"], "other": ["Okonkwo", "Valparaiso", "Van Helsing"]}
_CREDITS = {
    "zh": ("本文转载自{site}，版权归原作者所有。", "责任编辑：{name} 2026年{month}月{day}日"),
    "other": (
        "This article first appeared on {site} and is republished with permission.",
        "Edited by {name}, {month}/{day}/2026",
    ),
}

_segmenter = Segmenter()


class Document(NamedTuple):
    name: str
    title: str | None
    text: str
    tokens: list[str]


class Article(NamedTuple):
    """A real page, its main text as the data set gives it, and the page with that text cut out."""

    site: str
    script: str
    page: Document
    gold: Document
    template: str | None


def document(name: str, title: str | None, text: str) -> Document:
    return Document(name, title, text, _segmenter.tokens(text, detect_language(text)))


def script_of(text: str) -> str:
    return "zh" if detect_language(text) == "zh" else "other"


def extracted(name: str, markup: str) -> Document:
    found = extract(LexborHTMLParser(markup), "http://localhost/")
    return document(name, found.title, found.text)


def manual(folder: Path) -> list[Document]:
    return [
        extracted(str(path.relative_to(folder)), path.read_text(errors="replace"))
        for path in sorted(folder.rglob("*.html"))
    ]


def held_out(site: str) -> bool:
    """Thresholds are chosen on the other half of the sites."""
    return zlib.crc32(site.encode()) % 2 == 1


def articles(rows: list[Row], pages: list[Document]) -> Iterator[Article]:
    for row, page in zip(rows, pages, strict=True):
        if row.get("gold_text") and row.get("page_type") in (None, "article"):
            gold = document(page.name, page.title, row["gold_text"])
            if len(gold.tokens) >= ARTICLE_WORDS:
                yield Article(row["site"], script_of(gold.text), page, gold, _template(row["html"], gold.text))


def _template(markup: str, gold: str) -> str | None:
    """The page with places for a headline and a body. Its menus, teasers and comments stay."""
    tree = LexborHTMLParser(markup)
    tree.strip_tags(["script", "style", "meta"])
    packed = "".join(gold.split())
    probes = [packed[start : start + 12] for start in range(0, len(packed) - 12, max(len(packed) // 50, 1))]
    node = tree.body
    while node:
        texts = ((child, "".join(child.text().split())) for child in node.iter())
        inner = next((child for child, text in texts if sum(p in text for p in probes) >= 0.7 * len(probes)), None)
        if inner is None:
            break
        node = inner
    if node is None or node.tag == "body":
        return None
    headline = tree.css_first("h1")
    for place in (tree.css_first("title"), headline):
        if place:
            place.inner_html = _HEADLINE
    node.inner_html = _BODY
    page, rest = tree.html or "", "".join((tree.text() or "").split())
    # A page that still holds part of its own article is not an empty template.
    if _BODY not in page or sum(probe in rest for probe in probes) > 0.05 * len(probes):
        return None
    return page if page.count(_HEADLINE) > 1 else page.replace(_BODY, f"<h1>{_HEADLINE}</h1>{_BODY}")


def edited(article: Article, rng: random.Random) -> Document:
    """The article as another site's editor might leave it.

    It gains two lines of credits. Half lose a paragraph of at most a tenth of the text, and a third get a new headline.
    Up to 2% of the words, names and figures among them, are replaced, removed or followed by a new one.
    """
    gold = article.gold
    paragraphs = [line for line in gold.text.split("\n") if line.strip()]
    small = [index for index, line in enumerate(paragraphs) if len(line) <= len(gold.text) / 10]
    if small and rng.random() < 1 / 2:
        del paragraphs[rng.choice(small)]
    text, space = "\n".join(paragraphs), "" if article.script == "zh" else " "
    spans = _spans(text, _segmenter.tokens(text, detect_language(text)))
    for start, end in sorted(rng.sample(spans, round(rng.choice(EDIT_RATES) * len(spans))), reverse=True):
        word = rng.choice(gold.tokens)
        text = text[:start] + rng.choice([word, "", text[start:end] + space + word]) + text[end:]
    text, title = _with_credits(text, article.script, article.site, rng), gold.title
    if rng.random() < 1 / 3:
        start = rng.randrange(len(gold.tokens) - 8)
        title = space.join(gold.tokens[start : start + 8])
    return document(gold.name, title, text)


def _with_credits(text: str, script: str, site: str, rng: random.Random) -> str:
    blanks = {"name": rng.choice(_NAMES[script]), "month": rng.randint(1, 12), "day": rng.randint(1, 28)}
    opening, closing = (line.format(site=site, **blanks) for line in _CREDITS[script])
    return f"{opening}\n{text}\n{closing}"


def credited(page: Document, rng: random.Random) -> Document:
    return document(page.name, page.title, _with_credits(page.text, script_of(page.text), "example.com", rng))


def corrected(page: Document, rng: random.Random) -> Document:
    """The page with one to three words replaced by others of its own, and no other change."""
    text = page.text
    for start, end in sorted(rng.sample(_spans(text, page.tokens), rng.randint(1, 3)), reverse=True):
        text = text[:start] + rng.choice(page.tokens) + text[end:]
    return document(page.name, page.title, text)


def _spans(text: str, tokens: list[str]) -> list[tuple[int, int]]:
    lower, spans, end = text.lower(), [], 0
    for token in tokens:
        if (start := lower.find(token, end, end + 200)) >= 0:
            end = start + len(token)
            spans.append((start, end))
    return spans


def reprinted(copy: Document, template: str) -> Document:
    """What the extractor finds when the copy is published in the template."""
    body = "".join(f"<p>{html.escape(line)}</p>" for line in copy.text.split("\n"))
    return extracted(copy.name, template.replace(_HEADLINE, html.escape(copy.title or "")).replace(_BODY, body))


def with_other_figures(page: Document, rng: random.Random) -> Document | None:
    """The same page with two to four of its figures changed."""
    figures, count, text = list(_FIGURE.finditer(page.text)), rng.randint(2, 4), page.text
    if len(figures) < count:
        return None
    for figure in sorted(rng.sample(figures, count), key=lambda match: -match.start()):
        text = text[: figure.start()] + str(int(figure[0][:18]) + rng.randint(1, 9)) + text[figure.end() :]
    return document(page.name, page.title, text)


def with_other_name(page: Document, rng: random.Random) -> Document | None:
    """The same page with one name replaced throughout: any name, even one that is mentioned once."""
    script = script_of(page.text)
    if script == "zh":
        names = [word for word, tag in rjieba.tag(page.text) if tag in ("nr", "ns", "nt") and len(word) > 1]
    else:
        names = [name for name in _NAME.findall(page.text) if name.lower() not in page.text]
    if not names:
        return None
    old, new = rng.choice(names), rng.choice(_NAMES[script])
    return document(page.name, page.title and page.title.replace(old, new), page.text.replace(old, new))


def opening(page: Document, rng: random.Random) -> Document:
    """The first 20 to 150 words of the page, as a short page of its own."""
    spans = _spans(page.text, page.tokens)[: rng.randint(20, 150)]
    return document(page.name, page.title, page.text[: spans[-1][1]] if spans else "")
