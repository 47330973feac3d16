"""A page's elements with what learning asks about them, worked out once."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stream.wrappers.nodes import UNSEEN, label_of, lines_of, own_text, text_of

_MAX_DEPTH = 120
"""Deeper elements are seen only as text, which keeps every walk within Python's recursion limit."""
_NAME = re.compile(r"[^\W\d][\w-]*")
_DIGITS = re.compile(r"\d+")
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
LOOKS = re.compile(
    r"^(?:[mp][trblxyse]?|[wh]|col|row|flex|grid|gap|text|font|bg|border|rounded|items|justify|align|d|is|has|js|float"
    r"|leading|tracking|overflow|space|min|max|line|pull|u|sr|tw|fs|fw|fc)(?:-|$)|^(?:odd|even|first|last|active|selected"
    r"|clearfix|block|inline|inline-block|relative|absolute|hidden|left|right|center|small|large|bold|truncate|cl)$"
)
"""Classes that say how an element looks, and not what it is."""
_ASIDE_TAGS = frozenset(("nav", "footer", "aside", "dialog"))
_ASIDE_ROLES = frozenset(("navigation", "menu", "menubar", "banner", "contentinfo", "complementary", "dialog"))
_ASIDE_NAME = re.compile(
    r"(?i)(?:^|[\s_-])(?:(?:main|top|site|global|sub|mega)?(?:nav(?:bar|igation|header|footer)?|menu|footer)|sidebar|breadcrumbs?"
    r"|cookies?|consent|onetrust|modal|drawer|dropdown|filters?|facets?|related|recommend\w*|suggested|faqs?|accordion)(?:$|[\s_-])"
)


class Node:
    """An element, or without a tag, the run of sibling elements that makes one record."""

    def __init__(self, elements: Sequence[LexborNode], parent: Node | None, tag: str) -> None:
        self.elements, self.element, self.parent, self.tag = elements, elements[0], parent, tag
        self.attributes = {name: value or "" for name, value in self.element.attributes.items()} if tag else {}
        self.classes = tuple(dict.fromkeys(filter(_NAME.fullmatch, self.attributes.get("class", "").split())))
        self.kinds = frozenset(_DIGITS.sub("0", name) for name in self.classes)
        """The classes without their serial numbers."""
        self.own = own_text(self.element) if tag else ""
        self.children: list[Node] = []
        self.size = len(self.own)
        """About the length of its text."""
        self.shape: Set[str] = frozenset()
        """The tags and classes below it. Two elements made by one template have much the same."""

    @classmethod
    def of(cls, element: LexborNode, parent: Node | None = None, depth: int = 0) -> Node:
        node = cls([element], parent, element.tag or "?")
        inside = element.iter() if depth < _MAX_DEPTH else ()
        seen = (child for child in inside if child.is_element_node and child.tag not in UNSEEN)
        node._adopt([cls.of(child, node, depth + 1) for child in seen])
        return node

    @classmethod
    def run(cls, members: Sequence[Node]) -> Node:
        node = cls([member.element for member in members], members[0].parent, "")
        node._adopt(list(members))
        return node

    def _adopt(self, children: list[Node]) -> None:
        self.children = children
        self.size += sum(child.size for child in children)
        shape: set[str] = set()
        for child in children:
            shape.update(child.shape, (f"{self.tag}>{child.tag}",), [f".{kind}" for kind in sorted(child.kinds)[:3]])
        self.shape = shape

    @cached_property
    def text(self) -> str:
        return " ".join(filter(None, map(text_of, self.elements)))

    @cached_property
    def lines(self) -> list[str]:
        return [line for element in self.elements for line in lines_of(element)]

    @cached_property
    def label(self) -> str:
        return label_of(self.element)

    @cached_property
    def lead(self) -> str:
        """Its first piece of text, which in a labelled row is the label."""
        first = next((child for child in self.children if child.size), None)
        starts_with_own = first is None or (self.own and self.text.startswith(self.own[:8]))
        return re.split("[:：]", self.own)[0] if starts_with_own or first is None else first.lead

    @cached_property
    def asideness(self) -> int:
        """From 0 to 2: how sure it is that this is in a menu, a sidebar or the like."""
        above = self.parent.asideness if self.parent else 0
        # Wrappers round a whole page carry names such as has-sidebar.
        if self.size > 0.7 * self.root.size:
            return 0
        is_banner = self.tag == "header" and not any(a.tag in ("main", "article", "li") for a in self.ancestors())
        if self.tag in _ASIDE_TAGS or is_banner or self.attributes.get("role") in _ASIDE_ROLES:
            return 2
        names = " ".join((*self.classes, self.attributes.get("id", "")))
        return max(above, int(bool(_ASIDE_NAME.search(names)) or "hidden" in self.attributes))

    @cached_property
    def main_size(self) -> int:
        """About the length of its text outside menus, sidebars and the like."""
        return 0 if self.asideness else len(self.own) + sum(child.main_size for child in self.children)

    @cached_property
    def root(self) -> Node:
        return self.parent.root if self.parent else self

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


class Sample:
    """A page to learn from. `name` is what the user called it."""

    def __init__(self, name: str, url: str, text: str, tree: LexborHTMLParser) -> None:
        self.name, self.url, self.text, self.tree = name, url, text, tree

    @cached_property
    def root(self) -> Node:
        assert self.tree.root is not None
        return Node.of(self.tree.root)

    @property
    def body(self) -> Node:
        return self.root.children[-1]


def overlap(first: Set[str], second: Set[str]) -> float:
    """Jaccard's measure. Two empty sets are the same."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if first or second else 1.0
