"""Tell tables of data from tables that lay out a page, and put a data table's cells on a grid."""

from selectolax.lexbor import LexborNode

from stream.extract.blocks import Layout

_LAYOUT_TAGS = frozenset({"table", "pre", "h1", "h2", "h3", "form", "article", "section", "blockquote"})
_LONGEST_CELL = 1500
_MOST_BLOCKS_IN_CELL = 12
# Spans add empty cells. Honouring them only this far keeps the output proportional to the page.
_SPANNED_COLUMNS = 24

Row = list[range]  # for each column, the blocks in its cell


def _span(value: str | None) -> int:
    return max(int(value), 1) if value and len(value) < 6 and value.isdecimal() else 1


def _row(row: LexborNode, cells: dict[int, range], covered: dict[int, int], number: int) -> Row:
    """covered maps a column to the first row that a cell above no longer reaches."""
    columns: Row = []
    for cell in row.iter():
        if cell.tag not in ("td", "th"):
            continue
        while covered.get(len(columns), 0) > number:
            columns.append(range(0))
        column = len(columns)
        columns.append(cells.get(cell.mem_id, range(0)))
        if column < _SPANNED_COLUMNS and (attributes := cell.attributes):
            width = min(_span(attributes.get("colspan")), _SPANNED_COLUMNS - column)
            columns += [range(0)] * (width - 1)
            if (height := _span(attributes.get("rowspan"))) > 1:
                covered.update(dict.fromkeys(range(column, column + width), number + height))
    while columns and not columns[-1]:
        columns.pop()
    return columns


def grid(layout: Layout, table: int) -> list[Row] | None:
    """The rows of the table in that box, or None if it is there for layout."""
    boxes, blocks = layout.boxes, layout.blocks
    end = boxes[table][4]
    rows: list[LexborNode] = []
    cells: dict[int, range] = {}
    has_header = False
    longest = most = 0
    for index in range(table + 1, len(boxes)):
        tag, _, _, first, last, node = boxes[index]
        if first >= end:
            break
        if tag == "tr":
            rows.append(node)
        elif tag in ("td", "th"):
            cells[node.mem_id] = range(first, last)
            has_header = has_header or tag == "th"
        elif tag in _LAYOUT_TAGS:
            return None
    for cell in cells.values():
        most = max(most, len(cell))
        longest = max(longest, sum(len(blocks[block][0]) for block in cell))
    if len(rows) < 2 or (not has_header and (longest > _LONGEST_CELL or most > _MOST_BLOCKS_IN_CELL)):
        return None
    covered: dict[int, int] = {}
    result = [_row(row, cells, covered, number) for number, row in enumerate(rows)]
    return result if any(sum(map(bool, row)) > 1 for row in result) else None
