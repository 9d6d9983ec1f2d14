"""A stored document's tables, with their rows as data and their columns as numbers or dates."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cache, cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

from core.documents import Block
from core.retrieval.terms import language_of
from core.tables import Unit
from core.text.numbers import (
    Mark,
    decimal_mark,
    mark_of_language,
    mark_shown_by,
    read_number,
    reads_both_ways,
)
from core.text.scales import unit_of
from core.text.superscripts import levelled
from core.types import DocumentInfo, TableRow

CURRENCIES = frozenset("$€£¥₹")

_NO_VALUE = {"", "-", "–", "—", "n/a", "na", "null", "nan"}
_UNIT = r"[$€£¥₹%]?"
_AMOUNT = re.compile(
    rf"([-−+]?)({_UNIT})\s?([-−]?)([0-9.][0-9.,'’\s]*?)\s?({_UNIT}|[A-Za-z]{{1,3}})"
)
_BRACKETED = re.compile(rf"({_UNIT}) ?\(([^()]+)\) ?({_UNIT})")
_TIME = re.compile(r"[T ]\d\d?:\d\d.*")
_DATE_FORMS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)

SECTION = "(section)"

_LONGEST_HEADING = 80
_LONGEST_NAME, _NAMING_CELLS = 60, 6
_TOTALS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|average|mean|合计|合計|总计"
_IS_TOTAL = re.compile(rf"(?:{_TOTALS})\W*", re.IGNORECASE)
_MAY_BE_TOTAL = re.compile(rf"^(?:{_TOTALS})\b.*|^.*\b(?:sub-?)?totals?\W*", re.IGNORECASE)
_LONGEST_RUN = 200
_BLOCKS_SAMPLED = 2000


class Amount(NamedTuple):
    value: Decimal
    unit: str


def is_blank(cell: str) -> bool:
    return cell.strip("$€£¥₹ ").lower() in _NO_VALUE


def as_amount(cell: str) -> re.Match[str] | None:
    """Brackets are a minus sign, and a footnote mark is no digit."""
    cell = levelled(cell).strip()
    if "(" in cell and (bracketed := _BRACKETED.fullmatch(cell)):
        cell = "-" + "".join(bracketed.groups())
    return _AMOUNT.fullmatch(cell)


def digits_in(cells: Iterable[str]) -> list[str]:
    """The numbers of the cells that are amounts, as they are written."""
    return [match[4] for match in map(as_amount, cells) if match]


def amounts_in(cells: Iterable[str], mark: Mark) -> dict[str, Amount]:
    """Those of the cells that are amounts, if one decimal mark, at best `mark`, fits them all."""
    found = {cell: match for cell in cells if (match := as_amount(cell))}
    marks: list[Mark] = [mark, ".", ","]
    for each in dict.fromkeys(marks):
        numbers = {cell: read_number(match[4], each) for cell, match in found.items()}
        read = {cell: _amount(found[cell], n) for cell, n in numbers.items() if n is not None}
        if len(read) == len(found):
            return read
    return {}


def _amount(match: re.Match[str], number: Decimal) -> Amount:
    is_negative = bool(match[1].strip("+") or match[3])
    return Amount(number.copy_negate() if is_negative else number, match[2] + match[5])


def shared_unit(amounts: Iterable[Amount]) -> str | None:
    """None if they differ. Accounts print the currency beside their first and last rows only."""
    units = {amount.unit for amount in amounts}
    if not units.isdisjoint(CURRENCIES):
        units.discard("")
    return units.pop() if len(units) == 1 else None


def dates_in(cells: Collection[str]) -> dict[str, str]:
    """Each cell as YYYY-MM-DD, if all are dates. Just YYYY, if day and month read either way."""
    readings = []
    for form in _DATE_FORMS:
        with suppress(ValueError):
            days = {cell: datetime.strptime(_TIME.sub("", cell), form) for cell in cells}
            readings.append({cell: day.date().isoformat() for cell, day in days.items()})
    if not readings or all(reading == readings[0] for reading in readings):
        return readings[0] if readings else {}
    return {cell: day[:4] for cell, day in readings[0].items()}


@dataclass(frozen=True, eq=False)
class Row:
    """`number` is its place in the printed table, as passages count it."""

    block: Block
    cells: dict[str, str]
    number: int
    names: Sequence[str]

    @property
    def line(self) -> str:
        return self.block.text

    @property
    def name(self) -> str:
        """What tells it from the others: its first cell, and those that are not amounts."""
        first, *rest = (cell for column, cell in self.cells.items() if column != SECTION)
        words = [first, *(c for c in rest if not (as_amount(c) or is_blank(c)))]
        short = (w if len(w) <= _LONGEST_NAME else f"{w[:_LONGEST_NAME]}…" for w in words)
        return ", ".join(list(short)[:_NAMING_CELLS])

    def unit(self, column: str) -> Unit | None:
        """Such as "millions", if a stated scale governs the cell."""
        block, table = self.block, self.block.table
        assert table
        if column not in self.names:
            return None
        row = TableRow(block.cells, section=block.section)
        return unit_of(block.scale, table, row, self.names.index(column))


@dataclass(frozen=True)
class Numbers:
    """A column's numbers, for the rows that have one, and the unit that they share."""

    values: dict[Row, Decimal]
    unit: str


