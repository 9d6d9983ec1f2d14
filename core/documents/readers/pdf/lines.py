"""The lines of a PDF page: without running headers, and in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from core.documents.readers.pdf.page import Line, Page, Word
from core.documents.readers.pdf.tables import Table, is_prose, with_tables
from core.text.scales import is_scale_line

_MARGIN = 0.12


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
    # A page printed from a browser has its number right below its text, at any height.
    lines += [line for line in ordered[:1] if not lines and line.text.isdecimal()]
    lines += [line for line in ordered[-2:] if line.bottom > page.top - depth]
    # A table's column names also repeat at the top of each page, and its rows need them.
    names = {
        id(line)
        for line, below in zip(page.lines, page.lines[1:], strict=False)
        if len(below.cells) > 1 and _is_next_row(line, below) and _may_name_columns(line)
    }
    return [
        line
        for line in lines
        if line.size <= body_size * 1.1 and id(line) not in names and not is_scale_line(line.text)
    ]


def _forms(line: Line, page: Page) -> set[tuple[str, int]]:
    """The line as it is, and with each number that may be counting pages made relative."""
    text = line.text
    texts = {text} | {
        f"{text[: number.start()]}<{int(number[0]) - page.number}>{text[number.end() :]}"
        for number in re.finditer(r"(?<!\d)\d{1,5}(?!\d)", text)
    }
    if text.isdecimal():
        return {(form, round(line.bottom / 6) if form == text else 0) for form in texts}
    return {(form, round(line.bottom / 6)) for form in texts}


def _may_name_columns(line: Line) -> bool:
    """A running title with the page's number beside it does not."""
    is_numbered = any(cell.text.isdecimal() and len(cell.text) < 4 for cell in line.cells)
    return len(line.cells) > (2 if is_numbered else 1)


def _is_next_row(line: Line, below: Line) -> bool:
    return 0 < line.bottom - below.bottom < line.size * 3


def in_reading_order(page: Page) -> Iterator[Line | Table]:
    """The file's own order, except where it draws columns of prose a row at a time."""
    items = with_tables(page)
    for _, group in groupby(items, key=lambda item: isinstance(item, Line) and len(item.cells) > 1):
        run = list(group)
        lines = [item for item in run if isinstance(item, Line) and len(item.cells) > 1]
        if len(lines) < 2 or not is_prose([[cell.text for cell in line.cells] for line in lines]):
            yield from run
            continue
        anchors = max(lines, key=lambda line: len(line.cells)).cells
        for column in range(len(anchors)):
            for line in lines:
                if cells := [cell for cell in line.cells if _column_of(cell, anchors) == column]:
                    yield replace(line, words=cells)


def _column_of(cell: Word, anchors: list[Word]) -> int:
    overlaps = [min(cell.right, other.right) - max(cell.left, other.left) for other in anchors]
    return overlaps.index(max(overlaps))
