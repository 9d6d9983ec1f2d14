"""PowerPoint: each slide is a page under its title, with its tables, charts and notes."""

from collections.abc import Iterator

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.drawings import add_graphics, paragraphs
from core.documents.readers.flow import Paragraph, add_flow
from core.documents.readers.package import (
    Element,
    Package,
    attribute,
    described,
    every,
    find,
    tag_of,
)
from core.documents.readers.pdf.page import listed
from core.documents.readers.slide_order import Box, Placed, as_seen
from core.documents.readers.tables import add_table

_DECK = "ppt/presentation.xml"
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}
_HOLDERS = {"graphicFrame", "grpSp"}
_TRUE = ("1", "true")


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline()
    parts = package.links(_DECK, "slide")
    entries = list(every(find(package.xml(_DECK), "sldIdLst"), "sldId"))
    for page, entry in enumerate(entries, start=1):
        key = next((value for name, value in entry.items() if name.endswith("}id")), "")
        _add_slide(outline, package, parts.get(key, ""), page)
    document = described(package.xml("docProps/core.xml"), outline)
    document.notices = empty_slides(outline, len(entries))
    return document


def empty_slides(outline: Outline, count: int) -> list[str]:
    """A notice of the slides that gave no text, if there are any."""
    said = {block.page for block in outline.blocks}
    empty = [page for page in range(1, count + 1) if page not in said]
    return [f"No text was found on {listed(empty).replace('page', 'slide')}."] if empty else []


def _add_slide(outline: Outline, package: Package, part: str, page: int) -> None:
    layout = next(iter(package.links(part, "slideLayout").values()), "")
    templates = [package.xml(layout), package.linked(layout, "slideMaster")] if layout else []
    shapes = list(_in_order(find(package.xml(part), "cSld/spTree"), templates))
    titles = [shape for shape in shapes if _role(shape) in ("title", "ctrTitle")]
    outline.close(1)
    outline.heading(" ".join(text for title in titles for text in paragraphs(title)), 1, page)
    for shape in shapes:
        if shape in titles:
            continue
        if (table := next(every(shape, "tbl"), None)) is not None:
            add_table(outline, _grid(table), page)
        else:
            add_flow(outline, [Paragraph(text) for text in paragraphs(shape)], page)
            add_graphics(outline, package, part, shape, page)
    notes = _shapes(find(package.linked(part, "notesSlide"), "cSld/spTree"))
    for index, text in enumerate(text for shape in notes for text in paragraphs(shape)):
        outline.prose(text if index else f"Speaker notes: {text}", page)


def _shapes(group: Element | None) -> Iterator[Element]:
    """The shapes and groups of shapes that say something."""
    for shape in () if group is None else group:
        if tag_of(shape) in ("AlternateContent", "Choice", "Fallback"):
            yield from _shapes(shape)
        elif _role(shape) not in _FURNITURE and (_length(shape) or tag_of(shape) in _HOLDERS):
            yield shape


def _length(shape: Element) -> int:
    return sum(len((text.text or "").strip()) for text in every(shape, "t"))


def _in_order(group: Element | None, templates: list[Element | None]) -> Iterator[Element]:
    """As they are seen. In the file's order, if it does not say where one of them is."""
    shapes = list(_shapes(group))
    boxes = [_box(shape, templates) for shape in shapes]
    placed = [Placed(s, box, _length(s)) for s, box in zip(shapes, boxes, strict=True) if box]
    for shape in as_seen(placed) if all(boxes) else shapes:
        yield from _in_order(shape, templates) if tag_of(shape) == "grpSp" else [shape]


def _box(shape: Element, templates: list[Element | None]) -> Box | None:
    """A placeholder that was never moved stands where its layout, or else its master, has it."""
    holders = [shape]
    if (own := next(every(shape, "ph"), None)) is not None:
        for template, key, default in zip(templates, ("idx", "type"), ("0", "body"), strict=False):
            alike = (
                ph
                for ph in every(template, "ph")
                if ph.get(key, default) == own.get(key, default).replace("ctrT", "t")
            )
            holders += [ph.getparent().getparent().getparent() for ph in alike]
    for frame in (frame for holder in holders for frame in every(holder, "xfrm")):
        corner, size = find(frame, "off"), find(frame, "ext")
        values = [attribute(corner, "x"), attribute(corner, "y")]
        values += [attribute(size, "cx"), attribute(size, "cy")]
        if all(value.removeprefix("-").isdecimal() for value in values):
            return Box(*map(float, values))
    return None


def _role(shape: Element) -> str:
    placeholders = () if tag_of(shape) == "grpSp" else every(shape, "ph")
    return next((placeholder.get("type", "") for placeholder in placeholders), "")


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
