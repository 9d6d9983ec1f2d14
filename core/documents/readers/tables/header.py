"""Tells which of a table's first rows are its header, and names each column by them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from core.documents.readers.tables.cells import (
    SAMPLE,
    Bold,
    Row,
    cell_at,
    figure_columns,
    figures,
    filled,
    is_bold,
    is_dated,
    is_figure,
    is_lone,
    is_period,
    is_scale,
    is_word,
    periods,
)

_MOST_NAME_ROWS = 6
_MOST_DETAIL_ROWS = 15
_LONGEST_NAME = 200
_DETAIL = re.compile(
    r"(?i).*:|(?:\w+ )?(?:date|no\.?|number|ref(?:erence)?\.?|name|address|by|to|terms)"
    r"|account|author|client|company|contact|currency|customer|department|e-?mail|from|invoice"
    r"|order|period|phone|project|status|subject|supplier|title|vendor|version"
)
_NUMBER = re.compile(r"\d{1,9}(?:\.\d+)?")
_MEASURE = re.compile(r"(?i)\b(?:amount|balance|cost|count|hours|price|qty|quantity|total|value)\b")
Cells = list[str | None]
Groups = list[list[int]]

_NOT_SCALED = re.compile(r"(?i)\b(?:per (?:share|unit)|price|average)\b")
_UNFINISHED = re.compile(r"(?i)(?:\b(?:of|and|to|in|for|per|from)|[-/&])$")


def header_height(rows: Sequence[Row]) -> int:
    """How many of the first rows name the columns. None of `rows` may be blank."""
    if len(rows) < 2 or not names_columns(rows):
        return 0
    return extended(rows, 1)


def extended(rows: Sequence[Row], height: int) -> int:
    """The height of a header that is known to have at least `height` rows."""
    while height < min(len(rows) - 1, _MOST_NAME_ROWS) and _goes_on(rows, height):
        height += 1
    return height


def names_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row could be names for those below it, and is not one of them."""
    row, cells, below = rows[0], filled(rows[0]), rows[1:SAMPLE]
    if not below or max(map(len, cells)) > _LONGEST_NAME:
        return False
    if _opens_with_detail(row) or are_details(rows):
        return False
    if not (found := figures(row)):
        return True
    others = [other for other in below if figures(other) - {0}] or below
    first = next((other for other in others if figures(other) - periods(other)), others[0])
    if found <= periods(row) - periods(first):
        return True
    if is_bold(row) and len(cells) > 1 and not any(map(is_bold, others[:2])):
        return not any(re.search(r"[$€£]|\d[.,]\d{3}", cell) for cell in cells)
    if 0 in found:
        return False
    if _are_sizes(row, others):
        return True
    is_years = found <= periods(row)
    like_it = sum(_is_series(other, is_years) for other in others)
    return _is_series(row, is_years) and like_it * 2 < len(others) + (len(others) < 2)


def _are_sizes(row: Row, below: Sequence[Row]) -> bool:
    """Whole numbers that rise, over figures that nearly all have decimals or a sign."""
    cells = [cell_at(row, column) for column in sorted(figures(row))]
    if len(cells) < 3 or len(below) < 2 or not all(map(str.isdecimal, cells)):
        return False
    values = [cell for other in below for cell in other[1:] if cell]
    is_rising = all(float(before) < float(after) for before, after in pairwise(cells))
    return is_rising and sum(map(str.isdecimal, values)) * 4 < len(values)


def _is_series(row: Row, is_years: bool) -> bool:
    """Years, weeks, sizes or print runs: numbers that go up in even or round steps."""
    cells = [re.sub(r"[,%]", "", cell_at(row, column)) for column in sorted(figures(row))]
    if len(cells) < (2 if is_years else 3) or not all(map(_NUMBER.fullmatch, cells)):
        return False
    numbers = list(map(float, cells))
    steps = {after - before for before, after in pairwise(numbers)}
    if is_years or steps == {1}:
        return steps in ({1}, {-1})
    if min(steps) <= 0:
        return False
    is_round = all(number % (5 if number > 3 else 0.25) == 0 for number in numbers)
    are_multiples = numbers[0] > 1 and all(number % numbers[0] == 0 for number in numbers)
    return is_round or are_multiples or (len(steps) == 1 and len(numbers) > 3)


