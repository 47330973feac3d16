"""Tells data from template: of the aligned elements, which ones say something different in each record."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean

import msgspec

from stream.wrappers.learn.align import Column, align, landmarks
from stream.wrappers.learn.labels import (
    constant_label,
    follows_label_element,
    is_label_element,
    is_labelled,
    line_label,
)
from stream.wrappers.learn.prose import PROSE, is_headed, is_one_text, is_paragraphs, is_section, main_text, opening
from stream.wrappers.learn.tree import HEADINGS, LOOKS, Node, overlap
from stream.wrappers.nodes import BLOCKS, rest_of_line

_LONGEST_ITEM = 80
_IMAGE_SOURCES = ("data-src", "data-original", "data-lazy-src", "src")


class Slot(msgspec.Struct):
    """A place for data in the template."""

    column: Column
    attribute: str | None = None
    own_text: bool = False
    items: dict[int, list[Node]] | None = None
    """For a list, all its elements. The column holds the first ones."""
    after: str | None = None
    """The label that starts the value's line."""
    is_prose: bool = False
    is_main: bool = False
    """Whether it is most of what the pages say."""

    def value(self, node: Node) -> str:
        if self.attribute:
            return " ".join(node.attributes.get(self.attribute, "").split())
        if self.after:
            return rest_of_line(node.lines, self.after)
        return node.own if self.own_text else node.text

    @property
    def values(self) -> list[str]:
        nodes = [node for own in self.items.values() for node in own] if self.items else self.column.values()
        return [value for node in nodes if (value := self.value(node))]


def find_slots(records: Sequence[Node], *, whole_pages: bool) -> list[Slot]:
    """In document order."""
    finder = _Finder(len(records), whole_pages)
    slots = list(finder.slots(dict(enumerate(records))))
    for column in landmarks(records):
        if not any(column == seen for seen in finder.visited.get(column[min(column)], ())):
            slots += finder.slots(column)
    if whole_pages and (text := main_text(records)):
        slots = [slot for slot in slots if slot.column != text or slot.attribute or slot.after or slot.own_text]
        slots.append(Slot(text, is_prose=True, is_main=True))
    places = {
        node: (place + 1) / len(nodes)
        for record in records
        for nodes in [list(record.walk())]
        for place, node in enumerate(nodes)
    }
    return sorted(_joined(slots), key=lambda slot: mean(places[node] for node in slot.column.values()))


def _joined(slots: list[Slot]) -> list[Slot]:
    """Where records come in two layouts, alignment finds a part twice. Its name shows that it is one."""
    kept: list[Slot] = []
    for slot in slots:
        node = slot.column[min(slot.column)]
        for other in kept if node.kinds and not slot.items else ():
            twin = other.column[min(other.column)]
            is_alike = (twin.tag, twin.kinds) == (node.tag, node.kinds) and not all(map(LOOKS.search, node.kinds))
            same_way = (other.attribute, other.own_text, other.after, other.items) == (
                slot.attribute,
                slot.own_text,
                slot.after,
                None,
            )
            if (
                is_alike
                and same_way
                and other.column.keys().isdisjoint(slot.column)
                and not constant_label(slot.column)
            ):
                other.column = dict(sorted((other.column | slot.column).items()))
                break
        else:
            kept.append(slot)
    return kept


