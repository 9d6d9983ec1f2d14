"""Finds which rows of a page are tables, and where each one's header ends."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from core.documents.document import Section
from core.documents.readers.pdf.tables.body import Column, columns_of
from core.documents.readers.pdf.tables.rows import Row, Rules
from core.documents.readers.pdf.tables.table import Table, table_of
from core.text.scales import is_scale_line

# In ems.
_WIDEST_ROW_GAP = 4.5
_WIDEST_HEADER_GAP = 2.6
_MOST_HEADER_LINES = 14
_MOST_LABEL_LINES = 6
_MARK = re.compile(r"\(\d\)")
_CLAUSE = re.compile(r"(?i)(?:section|article|item|clause|§)? ?\(?[a-z]?\.?\d[\d.]*[a-z]?\W{0,2}")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


class Finder:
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
                continue
            is_prose = _crosses(row, rows[last]) and not self._is_long_section(at, first, last)
            is_list = at - last > _MOST_LABEL_LINES and row.right < rows[last].pieces[1].left
            if is_prose or is_list:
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
            is_marked = bool(_MARK.fullmatch(row.pieces[0].text))
            is_worded = is_marked or len(figures) * 2 < len(row.pieces)
            is_worded = is_worded or (row.bold and len(figures) < len(row.pieces) - 1)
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
        # Among figures such as 1875, the like of 2051 is no year.
        if any(f.text.isdecimal() and len(f.text) > 3 for f in figures):
            over = [piece for piece in over if not piece.text.isdecimal() or row.bold]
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
        return self._table(top, self._past_worded_rows(top, start, columns), stop)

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
        body = rows[start : start + 8]
        # Where rows stand far apart, so do the lines of the header.
        pitch = max([a.drop_to(b) for a, b in pairwise(body)][:3] or [0])
        usual = min(max(_WIDEST_HEADER_GAP, pitch * 1.1), _WIDEST_ROW_GAP)
        largest = max(row.size for row in body) * 1.4
        for at in reversed(range(max(self._floor, start - _MOST_HEADER_LINES), start)):
            row, below = rows[at], rows[at + 1]
            is_within = any(lower.is_drawn_within([row]) for lower in rows[at + 1 : start])
            gap = _WIDEST_ROW_GAP if at + 1 == start else usual
            if (row.drop_to(below) > gap and not is_within) or row.size > largest:
                break
            is_labelled = row.left < columns[0].middle or (
                not columns[0].cells and not row.is_split and row.left < columns[1].left - 3
            )
            if is_labelled and row.pieces[0].right > columns[1].middle:
                break
            if is_labelled and top < start and not is_within and self._is_top(at, columns):
                break
            if row.is_split:
                if sum(piece.is_figure for piece in row.pieces) > 1 and self._has_figures(at):
                    break
                if max(len(piece.words) for piece in row.pieces[1:]) > 16:
                    break
            elif top == start and is_scale_line(row.text):
                continue
            elif is_labelled:
                # A line of the first column's name, if more of the header stands above it.
                is_alike = top == start or abs(row.size - rows[top].size) < 1
                if len(row.pieces) > 1 or top - at > 2 or not is_alike or row.text[-1] in ".:":
                    break
                top = at if is_within else top
                continue
            elif not is_within and not self._spans_columns(at, columns):
                break
            top = at
        return top

    def _is_top(self, at: int, columns: list[Column]) -> bool:
        """Whether a row stands outside the table, above its top rule."""
        return self._is_ruled_off(at, columns) and not (at and self._is_ruled_off(at - 1, columns))

    def _is_ruled_off(self, at: int, columns: list[Column]) -> bool:
        row, below = self._rows[at], self._rows[at + 1]
        rules = self._rules.between(row.bottom, below.bottom + below.size * 0.6, columns[0].middle)
        return any(rule.right > columns[-1].middle for rule in rules)

    def _past_worded_rows(self, top: int, start: int, columns: list[Column]) -> int:
        """Rows of words above the first figures are data, if the header is set apart from them."""
        for at in range(top + 1, start):
            above, row = self._rows[at - 1], self._rows[at]
            is_labelled = row.left < columns[0].middle and not is_scale_line(row.pieces[0].text)
            if not (is_labelled and row.is_split) or row.bold or row.is_drawn_within([above]):
                continue
            if _YEAR.search(row.pieces[-1].text) or len(above.pieces) < len(row.pieces) - 1:
                continue
            is_apart = above.is_split and (above.bold or self._is_ruled_off(at - 1, columns))
            # Such as "7 years" under a year.
            is_counted = all(piece.text[0].isdigit() for piece in row.pieces[1:])
            if (is_apart and len(above.pieces) >= len(columns) * 0.6) or (
                is_counted and _YEAR.search(above.text)
            ):
                return at
        return start

    def _spans_columns(self, at: int, columns: list[Column]) -> bool:
        """A line alone is a name, unless it is a title centred over the labels too."""
        row, below = self._rows[at], self._rows[at + 1]
        piece, left, right = row.whole, columns[0].left, columns[-1].right
        if (
            len(piece.words) > 16
            or piece.left > right
            or (len(piece.words) > 6 and piece.text[-1] == ".")
        ):
            return False
        rule = self._rules.under(piece, row, below)
        if rule and rule.left > columns[0].middle:
            return True
        is_centred = abs(piece.middle - (left + right) / 2) < (right - left) * 0.04
        is_over = piece.middle > columns[1].left - row.size * 4
        is_clear = piece.left > columns[0].right - row.size * 2
        return not is_centred and is_over and is_clear

    def _word_table(self, start: int, stop: int) -> list[Table]:
        start = max(start, self._floor)
        rows = self._rows[start:stop]
        split = [row for row in rows if row.is_split]
        if len(split) < 2:
            return []
        columns, misfits = columns_of(split)
        if len(columns) < 2 or misfits * 4 > len(split):
            return []
        body = start + self._name_lines(start, stop, columns)
        is_clauses = all(
            len(row.pieces) == 2 and _CLAUSE.fullmatch(row.pieces[0].text) for row in split
        )
        texts = [[piece.text for piece in row.pieces] for row in split]
        if is_clauses or (body == start and is_prose(texts)):
            return []
        top = min(start, self._header_start(body, columns)) if body > start else start
        table = table_of(self._rows[top:body], self._rows[body:stop], self._rules)
        if not table or not _is_drawn_together(table):
            return []
        # With nothing to mark it as a table, lines with paragraphs between them are a layout.
        if body == start and any(isinstance(row, Section) for row in table.rows):
            ends = (at for at in range(start + 1, stop) if not self._rows[at].is_split)
            end = next(ends, start)
            return [*self._word_table(start, end), *self._word_table(self._next_split(end), stop)]
        self._floor = top + len(table.lines)
        return [table]

    def _next_split(self, at: int) -> int:
        return next(
            (i for i in range(at, len(self._rows)) if self._rows[i].is_split), len(self._rows)
        )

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
        table = table_of(self._rows[top:start], self._rows[start:stop], self._rules)
        if table:
            self._floor = top + len(table.lines)
        return table


def _is_drawn_together(table: Table) -> bool:
    """A sidebar and the text beside it stand level, but are drawn far apart."""
    drawn = [index for row in table.lines for index in row.drawn]
    return max(drawn) - min(drawn) < len(drawn) * 1.2 + 1


def _crosses(row: Row, split: Row) -> bool:
    """Whether a line runs from the first cell of a split row on into its others."""
    second = split.pieces[1]
    if row.left > split.pieces[0].right:
        return (
            len(row.text.split()) > 9
            and sum(p.left < row.right and row.left < p.right for p in split.pieces) > 1
        )
    return row.right > second.middle and len(row.text.split()) > 3


def is_prose(run: Sequence[Sequence[str]]) -> bool:
    """Columns of running text look like a table of words, but their lines are full and carry on."""
    for side in (0, -1):
        texts = [line[side] for line in run]
        is_ragged = median(map(len, texts)) < max(map(len, texts)) * 0.65
        if is_ragged or median(len(text.split()) for text in texts) < 4:
            return False
    cells = [cell for line in run for cell in line]
    return sum(cell[0].islower() for cell in cells) * 4 >= len(cells)