def _goes_on(rows: Sequence[Row], index: int) -> bool:
    """Whether the row at `index` is one more row of the header above it."""
    above, row, below = rows[index - 1], rows[index], rows[index + 1 : index + SAMPLE]
    if is_lone(row):
        return False
    label, corner = cell_at(row, 0), cell_at(above, 0)
    has_label = bool(label) and label != corner and not is_scale(label)
    has_corner = bool(corner) and not is_scale(corner)
    names = [cell for cell in row[1:] if cell]
    # Only a header has the same names twice over, or a period in every column.
    is_patterned = len(names) > 1 and (
        len(set(names)) * 2 <= len(names) > 2 or all(map(is_dated, names))
    )
    unnamed = {
        column
        for column in range(1, len(row))
        if row[column] and not any(cell_at(upper, column) for upper in rows[:index])
    }
    is_split = any(cell is None and cell_at(row, column) for column, cell in enumerate(above))
    has_groups = is_split or any(any(above[column:]) for column in unnamed)
    if has_label and has_corner and not (unnamed or is_split or is_bold(row)):
        return False
    if not names_columns(rows[index : index + SAMPLE]):
        return False
    values = [cell_at(row, column) for column in figure_columns(below)]
    if values and not any(is_word(cell) or is_period(cell) for cell in values):
        return bool(figures(row)) and bool(unnamed or is_split)
    first = next((other for other in below if not is_lone(other)), below[0])
    if is_bold(above) and not is_bold(first):
        if is_bold(row):
            return True
        if has_label and not (values or has_corner):
            return False
    if not has_label:
        return bool(values) or has_groups or (bool(unnamed) and not label and not has_corner)
    if has_corner:
        # One name merged over two columns of words is no sign that a second row of names follows.
        merged = sum(bool(cell) and after is None for cell, after in pairwise(above))
        if is_split and (
            1 < merged == len(filled(above)) or (values and not _DETAIL.fullmatch(corner))
        ):
            return True
        is_wrapped = label[0].islower() and corner[0].isupper()
        return (is_patterned or is_wrapped) and (has_groups or bool(values and unnamed))
    if unnamed or is_split:
        # "Yes, No, Yes" has a pattern too, but the rows below say the same.
        said = {cell for other in below if other != row for cell in other[1:]}
        return bool(values) or ((has_groups or is_patterned) and not said.issuperset(names))
    # Under a full row of names, "Rye, closed, closed" is a row like any other.
    return len(set(values)) > 1 and all(is_word(cell) or is_period(cell) for cell in values)


def is_group_name(rows: Sequence[Row]) -> bool:
    """Whether the one filled cell of the first row names columns, and is not the table's title."""
    row = rows[0]
    if row[0] or len(rows) < 3 or not _goes_on(rows, 1):
        return False
    below = next((other for other in rows[1:] if len(filled(other)) > 1), rows[1])
    is_over_periods = any(is_dated(cell) for cell in below[1:] if cell)
    return None in row or is_dated(filled(row)[0]) or is_over_periods or not below[0]


def _opens_with_detail(row: Row) -> bool:
    cells = filled(row)
    if len(cells) not in (2, 4):
        return False
    labels, values = cells[::2], cells[1::2]
    if all(label.endswith(":") for label in labels):
        return not any(value.endswith(":") for value in values)
    in_bold = [isinstance(cell, Bold) for cell in cells]
    return bool(row[0]) and in_bold == [True, False] * len(labels)


