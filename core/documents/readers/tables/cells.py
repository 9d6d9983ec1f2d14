"""What a cell of a grid holds: a figure, a period, a scale, a word, or a mark for no value."""

import re
from collections import Counter
from collections.abc import Sequence

from core.text.scales import is_scale_line

# None stands for a cell that is merged into the one on its left.
Row = Sequence[str | None]

# How many rows are enough to tell what the columns hold.
SAMPLE = 30
CURRENCY = (
    r"(?:[A-Z]{1,3})?[$€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|[CA][AU]D|[NHS][ZKG]D"
    r"|[SN][EO]K|DKK|PLN|CZK|HUF|ZAR|BRL|MXN|kr\.?|zł|Kč|Rs\.?"
)
MARK = r"[*†‡]+|[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾][⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾,]*|\^\S{1,8}|\((?:\d|[a-z])\)"

_FIGURE = re.compile(
    rf"(?:[-+−–(<>≤≥~] ?)?"
    rf"(?:(?:{CURRENCY})\s?[-−(]?\s?(?!000))?\.?\d[\d.,'’\s/:T-]*+(?:[eE][-+]?\d+)?"
    rf"\)?\s?(?:%|{CURRENCY}|[kmx]|bn|bps|pts?)?\s?\)?(?: ?(?:{MARK}))?"
)
_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:{_YEAR}(?:[-/]\d\d){{0,2}}|{_YEAR} ?[-/] ?{_YEAR}|\d\d?[./]\d\d?[./]\d{{2,4}})"
    rf"(?: ?(?:{MARK}))?"
)
_DATED = re.compile(
    rf"(?i)(?<!\d){_YEAR}(?!\d)|\b(?:ended|ending|fiscal|years?|quarters?|period|as (?:of|at)"
    r"|fy ?\d*|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? ?\d\d?)\b"
)
_NO_VALUE = re.compile(r"(?i)#?n[/.]?[am]\.?|none|null|nil|nan|tb[acd]|unknown|pending|#.*[!?]|\W+")
_UNIT_SIGN = re.compile(rf"\(?(?:%|{CURRENCY})\)?")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?\b|.{1,80} total$")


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
