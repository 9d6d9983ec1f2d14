"""A word processor's text as paragraphs, numbered lists and grids, whatever its format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from core.documents.document import Block, Outline
from core.documents.glyphs import Look, as_set
from core.documents.readers.tables import Bold, Row, add_table, stretches
from core.documents.readers.tables.cells import figure_columns, filled
from core.tables import CELL_BREAK

_LONGEST_HEADING = 200
_WIDEST_SPAN = 64
_PLAIN = Look()
Role = Literal["", "code", "caption"]
_ROMAN = [(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")]
_ROMAN += [(40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


@dataclass
class Paragraph:
    """`level` makes it a heading. `asides` are the notes and boxes that hang from it."""

    text: str
    level: int | None = None
    role: Role = ""
    is_bold: bool = False
    asides: list["Part"] = field(default_factory=list)


@dataclass
class Cell:
    """One that `continues` is merged with the cell above it."""

    parts: list["Part"] = field(default_factory=list)
    span: int = 1
    continues: bool = False


@dataclass
class Grid:
    rows: list[list[Cell]]
    header_rows: int = 0
    caption: str = ""
    has_names: bool | None = None


@dataclass
class Included:
    """What another reader made of a chart or an embedded file."""

    blocks: Sequence[Block]


Part = Paragraph | Grid | Included


@dataclass
class Runs:
    """A paragraph in the making."""

    pieces: list[tuple[str, Look]] = field(default_factory=list)
    asides: list[Part] = field(default_factory=list)
    weights: set[bool] = field(default_factory=set)

    def add(self, text: str, look: Look = _PLAIN, is_bold: bool | None = None) -> None:
        self.pieces.append((text, look))
        if is_bold is not None and text.strip():
            self.weights.add(is_bold)

    @property
    def last(self) -> str:
        return self.pieces[-1][0] if self.pieces else ""

    def paragraph(self, level: int | None = None, role: Role = "") -> Paragraph:
        return Paragraph(
            as_set(self.pieces).rstrip(), level, role, self.weights == {True}, self.asides
        )


def add_flow(outline: Outline, parts: Sequence[Part], page: int | None = None) -> None:
    """Empty paragraphs count: they part one table that was lined up with tabs from the next."""
    for is_plain, run in groupby(range(len(parts)), key=lambda at: _is_plain(parts[at])):
        places = list(run)
        if is_plain:
            plain = [part for at in places if isinstance(part := parts[at], Paragraph)]
            _add_paragraphs(outline, plain, page)
            continue
        for at in places:
            part = parts[at]
            if isinstance(part, Grid):
                _add_grid(outline, part, _caption(parts, at) or part.caption, page)
            elif isinstance(part, Included):
                outline.include(part.blocks)
            else:
                if part.level is not None and len(part.text) <= _LONGEST_HEADING:
                    outline.heading(part.text, part.level, page)
                else:
                    (outline.code if part.role == "code" else outline.prose)(part.text, page)
                add_flow(outline, part.asides, page)


def margin_lines(texts: Sequence[str]) -> list[Part]:
    """A letterhead may hold the only address, so headers and footers are kept, once."""
    return [
        Paragraph(text)
        for text in dict.fromkeys(" ".join(text.split()) for text in texts)
        if any(word.isalpha() and word not in ("page", "of") for word in text.lower().split())
    ]


def flat(parts: Sequence[Part]) -> str:
    """The text of a cell or a note. A table in it is written out row by row."""
    lines = []
    for part in parts:
        if isinstance(part, Paragraph):
            lines.append(part.text.strip())
        elif isinstance(part, Grid):
            lines.append(_written_out(_rows(part)))
    return "\n".join(filter(None, lines))


def _is_plain(part: Part) -> bool:
    return isinstance(part, Paragraph) and part.level is None and not part.role


def _add_paragraphs(outline: Outline, paragraphs: list[Paragraph], page: int | None) -> None:
    owners = [(each, line) for each in paragraphs for line in each.text.split("\n")]
    done = 0
    for stretch in stretches([Bold(line) if each.is_bold else line for each, line in owners]):
        if stretch.rows:
            add_table(outline, stretch.rows, page, stretch.has_names)
        taken = range(done, done := done + len(stretch.lines))
        for _, run in groupby(taken, key=lambda at: id(owners[at][0])):
            places = list(run)
            paragraph, after = owners[places[0]][0], places[-1] + 1
            if not stretch.rows:
                outline.prose("\n".join(owners[at][1] for at in places), page)
            if paragraph.asides and (after == len(owners) or owners[after][0] is not paragraph):
                add_flow(outline, paragraph.asides, page)


def _caption(parts: Sequence[Part], at: int) -> str:
    """A caption between two tables goes with the lower, unless that has one below it too."""

    def text(index: int) -> str:
        part = parts[index] if 0 <= index < len(parts) else None
        is_caption = isinstance(part, Paragraph) and part.role == "caption"
        is_figure = isinstance(part, Paragraph) and part.text.lower().startswith(("fig", "chart"))
        return part.text if isinstance(part, Paragraph) and is_caption and not is_figure else ""

    def is_grid(index: int) -> bool:
        return 0 <= index < len(parts) and isinstance(parts[index], Grid)

    if text(at - 1) and not (is_grid(at - 2) and not text(at - 3) and text(at + 1)):
        return text(at - 1)
    return text(at + 1) if not is_grid(at + 2) or text(at + 3) else ""


def _add_grid(outline: Outline, grid: Grid, caption: str, page: int | None) -> None:
    if _is_layout(grid):
        for row in grid.rows:
            for cell in row:
                add_flow(outline, cell.parts, page)
        return
    add_table(
        outline, _rows(grid), page, grid.has_names, header_rows=grid.header_rows, caption=caption
    )
    add_flow(outline, list(_asides([grid])), page)


def _is_layout(grid: Grid) -> bool:
    """Whether it only arranges the page, so that its cells are read one after another."""
    if all(len(row) < 2 for row in grid.rows):
        return True
    cells = [cell for row in grid.rows for cell in row]
    nested = sum(any(isinstance(part, Grid) for part in cell.parts) for cell in cells)
    if not nested:
        return False
    records = sum(sum(bool(cell.parts) for cell in row) > 1 for row in grid.rows)
    has_headings = any(
        isinstance(part, Paragraph) and part.level is not None
        for cell in cells
        for part in cell.parts
    )
    return records < 2 or has_headings or nested * 2 >= len(cells)


def _rows(grid: Grid) -> list[Row]:
    rows: list[Row] = []
    for cells in grid.rows:
        row: list[str | None] = []
        for cell in cells:
            text = flat(cell.parts)
            said = [
                part for part in cell.parts if isinstance(part, Paragraph) and part.text.strip()
            ]
            if said and all(part.is_bold for part in said):
                text = Bold(text)
            elif cell.continues and not text and rows and len(row) < len(rows[-1]):
                text = rows[-1][len(row)] or ""
            span = min(cell.span, _WIDEST_SPAN)
            row += [text, *[None if text else ""] * (span - 1)]
        rows.append(row)
    return rows


def _written_out(rows: list[Row]) -> str:
    if not figure_columns(rows):
        return "; ".join(", ".join(filled(row)) for row in rows if any(row))
    inner = Outline()
    add_table(inner, rows)
    return "; ".join(block.text.replace(CELL_BREAK, ", ") for block in inner.blocks)


def _asides(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, Grid):
            yield from _asides([each for row in part.rows for cell in row for each in cell.parts])
        else:
            yield from part.asides if isinstance(part, Paragraph) else [part]


def spelled(count: int, sample: str) -> str:
    """The number in the style whose first is `sample`: "1", "01", "a", "A", "i" or "I"."""
    text = str(count).zfill(len(sample) if sample.isdecimal() else 0)
    if sample in ("a", "A") and 0 < count < 400:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif sample in ("i", "I") and 0 < count < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, count = divmod(count, value)
            text += letters * times
    return text.upper() if sample.isupper() else text


def advance(counts: dict[int, int], depth: int, start: int) -> None:
    """Count one more item at `depth`, and begin the levels below it again."""
    counts[depth] = counts.get(depth, start - 1) + 1
    for deeper in [level for level in counts if level > depth]:
        del counts[deeper]
