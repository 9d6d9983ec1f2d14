"""A passage as it is drawn: stretches of prose, and grids. The panel and the exports share this."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from core.engine.citations.table_context import caption_beyond, notes_for
from core.types import Passage, Table, TableRow

_FIGURE = re.compile(r"[\W\d⁰¹²³⁴-⁹]{1,24}(?:\^\S{1,5})?")


class GridCell(NamedTuple):
    """`start` is its place in the passage's text, which has no header and may lack a section.

    A header `is_figure` if the cells below it are, and is then set to the same side.
    """

    text: str
    start: int | None = None
    across: int = 1
    is_figure: bool = False


class GridRow(NamedTuple):
    cells: list[GridCell]
    is_section: bool = False


@dataclass(frozen=True)
class Grid:
    """The caption and notes are those that the passage's prose lacks."""

    header: list[list[GridCell]]
    rows: list[GridRow]
    caption: str
    notes: list[str]
    extent: str
    rtl: bool


def drawn(passage: Passage, most_columns: int | None = None) -> Iterator[tuple[int, int] | Grid]:
    """A table wider than `most_columns` comes in several grids, each with the rows' labels."""
    for start, end, table, row in passage.stretches():
        if table is None:
            yield start, end
        elif row is table.rows[0]:
            data = (row for row in table.rows if not row.is_section)
            filled = sorted({at for row in data for at, cell in enumerate(row.cells) if cell})
            label, *rest = filled or [0]
            step = most_columns - 1 if most_columns else len(rest) + 1
            for first in range(0, len(rest) or 1, step):
                columns = [label, *rest[first : first + step]]
                is_last = first + step >= len(rest)
                yield _grid(table, columns, passage.text, is_first=not first, is_last=is_last)


def _grid(table: Table, columns: list[int], text: str, *, is_first: bool, is_last: bool) -> Grid:
    rows = list(_rows(table, columns))
    data = (zip(columns, row.cells, strict=True) for row in rows if not row.is_section)
    worded = {at for row in data for at, cell in row if cell.text and not cell.is_figure}
    header = [_header_row(row, columns, worded) for row in table.header]
    words = " ".join([*table.columns, *table.rows[0].cells])
    directions = (unicodedata.bidirectional(letter) for letter in words)
    return Grid(
        header=[row for row in header if any(cell.text for cell in row)],
        rows=rows,
        caption=caption_beyond(table, text) if is_first else "",
        notes=[note for note in notes_for(table) if is_last and note not in text],
        extent=_extent(table) if is_last else "",
        rtl=next((each for each in directions if each in ("L", "R", "AL")), "L") != "L",
    )


def _header_row(row: Sequence[str | None], columns: list[int], worded: set[int]) -> list[GridCell]:
    def owner(column: int) -> int:
        while 0 < column < len(row) and row[column] is None:
            column -= 1
        return column

    return [
        GridCell((row[at] or "") if at < len(row) else "", None, len(list(run)), at not in worded)
        for at, run in groupby(columns, owner)
    ]


def _rows(table: Table, columns: list[int]) -> Iterator[GridRow]:
    section = ""
    for row in table.rows:
        if row.is_section:
            yield GridRow([GridCell(row.cells[0], row.start, len(columns))], is_section=True)
        else:
            if row.section and row.section != section:
                yield GridRow(
                    [GridCell(row.section.replace(" > ", " › "), across=len(columns))],
                    is_section=True,
                )
            yield _data_row(table, row, columns)
        section = row.section


def _data_row(table: Table, row: TableRow, columns: list[int]) -> GridRow:
    filled = {
        at: GridCell(row.cells[at], start, is_figure=bool(_FIGURE.fullmatch(row.cells[at])))
        for at, start, _ in table.spans(row)
    }
    return GridRow([filled.get(at, GridCell("")) for at in columns])


def _extent(table: Table) -> str:
    first, last = table.rows[0].number + 1, table.rows[-1].number + 1
    if last - first + 1 >= table.total_rows:
        return ""
    shown = f"Row {first:,}" if first == last else f"Rows {first:,}–{last:,}"
    return f"{shown} of {table.total_rows:,}"
