"""Flatten a document, in one pass, into blocks of text and the boxes that hold them.

A box is a block-level element with text somewhere inside. A block is a run of text between two box edges or line
breaks. Everything after this pass works on these flat lists, so depth costs nothing and nothing recurses.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stream.extract.seams import set_apart

INLINE, TEXT, BOX, SKIP, BREAK, PRE, IMAGE, MATH, CONTROL, LINK, CODE, STRONG, EMPHASIS, SUP = range(14)

BOX_TAGS = (
    "body div p li ul ol dl dt dd h1 h2 h3 h4 h5 h6 table tr td th caption thead blockquote pre section article main "
    "header footer nav aside form figure figcaption address center details summary fieldset legend menu dialog "
    "noscript button marquee hgroup"
)
_TAGS = {
    BOX: BOX_TAGS,
    SKIP: "script style template svg iframe object canvas video audio datalist title noframes noembed map rt rp",
    BREAK: "br hr",
    PRE: "pre xmp listing",
    IMAGE: "img",
    MATH: "math",
    CONTROL: "input select textarea",
    LINK: "a",
    CODE: "code tt kbd samp",
    STRONG: "b strong",
    EMPHASIS: "i em",
    SUP: "sup",
}
# Lexbor numbers the standard tags, and a number is cheaper to read from a node than a name.
_create = LexborHTMLParser("").create_node
_KINDS = {_create(tag).tag_id: kind for kind, tags in _TAGS.items() for tag in tags.split()}
_TEXT_ID = next(node.tag_id for node in LexborHTMLParser("x").css("body")[0].iter(include_text=True))

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u200b\ufeff\xad]")
_EXPONENT_STARTS = frozenset("0123456789-−")
_GALLERY = 30
_MOST_MENUS = 20
_PERMALINKS = frozenset("¶#§🔗")

# tag, parent box, depth, first block, one past the last block, element
Box = tuple[str, int, int, int, int, LexborNode]
# text, box, characters in links, first part, one past the last part, first mark, one past the last mark,
# the link that is open where the block starts
Block = tuple[str, int, int, int, int, int, int, LexborNode | None]
# the part before which it stands, the kind that opens there (negative where it closes), element
Mark = tuple[int, int, LexborNode]


@dataclass(slots=True)
class Layout:
    """Boxes and blocks in document order. They are plain tuples because a page has thousands."""

    boxes: list[Box]
    blocks: list[Block]
    parts: list[str]  # text nodes as written, which marks cut into links, code and emphasis
    marks: list[Mark]
    images: list[tuple[int, LexborNode, int]]  # the block that it precedes or lies in, element, nearest box
    controls: list[int]  # for each form field, the block that follows it
    gaps: set[int]  # blocks that follow an empty line, which is how some pages write paragraphs


def printable(text: str) -> str:
    """Drop control characters, which could steer a terminal, and invisible ones, which split words."""
    return text if text.isprintable() else _UNPRINTABLE.sub("", text)


def squeeze(text: str) -> str:
    """One clean line."""
    text = text.strip().replace("\n", " ")
    if ("  " not in text and text.isprintable()) or (text := " ".join(text.split())).isprintable():
        return text
    # Joiners matter inside words and emoji, but editors also use one alone to hold an empty paragraph open.
    text = " ".join(_UNPRINTABLE.sub("", text).split())
    return text if text.strip("\u200c\u200d\u2060 ") else ""


def _preformatted(pre: LexborNode) -> str:
    if pre.css_first("br,div,p,li,button,script,style") is None:
        text = pre.text()
    else:
        pre.strip_tags(["button", "script", "style"])
        pieces = ["\n"]
        for node in pre.traverse(include_text=True):
            tag = node.tag
            if tag == "br" or (tag in ("div", "p", "li") and not pieces[-1].endswith("\n")):
                pieces.append("\n")
            elif piece := node.text_content:
                pieces.append(piece)
        text = "".join(pieces)
    text = printable(text).replace("\xa0", " ").replace("\r", "\n").rstrip()
    # Blank lines at the top go, but the first line keeps its indent.
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _hand_up(images: list[tuple[int, LexborNode, int]], box: int, outer: int) -> None:
    """Give the images of a box without text to its parent. The cap bounds the work under deep nesting."""
    for index in range(len(images) - 1, max(len(images) - _GALLERY, 0) - 1, -1):
        block, image, owner = images[index]
        if owner != box:
            return
        images[index] = (block, image, outer)


def flatten(root: LexborNode, skip: Collection[LexborNode] = ()) -> Layout:
    """Read everything under root, but for the elements in skip.

    This is the hot loop of extraction, hence one long function with its state in locals.
    """
    boxes: list[Any] = [None]  # a box takes its place when it opens and is filled in when it closes
    blocks: list[Block] = []
    parts: list[str] = []
    marks: list[Mark] = []
    images: list[tuple[int, LexborNode, int]] = []
    controls: list[int] = []
    gaps: set[int] = set()
    stack: list[tuple[LexborNode, int, Any, int]] = [(root, BOX, 0, 0)]
    kind_of, text_id = _KINDS.get, _TEXT_ID
    skipped, skipped_tags = {node.mem_id for node in skip}, {node.tag_id for node in skip}
    box = start = first_mark = linked = 0
    depth = 1
    pending = False  # the current block has text
    link: LexborNode | None = None
    opening_link: LexborNode | None = None
    closed: LexborNode | None = None  # the inline element that ended since the last text
    opened: LexborNode | None = None  # and the first that began after it
    node = root.first_child

    while True:
        if node is None:
            element, kind, outer, first = stack.pop()
            if kind != BOX:
                if kind:
                    if pending:
                        marks.append((len(parts), -kind, element))
                    elif len(marks) > first_mark:
                        marks.pop()
                    if kind == LINK:
                        link = outer
                        if not pending:
                            opening_link = link
                if pending and opened is None:
                    closed = element
                node = element.next
                continue
        else:
            tag_id = node.tag_id
            if tag_id == text_id:
                text = node.text_content or ""
                if closed is not None:
                    if pending and text[:1] > " " and set_apart(parts[-1], text, closed, opened):
                        parts.append(" ")
                    closed = opened = None
                if link is None:
                    if pending or not text.isspace():
                        parts.append(text)
                        pending = True
                elif bare := text.strip():
                    if bare not in _PERMALINKS:
                        parts.append(text)
                        linked += len(bare)
                        pending = True
                elif pending:
                    parts.append(text)
                node = node.next
                continue
            kind = SKIP if tag_id in skipped_tags and node.mem_id in skipped else kind_of(tag_id, INLINE)
            if kind >= LINK or not kind:
                child = node.first_child
                if child is None:
                    node = node.next
                    continue
                if kind == LINK and "href" not in node.attrs:
                    kind = INLINE
                elif kind == SUP:
                    # Run together, a base and its exponent would read as another number.
                    if pending and parts[-1][-1:].isdigit() and (child.text_content or "")[:1] in _EXPONENT_STARTS:
                        parts.append("^")
                    kind = INLINE
                if closed is not None and opened is None:
                    opened = node
                stack.append((node, kind, link, 0))
                if kind:
                    marks.append((len(parts), kind, node))
                    if kind == LINK:
                        link = node
                node = child
                continue
            if kind > PRE or kind == SKIP:
                if kind == IMAGE:
                    images.append((len(blocks), node, box))
                elif kind == CONTROL:
                    controls.append(len(blocks))
                elif kind == MATH:
                    node.strip_tags(["annotation", "annotation-xml"])
                    parts.append(node.text(strip=True))
                    pending = True
                node = node.next
                continue

        # A box opens or closes here, or a line breaks: the current block ends.
        if pending:
            end = len(parts)
            text = (parts[start] if end - start == 1 else "".join(parts[start:end])).strip()
            if "  " in text or not text.isprintable():  # most lines are clean, and are spared the call
                text = squeeze(text)
            if text:
                blocks.append((text, box, linked, start, end, first_mark, len(marks), opening_link))
            start, linked, pending = end, 0, False
        elif kind == BREAK:
            gaps.add(len(blocks))
        first_mark, opening_link = len(marks), link

        if node is None:
            depth -= 1
            if len(blocks) > first or not stack:
                boxes[box] = (element.tag, outer, depth, first, len(blocks), element)
                if not stack:
                    return Layout(boxes, blocks, parts, marks, images, controls, gaps)
            else:
                boxes.pop()
                if images and images[-1][2] == box:
                    _hand_up(images, box, outer)
            box = outer
            node = element.next
        elif kind == BOX and (child := node.first_child) is not None:
            stack.append((node, BOX, box, len(blocks)))
            box = len(boxes)
            boxes.append(None)
            depth += 1
            node = child
        else:
            if kind == PRE and (text := _preformatted(node)):
                blocks.append((text, len(boxes), 0, start, start, first_mark, first_mark, None))
                boxes.append(("pre", box, depth, len(blocks) - 1, len(blocks), node))
            node = node.next


def flatten_page(tree: LexborHTMLParser) -> Layout:
    """The body without its menus, which are a quarter of a typical page's blocks, unless it has nothing else."""
    body = tree.body or tree.css("html")[0]
    # An unclosed nav swallows the page, so one that holds a headline or an article stays.
    menus = [nav for nav in tree.tags("nav")[:_MOST_MENUS] if nav.css_first("main,article,h1") is None]
    layout = flatten(body, menus)
    return flatten(body) if menus and not layout.blocks else layout
