"""Learns a field from values that it is known to have."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import msgspec
from msgspec.structs import replace

from stream.wrappers.learn.align import Column, counterparts
from stream.wrappers.learn.labels import line_label
from stream.wrappers.learn.selectors import Scopes, is_crowded
from stream.wrappers.learn.tree import HEADINGS, Node, overlap
from stream.wrappers.nodes import BLOCKS
from stream.wrappers.record import Scalar, Value
from stream.wrappers.rules import PageView, Reader, convert
from stream.wrappers.spec import Field

_ATTRIBUTES = ("href", "src", "data-src", "datetime", "content", "title", "alt", "value")
_PLACES_TRIED = 8
_SHORT = 100
_WORDS_BEFORE = re.compile(r"(?:[^\W\d]+ ?[^\w\s]{0,2}|[^\w\s]{1,2})\s*$")
_WORDS_AFTER = re.compile(r"\s*(?:[^\w\s]|[A-Za-z]+|[^\W\d])")


class Place(msgspec.Struct, frozen=True):
    """Where a value was found, and how it is read from there."""

    node: Node
    how: Field
    cost: float


def places(record: Node, page: PageView, value: Scalar, like: Field) -> list[Place]:
    """Where a record shows a value, the likeliest first. `like` gives the value's type."""
    found, text = [], str(value)
    squeezed = _squeezed(text)
    for node in record.walk():
        aside = 0.7 * node.asideness + (1 if node.tag in ("title", "meta") else 0) - (0.5 if node.tag == "h1" else 0)
        for name in _ATTRIBUTES:
            if (written := node.attributes.get(name, "").strip()) and value in (
                convert(written, like, page),
                page.link(written) if name in _ATTRIBUTES[:3] else None,
            ):
                found.append(Place(node, Field(attribute=name), aside + (0 if name in _ATTRIBUTES[:4] else 1.5)))
        if not node.tag or not node.size or like.item_type == "url":
            continue
        if label := _line_with(node, value, like, page):
            found.append(Place(node, Field(after=label), aside + 0.3))
        elif like.item_type != "text":
            if node.size < 60 and convert(node.text, like, page) == value:
                found.append(Place(node, Field(), aside + node.size / 20))
        elif node.size <= 1.5 * len(text) + 20 and _squeezed(node.text) == squeezed:
            found.append(Place(node, Field(), aside + _wrapping_cost(node)))
        elif node.own and _squeezed(node.own) == squeezed:
            found.append(Place(node, Field(own_text=True), aside + 0.7))
        elif node.own and node.size < len(text) + 300 and not any(text in child.text for child in node.children):
            found += [Place(node, how, aside + 2) for how in islice(_cuts(node.text, text), 1)]
    return sorted(found, key=lambda place: place.cost)


def _line_with(node: Node, value: Scalar, like: Field, page: PageView) -> str | None:
    """The label of the line that reads "Label: value", if the value has no element of its own there."""
    for line in node.lines if node.own and node.size < 2000 else ():
        label = line_label(line) or line
        if (rest := line[len(label) :].strip()) and rest in node.own and _gives(convert(rest, like, page), value):
            return label
    return None


def _wrapping_cost(node: Node) -> float:
    """Of elements with the same text, the value's own is the innermost named one, or the block round a paragraph."""
    if node.tag in ("p", "pre") and node.parent and node.parent.size == node.size:
        return 1.5
    inner = [own for own in node.walk() if own is not node and own.size == node.size]
    if any(own.tag in ("td", "li") for own in inner):
        return 3.0  # A table or a list with one entry has more on other pages.
    # Round a short value, other records may put more: a rating beside a title, or a saving beside a price.
    is_wrapping = (node.tag not in BLOCKS and node.tag != "a") or (node.size < _SHORT and node.tag not in HEADINGS)
    return 1.0 if is_wrapping and any(own.kinds for own in inner) else 0.0


def _squeezed(text: str) -> str:
    """People copy text with other spaces than the page has, and without our mark for raised digits."""
    return "".join(text.replace("^", "").split())


def _cuts(whole: str, part: str) -> Iterator[Field]:
    """Delimiters that cut `part` out of `whole`: the nearest word or mark on each side."""
    for match in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(part)}(?![A-Za-z0-9])", whole):
        head, tail = whole[: match.start()], whole[match.end() :]
        before, after = _WORDS_BEFORE.search(head[-30:]), _WORDS_AFTER.match(tail)
        if (head and not before) or (tail and not after):
            continue
        mark = before and re.search(r"[^\w\s:：]\s*$", before[0])
        starts = [mark[0], before[0]] if before and mark else [before[0]] if before else [None]
        for start in starts:
            end = after[0] if after else None
            rest = whole.partition(start)[2] if start else whole
            if (rest.partition(end)[0] if end else rest).strip() == part:
                yield Field(after=start, before=end)


