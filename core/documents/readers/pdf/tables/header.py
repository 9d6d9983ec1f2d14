"""Puts the lines above a table's body over the columns that they name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from core.documents.readers.pdf.page import Rule
from core.documents.readers.pdf.tables.body import Column
from core.documents.readers.pdf.tables.rows import DATE, NARROW_GAP, Piece, Row, Rules

_PERIOD = re.compile(r"(?i)\b(?:(?:19|20)\d\d|ended|ending|as (?:of|at)|years?|quarters?)\b")
_OPENS_DATE = re.compile(r"(?i)(?:\b(?:ended|ending|as\s(?:of|at)|fiscal|year)|\s\d\d?,?)$")
_TWO_YEARS = re.compile(r"^(?:19|20)\d\d (?:[$€£]\w? ?)?(?:19|20)\d\d")
_UNFINISHED = re.compile(r"(?i)\b(?:vs|versus|of|to|and|from|over)\W*$")


@dataclass(eq=False)
class Name:
    """A header cell: its lines, the rule below it, and the columns from `first` to `last`."""

    text: str
    left: float
    right: float
    top: Row
    foot: Row
    drawn: int
    rule: Rule | None
    first: int = 0
    last: int = 0

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


@dataclass
class Header:
    """`tiers` run from the top down."""

    tiers: list[list[Name]]

    def names(self, count: int) -> list[str]:
        every = [name for tier in self.tiers for name in tier]
        return [
            "\n".join(name.text for name in every if name.first <= at <= name.last)
            for at in range(count)
        ]

    def printed(self, count: int) -> list[list[str | None]]:
        """Its rows, with each wrapped name made whole in the lowest row that it can have."""
        rows: list[list[str | None]] = []
        tops: list[tuple[Name, int] | None] = [None] * count
        for name in (name for tier in reversed(self.tiers) for name in tier):
            span, below = range(name.first, name.last + 1), tops[name.first]
            if below and (below[0].first, below[0].last) == (name.first, name.last):
                level = below[1]
                rows[level][name.first] = f"{name.text}\n{rows[level][name.first]}"
            else:
                level = max(top[1] + 1 if top else 0 for top in (tops[at] for at in span))
                rows += [[""] * count for _ in range(level + 1 - len(rows))]
                rows[level][name.first : name.last + 1] = [name.text, *[None] * (len(span) - 1)]
            for at in span:
                tops[at] = name, level
        return rows[::-1]

    def cut(self, first: int, stop: int) -> "Header":
        """The header of those columns alone."""
        return Header(
            [
                [
                    replace(
                        n, first=max(n.first, first) - first, last=min(n.last, stop - 1) - first
                    )
                    for n in tier
                    if n.last >= first and n.first < stop
                ]
                for tier in self.tiers
            ]
        )


def tiers_of(
    rows: Sequence[Row], body: Row, columns: list[Column], rules: Rules
) -> list[list[Name]]:
    """The header's cells from the top down, those that stand side by side in one tier."""
    names: list[Name] = []
    for at, row in enumerate(rows):
        pieces = [part for piece in row.pieces for part in _parted(piece, row.size, columns)]
        for before, piece in pairwise([None, *pieces]):
            assert piece
            lower = (other for other in rows[at + 1 :] if _overlaps(piece, other.pieces))
            below = next(lower, body)
            rule = rules.under(piece, row, below)
            opens_line = not before or before.line != piece.line
            if opens_line and (name := _wrapped_from(piece, row, names, rows)):
                name.text += f"\n{piece.text}"
                name.left, name.right = min(name.left, piece.left), max(name.right, piece.right)
                name.foot, name.drawn, name.rule = row, piece.line, rule
            else:
                names.append(Name(piece.text, piece.left, piece.right, row, row, piece.line, rule))
    # A rule under several names says nothing of any one's columns.
    shared = [rule for rule, count in Counter(name.rule for name in names).items() if count > 1]
    tiers: list[list[Name]] = []
    for name in sorted(names, key=lambda name: name.foot.bottom):
        name.rule = None if name.rule in shared else name.rule
        tier = tiers[0] if tiers else []
        beside = min(tier, key=lambda other: abs(other.middle - name.middle), default=None)
        is_level = beside and name.foot.drop_to(beside.top) < 0.7
        if is_level and all(name.right < other.left or other.right < name.left for other in tier):
            tier.append(name)
        else:
            tiers.insert(0, [name])
    return [sorted(tier, key=lambda name: name.left) for tier in tiers]


