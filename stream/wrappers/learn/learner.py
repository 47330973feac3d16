"""From sample pages, and perhaps example values, to a rule."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product, takewhile
from statistics import mean

from msgspec.structs import replace

from stream.errors import StreamError
from stream.wrappers.learn.discover import discover
from stream.wrappers.learn.examples import Lesson, Teacher, places
from stream.wrappers.learn.naming import typed
from stream.wrappers.learn.prose import PROSE
from stream.wrappers.learn.regions import Region, find_regions
from stream.wrappers.learn.selectors import Scopes, select_records
from stream.wrappers.learn.tree import Node, Sample, overlap
from stream.wrappers.rules import PageView, Rules
from stream.wrappers.spec import RESERVED, Field, Rule

Examples = Mapping[str, Sequence[str]]
"""Values, by the name of their field."""

_MAX_RECORDS = 120
_WAYS_TRIED = 4
_SAME_TEMPLATE = 0.2
_USE_EXAMPLE = 'Show what you want with --example NAME=VALUE, such as --example "price=¥59.00".'


def learn(samples: Sequence[Sample], examples: Examples | None = None, *, many: bool | None = None) -> Rule:
    """`many` says whether a page holds many records. With None, the pages decide."""
    for sample in samples:
        if not sample.body.size:
            raise StreamError(f"{sample.name} has no text. If scripts build the page, save it from a browser first.")
    check_one_template(samples)
    rule = _from_examples(samples, examples, many) if examples else _from_pages(samples, many)
    return replace(rule, url=_url_pattern([sample.url for sample in samples]))


def check_one_template(samples: Sequence[Sample]) -> None:
    marks = [(_frame(sample), {token for token in sample.body.shape if token.startswith(".")}) for sample in samples]
    for sample, own in reversed(list(zip(samples, marks, strict=True))):
        # Banners and browser extensions can crowd the top of a tree, so the classes of the whole page count too.
        others = [max(overlap(own[0], m[0]), overlap(own[1], m[1]) / 2 if own[1] else 0) for m in marks if m is not own]
        if others and max(others) < _SAME_TEMPLATE:
            raise StreamError(
                f"{sample.name} shares no template with the other {'pages' if len(others) > 1 else 'page'}. "
                "Give pages of one kind from one site, such as three product pages."
            )


def _frame(sample: Sample) -> set[str]:
    """The markup near the top of the tree, which the template owns, and its stylesheets."""
    found = {
        f"link {n.attributes.get('href', '').rpartition('/')[2]}"
        for n in sample.root.walk()
        if n.tag == "link" and n.attributes.get("rel") == "stylesheet"
    }
    level = [sample.body]
    for depth in range(6):
        level = [child for node in level for child in node.children]
        found |= {f"{node.tag}.{kind}" for node in level for kind in node.kinds}
        found |= {f"{depth} {node.tag}" for node in level if not node.kinds and depth < 2}
        if len(found) > 40:
            break
    return found


def _from_pages(samples: Sequence[Sample], many: bool | None) -> Rule:
    regions = [] if many is False else find_regions(samples)
    if many or (many is None and (len(samples) == 1 or _is_listing(regions[:1], samples))):
        for region in regions[:5] if many else filter(_is_plainly_a_list, regions[:5]):
            scopes = record_scopes(region, samples)
            if fields := discover(scopes):
                return without_strays(Rule(each=scopes.each, siblings=region.siblings, fields=fields), region, samples)
        mend = "" if many else " For pages with one record each, give two or three. For a plain list, give --many."
        raise StreamError(f"Found no repeated records in {samples[0].name}.{mend} {_USE_EXAMPLE}")
    if len({sample.body.text for sample in samples}) < 2:
        raise StreamError(f"It takes two different pages to tell the template from the data. Add one. {_USE_EXAMPLE}")
    if not (fields := discover(Scopes([sample.root for sample in samples]))):
        raise StreamError(f"The pages share no template with places for data. {_USE_EXAMPLE}")
    return Rule(fields=fields)


def _is_plainly_a_list(region: Region) -> bool:
    """Nearly every page repeats something, but a menu, the paragraphs or one record's facts are not what is wanted."""
    first = region.records[0]
    is_facts = [child.tag for child in first.children] == ["th", "td"]
    is_text = first.tag in PROSE and not first.kinds
    return region.share > 0.05 and region.regularity > 0.4 and not is_facts and not is_text


