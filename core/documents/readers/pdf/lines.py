"""The lines of a PDF page: dropping running headers, and telling columns from tables."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from core.documents.readers.pdf.page import Line, Page, Word

_MARGIN = 0.12


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]]


def drop_running_lines(pages: list[Page], body_size: float) -> None:
    """Remove what repeats in the top or bottom margin, page numbers included."""
    margins = [[(line, _forms(line, page)) for line in _margin(page, body_size)] for page in pages]
    seen = Counter(
        form for margin in margins for form in {form for _, forms in margin for form in forms}
    )
    enough = 2 if len(pages) <= 3 else 3
    for page, margin in zip(pages, margins, strict=True):
        running = {
            id(line) for line, forms in margin if max(map(seen.__getitem__, forms)) >= enough
        }
        kept = [line for line in page.lines if id(line) not in running]
        page.lines = kept or [line for line in page.lines if not line.text.isdigit()]


def _margin(page: Page, body_size: float) -> list[Line]:
    depth = (page.top - page.bottom) * _MARGIN
    ordered = sorted(page.lines, key=lambda line: line.bottom)
    lines = [line for line in ordered[:2] if line.bottom < page.bottom + depth]
    lines += [line for line in ordered[-2:] if line.bottom > page.top - depth]
    # A table's column names also repeat at the top of each page, and its rows need them.
    names = {
        id(line)
        for line, below in zip(page.lines, page.lines[1:], strict=False)
        if len(line.cells) > 1 and len(below.cells) > 1 and _is_next_row(line, below)
    }
    return [line for line in lines if line.size <= body_size * 1.1 and id(line) not in names]


def _forms(line: Line, page: Page) -> set[tuple[str, int]]:
    """The line as it is, and with each number that may be counting pages made relative."""
    text = line.text
    texts = {text} | {
        f"{text[: number.start()]}<{int(number[0]) - page.number}>{text[number.end() :]}"
        for number in re.finditer(r"(?<!\d)\d{1,5}(?!\d)", text)
    }
    return {(form, round(line.bottom / 6)) for form in texts}


def _is_next_row(line: Line, below: Line) -> bool:
    return 0 < line.bottom - below.bottom < line.size * 3


def in_reading_order(lines: list[Line]) -> Iterator[Line | Table]:
    """The file's own order, except where it draws columns or a table a row at a time."""
    for is_split, group in groupby(lines, key=lambda line: len(line.cells) > 1):
        run = list(group)
        if not is_split or len(run) < 2:
            yield from run
        elif _is_prose(run):
            anchors = max(run, key=lambda line: len(line.cells)).cells
            for column in range(len(anchors)):
                for line in run:
                    if cells := [c for c in line.cells if _column_of(c, anchors) == column]:
                        yield replace(line, words=cells)
        elif (len(run) > 2 and median(len(line.cells) for line in run) > 2) or run[0].bold:
            yield _table(run)
        else:
            yield Table([], [[cell.text for cell in line.cells] for line in run])


def _is_prose(run: list[Line]) -> bool:
    cells = [cell for line in run for cell in line.cells]
    carried_on = sum(cell.text[0].islower() for cell in cells)
    is_wordy = all(
        median(len(line.cells[side].text.split()) for line in run) >= 4 for side in (0, -1)
    )
    return is_wordy and carried_on * 4 >= len(cells)


def _column_of(cell: Word, anchors: list[Word]) -> int:
    overlaps = [min(cell.right, other.right) - max(cell.left, other.left) for other in anchors]
    return overlaps.index(max(overlaps))


def _table(run: list[Line]) -> Table:
    anchors = max(run, key=lambda line: len(line.cells)).cells
    rows = []
    for line in run:
        row = [""] * len(anchors)
        for cell in line.cells:
            row[_column_of(cell, anchors)] += f" {cell.text}"
        rows.append(row)
    # A row of figures is data: the column names were on an earlier page, or there are none.
    has_names = run[0].bold or not any(
        re.fullmatch(r"[\W\d]*[.,]\d+\W*|\W*\d{1,3}\W*", cell) for cell in rows[0]
    )
    return Table(rows[0], rows[1:]) if has_names else Table([], rows)
