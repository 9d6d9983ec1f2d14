"""Word, Excel and PowerPoint 97-2003.

office-oxide reads DOC and PPT: it alone of the libraries that we tried leaves out tracked
deletions and keeps superscripts and slide numbers. `doc_structure`, `doc_marks` and `ppt_layout`
add what it passes over.
"""

from collections import Counter, deque
from itertools import groupby
from typing import Any, Literal

import office_oxide
import xlrd

from core.documents import formats
from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set
from core.documents.readers import File, xls
from core.documents.readers.doc_details import Marks, Structure
from core.documents.readers.flow import Cell, Grid, Paragraph, Part, add_flow, flat, margin_lines
from core.documents.readers.pdf.page import listed
from core.documents.readers.ppt_layout import Layout
from core.documents.readers.pptx import empty_slides
from core.errors import Unreadable

Node = dict[str, Any]

_MOST_PIECES = 200
_SHIFTS = {"superscript": 1, "subscript": -1}
_ENCRYPTED = "This Office file is encrypted. Save a copy without the password and add that."
_UNPLACED = (
    "The text boxes of {} were read in the order they were made, and a table there may have been "
    "read cell by cell. If that matters, save the file as PPTX and add that."
)
_OBJECTS = "Charts, equations and other objects embedded in a PPT file are not read."


def read(file: File) -> Document:
    media_type = formats.media_type_of(file.data, file.name)
    try:
        if media_type == formats.XLS:
            return xls.read(file)
        return _slides(file) if media_type == formats.PPT else _text(file)
    except (office_oxide.OfficeOxideError, xlrd.XLRDError) as error:
        if "encrypt" in str(error).lower() or "password" in str(error).lower():
            raise Unreadable(_ENCRYPTED) from error
        raise


def _model(file: File, kind: Literal["doc", "ppt"]) -> Node:
    return office_oxide.Document.from_bytes(file.data, kind).to_ir()


def _described(model: Node, outline: Outline, notices: list[str]) -> Document:
    about = model["metadata"]
    return Document(
        title=about.get("title") or outline.first_heading(),
        author=about.get("author") or "",
        date=(about.get("created") or "")[:10],
        blocks=outline.blocks,
        notices=notices,
    )


def _text(file: File) -> Document:
    model, outline, marks = _model(file, "doc"), Outline(), Marks(file.data)
    walker = _Walker(Structure(file.data), marks)
    margins = []
    for section in model["sections"]:
        add_flow(outline, walker.parts(section.get("elements")))
        for key, margin in section.items():
            if key.endswith(("header", "footer")) and isinstance(margin, dict):
                margins += flat(walker.parts(margin.get("content"))).split("\n")
    outline.close(0)
    add_flow(outline, margin_lines(margins))
    return _described(model, outline, marks.notices())


def _slides(file: File) -> Document:
    model, outline, walker = _model(file, "ppt"), Outline(), _Walker(Structure(), Marks())
    layout, unplaced = Layout(file.data), []
    for page, slide in enumerate(model["sections"], start=1):
        nodes = slide.get("elements") or []
        titles = [node for node in nodes[:1] if node.get("type") == "heading"]
        pieces = [(_stored(node), walker.parts([node])) for node in nodes[len(titles) :]]
        if (parts := layout.as_seen(pieces)) is None:
            parts = [part for _, piece in pieces for part in piece]
            unplaced += [page] * (sum(bool(text.strip()) for text, _ in pieces) > 1)
        outline.close(1)
        add_flow(outline, walker.parts(titles) + parts, page)
        if notes := flat(walker.parts(slide.get("speaker_notes"))):
            outline.prose(f"Speaker notes: {notes}", page)
    notices = empty_slides(outline, len(model["sections"])) + [_OBJECTS] * layout.has_objects
    if unplaced:
        notices.append(_UNPLACED.format(listed(unplaced).replace("page", "slide")))
    return _described(model, outline, notices)