def _overlaps(piece: Piece, others: list[Piece]) -> bool:
    return any(other.left < piece.right and piece.left < other.right for other in others)


def _parted(piece: Piece, size: float, columns: list[Column]) -> list[Piece]:
    """Names of close columns stand hardly further apart than words do."""
    under = [column for column in columns if column.overlap(piece) > 0]
    for gap in (size * NARROW_GAP, 0) if len(under) > 1 else ():
        parts = piece.split(gap)
        owners = [[column for column in under if column.overlap(part) > 1] for part in parts]
        if len(parts) < 2 or not all(
            a and b and a[-1].left < b[0].left for a, b in pairwise(owners)
        ):
            continue
        # A mere space parts only years and the like, or names that end where their columns do.
        is_flush = all(abs(p.right - o[0].right) < 1 for p, o in zip(parts, owners, strict=True))
        if gap or is_flush or all(part.text[-1].isdigit() for part in parts):
            return parts
    return [piece]


def _wrapped_from(piece: Piece, row: Row, names: list[Name], rows: Sequence[Row]) -> Name | None:
    """A file that draws a header cell by cell draws a name's next line right after it."""
    drawn = [name for name in names if name.drawn == piece.line - 1]
    name = max(drawn, key=lambda name: name.left, default=None)
    if not name or name.rule or name.right < piece.left or piece.right < name.left:
        return None
    edges = (name.left - piece.left, name.right - piece.right, name.middle - piece.middle)
    if name.foot.drop_to(row) > 1.7 or min(map(abs, edges)) > row.size * 0.7:
        return None
    # Drawn a line at a time, the last name of one line comes right before the first of the next.
    is_cell_by_cell = len(row.pieces) < len(name.foot.pieces) or any(
        lower.is_drawn_within([upper]) for upper, lower in combinations(rows, 2)
    )
    is_cell_by_cell |= len(row.pieces) == 1 and not piece.text[0].isupper() and len(piece.text) < 4
    others = [p for p in row.pieces if p.left < name.right and name.left < p.right]
    return name if is_cell_by_cell and len(others) == 1 else None


def add_empty_columns(names: list[Name], columns: list[Column]) -> None:
    """Where names outnumber the columns, one that is over no cell heads a column left empty."""
    for name in names:
        is_spare = sum(other.left > columns[0].right for other in names) >= len(columns)
        if is_spare and all(column.overlap(name) <= 0 for column in columns):
            at = sum(column.right < name.left for column in columns)
            beside = columns[max(at - 1, 1) : at + 1]
            if at and all(any(column.overlap(other) > 0 for other in names) for column in beside):
                columns.insert(at, Column(name.left, name.right))


def header_of(tiers: list[list[Name]], columns: list[Column]) -> Header | None:
    """None if two names claim one column or have run together: then no name can be trusted."""
    header = Header([])
    for tier in reversed(tiers):
        _Tier(tier, columns, header).place()
        is_run_together = any(_TWO_YEARS.search(name.text) for name in tier)
        if is_run_together or any(a.last >= b.first for a, b in pairwise(tier)):
            return None
        header.tiers.insert(0, tier)
    return header


