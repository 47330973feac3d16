"""Where an inline element ends and text follows with no space, is that one word or two?

No style sheet is read, so the text on each side decides. Editors cut words into elements anywhere, and so a seam
stays closed unless something shows that it parts two things.
"""

import re

from selectolax.lexbor import LexborNode

_CODE = ("code", "tt", "kbd", "samp")
# Templates set fields in these. Other tags, and any style attribute, are a writer's formatting.
_FIELDS = frozenset({"span", "a", "time", "small", "label", "bdi", "abbr", "cite", "del", "ins", "s", "data"})
_SEAM = 24  # characters looked at on each side
_CAPITAL, _SMALL = "A-ZÀ-ÖØ-ÞА-Я", "a-zß-öø-ÿа-я"
_LABEL = rf"[{_CAPITAL}{_SMALL}]{{2}}:\0"
_AFTER_LABEL = re.compile(rf"{_LABEL}[{_CAPITAL}\d$£€¥]")
_BETWEEN_FIELDS = re.compile(
    rf"{_LABEL}\w"
    rf"|(?:[{_SMALL}]{{2}}|[\d)%!?]| \S*\w\.)\0[{_CAPITAL}$£€¥]"  # without the space, a full stop is in a dotted name
    rf"|(?:[{_SMALL}]{{2}}|[{_CAPITAL}]{{2}}|[\d)%])\0\d"
    rf"|[{_CAPITAL}]{{2}}\0[{_CAPITAL}][{_SMALL}]"
    r"|\w\0[\u4e00-\u9fff]{2,4}："
)


def _in_code(node: LexborNode) -> bool:
    parent = node.parent
    return any(near is not None and near.tag in _CODE for near in (node, parent, parent and parent.parent))


def _is_prose(node: LexborNode | None) -> bool:
    return node is not None and (node.text_content or "").strip()[-1:] not in ("", ":", "：")


def set_apart(left: str, right: str, closed: LexborNode, opened: LexborNode | None) -> bool:
    """Whether a space belongs between left, which ends in closed, and right, which starts in opened if in anything."""
    if opened is None:
        return left[-1:] == ":" and bool(_AFTER_LABEL.match(f"{left[-3:]}\0{right[0]}")) and not _in_code(closed)
    if not (left[-1:].strip() and (right[0].isalnum() or right[0] in "$£€¥#")):
        return False
    tags = closed.tag, opened.tag
    if tags == ("a", "a"):
        if closed.attrs.get("href") == opened.attrs.get("href") or not (left[-1].isalnum() or left[-1] in ".!?)+"):
            return False
        # Chinese prose links neighbouring words, and has no spaces between them.
        if max(left[-1], right[0]) >= "\u2e80" and (_is_prose(closed.prev) or _is_prose(opened.next)):
            return False
    elif _FIELDS.issuperset(tags) and "style" not in closed.attrs and "style" not in opened.attrs:
        if not _BETWEEN_FIELDS.search(f"{left[-_SEAM:]}\0{right[:_SEAM]}"):
            return False
    elif not _AFTER_LABEL.match(f"{left[-3:]}\0{right[0]}"):
        return False
    return not _in_code(closed)
