"""Applies rules to a page."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from time import process_time
from urllib.parse import unquote

import regex
from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from stream.wrappers import amounts, dates
from stream.wrappers.nodes import label_of, label_text, later_siblings, lines_of, own_text, rest_of_line, text_of, tidy
from stream.wrappers.parsing import parse_rules
from stream.wrappers.record import Record, Scalar, Value
from stream.wrappers.spec import Field, Rule

PATTERN_SECONDS = 0.25
"""The CPU time that one pattern may take on one page. After that it matches nothing there."""

_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")
_CREDENTIALS = re.compile(r"(?<=://)[^/?#]*@")
_SOURCES = {"a": "href", "link": "href", "area": "href", "img": "src", "source": "src", "video": "src", "audio": "src"}


class Rules:
    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self.specs = dict(rules)
        self._urls = {name: regex.compile(rule.url) for name, rule in rules.items() if rule.url}
        self._readers = {
            name: {field: Reader(own, rule.each) for field, own in rule.fields.items()} for name, rule in rules.items()
        }

    @classmethod
    def parse(cls, toml_text: str, source: str) -> Rules:
        """`source` names the file in messages."""
        return cls(parse_rules(toml_text, source))

    def matching(self, url: str) -> list[str]:
        """The names of the rules for a URL."""
        return [name for name in self.specs if name not in self._urls or _finds(self._urls[name], url)]

    def records(self, tree: LexborHTMLParser, text: str, url: str) -> list[Record]:
        """`text` is the HTML that `tree` was parsed from. The tree is left as it is."""
        return [record for name in self.matching(url) for record in self.apply(name, tree, text, url)]

    def apply(self, name: str, tree: LexborHTMLParser, text: str, url: str) -> list[Record]:
        """One rule's records, whatever its URL pattern says."""
        rule, readers = self.specs[name], self._readers[name]
        page = PageView(tree, None if rule.each else text, url)
        required = [field for field, own in rule.fields.items() if own.required]
        records: list[Record] = []
        for scope in record_elements(tree, rule.each, rule.siblings):
            fields = {field: reader.read(scope, page) for field, reader in readers.items()}
            if any(value is not None for value in fields.values()) and all(fields[f] is not None for f in required):
                records.append(Record(name, len(records), fields))
        return records


def record_elements(tree: LexborHTMLParser, each: str | None, siblings: int = 0) -> list[list[LexborNode]]:
    """The elements of each record."""
    if not each:
        return [[tree.root]] if tree.root else []
    starts = {node.mem_id: node for node in tree.css(each)}
    if not siblings:
        return [[node] for node in starts.values()]
    return [
        [node, *islice(takewhile(lambda later: later.mem_id not in starts, later_siblings(node)), siblings)]
        for node in starts.values()
    ]


class PageView:
    """What the fields of one rule share while they read one page."""

    def __init__(self, tree: LexborHTMLParser, source: str | None, url: str) -> None:
        self.source = source
        self.spent: dict[int, float] = {}
        self._tree, self._url = tree, url
        self._base: str | None = None

    def link(self, reference: str) -> str | None:
        """Absolute and without credentials. In a saved file, where there is no site to join it to, as written."""
        if self._base is None:
            declared = self._tree.css_first("base[href]")
            self._base = (declared and _join(self._url, declared.attrs.get("href") or "")) or self._url
        joined = _join(self._base, reference)
        if joined and joined.startswith(("http://", "https://")):
            return _CREDENTIALS.sub("", joined, 1) if "@" in joined else joined
        is_relative = not self._base.startswith("http") and ":" not in reference.partition("/")[0]
        return re.sub(r"^//[^/?#]*@", "//", reference) if is_relative else None


