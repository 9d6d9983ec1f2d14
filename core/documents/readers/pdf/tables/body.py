"""The body of a table: its columns, its rows with wrapped cells made whole, and its sections."""

import re
from bisect import insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Protocol

from core.documents.document import Section
from core.documents.readers.pdf.tables.rows import DATE, NARROW_GAP, Piece, Row, Rules, is_figure

_OPEN_END = re.compile(
    r"(?i)(?:[,&/\ufffe]|\w-|\b(?:and|or|of|to|for|in|on|from|by|with|the|at|as|per|before|including"
    r"|excluding))$"
)
_TOTAL = re.compile(r"(?i)(?:sub-?)?totals?\b|net cash\b")
# In ems: rows closer than this overlap, as a figure does that is centred on two lines of label.
_OVERLAP = 0.85
_MOST_LEADING = 1.7


class Span(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def right(self) -> float: ...


@dataclass(eq=False)
class Column:
    left: float
    right: float
    cells: dict[Row, Piece] = field(default_factory=dict)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def holds_figures(self) -> bool:
        return sum(piece.is_figure for piece in self.cells.values()) * 2 > len(self.cells)

    @property
    def holds_shares(self) -> bool:
        """The sign is often printed in the first row only."""
        top = max(self.cells, key=lambda row: row.bottom, default=None)
        return top is not None and "%" in self.cells[top].text

    def overlap(self, other: Span) -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def take(self, row: Row, piece: Piece, *, widen: bool = True) -> None:
        if widen:
            self.left, self.right = min(self.left, piece.left), max(self.right, piece.right)
        if other := self.cells.get(row):
            words = sorted(other.words + piece.words, key=lambda word: word.left)
            piece = Piece(words, piece.bold and other.bold, other.line)
        self.cells[row] = piece


def columns_of(rows: Sequence[Row]) -> tuple[list[Column], int]:
    """The columns of the split rows, and in how many rows a cell did not fit them.

    The fullest rows set the columns, so that a cell which spans two does not join them. The first
    column is for labels, and is empty if every row opens with a figure.
    """
    columns: list[Column] = []
    misfits = set()
    split = [row for row in rows if row.is_split]
    for row in sorted(split, key=lambda row: (-len(row.pieces), -_ink(row))):
        for whole in row.pieces:
            spans = sum(column.overlap(whole) > 0 for column in columns) > 1
            is_figures = spans and all(is_figure(word.text) for word in whole.words)
            for piece in (
                whole.split(0 if is_figures else row.size * NARROW_GAP) if spans else [whole]
            ):
                under = [column for column in columns if column.overlap(piece) > 0]
                if not under:
                    under = [Column(piece.left, piece.right)]
                    insort(columns, under[0], key=lambda column: column.left)
                free = [column for column in under if row not in column.cells] or under
                column = free[-1] if piece.is_figure else free[0]
                is_doubled = row in column.cells and piece.is_figure and column.cells[row].is_figure
                if is_doubled or (len(under) > 1 and column is not columns[0]):
                    misfits.add(row)
                column.take(row, piece, widen=len(under) == 1)
    if len(columns) > 1 and columns[0].holds_figures and columns[1].holds_figures:
        edge = columns[0].left - split[0].size * 3
        labels = [row for row in rows if row.right < columns[0].left]
        left = min((row.left for row in labels), default=edge)
        columns.insert(0, Column(left, max((row.right for row in labels), default=edge)))
    return columns, len(misfits)


def place(row: Row, columns: list[Column]) -> None:
    """Put a line of one piece in its column. One that fits none is a label."""
    piece = row.whole
    under = [column for column in columns if column.overlap(piece) > 0]
    column = under[0] if len(under) == 1 else columns[0]
    if not under and piece.is_figure:
        column = max(columns, key=lambda column: column.overlap(piece))
    elif not under:
        column = next((c for c in reversed(columns) if c.left < piece.left), columns[0])
    if column.holds_figures and not piece.is_figure and piece.text[0].isupper():
        column = columns[0]
    column.take(row, piece, widen=under == [column])


def _ink(row: Row) -> float:
    return sum(piece.right - piece.left for piece in row.pieces)


def join_strays(columns: list[Column], names: Sequence[Span]) -> None:
    """An indented label or a centred dash is in its neighbour's column, unless it has a name."""

    def name_of(column: Column) -> Span | None:
        return next((piece for piece in names if column.overlap(piece) > 0), None)

    while True:
        pairs = [
            (b.left - a.right, a, b)
            for a, b in pairwise(columns)
            if a.cells.keys().isdisjoint(b.cells)
            and a.holds_figures == b.holds_figures
            and a.cells
            and (len({name_of(a), name_of(b)} - {None}) < 2 or a is columns[0])
            and not (a is columns[0] and name_of(b))
        ]
        if not pairs:
            return
        _, a, b = min(pairs, key=lambda pair: pair[0])
        a.right = b.right
        a.cells |= b.cells
        columns.remove(b)


class Body:
    def __init__(self, rows: Sequence[Row], columns: list[Column], rules: Rules) -> None:
        self.columns, self._rules = columns, rules
        self._cells = {
            row: {at: column.cells[row] for at, column in enumerate(columns) if row in column.cells}
            for row in rows
        }
        whole = [row for row in rows if row.is_split]
        steps = [(a, b) for a, b in pairwise(rows) if self._figures(a) & self._figures(b)]
        self._pitch = median([a.drop_to(b) for a, b in steps] or [0])
        self._by_columns = sum(b.is_drawn_within([a]) for a, b in steps) * 2 > len(steps)
        self._capitals = sum(
            row.text[0].islower() for row in whole if 0 in self._cells[row]
        ) * 2 <= len(whole)
        self.groups: list[list[Row]] = []
        for row, following in zip(rows, [*rows[1:], None], strict=True):
            if self.groups and self._continues(self.groups[-1], row, following):
                self.groups[-1].append(row)
            else:
                self.groups.append([row])
        # What follows the last row and does not complete it is a note.
        while self.groups and self._is_label(self.groups[-1]):
            self.groups.pop()

    def rows(self) -> Iterator[list[str] | Section]:
        """A section runs until its rows' indent ends or, with none, up to its total."""
        opened: list[tuple[str, float]] = []
        indented = False
        for group, following in zip(self.groups, [*self.groups[1:], None], strict=True):
            cells, left = self._texts(group), group[0].left
            slack = group[0].size * 0.3
            is_section, is_total = self._is_label(group), bool(_TOTAL.match(cells[0]))
            before = len(opened)
            if is_section or (cells[0] and indented and not is_total):
                opened = [(name, at) for name, at in opened if at < left - slack]
            if is_section:
                yield Section(cells[0], tuple(name for name, _ in opened))
                # A centred heading has no indent to compare with.
                opened.append((cells[0], min(left, following[0].left) if following else left))
                indented = following is not None and following[0].left > left + slack
                continue
            if len(opened) < before:
                yield Section("", tuple(name for name, _ in opened))
            yield cells
            if is_total and opened:
                opened.pop()
                indented = True
                yield Section("", tuple(name for name, _ in opened))

    def _texts(self, group: list[Row]) -> list[str]:
        return [
            "\n".join(column.cells[row].text for row in group if row in column.cells)
            for column in self.columns
        ]

    def _is_label(self, group: list[Row]) -> bool:
        return all(self._cells[row].keys() == {0} for row in group)

    def _figures(self, row: Row) -> set[int]:
        return {at for at, piece in self._cells[row].items() if at and piece.is_figure}

    def _continues(self, group: list[Row], row: Row, following: Row | None) -> bool:
        """Whether `row` is a further line of the table row that `group` has begun."""
        last, cells = group[-1], self._cells[row]
        above = {at: (line, piece) for line in group for at, piece in self._cells[line].items()}
        figures = {at for line in group for at in self._figures(line)}
        if figures & self._figures(row):
            return False
        if not self._by_columns and row.is_drawn_within(group):
            return True
        opens_next = following and not self._by_columns and following.is_drawn_within([row])
        if opens_next and not self._is_label(group):
            return False
        drop = last.drop_to(row)
        shared = [at for at in cells if at in above]
        if drop < _OVERLAP:
            return True
        if drop > _MOST_LEADING or (figures and self._figures(row)):
            return False
        if not shared:
            return self._is_label(group) or (self._is_label([row]) and row.text[0].islower())
        if any(self._is_ruled(*above[at], row) for at in shared):
            return False
        if self._is_label(group) and above[0][1].text.endswith(":"):
            return False
        is_tight = drop < self._pitch * 0.9
        signs = [self._wrap_sign(at, above[at][1], cells[at], row.size) for at in shared]
        if self._is_label([row]) and not self._is_label(group):
            # Under a whole row, a label alone more often opens the next row or a section.
            if following and row.drop_to(following) < drop * 0.9:
                return False
            return signs[0] == 2 or (is_tight and not cells[0].text.endswith(":"))
        if self._is_label(group):
            is_period = len(group) == 1 and DATE.fullmatch(last.text) and signs[0] < 2
            return not is_period and (signs[0] > 0 or is_tight)
        if 0 not in cells and not self._figures(row):
            return min(signs) > 0 or len(cells) * 2 <= len(above)
        return min(signs) > 0 and (max(signs) == 2 or len(cells) != len(above))

    def _is_ruled(self, upper: Row, piece: Piece, row: Row) -> bool:
        return self._rules.under(piece, upper, row) is not None

    def _wrap_sign(self, at: int, upper: Piece, lower: Piece, size: float) -> int:
        """2: the words say that the cell goes on. 1: its next word would not have fitted."""
        if upper.is_figure or lower.is_figure:
            return 0
        is_open = _OPEN_END.search(upper.text) or upper.text.count("(") > upper.text.count(")")
        if is_open or (self._capitals and lower.text.lstrip("(")[:1].islower()):
            return 2
        column, word = self.columns[at], lower.words[0]
        edge = column.right
        if not at and len(self.columns) > 1 and self.columns[1].holds_figures:
            edge = max(edge, self.columns[1].left - size * 4)
        is_full = upper.right + size * 0.3 + word.right - word.left > edge
        is_long = len(upper.words) > 2 or at > 0
        return int(is_full and is_long and (upper.bold == lower.bold or not upper.bold))
