"""Finds the repeated records of a listing.

Every set of elements at one depth that share a tag and a class is a candidate. The best holds much of the page's text,
in many members of one shape, each with several parts, outside the menus.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median

import msgspec

from stream.wrappers.learn.tree import Node, Sample, overlap

_MAX_SIBLINGS = 5
_SAMPLED = 40
_NOT_RECORDS = frozenset(
    ("td", "th", "br", "img", "code", "pre", "b", "i", "em", "strong", "option", "label", "button")
)
_SERIAL = re.compile(r"\d{3,}")
_PRICE = re.compile(r"[$¥￥€£]\s?\d|\d\s?[€元]")
_SIGNS = re.compile(rf"{_PRICE.pattern}|\b20\d\d\b|\d+ ?\w+ ago|[天时钟]前|\d:\d\d")


class Region(msgspec.Struct):
    records: list[Node]
    siblings: int
    score: float
    share: float
    """Of the text outside the pages' menus."""
    regularity: float

    @property
    def starts(self) -> list[Node]:
        return [record if record.tag else record.children[0] for record in self.records]


def find_regions(samples: Sequence[Sample]) -> list[Region]:
    """The best first."""
    groups: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    for sample in samples:
        _collect(sample.body, "", groups)
    total = sum(sample.body.main_size for sample in samples) or 1
    distinct = {tuple(map(id, nodes)): nodes for nodes in groups.values() if len(nodes) > 1}
    regions = [
        region
        for nodes in distinct.values()
        if sum(node.parent.size for node in nodes[:1] + nodes if node.parent) > 0.01 * total
        for records, siblings in _readings(nodes)
        if (region := _judge(records, siblings, total))
    ]
    regions.sort(key=lambda region: -region.score)
    for region in regions[:40]:
        region.score *= 1 - 0.8 * _held_share(region, regions[:80])
    regions[:40] = map(_widened, sorted(regions[:40], key=lambda region: -region.score))
    # A class that only some records have marks a tidier set, but the list is all of them.
    for part in regions[:10]:
        starts = set(part.starts)
        for whole in regions[:40]:
            is_more = whole.siblings == part.siblings and starts < set(whole.starts)
            if (
                is_more
                and whole.regularity > 0.75
                and whole.score > 0.25 * part.score
                and _parents(whole) == _parents(part)
            ):
                whole.score = max(whole.score, 1.01 * part.score)
    regions[:40] = sorted(regions[:40], key=lambda region: -region.score)
    return regions


def _parents(region: Region) -> set[frozenset[str]]:
    return {start.parent.kinds for start in region.starts if start.parent}


def _widened(region: Region) -> Region:
    """Takes in what stands round each record and belongs to it alone, such as a post's heading."""
    records = region.records
    while not region.siblings:
        parents = [record.parent for record in records if record.parent and record.parent.tag != "body"]
        if len(set(parents)) < len(records) or len({parent.tag for parent in parents}) > 1:
            break
        if any(above in parents for parent in parents for above in parent.ancestors()):
            break
        gains = [parent.size - record.size for parent, record in zip(parents, records, strict=True)]
        if max(gains) > 5 * median(gains) + 50:
            break
        records = parents
        if median(gains):
            region.records = records
    return region


def _collect(parent: Node, path: str, groups: dict[tuple[str, ...], list[Node]]) -> None:
    for node in parent.children:
        own = f"{path}/{node.tag}"
        if node.size and node.tag not in _NOT_RECORDS:
            above = " ".join(sorted(parent.kinds))
            keys = [(own, "in", str(id(parent))), (own, "under", above), *((own, kind) for kind in node.kinds)]
            keys += [(own, "in", str(id(parent)), kind) for kind in node.kinds]
            # Without the path, for threads in which a reply is inside or deeper than what it answers.
            keys += [(node.tag, kind) for kind in node.kinds if node.children]
            for key in keys:
                groups[key].append(node)
        _collect(node, own, groups)


def _readings(nodes: list[Node]) -> Iterator[tuple[list[Node], int]]:
    """Each element as a record, and each with the siblings that follow it, as dd follows dt."""
    members = set(nodes)
    if any(above in members for node in nodes for above in node.ancestors()):
        return
    yield nodes, 0
    parents = {id(node.parent): node.parent for node in nodes if node.parent}
    if 3 * len(parents) > len(nodes):
        return
    places = [[i for i, child in enumerate(parent.children) if child in members] for parent in parents.values()]
    gaps = Counter(after - before - 1 for own in places for before, after in pairwise(own))
    usual = gaps.most_common(1)[0][0]
    if 0 < usual <= _MAX_SIBLINGS:
        most = max(gap for gap in gaps if gap <= _MAX_SIBLINGS)
        runs = [
            Node.run(parent.children[start : min(end, start + most + 1)])
            for parent, own in zip(parents.values(), places, strict=True)
            for start, end in pairwise([*own, len(parent.children)])
        ]
        if sum(run.size for run in runs) > 1.1 * sum(node.size for node in nodes):
            yield runs, most


