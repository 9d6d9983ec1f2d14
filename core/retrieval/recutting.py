"""A stored document's blocks, whole tables and passages of another size, without its file.

That file may be gone, need a password or take minutes of OCR. The stored text has a block on each
line, and the old passages say under which heading, page and scale each part of it stands, and which
lines are table rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby, pairwise

from core.documents import Block, Document, split_passages
from core.documents.document import Kind
from core.tables import Table, TableRow
from core.types import Passage, Scale
from core.types.library import StatedScale, WholeRow, WholeTable

# Headings with nothing under them join the section that follows.
_MOST_OPENING_HEADINGS = 8


@dataclass(frozen=True, slots=True)
class _Row:
    """One that was too long for a passage has several parts."""

    table: Table
    parts: list[TableRow]

    def cells(self, line: str) -> tuple[str, ...]:
        """A cell that was cut is read from the whole line, which knows what stood between."""
        if len(self.parts) == 1:
            return self.parts[0].cells
        spans: dict[int, tuple[int, int]] = {}
        at = 0
        for part in self.parts:
            for column, piece in list(enumerate(part.cells))[part.repeats_label :]:
                if not piece:
                    continue
                alone = replace(part, cells=("",) * column + (piece,))
                sought = piece if column in spans else self.table.line(alone)
                at = line.find(sought, at) + len(sought)
                spans[column] = spans.get(column, (at - len(piece),))[0], at
        return tuple(line[slice(*spans.get(column, (0, 0)))] for column in range(max(spans) + 1))


def recut(text: str, passages: Sequence[Passage], size: int, overlap: int) -> list[Passage]:
    return split_passages(Document(blocks=blocks_of(text, passages)), size, overlap)


def tables_of(text: str, passages: Sequence[Passage]) -> list[WholeTable]:
    tables: dict[int, WholeTable] = {}
    for block in blocks_of(text, passages):
        if (table := block.table) is None:
            continue
        if table.number not in tables:
            tables[table.number] = WholeTable(
                number=table.number,
                page=block.page,
                heading=" > ".join(block.heading),
                caption=table.caption,
                header=table.header,
                columns=table.columns,
                notes=table.notes,
                scale=block.scale,
            )
        row = WholeRow(block.cells or (block.text,), block.page, block.section, not block.cells)
        tables[table.number].rows.append(row)
    return list(tables.values())


def scales_of(passages: Sequence[Passage]) -> list[StatedScale]:
    governed: dict[Scale, set[int | None]] = {}
    for passage in passages:
        if passage.scale:
            governed.setdefault(passage.scale, set()).add(passage.page)
    return [
        StatedScale(**asdict(scale), pages=sorted(filter(None, pages)))
        for scale, pages in governed.items()
    ]


def blocks_of(text: str, passages: Sequence[Passage]) -> list[Block]:
    starts, rows = _locate(text, passages)
    runs = groupby(zip(starts, passages, strict=True), lambda pair: _place(pair[1]))
    sections = [next(run) for _, run in runs]
    edges = [0, *(start for start, _ in sections[1:]), len(text)]
    return [
        block
        for (_, first), (start, end) in zip(sections, pairwise(edges), strict=False)
        for block in _blocks(_pieces(text, start, end, rows), first, rows)
    ]


def _place(passage: Passage) -> tuple[object, ...]:
    return passage.page, passage.heading, passage.scale


def _locate(text: str, passages: Sequence[Passage]) -> tuple[list[int], dict[int, _Row]]:
    """Where in `text` each passage starts, and the table rows by where they start.

    A passage may overlap the one before only within a section, and always ends after it.
    """
    starts: list[int] = []
    rows: dict[int, _Row] = {}
    tables: dict[int, Table] = {}
    start, end, place, last = 0, 0, None, None
    for passage in passages:
        may_overlap = place == (place := _place(passage))
        for index, (words, table, row) in enumerate(_stretches(passage)):
            if row and row.continued:
                if last:
                    last.parts.append(row)
                at = end
            else:
                earliest = end
                if may_overlap and not index and not row:
                    # With rows to follow, its opening words may all be overlap.
                    earliest = max(start + 1, end - len(words) + (not passage.tables))
                found = text.find(words, earliest)
                at, end = (end, end) if found < 0 else (found, found + len(words))
                if table and row and found >= 0:
                    if table.number not in tables:
                        tables[table.number] = replace(table, rows=())
                    last = rows[at] = _Row(tables[table.number], [row])
                    end = _line_end(text, end)
            if not index:
                starts.append(start := at)
    return starts, rows


def _stretches(passage: Passage) -> Iterator[tuple[str, Table | None, TableRow | None]]:
    """Its table rows, and the text between them."""
    at = 0
    for table in passage.tables:
        for row in table.rows:
            if at < row.start:
                yield passage.text[at : row.start - 1], None, None
            line = table.line(row)
            yield line, table, row
            at = row.start + len(line) + 1
    if at < len(passage.text) or not at:
        yield passage.text[at:], None, None


def _line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)


def _blocks(pieces: dict[int, str], place: Passage, rows: dict[int, _Row]) -> Iterator[Block]:
    path = tuple(filter(None, place.heading.split(" > ")))
    opening = [piece for at, piece in pieces.items() if at not in rows][:_MOST_OPENING_HEADINGS]
    headings = opening.index(path[-1]) + 1 if path and path[-1] in opening else 0
    for index, (at, piece) in enumerate(pieces.items()):
        if row := rows.get(at):
            first = row.parts[0]
            cells = () if first.is_section else row.cells(piece)
            yield Block(
                piece, place.page, path, "row", row.table, cells, first.section, place.scale
            )
            continue
        kind: Kind = "prose"
        if index < headings or path[-1:] == (piece,):
            kind = "heading"
        elif "\n" in piece or piece[:1].isspace():
            kind = "code"
        yield Block(piece, place.page, path, kind, scale=place.scale)


def _pieces(text: str, start: int, end: int, rows: dict[int, _Row]) -> dict[int, str]:
    """Lines by where they start. Only code has blank or indented ones, and those stay together."""
    section = text[start:end].lstrip("\n")
    at = end - len(section)
    pieces: dict[int, list[str]] = {}
    lines: list[str] = []
    for line in section.rstrip("\n").split("\n"):
        if lines and at not in rows and not (line[:1].strip() and lines[-1][:1].strip()):
            lines.append(line)
        else:
            pieces[at] = lines = [line]
            lines = [] if at in rows else lines
        at += len(line) + 1
    return {at: "\n".join(lines) for at, lines in pieces.items()}
