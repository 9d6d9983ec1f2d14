"""What the cells of a grid hold, and which columns are apart only for their looks."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, count, pairwise

from core.text.scales import is_scale_line

# None stands for a cell that is merged into the one on its left.
Row = Sequence[str | None]

# How many rows are enough to tell what the columns hold.
SAMPLE = 30
_CURRENCY = (
    r"(?:[A-Z]{1,3})?[$€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|[CA][AU]D|[NHS][ZKG]D"
    r"|[SN][EO]K|DKK|PLN|CZK|HUF|ZAR|BRL|MXN|kr\.?|zł|Kč|Rs\.?"
)
_MARK = r"[*†‡]+|[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾][⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾,]*|\^\S{1,8}|\((?:\d|[a-z])\)"

_FIGURE = re.compile(
    rf"(?:[-+−–(<>≤≥~] ?)?"
    rf"(?:(?:{_CURRENCY})\s?[-−(]?\s?(?!000))?\.?\d[\d.,'’\s/:T-]*+(?:[eE][-+]?\d+)?"
    rf"\)?\s?(?:%|{_CURRENCY}|[kmx]|bn|bps|pts?)?\s?\)?(?: ?(?:{_MARK}))?"
)
_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:{_YEAR}(?:[-/]\d\d){{0,2}}|{_YEAR} ?[-/] ?{_YEAR}|\d\d?[./]\d\d?[./]\d{{2,4}})"
    rf"(?: ?(?:{_MARK}))?"
)
_DATED = re.compile(
    rf"(?i)(?<!\d){_YEAR}(?!\d)|\b(?:ended|ending|fiscal|years?|quarters?|period|as (?:of|at)"
    r"|fy ?\d*|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? ?\d\d?)\b"
)
_NO_VALUE = re.compile(r"(?i)#?n[/.]?[am]\.?|none|null|nil|nan|tb[acd]|unknown|pending|#.*[!?]|\W+")
_UNIT_SIGN = re.compile(rf"\(?(?:%|{_CURRENCY})\)?")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?\b|.{1,80} total$")
_BEFORE = re.compile(rf"\(?(?:{_CURRENCY}) ?\(?|\(")
_AFTER = re.compile(rf"\)? ?% ?\)?|\)|[€£]|\)?(?:{_MARK})")
_ROWS_LOOKED_AT = 200


class Bold(str):
    """A cell that is set in bold, where its reader knows. It hints at a header or a section."""

    __slots__ = ()


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def cell_at(row: Row, column: int) -> str:
    return row[column] or "" if column < len(row) else ""


def is_bold(row: Row) -> bool:
    return any(row) and all(isinstance(cell, Bold) for cell in row if cell)


def is_lone(row: Row) -> bool:
    """Whether only its first cell is filled."""
    return bool(row and row[0]) and not any(row[1:])


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def is_period(cell: str) -> bool:
    """A year or date with no words, which could be a figure or a column's name."""
    return bool(_PERIOD.fullmatch(cell))


def is_dated(cell: str) -> bool:
    """Whether it speaks of a period, as "Year ended June 30," does."""
    return is_period(cell) or bool(_DATED.search(cell))


def is_word(cell: str) -> bool:
    """Neither a figure nor something that stands in for one."""
    if not cell or is_figure(cell):
        return False
    return not _NO_VALUE.fullmatch(cell) or bool(_UNIT_SIGN.fullmatch(cell))


def is_scale(cell: str) -> bool:
    return not is_figure(cell) and not re.search(_YEAR, cell) and is_scale_line(cell)


def is_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


def figures(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if cell and is_figure(cell)}


def periods(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if cell and is_period(cell)}


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The columns after the first that mostly hold figures, from the first row that has any."""
    balance: Counter[int] = Counter()
    for row in rows[:SAMPLE]:
        found = figures(row) - {0}
        if balance or found - periods(row):
            balance.update(found)
            balance.subtract(at for at, cell in enumerate(row) if cell and is_word(cell))
    return {column for column, count in balance.items() if column and count >= 0}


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
    """Filings set `$`, `1,204` and `)` in three columns."""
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
