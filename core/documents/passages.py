"""Cuts a document into passages along its headings, pages, paragraphs and sentences."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, NamedTuple

from core.documents.document import Block, Document
from core.errors import BadInput
from core.tables import CELL_BREAK, Table, TableRow, row_line
from core.text.sentences import sentence_spans

if TYPE_CHECKING:
    from core.types import Passage

# What a cut costs by what it parts, where one more passage costs 1.
_BETWEEN_BLOCKS = 0.0
_AFTER_LEAD_IN = 0.3
_INSIDE_TABLE = 0.3
_INSIDE_BLOCK = 0.3
_INSIDE_SENTENCE = 0.6
_AFTER_HEADING = 5.0


class _Unit(NamedTuple):
    """A stretch of a section's text that is never cut."""

    start: int
    end: int
    cut_cost: float
    is_sentence: bool


class _Line(NamedTuple):
    """A block, or one part of a table row that is too long for a passage."""

    block: Block
    row: TableRow | None


def split_passages(document: Document, size: int, overlap: int) -> list["Passage"]:
    """Passages of at most `size` characters, none of which crosses a heading, page or scale.

    Each opens with as many whole sentences of the one before as fit in `overlap` characters, and
    keeps the header, caption and notes of the tables that it has rows of.
    """
    # Reader processes import this package, and would start twice as slowly with pydantic.
    from core.types import Passage

    if size < 1 or not 0 <= overlap < size:
        raise BadInput("The passage size must be positive, and larger than the overlap.")
    totals = Counter(id(block.table) for block in document.blocks if block.table)
    numbers = {table: number for number, table in enumerate(totals, 1)}
    counted: Counter[int] = Counter()

    def tables_of(lines: list[_Line], starts: list[int]) -> Iterator[Table]:
        for key, run in groupby(zip(lines, starts, strict=True), lambda at: id(at[0].block.table)):
            placed = list(run)
            if table := placed[0][0].block.table:
                rows = tuple(replace(line.row, start=start) for line, start in placed if line.row)
                yield replace(table, number=numbers[key], total_rows=totals[key], rows=rows)

    passages = []
    for section in _sections(document.blocks):
        lines = [line for block in section for line in _lines(block, counted, size)]
        blocks = [line.block for line in lines]
        text = "\n".join(block.text for block in blocks)
        starts = list(accumulate((len(block.text) + 1 for block in blocks), initial=0))
        spans = [(0, len(text))] if len(text) <= size else _cut(_units(blocks, size), size, overlap)
        for start, end in spans:
            first, last = bisect_left(starts, start), bisect_left(starts, end + 2) - 1
            within = [at - start for at in starts[first:last]]
            passages.append(
                Passage(
                    text=text[start:end],
                    page=section[-1].page,
                    heading=" > ".join(section[-1].heading),
                    tables=tuple(tables_of(lines[first:last], within)),
                    scale=section[-1].scale,
                )
            )
    return passages


def _lines(block: Block, counted: Counter[int], size: int) -> Iterator[_Line]:
    if not block.table:
        yield _Line(block, None)
        return
    number = counted[id(block.table)]
    counted[id(block.table)] += 1
    row = TableRow(block.cells or (block.text,), number, 0, block.section, not block.cells)
    if len(block.text) <= size:
        yield _Line(block, row)
        return
    for part in _row_parts(row, () if row.is_section else block.table.columns, size):
        yield _Line(replace(block, text=block.table.line(part)), part)


def _row_parts(row: TableRow, columns: tuple[str, ...], size: int) -> Iterator[TableRow]:
    """Every part names its columns and, if that is short, repeats the row's label."""
    label = row.cells[:1] if len(row_line(columns, row.cells[:1])) <= size // 4 else ()
    lead = len(row_line(columns, label))
    room = size - (lead + len(CELL_BREAK) if lead else 0)
    cells, used, part = list(label), 0, row
    for column, cell in list(enumerate(row.cells))[len(label) :]:
        name = len(columns[column]) + 2 if column < len(columns) and columns[column] else 0
        for piece in _cell_pieces(cell, room - name if name < room else size):
            if used and (used + name + len(piece) > room or len(cells) > column):
                yield replace(part, cells=tuple(cells))
                cells, used = list(label), 0
                part = replace(row, continued=True, repeats_label=bool(lead))
            cells += [""] * (column - len(cells)) + [piece]
            used += name + len(piece) + len(CELL_BREAK)
    yield replace(part, cells=tuple(cells))


