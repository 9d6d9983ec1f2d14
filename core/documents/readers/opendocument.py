"""OpenDocument text, spreadsheets and presentations, with tracked changes accepted."""

from collections.abc import Iterator

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.package import (
    Element,
    Package,
    attribute,
    described,
    every,
    find,
    number,
    tag_of,
)
from core.documents.readers.tables import add_sheet, add_table
from core.errors import Unreadable

_UNSEEN = {"tracked-changes", "table-of-content", "ruby-text", "binary-data", "page-number"}
_ASIDES = {"note", "annotation", "frame", "custom-shape", "g"}
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_MOST_COLUMNS = 16_384
_MOST_ROWS = 1_048_576


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline()
    if b"encryption-data" in package.data("META-INF/manifest.xml"):
        raise Unreadable("The file is encrypted. Save a copy without the password and add that.")
    body = find(package.xml("content.xml"), "body")
    _add_blocks(outline, find(body, "text"), None)
    for sheet in every(find(body, "spreadsheet"), "table"):
        asides: list[Element] = []
        if any(map(any, rows := _grid(sheet, asides))):
            outline.heading(attribute(sheet, "name"), 1)
            add_sheet(outline, rows)
            _add_asides(outline, asides, None)
    for page, slide in enumerate(every(find(body, "presentation"), "page"), start=1):
        outline.close(1)
        _add_blocks(outline, slide, page)
    return described(package.xml("meta.xml"), outline)


def _text(element: Element, asides: list[Element]) -> str:
    pieces = [element.text or ""]
    for child in element:
        tag = tag_of(child)
        if tag in _ASIDES:
            asides.append(child)
        elif tag not in _UNSEEN:
            pieces.append(_SPACES.get(tag) or _text(child, asides))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _flat(parent: Element, asides: list[Element]) -> str:
    lines = []
    for child in parent:
        if tag_of(child) in _ASIDES:
            asides.append(child)
        else:
            lines.append((_text if tag_of(child) in ("p", "h") else _flat)(child, asides))
    return "\n".join(filter(None, lines)).strip()


def _add_blocks(outline: Outline, parent: Element | None, page: int | None) -> None:
    for block in () if parent is None else parent:
        tag = tag_of(block)
        asides: list[Element] = []
        if tag == "h":
            outline.heading(_text(block, asides), number(block, "outline-level", 1), page)
        elif tag == "p" and attribute(block, "style-name") == "Title":
            outline.heading(_text(block, asides), 0, page)
        elif tag == "p":
            outline.prose(_text(block, asides), page)
        elif tag == "frame" and attribute(block, "class") == "title":
            outline.heading(_flat(block, asides), 1, page)
        elif tag == "table":
            add_table(outline, _grid(block, asides), page)
        elif tag not in _UNSEEN:
            _add_blocks(outline, block, page)
        _add_asides(outline, asides, page)


def _add_asides(outline: Outline, asides: list[Element], page: int | None) -> None:
    for aside in asides:
        if tag_of(aside) == "note":
            kind = attribute(aside, "note-class", "footnote").title()
            mark = aside.findtext("{*}note-citation", "")
            outline.prose(f"{kind} {mark}: {_flat(aside, [])}", page)
        elif tag_of(aside) == "annotation":
            outline.prose(f"Comment: {_flat(aside, [])}", page)
        else:
            _add_blocks(outline, aside, page)


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if tag_of(child) == "table-row" else _rows(child)


def _grid(table: Element, asides: list[Element]) -> list[list[str | None]]:
    grid: list[list[str | None]] = []
    merged: dict[tuple[int, int], str] = {}
    for row in _rows(table):
        line: list[str | None] = []
        for cell in row:
            text: str | None = _flat(cell, asides)
            if tag_of(cell) == "covered-table-cell":
                text = merged.get((len(grid), len(line)))
            elif day := attribute(cell, "date-value"):
                text = day.removesuffix("T00:00:00").replace("T", " ")
            for below in range(1, min(number(cell, "number-rows-spanned"), _MOST_ROWS)):
                merged[len(grid) + below, len(line)] = text or ""
            repeats = number(cell, "number-columns-repeated", 1)
            if text != "" or cell.getnext() is not None:
                line += [text] * min(repeats, _MOST_COLUMNS - len(line))
        # A sheet is padded to its full size with one empty row, repeated.
        repeats = number(row, "number-rows-repeated", 1) if any(line) else 1
        grid += [line] * min(repeats, _MOST_ROWS)
    return grid
