"""Finds a page's tables by geometry.

Most have no rules: figures share an edge, and a name belongs to the columns that it spans. Rules,
and the order in which the file draws its text, settle what geometry leaves open.
"""

from collections.abc import Iterator
from itertools import pairwise

from core.documents.readers.pdf.page import Line, Page
from core.documents.readers.pdf.tables.finder import Finder, is_prose
from core.documents.readers.pdf.tables.rows import Rules, rows_of
from core.documents.readers.pdf.tables.table import Table

__all__ = ["Table", "is_prose", "with_tables"]

_PROSE_LINES = 4


def with_tables(page: Page) -> list[Line | Table]:
    """The page's lines in their order, with each table in the place of its own."""
    rules = Rules(page.rules)
    starts: dict[int, Table] = {}
    taken: set[int] = set()
    for flow in _flows(page.lines):
        for table in Finder(rows_of(flow), rules).tables():
            drawn = [index for row in table.lines for index in row.drawn]
            starts[min(drawn)] = table
            taken.update(drawn)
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
        flow += run
    yield flow


def _is_beside(before: list[tuple[int, Line]], run: list[tuple[int, Line]]) -> bool:
    top, bottom = run[0][1].bottom, min(line.bottom for _, line in run)
    level = [line for _, line in before if bottom <= line.bottom <= top]
    sides = (level, [line for _, line in run])
    prose = [sum(len(line.words) > 4 and line.text[0].islower() for line in side) for side in sides]
    return bool(level) and max(prose) >= _PROSE_LINES