class Lesson(msgspec.Struct, frozen=True):
    wrong: int
    """The known values that the field does not give."""
    cost: float
    field: Field
    values: list[Value]

    def rank(self) -> tuple[int, float]:
        return self.wrong, self.cost


class Teacher:
    """Finds the field that gives known values in some records, and something like them in the others."""

    def __init__(self, scopes: Scopes, pages: Sequence[PageView]) -> None:
        """`pages` has the page of each record."""
        self._scopes, self._pages = scopes, pages

    def read(self, field: Field) -> list[Value]:
        reader = Reader(field, self._scopes.each)
        return [reader.read(r.elements, page) for r, page in zip(self._scopes.records, self._pages, strict=True)]

    def shows(self, number: int, value: Value, like: Field) -> list[Place]:
        first = value[0] if isinstance(value, list) and value else value
        if first is None or isinstance(first, list):
            return []
        return places(self._scopes.records[number], self._pages[number], first, like)

    def learn(self, known: Mapping[int, Value], like: Field) -> Lesson | None:
        """`known` is by the number of the record. The field keeps the type of `like`."""
        records = self._scopes.records
        found = {n: own for n, value in islice(known.items(), 12) if (own := self.shows(n, value, like))}
        options = [
            option
            for number, own in islice(found.items(), 3)
            for place in own[:_PLACES_TRIED]
            if (option := self._best_at(number, place, found, known, like))
        ]
        if not options:
            return None
        # A value often stands in several places. Those that agree on the other records bear each other out.
        votes = [Counter(_key(option.values[n]) for option in options) for n in range(len(records))]

        def with_support(option: Lesson) -> Lesson:
            support = sum(votes[n][_key(value)] for n, value in enumerate(option.values) if value is not None)
            return replace(option, cost=option.cost - 3 * support / len(options) / len(records))

        best, *others = sorted(map(with_support, options), key=Lesson.rank)
        # Pages may come in two layouts.
        for other in others:
            first, second = best.field.css or "", other.field.css or ""
            if best.wrong and replace(other.field, css=first) == best.field and ">" not in (first[0], second[0]):
                values = self.read(both := replace(best.field, css=f"{first}, {second}"))
                if _wrong(values, known) < best.wrong:
                    best = Lesson(_wrong(values, known), best.cost + 5, both, values)
        return best

    def _best_at(
        self, number: int, place: Place, found: Mapping[int, list[Place]], known: Mapping[int, Value], like: Field
    ) -> Lesson | None:
        column: Column = counterparts(self._scopes.records, number, place.node)
        for other, own in found.items():
            if other != number and not any(p.node is column.get(other) for p in own):
                nearest = max(own, key=lambda p: overlap(_trail(p.node), _trail(place.node)))
                column.pop(other, None)
                if overlap(_trail(nearest.node), _trail(place.node)) > 0.6:
                    column[other] = nearest.node
        how = replace(place.how, type=like.type, decimal=like.decimal, order=like.order, required=like.required)
        best: Lesson | None = None
        for basis in (column, {number: place.node})[: 1 + (len(column) > 1)]:
            for cost, candidate in self._scopes.candidates(basis, by_place=not like.is_list):
                cost += place.cost + (0 if basis is column else 1)
                if best and not best.wrong and cost >= best.cost:
                    break
                if how.after and candidate.label:
                    continue
                matches = self._scopes.matches(replace(candidate, after=None if how.own_text else how.after))
                if place.node.element.mem_id not in [node.mem_id for node in matches[number][:1]]:
                    continue
                field = replace(how, css=candidate.css, label=candidate.label)
                values = self.read(field)
                for n, nodes in enumerate(matches):
                    expected = column[n].element.mem_id if n in column else None
                    differs = n not in known and (nodes[0].mem_id if nodes else None) != expected
                    crowded = not like.is_list and is_crowded(nodes)
                    cost += (6 * differs + 4 * (values[n] is None) + (1 if self._scopes.each else 2.5) * crowded) / len(
                        matches
                    )
                if best is None or (_wrong(values, known), cost) < best.rank():
                    best = Lesson(_wrong(values, known), cost, field, values)
            if best and not best.wrong:
                break
        return best if best and best.wrong < len(known) else None


def _trail(node: Node) -> set[str]:
    return {
        f"{height} {name}" for height, own in enumerate((node, *node.ancestors())[:5]) for name in (own.tag, *own.kinds)
    }


def _key(value: Value) -> str:
    return _squeezed(str(value))


def _wrong(values: Sequence[Value], known: Mapping[int, Value]) -> int:
    return sum(not _gives(values[number], value) for number, value in known.items())


def _gives(found: Value, known: Value) -> bool:
    if isinstance(found, list) and isinstance(known, list):
        return set(map(_key, known)) <= set(map(_key, found))
    return found == known or (found is not None and _key(found) == _key(known))
