"""Write the kept blocks as plain text and as Markdown."""

import re
from dataclasses import dataclass
from itertools import accumulate, compress, takewhile

from selectolax.lexbor import LexborNode

from stream.extract.blocks import Layout
from stream.extract.images import content_images
from stream.extract.inline import Inline, destination, escape, escape_line_start, fence
from stream.extract.tables import Row, grid

_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_STRUCTURE = frozenset({"li", "ul", "ol", "blockquote", "table", "dt", "dd", *_HEADINGS})
_LANGUAGE = re.compile(r"(?:language|lang|highlight)-(?!default|none|source)([a-zA-Z][\w+#-]{0,19})")
_WIDEST_INDENT = 32  # deeper lists and quotes are flattened, or the output would grow with depth squared


@dataclass(slots=True)
class _Context:
    """What the boxes around a block do to its lines."""

    indent: str = ""
    heading: str = ""
    list_id: int = -1  # the outermost list
    parent: _Context | None = None
    marker: str = ""  # a list item's bullet or number, until its first line takes it
    number: int | None = None  # an ordered list's next number
    step: int = 1

    def prefix(self) -> str:
        prefix = self.indent
        context: _Context | None = self
        while context is not None:
            if context.marker:
                end = len(context.indent)
                prefix = prefix[: end - len(context.marker)] + context.marker + prefix[end:]
                context.marker = ""
            context = context.parent
        return prefix


def _number(node: LexborNode, attribute: str, default: int) -> int:
    value = (node.attrs.get(attribute) or "").strip()
    return int(value) if len(value) < 7 and value.removeprefix("-").isdecimal() else default


def _enter(outer: _Context, tag: str, node: LexborNode, box: int) -> _Context:
    if tag in _HEADINGS:
        return outer if outer.heading else _Context(outer.indent, _HEADINGS[tag], outer.list_id, outer)
    if len(outer.indent) >= _WIDEST_INDENT or outer.heading:
        return outer
    if tag == "blockquote":
        return _Context(outer.indent + "> ", "", outer.list_id, outer)
    list_id = box if outer.list_id < 0 else outer.list_id
    if tag in ("li", "dt"):
        marker = "- "
        if tag == "li" and outer.number is not None:
            number = _number(node, "value", outer.number)
            # Markdown has no negative numbers.
            marker = f"{number}. " if number >= 0 else marker
            outer.number = number + outer.step
        return _Context(outer.indent + " " * len(marker), "", list_id, outer, marker)
    # A list adds no indent, so a list directly inside another skips it and the chain of parents stays short.
    parent = outer.parent if outer.parent and outer.parent.indent == outer.indent else outer
    context = _Context(outer.indent, "", list_id, parent)
    if tag == "ol" and "reversed" in node.attrs:
        context.number, context.step = _number(node, "start", sum(item.tag == "li" for item in node.iter())), -1
    elif tag == "ol":
        context.number = _number(node, "start", 1)
    return context


def _blank_line(one: _Context, other: _Context) -> str:
    """An empty line that stays inside the quotes that hold both."""
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(one.indent, other.indent, strict=False))
    return "".join(character for character, _ in shared).rstrip()


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    for node in (pre.first_child, pre, parent, parent and parent.parent):
        if node is not None and (match := _LANGUAGE.search(node.attributes.get("class") or "")):
            return match[1]
    return ""