@dataclass(eq=False)
class Table:
    """`rows` leaves out the table's own `totals`, but not the `doubtful` rows, which may be some.

    `is_intact`: every row is there, and every cell has a column. `is_plain`: there is also no doubt
    which rows are data, so that it can be computed on without a model looking at it.
    """

    document: DocumentInfo
    heading: str
    mark_of_document: Callable[[], Mark]
    rows: list[Row] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    totals: list[Row] = field(default_factory=list)
    doubtful: list[Row] = field(default_factory=list)
    number: int = 0
    is_intact: bool = True
    is_plain: bool = True
    _amounts: dict[str, dict[str, Amount]] = field(default_factory=dict)
    _numbers: dict[str, Numbers | None] = field(default_factory=dict)
    _dates: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        name, page = self.document.name, self.rows[0].block.page
        if self.heading in ("", name, PurePosixPath(name).stem):
            return f"the table on page {page} of {name}" if page else name
        return f"“{self.heading}” in {name}" + (f", page {page}" if page else "")

    def values(self, column: str) -> list[str]:
        return [row.cells[column] for row in self.rows if column in row.cells]

    def amounts(self, column: str) -> dict[str, Amount]:
        """What those of its cells say that are amounts."""
        if column not in self._amounts:
            cells = {row.cells.get(column, "") for row in (*self.rows, *self.totals)}
            self._amounts[column] = amounts_in(cells, self.mark)
        return self._amounts[column]

    def numbers(self, column: str) -> Numbers | None:
        """None unless every value in the column is a number, and all in one unit."""
        if column not in self._numbers:
            self._numbers[column] = self._read_numbers(column)
        return self._numbers[column]

    def dates(self, column: str) -> dict[str, str]:
        if column not in self._dates:
            self._dates[column] = dates_in(self._filled(column))
        return self._dates[column]

    def _filled(self, column: str) -> set[str]:
        return {cell for cell in set(self.values(column)) if not is_blank(cell)}

    def _read_numbers(self, column: str) -> Numbers | None:
        amounts, cells = self.amounts(column), self._filled(column)
        if not cells <= amounts.keys():
            return None
        if (unit := shared_unit(amounts[cell] for cell in cells)) is None:
            return None
        found = ((row, amounts.get(row.cells.get(column, ""))) for row in self.rows)
        return Numbers({row: amount.value for row, amount in found if amount}, unit)

    @cached_property
    def mark(self) -> Mark:
        """What its other numbers say of "1,250" and "1.250", or else what its document does."""
        return self.mark_of_document() if self._mark_shown == "?" else self._mark_shown

    @cached_property
    def _mark_shown(self) -> Mark:
        cells = {cell for row in self.rows for cell in row.cells.values()}
        return mark_shown_by(digits_in(c for c in cells if "," in c or "." in c))

    def assumption(self, column: str) -> tuple[str, Decimal] | None:
        """A cell that no other number settles, and what it was taken for.

        That a comma separates thousands goes without saying.
        """
        if self._mark_shown != "?" or self.dates(column):
            return None
        for cell in self.values(column):
            amount = self.amounts(column).get(cell) if self.mark == "," or "." in cell else None
            if amount and reads_both_ways(digits_in([cell])[0]):
                return cell, amount.value
        return None


def is_sheet(document: DocumentInfo) -> bool:
    return bool(re.search("csv|tab-separated|spreadsheet|excel", document.media_type))


def is_paged(document: DocumentInfo) -> bool:
    """On a page or in a picture, a table's rows and ends are guessed from the layout."""
    return document.media_type.startswith(("application/pdf", "image/"))


