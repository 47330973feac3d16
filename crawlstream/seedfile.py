"""Finds the cells that hold URLs in a list or a table, reading it as a stream."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import IO

from crawlstream.errors import CrawlstreamError
from stream.textfile import encoding_of

_SAMPLE_BYTES = 64 * 1024
_SAMPLE_LINES = 100
_DELIMITERS = "\t,;|，"
_COMMENT = re.compile(r"\s#(?:\s.*)?$")
# In order of preference.
_HEADINGS = [
    re.compile(words, re.I) for words in (r"^(?:urls?|网址)$", r"url|link|网址|链接", r"site|domain|网站|域名")
]

Parse = Callable[[str], str | None]


def cells(name: str, parse: Parse) -> Iterator[tuple[int, str]]:
    """Each text that should be a URL, with its line number."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            lines = _lines(file, name)
            sample = list(islice(lines, _SAMPLE_LINES))
            is_table = name.lower().endswith((".csv", ".tsv"))
            if layout := _layout([line for _, line in sample], parse, is_table=is_table):
                delimiter, column, skip = layout
                yield from _column(chain(sample[skip:], lines), delimiter, column)
            else:
                for number, line in chain(sample, lines):
                    yield number, _COMMENT.sub("", line) if "#" in line else line
    except OSError as error:
        raise CrawlstreamError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from error


class _Rejoined(io.RawIOBase):
    """A stream with its start put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        piece = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    """Without blank lines and comments. The start of the file names the encoding."""
    start = file.read(_SAMPLE_BYTES)
    # The sample must end between characters: after a line, and in UTF-16 after an even number of bytes.
    start += file.readline(_SAMPLE_BYTES)
    start += file.read(len(start) % 2) if b"\0" in start else b""
    encoding = encoding_of(start)
    if encoding is None or start.decode(encoding).count("\0") > 1 + len(start) // 100:
        raise CrawlstreamError(f"{name} is not text in a known encoding. Save it as CSV or plain text, in UTF-8.")
    text = io.TextIOWrapper(io.BufferedReader(_Rejoined(start, file)), encoding, "replace")
    for number, line in enumerate(text, 1):
        line = line.lstrip("\ufeff").rstrip("\n\x1a\0")
        if (bare := line.lstrip()) and (bare[0] != "#" or bare[1:2] in (",", ";")):
            yield number, line


def _layout(sample: list[str], parse: Parse, *, is_table: bool) -> tuple[str, int, int] | None:
    """A table's delimiter, its column of URLs, and how many lines come before the data. None for a plain list."""
    # A URL may hold commas and semicolons, so lines that are URLs as they stand make a table only if something says so.
    whole = sum(bool(parse(line)) and line.count("://") < 2 for line in sample)
    best, most = None, (False, 0, 0)
    for delimiter in _DELIMITERS:
        rows = [_split(line, delimiter) for line in sample]
        urls = [{at: cell for at, cell in enumerate(row) if parse(cell)} for row in rows]
        if not any(urls):
            continue
        first = next(at for at, own in enumerate(urls) if own)
        scores = Counter(at for own in urls for at, cell in own.items() for _ in range(2 if "://" in cell else 1))
        column, header = scores.most_common(1)[0][0], None
        for heading in reversed(_HEADINGS):
            for number, row in enumerate(rows[:first]):
                named = [at for at, cell in enumerate(row) if at in scores and heading.search(cell.strip())]
                if named and len(row) <= len(rows[first]) + 1:
                    column, header = named[0], number
        # The title of a table is narrower than its rows.
        is_wide = len(rows[first]) > 1 and first > 0 and len(rows[first - 1]) == len(rows[first])
        is_split = 2 * sum(len(row) > 1 for row, own in zip(rows, urls, strict=True) if own) > sum(map(bool, urls))
        found = sum(column in own for own in urls)
        if is_split and (header is None or len(rows[header]) > 1) and (is_table or is_wide or found > whole):
            skip = header + 1 if header is not None else first if is_wide else 0
            if (merit := (is_wide, found, len(rows[first]))) > most:
                best, most = (delimiter, column, skip), merit
        elif header is not None and best is None and len(rows[header]) == 1:
            best = ("\t", 0, header + 1) if not any("\t" in line for line in sample) else None
    return best


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _column(lines: Iterable[tuple[int, str]], delimiter: str, column: int) -> Iterator[tuple[int, str]]:
    taken: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            taken.append(number)
            yield line + "\n"

    reader = csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A stray quote swallows the lines after it, and each of them is to be reported.
            yield from ((number, "") for number in taken)
        else:
            if any(map(str.strip, row)):
                yield taken[0], row[column] if column < len(row) else ""
        taken.clear()
