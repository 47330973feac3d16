"""Learns fields from the pages alone."""

import re

from stream.wrappers.amounts import CURRENCY
from stream.wrappers.dates import find_date
from stream.wrappers.learn.labels import constant_label
from stream.wrappers.learn.naming import name_of, typed, unique
from stream.wrappers.learn.selectors import Scopes
from stream.wrappers.learn.slots import Slot, find_slots
from stream.wrappers.learn.tree import Node
from stream.wrappers.spec import Field

_MAX_FIELDS = 30
_WANTED = re.compile("(?i)price|title|name|author|date|summary|description|abstract|rating")
_SAME = 0.9
_MONEY = re.compile(CURRENCY)


def discover(scopes: Scopes) -> dict[str, Field]:
    """The weightiest places at which the records differ, in document order."""
    whole_pages, count = scopes.each is None, len(scopes.records)
    records = [record.children[-1] for record in scopes.records] if whole_pages else scopes.records
    slots = [
        slot
        for slot in find_slots(records, whole_pages=whole_pages)
        if len(slot.column) >= max(2, 0.08 * count) or (_is_named(slot) and count < 7)
    ]
    slots = [
        slot for slot in slots if not whole_pages or slot.column[min(slot.column)].asideness < 2 or not slot.attribute
    ]
    slots = _without_constants(slots) if whole_pages else slots
    chosen: dict[int, tuple[Slot, Field]] = {}
    for place, slot in sorted(enumerate(slots), key=lambda pair: -_weight(pair[1], count, whole_pages)):
        is_wanted = len(chosen) < _MAX_FIELDS and not any(_repeats(slot, other) for other, _ in chosen.values())
        if is_wanted and (field := scopes.select(slot)):
            chosen[place] = slot, field
    named = {}
    for place, (slot, field) in chosen.items():
        # Texts and headlines that happen to start alike, as with "Photo:", have no label.
        cut = not slot.is_prose and slot.column[min(slot.column)].tag != "h1"
        field, hint = typed(field, slot.values, is_list=slot.items is not None, cut=cut or bool(slot.after))
        named[place] = name_of(slot, field, hint, scopes.tops), field
    if not whole_pages:
        _name_main_link(named, {place: slot for place, (slot, _) in chosen.items()}, count)
    # The weightiest field with a name gets it plain.
    firsts = {name: place for place, (name, _) in reversed(named.items())}
    fields: dict[str, Field] = {}
    for place, (name, field) in sorted(named.items()):
        fields[unique(name, [*fields, *(own for own in firsts if firsts[own] != place)])] = field
    return fields


def _without_constants(slots: list[Slot]) -> list[Slot]:
    """A labelled value that all the samples share is data only beside one that differs. Elsewhere it is a menu."""

    def surroundings(slot: Slot) -> set[Node]:
        return {own for node in slot.column.values() for own in (node, *node.ancestors())[:4] if own.size < 3000}

    def is_labelled(slot: Slot) -> bool:
        return bool(slot.after or constant_label(slot.column))

    tables = {node for slot in slots if len(set(slot.values)) > 1 and is_labelled(slot) for node in surroundings(slot)}
    return [slot for slot in slots if len(set(slot.values)) > 1 or not is_labelled(slot) or surroundings(slot) & tables]


def _name_main_link(named: dict[int, tuple[str, Field]], slots: dict[int, Slot], count: int) -> None:
    """Where no heading says so, a record's title is its longest linked text, and its link is the title's."""
    texts = {
        place: slot
        for place, slot in slots.items()
        if named[place][1].type == "text" and len(slot.column) > 0.8 * count
    }
    links = {place: _link_of(slot) for place, slot in texts.items()}
    linked = [place for place in texts if links[place] and 15 < sum(map(len, slots[place].values)) / count < 150]
    title = next((place for place in texts if named[place][0] == "title"), None)
    if title is None and linked:
        title = max(linked, key=lambda place: sum(map(len, slots[place].values)))
        named[title] = "title", named[title][1]
    for place, slot in slots.items():
        if title is not None and slot.attribute == "href" and links[title] in set(map(_without_query, slot.values)):
            named[place] = "link", named[place][1]
            break


