"""Excel workbooks. What passes a limit of Excel's goes on in another column or sheet."""

import logging
import math
from collections.abc import Iterator
from datetime import date, datetime
from itertools import accumulate
from tempfile import TemporaryDirectory
from typing import IO, Any

from crawlstream.errors import CrawlstreamError
from crawlstream.export.drivers import driver
from crawlstream.export.rows import Rows, tuples

log = logging.getLogger(__name__)

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
"""In UTF-16 units, of which an emoji takes two."""
_EXACT_BELOW = 10**15


def write_xlsx(rows: Rows, file: IO[bytes], rows_per_sheet: int = MAX_ROWS - 1) -> int:
    xlsxwriter = driver("xlsxwriter", "Excel")
    widths = _widths(rows)
    header = [
        f"{name} ({part + 1})" if part else name
        for name, width in zip(rows.schema.names, widths, strict=True)
        for part in range(width)
    ]
    if len(header) > MAX_COLUMNS:
        raise CrawlstreamError(f"The rows need {len(header):,} columns, too many for Excel. Choose with --columns.")
    starts, count = [0, *accumulate(widths)], 0
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True, "remove_timezone": True}
        book = xlsxwriter.Workbook(file, options)
        sheet = _Sheet(book, rows.dataset, header)
        for batch in rows.batches():
            for row in tuples(batch, flat=True):
                if count and not count % rows_per_sheet:
                    sheet = _Sheet(book, f"{rows.dataset} {count // rows_per_sheet + 1}", header)
                for column, value in zip(starts, row, strict=False):
                    if value is not None:
                        sheet.write(count % rows_per_sheet + 1, column, value)
                count += 1
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    if continued := [name for name, width in zip(rows.schema.names, widths, strict=True) if width > 1]:
        log.warning("Values too long for a cell go on in the columns to their right: %s.", ", ".join(continued))
    if count > rows_per_sheet:
        log.warning("The rows are too many for one sheet, and fill %d.", math.ceil(count / rows_per_sheet))
    return count


class _Sheet:
    def __init__(self, book: Any, name: str, header: list[str]) -> None:
        self._sheet = book.add_worksheet(name)
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, max(0, len(header) - 1), 20)
        for column, title in enumerate(header):
            self.write(0, column, title)

    def write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
            self._sheet.write_number(row, column, value)
        elif isinstance(value, date) and value.year > 1900:
            self._sheet.write_datetime(row, column, value, self._moment if isinstance(value, datetime) else self._day)
        else:
            for offset, part in enumerate(_parts(str(value))):
                if part.startswith("<r>") and part.endswith("</r>"):
                    # XlsxWriter would take this for its own markup, and copy it into the sheet unescaped.
                    self._sheet.write_rich_string(row, column + offset, part[0], part[1], part[2:])
                else:
                    self._sheet.write_string(row, column + offset, part)


def _widths(rows: Rows) -> list[int]:
    """The cells that each column's longest value needs. The header is written first, so this takes its own pass."""
    widths = [1] * len(rows.schema)
    for batch in rows.batches():
        for index, array in enumerate(batch.columns):
            if array.nbytes > MAX_CELL // 8:
                for (value,) in tuples(batch.select([index]), flat=True):
                    if isinstance(value, str) and len(value) > MAX_CELL // 2:
                        widths[index] = max(widths[index], sum(1 for _ in _parts(value)))
    return widths


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CELL // 2:
        part = text[start : start + MAX_CELL].encode("utf-16-le")[: 2 * MAX_CELL].decode("utf-16-le", "ignore")
        yield part
        start += len(part)
    if start < len(text):
        yield text[start:]
