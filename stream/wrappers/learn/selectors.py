"""Proposes selectors for aligned elements, the most readable and durable first, and tries them on the samples."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec.structs import replace
from selectolax.lexbor import LexborNode

from stream.wrappers.learn.align import Column
from stream.wrappers.learn.labels import constant_label
from stream.wrappers.learn.regions import Region
from stream.wrappers.learn.slots import Slot
from stream.wrappers.learn.tree import HEADINGS, LOOKS, Node, Sample, overlap
from stream.wrappers.nodes import label_of, text_of
from stream.wrappers.rules import anchored
from stream.wrappers.spec import Field

Choice = tuple[float, str]
"""A selector with its cost. Cheap ones are those most likely to hold on pages that we have not seen."""

_PLAIN = re.compile(r"[A-Za-z][\w-]*")
_ATTRIBUTES = ("itemprop", "data-testid", "data-test", "data-role", "name", "property", "rel", "accesskey", "role")
GENERATED = re.compile(
    r"\d{3}|^(?:css|sc|jsx|svelte)-|(?=[a-zA-Z0-9]{5})[a-zA-Z]+\d+[a-zA-Z]|[a-z][A-Z]{2}|^_|\d[A-Z]|[A-Z]{2}[a-z]|[A-Z]\d"
)
_TELLING_TAGS = {
    "h1": 0.5,
    "title": 0.5,
    "time": 1,
    "main": 1,
    "article": 1,
    "h2": 1.5,
    "h3": 1.5,
    "h4": 1.5,
    "img": 1.5,
}
_BARE_TAG = 2.2
_TRIED = 400


def steps(nodes: Sequence[Node], *, by_place: bool = True) -> list[Choice]:
    """Ways to describe the elements without their surroundings."""
    tag = nodes[0].tag if len({node.tag for node in nodes}) == 1 and _PLAIN.fullmatch(nodes[0].tag) else ""
    if not tag and all(node.tag in HEADINGS for node in nodes):
        tag = ":is(h1, h2, h3, h4)"
    counts = Counter(name for node in nodes for name in node.classes)
    classes = sorted((_name_cost(name), name) for name, count in counts.items() if count >= 0.9 * len(nodes))[:5]
    choices = [(_TELLING_TAGS.get(tag, _BARE_TAG), tag or "*"), *((cost, f"{tag}.{name}") for cost, name in classes)]
    choices += [(a[0] + b[0], f"{tag}.{a[1]}.{b[1]}") for a, b in combinations(classes[:4], 2)]
    for attribute in ("id", *_ATTRIBUTES):
        values = {node.attributes.get(attribute, "") for node in nodes}
        if len(values) == 1 and re.fullmatch(r"[A-Za-z][\w:-]*", value := values.pop()):
            # One page cannot show whether an id belongs to the template or to that page.
            cost = _name_cost(value) + (1.5 if len(nodes) == 1 and attribute == "id" else -0.2)
            cost += 1 if attribute in ("role", "rel") and value != "main" else 0
            is_id = attribute == "id" and ":" not in value
            choices.append((cost, f"{tag}#{value}" if is_id else f'{tag}[{attribute}="{value}"]'))
    if by_place:
        cost, best = min(choices)
        if not any(node.classes for node in nodes):
            choices.append((cost + 1.5, f"{tag}:not([class])"))
        if len(nodes) > 1 and len(headings := set(map(_heading, nodes))) == 1 and (heading := headings.pop()):
            choices.append((cost + 1, f"{best}:has(> {heading})"))
        places = [_places(node) for node in nodes]
        for kind in ("nth-child", "nth-of-type", "nth-last-child"):
            place = Counter(own[kind] for own in places).most_common(1)[0][0]
            extra = (0.5 if tag == "td" else 2 + min(place, 6) / 4) + (0.3 if kind != "nth-child" else 0)
            written = f":{kind}({place})".replace("nth-last-child(1)", "last-child").replace(
                "nth-child(1)", "first-child"
            )
            choices.append((cost + extra, (tag if tag == "td" else best) + written))
    return sorted(choices)


def _heading(node: Node) -> str | None:
    """A selector for the heading that a section starts with, by its words."""
    first = next((child for child in node.children if child.size), None)
    if not first or first.tag not in ("h2", "h3", "h4") or not re.fullmatch(r"[\w :：]{1,40}", first.lead):
        return None
    return f'{first.tag}{"" if first.own else " "}:lexbor-contains("{first.lead}")'


def _name_cost(name: str) -> float:
    return (
        2.5
        if GENERATED.search(name)
        else 2.1
        if LOOKS.search(name) or name[-1].isdigit()
        else 1 + min(len(name), 40) / 200
    )


def _places(node: Node) -> dict[str, int]:
    parent = node.element.parent
    siblings = [own for own in parent.iter() if own.is_element_node] if parent else [node.element]
    index = [own.mem_id for own in siblings].index(node.element.mem_id)
    same = sum(own.tag == node.tag for own in siblings[:index])
    return {"nth-child": index + 1, "nth-of-type": same + 1, "nth-last-child": len(siblings) - index}


def paths(nodes: Sequence[Node], tops: set[Node], *, by_place: bool = True) -> list[Choice]:
    """Selectors for the elements, which use nothing above `tops`."""
    nodes = nodes[:: 1 + len(nodes) // 30]
    levels, current = [steps(nodes, by_place=by_place)], list(nodes)
    while len(current := [n.parent for n in current if n.parent and n not in tops]) > len(nodes) / 2:
        levels.append(steps(current, by_place=by_place or len(levels) > 0))
    own = levels[0]
    choices = [(cost + (1.2 if cost == _BARE_TAG else 0), step) for cost, step in own]
    for height, level in enumerate(levels[1:], 1):
        joint = " > " if height == 1 else " "
        named = [choice for choice in level if height <= 3 or choice[0] < 2.2 or ":" not in choice[1]][
            : 8 if height <= 3 else 3
        ]
        for cost, above in named:
            choices += [(0.6 * cost + c + 0.1 * height, above + joint + step) for c, step in own]
            if 1 < height <= 6:
                between = " > ".join(level[0][1] for level in reversed(levels[1:height]))
                choices += [(0.6 * cost + c + 0.5 * height, f"{above} > {between} > {step}") for c, step in own[:6]]
    choices = sorted(choices)[:_TRIED]
    # The last resort names the place of every step.
    placed = [next((step for _, step in level if "child" in step), level[0][1]) for level in levels]
    return choices + [(12.0 + length, " > ".join(reversed(placed[:length]))) for length in range(2, len(placed) + 1)]


class Scopes:
    """The records or pages in which a field is looked for."""

    def __init__(self, records: Sequence[Node], each: str | None = None) -> None:
        self.records, self.each = records, each
        self.tops = {top for record in records for top in ([record] if record.tag else record.children)}
        self._found: dict[str, list[list[LexborNode]]] = {}

    def matches(self, field: Field) -> list[list[LexborNode]]:
        css = anchored(field.css or "", self.each)
        if css not in self._found:
            self._found[css] = [[n for root in record.elements for n in root.css(css)] for record in self.records]
        found = self._found[css]
        if field.after:
            found = [[node for node in own[:300] if field.after in text_of(node)] for own in found]
        return (
            [[node for node in own[:300] if label_of(node) == field.label] for own in found] if field.label else found
        )

    def candidates(self, column: Column, *, by_place: bool = True) -> Iterator[tuple[float, Field]]:
        """In order of cost."""
        nodes = list(column.values())
        choices = paths(nodes, self.tops, by_place=by_place)
        if self.each and all(node.parent in self.tops for node in nodes) and self.records[0].tag:
            choices += [(cost + 0.4, f"> {step}") for cost, step in steps(nodes, by_place=by_place)]
        fields = [(cost, Field(css=css)) for cost, css in choices]
        if found := constant_label(column):
            label, is_marked = found
            # Unmarked words may be data that the samples happen to share.
            extra = 0.5 if is_marked else 1.8 if len(column) > 3 else 4 if len(column) > 1 else 6
            unplaced = [(cost, field) for cost, field in fields if ":" not in (field.css or "")][:25]
            fields += [(0.5 * cost + extra, replace(field, label=label)) for cost, field in unplaced]
        yield from sorted(fields, key=lambda choice: choice[0])

    def select(self, slot: Slot) -> Field | None:
        """The cheapest field that finds the column's elements, and nothing in the records that have none."""
        best: tuple[float, float, Field] | None = None
        column, items = slot.column, slot.items
        for cost, candidate in self.candidates(column, by_place=items is None):
            if slot.after and candidate.label:
                continue
            field = replace(candidate, attribute=slot.attribute, own_text=slot.own_text, after=slot.after)
            if best and best[0] < 1e-9 and cost >= best[1]:
                break
            errors, others = 0.0, 0
            for number, found in enumerate(self.matches(field)):
                ids = [node.mem_id for node in found]
                if number not in column:
                    errors += 0.7 * bool(ids)
                elif items:
                    errors += 1 - overlap({str(own) for own in ids}, {str(n.element.mem_id) for n in items[number]})
                else:
                    errors += ids[:1] != [column[number].element.mem_id]
                    others += is_crowded(found)
            # A first match among many is right only until a page puts something before it.
            cost += (0.8 if self.each else 2.5) * others / len(column)
            if best is None or (round(errors, 6), cost) < best[:2]:
                best = round(errors, 6), cost, field
        return best[2] if best and best[0] <= 0.25 * len(column) else None