class _Tier:
    """Finds the columns of one tier's names, once those below it have theirs."""

    def __init__(self, names: list[Name], columns: list[Column], lower: Header) -> None:
        self._names, self._columns, self._size = names, columns, names[0].foot.size
        self._lower = [name for tier in lower.tiers for name in tier]
        self._lower_texts = lower.names(len(columns))
        # A column is as wide as its figures and its own name together.
        self._extents = [Column(column.left, column.right) for column in columns]
        for name in self._lower:
            if name.first == name.last:
                extent = self._extents[name.first]
                extent.left, extent.right = (
                    min(extent.left, name.left),
                    max(extent.right, name.right),
                )

    def place(self) -> None:
        for name in self._names:
            name.first, name.last = self._touched(name)
        named = [name for name in self._names if name.first]
        if not self._lower and (self._take_one_each(named) or self._take_percentages(named)):
            return
        for a, b in pairwise(self._names):
            self._share_out(a, b)
        loose = [name for name in named if not self._follow_rule(name)]
        if loose:
            for name in self._follow_repeats(named, loose):
                if len(named) > 1 or not self._take_dates(name):
                    self._centre(name, is_alone=len(named) == 1)
        for name in named:
            self._cover_groups(name)

    def _touched(self, name: Name) -> tuple[int, int]:
        extents = self._extents
        under = [at for at, extent in enumerate(extents) if extent.overlap(name) > self._size * 0.3]
        if under[:1] == [0] and name.left > extents[0].middle and len(under) > 1:
            under.pop(0)
        if under:
            return under[0], under[-1] if under[0] else 0
        # Figures keep to the right of their column, so a name in a gap belongs to those after it.
        after = sum(extent.middle < name.middle for extent in extents)
        if after == len(extents) or not self._columns[after].holds_figures:
            after = max(range(len(extents)), key=lambda at: extents[at].overlap(name))
        return after, after

    def _take_one_each(self, named: list[Name]) -> bool:
        """As many names as columns are theirs in order, however they are aligned."""
        columns = self._columns
        if len(named) != len(columns) - 1:
            return False
        for at, name in enumerate(named, 1):
            stop = columns[at + 1].middle if at + 1 < len(columns) else name.right
            if not columns[at - 1].middle < name.middle < stop:
                return False
        for at, name in enumerate(named, 1):
            name.first = name.last = at
        return True

    def _take_percentages(self, named: list[Name]) -> bool:
        """A share with no name often follows each amount, under the amount's name."""
        amounts, shares = self._columns[1::2], self._columns[2::2]
        if not len(amounts) == len(shares) == len(named):
            return False
        for at, name in enumerate(named):
            is_over = 2 * at < name.first <= name.last <= 2 * at + 2
            if not is_over or amounts[at].holds_shares or not shares[at].holds_shares:
                return False
        for at, name in enumerate(named):
            name.first, name.last = 2 * at + 1, 2 * at + 2
        return True

    def _share_out(self, a: Name, b: Name) -> None:
        """Two names that reach over one column: it is theirs whose only column it is."""
        if a.last == b.first:
            extent = self._extents[a.last]
            if a.first < a.last and (b.first == b.last or extent.middle > (a.right + b.left) / 2):
                a.last -= 1
            elif b.first < b.last:
                b.first += 1
            elif a.first > 1 and a.right < extent.middle:
                a.first = a.last = a.first - 1
            elif not a.first and b.left > a.right and len(self._extents) > 1:
                b.first = b.last = 1

    def _follow_rule(self, name: Name) -> bool:
        """A rule under one name alone says exactly which columns it spans."""
        rule = name.rule
        if not rule or rule.left < self._columns[0].middle:
            return False
        under = [at for at, c in enumerate(self._columns) if rule.left < c.middle < rule.right]
        return bool(under) and self._spread(name, under[0], under[-1])

    def _spread(self, name: Name, first: int, last: int) -> bool:
        """Give a name those columns, unless another of its tier has one of them."""
        others = (other for other in self._names if other is not name)
        if not first or any(other.last >= first and other.first <= last for other in others):
            return False
        name.first, name.last = first, last
        return True

    def _follow_repeats(self, named: list[Name], loose: list[Name]) -> list[Name]:
        """Where the names below repeat, each name above has one round. Returns those left loose."""
        lower = self._lower_texts
        if len({name.text for name in named}) < 2:
            return loose
        for start in range(1, named[0].first + 1):
            starts = [at for at in range(start, len(lower)) if lower[at] == lower[start]]
            if not lower[start] or not 2 <= len(starts) <= len(named):
                continue
            stop, one_round = starts[-1] + 1, lower[start + 1 : starts[1]]
            while stop < len(lower) and one_round and lower[stop] == one_round.pop(0):
                stop += 1
            if starts[1] - start > stop - starts[-1] and len(starts) == len(named):
                stop = min(len(lower), starts[-1] + starts[1] - start)
            placed = list(zip(named, pairwise([*starts, stop]), strict=False))
            if all(first <= name.first and name.last < end for name, (first, end) in placed):
                for name, (first, end) in placed:
                    if name in loose:
                        self._spread(name, first, end - 1)
                return [name for name in named[len(placed) :] if name in loose]
        return loose

    def _take_dates(self, name: Name) -> bool:
        """The like of "Year ended June 30," goes with all the dates below, wherever it stands."""
        dated = [at for at, text in enumerate(self._lower_texts) if at and DATE.fullmatch(text)]
        is_opening = _OPENS_DATE.search(name.text) and name.first in dated
        is_run = dated and len(dated) == dated[-1] - dated[0] + 1
        is_each_once = len({self._lower_texts[at] for at in dated}) == len(dated)
        return bool(is_opening and is_run and is_each_once) and self._spread(
            name, dated[0], dated[-1]
        )

    def _centre(self, name: Name, *, is_alone: bool) -> None:
        """Spread a group's name over the most columns that it stands in the middle of."""
        extents, size = self._extents, self._size
        own = extents[name.first]
        if name.first == name.last:
            edges = (name.left - own.left, name.right - own.right, name.middle - own.middle)
            is_lined_up = min(map(abs, edges)) < size * 0.6
            if is_lined_up and not (is_alone and self._is_period_of_all(name)):
                return
            if not self._lower and own.overlap(name) > 0:
                return
        lowest = max([other.last + 1 for other in self._names if other.last < name.first] or [1])
        stop = min(
            [other.first for other in self._names if other.first > name.last] or [len(extents)]
        )
        fits = []
        for first in range(lowest, name.first + 1):
            for last in range(name.last, stop):
                a, b = extents[first], extents[last]
                # The first column may begin anywhere in the gap before its figures.
                gap = extents[first + 1].left - a.right if first < last else size * 2
                most = (a.left + b.right) / 2
                least = most - min(gap, a.left - extents[first - 1].right) / 2
                off = max(least - name.middle, name.middle - most, size * 0.9)
                if off < size * 3 and self._may_span(name, first, last):
                    fits.append((off, first - last, first, last))
        if fits:
            name.first, name.last = min(fits)[2:]

    def _is_period_of_all(self, name: Name) -> bool:
        """A year, say, which a narrow table centres over its middle column."""
        return bool(self._lower and _PERIOD.search(name.text) and not _UNFINISHED.search(name.text))

    def _may_span(self, name: Name, first: int, last: int) -> bool:
        """Not part of a group below it, nor a name that reaches up beside it."""
        return not any(
            lower.first < first <= lower.last
            or lower.first <= last < lower.last
            or (first <= lower.first <= last and name.foot.drop_to(lower.top) < 0.5)
            for lower in self._lower
        )

    def _cover_groups(self, name: Name) -> None:
        """A name over part of a group is over all of it."""
        for lower in self._lower:
            if lower.first <= name.last and name.first <= lower.last:
                self._spread(name, min(name.first, lower.first), max(name.last, lower.last))
