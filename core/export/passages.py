"""A quoted passage as blocks: its scale, its prose and its tables, with the evidence highlit."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from core.engine.citations.grids import Grid, GridCell, drawn
from core.export.blocks import Block, Line, Span, Table
from core.types import Passage, Scale

# More would break figures across lines on an A4 page.
_MOST_COLUMNS = 7

Evidence = Sequence[tuple[int, int]]


def passage_blocks(passage: Passage, evidence: Evidence) -> Iterator[Block]:
    for part in drawn(passage, _MOST_COLUMNS):
        if isinstance(part, Grid):
            yield from _grid(part, evidence)
        else:
            yield Line(_spans(passage.text[slice(*part)], part[0], evidence), small=True)


def scale_line(scale: Scale | None) -> list[Line]:
    return [Line([Span(f"Scale: {scale}", tone="muted")], small=True)] if scale else []


def _spans(text: str, offset: int, evidence: Evidence, *, bold: bool = False) -> list[Span]:
    lit = [(start - offset, end - offset) for start, end in evidence]
    edges = sorted({0, len(text), *(edge for each in lit for edge in each if 0 < edge < len(text))})
    return [
        Span(text[start:end], bold=bold, highlit=any(a <= start < b for a, b in lit))
        for start, end in pairwise(edges)
    ]


def _grid(grid: Grid, evidence: Evidence) -> Iterator[Block]:
    def line(cell: GridCell, *, bold: bool = False) -> Line:
        own = () if cell.start is None else evidence
        spans = _spans(cell.text, cell.start or 0, own, bold=bold)
        return Line(spans, across=cell.across, is_figure=cell.is_figure)

    if grid.caption:
        yield Line([Span(grid.caption, italic=True)], small=True, keep_with_next=True)
    header = [[line(cell) for cell in row] for row in grid.header]
    rows = [[line(cell, bold=row.is_section) for cell in row.cells] for row in grid.rows]
    yield Table(header + rows, len(header), grid.rtl)
    for text in filter(None, (grid.extent, *grid.notes)):
        yield Line([Span(text, tone="muted")], small=True)
