"""Finds a page's tables by geometry. Most have no rules: figures share an edge, and a name belongs
to the columns that it spans."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from core.documents.document import Section
from core.documents.readers.pdf.page import Line, Page
from core.documents.readers.pdf.tables.body import Body, Column, columns_of, join_strays
from core.documents.readers.pdf.tables.header import Header, add_empty_columns, header_of
from core.documents.readers.pdf.tables.rows import Piece, Row, Rules, rows_of
from core.documents.scales import is_scale_line

# In ems.
_WIDEST_ROW_GAP = 4.5
_WIDEST_HEADER_GAP = 2.6
_MOST_HEADER_LINES = 14
_MOST_LABEL_LINES = 6
_PROSE_LINES = 8
_MARK = re.compile(r"\(\d\)")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


@dataclass
class Table:
    """With no `header`, the rows stand as printed. `lead` is header text that names no column."""

    rows: list[list[str] | Section]
    columns: list[Column]
    header: Header | None
    lead: list[str]
    drawn: set[int] = field(default_factory=set)
    # Nothing above it looked like a header, so it may be the rest of an earlier table.
    is_headless: bool = False

    @property
    def names(self) -> list[str]:
        return self.header.names(len(self.columns)) if self.header else []

    def unlabelled(self) -> "Table":
        """Without its first column, which is empty."""
        for row in self.rows:
            if not isinstance(row, Section) and not row[0]:
                del row[0]
        for name in (name for tier in self.header.tiers for name in tier) if self.header else ():
            name.first, name.last = name.first - 1, name.last - 1
        del self.columns[0]
        return self

    def go_on_from(self, earlier: "Table") -> None:
        """Take the names of the table that a page break or a long section row parted it from."""
        if not earlier.header:
            return
        places = [
            [at for at, old in enumerate(earlier.columns) if old.overlap(new) > 0]
            for new in self.columns
        ]
        if len(self.columns) == len(earlier.columns) and not all(len(p) == 1 for p in places):
            shift = self.columns[-1].right - earlier.columns[-1].right
            moved = [Column(new.left - shift, new.right - shift) for new in self.columns]
            if all(old.overlap(new) > 0 for old, new in zip(earlier.columns, moved, strict=True)):
                places = [[at] for at in range(len(moved))]
        chosen = [found[0] for found in places if len(found) == 1]
        if len(set(chosen)) < len(self.columns) or len(chosen) * 2 <= len(earlier.columns):
            return
        pairs = zip(self.columns, (earlier.columns[at] for at in chosen), strict=True)
        if any(old.cells and new.holds_figures != old.holds_figures for new, old in pairs):
            return
        for index, row in enumerate(self.rows):
            if not isinstance(row, Section):
                cells = dict(zip(chosen, row, strict=True))
                self.rows[index] = [cells.get(at, "") for at in range(len(earlier.columns))]
        self.columns, self.header = earlier.columns, earlier.header


def with_tables(page: Page) -> list[Line | Table]:
    """The page's lines in their order, with each table in the place of its own."""
    rules = Rules(page.rules)
    tables = [
        table for flow in _flows(page.lines) for table in _Finder(rows_of(flow), rules).tables()
    ]
    taken = {index for table in tables for index in table.drawn}
    starts = {min(table.drawn): table for table in tables}
    return [
        starts.get(index, line)
        for index, line in enumerate(page.lines)
        if index in starts or index not in taken
    ]


def _flows(lines: list[Line]) -> Iterator[list[tuple[int, Line]]]:
    """A page set in columns is searched a column at a time, or prose would join a table's rows."""
    runs: list[list[tuple[int, Line]]] = [[]]
    for index, line in enumerate(lines):
        if index and line.bottom - lines[index - 1].bottom > line.size * 10:
            runs.append([])
        runs[-1].append((index, line))
    flow = runs[0]
    for before, run in pairwise(runs):
        if _is_beside(before, run):
            yield flow
            flow = []
        flow = flow + run
    yield flow


def _is_beside(before: list[tuple[int, Line]], run: list[tuple[int, Line]]) -> bool:
    top, bottom = run[0][1].bottom, min(line.bottom for _, line in run)
    level = [line for _, line in before if bottom <= line.bottom <= top]
    sides = (level, [line for _, line in run])
    prose = [sum(len(line.words) > 4 and line.text[0].islower() for line in side) for side in sides]
    return bool(level) and max(prose) >= _PROSE_LINES / 2


