"""Recognises the words of a template that name a value."""

import re
from collections import Counter

from stream.wrappers.learn.align import Column
from stream.wrappers.learn.tree import HEADINGS, Node
from stream.wrappers.nodes import label_text

_LONGEST_LABEL = 40
_LABELLED_LINE = re.compile(r"[^\W\d][^:：.。,，]{0,29}[:：](?![/\d:]\d*[/:]|:)")
_LABELLED_VALUE = re.compile(r"[^:：\d]{1,30}[:：](?!//)")
_TIME_OF_DAY = re.compile(r"[^:：]*(?<![\d-])\d\d?[:：]\d\d(?!\d)")
_OPEN_BRACKET = re.compile(r"[(（][^)）]*$")
"""A colon inside brackets labels an aside, and not the line."""
_LABEL_TAGS = frozenset(("th", "dt", "label", "b", "strong", *HEADINGS))


def line_label(line: str) -> str | None:
    """The start of a line such as "Weight: 3 kg", with its colon."""
    return _label(_LABELLED_LINE, line)


def value_label(value: str) -> str | None:
    """Also "Ref. no:" or "【价格】：", which in running text could be the end of a sentence."""
    return line_label(value) or _label(_LABELLED_VALUE, value)


def _label(form: re.Pattern[str], text: str) -> str | None:
    match = form.match(text)
    return match[0] if match and not (_OPEN_BRACKET.search(match[0]) or _TIME_OF_DAY.match(text)) else None


def constant_label(column: Column) -> tuple[str, bool] | None:
    """The words that stand before the element in every record, and whether the markup says that they are a label."""
    label, count = Counter(node.label for node in column.values()).most_common(1)[0]
    if count < 0.9 * len(column) or not is_label(label):
        return None
    node = next(own for own in column.values() if own.label == label)
    around = next((above for above in node.ancestors() if above.size > node.size), node)
    if any(f"{label}{colon}" in around.text for colon in (":", "：", " :")):
        return label, True
    holders = [own for child in around.children if child.text == label for own in child.walk() if own.size]
    if len(column) == 1 and any(own.tag in HEADINGS for own in holders):
        return None  # One page cannot show whether a heading is the template's.
    if any(own.tag in _LABEL_TAGS or "label" in " ".join(own.classes) for own in holders):
        return label, True
    is_control = any(own.tag in ("a", "button") or len(own.children) > 1 for own in holders)
    return None if is_control or not (holders or label in around.own) else (label, False)


def is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and any(map(str.isalpha, text)) and not text[0].isdigit()


def is_labelled(column: Column) -> bool:
    first = next(iter(column.values()))
    if first.tag in ("dt", "dd"):
        return (
            len(column) > 1 and len({node.lead if first.tag == "dt" else node.label for node in column.values()}) == 1
        )
    if len(column) > 1 and len({node.label for node in column.values()}) == 1 and follows_label_element(first):
        return True
    leads = {node.lead for node in column.values()}
    has_more = all(len(label_text(node.text)) > len(node.lead) + 1 for node in column.values())
    return len(column) > 1 and len(leads) == 1 and is_label(first.lead) and has_more


def is_label_element(node: Node) -> bool:
    return node.size <= _LONGEST_LABEL and (node.tag in ("th", "dt", "label") or node.text.endswith((":", "：")))


def follows_label_element(node: Node) -> bool:
    for own in (node, *node.ancestors())[:3]:
        siblings = [child for child in own.parent.children if child.size or child is own] if own.parent else [own]
        if index := siblings.index(own):
            return is_label_element(siblings[index - 1]) and own.size == node.size
    return False