def _judge(records: list[Node], siblings: int, total: int) -> Region | None:
    if sum(record.size for record in records) < 0.005 * total:
        return None
    counts = Counter(token for record in records for token in record.shape)
    usual = {token for token, count in counts.items() if count > len(records) / 2}
    # Records may hold anything besides the template's parts, so only what they lack counts against them.
    fits = [len(usual & record.shape) / len(usual) if usual else float(not record.shape) for record in records]
    records = [record for record, fit in zip(records, fits, strict=True) if fit >= 0.4 and not _is_header(record)]
    if len(records) < 2 or max(Counter(id(record.root) for record in records).values()) < 2:
        return None
    chosen = records[:: math.ceil(len(records) / _SAMPLED)]
    regularity = mean(overlap(usual, record.shape) for record in chosen)
    seen = Counter(text for record in chosen for text in {node.own for node in record.walk()})
    varying = [[n for n in record.walk() if n.own and 2 * seen[n.own] <= max(2, len(chosen))] for record in chosen]
    parts = median(len({(node.tag, node.kinds, node.parent and node.parent.tag) for node in own}) for own in varying)
    parts = max(parts, median(sum(child.tag == "td" and child.size > 0 for child in r.children) for r in chosen))
    # A dialog or a menu inside a record is not what the record says.
    sizes = [
        sum(len(node.own) for node in own if node.asideness <= record.asideness)
        for record, own in zip(chosen, varying, strict=True)
    ]
    if not parts or not any(sizes):
        return None

    def share_with(*tags: str) -> float:
        return mean(any(node.tag in tags for node in record.walk()) for record in chosen)

    score = len(records) ** 0.8 * mean(min(size, 3 * median(sizes), 1500) ** 0.6 for size in sizes)
    # Neighbours that differ are the parts of a page, or of a record. The fewer they are, the likelier that is.
    alike = mean(overlap(first.shape, second.shape) for first, second in pairwise(records[:_SAMPLED]))
    score *= alike ** (0.8 + 2.5 / len(records)) * min(parts, 6) ** 0.8 * (0.7 if len(records) == 2 else 1)
    # Comments are the records only where the page has no other list.
    score *= 0.35 if "comment" in " ".join(records[0].classes).lower() else 1
    score *= (1 + share_with("a")) * (1 + 0.4 * share_with("img")) * (1 + 0.4 * share_with("h2", "h3", "h4"))
    score *= 1 + 0.6 * mean(bool(_SIGNS.search(record.text[:1500])) for record in chosen)
    # Goods say less than the advice that shops print round them.
    score *= 1 + share_with("img") * mean(bool(_PRICE.search(record.text[:1500])) for record in chosen)
    score *= mean((1.0, 0.3, 0.1)[record.asideness] for record in chosen)
    score *= len({record.text for record in chosen}) / len(chosen) * (0.4 if records[0].tag == "p" else 1)
    score *= 2 if _are_numbered(chosen) else 1
    share = sum(record.main_size for record in records) / total
    return Region(records, siblings, score * min(1, 0.4 + 2 * share), share, regularity)


def _are_numbered(records: list[Node]) -> bool:
    """Whether each has an id of its own such as post1207, as what comes from a database does."""
    ids = [
        {own for node in record.walk() if _SERIAL.search(own := node.attributes.get("id", ""))} for record in records
    ]
    forms = Counter(form for own in ids for form in {_SERIAL.sub("0", name) for name in own})
    return max(forms.values(), default=0) >= 0.9 * len(records) and len(set(map(frozenset, ids))) >= 0.9 * len(records)


def _is_header(record: Node) -> bool:
    return record.tag == "tr" and all(child.tag == "th" for child in record.children)


def _held_share(outer: Region, regions: list[Region]) -> float:
    """How much of a region is just the holder of a finer one, as the rows of a grid are."""
    members = {child for record in outer.records for child in ([record] if record.tag else record.children)}
    size, best = sum(record.size for record in outer.records), 0.0
    for inner in regions:
        if len(inner.records) >= 1.8 * len(outer.records) and inner.score > 0.3 * outer.score:
            pairs = zip(inner.records, inner.starts, strict=True)
            held = sum(record.size for record, start in pairs if not members.isdisjoint((start, *start.ancestors())))
            best = max(best, held / size)
    return min(1.0, best) ** 2
