"""Gives a source that came as plain text the tables and scale that the readers find in it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple

from core.documents.document import Block
from core.documents.locating import letters_of
from core.documents.readers.markdown import from_markdown
from core.documents.readers.text import from_text
from core.documents.surroundings import with_surroundings
from core.engine.check.judgement import Evidence, Judgement, Span
from core.engine.check.sources import weak_cache
from core.text.scales import scale_of, statement_in
from core.types import Passage, Scale, Table, TableRow

_MARKDOWN_RULE = re.compile(r"^(?=[^\n]*\|)(?=[^\n]*-)[ \t>|:-]+\r?$", re.MULTILINE)
_TYPED_ROW = re.compile(r"\S(?:\t|  | \| )[^\n]{0,200}?\d")
# How many lines below the last block the next one is looked for.
_REACH = 200


class Layout(NamedTuple):
    """`lines` holds each line's start in `evidence`, its start and end as given, and if it differs.

    `cells` maps a cell's span in `evidence` to its span as given.
    """

    evidence: Evidence
    lines: Sequence[tuple[int, int, int, bool]] = ()
    cells: dict[tuple[int, int], tuple[int, int]] | None = None

    def as_given(self, start: int, end: int) -> tuple[int, int]:
        if self.cells is None:
            return start, end
        return self.cells.get((start, end)) or (self._at(start, 1), self._at(end, 2))

    def _at(self, place: int, edge: int) -> int:
        line = self.lines[max(0, bisect_right(self.lines, place, key=lambda each: each[0]) - 1)]
        return line[edge] if line[3] else line[1] + place - line[0]


def laid_out(evidence: Evidence) -> Layout:
    """The same text, with each row of a table written as in a passage: under its column names."""
    return _rewritten(evidence) or Layout(evidence)


@weak_cache
def _rewritten(evidence: Evidence) -> Layout | None:
    text = evidence.text
    is_markdown = _MARKDOWN_RULE.search(text)
    if evidence.passages or not (is_markdown or _TYPED_ROW.search(text)):
        return None
    try:
        blocks = with_surroundings((from_markdown if is_markdown else from_text)(text).blocks)
    except RecursionError:
        return None
    given = text.split("\n")
    found = dict(_lines_of(blocks, given))
    if not any(block.table for block in found.values()):
        return None
    stated = _only_scale(blocks)
    starts = list(accumulate((len(line) + 1 for line in given), initial=0))
    passages: list[Passage] = []
    lines, cells, at = [], dict[tuple[int, int], tuple[int, int]](), 0

    def kind(number: int) -> tuple[int, object]:
        block = found.get(number, Block(""))
        return id(block.table), block.scale

    owners = _with_unplaced(found, len(given))
    for _, run in groupby(range(len(given)), lambda number: kind(owners[number])):
        numbers, origin = list(run), at
        first = found.get(owners[numbers[0]], Block(""))
        written, rows = [], list[TableRow]()
        for number in numbers:
            line, start = given[number], starts[number]
            lines.append((at, start, start + len(line.rstrip()), bool(first.table)))
            if table := first.table:
                block = found[number]
                row = TableRow(block.cells or (block.text,), len(rows), at, block.section)
                row = replace(row, is_section=not block.cells)
                cells |= dict(_cells(table, row, line, start))
                rows.append(replace(row, start=at - origin))
                line = table.line(row)
            written.append(line)
            at += len(line) + 1
        tables = []
        if first.table:
            size = len(rows)
            tables = [replace(first.table, number=len(passages), total_rows=size, rows=tuple(rows))]
        scale = first.scale or (stated if tables else None)
        passages.append(Passage(text="\n".join(written), tables=tuple(tables), scale=scale))
    return Layout(Evidence.of(passages, evidence.title), lines, cells)


def _only_scale(blocks: list[Block]) -> Scale | None:
    """In an excerpt, a table's scale may stand paragraphs away from it."""
    if len(blocks) > _REACH:
        return None
    statements = (statement_in(block.text) for block in blocks if not block.table)
    scales = [scale_of(statement) for statement in statements if statement]
    return scales[-1] if len({scale.unit for scale in scales}) == 1 else None


def _with_unplaced(found: dict[int, Block], count: int) -> list[int]:
    """For each line, the one that says what it is. A paragraph's later lines follow its first."""
    owners, prose = [], -1
    for number in range(count):
        if number in found:
            prose = -1 if found[number].table else number
        owners.append(number if number in found else prose)
    return owners


def _lines_of(blocks: list[Block], given: list[str]) -> Iterator[tuple[int, Block]]:
    letters, cursor = [letters_of(line) for line in given], 0
    for block in blocks:
        wanted = letters_of("".join(block.cells) or block.text)
        for number in range(cursor, min(len(given), cursor + _REACH)) if wanted else ():
            line = letters[number]
            if not block.table:
                fits = wanted[:20] in line[:30]
            else:
                # A reader may join a label that was wrapped, or take one from the row above.
                figures = letters_of("".join(block.cells[1:]))
                fits = line == wanted or bool(
                    figures and line.endswith(figures) and (wanted.endswith(line) or wanted in line)
                )
            if fits:
                yield number, block
                cursor = number + 1
                break


def _cells(
    table: Table, row: TableRow, line: str, origin: int
) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """From the right, since a label may hold the same digits as a cell."""
    limit = len(line)
    for column, start, end in reversed(list(table.spans(row))):
        spaced = r"[\s|*_]{0,40}".join(map(re.escape, row.cells[column].replace(" ", "")[:200]))
        if matches := list(re.finditer(spaced, line[:limit])):
            limit = matches[-1].start()
            yield (start, end), (origin + limit, origin + matches[-1].end())


def as_given(judgement: Judgement, sources: Sequence[Evidence]) -> Judgement:
    """The same judgement, pointing into the sources as they were given."""

    def moved(spans: list[Span]) -> list[Span]:
        return [(at, *laid_out(sources[at]).as_given(start, end)) for at, start, end in spans]

    spans, cells, operands = map(moved, (judgement.spans, judgement.cells, judgement.operands))
    return replace(judgement, spans=spans, cells=cells, operands=operands)