def _is_listing(regions: Sequence[Region], samples: Sequence[Sample]) -> bool:
    """Whether the records are what the pages are for: most of what the pages do not have in common."""
    if not regions:
        return False
    region = regions[0]
    texts = [{node.own for node in sample.body.walk()} for sample in samples]
    common = set.intersection(*texts) if len(samples) > 1 else set()

    def own_size(top: Node) -> int:
        return sum(len(node.own) for node in top.walk() if node.own not in common and not node.asideness)

    shares = [
        sum(own_size(record) for record in region.records if record.root is sample.root) / (own_size(sample.body) or 1)
        for sample in samples
    ]
    first = region.records[0]
    labels = [record.lead for record in region.records]
    is_labelled = len(samples) > 1 and sum(label in common for label in labels) > len(labels) / 2
    is_sections = first.tag in ("section", "p") or region.regularity < 0.55
    return (
        mean(shares) > 0.5
        and min(shares) > 0.2
        and not is_labelled
        and not is_sections
        and len(labels) >= 3 * len(samples)
    )


def record_scopes(region: Region, samples: Sequence[Sample], keep: Sequence[Node] = ()) -> Scopes:
    step = 1 + len(region.records) // _MAX_RECORDS
    records = [record for index, record in enumerate(region.records) if not index % step or record in keep]
    return Scopes(records, select_records(region, samples))


def without_strays(rule: Rule, region: Region, samples: Sequence[Sample]) -> Rule:
    """Where the selector also takes in advertisements or headings, a field that only true records have is required."""
    found = [r.fields for s in samples for r in Rules({"": rule}).apply("", s.tree, s.text, s.url)]
    filled = {name: sum(fields[name] is not None for fields in found) for name in rule.fields}
    name = min((name for name in filled if filled[name] >= len(region.records)), key=filled.__getitem__, default=None)
    if name is None or filled[name] == len(found):
        return rule
    return replace(rule, fields=rule.fields | {name: replace(rule.fields[name], required=True)})


def teacher_for(scopes: Scopes, samples: Sequence[Sample]) -> Teacher:
    views = {sample.root: PageView(sample.tree, None, sample.url) for sample in samples}
    return Teacher(scopes, [views[record.root] for record in scopes.records])


def _from_examples(samples: Sequence[Sample], examples: Examples, many: bool | None) -> Rule:
    found: dict[tuple[str, str], list[Node]] = {}
    for name, texts in examples.items():
        if name.lower() in RESERVED:
            raise StreamError(
                f"Records already have a column {name!r}. Call the field something else, say item_{name}."
            )
        for text in texts:
            own = [p for s in samples for p in places(s.root, PageView(s.tree, None, s.url), text, Field())]
            if not own:
                raise StreamError(f"No page shows {text!r}. Copy the value of {name} exactly as the page shows it.")
            found[name, text] = [p.node for p in sorted(own, key=lambda place: place.cost)]
    region = None if many is False else _region_of(found, samples, certain=bool(many))
    if many and region is None:
        raise StreamError("The examples are not inside repeated records. Take them from the list, or give --one.")
    holders = _holders(region.records if region else [sample.root for sample in samples], found)
    keep = [own[0] for own in holders.values()]
    scopes = record_scopes(region, samples, keep) if region else Scopes([sample.root for sample in samples])
    teacher, fields = teacher_for(scopes, samples), {}
    for name, texts in examples.items():
        shown_in = [[scopes.records.index(r) for r in holders[name, text] if r in scopes.records] for text in texts]
        fields[name] = _field_for(name, texts, shown_in, teacher)
    rule = Rule(each=scopes.each, siblings=region.siblings if region else 0, fields=fields)
    return without_strays(rule, region, samples) if region else rule


