"""One block as inline Markdown. Only our own markup is live: whatever the page wrote is escaped."""

import re

from selectolax.lexbor import LexborNode

from stream.extract.blocks import CODE, EMPHASIS, LINK, STRONG, Block, Layout, printable, squeeze
from stream.extract.urls import resolve

# An underscore inside a word and an ampersand that starts no entity are inert, and common in technical text.
_SUSPECT = re.compile(r"[\\`*\[\]<~_&]")
_SPECIAL = re.compile(rf"{_SUSPECT.pattern}(?<![^\W_]_(?=[^\W_]))(?<!&(?!#|\w{{0,32}}(?:;|$)))")
_LINE_START = re.compile(r"[#>+=|:-]|\d{1,9}[.)](?= |$)")
_BACKTICKS = re.compile("`+")
_DESTINATION = str.maketrans({c: f"%{ord(c):02X}" for c in "()\\`<>| "})
_UNSAFE_DESTINATION = re.compile(r"[()\\`<>| ]")
_PLAIN_FRAGMENT = re.compile(r"[A-Za-z0-9_.:-]{0,200}")
_DELIMITERS = {STRONG: "**", EMPHASIS: "*"}


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def escape(text: str) -> str:
    return _SPECIAL.sub(_backslashed, text)


def _escape_part(text: str) -> str:
    return escape(printable(text))


def escape_line_start(line: str) -> str:
    """Keep a line from reading as a heading, quote, list item, rule or table."""
    if match := _LINE_START.match(line):
        return f"{line[: match.end() - 1]}\\{line[match.end() - 1 :]}"
    return line


def fence(text: str, shortest: int) -> str:
    """A run of backticks that the text cannot close."""
    longest = max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0
    return "`" * max(shortest, longest + 1)


def destination(url: str) -> str:
    return url.translate(_DESTINATION) if _UNSAFE_DESTINATION.search(url) else url


class Inline:
    """Renders the blocks of one page."""

    def __init__(self, layout: Layout, base: str) -> None:
        self._parts, self._marks, self._base = layout.parts, layout.marks, base
        self._targets: dict[str, str | None] = {}

    def render(self, block: Block) -> str:
        text, _, _, position, end, first_mark, last_mark, link = block
        if first_mark == last_mark and link is None:
            return escape(text)
        parts = self._parts
        clean = _escape_part if _SUSPECT.search(text) else str
        out: list[str] = []
        # At most one span of each kind is open, and none inside code, as in Markdown itself.
        spans: list[tuple[int, LexborNode, int]] = [] if link is None else [(LINK, link, 0)]
        kinds = set() if link is None else {LINK}
        for at, kind, node in self._marks[first_mark:last_mark]:
            if kind > 0:
                if kind in kinds or CODE in kinds:
                    continue
            elif not spans or spans[-1][1] is not node:
                continue
            if at > position:
                piece = "".join(parts[position:at])
                out.append(piece if CODE in kinds else clean(piece))
                position = at
            if kind > 0:
                spans.append((kind, node, len(out)))
                kinds.add(kind)
            else:
                kinds.discard(-kind)
                self._close(out, *spans.pop())
        piece = "".join(parts[position:end])
        out.append(piece if CODE in kinds else clean(piece))
        while spans:
            self._close(out, *spans.pop())
        return squeeze("".join(out))

    def _close(self, out: list[str], kind: int, node: LexborNode, start: int) -> None:
        """Replace the pieces from start on with their marked-up form."""
        written = "".join(out[start:])
        inner = written.strip() if written.isprintable() and written.isascii() else squeeze(written)
        if not inner:
            return
        del out[start:]
        if written[0].isspace():
            out.append(" ")
        before = out[-1][-1:] if out else ""
        if kind == LINK:
            if target := self._target(node):
                if before == "!":
                    out[-1] = out[-1][:-1] + "\\!"
                inner = f"[{inner}]({target})"
        elif kind == CODE:
            # Touching code spans would merge their backticks and leave the text between them live.
            # In a link that starts a line, "]:" would end the label of a link definition.
            inner = escape(inner) if before == "`" or "`" in inner or "]:" in inner else f"`{inner}`"
        elif before != "*" and inner[0].isalnum() and inner[-1].isalnum() and "*" not in inner:
            # Beside punctuation a delimiter may not count as one, and would show as asterisks.
            inner = f"{_DELIMITERS[kind]}{inner}{_DELIMITERS[kind]}"
        out.append(inner)
        if written[-1].isspace():
            out.append(" ")

    def _target(self, link: LexborNode) -> str | None:
        href = link.attrs.get("href") or ""
        # Many links differ only in a fragment, and a plain one needs no resolving.
        page, mark, fragment = href.partition("#")
        if not (mark and _PLAIN_FRAGMENT.fullmatch(fragment)):
            page, mark, fragment = href, "", ""
        if (reference := page + mark) not in self._targets:
            url = resolve(self._base, reference)
            self._targets[reference] = url and destination(url)
        return (target := self._targets[reference]) and target + fragment
