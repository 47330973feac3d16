"""Mends a rule for pages that it no longer fits, with the values that it used to give as the examples."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from stream.wrappers.learn.examples import Teacher
from stream.wrappers.learn.learner import record_scopes, teacher_for
from stream.wrappers.learn.regions import find_regions
from stream.wrappers.learn.selectors import Scopes
from stream.wrappers.learn.tree import Node, Sample
from stream.wrappers.record import Value
from stream.wrappers.rules import PageView, record_elements
from stream.wrappers.spec import Field, Rule

Fields = Mapping[str, Value]

_COMMON = 30
"""A value that more records than this have says nothing about which record a page shows."""
_REGIONS_TRIED = 12


class Repair(msgspec.Struct, frozen=True):
    rule: Rule
    mended: list[str]
    lost: list[str]
    """Fields that give nothing here, and whose earlier values the pages do not show. They stay as they were."""


def repair(rule: Rule, samples: Sequence[Sample], collected: Sequence[tuple[str, Fields]]) -> Repair:
    """`collected` has earlier records with their pages' URLs, the latest first. Fields that still work are kept."""
    memory = _Memory(collected, samples)
    scopes, siblings = _scopes(rule, samples, memory)
    teacher = teacher_for(scopes, samples)
    earlier = [memory.recall(record, same_url=not rule.each) for record in scopes.records]
    fields, mended, lost = dict(rule.fields), ["each"] * (scopes.each != rule.each), []
    for name, field in rule.fields.items():
        now = teacher.read(field)
        if better := _better(field, now, [[own.get(name) for own in found] for found in earlier], teacher):
            fields[name] = better
            mended.append(name)
        elif all(value is None for value in now):
            lost.append(name)
    return Repair(replace(rule, each=scopes.each, siblings=siblings, fields=fields), mended, lost)


def _better(field: Field, now: list[Value], earlier: list[list[Value]], teacher: Teacher) -> Field | None:
    # A value that the page no longer shows, such as an old price, teaches nothing.
    known = {
        number: value
        for number, values in enumerate(earlier)
        if (value := next((own for own in values if teacher.shows(number, own, field)), None)) is not None
    }
    missed = [number for number, value in known.items() if now[number] is None]
    changed = [number for number in known if now[number] is not None and now[number] not in earlier[number]]
    # One page is no proof: it may show its old price beside the new one.
    is_misplaced = len(changed) > max(1, len(known) / 2)
    working = {} if is_misplaced else {number: value for number, value in enumerate(now) if value is not None}
    if len(working) == len(now):
        return None
    wanted = {number: known[number] for number in missed[:2]} | dict(list(working.items())[:1]) | known | working
    lesson = teacher.learn(wanted, field)
    if lesson is None or any(lesson.values[number] != value for number, value in working.items()):
        return None
    return lesson.field if sum(value is not None for value in lesson.values) > len(working) else None


def _scopes(rule: Rule, samples: Sequence[Sample], memory: _Memory) -> tuple[Scopes, int]:
    if not rule.each:
        return Scopes([sample.root for sample in samples]), 0
    records, is_missing = [], False
    for sample in samples:
        nodes = {node.element.mem_id: node for node in sample.root.walk()}
        runs = record_elements(sample.tree, rule.each, rule.siblings)
        found = [[nodes[own.mem_id] for own in run if own.mem_id in nodes] for run in runs if run[0].mem_id in nodes]
        records += [Node.run(run) if rule.siblings else run[0] for run in found]
        is_missing |= not found
    regions = find_regions(samples)[:_REGIONS_TRIED] if is_missing else []

    def familiarity(index: int) -> int:
        found = (memory.votes(record).most_common(1) for record in regions[index].records)
        return sum(dict(best[0] for best in found if best).values())

    best = max(range(len(regions)), key=familiarity, default=None)
    # Without any record that we know, the old fields must vouch for the new region.
    if best is not None:
        scopes = record_scopes(regions[best], samples)
        teacher = teacher_for(scopes, samples)
        if familiarity(best) or all(any(teacher.read(field)) for field in rule.fields.values()):
            return scopes, regions[best].siblings
    return Scopes(records, rule.each), rule.siblings


class _Memory:
    """Recognises, in a page or a part of one, a record that was collected before."""

    def __init__(self, collected: Sequence[tuple[str, Fields]], samples: Sequence[Sample]) -> None:
        self._collected = collected
        self._pages = {sample.root: (sample.url, PageView(sample.tree, None, sample.url)) for sample in samples}
        self._by_value: dict[str, list[int]] = defaultdict(list)
        for number, (_, fields) in enumerate(collected):
            for value in {own for own in fields.values() if isinstance(own, str)}:
                self._by_value[value].append(number)

    def votes(self, record: Node) -> Counter[int]:
        view = self._pages[record.root][1]
        shown = {text for node in record.walk() if node.size < 5000 for text in (node.text, node.own)}
        shown |= {view.link(href) or "" for node in record.walk() if (href := node.attributes.get("href"))}
        holders = (self._by_value.get(text, ()) for text in shown)
        return Counter(number for own in holders if len(own) <= _COMMON for number in own)

    def recall(self, record: Node, *, same_url: bool) -> list[Fields]:
        """What the record was at earlier times, the likeliest first."""
        url = self._pages[record.root][0]
        if same_url and url and (own := [fields for address, fields in self._collected if address == url]):
            return own
        votes = self.votes(record)
        # A page also names its neighbours, but only its own record is in its heading.
        for node in record.walk():
            if node.tag in ("h1", "title"):
                votes.update(number for number in self._by_value.get(node.text, ()) if number in votes)
        most = max(votes.values(), default=0)
        return [self._collected[number][1] for number in sorted(votes) if votes[number] == most][:5]