def _link_of(slot: Slot) -> str | None:
    node = slot.column[min(slot.column)]
    link = next((own for own in (node, *node.ancestors(), *node.children) if own.tag == "a"), None)
    return _without_query(link.attributes.get("href", "")) if link and link.size < 2 * node.size else None


def _without_query(value: str) -> str:
    return value.partition("#")[0].partition("/?")[0].rstrip("/")


def _is_named(slot: Slot) -> bool:
    """Whether a part that was seen only once is clearly a field."""
    node = next(iter(slot.column.values()))
    return (
        not slot.attribute and not slot.is_prose and node.size < 200 and (bool(node.kinds) or node.tag in ("td", "dd"))
    )


def _weight(slot: Slot, count: int, whole_pages: bool) -> float:
    nodes, values = list(slot.column.values()), slot.values
    weight = (len(nodes) / count) ** 2 * (0.5 + len(set(values)) / len(values))
    tags = {own.tag for own in (nodes[0], *nodes[0].ancestors())[:2]}
    weight *= 4 if "h1" in tags else 1.5 if tags & {"h2", "h3", "h4"} else 1
    weight *= (
        2.2
        if slot.attribute == "datetime"
        else 0.6
        if slot.attribute or slot.items
        else 1 + min(sum(map(len, values)) / len(values), 2000) / 2000
    )
    if slot.attribute == "href" and len({node.text for node in nodes}) == 1:
        weight *= 0.5
    weight *= (
        0.6 if any(own.tag == "button" or "button" in own.classes for own in (nodes[0], nodes[0].parent) if own) else 1
    )
    if whole_pages:
        weight *= (1, 0.3, 0.1)[0 if "h1" in tags else nodes[0].asideness] * (
            1.5 if slot.after or constant_label(slot.column) else 1
        )
        names = " ".join(name for own in (nodes[0], *nodes[0].ancestors())[:2] for name in own.classes)
        weight *= 2 if "itemprop" in nodes[0].attributes or _WANTED.search(names) else 1
        weight *= 1.5 if "id" in nodes[0].attributes or slot.is_prose else 1
        weight *= 2 if all(len(value) < 25 and _MONEY.search(value) for value in values) else 1
        weight *= 4 if slot.is_main or _is_in_title(slot) else 1
        weight *= 2 if all(len(value) < 80 and find_date(value) for value in values) else 1
        # What a page is about comes before the lists of other things that follow it.
        weight *= 0.3 if any(own.tag == "li" for own in nodes[0].ancestors()) else 1
    return weight


def _is_in_title(slot: Slot) -> bool:
    """Whether the pages' titles repeat it, which marks a headline that has no heading's tag."""
    for node in slot.column.values():
        title = next((own.text for own in node.root.children[0].children if own.tag == "title"), "")
        if (value := slot.value(node)) not in title or 4 * len(value) < len(title):
            return False
    return True


def _repeats(slot: Slot, other: Slot) -> bool:
    """Whether it says what a weightier field already says, or is only a button beside the record's own link."""
    nodes = list(slot.column.values())
    if slot.attribute == other.attribute == "href":
        is_button = len({node.text for node in nodes}) == 1 and not any(own.tag == "img" for own in nodes[0].walk())
        if is_button and len(other.column) >= len(nodes):
            return True
    if bool(slot.items) != bool(other.items) or (len(set(slot.values)) == 1 and not slot.attribute):
        return False
    if other.attribute == "datetime" and slot.column == other.column:
        return True
    bare = _without_query if slot.attribute else str
    same = sum(
        n in other.column and bare(slot.value(node)) == bare(other.value(other.column[n]))
        for n, node in slot.column.items()
    )
    return same >= _SAME * len(slot.column)