def are_details(rows: Sequence[Row]) -> bool:
    """Labels with their values beside them, such as an order's number, date and supplier."""
    if len(rows) > _MOST_DETAIL_ROWS:
        return False
    pairs = [cells for row in rows if len(cells := filled(row)) > 1]
    if any(len(cells) % 2 for cells in pairs) or not pairs or is_bold(rows[0]):
        return False
    labels = [label for cells in pairs for label in cells[::2]]
    values = [value for cells in pairs for value in cells[1::2]]
    known = sum(bool(_DETAIL.fullmatch(label)) for label in labels)
    is_named = any(_DETAIL.fullmatch(value) or _MEASURE.search(value) for value in pairs[0][1::2])
    # "Weight, 2 kg" over "Colour, Red": a column's name is no quantity, and its values are alike.
    # A word such as "absent" may stand for any kind.
    below = [value for value in values[1:] if _is_quantity(value) or not value.islower()]
    is_record = (
        all(len(cells) == 2 for cells in pairs)
        and all(map(is_word, labels))
        and bool(rows[0][0])
        and not is_dated(values[0])
        and (are_mixed(below) or (_is_quantity(values[0]) and are_mixed([values[0], *below])))
    )
    return len(values) > 1 and (known * 2 > len(labels) or is_record) and not is_named


def are_mixed(values: Sequence[str]) -> bool:
    """Whether they are of several kinds: names, quantities and dates."""
    kinds = Counter(
        (is_period(value), _is_quantity(value))
        for value in values
        if _is_quantity(value) or is_word(value)
    )
    return max(kinds.values(), default=0) * 4 < kinds.total() * 3


def _is_quantity(cell: str) -> bool:
    return cell[0].isdigit() or is_figure(cell)


def details_height(rows: Sequence[Row]) -> int:
    """How many rows of details stand right above the table's header, with no gap."""
    rows = rows[: _MOST_DETAIL_ROWS + SAMPLE]
    for index in range(1, min(len(rows) - 1, _MOST_DETAIL_ROWS + 1)):
        cells = filled(rows[index - 1])
        if len(cells) > 6 or (len(cells) > 1 and len(cells) % 2) or not rows[index - 1][0]:
            break
        if not all(map(is_word, cells[::2])):
            break
        if _is_header_under_details(rows[:index], rows[index:]) and header_height(rows) <= index:
            return index
    return 0


def _is_header_under_details(above: Sequence[Row], rows: Sequence[Row]) -> bool:
    height = header_height(rows)
    if not height or is_lone(rows[0]) or (is_bold(above[0]) and len(filled(above[0])) > 2):
        return False
    body = [row for row in rows[height:] if not is_lone(row)]
    if not body or are_details(rows[:2]) or _opens_with_detail(rows[height]):
        return False
    width, names = max(len(filled(row)) for row in body), rows[height - 1]
    if len(filled(names)) < max(width - 1, 2) or (height > 1 and not figures(body[0])):
        return False
    is_narrower = all(len(filled(row)) < len(filled(names)) for row in above)
    is_plain = are_details(above) or all(_opens_with_detail(row) for row in above)
    if is_bold(names) and not is_bold(body[0]) and not any(map(is_bold, above)):
        return is_plain or is_narrower or len(filled(names)) > 2
    columns = figure_columns(body)
    values = [cell_at(names, column) for column in columns]
    if not values:
        return is_plain and is_narrower
    if not all(is_word(cell) or is_period(cell) for cell in values) or not figures(body[0]):
        return False
    if any(columns <= figures(row) for row in above) and not (is_plain or is_narrower):
        return False
    if is_plain:
        return True
    # The table's own first rows may have words for figures: "absent", "on request".
    recurs = any(
        cell and cell == cell_at(row, at)
        for at, cell in enumerate(names)
        for row in [*above, *body]
    )
    is_cased_alike = len({cell[0].islower() for cell in filled(names)}) == 1
    is_named_above = any(_MEASURE.search(cell_at(above[0], column)) for column in columns)
    is_firm = (any(map(_MEASURE.search, values)) or len(set(values)) > 1) and is_cased_alike
    has_digits = any(re.search(r"\d", cell) for row in above for cell in filled(row)[1::2])
    has_hole = any(not cell_at(above[0], at) and any(above[0][at:]) for at in range(len(names)))
    is_set_apart = len(above) > 1 or has_digits or has_hole
    return is_set_apart and (is_narrower or (is_firm and not recurs and not is_named_above))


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
