"""A table, built from the rows that were found to be its header and its body."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.documents.document import Section
from core.documents.readers.pdf.tables.body import Body, Column, columns_of, join_strays, place
from core.documents.readers.pdf.tables.header import Header, add_empty_columns, header_of, tiers_of
from core.documents.readers.pdf.tables.rows import Piece, Row, Rules
from core.text.scales import is_scale_line

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
# What differs between two periods' names.
_DATED = re.compile(r"\d+|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*")


@dataclass
class Table:
    """With no `header`, the rows stand as printed. `lead` is header text that names no column."""

    rows: list[list[str] | Section]
    columns: list[Column]
    header: Header | None
    lead: list[str]
    lines: list[Row]
    # Nothing above it looked like a header, so it may be the rest of an earlier table.
    is_headless: bool

    @property
    def names(self) -> list[str]:
        names = self.header.names(len(self.columns)) if self.header else []
        for at in reversed(range(1, len(names))):
            if names[at] and names[at] == names[at - 1] and self.columns[at].holds_shares:
                names[at] += "" if self.columns[at - 1].holds_shares else " %"
        return names

    def go_on_from(self, earlier: "Table") -> None:
        """Take the names of the table that a page break or a new period's title parted it from."""
        titles = [name for tier in self.header.tiers for name in tier] if self.header else []
        is_retitled = len(titles) == 1 and len(self.columns) > 2
        if not earlier.header or not (self.is_headless or is_retitled):
            return
        if not (places := self._places_in(earlier)):
            return
        width = len(earlier.columns)
        tiers = earlier.header.tiers
        if is_retitled:
            titles[0].first, titles[0].last = 1, width - 1
            # The new title takes the place of the old, which was alone in its tier too.
            tiers = [titles, *(tier for tier in tiers if sum(n.first > 0 for n in tier) != 1)]
        for index, row in enumerate(self.rows):
            if not isinstance(row, Section):
                cells = dict(zip(places, row, strict=True))
                self.rows[index] = [cells.get(at, "") for at in range(width)]
        self.columns, self.header = earlier.columns, Header(tiers)

    def _places_in(self, earlier: "Table") -> list[int]:
        """The earlier column that each of its own lines up with, if all do."""
        # Facing pages have different margins.
        for shift in (0, self.columns[-1].right - earlier.columns[-1].right):
            moved = [Column(new.left - shift, new.right - shift) for new in self.columns]
            found = [
                [at for at, old in enumerate(earlier.columns) if old.overlap(new) > 0]
                for new in moved
            ]
            places = [each[0] for each in found if len(each) == 1]
            least = len(earlier.columns) if shift else len(earlier.columns) // 2 + 1
            if len(set(places)) == len(self.columns) >= least:
                pairs = zip(self.columns, (earlier.columns[at] for at in places), strict=True)
                is_alike = all(
                    new.holds_figures == old.holds_figures for new, old in pairs if old.cells
                )
                return places if is_alike else []
        return []

    def _keep(self, first: int, stop: int) -> None:
        self.rows = [row if isinstance(row, Section) else row[first:stop] for row in self.rows]
        self.columns = self.columns[first:stop]
        self.header = self.header and self.header.cut(first, stop)

    def _take_periods_as_sections(self) -> None:
        """A date in the corner is only the first period's, if a section row has another."""
        corner = " ".join("".join(self.names[:1]).split())
        form = _DATED.sub("", corner)
        opens = [
            isinstance(row, Section) and row.name != corner and _DATED.sub("", row.name) == form
            for row in self.rows
        ]
        if not (self.header and _YEAR.search(corner) and any(opens)):
            return
        self.header = Header([[name for name in tier if name.last] for tier in self.header.tiers])
        rows, period = list[list[str] | Section]([Section(corner)]), corner
        for row, is_period in zip(self.rows, opens, strict=True):
            if isinstance(row, Section):
                period = row.name if is_period else period
                row = Section(period) if is_period else Section(row.name, (period, *row.within))
            rows.append(row)
        self.rows = rows

    def tidy(self) -> None:
        """Drop an empty first column, and put the halves of a list set side by side in one."""
        self._take_periods_as_sections()
        if not self.columns[0].cells and not "".join(self.names[:1]):
            self._keep(1, len(self.columns))
        names, half = self.names, len(self.columns) // 2
        if (
            half > 1
            and any(names)
            and names[:half] == names[half:]
            and not self.columns[half].holds_figures
        ):
            rest = [row[half:] for row in self.rows if not isinstance(row, Section)]
            self._keep(0, half)
            self.rows += rest


