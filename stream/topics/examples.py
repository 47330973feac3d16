"""Reads labelled texts: CSV, JSON Lines, Parquet, fastText's format, or a folder per label."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stream.errors import StreamError
from stream.textfile import decode_text, read_text

_TEXT_NAMES = ("text", "content", "body", "sentence", "文本", "内容", "正文")
_LABEL_NAMES = ("label", "topic", "category", "class", "标签", "类别", "分类")
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
    ".bz2": bz2.decompress,
}
_SYSTEM_FILES = (".", "__macosx", "thumbs.db", "desktop.ini")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
# Spreadsheets often carry a title and notes above the header.
_HEADER_SEARCH_ROWS = 20

# Where a row is, its text and its label.
_Row = tuple[str, object, object]


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: str


@dataclass(frozen=True, slots=True)
class Columns:
    """The names of the text and label columns. None stands for the usual names."""

    text: str | None = None
    label: str | None = None

    def find(self, header: Sequence[str]) -> tuple[int | None, int | None]:
        """Where the text and the label are in `header`."""
        names = [name.strip().casefold() for name in header]

        def position(chosen: str | None, usual: Sequence[str]) -> int | None:
            wanted = [chosen.strip().casefold()] if chosen else usual
            return next((names.index(name) for name in wanted if name in names), None)

        return position(self.text, _TEXT_NAMES), position(self.label, _LABEL_NAMES)

    def require(self, header: Sequence[str], place: str) -> tuple[int, int]:
        """As `find`, but a missing column is an error."""
        text, label = self.find(header)
        if text is not None and label is not None:
            return text, label
        role, name = ("text", self.text) if text is None else ("label", self.label)
        found = ", ".join(repr(column[:30]) for column in header[:20]) or "none"
        raise StreamError(
            f"{place} has no column {name or role!r}. Its columns are {found}. Name one with --{role}-column."
        )


def read_examples(paths: Sequence[Path], columns: Columns) -> tuple[list[Example], int]:
    """The examples in `paths`, and how many rows were left out for want of a text or a label."""
    examples: list[Example] = []
    incomplete = 0
    for path in paths:
        before = len(examples)
        for place, raw_text, raw_label in _rows(path, columns):
            text, label = _cell(raw_text, place), " ".join(_cell(raw_label, place).replace("\0", " ").split())
            if text and label:
                examples.append(Example(text, label))
            elif text or label:
                incomplete += 1
        if len(examples) == before:
            raise StreamError(f"{path} has no row with both a text and a label. Add some, or check the column names.")
    commonest_first = [label for label, _ in Counter(example.label for example in examples).most_common()]
    return respell(examples, commonest_first), incomplete


def respell(examples: Sequence[Example], labels: Sequence[str]) -> list[Example]:
    """Spells each label as the first of `labels` that differs from it only in case, width or a final full stop."""

    def key(label: str) -> str:
        return unicodedata.normalize("NFKC", label).casefold().rstrip(".。")

    spellings = {key(label): label for label in reversed(labels)}
    return [Example(example.text, spellings.get(key(example.label), example.label)) for example in examples]


def _cell(value: object, place: str) -> str:
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if isinstance(value, list | dict):
        raise StreamError(f"{place} has several values in one field. Give each row one text and one label.")
    if isinstance(value, float):
        # pandas writes whole numbers as floats, and gaps as NaN, once a column has a gap.
        value = None if value != value else int(value) if value.is_integer() else value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


def _rows(path: Path, columns: Columns) -> Iterable[_Row]:
    if path.is_dir():
        return _parquet_rows(path, columns) if any(path.glob("*.parquet")) else _folder_rows(path)
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise StreamError(f"{path} is a spreadsheet. Save it as CSV.")
    try:
        content = _DECOMPRESSORS.get(suffix, bytes)(path.read_bytes())
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise StreamError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the file."
        ) from error
    if content.startswith(b"PAR1"):
        return _parquet_rows(path, columns)
    text = decode_text(content, path)
    first = next(
        (line.strip() for line in io.StringIO(text) if line.strip() and not line.startswith(("#", "//", "```"))), ""
    )
    if not first:
        return []
    if re.match(r"\{|\[\s*(\{|\]|$)", first):
        return _json_rows(text, path, columns)
    if _FASTTEXT_LABEL.search(first):
        return _fasttext_rows(text, path)
    return _csv_rows(text, path, columns)


def _folder_rows(root: Path) -> Iterator[_Row]:
    if any(root.glob("pages/*.parquet")):
        raise StreamError(f"{root} is a crawl's output. Give {root / 'pages'}, or a file of labelled texts.")
    found = (file.relative_to(root) for file in sorted(root.glob("*/**/*")) if file.is_file())
    files = [file for file in found if not any(part.lower().startswith(_SYSTEM_FILES) for part in file.parts)]
    if not files:
        raise StreamError(f"{root} has no folders of texts. Use one folder per label, such as {root}/sports/1.txt.")
    return ((str(root / file), read_text(root / file), file.parts[0]) for file in files)


def _parquet_rows(path: Path, columns: Columns) -> Iterator[_Row]:
    import pyarrow
    import pyarrow.dataset

    try:
        dataset = pyarrow.dataset.dataset(path, format="parquet")
        names = [dataset.schema.names[index] for index in columns.require(dataset.schema.names, str(path))]
        table = dataset.to_table(columns=names)
    except (OSError, pyarrow.ArrowException) as error:
        raise StreamError(f"{path} is not readable Parquet ({error}). Write it again.") from error
    for number, (text, label) in enumerate(zip(table[0].to_pylist(), table[1].to_pylist(), strict=True), 1):
        yield f"{path}, row {number}", text, label


def _json_rows(text: str, path: Path, columns: Columns) -> Iterator[_Row]:
    """Takes objects one after another, however they are indented, and arrays of them. Comments may come between."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"(?:[\s,]+|(?:#|//|```).*)*")
    records: list[tuple[str, dict[str, object]]] = []
    start = end = 0
    line = 1
    while (skipped := gap.match(text, end)) and skipped.end() < len(text):
        line += text.count("\n", start, skipped.end())
        start = skipped.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise StreamError(
                f"{path}, line {error.lineno} is not valid JSON ({error.msg}). Mend or remove it."
            ) from error
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise StreamError(f'{path}, line {line} is not an object. Write {{"text": "...", "label": "..."}}.')
            records.append((f"{path}, line {line}", {key.strip().casefold(): cell for key, cell in record.items()}))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    text_key, label_key = (header[index] for index in columns.require(header, str(path)))
    return ((place, record.get(text_key), record.get(label_key)) for place, record in records)


def _fasttext_rows(text: str, path: Path) -> Iterator[_Row]:
    for number, line in enumerate(text.split("\n"), 1):
        labels = [label.rstrip(",") for label in _FASTTEXT_LABEL.findall(line)]
        yield f"{path}, line {number}", _FASTTEXT_LABEL.sub("", line), labels


def _csv_rows(text: str, path: Path, columns: Columns) -> Iterator[_Row]:
    csv.field_size_limit(2**31 - 1)
    lines = text.split("\n")
    start, delimiter, header = _find_header(lines[:_HEADER_SEARCH_ROWS], columns)
    text_at, label_at = columns.require(header, str(path))
    body = [line + "\n" for line in lines[start + 1 :]]
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    if delimiter == "\t" and not _reads_with_quotes(body):
        reader = csv.reader(body, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    place = f"{path}, line {start + 2}"
    try:
        for row in reader:
            if any(cell.strip() for cell in row[len(header) :]):
                raise StreamError(
                    f"{place} has more fields than the header. Put quotes around a text with {delimiter!r}."
                )
            row += [""] * (len(header) - len(row))
            # Files that were joined repeat their header.
            if columns.find([row[text_at], row[label_at]]) != (0, 1):
                yield place, row[text_at], row[label_at]
            place = f"{path}, line {start + 2 + reader.line_num}"
    except csv.Error as error:
        raise StreamError(f'{place} has a stray quote ({error}). Inside a quoted text, write " as "".') from error


def _reads_with_quotes(lines: list[str]) -> bool:
    """Spreadsheets quote tab-separated fields, and most programs do not."""
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def _find_header(lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The first line and delimiter that give the most of the wanted columns."""
    candidates = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(lines)
        for delimiter in ",;\t|"
    ]
    return min(candidates, key=lambda found: (columns.find(found[2]).count(None), len(found[2]) < 2))
