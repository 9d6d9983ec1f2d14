"""Rejoins columns that are apart only for their looks, as `$`, `1,204` and `)` are in filings."""

import re
from collections.abc import Sequence
from itertools import compress, count, pairwise

from core.documents.readers.tables.cells import (
    CURRENCY,
    MARK,
    Bold,
    Row,
    cell_at,
    is_figure,
    is_lone,
    is_word,
)

_BEFORE = re.compile(rf"\(?(?:{CURRENCY}) ?\(?|\(")
_AFTER = re.compile(rf"\)? ?% ?\)?|\)|[€£]|\)?(?:{MARK})")
_ROWS_LOOKED_AT = 200


def filled_columns(rows: Sequence[Row]) -> list[int]:
    width = max(map(len, rows), default=0)
    seen: set[int] = set()
    for row in rows:
        seen.update(compress(count(), row))
        if len(seen) == width:
            break
    return sorted(seen)


def without_margin(rows: Sequence[Row]) -> Sequence[Row]:
    if any(row and row[0] for row in rows):
        return rows
    margin = next(iter(filled_columns(rows)), 0)
    return [row[margin:] for row in rows]


def rejoined(rows: Sequence[Row]) -> Sequence[Row]:
    sample = rows[:_ROWS_LOOKED_AT]
    if not any(cell is None or _is_sign(cell) for row in sample for cell in row):
        return rows
    groups = [[column] for column in filled_columns(rows)]
    joined: list[list[int]] = groups[:1]
    for [column] in groups[1:]:
        if _belongs(sample, joined[-1], column) and _fits(rows, joined[-1], column):
            joined[-1].append(column)
        else:
            joined.append([column])
    if len(joined) == len(groups):
        return rows
    # Empty columns stay, since they show where one group of columns ends.
    spaced = joined[:1]
    for left, right in pairwise(joined):
        spaced += [[left[-1] + 1], right] if right[0] > left[-1] + 1 else [right]
    return [[_joined(row, group) for group in spaced] for row in rows]


def _is_sign(cell: str) -> bool:
    return 0 < len(cell) < 9 and bool(_BEFORE.fullmatch(cell) or _AFTER.fullmatch(cell))


def _joined(row: Row, group: list[int]) -> str | None:
    cells = [cell for column in group if (cell := cell_at(row, column))]
    if len(cells) > 1:
        text = "".join(f"{cell} " if cell[-1].isalpha() else cell for cell in cells).strip()
        return Bold(text) if any(isinstance(cell, Bold) for cell in cells) else text
    return cells[0] if cells else row[group[0]] if group[0] < len(row) else ""


def _are_one(left: str, right: str) -> bool:
    if _BEFORE.fullmatch(left):
        return not is_word(right)
    return bool(_AFTER.fullmatch(right)) and (is_figure(left) or not is_word(left))


def _belongs(rows: Sequence[Row], group: list[int], column: int) -> bool:
    """Whether some row ties the column to the group on its left, by a sign or by a merged cell."""
    for row in rows:
        if column < len(row) and (left := _joined(row, group)):
            right = row[column]
            if (right is None and not is_lone(row) and not any(row[group[-1] + 1 : column])) or (
                right and _are_one(left, right)
            ):
                return True
    return False


def _fits(rows: Sequence[Row], group: list[int], column: int) -> bool:
    """Whether no row has a value of its own in each. A named "Currency" column has one."""
    return all(
        not (right := cell_at(row, column))
        or not (left := _joined(row, group))
        or _are_one(left, right)
        for row in rows
    )
