"""From each block's probability to the blocks that are kept.

The model judges blocks one by one and is scored on words, so it can lose a heading or a table's short cells at no
cost. A reader would miss them. The rules here keep such things whole.
"""

import re

import numpy as np
from numpy.typing import NDArray

from stream.extract.features import ASIDE, FIGURE, FOOTER, H1, HEADING, NAV, NOSCRIPT, PRE, TABLE, Features
from stream.extract.outline import Floats

Mask = NDArray[np.bool_]

_ASIDES = [NAV, FOOTER, ASIDE, FIGURE, NOSCRIPT]
_DOUBTFUL, _UNLIKELY, _HOPELESS = 0.25, 0.1, 0.02
_BULLETS = "·‧•●■▪◆"
_PRICE_WITHIN = 12  # blocks
# In characters:
_LONGEST_LABEL = 60
_LONGEST_ROW = 400
_TOO_LITTLE = 100
_AN_ARTICLE = 300
_A_PARAGRAPH = 100
_THIN_FRAME = 500
_MOST_PLAIN_CLUTTER, _MOST_CLUTTER = 15_000, 50_000
_LONGEST_CELL = _LONGEST_DISCLAIMER = 300
# Chinese sites close an article with a legal notice, in the same markup as its paragraphs.
_DISCLAIMER = re.compile(
    r"^\W*\w{0,4}[声聲]明[:：】\]]|凡\w{0,3}[注註]明|不代表本[网網站]|[仅僅]代表作者|[转轉][载載][请請必][须須]?[注註]明"
    r"|未[经經].{0,12}(?:授[权權]|[许許]可).{0,12}(?:不得|禁止|擅自)|不[构構]成投[资資]建[议議]"
)


def _whole_units(features: Features, keep: Mask, chance: Floats) -> Mask:
    """The rest of each list and table of data that is mostly kept, and code that has kept text on both sides."""
    page = features.page
    kept, likely, size, long_blocks = page.within(
        np.array([keep * features.size, chance * features.size, features.size, features.size > _LONGEST_CELL])
    )
    tables = features.boxes_tagged("table")
    headed = np.zeros(page.count)
    headed[page.first[features.boxes_tagged("th")]] = 1
    data = tables & ((long_blocks == 0) | (page.within(headed) > 1))
    lists = features.boxes_tagged("ul", "ol", "dl")
    # Where one list is most of the page and the model is of two minds, it would keep items at random.
    undecided = (kept > 0) & (likely > 0.35 * size) & (size > 0.6 * size[0])
    in_unit = page.around((data | lists) & ((kept > 0.6 * size) | undecided)) > 0
    before = keep.cumsum()
    between = (before > 0) & (before < before[-1])
    whole: Mask = (in_unit | (between & (features.regions[PRE] > 0))) & (chance > _UNLIKELY)
    # Short cells look like clutter, but a table with a header row belongs to the text that it continues.
    headed_data = tables & (long_blocks == 0) & (page.within(headed) > 1)
    continues = keep[np.maximum(page.first - 1, 0)] & (page.within(features.link_share * features.size) < 0.5 * size)
    return whole | (page.around(headed_data & ((kept > 0) | continues)) > 0)


def _drop_bullets(features: Features, keep: Mask) -> None:
    """A bullet in a cell of its own goes with the item after it."""
    page = features.page
    for index in np.flatnonzero((keep & (page.length == 1))[:-1] & ~keep[1:]).tolist():
        if page.texts[index] in _BULLETS and index > keep.argmax():
            keep[index] = False


def _whole_rows(features: Features, keep: Mask) -> Mask:
    """The rest of each short table row that is partly kept. A dropped cell would read as an empty one."""
    page, rows = features.page, features.boxes_tagged("tr")
    if not rows.any():
        return keep
    kept, size = page.within(np.array([keep, features.size]))
    cells = np.bincount(page.parent, features.boxes_tagged("td", "th"), len(rows))
    short = (size < _LONGEST_ROW) & (cells > 1) & (page.last - page.first <= 2 * cells)
    return page.around(rows & short & (kept > 0)) > 0


