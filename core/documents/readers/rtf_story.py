"""Gathers RTF's paragraphs into tables. RTF marks only where a cell or a row ends."""

from dataclasses import dataclass, field
from itertools import pairwise

from core.documents.glyphs import Look, as_set
from core.documents.readers.flow import Cell, Grid, Paragraph, Part

_DEEPEST = 20


@dataclass
class RowFormat:
    """Each cell's right edge, with the merge words that came before it."""

    edges: list[tuple[int, set[str]]] = field(default_factory=list)
    merges: set[str] = field(default_factory=set)
    is_header: bool = False


@dataclass
class _Table:
    rows: list[tuple[list[Cell], RowFormat]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)


class Story:
    """The body, or one note or text box. `depth` counts the tables that a paragraph lies in."""

    def __init__(self) -> None:
        self.runs: list[tuple[str, Look]] = []
        self.weights: set[bool] = set()
        self.asides: list[Part] = []
        self._levels = [_Table()]

    def text(self) -> str:
        # Characters beyond the first plane come as pairs of surrogates.
        return as_set(self.runs).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def end_paragraph(self, depth: int, level: int | None = None, is_caption: bool = False) -> None:
        paragraph = Paragraph(self.text().rstrip(), level, "caption" if is_caption else "")
        paragraph.is_bold, paragraph.asides = self.weights == {True}, self.asides
        self._at(depth).parts.append(paragraph)
        self.runs, self.weights, self.asides = [], set(), []

    def end_cell(self, depth: int) -> None:
        table = self._at(depth)
        table.cells.append(Cell(table.parts))
        table.parts = []

    def end_row(self, depth: int, row_format: RowFormat) -> None:
        table = self._at(depth)
        table.rows.append((table.cells, row_format))
        table.cells = []

    def finished(self) -> list[Part]:
        self.end_paragraph(0)
        return self._levels[0].parts

    def _at(self, depth: int) -> _Table:
        depth = min(depth, _DEEPEST)
        while len(self._levels) > depth + 1:
            table = self._levels.pop()
            rows = table.rows + [(table.cells, RowFormat())] * bool(table.cells)
            self._levels[-1].parts += [_grid(rows), *table.parts] if rows else table.parts
        self._levels += [_Table() for _ in range(len(self._levels), depth + 1)]
        return self._levels[depth]


def _grid(rows: list[tuple[list[Cell], RowFormat]]) -> Grid:
    """A cell spans the columns whose middles it covers, taking the row with most cells as guide."""
    guide = [edge for edge, _ in max((form.edges for _, form in rows), key=len)]
    middles = [(left + right) / 2 for left, right in pairwise([0, *guide])]
    grid = []
    for cells, form in rows:
        row: list[Cell] = []
        left = float("-inf")
        for index, cell in enumerate(cells):
            if index < len(form.edges):
                right, merges = form.edges[index]
                if len(cells) < len(guide):
                    cell.span = max(sum(left < middle <= right for middle in middles), 1)
                cell.continues, left = "clvmrg" in merges, right
                if "clmrg" in merges and row:
                    row[-1].span += cell.span
                    row[-1].parts += cell.parts
                    continue
            row.append(cell)
        grid.append(row)
    return Grid(grid, next((at for at, (_, form) in enumerate(rows) if not form.is_header), 0))
