"""A page's main content and metadata. docs/extraction.md describes the method."""

from html import escape

import msgspec
from selectolax.lexbor import LexborHTMLParser

from stream.extract.authors import author
from stream.extract.blocks import Layout, flatten, flatten_page
from stream.extract.dates import published
from stream.extract.declared import Declared, json_text, plain, read_declared
from stream.extract.features import Features
from stream.extract.manuals import read_manual
from stream.extract.model import Model, shipped
from stream.extract.selection import choose
from stream.extract.titles import title
from stream.extract.writer import render

__all__ = ["Extraction", "extract"]

# A page with more blocks is a dump of data. It is kept whole, which bounds the memory that features take.
_MOST_JUDGED = 30_000


class Extraction(msgspec.Struct, frozen=True):
    title: str | None
    author: str | None  # several are joined by semicolons
    published: str | None  # YYYY-MM-DD
    description: str | None
    canonical: str | None
    json_ld: str | None  # a JSON array
    images: list[str]
    text: str
    markdown: str


def extract(tree: LexborHTMLParser, url: str, model: Model | None = None) -> Extraction:
    """Extract the page served from url, with the shipped model unless another is given. The tree may be changed."""
    declared = read_declared(tree, url)
    layout, keep, headline = _content(tree, declared, model)
    text, markdown, images = render(layout, keep, declared.base)
    bylines = _bylines(layout, keep, headline)
    return Extraction(
        title=title(layout, keep, headline, declared),
        author=author(tree, declared, bylines),
        published=published(tree, declared, bylines),
        description=declared.first("description", "og:description", "twitter:description")
        or plain(next(declared.properties("description"), None))
        or None,
        canonical=declared.canonical,
        json_ld=json_text(declared),
        images=images,
        text=text,
        markdown=markdown,
    )


def _content(tree: LexborHTMLParser, declared: Declared, model: Model | None) -> tuple[Layout, list[bool], int | None]:
    """The page's blocks, which of them to keep, and the one that is its headline."""
    layout = read_manual(tree, declared)
    if layout is None:
        layout = flatten_page(tree)
        if not layout.blocks:
            layout = _leftovers(tree)
        elif len(layout.blocks) <= _MOST_JUDGED:
            features = Features(layout, declared)
            return layout, choose(features, *(model or shipped()).judge(features)).tolist(), features.headline
    return layout, [True] * len(layout.blocks), None


def _leftovers(tree: LexborHTMLParser) -> Layout:
    """For a page whose only visible text is where content never is: in a drawing, say, or a form field."""
    tree.strip_tags(["script", "style", "title", "iframe", "noembed", "noframes"])
    text = tree.body.text(separator=" ") if tree.body else ""
    return flatten(LexborHTMLParser(f"<p>{escape(text)}").css("body")[0])


def _bylines(layout: Layout, keep: list[bool], headline: int | None) -> list[str]:
    """The lines where a date or a name may stand, the likeliest first: by the headline, then at the content's ends."""
    if not keep:
        return []
    first, last = keep.index(True), len(keep) - 1 - keep[::-1].index(True)
    top = first if headline is None else headline
    near = [*range(top, top + 10), *range(top - 1, top - 4, -1), *range(first + 2, first - 7, -1)]
    near += range(last - 2, last + 6)
    lines = []
    for index in dict.fromkeys(near):
        # A date or a name in code is an example.
        if 0 <= index < len(keep) and index != headline and layout.boxes[layout.blocks[index][1]][0] != "pre":
            text = layout.blocks[index][0]
            # A label and its value are often in neighbouring cells.
            if len(text) < 20 and text.endswith((":", "：", "By", "by")) and index + 1 < len(keep):
                text = f"{text} {layout.blocks[index + 1][0]}"
            lines.append(text)
    return lines
