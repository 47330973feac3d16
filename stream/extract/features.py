"""What the model sees of each block. Rows are features and columns are blocks.

Any change to a feature needs a new model: docs/extraction.md has the command.
"""

import re
import zlib
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream.extract.blocks import BOX_TAGS, Layout
from stream.extract.declared import Declared
from stream.extract.grams import BITS, name_grams, text_grams
from stream.extract.outline import Floats, Indices, Outline

_TAG_NUMBERS = {tag: number for number, tag in enumerate(BOX_TAGS.split())}
_TAG_HASHES = np.array([zlib.crc32(tag.encode()) >> 12 for tag in _TAG_NUMBERS])
_REGIONS = (
    "nav menu", "footer", "header", "aside", "article", "main", "form fieldset dialog button", "li", "table",
    "blockquote", "figure", "noscript", "h1", "h2 h3 h4 h5 h6", "p", "pre", "dl",
)  # fmt: skip
NAV, FOOTER, HEADER, ASIDE, ARTICLE, MAIN, FORM, ITEM, TABLE, QUOTE, FIGURE, NOSCRIPT, H1, HEADING, P, PRE, DL = range(
    17
)
# All regions are counted in one sum, as the digits of a number in base 8.
_REGION_DIGITS = np.array([sum(8**i for i, tags in enumerate(_REGIONS) if tag in tags.split()) for tag in _TAG_NUMBERS])
_REGION_SHIFTS = 3 * np.arange(len(_REGIONS))[:, None]

# Character classes count from 1. The last, WIDE, is Chinese, Japanese and Korean script.
_CLASSES = (".!?。！？", ",;，、；", "0123456789", " ", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "$£€¥￥₹", ":：|»›>©/", "…")
_STOP, _COMMA, _DIGIT, _CURRENCY, _WIDE = 1, 2, 3, 6, len(_CLASSES) + 1
_CLASS_OF = np.zeros(0x10000, np.uint8)
_CLASS_OF[0x2E80:0xD7B0] = _WIDE
_CLASS_OF[[ord(c) for group in _CLASSES for c in group]] = [n for n, group in enumerate(_CLASSES, 1) for _ in group]

# There are too few labelled Chinese pages for a lexicon to learn these, least of all in traditional characters.
_CHINESE_NOTICE = re.compile(
    "声明|聲明|版[权權]|著作[权權]|转载|轉載|授[权權]|本[网網站]|仅供|僅供|不代表|责编|責編|编辑|編輯|来源|來源|评论|評論|点击|點擊|"
    "订阅|訂閱|扫[码描]|掃[碼描]|登[录錄]|注册|註冊|分享|上一[篇页頁]|下一[篇页頁]|相[关關][新文阅閱]|详[细情]|詳[細情]"
)
_FORUM_URL = re.compile(r"forum|thread|topic|bbs|discuss|question|communit|/t/|/comments/")
_ARTICLE_URL = re.compile(r"/20[0-3]\d|blog|news|article|\d{5}")
_COMMENTS = re.compile(r"(?<!with-)(?<!has-)(?<!no-)\b(?:comments?|commentlist|kommentare?|disqus)(?![a-z])")
_LONG_PROSE = 120
_LONGEST_PRICE = 80


def _neighbours(rows: NDArray[Any]) -> Floats:
    """The rows, then the same for the block before, then for the block after."""
    out = np.zeros((3, *rows.shape), np.float32)
    out[0], out[1, :, 1:], out[2, :, :-1] = rows, rows[:, :-1], rows[:, 1:]
    return out.reshape(-1, rows.shape[1])


def _stack(rows: list[Any], count: int) -> Floats:
    """One matrix from numbers, rows and groups of rows."""
    heights = [len(row) if getattr(row, "ndim", 0) == 2 else 1 for row in rows]
    out = np.empty((sum(heights), count), np.float32)
    at = 0
    for row, height in zip(rows, heights, strict=True):
        out[at : at + height] = row
        at += height
    return out


def _numbered(keys: NDArray[Any]) -> Indices:
    """A small number for each distinct key."""
    numbers: Indices = np.sort(keys).searchsorted(keys)
    return numbers


def _headline(page: Outline, title: str) -> int | None:
    """The block that repeats the page's title, else the first h1."""
    best, best_rank = None, 0.3
    tags, texts, boxes = page.tags, page.texts, page.box.tolist()
    for index in [index for index, text in enumerate(texts) if text in title or tags[boxes[index]] == "h1"]:
        text, tag = texts[index], tags[boxes[index]]
        rank = 0.6 if tag == "h1" else 0.0
        if len(text) > 3 and text in title:
            rank += len(text) / len(title) + 0.2 * (tag == "h2") - 0.3 * (tag == "li")
        if rank > best_rank:
            best, best_rank = index, rank
    return best


