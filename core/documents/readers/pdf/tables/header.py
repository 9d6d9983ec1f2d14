"""Puts the lines above a table's body over the columns that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from core.documents.readers.pdf.page import Rule
from core.documents.readers.pdf.tables.body import Column
from core.documents.readers.pdf.tables.rows import NARROW_GAP, Piece, Row, Rules

_PERIOD = re.compile(r"(?i)\b(?:(?:19|20)\d\d|ended|ending|as (?:of|at)|years?|quarters?)\b")
_UNFINISHED = re.compile(r"(?i)\b(?:vs|versus|of|to|and|from|over)\W*$")


@dataclass(eq=False)
class Name:
    """A header cell, over the columns from `first` to `last`."""

    text: str
    first: int
    last: int
    left: float
    right: float
    line: int


@dataclass
class Header:
    """`tiers` run from the top down. A name that wraps is in several."""

    tiers: list[list[Name]] = field(default_factory=list)

    def names(self, count: int) -> list[str]:
        return ["\n".join(name.text for name in self._over(at)) for at in range(count)]

    def _over(self, column: int) -> list[Name]:
        return [name for tier in self.tiers for name in tier if name.first <= column <= name.last]

    def printed(self, count: int) -> list[list[str | None]]:
        """Its rows, with each wrapped name made whole in the lowest row that it can have."""
        rows: list[list[str | None]] = []
        tops: list[tuple[Name, int] | None] = [None] * count
        for tier in reversed(self.tiers):
            for name in tier:
                span = range(name.first, name.last + 1)
                below = tops[name.first]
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


def header_of(rows: Sequence[Row], body: Row, columns: list[Column], rules: Rules) -> Header | None:
    """None if two names of one line claim one column: then no name can be trusted."""
    header = Header()
    for row, below in reversed(list(pairwise([*rows, body]))):
        tier = _Tier(row, below, columns, header, rules).names()
        if any(a.last >= b.first for a, b in pairwise(tier)):
            return None
        header.tiers.insert(0, tier)
    return header


def add_empty_columns(names: Row, columns: list[Column]) -> None:
    """A name over no figure, between names that have theirs, heads a column left empty."""
    taken = {column for column in columns for piece in names.pieces if column.overlap(piece) > 0}
    for piece in names.pieces:
        if all(column.overlap(piece) <= 0 for column in columns):
            at = sum(column.right < piece.left for column in columns)
            if taken.issuperset(columns[max(at - 1, 1) : at + 1]) and at:
                columns.insert(at, Column(piece.left, piece.right))
                taken.add(columns[at])


class _Tier:
    """One line of a header, placed once those below it have been."""

    def __init__(
        self, row: Row, below: Row, columns: list[Column], lower: Header, rules: Rules
    ) -> None:
        self._row, self._columns = row, columns
        self._lower = [name for tier in lower.tiers for name in tier]
        self._next = lower.tiers[0] if lower.tiers else []
        self._lower_names = lower.names(len(columns))
        # A column is as wide as its figures and its own name together.
        self._extents = [Column(column.left, column.right) for column in columns]
        for name in self._lower:
            if name.first == name.last:
                extent = self._extents[name.first]
                extent.left = min(extent.left, name.left)
                extent.right = max(extent.right, name.right)
        self._pieces = [part for piece in row.pieces for part in self._parted(piece)]
        self._rules = [rules.under(piece, row, below) for piece in self._pieces]

    def names(self) -> list[Name]:
        names = [
            Name(piece.text, *self._touched(piece), piece.left, piece.right, piece.line)
            for piece in self._pieces
        ]
        for a, b in pairwise(names):
            self._share_out(a, b)
        loose = []
        for name, rule in zip(names, self._rules, strict=True):
            if (
                name.first
                and not self._wraps(name, names)
                and not self._follow_rule(name, rule, names)
            ):
                loose.append(name)
        if not self._lower and self._take_percentages(names):
            return names
        if loose and not self._follow_repeats([name for name in names if name.first], loose):
            for name in loose:
                self._centre(name, names)
        for name in names:
            self._cover_groups(name, names)
        return names

    def _wraps(self, name: Name, names: list[Name]) -> bool:
        """A line that is drawn right before a name further along the next line is its start."""
        if any(other.line == name.line and other.left > name.left for other in names):
            return False
        for before, lower in pairwise([None, *self._next]):
            is_next = lower.line == name.line + 1 and not (before and before.line == lower.line)
            is_within = before is not None or names[-1] is not name
            is_under = lower.left < name.right and name.left < lower.right
            if (
                is_next
                and is_within
                and is_under
                and self._is_free(lower.first, lower.last, name, names)
            ):
                if (
                    name.last - name.first > lower.last - lower.first
                    and before
                    and not before.first
                ):
                    return False
                name.first, name.last = lower.first, lower.last
                return True
        return False

    def _take_percentages(self, names: list[Name]) -> bool:
        """A share with no name often follows each amount, under the amount's name."""
        named = [name for name in names if name.first]
        count = len(self._columns) - 1
        is_paired = count == 2 * len(named) and all(
            2 * at < name.first <= name.last <= 2 * at + 2
            and self._columns[2 * at + 2].holds_shares
            for at, name in enumerate(named)
        )
        if not is_paired or any(column.holds_shares for column in self._columns[1::2]):
            return False
        for at, name in enumerate(named):
            name.first, name.last = 2 * at + 1, 2 * at + 2
        return True

    def _parted(self, piece: Piece) -> list[Piece]:
        """Names of close columns stand hardly further apart than words do."""
        parts = piece.split(self._row.size * NARROW_GAP)
        spans = [self._touched(part) for part in parts]
        return parts if all(a[1] < b[0] for a, b in pairwise(spans)) else [piece]

    def _touched(self, piece: Piece) -> tuple[int, int]:
        slack = self._row.size * 0.3
        under = [at for at, extent in enumerate(self._extents) if extent.overlap(piece) > slack]
        if under[:1] == [0] and piece.left > self._extents[0].middle and len(under) > 1:
            under.pop(0)
        if under:
            return under[0], 0 if under[0] == 0 else under[-1]
        # Figures keep to the right of their column and words to the left, so a name in a gap
        # belongs to the figures after it or the words before it.
        after = sum(extent.middle < piece.middle for extent in self._extents)
        if after == len(self._extents) or (after > 1 and not self._columns[after].holds_figures):
            gaps = [-extent.overlap(piece) for extent in self._extents]
            after = gaps.index(min(gaps))
        return after, after

    def _share_out(self, a: Name, b: Name) -> None:
        """Two names that reach over one column: it is theirs whose only column it is."""
        if a.last == b.first:
            extent = self._extents[a.last]
            is_bs = extent.middle > (a.right + b.left) / 2
            if a.first < a.last and (b.first == b.last or is_bs):
                a.last -= 1
            elif b.first < b.last:
                b.first += 1
            elif a.first > 1 and a.right < extent.middle:
                a.first = a.last = a.first - 1

    def _follow_rule(self, name: Name, rule: Rule | None, names: list[Name]) -> bool:
        """A rule under a name alone says exactly which columns it spans."""
        if not rule or self._rules.count(rule) > 1 or rule.left < self._columns[0].middle:
            return False
        under = [
            at for at, c in enumerate(self._columns) if at and rule.left < c.middle < rule.right
        ]
        if not under or not self._is_free(under[0], under[-1], name, names):
            return False
        # Borders of neighbouring cells run together, so a name must also sit where it should.
        span = rule.right - rule.left
        off = abs((name.left + name.right - rule.left - rule.right) / 2)
        if len(under) > name.last - name.first + 1 and off > span * 0.2 and len(names) > 2:
            return False
        name.first, name.last = under[0], under[-1]
        return True

    def _is_free(self, first: int, last: int, name: Name, names: list[Name]) -> bool:
        return all(other is name or other.last < first or other.first > last for other in names)

    def _follow_repeats(self, names: list[Name], loose: list[Name]) -> bool:
        """Where the names below repeat, each name above has one round of them."""
        lower = self._lower_names
        if len({name.text for name in names}) < 2:
            return False
        for start in range(1, names[0].first + 1):
            starts = [at for at in range(start, len(lower)) if lower[at] == lower[start]]
            if not lower[start] or len(starts) < 2 or len(starts) > len(names):
                continue
            end = starts[-1]
            while end + 1 < len(lower) and lower[end + 1] in lower[start : starts[1]]:
                end += 1
            rounds = list(pairwise([*starts, end + 1]))
            placed = list(zip(names, rounds, strict=False))
            if all(first <= name.first and name.last < stop for name, (first, stop) in placed):
                for name, (first, stop) in placed:
                    if name in loose and self._is_free(first, stop - 1, name, names):
                        name.first, name.last = first, stop - 1
                for name in names[len(placed) :]:
                    self._centre(name, names) if name in loose else None
                return True
        return False

    def _centre(self, name: Name, names: list[Name]) -> None:
        """Spread a group's name over the most columns that it stands in the middle of."""
        own, middle = self._extents[name.first], (name.left + name.right) / 2
        size = self._row.size
        edges = (name.left - own.left, name.right - own.right, middle - own.middle)
        is_lined_up = name.first == name.last and min(map(abs, edges)) < size * 0.6
        is_alone = sum(other.first > 0 for other in names) == 1
        is_period = _PERIOD.search(name.text) and not _UNFINISHED.search(name.text)
        heads_years = all(_PERIOD.search(lower.text) for lower in self._next if lower.first)
        is_group = (
            is_alone and self._lower and (is_period or (heads_years and name.text[-1] == ","))
        )
        if is_lined_up and not is_group:
            return
        if (
            name.first == name.last
            and not self._lower
            and own.overlap(Column(name.left, name.right)) > size
        ):
            return
        lowest = max([other.last + 1 for other in names if other.last < name.first] or [1])
        highest = min(
            [other.first for other in names if other.first > name.last] or [len(self._extents)]
        )
        fits = []
        for first in range(max(lowest, 1), name.first + 1):
            for last in range(name.last, highest):
                a, b = self._extents[first], self._extents[last]
                gap = self._extents[first + 1].left - a.right if first < last else size * 2
                # The first column may begin anywhere in the gap before its figures.
                most = (a.left + b.right) / 2
                least = most - min(gap, a.left - self._extents[first - 1].right) / 2
                off = max(least - middle, middle - most, 0)
                if not self._cuts_group(first, last):
                    fits.append(
                        (off > size * 0.9, off if off > size * 0.9 else first - last, first, last)
                    )
        if fits and min(fits)[1] < size * 3:
            name.first, name.last = min(fits)[2:]

    def _cuts_group(self, first: int, last: int) -> bool:
        return any(
            lower.first < first <= lower.last or lower.first <= last < lower.last
            for lower in self._lower
        )

    def _cover_groups(self, name: Name, names: list[Name]) -> None:
        """A name over part of a group is over all of it."""
        for lower in self._lower:
            if name.first and lower.first <= name.last and name.first <= lower.last:
                first, last = min(name.first, lower.first), max(name.last, lower.last)
                if first and self._is_free(first, last, name, names):
                    name.first, name.last = first, last
