"""The images that belong to the kept content."""

import re

from selectolax.lexbor import LexborNode

from stream.extract.blocks import Layout, squeeze
from stream.extract.urls import resolve

# Lazy loaders keep the real address in a data attribute and a placeholder in src.
_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-actualsrc", "zoomfile", "src")
_DECORATION = re.compile(r"avatar|emoji|smil(?:ey|ies)|spacer|\bicons?\b|\blogo\b|blank\.gif|1x1|/callouts/")
_SMALLEST_SIDE = 50


def _address(image: LexborNode, base: str) -> str | None:
    attributes = image.attributes
    for side in ("width", "height"):
        size = (attributes.get(side) or "").removesuffix("px")
        if len(size) < 3 and size.isdecimal() and int(size) < _SMALLEST_SIDE:
            return None
    sources = [attributes.get(name) for name in _SOURCES]
    sources += (attributes.get("srcset") or "").split(maxsplit=1)[:1]
    for source in sources:
        if source and (url := resolve(base, source.rstrip(","))):
            return None if _DECORATION.search(f"{source} {attributes.get('class')}".lower()) else url
    return None


def content_images(layout: Layout, keep: list[bool], base: str) -> dict[int, list[tuple[str, str]]]:
    """Addresses and alt texts, each image once, by the block that they come before."""
    found: dict[int, list[tuple[str, str]]] = {}
    seen: set[str] = set()
    for block, image, box in layout.images:
        # An image belongs with the text of the nearest box that has any, or with the kept text on both sides.
        first, last = layout.boxes[box][3:5] if box < len(layout.boxes) else (-1, -1)
        before = block > 0 and keep[block - 1]
        after = block < len(keep) and keep[block]
        wanted = (before and after) or (after and block == first) or (before and block == last)
        if wanted and (url := _address(image, base)) and url not in seen:
            seen.add(url)
            found.setdefault(block, []).append((url, squeeze(image.attrs.get("alt") or "")))
    return found