def _tidy_product(features: Features, keep: Mask, in_flow: Mask) -> None:
    """Keep the name and the price under it, and only one of the copies that shops make for each size of screen."""
    texts, name = features.page.texts, features.headline
    prose = (features.size > _LONGEST_LABEL) & ~features.regions[[PRE, TABLE]].any(0)
    seen: dict[str, int] = {}
    for index in np.flatnonzero(keep & prose).tolist():
        keep[index] = seen.setdefault(texts[index], index) == index
    if name is not None:
        keep[name] |= not keep[seen.get(texts[name], name)]
        keep[name + np.flatnonzero((features.prices & in_flow)[name : name + _PRICE_WITHIN])[:1]] = True


def _bare_document(features: Features, keep: Mask, chance: Floats, title: int) -> Mask:
    """A plain page that is nearly all content is a document, with no clutter between its title and its end."""
    size, end = features.size, len(keep) - int(keep[::-1].argmax())
    span = np.zeros_like(keep)
    frame = size[:title].sum() + size[end:].sum()
    if features.plain and frame < _THIN_FRAME and size[keep].sum() > 0.6 * size[title:end].sum():
        span[title:end] = True
        span[end:] = chance[end:] > _DOUBTFUL
    return span


def _long_document(features: Features, keep: Mask, in_flow: Mask, title: int) -> Mask:
    """Clutter is never a chapter long. Where that much prose would go, the page is beyond what the model knows."""
    span = np.zeros_like(keep)
    lost = (in_flow & ~keep) * features.size * (1 - features.link_share)
    if lost[title:].sum() > (_MOST_PLAIN_CLUTTER if features.plain else _MOST_CLUTTER):
        span[title : np.flatnonzero(lost >= min(lost.max(), _A_PARAGRAPH))[-1] + 1] = True
    return span


def _drop_disclaimers(features: Features, keep: Mask) -> None:
    """Only from the last few blocks, and never most of the text: an article may be about such notices."""
    kept = np.flatnonzero(keep)
    texts = features.page.texts
    notices = [i for i in kept[-4:] if len(texts[i]) < _LONGEST_DISCLAIMER and _DISCLAIMER.search(texts[i])]
    if notices and features.size[notices].sum() < 0.6 * features.size[kept].sum():
        keep[notices] = False


def choose(features: Features, chance: Floats, forum: bool) -> Mask:
    """Never keeps nothing."""
    size, headline = features.size, features.headline
    in_flow: Mask = ~(features.regions[_ASIDES].any(0) | features.hidden)
    in_flow &= ~features.boxes_tagged("button")[features.page.box]
    forum = forum and not features.blog
    if not forum and (chance * size)[~features.in_comments].sum() > _AN_ARTICLE:
        in_flow &= ~features.in_comments
        chance = chance * ~features.in_comments
    keep: Mask = chance >= min(0.5, 0.7 * chance.max())
    heading = features.regions[H1] + features.regions[HEADING] > 0
    title = int((keep | (heading & in_flow)).argmax()) if headline is None else headline

    if size[keep].sum() < _TOO_LITTLE:
        # An index or a table of contents has no prose to find. Its content is what follows its title.
        rest = in_flow & (chance >= (0 if features.plain else _HOPELESS))
        rest[: int(heading.argmax()) if headline is None else headline] = False
        if size[rest].sum() > size[keep].sum() or (rest.any() and chance.max() < 0.5):
            return rest
    if headline is not None and chance[headline] > _UNLIKELY:
        keep[headline] = True
    keep |= _bare_document(features, keep, chance, title) & in_flow
    if not forum:
        keep |= _long_document(features, keep, in_flow, title) & in_flow
    keep |= _whole_units(features, keep, chance) & in_flow
    _drop_bullets(features, keep)
    if not forum:
        keep |= _whole_rows(features, keep) & in_flow
    if features.product and not forum:
        _tidy_product(features, keep, in_flow)
    if features.wide:
        _drop_disclaimers(features, keep)
    keep[:-1] |= (heading & in_flow & (chance > _UNLIKELY))[:-1] & keep[1:]
    # A plain heading at the very end has lost what it stood over.
    body = np.flatnonzero(keep & ~(heading & (features.link_share < 0.5)))
    if len(body):
        keep[max(int(body[-1]), title) + 1 :] = False
    return keep
