"""Partial tree alignment (Zhai and Liu, 2005), one level at a time.

The fullest record's children are the seed. Each other record's are matched to them in order. An unmatched child joins
the seed only where its place is certain; otherwise its record waits until the others have made the seed fuller.
"""

import re
from collections.abc import Sequence

from stream.wrappers.learn.tree import HEADINGS, LOOKS, Node, overlap

Column = dict[int, Node]
"""The elements that play the same part, by the number of their record."""

_MAX_CHILDREN = 80
_COMPARED = 3
_IDENTITIES = ("itemprop", "data-testid", "name", "property")
_DIGITS = re.compile(r"\d+")


def align(parents: Column) -> list[Column]:
    """The columns of the parents' children, in document order."""
    if all(node.tag == "tr" for node in parents.values()) and len({len(n.children) for n in parents.values()}) == 1:
        # Cells keep their place even when they are empty.
        cells = zip(*(node.children for node in parents.values()), strict=True)
        return [dict(zip(parents, own, strict=True)) for own in cells]
    seed: list[Column] = []
    rows = {number: _children(node) for number, node in parents.items()}
    waiting = [number for number in sorted(rows, key=lambda n: -len(rows[n])) if not _merge(seed, number, rows[number])]
    for number in waiting:
        _merge(seed, number, rows[number], force=True)
    return [dict(sorted(column.items())) for column in seed]


def counterparts(records: Sequence[Node], number: int, node: Node) -> Column:
    """The column of one element of one record."""
    column = dict(enumerate(records))
    inside = set(records[number].walk())
    for step in reversed([own for own in (node, *node.ancestors()) if own in inside and own is not records[number]]):
        column = next((own for own in align(column) if own.get(number) is step), {number: step})
    return column


def landmarks(records: Sequence[Node]) -> list[Column]:
    """Elements with a name that nearly every record uses exactly once. They belong together wherever they stand."""
    named: dict[tuple[str, ...], dict[int, list[Node]]] = {}
    for number, record in enumerate(records):
        for node in record.walk():
            if node is not record and node.size and not (node.parent and len(node.parent.own) > 40):
                keys: list[tuple[str, ...]] = [
                    (name, node.attributes[name]) for name in ("id", "rel", *_IDENTITIES) if name in node.attributes
                ]
                keys += [(name,) for name in node.classes if not LOOKS.search(name)]
                keys += [()] if node.tag in ("h1", "h2") else []
                for key in keys:
                    named.setdefault((node.tag, *key), {}).setdefault(number, []).append(node)
    return [
        {number: nodes[0] for number, nodes in found.items()}
        for found in named.values()
        if len(found) >= 0.8 * len(records) and all(len(nodes) == 1 for nodes in found.values())
    ]


def _children(node: Node) -> list[Node]:
    useful = [child for child in node.children if child.size or child.children or child.attributes.keys() - {"class"}]
    return useful[:_MAX_CHILDREN]


def _merge(seed: list[Column], number: int, children: list[Node], *, force: bool = False) -> bool:
    pairs = _match(seed, children)
    gaps = list(zip([(-1, -1), *pairs], [*pairs, (len(seed), len(children))], strict=True))
    if not force and any(end[0] - start[0] > 1 and end[1] - start[1] > 1 for start, end in gaps):
        return False
    for place, index in pairs:
        seed[place][number] = children[index]
    for start, end in reversed(gaps):
        for child in reversed(children[start[1] + 1 : end[1]]):
            # Order is not everything: a part that one record puts elsewhere is still that part.
            moved = (c for c in seed if number not in c and _is_named_alike(next(iter(c.values())), child))
            if (column := next(moved, None)) is not None:
                column[number] = child
            else:
                seed.insert(end[0], {number: child})
    return True


def _is_named_alike(first: Node, second: Node) -> bool:
    return bool(first.kinds) and first.kinds == second.kinds and _likeness(first, second) > 2.5


def _match(seed: list[Column], children: list[Node]) -> list[tuple[int, int]]:
    """The order-keeping pairs with the most likeness in all."""
    best = [[0.0] * (len(children) + 1) for _ in range(len(seed) + 1)]
    for i in reversed(range(len(seed))):
        members = [node for node, _ in zip(seed[i].values(), range(_COMPARED), strict=False)]
        for j in reversed(range(len(children))):
            likeness = max(_likeness(member, children[j]) for member in members)
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + likeness if likeness else 0)
    pairs, i, j = [], 0, 0
    while i < len(seed) and j < len(children):
        paired = max(
            _likeness(member, children[j]) for member, _ in zip(seed[i].values(), range(_COMPARED), strict=False)
        )
        if paired and best[i + 1][j + 1] + paired >= best[i][j] - 1e-9:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif best[i + 1][j] >= best[i][j + 1]:
            i += 1
        else:
            j += 1
    return pairs


def _is_only_child(node: Node) -> bool:
    return node.parent is not None and len(node.parent.children) == 1 and bool(node.children)


def _likeness(first: Node, second: Node) -> float:
    """0 for elements that cannot play the same part."""
    if first.tag != second.tag:
        return 0.2 if first.tag in HEADINGS and second.tag in HEADINGS else 0.0
    names, shape = overlap(first.kinds, second.kinds), overlap(first.shape, second.shape)
    if (
        first.kinds
        and second.kinds
        and not names
        and (shape < 0.5 or not first.shape)
        and first.tag not in ("body", "td")
        and not (_is_only_child(first) and _is_only_child(second))
    ):
        return 0.0
    score = 0.2 + 1.5 * names + shape
    for name in _IDENTITIES:
        if name in first.attributes and name in second.attributes:
            if _DIGITS.sub("", first.attributes[name]) == _DIGITS.sub("", second.attributes[name]):
                score += 1
            elif first.tag == "meta" or name == "itemprop":
                return 0.0
    if first.attributes.get("id", 0) == second.attributes.get("id", 1):
        score += 2
    if first.size and second.size:
        score += 0.3
        if len(first.lead) < 40 and _DIGITS.sub("0", first.lead) == _DIGITS.sub("0", second.lead):
            score += 3
        elif first.tag in ("dd", "td", "span", "div", "a") and first.size < 300 and first.label == second.label != "":
            score += 2
    return score
