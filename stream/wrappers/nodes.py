"""How wrappers read a page's tree. Learning and applying share these, so that they see the same text."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from stream.wrappers.values import tidy

UNSEEN = frozenset(("script", "style", "noscript", "template", "svg", "iframe", "select", "textarea"))
BLOCKS = frozenset(
    "address article aside blockquote body br caption dd details div dl dt fieldset figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tbody td tfoot th thead tr ul".split()
)


def text_of(node: LexborNode) -> str:
    """The text that a reader sees, on one line, with a space between blocks."""
    first = node.first_child
    if first is None:
        return ""
    if first.next is None and (only := first.text_content) is not None:
        return " ".join(only.split())
    parts: list[str] = []
    # None stands for the end of a block. A stack, because pages nest deeper than Python may recurse.
    pending: list[LexborNode | None] = [first]
    while pending:
        child = pending.pop()
        if child is None:
            parts.append(" ")
        while child is not None:
            following = child.next
            if (text := child.text_content) is not None:
                parts.append(text)
            elif (tag := child.tag) not in UNSEEN:
                if following is not None:
                    pending.append(following)
                if tag in BLOCKS:
                    parts.append(" ")
                    pending.append(None)
                following = child.first_child
            child = following
    return " ".join("".join(parts).split())


def own_text(node: LexborNode) -> str:
    """Without the text of the elements inside."""
    return tidy(node.text(deep=False, separator=" "))


def label_text(text: str) -> str:
    return tidy(text).rstrip(":： ")


def label_of(node: LexborNode) -> str:
    """The text just before an element: that of the nearest earlier sibling with any, or else its parent's label."""
    current: LexborNode | None = node
    for _ in range(3):
        if current is None:
            break
        sibling = current.prev
        while sibling is not None:
            if (text := sibling.text_content) is None and sibling.is_element_node and sibling.tag not in UNSEEN:
                text = text_of(sibling)
            if text and (label := label_text(text)):
                return label
            sibling = sibling.prev
        current = current.parent
    return ""


def later_siblings(node: LexborNode) -> Iterator[LexborNode]:
    sibling = node.next
    while sibling is not None:
        if sibling.is_element_node:
            yield sibling
        sibling = sibling.next