class _Finder:
    def __init__(self, rows: list[Row], rules: Rules) -> None:
        self._rows, self._rules = rows, rules
        # Rows before this one are in a table already.
        self._floor = 0

    def tables(self) -> Iterator[Table]:
        at = 0
        while at < len(self._rows):
            if not self._rows[at].is_split:
                at += 1
                continue
            stop = self._block_end(at)
            found = list(self._figure_tables(at, stop)) or self._word_table(at, stop)
            yield from found
            at = max(stop, self._floor)

    def _block_end(self, first: int) -> int:
        """Split rows go on past single cells and labels, up to a gap or a line of prose."""
        rows, last = self._rows, first
        for at in range(first + 1, len(rows)):
            row = rows[at]
            if rows[at - 1].drop_to(row) > _WIDEST_ROW_GAP:
                return at
            if row.is_split:
                last = at
            elif _crosses(row, rows[last]) and not self._is_long_section(at, first, last):
                return at
            elif at - last > _MOST_LABEL_LINES and row.right < rows[last].pieces[1].left:
                return at
        return len(rows)

    def _is_long_section(self, at: int, first: int, last: int) -> bool:
        """A section's name may run on over the columns, between rows that line up."""
        row = self._rows[at]
        below = next(
            (i for i in range(at + 1, min(at + 4, len(self._rows))) if self._rows[i].is_split), 0
        )
        if not below or not (self._has_figures(last) and self._has_figures(below)) or at - last > 2:
            return False
        if row.text.endswith((".", "follows:")) or len(row.text.split()) > 18:
            return False
        edges = [
            piece.right for other in self._rows[first : last + 1][-20:] for piece in other.pieces
        ]
        return all(
            any(abs(piece.right - edge) < row.size for edge in edges)
            for piece in self._rows[below].pieces[1:]
        )

    def _figure_tables(self, start: int, stop: int) -> Iterator[Table]:
        rows = self._rows
        at = start
        while (
            first := next((i for i in range(at, stop) if self._has_figures(i)), None)
        ) is not None:
            last = first
            for at in range(first + 1, stop):
                if self._has_figures(at):
                    last = at
                elif self._is_new_header(at, rows[first : last + 1]):
                    break
            else:
                at = stop
            if not self._is_mostly_words(start, first, last, at) and (
                table := self._figure_table(first, last, at)
            ):
                yield table
            at = max(at, last + 1)
            start = at

    def _is_mostly_words(self, start: int, first: int, last: int, stop: int) -> bool:
        """A stray number does not make a table of words one of figures."""
        split = sum(row.is_split for row in self._rows[first:stop])
        return sum(map(self._has_figures, range(first, last + 1))) * 5 < split

    def _has_figures(self, at: int) -> bool:
        row = self._rows[at]
        if row.is_split:
            figures = [piece for piece in row.pieces[1:] if piece.is_figure]
            is_worded = len(figures) * 2 < len(row.pieces) or _MARK.fullmatch(row.pieces[0].text)
            is_worded = is_worded or row.bold and len(figures) < len(row.pieces) - 1
            # "(1)" ends a column's name more often than it is a loss beside words.
            return any(not (is_worded and _MARK.fullmatch(piece.text)) for piece in figures)
        # Alone on its line, a figure is a cell only in line with the one above or below.
        near = self._rows[max(at - 2, 0) : at + (0 if _MARK.fullmatch(row.text) else 3)]
        return row.pieces[0].is_figure and any(
            piece.is_figure and abs(piece.right - row.right) < row.size
            for other in near
            for piece in other.pieces[1:]
        )

    def _is_new_header(self, at: int, above: Sequence[Row]) -> bool:
        row, size = self._rows[at], self._rows[at].size
        figures = [piece for other in above[-8:] for piece in other.pieces[1:] if piece.is_figure]
        margin = min(other.left for other in above[-20:]) + size * 4
        over = [
            piece
            for piece in row.pieces
            if piece.left > margin
            and any(piece.left < f.right and f.left - size * 3 < piece.right for f in figures)
        ]
        if not over or self._is_in_a_row(at) or self._is_centred_section(at, above[-20:]):
            return False
        if row.left > margin:
            is_close = self._rows[at - 1].drop_to(row) < 1.7
            return not (is_close and row.text.lstrip("(")[:1].islower())
        if all(_YEAR.search(piece.text) for piece in over):
            return len(over) > 1 or row.bold
        if all(piece.text.lstrip("$€£(<>~")[:1].isdigit() for piece in over) and not row.bold:
            return False
        is_varied = len({piece.text for piece in over}) > 1
        return (row.bold and not above[-1].bold) or (len(over) > 1 and (row.bold or is_varied))

    def _is_in_a_row(self, at: int) -> bool:
        """Whether it is a line of a wrapped cell, beside figures on another line."""
        row = self._rows[at]
        for other in range(max(at - 3, 0), min(at + 4, len(self._rows))):
            upper, lower = (self._rows[i] for i in sorted((at, other)))
            if other != at and lower.is_drawn_within([upper]) and self._has_figures(other):
                return abs(min(row.drawn) - min(self._rows[other].drawn)) < 12
        return False

    def _is_centred_section(self, at: int, rows: Sequence[Row]) -> bool:
        """As "ASSETS" is, in the middle of a balance sheet and with no column names below it."""
        row = self._rows[at]
        left, right = min(other.left for other in rows), max(other.right for other in rows)
        values = [piece.left for other in rows for piece in other.pieces[1:] if piece.is_figure]
        if row.is_split or row.left > min(values, default=right) - row.size * 4:
            return False
        if abs(row.whole.middle - (left + right) / 2) > (right - left) * 0.3 or is_scale_line(
            row.text
        ):
            return False
        below = range(at + 1, min(at + 5, len(self._rows)))
        ends = (i for i in below if self._rows[i].is_split or self._rows[i].left > row.left)
        return self._has_figures(next(ends, at))

    def _figure_table(self, first: int, last: int, stop: int) -> Table | None:
        rows = self._rows
        # A label may stand a little higher than its figures.
        is_raised = first > self._floor and rows[first - 1].drop_to(rows[first]) < 0.85
        columns, _ = columns_of(rows[first - is_raised : last + 1])
        if len(columns) < 2:
            return None
        if self._names_with_numbers(first, last, columns):
            return self._table(min(self._header_start(first, columns), first), first + 1, stop)
        start = first
        # Sections and the first lines of wrapped cells stand between the header and the figures.
        while start > max(self._floor, first - _MOST_LABEL_LINES) and (
            self._is_body_line(start - 1, columns)
            or self._is_centred_section(start - 1, rows[first : last + 1][:20])
        ):
            start -= 1
        top = self._header_start(start, columns)
        if top == start:
            start = first
            while start > self._floor and self._completes(start - 1, columns):
                start -= 1
            top = start
        return self._table(top, start, stop)

    def _is_body_line(self, at: int, columns: list[Column]) -> bool:
        row, below = self._rows[at], self._rows[at + 1]
        if row.drop_to(below) > _WIDEST_ROW_GAP * 0.8:
            return False
        if row.is_split or row.left > columns[0].right:
            return self._is_in_a_row(at) and not row.bold
        values = next((column for column in columns[1:] if column.holds_figures), columns[-1])
        is_name = len(row.text.split()) <= 18 and not row.text.endswith((".", "follows:"))
        return row.right < values.left or (is_name and row.left < columns[0].middle)

    def _completes(self, at: int, columns: list[Column]) -> bool:
        """With no header above, a line is part of the table only if a row goes on from it."""
        row, below = self._rows[at], self._rows[at + 1]
        is_label = row.right < columns[1].left and row.drop_to(below) < 1.5
        goes_on = below.text[0].islower() or below.left > columns[0].right
        return (is_label and goes_on) or self._is_in_a_row(at)

    def _names_with_numbers(self, first: int, last: int, columns: list[Column]) -> bool:
        """Sizes, quantities or rates can name columns, if they are set apart from the figures."""
        row, body = self._rows[first], self._rows[first + 1 : last + 1]
        if not body or len(row.pieces) < 3 or any(sign in row.text for sign in "$€£"):
            return False
        label = columns[0].cells.get(row)
        if label and is_scale_line(label.text):
            return True
        if not label and (not columns[0].cells or self._completes(first - 1, columns)):
            return False
        is_apart = not label or (row.bold and not any(other.bold for other in body))
        numbers = [piece.text.replace(",", "") for piece in row.pieces if piece.is_figure]
        is_series = all(map(str.isdecimal, numbers)) and numbers == sorted(numbers, key=int)
        return is_apart and is_series and len(set(numbers)) == len(numbers) > 1

    def _header_start(self, start: int, columns: list[Column]) -> int:
        rows, top = self._rows, start
        stub, right = columns[0], columns[-1].right
        for at in range(start - 1, max(self._floor, start - _MOST_HEADER_LINES) - 1, -1):
            row = rows[at]
            if row.drop_to(rows[at + 1]) > (
                _WIDEST_HEADER_GAP if at + 1 < start else _WIDEST_ROW_GAP
            ):
                break
            if row.is_split:
                if sum(piece.is_figure for piece in row.pieces) > 1 and self._has_figures(at):
                    break
                if max(len(piece.words) for piece in row.pieces[1:]) > 16:
                    break
            elif row.left < stub.middle:
                # A line of the first column's name, if more of the header stands above it.
                if row.right > columns[1].left or (top - at > 2):
                    break
                continue
            elif not self._spans_columns(at, columns):
                break
            top = at
        # The first column's name may stand a line higher than all the others.
        if self._floor < top < start:
            row = rows[top - 1]
            if row.right < columns[1].left and min(row.drawn) > min(rows[top].drawn):
                top -= 1
        return top

    def _spans_columns(self, at: int, columns: list[Column]) -> bool:
        """A line alone is a name, unless it is a title centred over the labels too."""
        row, piece = self._rows[at], self._rows[at].pieces[0]
        left, right = columns[0].left, columns[-1].right
        if len(piece.words) > 16 or piece.left > right:
            return False
        rule = self._rules.under(piece, row, self._rows[at + 1])
        if rule and rule.left > columns[0].middle:
            return True
        if any(min(row.drawn) > min(other.drawn) for other in self._rows[at + 1 : at + 3]):
            return True
        is_centred = abs(piece.middle - (left + right) / 2) < (right - left) * 0.04
        is_close = row.drop_to(self._rows[at + 1]) < 2.2
        return is_close and not is_centred and piece.left > columns[0].right - row.size * 2

    def _word_table(self, start: int, stop: int) -> list[Table]:
        rows = self._rows
        while start < self._floor:
            start += 1
        split = [row for row in rows[start:stop] if row.is_split]
        if len(split) < 2 or is_prose([[p.text for p in row.pieces] for row in split]):
            return []
        columns, misfits = columns_of(split)
        if len(columns) < 2 or misfits * 4 > len(split):
            return []
        body = start + self._name_lines(start, stop, columns)
        top = self._header_start(body, columns) if body > start else start
        table = self._table(min(top, start), body, stop)
        return [table] if table else []

    def _name_lines(self, start: int, stop: int, columns: list[Column]) -> int:
        """How many lines of a table of words are its header, which must be set apart somehow."""
        rows = self._rows[start:stop]
        bold = next((at for at, row in enumerate(rows) if not row.bold), 0)
        if 0 < bold <= 5:
            return max(at for at in range(bold) if rows[at].right > columns[1].left) + 1
        ruled = [
            at + 1
            for at, (row, below) in enumerate(pairwise(rows))
            if all(self._rules.under(piece, row, below) for piece in row.pieces)
        ]
        if ruled and ruled[0] <= 3 and len(ruled) * 3 <= len(rows):
            return ruled[0]
        first = rows[0]
        if len(columns) < 3 or len(rows) < 3 or any(map(str.isdigit, first.text)):
            return 0
        if any(piece.text.endswith(":") or len(piece.words) > 5 for piece in first.pieces):
            return 0
        numbered = [
            all(
                any(map(str.isdigit, piece.text))
                for row, piece in c.cells.items()
                if row is not first
            )
            for c in columns
            if first in c.cells and len(c.cells) > 1
        ]
        return int(any(numbered) or first not in columns[0].cells)

    def _table(self, top: int, start: int, stop: int) -> Table | None:
        """The header runs from `top` to `start`, and the body from there."""
        head, rows = self._rows[top:start], self._rows[start:stop]
        last = max((at for at, row in enumerate(rows) if row.is_split), default=-1)
        columns, misfits = columns_of(rows[: last + 1])
        if len(columns) < 2:
            return None
        rows = rows[: last + 1] + _tail(rows[last:], columns)
        for row in rows:
            if not row.is_split:
                _place(row, columns)
        lead, names = _scale_apart(head, columns)
        join_strays(columns, [piece for row in names[-2:] for piece in row.pieces])
        if len(columns) < 2:
            return None
        if names:
            add_empty_columns(max(names[-2:], key=lambda row: len(row.pieces)), columns)
        body = Body(rows, columns, self._rules)
        is_sure = misfits * 3 <= len(rows)
        header = header_of(names, rows[0], columns, self._rules) if names and is_sure else None
        cells = list(body.rows())
        if sum(not isinstance(row, Section) for row in cells) < (1 if header else 2):
            return None
        if not header:
            cells = [*([piece.text for piece in row.pieces] for row in names), *cells]
        used = [*head, *(row for group in body.groups for row in group)]
        self._floor = top + len(used)
        drawn = {index for row in used for index in row.drawn}
        table = Table(cells, columns, header, lead, drawn, is_headless=not names)
        return (
            table if columns[0].cells or table.names[:1] not in ([], [""]) else table.unlabelled()
        )