def tables_in(document: DocumentInfo, blocks: Sequence[Block]) -> list[Table]:
    """Those that name their columns. A section row is no data, but a column of the rows below."""
    printed: dict[int, list[Block]] = {}
    for block in blocks:
        if block.table and block.table.columns:
            printed.setdefault(id(block.table), []).append(block)
    mark = cache(lambda: _mark_of(blocks))
    tables = [_table(document, rows, mark) for rows in printed.values()]
    alike = Counter(frozenset(table.columns) for table in tables)
    is_workbook = "spreadsheet" in document.media_type or "excel" in document.media_type
    for table in tables:
        _set_totals_aside(table)
        may_go_on = alike[frozenset(table.columns)] > 1 and not is_workbook
        table.is_plain &= table.is_intact and not (is_paged(document) or may_go_on)
    return [table for table in tables if len(table.rows) > 1]


def _mark_of(blocks: Sequence[Block]) -> Mark:
    text = "\n".join(block.text for block in blocks[:_BLOCKS_SAMPLED])
    if (mark := decimal_mark(text)) != "?":
        return mark
    # A sheet has no sentences. Each word counts once, or its column names would drown the rest.
    return mark_of_language(language_of(" ".join(dict.fromkeys(re.findall(r"[^\W\d_]+", text)))))


def _table(document: DocumentInfo, blocks: list[Block], mark: Callable[[], Mark]) -> Table:
    printed = blocks[0].table
    assert printed
    # The last heading that was recognised may stand pages above.
    headings = printed.caption, *(() if is_paged(document) else blocks[0].heading[-1:])
    heading = next((name for name in headings if 0 < len(name) <= _LONGEST_HEADING), "")
    table = Table(document, heading, mark, number=printed.number)
    table.is_intact = len(blocks) >= printed.total_rows
    names = [
        name if name and printed.columns.count(name) == 1 else f"{name} (column {at})".lstrip()
        for at, name in enumerate(printed.columns, 1)
    ]
    filled: set[str] = set()
    for number, block in enumerate(blocks):
        table.is_intact &= not any(block.cells[len(names) :])
        if cells := {name: cell for name, cell in zip(names, block.cells, strict=False) if cell}:
            cells |= {SECTION: block.section.rpartition(" > ")[2]} if block.section else {}
            table.rows.append(Row(block, cells, number, names))
            filled.update(cells)
    table.columns = dict.fromkeys(name for name in (SECTION, *names) if name in filled)
    # A question cannot name a column that has no name, or shares one.
    table.is_plain = filled <= {SECTION, *printed.columns}
    return table


def _set_totals_aside(table: Table) -> None:
    def is_labelled(row: Row, label: re.Pattern[str]) -> bool:
        return any(label.fullmatch(cell) for name, cell in row.cells.items() if name != SECTION)

    every, kept = table.rows, list[Row]()
    usual_words = _words_in(every[0]) if every else 0
    for row in every:
        is_doubtful = is_labelled(row, _MAY_BE_TOTAL)
        # "Average" can be a rating. A row of totals has no other words in it.
        is_total = is_doubtful and is_labelled(row, _IS_TOTAL) and _words_in(row) == 1
        if not is_total and (is_doubtful or (row is every[-1] and _words_in(row) < usual_words)):
            is_total = _adds_up(table, row, kept, of_all=not is_doubtful)
        (table.totals if is_total else kept).append(row)
        if is_doubtful and not is_total and "total" in row.name.lower():
            table.doubtful.append(row)
    table.rows = kept
    table.is_plain &= len(table.totals) <= len(kept) and not table.doubtful


def _words_in(row: Row) -> int:
    return sum(not as_amount(cell) for name, cell in row.cells.items() if name != SECTION)


def _adds_up(table: Table, row: Row, above: list[Row], *, of_all: bool) -> bool:
    """Whether one of its amounts is the sum of two or more rows right above it."""
    run = above if of_all else above[-_LONGEST_RUN:]
    for column, cell in row.cells.items():
        amounts = table.amounts(column)
        if (own := amounts.get(cell)) and own.value:
            found = (amounts.get(each.cells.get(column, "")) for each in reversed(run))
            sums = list(accumulate(amount.value for amount in found if amount))[1:]
            if own.value in (sums[-1:] if of_all else sums):
                return True
    return not of_all and len(above) > _LONGEST_RUN and _adds_up(table, row, above, of_all=True)