def table_of(head: Sequence[Row], rows: Sequence[Row], rules: Rules) -> Table | None:
    """`rows` may run on past the table's end. None if they turn out to be no table."""
    last = max((at for at, row in enumerate(rows) if row.is_split), default=-1)
    columns, misfits = columns_of(rows[: last + 1])
    if len(columns) < 2:
        return None
    rows = [*rows[: last + 1], *_tail(rows[last:], columns)]
    for row in rows:
        if not row.is_split:
            place(row, columns)
    lead, named = _scale_apart(head, columns)
    tiers = tiers_of(named, rows[0], columns, rules)
    join_strays(columns, tiers[-1] if tiers else [])
    if len(columns) < 2 or _is_scattered(rows, columns):
        return None
    if tiers:
        add_empty_columns(tiers[-1], columns)
    header = header_of(tiers, columns) if tiers and misfits * 3 <= len(rows) else None
    body = Body(rows, columns, rules)
    cells = list(body.rows())
    if sum(not isinstance(row, Section) for row in cells) < (1 if header else 2):
        return None
    if not header:
        cells = [*([piece.text for piece in row.pieces] for row in named), *cells]
    lines = [*head, *(row for group in body.groups for row in group)]
    table = Table(cells, columns, header, lead, lines, is_headless=not named)
    if header or not named:
        table.tidy()
    return table


def _is_scattered(rows: Sequence[Row], columns: list[Column]) -> bool:
    """A chart's labels line up here and there, but leave most of a grid empty."""
    filled = sum(len(column.cells) for column in columns)
    labelled = max(len(column.cells) for column in columns[:2])
    return len(columns) > 4 and filled < len(rows) * len(columns) * 0.4 and labelled * 2 < len(rows)


def _tail(rows: Sequence[Row], columns: list[Column]) -> list[Row]:
    """The lines after the last split row that may still belong to its cells."""
    tail = []
    for above, row in pairwise(rows):
        under = sum(column.overlap(row.whole) > 0 for column in columns)
        if under != 1 or above.drop_to(row) > 1.7 or not row.text.strip("_ "):
            break
        tail.append(row)
    return tail


def _scale_apart(head: Sequence[Row], columns: list[Column]) -> tuple[list[str], list[Row]]:
    """A scale in the corner, or across all columns, is said of the table and names no column."""
    corner = [row.pieces[0] for row in head if row.left < columns[0].middle]
    runs = (corner[first:stop] for first in range(len(corner)) for stop in (len(corner), first + 1))
    lead = next((run for run in runs if is_scale_line(_text(run))), [])
    texts = [_text(lead)] if lead else []
    named = []
    for row in head:
        pieces = [piece for piece in row.pieces if piece not in lead]
        if len(pieces) == 1 and is_scale_line(pieces[0].text) and _is_over_all(pieces[0], columns):
            texts.append(pieces.pop().text)
        if pieces:
            named.append(Row(pieces, row.bottom, row.size, row.drawn))
    return texts, named


def _text(pieces: list[Piece]) -> str:
    return " ".join(piece.text for piece in pieces)


def _is_over_all(piece: Piece, columns: list[Column]) -> bool:
    left, right = columns[1].left, columns[-1].right
    is_over_one = any(abs(piece.middle - column.middle) < 12 for column in columns[1:])
    return len(columns) == 2 or not is_over_one or abs(piece.middle - (left + right) / 2) < 12
