"""Finds the titles and column names in a grid of cells, and writes its rows under them."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from core.documents.document import Outline

# None stands for a cell that is merged into the one on its left.
Row = Sequence[str | None]

_FIGURE = re.compile(r"[-+−(]?[$€£¥]? ?\d[\d.,'’ \xa0\u202f/:T-]*(?:[eE][-+]?\d+)? ?[%€$£)]?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}|\d\d?[./]\d\d?[./]\d{2,4}")
_NO_VALUE = re.compile(r"(?i)#?n[/.]?a\.?|none|null|nan|tb[acd]|unknown|pending|#.*[!?]|\W+")
_LOOK_AHEAD = 30
_MOST_NAME_ROWS = 3
_LONGEST_NAME = 200
_LONGEST_UNIT = 12


def add_table(
    outline: Outline, rows: Sequence[Row], page: int | None = None, has_names: bool | None = None
) -> None:
    """One table of a document. `has_names`: whether its first row names the columns, if known."""
    rows = [row for row in rows if any(row)]
    while rows and len(_filled(rows[0])) == 1 and (len(rows[0]) == 1 or rows[0][1] is None):
        for line in _filled(rows.pop(0))[0].split("\n"):
            outline.prose(line, page)
    if rows:
        if has_names is None:
            has_names = _names_columns(rows, 0)
        names, start = _names(rows, 0) if has_names else ([], 0)
        _add_rows(outline, rows[start:], names, page)


def add_sheet(outline: Outline, rows: Sequence[Row]) -> None:
    """A sheet may hold titles, notes and several tables. Its cells must have been stripped."""
    index, level = 0, 2
    while index < len(rows):
        first = _first_table_row(rows, index)
        titles = [filled for row in rows[index:first] if (filled := _filled(row))]
        if titles and first < len(rows) and len(titles[0]) == 1 and len(titles[0][0]) <= 120:
            outline.heading(titles.pop(0)[0], level)
            # The sheet's first title stays above all of its tables.
            level = 3
        elif index:
            outline.close(3)
        for cells in titles:
            outline.prose(" | ".join(cells).replace(": | ", ": "))
        if first == len(rows):
            return
        names, start = _names(rows, first) if _names_columns(rows, first) else ([], first)
        index = _table_end(rows, start)
        # Printed reports repeat the column names on each page.
        body = [row for row in rows[start:index] if not names or row != rows[first]]
        _add_rows(outline, body, names, None)


def _add_rows(outline: Outline, rows: Sequence[Row], names: list[str], page: int | None) -> None:
    """A cell that spans the whole table is a remark, and belongs to no column."""
    for is_remark, run in groupby(rows, key=lambda row: 0 < row.count(None) == len(row) - 1):
        outline.table(list(run), [] if is_remark else names, page)
    if not rows:
        outline.table([], names, page)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _figures(row: Row) -> set[int]:
    return {index for index, cell in enumerate(row) if cell and _FIGURE.fullmatch(cell)}


def _periods(row: Row) -> set[int]:
    return {index for index, cell in enumerate(row) if cell and _PERIOD.fullmatch(cell)}


def _next_filled(rows: Sequence[Row], index: int) -> int:
    return next((i for i in range(index, len(rows)) if any(rows[i])), len(rows))


def _first_table_row(rows: Sequence[Row], index: int) -> int:
    """The first row that is not a title or a note: those are narrower than the table below."""
    while (index := _next_filled(rows, index)) < len(rows):
        row, cells = rows[index], _filled(rows[index])
        if len(cells) > 1:
            below = _next_block(rows, index + 1)
            width = max((len(_filled(other)) for other in below), default=0)
            is_note = len(cells) == 2 and cells[0].endswith(":") and width != 2
            is_group = None in row or not row[0]
            if not is_note and below and (len(cells) >= width * 0.6 or is_group):
                return _past_summary(rows, index, width)
        index += 1
    return index


def _past_summary(rows: Sequence[Row], index: int, width: int) -> int:
    """A bank statement opens with pairs such as "Account, 12345", right above its table."""
    pairs = list(takewhile(lambda row: len(_filled(row)) == 2, rows[index : index + _LOOK_AHEAD]))
    after = index + len(pairs)
    is_summary = width > 2 and (len(pairs) > 1 or any(map(_figures, pairs))) and after < len(rows)
    if is_summary and len(_filled(rows[after])) == width and not _figures(rows[after]):
        return after if any(map(_figures, rows[after + 1 : after + 3])) else index
    return index


def _names_columns(rows: Sequence[Row], index: int) -> bool:
    row, cells = rows[index], _filled(rows[index])
    following = _next_filled(rows, index + 1)
    if following == len(rows) or max(map(len, cells)) > _LONGEST_NAME:
        return False
    if len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":"):
        return False
    figures = _figures(row)
    if figures <= _periods(row) - _periods(rows[following]):
        return True
    # Sizes, weeks or the like: a run of whole numbers that counts up.
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    is_enough = len(numbers) > (1 if figures <= _periods(row) else 2)
    is_run = is_enough and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return is_run and len(numbers) == len(figures) and 0 not in figures


def _names(rows: Sequence[Row], first: int) -> tuple[list[str], int]:
    """Each column's name, with the names of the groups above it, and where the data starts."""
    last = first
    while last + 1 < min(len(rows), first + _MOST_NAME_ROWS) and _is_subdivided(rows, last):
        last += 1
    parts: list[dict[str, None]] = [{} for _ in range(max(map(len, rows[first : last + 1])))]
    for index in range(first, last + 1):
        row, name = rows[index], ""
        # Without merged cells, a group's name stands over its first column only.
        runs_on = index < last and None not in row
        for column in range(len(parts) if runs_on else len(row)):
            cell = row[column] if column < len(row) else ""
            name = name if cell is None or (runs_on and not cell and column > 1) else cell
            if name and name != "-":
                parts[column][name] = None
    return [" ".join(part).rstrip(":") for part in parts], last + 1


