"""Tells what a writer typed, which is one value however it is marked up, from what a template laid out."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from stream.wrappers.learn.align import Column
from stream.wrappers.learn.labels import constant_label, is_label_element
from stream.wrappers.learn.tree import HEADINGS, Node

PROSE = frozenset(("p", "ul", "ol", "pre", "blockquote", "br", "h2", "h3", "h4", "h5", "figure", "section"))
_MARKUP = frozenset(("em", "i", "b", "strong", "code", "tt", "sup", "sub", "mark", "font", "u", "wbr", "br", "var"))
_SHORTEST_SENTENCE, _SHORTEST_MAIN_TEXT = 25, 300


def is_one_text(nodes: list[Node]) -> bool:
    """Whether the elements inside only dress up one piece of text."""

    def is_plain(node: Node) -> bool:
        filled = [child for child in node.children if child.size]
        if not filled or node.tag in HEADINGS or node.tag == "pre":
            return bool(node.tag)
        if any(map(str.isalnum, node.own)) and (node.tag == "p" or len(node.own) > 2 * (node.size - len(node.own))):
            return not is_label_element(filled[0]) or len(node.own) > 200
        return bool(node.own) and all(c.tag in _MARKUP and not is_label_element(c) for c in filled)

    def is_dressed(node: Node) -> bool:
        """As a forum colours the names of some members."""
        inside = [own for own in node.walk() if own is not node and own.size]
        return not node.own and all(own.size == node.size and own.tag in (*_MARKUP, "span") for own in inside)

    plain = sum(map(is_plain, nodes))
    dressed = sum(is_dressed(node) and not is_plain(node) for node in nodes) if plain else 0
    return plain + dressed > 0.75 * len(nodes)


def is_paragraphs(nodes: list[Node]) -> bool:
    """Whether they hold what a writer typed. A template that puts each value in a p gives them all as many."""
    filled = [[child for child in node.children if child.size] for node in nodes]
    typed = [
        any(child.tag == "p" and not child.kinds for child in own)
        and not any(child.tag in HEADINGS for child in own[:1])
        and sum(child.size for child in own if child.tag in PROSE) > 0.5 * sum(child.size for child in own)
        and not (own[0].kinds and own[0].tag not in ("blockquote", "pre"))
        for own in filled
    ]
    counts = {len(own) for own in filled}
    is_free = len(counts) > 1 or counts == {1} or max(node.size for node in nodes) > 400
    return sum(typed) >= 0.5 * len(nodes) and is_free and all(node.tag for node in nodes)


def is_section(column: Column) -> bool:
    """Whether it is the text under a heading that every page has."""
    node = column[min(column)]
    siblings = node.parent.children if node.parent else [node]
    heading = siblings[max(0, siblings.index(node) - 1)]
    follows = heading.tag in HEADINGS and heading.tag != "h1" and heading is not node
    return follows and len(column) > 1 and bool(constant_label(column)) and any(n.tag == "p" for n in node.walk())


def opening(column: Column) -> list[Column]:
    """The first children, as far as all pages agree on their tags: a text's heading, and its summary or signature."""
    columns: list[Column] = []
    filled = {number: [child for child in node.children if child.size] for number, node in column.items()}
    for nodes in islice(zip(*filled.values(), strict=False), 5):
        if len(nodes) < 2 or len({"h" if node.tag in HEADINGS else (node.tag, node.kinds) for node in nodes}) > 1:
            break
        columns.append(dict(zip(filled, nodes, strict=True)))
        if nodes[0].tag in ("p", "pre", "blockquote"):
            return columns if len(columns) > 1 else []
    return [own for own in columns[:1] if own[min(own)].tag in HEADINGS]


def main_text(bodies: Sequence[Node]) -> Column | None:
    """The innermost element of the template that holds most of what each page says and the others do not.

    Alignment misses it where the pages wrap it differently, or happen to divide it alike.
    """
    common = set.intersection(*({node.own for node in body.walk()} for body in bodies))
    holders = [{_signature(node): node for node in _holders(body, common)} for body in bodies]
    counts = Counter(signature for own in holders for signature in own)
    for needed in range(len(bodies), max(1, len(bodies) // 2), -1):
        if shared := [signature for signature, count in counts.items() if count >= needed]:
            return {number: own[shared[-1]] for number, own in enumerate(holders) if shared[-1] in own}
    return None


def _holders(body: Node, common: set[str]) -> list[Node]:
    """The elements with most of a page's own unlinked sentences, from the outside in."""
    sizes: dict[Node, int] = {}
    for node in reversed(list(body.walk())):
        is_text = len(node.own) >= _SHORTEST_SENTENCE and node.own not in common and node.tag not in HEADINGS
        size = len(node.own) * is_text + sum(sizes[child] for child in node.children)
        sizes[node] = 0 if node.tag == "a" or node.asideness == 2 else size
    least = max(_SHORTEST_MAIN_TEXT, 0.6 * sizes[body])
    return [node for node in body.walk() if sizes[node] >= least and node is not body and node.tag != "p"]


def _signature(node: Node) -> tuple[object, ...]:
    name = (node.tag, node.kinds, "id" in node.attributes)
    return name if node.kinds or not node.parent else (*name, *_signature(node.parent))


def is_headed(node: Node) -> bool:
    return any(own.tag in HEADINGS and own.text.startswith(node.lead) for own in islice(node.walk(), 8))