def _in_comments(page: Outline, headline: int) -> NDArray[np.bool_]:
    """Blocks in a box that is named for comments and starts after the headline."""
    suspects = [box for box, name in enumerate(page.names) if "omment" in name or "disqus" in name]
    named = np.zeros(len(page.names), bool)
    named[[box for box in suspects if _COMMENTS.search(page.names[box].lower())]] = True
    return page.around(named & (page.first > headline)) > 0


class Features:
    """What can be measured without the model. complete() adds what its lexicons say."""

    def __init__(self, layout: Layout, declared: Declared) -> None:
        self.page = page = Outline(layout)
        title = f"{declared.title} {declared.first('og:title') or ''}"
        description = declared.first("description", "og:description") or ""
        url, types = declared.url.lower(), declared.types()
        self.headline = _headline(page, title)
        self.plain = not types and "og:title" not in declared.meta  # not dressed for search engines or sharing
        self.product = "product" in types or "/product" in url
        self.names, self.words = name_grams(page.names), text_grams(page.texts)
        self._address = name_grams([f"{url.partition('//')[2]} {types}"[:300]])
        self._tags = np.fromiter(map(_TAG_NUMBERS.get, page.tags, repeat(0)), np.intp)
        self.regions = (page.around(_REGION_DIGITS[self._tags]).astype(np.int64) >> _REGION_SHIFTS) & 7
        self.hidden = page.around(page.hidden) > 0
        self.in_comments = _in_comments(page, self.headline or 0)
        # WordPress stripes its comment threads with this class, and a long one looks like a forum.
        self.blog = (
            bool(self.in_comments.any()) and not _FORUM_URL.search(url) and "thread-even" in "".join(page.classes)
        )
        self._controls = np.bincount(layout.controls, minlength=page.count + 1)[:-1]
        self._images = np.bincount([image[0] for image in layout.images], minlength=page.count + 1)[:-1]

        joined = "".join(page.texts)
        ends = page.length.cumsum()
        classes = _CLASS_OF.take(np.frombuffer(joined.encode("utf-32-le"), np.uint32), mode="clip")
        cells = np.repeat(np.arange(page.count) * (_WIDE + 1), page.length) + classes
        self._tally = np.bincount(cells, minlength=page.count * (_WIDE + 1)).reshape(page.count, -1).T
        self.wide = wide = self._tally[_WIDE].sum() * 10 > len(joined)
        notices = [match.start() for match in _CHINESE_NOTICE.finditer(joined)] if wide else []
        self._notices = np.bincount(ends.searchsorted(notices, "right"), minlength=page.count)
        # A Chinese character says about as much as three letters.
        self.size: Floats = (page.length + 2 * self._tally[_WIDE]).astype(np.float32)
        self.link_share = np.minimum(page.linked / page.length, 1)
        self._prose = self.size * (1 - self.link_share)
        self._total = self._prose.sum() + 1

        self.prices = (self._tally[_CURRENCY] > 0) & (self._tally[_DIGIT] > 0) & (page.length < _LONGEST_PRICE)

        last = classes[ends - 1]
        rows = [
            self.regions, self.hidden, self.in_comments, self._images, page.depth[page.box], wide,
            last == _STOP, last == _WIDE - 1, last == _WIDE - 2, page.marks,
            *self._text(title, description), *self._ancestors(), *self._kin(), *self._place(), *self._priced(),
            *self._kind(url, types),
        ]  # fmt: skip
        self._measured = _stack(rows, page.count)

    def _text(self, title: str, description: str) -> list[Any]:
        """Its length and characters, whether it is repeated, and how far it echoes the title and description."""
        texts, count = self.page.texts, self.page.count
        seen: dict[str, int] = {}
        first = np.fromiter(map(seen.setdefault, texts, range(count), strict=True), np.intp, count)
        known = np.zeros(1 << BITS, np.uint8)
        known[text_grams([title, description[:80], description[80:160]]).hashes] = 1
        opening = description[:30]
        return [
            _neighbours(np.array([self.size, self.link_share])), self._prose,
            self._tally[1:] / self.size, self._tally[_STOP], 300 * self._notices / (self.size + 30),
            np.bincount(first)[first], first < np.arange(count),
            [opening in text for text in texts] if len(opening) > 10 else -1,
            np.add.reduceat(known.take(self.words.hashes), self.words.starts, dtype=np.intp) / self.words.counts,
        ]  # fmt: skip

    def _ancestors(self) -> list[Any]:
        """How much text the boxes around it hold, and of what sort."""
        page, prose = self.page, self._prose
        quantities = [
            self.size, prose, prose * (prose > _LONG_PROSE), self._tally[_STOP] + self._tally[_COMMA],
            self._images, self._controls, self.regions[HEADING] > 0,
        ]  # fmt: skip
        sums = page.within(np.array(quantities))
        blocks = page.last - page.first
        shape = np.array([sums[1] / self._total, *(sums[1:4] / sums[0]), sums[0] / blocks, blocks])
        furniture = np.array([sums[4] / blocks, sums[5], sums[6]])
        return [
            shape.take(page.levels, 1).reshape(-1, page.count),
            furniture.take(page.levels[1:3], 1).reshape(-1, page.count),
            self._total, shape[1:3, :1],
        ]  # fmt: skip

    def _kin(self) -> list[Any]:
        """Blocks reached by the same tags and classes share a fate, and a row of like boxes is posts or teasers."""
        page, tags = self.page, _TAG_HASHES[self._tags]
        styles = np.fromiter(map(zlib.crc32, map(str.encode, page.classes)), np.intp)
        paths = page.around(tags)
        by_tags, by_classes = _numbered(paths), _numbered(paths + styles[page.box] + 3 * styles[page.levels[1]])
        siblings = _numbered(styles + tags + (page.parent << 33))
        repeats = np.bincount(siblings)[siblings].astype(np.float32)
        return [
            *[np.bincount(kin, self._prose)[kin] / self._total for kin in (by_tags, by_classes)],
            np.bincount(by_classes)[by_classes], repeats[page.outermost][page.levels[1:3]],
            page.highest_around(repeats * (page.last - page.first > 2)),
        ]  # fmt: skip

    def _place(self) -> list[Any]:
        """Where it is in the page, and what a reader passes on the way to it from the headline."""
        page, prose, headline = self.page, self._prose, self.headline or 0
        index, before = np.arange(page.count), prose.cumsum()
        over_headline = (page.first <= headline) & (headline < page.last)
        shared_depth = page.around(over_headline).astype(np.intp) - 1
        shares = page.within(prose)[over_headline] / self._total
        sights = [
            self.size - prose, self.regions[H1] > 0, self.regions[HEADING] > 0, self._controls,
            prose > _LONG_PROSE, self._notices > 0,
        ]  # fmt: skip
        passed = np.array(sights).cumsum(1)
        return [
            index / page.count, before / self._total, self._total - before, self.headline is not None,
            index - headline, before - before[headline], np.abs(passed - passed[:, headline, None]),
            shares[shared_depth], len(shares) - shared_depth, page.depth[page.box] - shared_depth,
        ]  # fmt: skip

    def _priced(self) -> list[Any]:
        """Whether it is a price, and how many lie around it and between it and the headline."""
        passed = self.prices.cumsum()
        around = (passed[self.page.last - 1] - (passed - self.prices)[self.page.first])[self.page.levels[1:]]
        return [self.prices, around, passed[-1], np.abs(passed - passed[self.headline or 0])]

    def _kind(self, url: str, types: str) -> list[Any]:
        """Plain signs of a forum, an article and a product."""
        names = " ".join(self.page.names[:150]).lower()
        forum = bool(_FORUM_URL.search(url)) + ("forum" in names) + ("thread" in names or "topic" in names)
        return [
            forum + 2 * ("discussion" in types or "qapage" in types),
            bool(_ARTICLE_URL.search(url)) + 2 * ("article" in types or "blogposting" in types),
            "product" in types or "product" in url,
        ]

    def boxes_tagged(self, *tags: str) -> NDArray[np.bool_]:
        wanted = np.zeros(len(_TAG_NUMBERS), bool)
        wanted[[_TAG_NUMBERS[tag] for tag in tags]] = True
        return wanted[self._tags]

    def vocabulary(self) -> Indices:
        """The distinct n-grams of the page's names and address, which show what kind of page it is."""
        present = np.zeros(1 << BITS, bool)
        present[self.names.hashes] = True
        present[self._address.hashes ^ 1] = True
        return np.flatnonzero(present)

    def complete(self, inherited: Floats, own: Floats, posts: Floats, wording: Floats, kinds: Floats) -> Floats:
        """All features, given the lexicons' scores: three for each box, one for each block, and the page's."""
        page = self.page
        path, in_post = page.around(inherited), page.around(posts)
        sums = page.within(np.array([wording * self.size, self.size]))
        doubts = np.array([wording < -2.5, np.diff(path, prepend=0) < -1.5]).cumsum(1)
        rows = [
            self._measured, path + own[page.box], path - (path * self.size).sum() / sums[1, 0], path - path.max(),
            own[page.box], inherited[page.outermost][page.levels[:3]],
            page.highest_around(np.array([inherited, -inherited])), in_post, in_post - in_post.max(),
            _neighbours(wording[None]), (sums[0] / sums[1])[page.levels[1:3]], kinds[:, None],
            np.abs(doubts - doubts[:, self.headline or 0, None]),
        ]  # fmt: skip
        matrix = _stack(rows, page.count)
        # Counts span orders of magnitude, which a network takes better as logarithms.
        squashed: Floats = np.abs(matrix)
        squashed += 1
        np.log(squashed, out=squashed)
        np.copysign(squashed, matrix, out=squashed)
        return squashed
