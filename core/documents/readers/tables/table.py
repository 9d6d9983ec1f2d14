"""Writes one grid of cells as a table: its titles, header, sections, rows and notes."""

from collections.abc import Sequence
from itertools import takewhile

from core.documents.document import Outline
from core.documents.readers.tables.body import (
    LONGEST_STATEMENT,
    is_note,
    with_groups,
    with_sections,
)
from core.documents.readers.tables.cells import (
    SAMPLE,
    Row,
    cell_at,
    figure_columns,
    figures,
    filled,
    is_bold,
    is_dated,
    is_lone,
    is_period,
    is_scale,
    is_word,
    periods,
)
from core.documents.readers.tables.columns import filled_columns, rejoined, without_margin
from core.documents.readers.tables.header import (
    details_height,
    extended,
    header_height,
    is_group_name,
)
from core.documents.readers.tables.names import Header, read_header


def add_table(
    outline: Outline,
    rows: Sequence[Row],
    page: int | None = None,
    has_names: bool | None = None,
    *,
    header_rows: int = 0,
    caption: str = "",
) -> None:
    """One table of a document. `has_names`: whether its first row names the columns, if known.

    `header_rows` is how many rows the format marks as its header. The reader adds the `caption`
    as prose itself, where it stands.
    """
    marked = sum(map(any, rows[:header_rows])) if header_rows < len(rows) else 0
    has_names = True if header_rows else has_names
    rows = list(filter(any, rows))
    titles = _titles(rows, has_names)
    for title in titles:
        for line in title.split("\n"):
            outline.prose(line, page)
    caption = caption or next((t for t in titles if not is_scale(t) and len(t) <= 200), "")
    rows = rejoined(without_margin(rows[len(titles) :]))
    if has_names is None and (details := details_height(rows)):
        for row in rows[:details]:
            outline.prose(as_line(row), page)
        rows = without_margin(rows[details:])
    if not rows:
        return
    if has_names:
        height = extended(rows, max(marked - len(titles), 1))
    else:
        height = header_height(rows) if has_names is None else 0
    notes = list(takewhile(is_note, reversed(rows[height + 1 :])))[::-1]
    rest = list(rows[height : len(rows) - len(notes)])
    # Where it is unclear which column a cell is in, names further down are no safer.
    for header, body in [((), rest)] if has_names is False else _parts(rows[:height], rest):
        _add_part(outline, header, body, page, caption)
    for note in notes:
        outline.prose(as_line(note), page)


def as_line(row: Row) -> str:
    return " | ".join(filled(row)).replace(": | ", ": ")


def _titles(rows: Sequence[Row], has_names: bool | None) -> list[str]:
    """The rows of one cell that stand above the header."""
    titles: list[str] = []
    for index, row in enumerate(rows):
        if len(cells := filled(row)) > 1:
            break
        below = rows[index + 1 : index + SAMPLE]
        is_across = bool(row[0]) and (len(row) == 1 or row[1] is None)
        if not is_across:
            if is_group_name([row, *below]):
                break
            height = header_height(below)
            heads_figures = height and figure_columns(below[height:]) and not figures(row)
            if not heads_figures and not is_scale(cells[0]) and (has_names or row[0] or not height):
                break
        elif not has_names and _opens_sections(below):
            break
        titles.append(cells[0])
    return titles


def _opens_sections(below: Sequence[Row]) -> bool:
    """A line right above figures names a section, unless there is no other."""
    has_others = any(map(is_lone, below[1:-1]))
    return has_others and bool(figures(below[0]) - {0}) and not header_height(below)


def _parts(header: Sequence[Row], rows: Sequence[Row]) -> list[tuple[Sequence[Row], list[Row]]]:
    """Statements go on under a new header, for another year, with no break in the grid."""
    if len(rows) > LONGEST_STATEMENT or not (columns := figure_columns(rows)):
        # Printed reports repeat the column names on each page.
        return [(header, [row for row in rows if row not in header])]
    parts: list[tuple[Sequence[Row], list[Row]]] = [(header, [])]
    index = 0
    while index < len(rows):
        (header, body), ahead = parts[-1], rows[index : index + SAMPLE]
        if header and list(ahead[: len(header)]) == list(header):
            index += len(header)
        elif body and (height := _new_header(ahead, body[-1], columns)):
            # A new period alone takes the place of the old one, above the same names.
            is_period_only = height == 1 and len(filled(ahead[0][1:])) == 1 < len(columns)
            if not is_period_only:
                parts.append((ahead[:height], []))
            elif len(header) > 1 and len(filled(header[0][1:])) == 1:
                parts.append(([ahead[0], *header[1:]], []))
            else:
                body.append([" ".join(filled(ahead[0])), None])
            index += height
        else:
            body.append(rows[index])
            index += 1
    return parts


def _new_header(rows: Sequence[Row], above: Row, columns: set[int]) -> int:
    row = rows[0]
    if figures(row) - periods(row) or periods(row) & periods(above):
        return 0
    names = [cell for at in columns if is_word(cell := cell_at(row, at)) or is_period(cell)]
    is_full = len(set(names)) > 1 and len(names) * 2 > len(columns)
    are_periods = bool(names) and all(map(is_dated, names))
    if cell_at(row, 0) and not is_scale(cell_at(row, 0)):
        is_new = is_full and (are_periods or is_bold(row))
    else:
        is_new = is_full or are_periods
    height = header_height(rows) if is_new else 0
    return height if any(map(figures, rows[height : height + 3])) else 0


def _add_part(
    outline: Outline, rows: Sequence[Row], body: Sequence[Row], page: int | None, caption: str
) -> None:
    if not (columns := filled_columns([*rows, *body])):
        return
    amounts = figure_columns(body)
    first = min(amounts, default=1)
    header = read_header(rows, columns, first) if rows else Header([], [], [])
    scales = [cell_at(row, 0) for row in takewhile(_states_scale, body[:-1])]
    for scale in header.scales + scales:
        outline.prose(scale, page)
    body = body[len(scales) :]
    if len(columns) <= columns[-1]:
        body = [[row[column] for column in columns if column < len(row)] for row in body]
    if rows:
        # Years and dates can be labels too, in a column of their own.
        counted = (c for c in amounts if not all(_is_when(row, c) for row in body[:SAMPLE]))
        labels = min(map(columns.index, filter(columns.__contains__, counted)), default=2)
        body = with_groups(body, labels)
    sections = with_sections(body, header.names) if len(columns) > 1 else body
    outline.table(sections, header.names, page, header=header.rows, caption=caption)


def _states_scale(row: Row) -> bool:
    return is_lone(row) and is_scale(cell_at(row, 0))


def _is_when(row: Row, column: int) -> bool:
    return not cell_at(row, column) or is_period(cell_at(row, column))
