"""A page's own title, without the site's name."""

import re

from stream.extract.blocks import Layout, squeeze
from stream.extract.declared import Declared, is_content, letters, plain

_SEPARATOR = re.compile(r" [-–—|·•»«>:/~]{1,2} | ?[|｜] ?|(?<=[\u4e00-\u9fff？！”》）]) ?(?:_|--?|——)(?![\d-])")
_LONGEST = 300
_MOST_HEADINGS = 12


def _without_site(title: str, declared: Declared) -> str:
    cuts = list(_SEPARATOR.finditer(title))
    if not cuts:
        return title
    head, tail = title[: cuts[0].start()], title[cuts[-1].end() :]
    if declared.names_site(head) and not declared.names_site(tail):
        return title[cuts[0].end() :]
    if not head.isascii() and " " not in cuts[0][0]:
        # Chinese sites append the channel and the site, with no spaces.
        return max(_SEPARATOR.split(title), key=len)
    rest = title[: cuts[-1].start()]
    return rest if declared.names_site(tail) or len(tail) < len(rest) or "|" in cuts[-1][0] else title


def _headings(layout: Layout, tag: str) -> list[tuple[int, str]]:
    """The first block and the text of each."""
    boxes = [box for box in layout.boxes if box[0] == tag and 0 < box[4] - box[3] < 4][:_MOST_HEADINGS]
    texts = [squeeze(" ".join([block[0][:_LONGEST] for block in layout.blocks[box[3] : box[4]]])) for box in boxes]
    return [(box[3], text) for box, text in zip(boxes, texts, strict=True) if len(text) < _LONGEST]


def _is_section(heading: str, claims: list[str]) -> bool:
    """A word or two that a much longer declared title does not use, such as "Forums" over every thread."""
    words = heading.casefold().split()
    claim = claims[0].casefold() if claims else ""
    return len(words) < 3 and len(claim.split()) > 4 and not any(word in claim for word in words)


def title(layout: Layout, keep: list[bool], headline: int | None, declared: Declared) -> str | None:
    """A heading that the declared titles confirm, else the one over the content, else a declared title."""
    headlines = [plain(entity.get("headline")) for entity in declared.entities[:3] if is_content(entity)]
    claims = [*declared.values("og:title", "twitter:title"), *headlines, declared.title]
    trimmed = [_without_site(claim[:_LONGEST], declared) for claim in claims if claim]
    keys = [key for key in map(letters, trimmed) if key]
    opening = letters(_SEPARATOR.split(declared.title, maxsplit=1)[0])
    main = _headings(layout, "h1")

    for _, text in main:
        key = letters(text)
        if any(key in claim and 2 * len(key) > len(claim) for claim in keys):
            return text
        if key == opening and not declared.names_site(text):
            return text
        for claim in trimmed:
            if claim and claim in text and not declared.names_site(claim):
                # What stands before the declared title is a kicker, and what follows it is a subtitle.
                return text if text.startswith(claim) else claim
    for _, text in _headings(layout, "h2"):
        if letters(text) in keys and not declared.names_site(text):
            return text
    if headline is not None and keep[headline]:
        text = layout.blocks[headline][0]
        if declared.title.startswith(text) and 3 * len(text) > len(declared.title) and not declared.names_site(text):
            return text
    start = keep.index(True) if any(keep) else 0
    # Several kept h1s head sections, and one that was trimmed from the title names the site.
    if not trimmed or sum(keep[block] for block, _ in main) < 2:
        for block, text in main:
            trimmed_off = text in declared.title and not any(text in claim for claim in trimmed)
            leads = -12 < block - start < 4 or (keep[block] and declared.title.startswith(text))
            if leads and not (trimmed_off or declared.names_site(text) or _is_section(text, trimmed)):
                return text
    return next(filter(None, trimmed), None) or (main[0][1] if main else None)