class _Finder(msgspec.Struct):
    count: int
    whole_pages: bool
    visited: dict[Node, list[Column]] = {}

    def slots(self, column: Column) -> Iterator[Slot]:
        self.visited.setdefault(column[min(column)], []).append(column)
        yield from self._attributes(column)
        nodes = [node for node in column.values() if node.size]
        if lines := self._labelled_lines(column, nodes):
            yield from lines
            return
        if nodes and (is_one_text(nodes) or is_paragraphs(nodes)):
            if self._is_data(slot := Slot(column, is_prose=is_paragraphs(nodes))):
                yield slot
            for child in align(column) if max(node.size for node in nodes) < 300 and not slot.is_prose else ():
                if 2 * len(child) > len(column):
                    yield from self._inner_attributes(child)
            return
        regular, loose = self._divide(column)
        lists = list(filter(None, map(self._as_list, loose)))
        loose_size = sum(node.size for group in loose for own in group.values() for node in own)
        loose_size += sum(len(node.own) for node in nodes if len(node.own) > 40)
        loose_size += sum(node.size for child in regular if len(child) == 1 < len(column) for node in child.values())
        loose_size -= sum(len(value) for slot in lists for value in slot.values)
        is_prose = loose_size > 0.4 * sum(node.size for node in nodes) > 0 and all(node.tag for node in nodes)
        is_prose = is_prose or (self.whole_pages and bool(nodes) and is_section(column))
        slot = Slot(column, is_prose=is_prose, own_text=not is_prose)
        if nodes and nodes[0].tag != "body" and self._is_data(slot):
            yield slot
        if self.whole_pages and nodes:
            for child in opening(column):
                if child not in regular or is_prose:
                    regular = [own for own in regular if own != child]
                    yield from self.slots(child)
        for child in regular:
            first = next(iter(child.values()))
            # In prose, only a part that the template itself supplies is a field.
            is_usual = len(child) >= max(2, 0.6 * len(column)) and (first.kinds or first.tag not in PROSE - HEADINGS)
            if not is_prose or is_usual:
                yield from self.slots(child)
        if not is_prose:
            yield from lists

    def _labelled_lines(self, column: Column, nodes: list[Node]) -> list[Slot]:
        """Text in which each line reads "Label: value", with no element round the value or round the line."""
        if (
            not nodes
            or any(node.size > 2000 or node.tag in ("", "h1") for node in nodes)
            or not any(node.own for node in nodes)
        ):
            return []
        if any(
            child.tag in BLOCKS and child.tag != "br" and child.size and len(node.children) < 5
            for node in nodes
            for child in node.children
        ):
            return []
        labels = [list(filter(None, map(line_label, node.lines))) for node in nodes]
        counts = Counter(label for own in labels for label in dict.fromkeys(own))
        lines = sum(len(node.lines) for node in nodes)
        if not counts or max(counts.values()) < max(2, 0.6 * len(nodes)) or counts.total() < 0.6 * lines:
            return []
        if all(any(len(re.findall(r"[^\W\d][:：]", line)) > 1 for line in node.lines) for node in nodes):
            return []
        columns = {
            label: {n: node for n, node in column.items() if rest_of_line(node.lines, label)} for label in counts
        }
        return [Slot(own, after=label) for label, own in columns.items() if own]

    def _inner_attributes(self, column: Column) -> Iterator[Slot]:
        yield from self._attributes(column)
        for child in align(column):
            yield from self._inner_attributes(child)

    def _attributes(self, column: Column) -> Iterator[Slot]:
        first = next(iter(column.values()))
        names = {"a": ("href",), "img": _IMAGE_SOURCES, "time": ("datetime",)}.get(first.tag, ())
        if first.tag == "meta" and "itemprop" in first.attributes:
            names = ("content",)
        if first.tag == "img" and self.whole_pages and not first.attributes.get("alt") and not first.classes:
            return  # Most likely a counter's pixel.
        for name in names:
            slot = Slot(column, attribute=name)
            values = slot.values
            if len(set(values)) > 1 and not any(
                value.startswith(("data:", "javascript:", "#")) for value in values[:3]
            ):
                yield slot
                return

    def _is_data(self, slot: Slot) -> bool:
        values = [value for value in slot.values if any(map(str.isalnum, value))]
        if len(set(values)) > 1 or not values:
            return bool(values)
        node = next(iter(slot.column.values()))
        if is_label_element(node) or slot.own_text or len(values[0]) > 200:
            return False
        if self.whole_pages:
            # A few pages may well agree on a value, but a label and its place still show that it is one.
            return follows_label_element(node) or "itemprop" in node.attributes
        # A badge such as "Sold out" says something by being there.
        return len(values) <= 0.6 * self.count and bool(node.kinds)

    def _divide(self, column: Column) -> tuple[list[Column], list[dict[int, list[Node]]]]:
        """The children that have a fixed part, and groups of those that just repeat."""
        regular: list[Column] = []
        groups: list[list[Column]] = []
        for child in align(column):
            first = next(iter(child.values()))
            if group := next((own for own in groups if _is_same_kind(next(iter(own[0].values())), first)), None):
                group.append(child)
            else:
                groups.append([child])
            regular.append(child)
        loose = []
        for group in groups:
            items: dict[int, list[Node]] = {}
            for child in group:
                for number, node in child.items():
                    items.setdefault(number, []).append(node)
            counts = Counter(map(len, items.values()))
            tag = next(iter(group[0].values())).tag
            usual, often = counts.most_common(1)[0]
            if tag in ("p", "li", "a", "tr"):
                is_fixed = often == len(items) and usual <= 3 and not (self.whole_pages and tag == "a")
            else:
                most = 8 if not self.whole_pages else 4 if len(group[0][min(group[0])].shape) < 8 else 2
                is_fixed = often >= 0.8 * len(items) and usual <= most
            if max(counts) == 1 or is_fixed or (tag == "td" and len(items) > 1):
                continue
            unlabelled = [child for child in group if not is_labelled(child)]
            are_rows = all(_is_short_row(child) for child in group)
            if 2 * len(unlabelled) <= len(group) and are_rows:
                continue
            regular = [child for child in regular if not any(child is own for own in unlabelled)]
            kept = {node for child in (unlabelled if are_rows else group) for node in child.values()}
            loose.append({n: own for n in items if (own := [node for node in items[n] if node in kept])})
        return regular, loose

    def _as_list(self, items: dict[int, list[Node]]) -> Slot | None:
        nodes = [node for own in items.values() for node in own]
        if (nodes[0].tag in PROSE and not nodes[0].kinds) or max(node.size for node in nodes) > _LONGEST_ITEM:
            return None
        if sum(len(node.parent.own) for node in nodes if node.parent) > sum(node.size for node in nodes) * 4:
            return None
        if len({tuple(node.text for node in own) for own in items.values()}) < 2 or not any(n.size for n in nodes):
            return None
        counts = Counter(node.text for node in nodes)
        if len(items) > 3 and sum(n for n in counts.values() if n > 0.8 * len(items)) > 0.4 * len(nodes):
            return None  # Buttons that every record has.
        return Slot({number: own[0] for number, own in items.items()}, items=items)


def _is_same_kind(first: Node, second: Node) -> bool:
    if first.tag != second.tag or overlap(first.kinds, second.kinds) < 0.6:
        return False
    if first.tag in PROSE or first.tag in ("li", "tr", "dd", "dt") or overlap(first.shape, second.shape) > 0.5:
        return True
    # Sections of a text share only their class and their heading. The columns of a layout share even less.
    return bool(first.kinds) and (
        max(first.size, second.size) < _LONGEST_ITEM or (is_headed(first) and is_headed(second))
    )


def _is_short_row(column: Column) -> bool:
    return all(node.size < 300 for node in column.values())