def is_crowded(found: Sequence[LexborNode]) -> bool:
    """Whether it matters which of the matches comes first."""
    return len(found) > 2 or (len(found) == 2 and not text_of(found[0]) == text_of(found[1]) != "")


def select_records(region: Region, samples: Sequence[Sample]) -> str:
    """A selector for the first element of every record."""
    starts = region.starts
    wanted = {node.element.mem_id for node in starts}
    nodes = {node.element.mem_id: node for sample in samples for node in sample.root.walk()}
    usual = {token for token, n in Counter(t for s in starts for t in s.shape).items() if n > len(starts) / 2}

    def harm(node: Node | None) -> float:
        """What has no text gives no record, and what has the records' shape probably is one."""
        if node is None or not node.size or (node.tag == "tr" and all(c.tag == "th" for c in node.children)):
            return 0.02
        return 0.2 if usual and overlap(usual, node.shape) > 0.6 and not node.asideness else 1.0

    choices = paths(starts, {sample.body for sample in samples}, by_place=False)
    parts = Counter(step for s in starts for step in {steps([c], by_place=False)[0][1] for c in s.children})
    for part, count in parts.most_common(3):
        if count == len(starts):
            choices += [(cost + 3, f"{css}:has(> {part})") for cost, css in choices[:20] if ":" not in css]
    best = (float("inf"), "")
    for cost, css in sorted(choices):
        if cost >= best[0]:
            break
        found = {node.mem_id for sample in samples for node in sample.tree.css(css)}
        errors = len(wanted - found) + sum(harm(nodes.get(extra)) for extra in found - wanted)
        best = min(best, (cost + 100 * errors / len(wanted) + min(errors, 3), css))
    return best[1]
