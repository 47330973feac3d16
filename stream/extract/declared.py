"""What a page declares in machine-readable form: meta tags, link tags and JSON-LD."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import Any

import msgspec
from selectolax.lexbor import LexborHTMLParser

from stream.extract.blocks import squeeze
from stream.extract.urls import resolve, without_credentials

_NOT_WORD = re.compile(r"\W+")
_DEEPEST_JSON = 64
_MOST_ENTITIES = 200
_LONGEST_VALUE = 2000
_CONTENT_TYPES = ("article", "posting", "report", "recipe", "review", "question")


@dataclass(slots=True)
class Declared:
    url: str  # empty unless it is a web address
    base: str  # what relative URLs are resolved against
    title: str = ""
    canonical: str | None = None
    meta: dict[str, str] = field(default_factory=dict)
    json_ld: list[Any] = field(default_factory=list)
    entities: list[dict[str, Any]] = field(default_factory=list)  # JSON-LD objects, those for the content first

    def first(self, *names: str) -> str | None:
        return next(self.values(*names), None)

    def values(self, *names: str) -> Iterator[str]:
        """The meta tags of these names, in this order."""
        for name in names:
            if name in self.meta and (value := plain(self.meta[name])):
                yield value

    def properties(self, name: str) -> Iterator[Any]:
        """A JSON-LD property, from each entity that has it."""
        return (entity[name] for entity in self.entities if entity.get(name))

    def names_site(self, text: str) -> bool:
        """Whether the text is, or is part of, the site's name or host."""
        host = self.url.partition("//")[2].partition("/")[0]
        return letters(text) in letters(f"{self.meta.get('og:site_name', '')[:_LONGEST_VALUE]} {host}")

    def types(self) -> str:
        return " ".join([self.meta.get("og:type", "").lower(), *map(_type, self.entities)])


def plain(value: object) -> str:
    """A declared value as one line. Many sites escape entities twice."""
    return squeeze(unescape(value[:_LONGEST_VALUE])) if isinstance(value, str) else ""


def letters(text: str) -> str:
    """A form for comparing names and titles."""
    return _NOT_WORD.sub("", text).casefold()


def _type(entity: dict[str, Any]) -> str:
    return str(entity.get("@type", "")).lower()


def _shallow(value: object) -> bool:
    level = [value]
    for _ in range(_DEEPEST_JSON):
        lists = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not (level := [child for children in lists for child in children]):
            return True
    return False


def _parse_json(source: str) -> list[Any]:
    source = source.strip().removeprefix("<!--").removesuffix("-->").strip().removesuffix(";")
    # Raw line breaks inside strings are the commonest fault.
    source = source.replace("\n", " ").replace("\r", " ").replace("\t", " ")
    try:
        value = msgspec.json.decode(source)
    except ValueError, RecursionError:
        return []
    if source.count("{") + source.count("[") > _DEEPEST_JSON and not _shallow(value):
        return []
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _entities(documents: list[Any]) -> list[dict[str, Any]]:
    entities = documents[:_MOST_ENTITIES]
    for entity in entities:
        for inner in (entity.get("@graph"), entity.get("mainEntity")):
            if inner and len(entities) < _MOST_ENTITIES:
                entities += [item for item in (inner if isinstance(inner, list) else [inner]) if isinstance(item, dict)]
    return sorted(entities[:_MOST_ENTITIES], key=lambda entity: not is_content(entity))


def is_content(entity: dict[str, Any]) -> bool:
    kind = _type(entity)
    return any(word in kind for word in _CONTENT_TYPES)


def json_text(declared: Declared) -> str | None:
    return without_credentials(msgspec.json.encode(declared.json_ld).decode()) if declared.json_ld else None


def read_declared(tree: LexborHTMLParser, url: str) -> Declared:
    url = resolve("", url) or ""
    declared = Declared(url, url)
    # A tracking image in the head ends it early, and what follows lands in the body.
    if (base := next((node for node in tree.tags("base") if "href" in node.attrs), None)) is not None:
        declared.base = resolve(url, base.attrs.get("href")) or url
    if (title := tree.css_first("title")) is not None and title.parent is not None and title.parent.tag != "svg":
        declared.title = plain(title.text())
    for node in tree.tags("meta"):
        get = node.attributes.get
        if content := get("content"):
            for name in (get("property"), get("name"), get("itemprop")):
                if name:
                    declared.meta.setdefault(name.lower(), content)
    for node in tree.css('link[rel~="canonical" i],script[type="application/ld+json" i]'):
        if node.tag == "script":
            declared.json_ld += _parse_json(node.text())
        elif declared.canonical is None:
            declared.canonical = resolve(declared.base, node.attrs.get("href"))
    declared.entities = _entities(declared.json_ld)
    return declared
