"""A table as it was printed, and the scale of its figures.

These are plain dataclasses below `core.types`, which exports them: reader processes build them and
must start without pydantic, and a sheet can have half a million rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

CELL_BREAK = " | "

Unit = Literal["thousands", "lakhs", "millions", "crores", "billions", "trillions"]


@dataclass(frozen=True, slots=True)
class Scale:
    """A statement such as "In millions, except per share data", and where it stands."""

    statement: str
    unit: Unit | None = None
    currency: str = ""
    page: int | None = None
    heading: str = ""

    def __str__(self) -> str:
        place = f"on page {self.page}" if self.page else self.heading and f"under {self.heading}"
        return f"{self.statement} (stated {place})" if place else self.statement


@dataclass(frozen=True, slots=True)
class TableRow:
    """`cells` has one entry a column, perhaps empty. It may stop short, or run past the names.

    `number` counts the rows of the whole table from 0, and `start` is where the row's line begins
    in its passage's text. `section` is the section row that it stands under. A row too long for a
    passage comes in parts of one number; those after the first are `continued`, and repeat its
    label when `repeats_label`.
    """

    cells: tuple[str, ...]
    number: int = 0
    start: int = 0
    section: str = ""
    is_section: bool = False
    continued: bool = False
    repeats_label: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    """A table, with those of its rows that one passage holds.

    `columns` are the names, each joining the `header` rows above it; there are none when the reader
    was unsure. In `header`, None is a cell that the one on its left spans. `number` counts the
    tables of a document from 1, and `total_rows` the rows of the whole table, section rows too.
    """

    columns: tuple[str, ...] = ()
    header: tuple[tuple[str | None, ...], ...] = ()
    caption: str = ""
    notes: tuple[str, ...] = ()
    number: int = 0
    total_rows: int = 0
    rows: tuple[TableRow, ...] = ()

    def line(self, row: TableRow) -> str:
        return row_line(() if row.is_section else self.columns, row.cells)

    def spans(self, row: TableRow) -> Iterator[tuple[int, int, int]]:
        """The column of each filled cell, and where its value starts and ends in the passage."""
        columns, start = () if row.is_section else self.columns, row.start
        for column, cell in enumerate(row.cells):
            if cell:
                start += len(_label(columns, column))
                yield column, start, start + len(cell)
                start += len(cell) + len(CELL_BREAK)

    def end(self, row: TableRow) -> int:
        return row.start + len(self.line(row))


def row_line(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A row as text. It names its columns, so that it makes sense wherever it is quoted."""
    return CELL_BREAK.join([_label(columns, at) + cell for at, cell in enumerate(cells) if cell])


def _label(columns: Sequence[str], column: int) -> str:
    return f"{columns[column]}: " if column < len(columns) and columns[column] else ""
