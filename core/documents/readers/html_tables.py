"""A `<table>` as a grid of cells, and whether it is a table at all or only lays out a page."""

import re
from collections.abc import Callable
from itertools import takewhile

from lxml.html import HtmlElement

from core.documents.document import one_line
from core.documents.readers.html_looks import is_bold
from core.documents.readers.tables import Bold, Row

_WIDEST_SPAN = 100
_TALLEST_SPAN = 1000
# More than this, in several paragraphs, is a page's column and not a cell.
_LONGEST_CELL = 1500
_MARKER = re.compile(r"[^\w\s$€£¥%]{1,3}|[o¹²³⁴⁵⁶⁷⁸⁹⁰⁽⁾]+|\(\w{1,4}\)|\^\S+|[\d.]{1,8}\.|\w[.)]")


def rows_of(table: HtmlElement) -> list[HtmlElement]:
    """In the order shown. A form or the like may stand between a table and its rows."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: row.getparent().tag == "tfoot")


def cells_of(row: HtmlElement) -> list[HtmlElement]:
    return list(row.iterchildren("td", "th"))


def header_rows(rows: list[HtmlElement]) -> int:
    """How many rows are marked as the header. Markdown must have one, and it may be empty."""
    marked = list(takewhile(_is_marked, rows))
    return len(marked) if any(row.text_content().strip() for row in marked) else 0


def is_layout(table: HtmlElement, rows: list[HtmlElement]) -> bool:
    if table.get("role") == "presentation" or max(map(len, map(cells_of, rows)), default=0) < 2:
        return True
    if header_rows(rows):
        return False
    if table.xpath(".//h1 or .//h2 or .//h3 or .//table//table"):
        return True
    if table.find(".//table") is not None:
        names = [cell for cell in cells_of(rows[0]) if cell.text_content().strip()]
        if len(names) < 2 or rows[0].find(".//table") is not None:
            return True
    return any(
        len(cell.text_content()) > _LONGEST_CELL and len(list(cell.iter("p", "br", "tr"))) > 2
        for row in rows
        for cell in cells_of(row)
    )


def grid_of(rows: list[HtmlElement], text_of: Callable[[HtmlElement], str]) -> list[Row]:
    """A cell merged downwards stands in each row that it covers."""
    grid: list[dict[int, str | None]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column, is_row_bold = 0, is_bold(row)
        for cell in cells_of(row):
            while column in grid[index]:
                column += 1
            text = one_line(text_of(cell)) if cell.text or len(cell) else ""
            width = _span(cell, "colspan", _WIDEST_SPAN)
            rest = dict.fromkeys(range(column + 1, column + width), None if text else "")
            own = {column: Bold(text) if text and (is_row_bold or is_bold(cell)) else text}
            for line in grid[index : index + _span(cell, "rowspan", _TALLEST_SPAN)]:
                line.update({**own, **rest})
    return [[line.get(column, "") for column in range(max(line, default=-1) + 1)] for line in grid]


def list_items(grid: list[Row]) -> list[str]:
    """Filings set each bullet and footnote as a row: its mark, then its text."""
    rows = [cells for row in grid if (cells := [cell for cell in row if cell])]
    is_list = all(len(cells) == 2 and _MARKER.fullmatch(cells[0]) for cells in rows)
    return [" ".join(cells) for cells in rows] if is_list else []


def _is_marked(row: HtmlElement) -> bool:
    cells = [cell for cell in cells_of(row) if cell.text_content().strip()]
    return row.getparent().tag == "thead" or all(cell.tag == "th" for cell in cells)


def _span(cell: HtmlElement, name: str, most: int) -> int:
    value = cell.get(name, "").strip()
    return max(1, min(int(value), most)) if value.isdecimal() and len(value) < 9 else 1
