"""The rows under a header: which of them name a section, and which leave their group unsaid."""

import re
from collections import Counter
from collections.abc import Sequence

from core.documents.document import Section
from core.documents.readers.tables.cells import (
    Bold,
    Row,
    cell_at,
    figures,
    is_bold,
    is_dated,
    is_figure,
    is_lone,
    is_period,
    is_total,
)

# A longer table is a list of records, where a row with only a label just lacks its values.
LONGEST_STATEMENT = 1000
_LONGEST_SECTION = 120
_MOST_LEVELS = 4
_NOTE = re.compile(r"(?i)[*†‡¹²³⁴⁵⁶⁷⁸⁹⁽^]|\(?(?:\d|[a-z])\) |(?:sources?|notes?)\b.{0,4}:")
_WORD = re.compile(r"\w{4,}")


def is_note(row: Row) -> bool:
    """Whether a row at a table's foot is text about the table."""
    return is_lone(row) and (_is_across(row) or bool(_NOTE.match(row[0] or "")))


def _is_across(row: Row) -> bool:
    return len(row) > 1 and row[1] is None


def with_sections(rows: Sequence[Row], names: Sequence[str]) -> Sequence[Row | Section]:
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


def with_groups(rows: Sequence[Row], labels: int) -> Sequence[Row]:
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
