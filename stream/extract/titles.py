"""A page's own title, without the site's name."""

import re

from stream.extract.blocks import Layout
from stream.extract.declared import Declared, is_content, plain

_SEPARATOR = re.compile(r" [-–—|·•»«>:/~]{1,2} | ?[|｜] ?|(?<=[\u4e00-\u9fff？！”》）]) ?(?:_|--?|——)(?![\d-])")
_NOT_WORD = re.compile(r"\W+")
_LONGEST = 300
_MOST_HEADINGS = 12


def _key(text: str) -> str:
    return _NOT_WORD.sub("", text).casefold()


def _without_site(title: str, declared: Declared) -> str:
    cuts = list(_SEPARATOR.finditer(title))
    if not cuts:
        return title
    site = _key(f"{declared.first('og:site_name') or ''} {declared.base.partition('//')[2].partition('/')[0]}")
    head, tail = title[: cuts[0].start()], title[cuts[-1].end() :]
    if _key(head) in site and _key(tail) not in site:
        return title[cuts[0].end() :]
    if not head.isascii() and " " not in cuts[0][0]:
        return max(_SEPARATOR.split(title), key=len)
    rest = title[: cuts[-1].start()]
    return rest if _key(tail) in site or len(tail) < len(rest) or "|" in cuts[-1][0] else title


def _headings(layout: Layout, wanted: tuple[str, ...]) -> list[tuple[int, str]]:
    boxes = [box for box in layout.boxes if box[0] in wanted and box[4] - box[3] < 4][:_MOST_HEADINGS]
    return [(box[3], " ".join([block[0] for block in layout.blocks[box[3] : box[4]]])) for box in boxes]


def title(layout: Layout, keep: list[bool], declared: Declared) -> str | None:
    """A heading that the declared titles confirm, else the one over the content, else a declared title."""
    claims = [plain(entity.get("headline")) for entity in declared.entities[:3] if is_content(entity)]
    claims = [claim for claim in (*declared.values("og:title", "twitter:title"), *claims, declared.title) if claim]
    trimmed = [_without_site(claim[:_LONGEST], declared) for claim in claims]
    keys = [_key(claim) for claim in trimmed]
    main = [(block, text) for block, text in _headings(layout, ("h1",)) if len(text) < _LONGEST]

    for _, text in main:
        key = _key(text)
        if key and any((key in claim and 2 * len(key) > len(claim)) or (claim and claim in key) for claim in keys):
            return text
    for _, text in _headings(layout, ("h2",)):
        if _key(text) in keys:
            return text
    start = keep.index(True) if any(keep) else 0
    site = _key(declared.first("og:site_name") or "")
    for block, text in main:
        # An h1 among several kept ones heads a section, and one that the trimmed title left out names the site.
        names_site = _key(text) == site or (text in declared.title and not any(text in claim for claim in trimmed))
        if -12 < block - start < 4 and not names_site and (not claims or sum(keep[b] for b, _ in main) < 2):
            return text
    return next(filter(None, trimmed), None) or (main[0][1] if main else None)
