"""Finds the tables in a sheet, above and beside one another, and the titles between them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise, takewhile

from core.documents.document import Outline
from core.documents.readers.tables.cells import (
    SAMPLE,
    Row,
    cell_at,
    figure_columns,
    figures,
    filled,
    filled_columns,
    is_bold,
    is_figure,
    is_lone,
    is_period,
    is_scale,
    is_word,
    without_margin,
)
from core.documents.readers.tables.header import (
    are_details,
    are_mixed,
    details_height,
    header_height,
    is_group_name,
    names_columns,
)
from core.documents.readers.tables.table import LONGEST_STATEMENT, add_table, as_line

_LONGEST_TITLE = 120
_MOST_PAIRS = 16


def add_sheet(outline: Outline, rows: Sequence[Row]) -> None:
    """A sheet may hold titles, notes and several tables. Its cells must have been stripped."""
    if outline.as_grid:
        for number, row in enumerate(rows, 1):
            outline.table([row], (), number)
        return
    rows = _stacked(without_margin(rows))
    index, level = 0, 2
    while index < len(rows):
        first = _first_table_row(rows, index)
        titles = list(filter(any, rows[index:first]))
        if titles and first < len(rows) and _is_heading(filled(titles[0])):
            outline.heading(as_line(titles.pop(0)), level)
            # The sheet's first title stays above all of its tables.
            level = 3
        elif index:
            outline.close(3)
        for title in titles:
            outline.prose(as_line(title))
        index = _table_end(rows, first)
        add_table(outline, rows[first:index])


def _is_heading(cells: list[str]) -> bool:
    return len(cells) == 1 and len(cells[0]) <= _LONGEST_TITLE and not is_scale(cells[0])


class _Break(list[str | None]):
    """A blank row that no table goes on across."""


def _stacked(rows: Sequence[Row]) -> Sequence[Row]:
    """The same sheet, with tables that stood side by side put one under the other."""
    stacked: list[Row] = []
    bands = _bands(rows)
    done = 0
    for number, (start, end) in enumerate(bands):
        if start < done:
            continue
        if not (gap := _gap(rows[start:end])):
            if width := _repeated_width(band := rows[start:end]):
                stacked += rows[done:start]
                for at in range(0, max(map(len, band)), width):
                    stacked += [_Break(), *(row[at : at + width] for row in band), _Break()]
                done = end
            continue
        # Titles or a header may stand above a blank row, and a total below one.
        if number and bands[number - 1][0] >= done:
            above = rows[bands[number - 1][0] : start]
            if _is_clear(above, gap) and any(any(row[gap:]) for row in above):
                start = bands[number - 1][0]
        for below, stop in map(bands.__getitem__, range(number + 1, len(bands))):
            if not _is_clear(rows[below:stop], gap) or header_height(rows[below:stop]):
                break
            end = stop
        left = [row[:gap] for row in rows[start:end]]
        right = _stacked(without_margin([row[gap + 1 :] for row in rows[start:end]]))
        stacked += [*rows[done:start], _Break(), *left, _Break(), *right, _Break()]
        done = end
    return [*stacked, *rows[done:]] if done else rows


def _bands(rows: Sequence[Row]) -> list[tuple[int, int]]:
    """Where each run of rows with no blank one starts and ends."""
    bands, start = [], 0
    for is_filled, run in groupby(map(any, rows)):
        end = start + len(list(run))
        bands += [(start, end)] if is_filled else []
        start = end
    return bands


def _is_clear(rows: Sequence[Row], column: int) -> bool:
    return not any(cell_at(row, column) for row in rows)


def _gap(rows: Sequence[Row]) -> int:
    """An empty column that has a table on each side, or 0. Most only space out one table."""
    columns = filled_columns(rows) if len(rows) > 1 else []
    gaps = [left + 1 for left, right in pairwise(columns) if right > left + 1]
    for gap, stop in pairwise([*gaps, max(map(len, rows))] if gaps else []):
        left = [row[:gap] for row in rows]
        right = without_margin([row[gap:stop] for row in rows])
        if _is_table(left) and _is_table(right) and _are_apart(left, right):
            return gap
    return 0


def _repeated_width(rows: Sequence[Row]) -> int:
    """The width of tables that stand side by side with no gap, under the same names, or 0."""
    for at, row in enumerate(rows[:3] if len(rows) <= LONGEST_STATEMENT else ()):
        if row[0] and row[0] in row[2:] and all(cell and is_word(cell) for cell in row):
            width = row.index(row[0], 2)
            is_repeated = list(row) == list(row[:width]) * (len(row) // width)
            starts = range(0, len(row), width)
            sides = ([other[start : start + width] for other in rows[at:]] for start in starts)
            return width if is_repeated and all(map(_is_table, sides)) else 0
    return 0


def _is_table(rows: Sequence[Row]) -> bool:
    """Whether it has names of its own above it, and labels of its own down its first column."""
    wide = without_margin(list(islice((row for row in rows if len(filled(row)) > 1), SAMPLE)))
    labels = [cell_at(row, 0) for row in wide[1:]]
    has_labels = sum(is_word(label) or is_period(label) for label in labels) * 2 > len(labels)
    is_pairs = has_labels and bool(wide[0][0]) and len(filled(wide[0])) == 2
    return is_pairs or (has_labels and names_columns(wide))


def _are_apart(left: Sequence[Row], right: Sequence[Row]) -> bool:
    held = [[at for at, row in enumerate(side) if len(filled(row)) > 1] for side in (left, right)]
    tops = [filled(side[at[0]]) for side, at in zip((left, right), held, strict=True)]
    if tops[0] == tops[1] or held[0][0] != held[1][0]:
        return True
    # A table has no holes, and columns that are only filled now and then do.
    if any(at[-1] - at[0] >= len(at) + 1 for at in held) or len(left) > LONGEST_STATEMENT:
        return False
    has_figures = bool(figure_columns(without_margin(left)) and figure_columns(right))
    labels = [cell_at(right[at], 0) for at in held[1]]
    return held[0][-1] != held[1][-1] or (has_figures and len(set(labels)) == len(labels))


def _ahead(rows: Sequence[Row], index: int) -> Iterator[int]:
    """The rows from `index` on that are not blank, as far as the next break."""
    for at in range(index, len(rows)):
        if any(rows[at]):
            yield at
        elif isinstance(rows[at], _Break):
            return


def _window(rows: Sequence[Row], index: int) -> Sequence[Row]:
    return without_margin([rows[at] for at in islice(_ahead(rows, index), SAMPLE)])


def _next_filled(rows: Sequence[Row], index: int) -> int:
    return next((at for at in range(index, len(rows)) if any(rows[at])), len(rows))


def _next_block(rows: Sequence[Row], index: int) -> list[Row]:
    """The first few of the next rows that have no blank one between them."""
    index = _next_filled(rows, index)
    return list(takewhile(any, rows[index : index + SAMPLE]))


def _first_table_row(rows: Sequence[Row], index: int) -> int:
    """The first row that is not a title or a note: those are narrower than the table below."""
    while (index := _next_filled(rows, index)) < len(rows):
        row, cells = rows[index], filled(rows[index])
        if len(cells) == 1:
            under = [] if row[0] else takewhile(any, rows[index + 1 : index + 4])
            is_attached = any(len(filled(other)) > 1 for other in under)
            if is_attached and is_group_name(_window(rows, index)):
                return index
        else:
            block = _next_block(rows, index)
            if _are_details_above(rows, index, block):
                index += len(block)
                continue
            below = _next_block(rows, index + 1)
            width = max((len(filled(other)) for other in below), default=0)
            is_note = len(cells) == 2 and cells[0].endswith(":") and width != 2
            is_group = not row[0] or header_height(_window(rows, index)) > 1
            if not is_note and below and (len(cells) >= width * 0.6 or is_group):
                return index + details_height(without_margin(block))
        index += 1
    return index


def _are_details_above(rows: Sequence[Row], index: int, block: list[Row]) -> bool:
    """A few pairs, with no column of figures, over a table that has one."""
    after = index + len(block)
    if after == len(rows) or are_details(block):
        return after < len(rows)
    are_pairs = len(block) < _MOST_PAIRS and all(len(filled(row)) in (2, 4) for row in block)
    if (
        not are_pairs
        or is_bold(block[0])
        or any(len(filled(rows[at])) > 1 for at in range(max(index - SAMPLE, 0), index))
    ):
        return False
    below = _window(rows, after)
    has_table = not any(map(is_lone, below[:1])) and header_height(below) and figure_columns(below)
    are_words = len(block) < 5 and not any(map(figures, block[1:]))
    return (
        bool(has_table)
        and (are_words or are_mixed([filled(row)[1] for row in block[1:]]))
        and header_height(_window(rows, index)) < 2
    )


def _table_end(rows: Sequence[Row], first: int) -> int:
    """Blank rows are common inside a table, so one ends it only if new column names follow."""
    height = header_height(_window(rows, first))
    body = list(islice(_ahead(rows, first), height, SAMPLE))
    if not body:
        return min(first + max(height, 1), len(rows))
    sample = _next_block(rows, next((at for at in body if len(filled(rows[at])) > 1), body[0]))
    width = max(len(filled(row)) for row in sample)
    numeric = {column for row in sample for column in figures(row)}
    index = body[0]
    while index < len(rows):
        if any(rows[index]):
            index += 1
            continue
        gap = index
        index = after = _next_filled(rows, index)
        while index < len(rows) and _is_title(rows[index], width):
            index = _next_filled(rows, index + 1)
        if index == len(rows) or any(isinstance(row, _Break) for row in rows[gap:index]):
            return gap
        if _opens_table(rows, index, sample, numeric, has_title=index > after):
            return gap
    return len(rows)


def _is_title(row: Row, width: int) -> bool:
    count = len(filled(row))
    return count < 2 or (count * 4 <= width and not figures(row))


def _opens_table(
    rows: Sequence[Row], index: int, above: list[Row], numeric: set[int], has_title: bool
) -> bool:
    """Most rows after a gap are only more data, so the quick signs are looked at first."""
    row, below = rows[index], [rows[at] for at in islice(_ahead(rows, index), 1, 4)]
    is_set_off = is_bold(row) and not is_bold(above[-1])
    if numeric:
        cells = [cell_at(row, column) for column in numeric]
        has_amounts = any(is_figure(cell) and not is_period(cell) for cell in cells)
        has_names = any(is_word(cell) or is_period(cell) for cell in cells)
        is_elsewhere = not any(cells) and (len(row) <= min(numeric) or not row[0])
        is_new = has_title or is_set_off if has_amounts else has_names or is_elsewhere
        is_new = is_new and (has_title or any(map(figures, below)))
    else:
        is_wider = len(filled(row)) > max(map(len, above))
        is_new = is_set_off or is_wider or any(map(figures, below[:2]))
    return is_new and bool(header_height(_window(rows, index)))