class Reader:
    """Finds one field's value."""

    def __init__(self, field: Field, each: str | None = None) -> None:
        self._field = field
        self._css = anchored(field.css, each) if field.css else None
        self._label = label_text(field.label) if field.label else None
        self._pattern = regex.compile(field.regex) if field.regex else None
        self._type, self._is_list = field.item_type, field.is_list
        self._first_may_do = not (self._is_list or self._label or field.after or field.before or field.regex)
        self._is_plain = self._type == "text" and not (field.attribute or field.own_text)

    def read(self, scope: Sequence[LexborNode], page: PageView) -> Value:
        if self._css and self._first_may_do and len(scope) == 1:
            # Stopping at the first match saves most of the search, and nearly always gives the value.
            if (node := scope[0].css_first(self._css)) is None:
                return None
            value = (text_of(node) or None) if self._is_plain else convert(self._text(node), self._field, page)
            if value is not None:
                return value
        found = (value for text in self._texts(scope, page) if (value := convert(text, self._field, page)) is not None)
        return (list(found) or None) if self._is_list else next(found, None)

    def _texts(self, scope: Sequence[LexborNode], page: PageView) -> Iterator[str]:
        if not self._css:
            source = page.source if page.source is not None else "".join(node.html or "" for node in scope)
            for piece in self._cut(_between(source, self._field.after, self._field.before), page):
                yield tidy(html.unescape(_TAG.sub(" ", piece)))
            return
        for root in scope:
            for node in root.css(self._css):
                if self._label is None or label_of(node) == self._label:
                    yield from map(str.strip, self._cut(self._pieces(node), page))

    def _pieces(self, node: LexborNode) -> Iterable[str]:
        field = self._field
        if field.after and not (field.before or field.attribute or field.own_text or self._type == "url"):
            return [rest_of_line(lines_of(node), field.after)]
        return _between(self._text(node), field.after, field.before)

    def _text(self, node: LexborNode) -> str:
        field = self._field
        if attribute := field.attribute or (self._type == "url" and _SOURCES.get(node.tag or "")):
            return tidy(node.attrs.get(attribute) or "")
        return own_text(node) if field.own_text else text_of(node)

    def _cut(self, pieces: Iterable[str], page: PageView) -> Iterator[str]:
        for piece in pieces:
            if self._pattern is None:
                yield piece
            else:
                yield from self._matches(self._pattern, piece, page)

    def _matches(self, pattern: regex.Pattern[str], text: str, page: PageView) -> list[str]:
        spent = page.spent.get(id(self), 0.0)
        if spent >= PATTERN_SECONDS:
            return []
        started = process_time()
        try:
            matches = islice(pattern.finditer(text, timeout=PATTERN_SECONDS - spent), None if self._is_list else 1)
            return [match[min(1, pattern.groups)] or "" for match in matches]
        except TimeoutError, MemoryError:
            return []
        finally:
            page.spent[id(self)] = spent + process_time() - started


def anchored(css: str, each: str | None) -> str:
    """Spells out a leading `>`, which means a child of the record."""
    if not each or not css.lstrip().startswith(">"):
        return css
    return f":is({each}) {css}" if "," in each else f"{each} {css}"


def convert(text: str, field: Field, page: PageView) -> Scalar | None:
    if not text or (kind := field.item_type) == "text":
        return text or None
    if kind == "url":
        return page.link(text)
    if kind == "date":
        return dates.date(text, field.order)
    return (amounts.price if kind == "price" else amounts.number)(text, field.decimal)


def _between(text: str, after: str | None, before: str | None) -> Iterator[str]:
    position = 0
    while (start := text.find(after, position) if after else position) >= 0:
        start += len(after or "")
        if (end := text.find(before, start) if before else len(text)) < 0:
            return
        yield text[start:end]
        if not (after and before):
            return
        position = end


def _join(base: str, reference: str) -> str | None:
    try:
        return join_url(base or "file:///", reference)
    except ValueError:
        return None


def _finds(pattern: regex.Pattern[str], url: str) -> bool:
    # A URL is stored escaped, where a pattern such as /图书/ could never match.
    url = url if pattern.pattern.isascii() else unquote(url)
    try:
        return pattern.search(url, timeout=PATTERN_SECONDS) is not None
    except TimeoutError:
        return False
