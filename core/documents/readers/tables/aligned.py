"""Tables that were typed as lines of text, and lined up with tabs or spaces."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.documents.readers.tables.cells import Bold, Row, figures, is_figure, is_period

# A cell ends at a tab, two spaces or a row of dots.
_GAP = re.compile(r"(?<![ .])(?: ?\.){4,}+\s*|[ \xa0]?\t\s*|[ \xa0]{2}\s*")
_RULE = re.compile(r"[-=_─━+|\s]{3,}")
_MARKER = re.compile(r"\(?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivxIVX]+)[.)]?|\W")
_SIGN_APART = re.compile(r"(?<!\S)([$€£¥])(\s+)(?=[\d(—–-])")
_LONGEST_CELL = 70
_MOST_BETWEEN = 2


class Stretch(NamedTuple):
    """Lines that make one table, with its `rows`, or lines that make none, with no rows.

    `has_names` is False when it is unclear which column some cell is in.
    """

    lines: Sequence[str]
    rows: Sequence[Row] = ()
    has_names: bool | None = None


class _Cell(NamedTuple):
    text: str
    start: int
    end: int


def stretches(lines: Sequence[str]) -> Iterator[Stretch]:
    """All of `lines`, in order. They may be blank, and keep the white space they start with."""
    cells = [_cells(line) for line in lines]
    done = start = 0
    while start < len(lines):
        end = _run_end(cells, start) if len(cells[start]) > 1 else start + 1
        if end - start > 1 and (table := _table(lines[start:end], cells[start:end])):
            if done < start:
                yield Stretch(lines[done:start])
            yield table
            done = end
        start = end
    if done < len(lines):
        yield Stretch(lines[done:])


def _cells(line: str) -> list[_Cell]:
    if _RULE.fullmatch(line):
        return []
    kind = Bold if isinstance(line, Bold) else str
    line = _SIGN_APART.sub(r"\2\1", line).rstrip()
    cells, start = [], len(line) - len(line.lstrip())
    for gap in _GAP.finditer(line, start):
        cells.append(_Cell(kind(line[start : gap.start()]), start, gap.start()))
        start = gap.end()
    return [cell for cell in [*cells, _Cell(kind(line[start:]), start, len(line))] if cell.text]


def _run_end(cells: list[list[_Cell]], start: int) -> int:
    """A rule, a blank line or a section's name may stand between two rows."""
    end = start + 1
    for index in range(start + 1, len(cells)):
        row = cells[index]
        if len(row) > 1:
            is_like = abs(len(row) - len(cells[end - 1])) <= (end - start < 3)
            has_figure = any(is_figure(cell.text) for cell in row[1:])
            is_ruled_off = end - start == 1 == index - end and not cells[end]
            is_header = _are_periods(row) and not _are_periods(cells[end - 1])
            if index > end and not (is_like and (has_figure or is_ruled_off) and not is_header):
                break
            end = index + 1
        elif index - end >= _MOST_BETWEEN or any(
            len(cell.text) > _LONGEST_CELL or cell.text.endswith(".") for cell in row
        ):
            break
    return end


def _are_periods(row: list[_Cell]) -> bool:
    return len(row) > 2 and all(is_period(cell.text) for cell in row[1:])


def _table(lines: Sequence[str], cells: list[list[_Cell]]) -> Stretch | None:
    wide = [[cell.text for cell in row] for row in cells if len(row) > 1]
    width = max(map(len, wide))
    with_figures = sum(bool(figures(row) - {0}) for row in wide)
    has_figures = with_figures * 2 >= len(wide)
    is_prose = sum(len(max(row, key=len)) > _LONGEST_CELL for row in wide) * 2 > len(wide)
    is_list = all(row[0].endswith(":") or _MARKER.fullmatch(row[0]) for row in wide)
    if is_prose or (is_list and (width < 3 or not has_figures)):
        return None
    if len(wide) + (width > 2) + has_figures < 4 or (width < 3 and not has_figures):
        return None
    kept = [(line, row) for line, row in zip(lines, cells, strict=True) if row]
    has_tabs = all("\t" in line for line, row in kept if len(row) > 1)
    placed = _by_tabs(kept) if has_tabs else _by_position([row for _, row in kept], width)
    if not (has_tabs or has_figures or placed):
        return None
    counted = _by_count(kept, width)
    if rows := (counted or placed) if has_tabs else (placed or counted):
        return Stretch(lines, rows)
    return (
        Stretch(lines, [[c.text for c in row] for _, row in kept], False) if has_figures else None
    )


def _by_count(lines: list[tuple[str, list[_Cell]]], width: int) -> list[Row]:
    """Each row has every cell, but for the corner above the labels."""
    rows: list[Row] = []
    for line, cells in lines:
        row = [cell.text for cell in cells]
        if len(row) == width - 1 and line[0].isspace() and (len(row) > 1 or not rows):
            row.insert(0, "")
        if 1 < len(row) < width:
            return []
        rows.append(row)
    return rows


def _by_tabs(lines: list[tuple[str, list[_Cell]]]) -> list[Row]:
    """One tab to a column, so that two in a row leave a cell empty."""
    rows = [[cell.strip() for cell in line.split("\t")] for line, _ in lines]
    full = max(len(cells) for _, cells in lines)
    return list(rows) if max(map(len, rows)) == full else []


def _by_position(lines: list[list[_Cell]], width: int) -> list[Row]:
    """The full rows show where each column lies, and no cell may reach into another's place."""
    full = [cells for cells in lines if len(cells) == width]
    starts = [min(cells[at].start for cells in full) for at in range(width)]
    ends = [max(cells[at].end for cells in full) for at in range(width)]
    if any(end > start for end, start in zip(ends, starts[1:], strict=False)):
        return []
    rows: list[Row] = []
    for cells in lines:
        row: list[str | None] = [""] * width
        for cell in cells:
            under = [at for at in range(width) if cell.start < ends[at] and starts[at] < cell.end]
            if not under or any(row[at] != "" for at in under):
                return []
            row[under[0] : under[-1] + 1] = [cell.text, *[None] * (len(under) - 1)]
        rows.append(row)
    return rows
