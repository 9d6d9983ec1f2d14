"""Joins the rows of a header into one name for each column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from core.documents.readers.tables.cells import Row, is_dated, is_period, is_scale

Cells = list[str | None]
Groups = list[list[int]]

_NOT_SCALED = re.compile(r"(?i)\b(?:per (?:share|unit)|price|average)\b")
_UNFINISHED = re.compile(r"(?i)(?:\b(?:of|and|to|in|for|per|from)|[-/&])$")


class Header(NamedTuple):
    """`rows` are as printed, less the `scales`, which speak for the whole table."""

    names: list[str]
    rows: list[Cells]
    scales: list[str]


def read_header(rows: Sequence[Row], columns: list[int], first_value: int) -> Header:
    """`columns` are those that hold anything, and figures start at `first_value`."""
    width = columns[-1] + 1
    grid: list[Cells] = [[*row[:width], *[""] * (width - len(row))] for row in rows]
    scales = _lift_scales(grid, [column for column in columns if column >= first_value])
    grid = [row for row in grid if any(row)]
    parts: list[list[str]] = [[] for _ in range(width)]
    for row in reversed(grid):
        if None not in row:
            _span(row, [" ".join(part) for part in parts], columns, first_value)
        name = ""
        for column, cell in enumerate(row):
            name = name if cell is None else cell
            if name and name != "-" and name not in parts[column]:
                parts[column].insert(0, name)
    # A cell that is merged downwards is printed once.
    for upper, lower in reversed(list(pairwise(grid))):
        lower[:] = [
            "" if cell and cell == over else cell for over, cell in zip(upper, lower, strict=True)
        ]
    return Header(
        [" ".join(parts[column]).rstrip(":") for column in columns],
        [[row[column] for column in columns] for row in grid],
        scales,
    )


def _lift_scales(grid: list[Cells], values: list[int]) -> list[str]:
    """Take out "(in millions)", unless it is the unit of only some of the columns."""
    scales = []
    for row in grid:
        found = [column for column, cell in enumerate(row) if cell and is_scale(cell)]
        lifted = [0] if 0 in found and (not values or values[0]) else []
        others = [column for column in range(1, len(row)) if row[column]]
        texts = {row[column] or "" for column in others}
        if len(texts) == 1 and others[0] in found and len(grid) > 1:
            rest = [column for column in values if row[column] == ""]
            is_part = any(_NOT_SCALED.search(r[column] or "") for r in grid for column in rest)
            if not rest or (len(others) == 1 and None not in row and not is_part):
                # "£m" under each year is short, and reads as part of the name.
                lifted += others if len(others) == 1 or len(min(texts)) > 8 else []
        for column in lifted:
            scales.append(row[column] or "")
            row[column] = ""
    return list(dict.fromkeys(scales))


def _span(row: Cells, below: list[str], columns: list[int], first_value: int) -> None:
    """Merge each name that was typed over one column of its group across the whole group."""
    named = [column for column in columns[1:] if row[column] and below[column]]
    if not named:
        return
    start = min(first_value, named[0])
    free = [c for c in columns[1:] if c >= start and below[c]]
    if len(named) == len(free):
        return
    ways: list[Callable[[], Groups]] = [
        lambda: _by_repeats([column for column in columns[1:] if below[column]], below, named),
        lambda: _by_gaps(free),
        lambda: _by_kind(free, below, named, is_period),
        lambda: _by_kind(free, below, named, is_dated),
        lambda: _evenly(free, named) if len(named) > 1 or is_dated(row[named[0]] or "") else [],
        lambda: _onwards(free, named) if named[0] == free[0] or len(named) == 1 else [],
        lambda: _backwards(free, named),
    ]
    for way in ways:
        groups = way()
        if len(groups) == len(named) and all(
            name in group and len(group) > 1 for name, group in zip(named, groups, strict=True)
        ):
            for name, group in zip(named, groups, strict=True):
                text, span = row[name] or "", range(group[0], group[-1] + 1)
                is_wrapped = _UNFINISHED.search(text) and not all(is_dated(below[c]) for c in group)
                if not is_wrapped and sum(bool(row[column]) for column in span) == 1:
                    row[span.start : span.stop] = [text, *[None] * (len(span) - 1)]
            return


def _by_repeats(free: list[int], below: list[str], named: list[int]) -> Groups:
    """Sales, Profit, Sales, Profit: a group ends where a name comes again."""
    counts = Counter(below[column] for column in free)
    kept = [column for column in free if counts[below[column]] > 1 or column in named]
    if not kept or len(named) < 2 or max(counts.values()) < 2:
        return []
    groups: Groups = [[]]
    for column in free[free.index(kept[0]) : free.index(kept[-1]) + 1]:
        if any(below[column] == below[other] for other in groups[-1]):
            groups.append([])
        groups[-1].append(column)
    # Where a later group opens with a name of its own, that name would go to the wrong one.
    return groups if len({below[group[0]] for group in groups}) == 1 else []


def _by_gaps(free: list[int]) -> Groups:
    runs = groupby(enumerate(free), key=lambda item: item[1] - item[0])
    groups = [[column for _, column in run] for _, run in runs]
    return groups if len(groups) > 1 else []


def _by_kind(
    free: list[int], below: list[str], named: list[int], is_when: Callable[[str], bool]
) -> Groups:
    """A run of periods is a group: Note | 2025, 2024 | Change."""
    runs = groupby(free, key=lambda column: is_when(below[column]))
    kinds = [(dated, group) for dated, run in runs if set(group := list(run)) & set(named)]
    return [group for _, group in kinds] if any(dated for dated, _ in kinds) else []


def _evenly(free: list[int], named: list[int]) -> Groups:
    size, rest = divmod(len(free), len(named))
    is_even = not rest and len({free.index(name) % size for name in named}) == 1
    return [free[at : at + size] for at in range(0, len(free), size)] if is_even else []


def _onwards(free: list[int], named: list[int]) -> Groups:
    return [free[start:end] for start, end in pairwise([*map(free.index, named), len(free)])]


def _backwards(free: list[int], named: list[int]) -> Groups:
    ends = [free.index(name) + 1 for name in named]
    is_last = len(named) > 1 and named[-1] == free[-1]
    return [free[start:end] for start, end in pairwise([0, *ends])] if is_last else []