def _stored(value: object) -> str:
    """All the text within a node, before its look is written into it."""
    if isinstance(value, dict):
        return value.get("text") or _stored(list(value.values()))
    return "".join(map(_stored, value)) if isinstance(value, list) else ""


class _Walker:
    def __init__(self, structure: Structure, marks: Marks) -> None:
        self._structure, self._marks = structure, marks
        self._notes: Counter[str] = Counter()

    def parts(self, nodes: list[Node] | None) -> list[Part]:
        parts = []
        for is_table, run in groupby(nodes or (), key=lambda node: node.get("type") == "table"):
            alike = list(run)
            parts += self._tables(alike) if is_table else [p for n in alike for p in self._of(n)]
        return parts

    def _of(self, node: Node) -> list[Part]:
        match kind := node.get("type"):
            case "paragraph" | "heading":
                return [self._paragraph(node)]
            case "list":
                return self._list(node)
            case "code_block":
                return [Paragraph(node.get("content", ""), role="code")]
            case "footnote" | "endnote":
                kind = "comment" if node.get("marker") == "comment" else kind
                self._notes[kind] += 1
                text = flat(self.parts(node.get("content")))
                return [Paragraph(text and f"{kind.title()} {self._notes[kind]}: {text}")]
        return self.parts(node.get("content"))

    def _paragraph(self, node: Node) -> Paragraph:
        spans = node.get("content") or []
        texts = ["\n" if span["type"] == "line_break" else span.get("text", "") for span in spans]
        runs = [
            (
                text,
                Look(
                    _SHIFTS.get(span.get("vertical_align"), 0),
                    bool(span.get("strikethrough")),
                    span.get("font_name") or "",
                ),
            )
            for span, text in zip(spans, self._marks.restored(texts), strict=True)
        ]
        text = as_set(runs).rstrip()
        if text and (
            label := self._structure.next_number("".join(s.get("text", "") for s in spans))
        ):
            text = label + text.lstrip()
        weights = {bool(span.get("bold")) for span in spans if span.get("text", "").strip()}
        return Paragraph(text, node.get("level"), is_bold=weights == {True})

    def _list(self, node: Node) -> list[Part]:
        parts = []
        for item in node.get("items") or ():
            parts += self.parts(item.get("content")) + self._list(item.get("nested") or {})
        return parts

    def _tables(self, nodes: list[Node]) -> list[Part]:
        """The library cuts a table in pieces where its cells change width, so they are rejoined."""
        pieces = [[row.get("cells") or [] for row in node.get("rows") or ()] for node in nodes]
        parts: list[Part] = []
        start = 0
        while start < len(pieces):
            end = start + 1
            shape: list[int] = []
            for index in range(start, min(start + _MOST_PIECES, len(pieces))):
                shape += map(len, pieces[index])
                end = index + 1 if self._structure.has_table(shape) else end
            parts.append(self._table([row for piece in pieces[start:end] for row in piece]))
            start = end
        return parts

    def _table(self, listed: list[list[Node]]) -> Grid:
        """A row lists only its own cells, and not those that reach down into it."""
        spans = self._structure.next_spans(list(map(len, listed))) or [
            [(cell.get("col_span") or 1, cell.get("row_span") or 1) for cell in row]
            for row in listed
        ]
        rows: list[list[Cell]] = []
        reaching: dict[int, tuple[int, int]] = {}
        for number, own in enumerate(zip(listed, spans, strict=True)):
            cells, column, waiting = [], 0, deque(zip(*own, strict=True))
            while (is_covered := reaching.get(column, (0, 0))[0] > number) or waiting:
                if is_covered:
                    cells.append(Cell(span=reaching[column][1], continues=True))
                else:
                    cell, (across, down) = waiting.popleft()
                    cells.append(Cell(self.parts(cell.get("content")), across))
                    reaching[column] = number + down, across
                column += cells[-1].span
            rows.append(cells)
        # Ragged rows have lost a merge or gained an inner table's, so no name can be trusted.
        is_ragged = len({sum(cell.span for cell in row) for row in rows if len(row) > 1}) > 1
        return Grid(rows, has_names=False if is_ragged else None)