def _cell_pieces(cell: str, size: int) -> list[str]:
    if len(cell) <= size:
        return [cell] if cell else []
    return [cell[start:end] for start, end in _cut(_units([Block(cell)], size), size, 0)]


def _sections(blocks: list[Block]) -> Iterator[list[Block]]:
    """Runs of blocks under one heading on one page. Headings go with the text that follows."""
    section: list[Block] = []
    for block in blocks:
        if not block.text.strip():
            continue
        if section and _opens_section(block, section[-1]):
            yield section
            section = []
        section.append(block)
    if section:
        yield section


def _opens_section(block: Block, previous: Block) -> bool:
    if previous.kind == "heading":
        return block.kind == "heading" and block.page != previous.page
    is_elsewhere = (block.page, block.heading) != (previous.page, previous.heading)
    return block.kind == "heading" or is_elsewhere or block.scale != previous.scale


def _units(section: list[Block], size: int) -> list[_Unit]:
    units = []
    offset = 0
    for block, following in zip(section, [*section[1:], Block("")], strict=True):
        for start, end in _spans(block, size):
            if end - start <= size:
                is_sentence = block.kind == "prose"
                units.append(_Unit(offset + start, offset + end, _INSIDE_BLOCK, is_sentence))
            else:
                units += [
                    _Unit(offset + first, offset + last, _INSIDE_SENTENCE, False)
                    for first, last in _pieces(block.text, start, end, size)
                ]
        units[-1] = units[-1]._replace(cut_cost=_cost_between(block, following))
        offset += len(block.text) + 1
    return units


def _cost_between(block: Block, following: Block) -> float:
    if block.kind == "heading" or (block.table and not block.cells):
        return _AFTER_HEADING
    if block.table and block.table is following.table:
        return _INSIDE_TABLE if following.cells else _BETWEEN_BLOCKS
    return _AFTER_LEAD_IN if block.text.endswith(":") or following.table else _BETWEEN_BLOCKS


def _spans(block: Block, size: int) -> list[tuple[int, int]]:
    if block.kind == "code":
        return [line.span() for line in re.finditer(r".+", block.text) if line[0].strip()]
    if block.kind != "prose" and len(block.text) <= size:
        return [(0, len(block.text))]
    return sentence_spans(block.text)


def _pieces(text: str, start: int, end: int, size: int) -> list[tuple[int, int]]:
    """A sentence too long for a passage, as runs of words; only a longer word is cut."""
    run = size // 8
    pattern = re.compile(
        rf"\S(?:.{{0,{run}}}\S)?(?!\S)|\S{{1,{size}}}+(?!\S)|\S{{1,{max(run, 1)}}}"
        if run
        else rf"\S{{1,{size}}}"
    )
    return [piece.span() for piece in pattern.finditer(text, start, end)]


def _cut(units: list[_Unit], size: int, overlap: int) -> list[tuple[int, int]]:
    """The cheapest cuts. Unused room costs its square, which evens out the passages' lengths."""
    openings = [_opening(units, index, overlap) for index in range(len(units))]
    # For each count of units: the least cost, and the first new unit and start of the last passage.
    best = [(0.0, 0, 0)]
    for last, unit in enumerate(units):
        choice = (math.inf, 0, 0)
        for first in range(last, -1, -1):
            fresh = unit.end - units[first].start
            if fresh > size:
                break
            start, cost = openings[first], best[first][0] + 1 + 2 * (1 - fresh / size) ** 2
            if unit.end - start > size:
                # Going without the overlap is a last resort, for a sentence that needs the room.
                start, cost = units[first].start, cost + _AFTER_HEADING
            if cost < choice[0]:
                choice = (cost, first, start)
        cut_cost = unit.cut_cost if last + 1 < len(units) else 0
        best.append((choice[0] + cut_cost, choice[1], choice[2]))
    spans = []
    count = len(units)
    while count:
        _, first, start = best[count]
        spans.append((start, units[count - 1].end))
        count = first
    return spans[::-1]


def _opening(units: list[_Unit], first: int, overlap: int) -> int:
    """Where a passage starts if `units[first]` is the first thing new in it."""
    index = first
    while (
        index > 1
        and units[index - 1].is_sentence
        and units[first - 1].end - units[index - 1].start <= overlap
    ):
        index -= 1
    return units[index].start