def _crosses(row: Row, split: Row) -> bool:
    """Whether a line runs from the first cell of a split row on into its others."""
    second = split.pieces[1]
    if row.left > split.pieces[0].right:
        return (
            len(row.text.split()) > 9
            and sum(p.left < row.right and row.left < p.right for p in split.pieces) > 1
        )
    return row.right > second.middle and len(row.text.split()) > 3


def _tail(rows: Sequence[Row], columns: list[Column]) -> list[Row]:
    """The lines after the last split row that may still belong to its cells."""
    tail = []
    for above, row in pairwise(rows):
        under = sum(column.overlap(row.whole) > 0 for column in columns)
        if under != 1 or above.drop_to(row) > 1.7 or not row.text.strip("_ "):
            break
        tail.append(row)
    return tail


def _place(row: Row, columns: list[Column]) -> None:
    piece = row.whole
    under = [column for column in columns if column.overlap(piece) > 0]
    column = under[0] if len(under) == 1 else columns[0]
    if not under and piece.is_figure:
        column = max(columns, key=lambda column: column.overlap(piece))
    elif not under:
        column = next((c for c in reversed(columns) if c.left < piece.left), columns[0])
    if column.holds_figures and not piece.is_figure and piece.text[0].isupper():
        column = columns[0]
    column.take(row, piece, widen=len(under) == 1 and column is under[0])


