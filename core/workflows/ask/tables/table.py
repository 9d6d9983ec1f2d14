"""A stored document's tables, with their rows as data and their columns as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from core.documents import Block
from core.tables import Unit
from core.text.scales import unit_of
from core.text.superscripts import levelled
from core.types import DocumentInfo, TableRow

_LONGEST_HEADING = 80
_TOTALS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|average|mean|合计|合計|总计"
_IS_TOTAL = re.compile(rf"(?:{_TOTALS})\W*", re.IGNORECASE)
_MAY_BE_TOTAL = re.compile(rf"(?:{_TOTALS})\b.*|.*\b(?:sub-?)?totals?\W*", re.IGNORECASE)
_NO_VALUE = {"-", "–", "—", "n/a", "na", "null", "nan"}
_UNIT = r"[$€£¥₹%]?"
_AMOUNT = re.compile(rf"([-−+]?)({_UNIT}) ?([-−]?)([0-9.][0-9., ']*?) ?({_UNIT}|[A-Za-z]{{1,3}})")
_BRACKETED = re.compile(rf"({_UNIT}) ?\(([^()]+)\) ?(%?)")
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d+)(?:\.\d+)?|\.\d+")
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d+)?")


@dataclass(frozen=True, eq=False)
class Row:
    block: Block
    cells: dict[str, str]

    @property
    def line(self) -> str:
        return self.block.text

    def unit(self, column: str) -> Unit | None:
        """Such as "millions", if a stated scale governs the cell."""
        block, table = self.block, self.block.table
        assert table
        row = TableRow(block.cells, section=block.section)
        return unit_of(block.scale, table, row, table.columns.index(column))


@dataclass(frozen=True)
class Numbers:
    """A column's numbers, for the rows that have one, and the unit that they share."""

    values: dict[Row, Decimal]
    unit: str


@dataclass(eq=False)
class Table:
    """`rows` leaves out the table's own totals. `is_whole`: every row is there and understood."""

    document: DocumentInfo
    heading: str
    rows: list[Row] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    totals: int = 0
    is_whole: bool = True
    _numbers: dict[str, Numbers | None] = field(default_factory=dict)

    @property
    def label(self) -> str:
        name = self.document.name
        return f"“{self.heading}” in {name}" if self.heading not in ("", name) else name

    def values(self, column: str) -> list[str]:
        return [row.cells[column] for row in self.rows if column in row.cells]

    def numbers(self, column: str) -> Numbers | None:
        """None unless every value in the column is a number, and all in one unit."""
        if column not in self._numbers:
            self._numbers[column] = self._read_numbers(column)
        return self._numbers[column]

    def _read_numbers(self, column: str) -> Numbers | None:
        digits, units = {}, set()
        for row in self.rows:
            if (value := row.cells.get(column, "-")).lower() in _NO_VALUE:
                continue
            if not (match := _amount(value)):
                return None
            digits[row] = bool(match[1].strip("+") or match[3]), match[4]
            units.add(match[2] + match[5])
        if len(units) != 1:
            return None
        styles = [(_WITH_POINT, "."), (_WITH_COMMA, ",")]
        for style, point in styles[::-1] if self._has_decimal_commas else styles:
            if all(style.fullmatch(text) for _, text in digits.values()):
                values = {
                    row: Decimal("-" * minus + re.sub(rf"[^\d{point}]", "", text).replace(",", "."))
                    for row, (minus, text) in digits.items()
                }
                return Numbers(values, units.pop())
        return None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """What the table's other numbers say of "1,250" and "1.250", which read either way."""
        cells = (value for row in self.rows for value in row.cells.values() if "," in value)
        amounts = filter(None, map(_amount, cells))
        return any(_WITH_COMMA.fullmatch(m[4]) and not _WITH_POINT.fullmatch(m[4]) for m in amounts)


def _amount(value: str) -> re.Match[str] | None:
    """Brackets are a minus sign, and a footnote mark is no digit."""
    value = levelled(value).strip()
    if value.endswith((")", "%")) and (bracketed := _BRACKETED.fullmatch(value)):
        value = "-" + "".join(bracketed.groups())
    return _AMOUNT.fullmatch(value)


def tables_in(document: DocumentInfo, blocks: Sequence[Block]) -> list[Table]:
    """Those that name their columns. A section row is no data."""
    found: dict[int, Table] = {}
    for block in blocks:
        if not (block.table and block.table.columns and block.cells):
            continue
        if id(block.table) not in found:
            names = block.table.caption, *block.heading[-1:]
            heading = next((name for name in names if 0 < len(name) <= _LONGEST_HEADING), "")
            found[id(block.table)] = Table(document, heading)
        table, named = found[id(block.table)], zip(block.table.columns, block.cells, strict=False)
        cells = {name: value for name, value in named if name and value}
        table.rows.append(Row(block, cells))
        table.columns.update(dict.fromkeys(cells))
        # A cell without a column, or two under one name, cannot be asked for.
        table.is_whole &= len(cells) == sum(map(bool, block.cells))
    tables = list(found.values())
    alike = Counter(frozenset(table.columns) for table in tables)
    is_workbook = "spreadsheet" in document.media_type or "excel" in document.media_type
    # On a page or in a picture, a table's rows and ends are guessed from the layout.
    is_guessed = document.media_type.startswith(("application/pdf", "image/"))
    for table in tables:
        _set_totals_aside(table)
        if is_guessed or (alike[frozenset(table.columns)] > 1 and not is_workbook):
            table.is_whole = False
    return [table for table in tables if len(table.rows) > 1]


def _set_totals_aside(table: Table) -> None:
    def is_labelled(row: Row, label: re.Pattern[str]) -> bool:
        return any(map(label.fullmatch, row.cells.values()))

    every = table.rows
    doubtful = [row for row in every if is_labelled(row, _MAY_BE_TOTAL)]
    # "Average" can be a rating. A row of totals has no other words in it.
    certain = {row for row in doubtful if is_labelled(row, _IS_TOTAL) and _words_in(row) == 1}
    table.rows = [row for row in every if row not in certain]
    table.totals = len(certain)
    if not table.rows:
        return
    last, sparse = table.rows[-1], _words_in(table.rows[-1]) < _words_in(table.rows[0])
    if (sparse or last in doubtful) and _adds_up(table, last):
        table.rows.pop()
        table.totals += 1
    table._numbers.clear()
    left = set(table.rows).intersection(doubtful)
    if len(certain) > len(table.rows) or any(
        re.search("total", " ".join(row.cells.values()), re.IGNORECASE) for row in left
    ):
        table.is_whole = False


def _words_in(row: Row) -> int:
    return sum(not _amount(value) for value in row.cells.values())


def _adds_up(table: Table, row: Row) -> bool:
    columns = filter(None, map(table.numbers, row.cells))
    return len(table.rows) > 2 and any(
        (own := numbers.values.get(row)) and sum(numbers.values.values()) == 2 * own
        for numbers in columns
    )