def _is_subdivided(rows: Sequence[Row], index: int) -> bool:
    row, below = rows[index], rows[index + 1]
    if not any(below) or not _names_columns(rows, index + 1):
        return False
    # A row of data has a label of its own in the first column.
    is_unlabelled = not below[0] or below[0] == row[0]
    named = [column for column, cell in enumerate(row) if cell]
    # A group's name is merged over its columns, or has a gap between it and the next name.
    under = [
        cell
        for column, (above, cell) in enumerate(zip(row, below, strict=False))
        if above is None or (not above and named[0] < column < named[-1])
    ]
    data = rows[index + 2 : index + 5]
    numeric = {column for other in data for column in _figures(other)} - {0}
    are_units = not below[0] and all(
        column in numeric and len(cell) <= _LONGEST_UNIT
        for column, cell in enumerate(below)
        if cell
    )
    return are_units or (any(under) and (None in row or is_unlabelled or bool(numeric)))


def _next_block(rows: Sequence[Row], index: int) -> list[Row]:
    """The first few of the next rows that have no blank one between them."""
    index = _next_filled(rows, index)
    return list(takewhile(any, rows[index : index + _LOOK_AHEAD]))


def _table_end(rows: Sequence[Row], start: int) -> int:
    """Blank rows are common inside a table, so one ends it only if new column names follow."""
    sample = _next_block(rows, start)
    width = max((len(_filled(row)) for row in sample), default=0)
    index = _next_filled(rows, start)
    while index < len(rows):
        if any(rows[index]):
            index += 1
            continue
        gap = index
        index = after = _next_filled(rows, index)
        while index < len(rows) and _is_title(rows[index], width):
            index += 1
        if index == len(rows) or _opens_table(rows, index, sample, has_title=index > after):
            return gap
    return len(rows)


def _is_title(row: Row, width: int) -> bool:
    count = len(_filled(row))
    return count < 2 or (count * 4 <= width and not _figures(row))


def _opens_table(rows: Sequence[Row], index: int, above: list[Row], has_title: bool) -> bool:
    row = rows[index]
    if not _names_columns(rows, index):
        return False
    heads_figures = any(map(_figures, rows[index + 1 : index + 3]))
    numeric = {column for other in above for column in _figures(other)}
    if numeric:
        has_words_there = any(
            cell and column in numeric and not _NO_VALUE.fullmatch(cell)
            for column, cell in enumerate(row)
        )
        is_narrower = len(row) <= min(numeric)
        return (has_words_there or is_narrower) and (heads_figures or has_title)
    return heads_figures or len(_filled(row)) > max(map(len, above), default=0)
