"""A page's main content and metadata. docs/extraction.md describes the method."""

import msgspec
from selectolax.lexbor import LexborHTMLParser

from stream.extract.blocks import flatten, squeeze
from stream.extract.render import render
from stream.extract.urls import resolve

__all__ = ["Extraction", "extract"]


class Extraction(msgspec.Struct, frozen=True):
    title: str | None
    author: str | None
    published: str | None  # YYYY-MM-DD
    description: str | None
    canonical: str | None
    json_ld: str | None  # a JSON array
    images: list[str]
    text: str
    markdown: str


def extract(tree: LexborHTMLParser, url: str) -> Extraction:
    """Extract the page served from url. The tree may be changed."""
    root = tree.body or tree.root
    assert root is not None
    layout = flatten(root)
    keep = [linked * 2 < len(text) for text, _, linked, *_ in layout.blocks]
    text, markdown, images = render(layout, keep if any(keep) else [True] * len(keep), resolve("", url) or "")
    title = tree.css_first("title")
    return Extraction(squeeze(title.text()) if title else None, None, None, None, None, None, images, text, markdown)