class _Writer:
    def __init__(self, layout: Layout, keep: list[bool], base: str) -> None:
        self.layout, self.keep = layout, keep
        self.inline = Inline(layout, base)
        self.images = content_images(layout, keep, base)
        self.text: list[str] = []
        self.markdown: list[str] = []
        self.previous = _Context()

    def add(self, context: _Context, text: str, markdown: str, same_paragraph: bool = False) -> None:
        previous, self.previous = self.previous, context
        if same_paragraph:
            gaps = "\n", "  \n"
        elif context.list_id < 0 and not context.indent:
            gaps = "\n\n", "\n\n"
        else:
            in_list = context.list_id == previous.list_id >= 0
            # Only a bullet or the number 1 may follow a paragraph without a blank line.
            tight = (
                in_list and context.marker and (context.marker in ("- ", "1. ") or context.parent is previous.parent)
            )
            blank = _blank_line(context, previous) if not tight and (in_list or context is previous) else ""
            gaps = "\n" if in_list else "\n\n", "\n" if tight else f"\n{blank}\n"
        if text:
            self.text += gaps[0], text
        if context.indent:
            markdown = context.prefix() + markdown.replace("\n", "\n" + context.indent)
        self.markdown += gaps[1], markdown

    def add_images(self, context: _Context, block: int) -> None:
        for url, alt in self.images[block]:
            self.add(context, "", f"![{escape(alt)}]({destination(url)})")

    def add_table(self, context: _Context, rows: list[Row]) -> None:
        blocks, keep, render = self.layout.blocks, self.keep, self.inline.render
        plain: list[str] = []
        lines: list[list[str]] = []
        for row in rows:
            cells = [[blocks[index] for index in cell if keep[index]] for cell in row]
            if any(cells):
                plain.append("\t".join([" ".join([block[0] for block in cell]) for cell in cells]))
                lines.append([" ".join(map(render, cell)).replace("|", "\\|") for cell in cells])
        if lines:
            width = max(map(len, lines))
            lines[:1] = lines[0] + [""] * (width - len(lines[0])), ["---"] * width
            self.add(context, "\n".join(plain), "\n".join([f"| {' | '.join(line)} |" for line in lines]))

    def structure(self) -> tuple[list[_Context], dict[int, tuple[int, int, list[Row]]]]:
        """Contexts up to the last kept box, and for the first block of each data table its box, end and rows."""
        contexts = [_Context()]
        tables = {}
        terms: dict[int, _Context] = {}  # each list's latest item or term
        kept_before = [0, *accumulate(self.keep)]
        for box, (tag, parent, _, first, last, node) in enumerate(self.layout.boxes[1:], 1):
            if kept_before[first] == kept_before[-1]:
                break
            context = contexts[parent]
            if tag in _STRUCTURE and kept_before[last] > kept_before[first]:
                if tag == "dt":
                    # A definition list whose terms are links is a table of contents.
                    text, _, linked = self.layout.blocks[first][:3]
                    if linked + text.count(" ") >= len(text) and linked:
                        context = _enter(context, tag, node, parent)
                    terms[parent] = context
                elif tag == "dd":
                    context = terms.get(parent, context)
                elif tag == "li":
                    context = terms[parent] = _enter(context, tag, node, box)
                elif tag in ("ul", "ol"):
                    # Editors often put a sublist after its item instead of inside it.
                    context = _enter(terms.get(parent, context), tag, node, box)
                elif tag != "table":
                    context = _enter(context, tag, node, box)
                elif rows := grid(self.layout, box):
                    cells = [cell for row in rows for cell in row if cell]
                    if sum(map(len, cells)) == cells[-1].stop - cells[0].start:
                        tables[cells[0].start] = box, cells[-1].stop, rows
            contexts.append(context)
        return contexts, tables

    def write(self) -> None:
        boxes, keep, images = self.layout.boxes, self.keep, self.images
        contexts, tables = self.structure()
        resume = 0
        last_box = -1
        blocks = self.layout.blocks
        for index in sorted({*compress(range(len(keep)), keep), *images, *tables} - {len(keep)}):
            block = blocks[index]
            text, box = block[:2]
            if index in images:
                self.add_images(contexts[box] if keep[index] and index >= resume else contexts[0], index)
                last_box = -1
            if index in tables:
                table, resume, rows = tables[index]
                self.add_table(contexts[table], rows)
                last_box = -1
            if index < resume or not keep[index]:
                continue
            context = contexts[box]
            tag = boxes[box][0]
            if tag == "pre":
                ticks = fence(text, 3)
                self.add(context, text, f"{ticks}{_language(boxes[box][5])}\n{text}\n{ticks}")
            elif context.heading:
                line = self.inline.render(block)
                self.add(context, text, context.heading + (line[:-1] + "\\#" if line.endswith("#") else line))
            else:
                line = escape_line_start(self.inline.render(block))
                self.add(context, text, line, box == last_box and index not in self.layout.gaps)
            last_box = box
        if len(keep) in images:
            self.add_images(contexts[0], len(keep))


def render(layout: Layout, keep: list[bool], base: str) -> tuple[str, str, list[str]]:
    """The text, the Markdown and the addresses of the content's images."""
    writer = _Writer(layout, keep, base)
    writer.write()
    images = [url for group in writer.images.values() for url, _ in group]
    return "".join(writer.text[1:]), "".join(writer.markdown[1:]), images