def _scale_apart(head: Sequence[Row], columns: list[Column]) -> tuple[list[str], list[Row]]:
    """A scale in the corner, or across all columns, is said of the table and names no column."""
    corner = [row.pieces[0] for row in head if row.left < columns[0].middle]
    lead: list[Piece] = []
    for at, piece in enumerate(corner):
        rest = corner[at:]
        if is_scale_line(" ".join(each.text for each in rest)):
            lead = rest
            break
        if is_scale_line(piece.text):
            lead = [piece]
            break
    texts = [" ".join(piece.text for piece in lead)] if lead else []
    names = []
    for row in head:
        pieces = [piece for piece in row.pieces if piece not in lead]
        if len(pieces) == 1 and is_scale_line(pieces[0].text) and _is_over_all(pieces[0], columns):
            texts.append(pieces.pop().text)
        if pieces:
            names.append(Row(pieces, row.bottom, row.size, row.drawn))
    return texts, names


def _is_over_all(piece: Piece, columns: list[Column]) -> bool:
    left, right = columns[1].left, columns[-1].right
    return len(columns) == 2 or abs(piece.middle - (left + right) / 2) < (right - left) * 0.2


def is_prose(run: Sequence[Sequence[str]]) -> bool:
    """Columns of running text look like a table of words, but their sentences carry on."""
    cells = [cell for line in run for cell in line]
    is_wordy = all(median(len(line[side].split()) for line in run) >= 4 for side in (0, -1))
    return is_wordy and sum(cell[0].islower() for cell in cells) * 4 >= len(cells)