def _field_for(name: str, texts: Sequence[str], shown_in: list[list[int]], teacher: Teacher) -> Field:
    """The user does not say which record a value is from, so the likely ways to assign them are all tried."""
    ways = list(islice(product(*(numbers[:3] for numbers in shown_in)), 200))
    # People copy from the top, where a later post that quotes the first ones shows more of the examples.
    ways = list(dict.fromkeys([*product(*(sorted(numbers)[:1] for numbers in shown_in)), *ways]))
    apart = [way for way in ways if len(set(way)) == len(way)][:_WAYS_TRIED]
    lessons = [own for way in apart if (own := teacher.learn(dict(zip(way, texts, strict=True)), Field()))]
    if len(texts) > 1 and all(lesson.wrong for lesson in lessons):
        # Values of one record are the items of a list.
        for number in [way[0] for way in ways if len(set(way)) == 1]:
            lessons += filter(None, [teacher.learn({number: list(texts)}, Field(type="list"))])
    best = min(lessons, key=Lesson.rank, default=None)
    if best is None or best.wrong:
        raise StreamError(f"Found no one place that holds the values of {name}. Try a longer value, or just one.")
    values = [str(item) for own in best.values for item in (own if isinstance(own, list) else [own]) if item]
    return typed(best.field, values, is_list=best.field.is_list, cut=False)[0]


def _holders(records: Sequence[Node], found: Mapping[tuple[str, str], list[Node]]) -> dict[tuple[str, str], list[Node]]:
    """For each example the records that show it, first those that show the most examples."""
    owner = {top: record for record in records for top in ([record] if record.tag else record.children)}
    holders = {
        key: list(dict.fromkeys(owner[top] for node in nodes for top in (node, *node.ancestors()) if top in owner))
        for key, nodes in found.items()
    }
    return {
        key: sorted(own, key=lambda r: -sum(r in other for other in holders.values())) for key, own in holders.items()
    }


def _region_of(
    found: Mapping[tuple[str, str], list[Node]], samples: Sequence[Sample], *, certain: bool
) -> Region | None:
    """The best region in which every example has a record."""
    regions = find_regions(samples)
    for region in regions:
        holders = _holders(region.records, found)
        firsts: dict[str, Node] = {}
        if all(holders.values()):
            for (name, _), own in holders.items():
                firsts.setdefault(name, own[0])
            is_one_record = len(set(firsts.values())) == 1
            is_repeated = any(
                own[0] is not firsts[name] and own[0].root is firsts[name].root for (name, _), own in holders.items()
            )
            is_main = region.score >= 0.5 * regions[0].score and _is_listing([region], samples)
            if (
                certain
                or (is_one_record and ((is_repeated and len(firsts) > 1) or is_main))
                or (is_repeated and is_main)
            ):
                return region
    return None


def _url_pattern(urls: Sequence[str]) -> str | None:
    """The folder that the samples share. Saved files say nothing about the site, so their rule takes every page."""
    if not all(url.startswith("http") for url in urls):
        return None
    parts = [url.partition("?")[0].split("/")[2:] for url in urls]
    # The last part names the page. One page alone says nothing about the folders below its first.
    folders = [[own[0], *[name for name in own[1:] if name][:-1]][: None if len(set(urls)) > 1 else 2] for own in parts]
    # A folder that is a number is a date or a page, which the next record will not share.
    shared = takewhile(lambda names: len(set(names)) == 1 and not names[0].isdigit(), zip(*folders, strict=False))
    if not (prefix := "".join(f"{names[0]}/" for names in shared)):
        return None
    return "^https?://" + re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", prefix)
