"""Writes one grid of cells as a table: its titles, header, sections, rows and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from core.documents.document import Outline, Section
from core.documents.readers.tables.cells import (
    SAMPLE,
    Bold,
    Row,
    cell_at,
    figure_columns,
    figures,
    filled,
    filled_columns,
    is_bold,
    is_dated,
    is_figure,
    is_lone,
    is_period,
    is_scale,
    is_total,
    is_word,
    periods,
    rejoined,
    without_margin,
)
from core.documents.readers.tables.header import (
    Header,
    details_height,
    extended,
    header_height,
    is_group_name,
    read_header,
)

# A longer table is a list of records, where a row with only a label just lacks its values.
LONGEST_STATEMENT = 1000
_LONGEST_SECTION = 120
_MOST_LEVELS = 4
_NOTE = re.compile(r"(?i)[*†‡¹²³⁴⁵⁶⁷⁸⁹⁽^]|\(?(?:\d|[a-z])\) |(?:sources?|notes?)\b.{0,4}:")
_WORD = re.compile(r"\w{4,}")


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
    notes = list(takewhile(_is_note, reversed(rows[height + 1 :])))[::-1]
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
        body = _with_groups(body, labels)
    sections = _with_sections(body, header.names) if len(columns) > 1 else body
    outline.table(sections, header.names, page, header=header.rows, caption=caption)


def _states_scale(row: Row) -> bool:
    return is_lone(row) and is_scale(cell_at(row, 0))


def _is_when(row: Row, column: int) -> bool:
    return not cell_at(row, column) or is_period(cell_at(row, column))


def _is_note(row: Row) -> bool:
    """Whether a row at a table's foot is text about the table."""
    return is_lone(row) and (_is_across(row) or bool(_NOTE.match(row[0] or "")))


def _is_across(row: Row) -> bool:
    return len(row) > 1 and row[1] is None


def _with_sections(rows: Sequence[Row], names: Sequence[str]) -> Sequence[Row | Section]:
    if len(rows) > LONGEST_STATEMENT:
        lone = {at for at, row in enumerate(rows) if None in row and is_lone(row)}
    else:
        lone = {at for at, row in enumerate(rows) if is_lone(row)}
    if not lone or len(lone) == len(rows):
        return rows
    are_sections = len(rows) <= LONGEST_STATEMENT and _has_sections(rows, names)
    has_subtotals = sum(is_total(cell_at(row, 0)) for row in rows) > 1
    last = max(set(range(len(rows))) - lone)
    marked: list[Row | Section] = []
    section = ""
    for at, row in enumerate(rows):
        label = cell_at(row, 0)
        if at in lone and at < last and (are_sections or _is_marked(row, rows[at + 1])):
            is_remark = len(label) > _LONGEST_SECTION or (
                label[-1] in ".!" and label.count(" ") > 3
            )
            section = "" if is_remark else label
            marked += [Section(label), Section("")] if is_remark else [Section(label)]
        elif at in lone and _is_across(row):
            marked += [Section(label), Section(section := "")]
        elif section and is_total(label):
            # "Total assets" is no part of "Property", but "Total property" and a subtotal are.
            words = set(_WORD.findall(label.lower())) - {"total", "subtotal"}
            is_own = words <= set(_WORD.findall(section.lower())) if words else has_subtotals
            marked += [row, Section("")] if is_own else [Section(""), row]
            section = ""
        else:
            marked.append(row)
    return marked


def _is_marked(row: Row, below: Row) -> bool:
    is_set_off = isinstance(row[0], Bold) and not (isinstance(below[0], Bold) and below[1:2])
    is_indented = not below[0] and is_figure(cell_at(below, len(below) - 1)) and len(below) > 2
    return (
        _is_across(row)
        or cell_at(row, 0).endswith(":")
        or is_set_off
        or (is_bold(row) and is_lone(below))
        or (is_indented and not is_figure(cell_at(below, 1)))
    )


def _has_sections(rows: Sequence[Row], names: Sequence[str]) -> bool:
    """Whether it reads as a statement, and not as records of which some lack their values."""
    if not any(figures(row) - {0} for row in rows):
        return False
    labels = Counter(row[0] for row in rows if row[0] and not is_lone(row))
    has_totals = any(is_total(label) or label.startswith("Net ") for label in labels)
    repeats = sum(count > 1 for count in labels.values()) * 2 > len(labels)
    has_colons = any(is_lone(row) and cell_at(row, 0).endswith(":") for row in rows)
    signs = [
        is_lone(rows[0]),
        bool(names) and not names[0],
        has_totals or (repeats and is_lone(rows[0])),
        has_colons,
    ]
    return sum(signs) > 1 or (has_totals and any(map(is_dated, names[1:])))


def _with_groups(rows: Sequence[Row], labels: int) -> Sequence[Row]:
    """Repeat a label that a pivot table gives only on its group's first row.

    `labels` is how many columns stand before the figures. The last of those tells a group's rows
    apart, so it is never filled.
    """
    for column in range(min(labels - 1, _MOST_LEVELS)):
        if all(len(row) > column and row[column] for row in rows):
            continue
        if not (gaps := _gaps_in_groups(rows, column, labels)):
            break
        rows = [
            [*row[:column], gaps[at], *row[column + 1 :]] if at in gaps else row
            for at, row in enumerate(rows)
        ]
    return rows


def _gaps_in_groups(rows: Sequence[Row], column: int, labels: int) -> dict[int, str]:
    """Each blank's label. Nothing, unless the blanks follow a pattern that missing values lack."""
    groups: dict[tuple[str, ...], list[str]] = {}
    gaps: dict[int, str] = {}
    key: tuple[str, ...] = ()
    for at, row in enumerate(rows):
        path = tuple(cell_at(row, index) for index in range(column + 1))
        member = next((cell for cell in row[column + 1 : labels] if cell), "")
        if any(map(is_total, path)) or (is_total(member) and not path[-1] and at == len(rows) - 1):
            key = ()
        elif path[-1]:
            if path in groups or (is_figure(path[-1]) and not is_period(path[-1])):
                return {}
            groups[key := path] = [member] if member else []
        elif member and key[:-1] == path[:-1] and key:
            gaps[at] = key[-1]
            groups[key].append(member)
        elif member and not is_total(member):
            return {}
    several = sum(len(members) > 1 for members in groups.values())
    counts = Counter(member for members in groups.values() for member in set(members))
    recurs = sum(count > 1 for count in counts.values()) * 2 >= len(counts)
    is_grouped = several > 1 and several * 2 >= len(groups) and (recurs or len(gaps) >= len(groups))
    return gaps if is_grouped else {}
