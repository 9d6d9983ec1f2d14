"""PowerPoint: each slide is a page under its title, with its tables, charts and notes."""

from collections.abc import Iterator

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.drawings import add_graphics, paragraphs
from core.documents.readers.package import Element, Package, described, every, find, tag_of
from core.documents.readers.pdf.page import listed
from core.documents.readers.tables import add_table

_DECK = "ppt/presentation.xml"
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}
_TRUE = ("1", "true")


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline()
    parts = package.links(_DECK, "slide")
    empty = []
    for page, entry in enumerate(every(find(package.xml(_DECK), "sldIdLst"), "sldId"), start=1):
        before = len(outline.blocks)
        key = next((value for name, value in entry.items() if name.endswith("}id")), "")
        _add_slide(outline, package, parts.get(key, ""), page)
        if len(outline.blocks) == before:
            empty.append(page)
    document = described(package.xml("docProps/core.xml"), outline)
    if empty:
        document.notices = [f"No text was found on {listed(empty).replace('page', 'slide')}."]
    return document


def _add_slide(outline: Outline, package: Package, part: str, page: int) -> None:
    shapes = list(_shapes(find(package.xml(part), "cSld/spTree")))
    titles = [shape for shape in shapes if _role(shape) in ("title", "ctrTitle")]
    outline.close(1)
    outline.heading(" ".join(text for title in titles for text in paragraphs(title)), 1, page)
    for shape in shapes:
        if shape in titles:
            continue
        if (table := next(every(shape, "tbl"), None)) is not None:
            add_table(outline, _grid(table), page)
        else:
            for text in paragraphs(shape):
                outline.prose(text, page)
            add_graphics(outline, package, part, shape, page)
    notes = _shapes(find(package.linked(part, "notesSlide"), "cSld/spTree"))
    for index, text in enumerate(text for shape in notes for text in paragraphs(shape)):
        outline.prose(text if index else f"Speaker notes: {text}", page)


def _shapes(group: Element | None) -> Iterator[Element]:
    """In the file's order, which is the one that PowerPoint gives to screen readers."""
    for shape in () if group is None else group:
        if tag_of(shape) in ("grpSp", "AlternateContent", "Choice", "Fallback"):
            yield from _shapes(shape)
        elif _role(shape) not in _FURNITURE:
            yield shape


def _role(shape: Element) -> str:
    return next((placeholder.get("type", "") for placeholder in every(shape, "ph")), "")


def _grid(table: Element) -> list[list[str | None]]:
    grid: list[list[str | None]] = []
    for row in every(table, "tr"):
        line: list[str | None] = []
        for cell in every(row, "tc"):
            if cell.get("hMerge") in _TRUE:
                line.append(None)
            elif cell.get("vMerge") in _TRUE and grid and len(line) < len(grid[-1]):
                line.append(grid[-1][len(line)])
            else:
                line.append("\n".join(paragraphs(cell)))
        grid.append(line)
    return grid
