"""Tells data from template: of the aligned elements, which ones say something different in each record."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import mean

import msgspec

from stream.wrappers.learn.align import Column, align, landmarks
from stream.wrappers.learn.tree import LOOKS, Node, overlap
from stream.wrappers.nodes import BLOCKS, label_text, rest_of_line

_PROSE = frozenset(("p", "ul", "ol", "pre", "blockquote", "br", "h2", "h3", "h4", "h5", "figure", "section"))
_MARKUP = frozenset(("em", "i", "b", "strong", "code", "tt", "sup", "sub", "mark", "font", "u", "wbr", "br", "var"))
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_LONGEST_LABEL = 40
_LONGEST_ITEM = 80
_LABELLED_LINE = re.compile(r"[^\W\d][^:：.。,，]{0,29}[:：](?![/\d:]\d*[/:]|:)")
_LABEL_TAGS = frozenset(("th", "dt", "label", "b", "strong", *_HEADINGS))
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
    if any(own.tag in _LABEL_TAGS or "label" in " ".join(own.classes) for own in holders):
        return label, True
    is_control = any(own.tag in ("a", "button") or len(own.children) > 1 for own in holders)
    return None if is_control or not (holders or label in around.own) else (label, False)


def is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and any(map(str.isalpha, text)) and not text[0].isdigit()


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
        if nodes and (_is_one_text(nodes) or _is_paragraphs(nodes)):
            if self._is_data(slot := Slot(column, is_prose=_is_paragraphs(nodes))):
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
        if (
            is_prose and nodes[0].tag != "body" and self._is_data(slot := Slot(column, is_prose=True))
        ) or self._is_data(slot := Slot(column, own_text=True)):
            yield slot
        for child in regular:
            first = next(iter(child.values()))
            # In prose, only a part that the template itself supplies is a field.
            is_usual = len(child) >= max(2, 0.6 * len(column)) and (first.kinds or first.tag not in _PROSE - _HEADINGS)
            if not is_prose or is_usual:
                yield from self.slots(child)
        if not is_prose:
            yield from lists

    def _labelled_lines(self, column: Column, nodes: list[Node]) -> list[Slot]:
        """Text in which each line reads "Label: value", with no element round the value or round the line."""
        if not nodes or any(node.size > 2000 or not node.tag for node in nodes) or not any(node.own for node in nodes):
            return []
        if any(
            child.tag in BLOCKS and child.tag != "br" and child.size and len(node.children) < 5
            for node in nodes
            for child in node.children
        ):
            return []
        labels = [[match[0] for line in node.lines if (match := _LABELLED_LINE.match(line))] for node in nodes]
        counts = Counter(label for own in labels for label in dict.fromkeys(own))
        lines = sum(len(node.lines) for node in nodes)
        if not counts or max(counts.values()) < max(2, 0.6 * len(nodes)) or counts.total() < 0.6 * lines:
            return []
        if any(
            len(re.findall(r"[^\W\d][:：]", line)) > 1 and len(node.children) > 2
            for node in nodes
            for line in node.lines
        ):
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
        if _is_label_element(node) or slot.own_text or len(values[0]) > 200:
            return False
        if self.whole_pages:
            # A few pages may well agree on a value, but a label and its place still show that it is one.
            return _follows_label_element(node) or "itemprop" in node.attributes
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
            unlabelled = [child for child in group if not _is_labelled(child)]
            are_rows = all(_is_short_row(child) for child in group)
            if 2 * len(unlabelled) <= len(group) and are_rows:
                continue
            regular = [child for child in regular if not any(child is own for own in unlabelled)]
            kept = {node for child in (unlabelled if are_rows else group) for node in child.values()}
            loose.append({n: own for n in items if (own := [node for node in items[n] if node in kept])})
        return regular, loose

    def _as_list(self, items: dict[int, list[Node]]) -> Slot | None:
        nodes = [node for own in items.values() for node in own]
        if (nodes[0].tag in _PROSE and not nodes[0].kinds) or max(node.size for node in nodes) > _LONGEST_ITEM:
            return None
        if sum(len(node.parent.own) for node in nodes if node.parent) > sum(node.size for node in nodes) * 4:
            return None
        if len({tuple(node.text for node in own) for own in items.values()}) < 2 or not any(n.size for n in nodes):
            return None
        counts = Counter(node.text for node in nodes)
        if len(items) > 3 and sum(n for n in counts.values() if n > 0.8 * len(items)) > 0.4 * len(nodes):
            return None  # Buttons that every record has.
        return Slot({number: own[0] for number, own in items.items()}, items=items)


def _is_one_text(nodes: list[Node]) -> bool:
    """Whether the elements inside only dress up one piece of text."""

    def is_plain(node: Node) -> bool:
        filled = [child for child in node.children if child.size]
        if not filled or node.tag in _HEADINGS or node.tag == "pre":
            return bool(node.tag)
        if node.own and (node.tag == "p" or len(node.own) > 2 * (node.size - len(node.own))):
            return not _is_label_element(filled[0]) or len(node.own) > 200
        return bool(node.own) and all(c.tag in _MARKUP and not _is_label_element(c) for c in filled)

    return sum(map(is_plain, nodes)) > 0.75 * len(nodes)


def _is_paragraphs(nodes: list[Node]) -> bool:
    """Whether they hold what a writer typed. A template that puts each value in a p gives them all as many."""
    filled = [[child for child in node.children if child.size] for node in nodes]
    typed = [
        any(child.tag == "p" and not child.kinds for child in own)
        and not any(child.tag in _HEADINGS for child in own[:1])
        and sum(child.size for child in own if child.tag in _PROSE) > 0.5 * sum(child.size for child in own)
        and not (own[0].kinds and own[0].tag not in ("blockquote", "pre"))
        for own in filled
    ]
    counts = {len(own) for own in filled}
    is_free = len(counts) > 1 or counts == {1} or max(node.size for node in nodes) > 400
    return sum(typed) >= 0.5 * len(nodes) and is_free and all(node.tag for node in nodes)


def _is_same_kind(first: Node, second: Node) -> bool:
    if first.tag != second.tag or overlap(first.kinds, second.kinds) < 0.6:
        return False
    if first.tag in _PROSE or first.tag in ("li", "tr", "dd", "dt") or overlap(first.shape, second.shape) > 0.5:
        return True
    # Sections of a text share only their class and their heading. The columns of a layout share even less.
    return bool(first.kinds) and (
        max(first.size, second.size) < _LONGEST_ITEM or (is_headed(first) and is_headed(second))
    )


def is_headed(node: Node) -> bool:
    return any(own.tag in _HEADINGS and own.text.startswith(node.lead) for own in islice(node.walk(), 8))


def _is_labelled(column: Column) -> bool:
    first = next(iter(column.values()))
    if first.tag in ("dt", "dd"):
        return (
            len(column) > 1 and len({node.lead if first.tag == "dt" else node.label for node in column.values()}) == 1
        )
    leads = {node.lead for node in column.values()}
    has_more = all(len(label_text(node.text)) > len(node.lead) + 1 for node in column.values())
    return len(column) > 1 and len(leads) == 1 and is_label(first.lead) and has_more


def _is_short_row(column: Column) -> bool:
    return all(node.size < 300 for node in column.values())


def _is_label_element(node: Node) -> bool:
    return node.size <= _LONGEST_LABEL and (node.tag in ("th", "dt", "label") or node.text.endswith((":", "：")))


def _follows_label_element(node: Node) -> bool:
    for own in (node, *node.ancestors())[:3]:
        siblings = [child for child in own.parent.children if child.size or child is own] if own.parent else [own]
        if index := siblings.index(own):
            return _is_label_element(siblings[index - 1]) and own.size == node.size
    return False
