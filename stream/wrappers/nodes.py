"""How wrappers read a page's tree. Learning and applying share these, so that they see the same text."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

UNSEEN = frozenset(("script", "style", "noscript", "template", "svg", "iframe", "select", "textarea"))
BLOCKS = frozenset(
    "address article aside blockquote body br caption dd details div dl dt fieldset figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tbody td tfoot th thead tr ul".split()
)


def tidy(text: str) -> str:
    return " ".join(text.split())


def lines_of(node: LexborNode) -> list[str]:
    """The text that a reader sees, broken where the page breaks it."""
    # The parser lets no NUL into a text, so it can mark the breaks.
    return [line for piece in text_of(node, "\0").split("\0") if (line := piece.strip())]


def text_of(node: LexborNode, between_blocks: str = " ") -> str:
    """The text that a reader sees, on one line."""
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
            parts.append(between_blocks)
        while child is not None:
            following = child.next
            if (text := child.text_content) is not None:
                parts.append(text)
            elif (tag := child.tag) not in UNSEEN:
                if following is not None:
                    pending.append(following)
                if tag in BLOCKS:
                    parts.append(between_blocks)
                    pending.append(None)
                elif tag == "sup" and parts and parts[-1][-1:].isdigit() and child.text()[:1].isdigit():
                    # Run together, a number and its raised cents, exponent or footnote would read as another number.
                    parts.append("^")
                following = child.first_child
            child = following
    return " ".join("".join(parts).split())


def own_text(node: LexborNode) -> str:
    """Without the text of the elements inside."""
    return tidy(node.text(deep=False, separator=" "))


def rest_of_line(lines: list[str], after: str) -> str:
    """What follows a delimiter in its line, or else the next line. A line that starts with it is preferred."""
    holding = [index for index, line in enumerate(lines) if after in line]
    index = next((own for own in holding if lines[own].startswith(after)), holding[0] if holding else None)
    if index is None:
        return ""
    rest = lines[index].partition(after)[2].strip()
    following = "".join(lines[index + 1 : index + 2])
    return rest or ("" if ":" in following or "：" in following else following)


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
