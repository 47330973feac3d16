"""CSV, JSON Lines and XML."""

import csv
import io
import logging
import re
from datetime import date
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

import msgspec

from crawlstream.export.excel import MAX_CELL, MAX_ROWS
from crawlstream.export.rows import Rows, tuples

log = logging.getLogger(__name__)

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_NAME = re.compile(r"(?!(?i:xml))[A-Za-z_\u4e00-\u9fa5][A-Za-z0-9_.\-\u4e00-\u9fa5]*")


def write_csv(rows: Rows, file: IO[bytes]) -> int:
    # Without the byte order mark, Excel reads the file in the computer's own code page.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(_cell, rows.schema.names))
    count = long_cells = 0
    for batch in rows.batches():
        cells = [list(map(_cell, row)) for row in tuples(batch, flat=True)]
        long_cells += sum(isinstance(cell, str) and len(cell) > MAX_CELL for row in cells for cell in row)
        writer.writerows(cells)
        count += len(cells)
    text.detach()
    if long_cells or count >= MAX_ROWS:
        problem = f"{long_cells:,} cells are too long" if long_cells else "there are too many rows"
        log.warning("The file is whole, but %s for Excel, which would cut it. For Excel, export to .xlsx.", problem)
    return count


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return value.isoformat() if isinstance(value, date) else value


def write_jsonl(rows: Rows, file: IO[bytes]) -> int:
    count, encoder = 0, msgspec.json.Encoder()
    for batch in rows.batches():
        file.write(encoder.encode_lines(batch.to_pylist()))
        count += len(batch)
    return count


def write_xml(rows: Rows, file: IO[bytes]) -> int:
    tags = [
        (f"<{name}>", f"</{name}>") if _XML_NAME.fullmatch(name) else (f"<field name={quoteattr(name)}>", "</field>")
        for name in rows.schema.names
    ]
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<{rows.dataset}>\n'.encode())
    count = replaced = 0
    for batch in rows.batches():
        lines = (
            "".join(f"{tag[0]}{_xml(value)}{tag[1]}" for tag, value in zip(tags, row, strict=True) if value is not None)
            for row in tuples(batch)
        )
        text, bad = _NOT_XML.subn("\ufffd", "".join(f"<row>{line}</row>\n" for line in lines))
        file.write(text.encode())
        count, replaced = count + len(batch), replaced + bad
    file.write(f"</{rows.dataset}>\n".encode())
    if replaced:
        log.warning("XML cannot hold control characters, so %d were written as U+FFFD.", replaced)
    return count


def _xml(value: Any) -> str:
    if isinstance(value, list):
        return "".join(f"<item>{_xml(item)}</item>" for item in value)
    return value.isoformat() if isinstance(value, date) else escape(str(value)).replace("\r", "&#13;")
