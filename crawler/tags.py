"""Finds the few tags that a fetcher needs, without building the page's tree.

A tree costs three times as much, and crafted markup makes its time and memory quadratic. A fetcher cannot afford
either, since all its hosts share one event loop. These scans are linear. The HTML parser still reads the attributes
of every tag that is not in the plainest form, so quoting and entities are as a browser has them.
"""

import html
import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from crawler.recent import Recent

Attributes = dict[str, str | None]

_MAX_TAG = 8192
_CACHED_TAG = 400
_QUOTE_CLOSER = "\"'>"
"""Ends a tag that is left in an open quote. After any other, it is text."""

# A quote opens a value only after an equals sign.
_ATTRIBUTES = r"""[^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+)[^>=]*+)*+"""
_HIDDEN = (
    r"!--(?:-?>|(?:[^-]++|-(?!-!?>))*+)"
    r"|(?=[sStT])(?i:(?P<raw>script|style|textarea|template)(?=[\s>])[^>]*+(?:(?<=/)|(?:[^<]++|<(?!/(?P=raw)))*+))"
)
_PLAIN_ATTRIBUTE = r'\s++(?![rR][eE][lL]=|[hH][rR][eE][fF]=)[\w-]++="[^"]*+"'
_TAGS = re.compile(
    rf'<(?:a(?:{_PLAIN_ATTRIBUTE})*+\s++href="([^"&#\r\0]*+)(?:#[^"]*+)?"(?:{_PLAIN_ATTRIBUTE})*+\s*+>'
    rf"|{_HIDDEN}"
    rf"|(?=[aAlLmMbBfFiInN]|/[nN])((?i:a|area|link|meta|base|i?frame|/?noscript)(?=[\s/>]){_ATTRIBUTES}))"
)
_NOT_TEXT = re.compile(rf"<(?:{_HIDDEN}|[a-zA-Z/!?][^>]*+)(?:--!?>|>)?")
_ANCHOR = re.compile(rf"<([aA]\s{_ATTRIBUTES})>?((?:[^<]++|<(?!/?[aA][\s>])){{0,20}}+)")
_PLAIN_PAIR = re.compile(r' ([a-z-]++)="([^"&\r\0]*+)"')
_PLAIN_TAG = re.compile(rf"([a-z]++)(?:{_PLAIN_PAIR.pattern})*+ ?/?")
_NAME_AND_REST = re.compile(r"(/?[a-zA-Z]++)(.*)", re.DOTALL)

_known: Recent[str, tuple[str, Attributes]] = Recent(2000)


def scan(text: str) -> tuple[list[str], list[tuple[str, Attributes]]]:
    """The distinct targets of plain links, less fragments; then every other tag of interest, with its name."""
    found = _TAGS.findall(text)
    plain = dict.fromkeys([href for href, _, _ in found])
    plain.pop("", None)
    others = [tag for _, _, tag in found if tag]
    read = _read(others)
    return list(plain), [named for tag in others if (named := read.get(tag))]


def anchors(text: str, limit: int) -> Iterator[tuple[str, str]]:
    """Each link's target and text."""
    found = [match.groups() for match in islice(_ANCHOR.finditer(text), limit) if len(match[1]) <= _MAX_TAG]
    read = _read([tag for tag, _ in found])
    for tag, inner in found:
        if named := read[tag]:
            yield named[1].get("href") or "", " ".join(html.unescape(visible_text(inner[:2000])).split())


def visible_text(text: str) -> str:
    """A line for each run of text, with entities left as they are."""
    return _NOT_TEXT.sub("\n", text)


def _read(tags: list[str]) -> dict[str, tuple[str, Attributes] | None]:
    """Each tag's name and attributes. None where a quote that never closes has swallowed the tag."""
    read = {tag: _known.get(tag) or _plain(tag) for tag in tags if len(tag) <= _MAX_TAG}
    if unknown := [tag for tag, known in read.items() if known is None]:
        # As void elements they cannot nest, so the parser's work is linear. Each must make exactly one element, or a
        # page could plant links in the cache that all hosts share: none may open a second, or swallow the next.
        parts = [_NAME_AND_REST.findall(tag.replace("<", "&lt;"))[0] for tag in unknown]
        nodes = LexborHTMLParser("".join(f"<br {rest}>{_QUOTE_CLOSER}" for _, rest in parts)).tags("br")
        for tag, (name, _), node in zip(unknown, parts, nodes, strict=True):
            if (after := node.next) is not None and after.is_text_node:
                read[tag] = _remembered(tag, name.lower(), node.attributes)
    return read


def _plain(tag: str) -> tuple[str, Attributes] | None:
    if not (match := _PLAIN_TAG.fullmatch(tag)):
        return None
    # Of a repeated attribute, the first counts.
    return _remembered(tag, match[1], dict(reversed(_PLAIN_PAIR.findall(tag))))


def _remembered(tag: str, name: str, attributes: Attributes) -> tuple[str, Attributes]:
    if len(tag) <= _CACHED_TAG:
        _known.put(tag, (name, attributes))
    return name, attributes
