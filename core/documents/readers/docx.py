"""Word documents, as they read with every tracked change accepted.

python-docx sees no footnotes, text boxes or tracked insertions, so this walks the XML.
"""

from collections import Counter
from collections.abc import Iterator

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.docx_styles import Styles
from core.documents.readers.drawings import add_graphics
from core.documents.readers.enclosed import read_enclosed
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
from core.documents.readers.tables import add_table
from core.errors import Unreadable

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_NOTES = ("footnote", "endnote", "comment")
_ASIDES = {"txbxContent", "chart", "relIds", *(f"{kind}Reference" for kind in _NOTES)}
_WIDEST = 64


def read(file: File) -> Document:
    package = Package(file.data)
    part = next(iter(package.links("", "officeDocument").values()), "word/document.xml")
    walker = _Walker(file, package, part)
    walker.add_blocks(find(package.xml(part), "body"))
    walker.add_margins()
    document = described(package.xml("docProps/core.xml"), walker.outline)
    document.notices = walker.notices
    return document


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _children(parent: Element | None, *names: str) -> Iterator[Element]:
    """Children of these names, looking through content controls and tracked insertions."""
    for child in () if parent is None else parent:
        if tag_of(child) in names:
            yield child
        elif tag_of(child) not in _UNSEEN:
            yield from _children(child, *names)


def _text(element: Element, asides: list[Element]) -> str:
    """A paragraph's own text. The notes and boxes that hang from it go to `asides`."""
    pieces = []
    for child in element:
        tag = tag_of(child)
        if tag == "t":
            pieces.append(child.text or "")
        elif tag in _CHARACTERS:
            pieces.append(_CHARACTERS[tag])
        elif tag in _ASIDES:
            asides.append(child)
        elif tag not in _UNSEEN and not (tag == "r" and _is_on(find(child, "rPr/vanish"))):
            text = _text(child, asides)
            is_raised = attribute(find(child, "rPr/vertAlign"), "val") == "superscript"
            is_power = is_raised and text.isdigit() and "".join(pieces)[-1:].isdigit()
            pieces.append(f"^{text}" if is_power else text)
    return "".join(pieces)


def _is_bold(element: Element) -> bool:
    runs = [run for run in every(element, "r") if find(run, "t") is not None]
    return bool(runs) and all(_is_on(find(run, "rPr/b")) for run in runs)


class _Walker:
    def __init__(self, file: File, package: Package, part: str) -> None:
        self.outline = Outline()
        self.notices: list[str] = []
        self._file, self._package, self._part = file, package, part
        self._styles = Styles(package.linked(part, "styles"), package.linked(part, "numbering"))
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES
            for note in every(package.linked(part, f"{kind}s"), kind)
        }
        self._counts: Counter[str] = Counter()

    def add_blocks(self, parent: Element | None) -> None:
        for block in _children(parent, "p", "tbl", "altChunk"):
            asides: list[Element] = []
            if tag_of(block) == "p":
                self._paragraph(block, asides)
            elif tag_of(block) == "tbl":
                self._table(block, asides)
            else:
                self._imported(block)
            for aside in asides:
                self._aside(aside)

    def add_margins(self) -> None:
        """A letterhead may hold the only address, so headers and footers are kept, once."""
        self.outline.close(0)
        texts = (
            _text(paragraph, []).strip()
            for kind in ("header", "footer")
            for part in self._package.links(self._part, kind).values()
            for paragraph in every(self._package.xml(part), "p")
        )
        for text in dict.fromkeys(texts):
            if any(word.isalpha() and word not in ("page", "of") for word in text.lower().split()):
                self.outline.prose(text)

    def _numbered(self, paragraph: Element, asides: list[Element]) -> str:
        text = _text(paragraph, asides).strip()
        return self._styles.next_number(paragraph) + text if text else ""

    def _paragraph(self, paragraph: Element, asides: list[Element]) -> None:
        text, style = self._numbered(paragraph, asides), self._styles.name(paragraph)
        if not text or style.startswith("toc "):
            return
        level = self._styles.heading_level(paragraph)
        if level is not None and len(text) <= 200:
            self.outline.heading(text, level)
        elif style in ("code", "source code", "html preformatted"):
            self.outline.code(text)
        else:
            self.outline.prose(text)

    def _flat(self, parent: Element, asides: list[Element]) -> str:
        return "\n".join(filter(None, (self._numbered(p, asides) for p in _children(parent, "p"))))

    def _table(self, table: Element, asides: list[Element]) -> None:
        rows = [row for row in _children(table, "tr") if find(row, "trPr/del") is None]
        cells = [list(_children(row, "tc")) for row in rows]
        if all(len(row) < 2 for row in cells) or any(
            find(cell, "tbl") is not None for row in cells for cell in row
        ):
            # The table only lays out the page.
            for row in cells:
                for cell in row:
                    self.add_blocks(cell)
            return
        grid: list[list[str | None]] = []
        for row, row_cells in zip(rows, cells, strict=True):
            line: list[str | None] = [""] * min(
                number(find(row, "trPr/gridBefore"), "val"), _WIDEST
            )
            for cell in row_cells:
                text, merge = self._flat(cell, asides), find(cell, "tcPr/vMerge")
                continues = merge is not None and attribute(merge, "val") != "restart"
                if continues and not text and grid and len(line) < len(grid[-1]):
                    text = grid[-1][len(line)] or ""
                span = min(number(find(cell, "tcPr/gridSpan"), "val", 1), _WIDEST)
                line += [text, *[None] * (span - 1)]
            grid.append(line)
        has_names = None
        if _is_on(find(rows[0], "trPr/tblHeader")):
            has_names = True
        elif len(cells[0]) == 2 and _is_bold(cells[0][0]) and not _is_bold(cells[0][1]):
            has_names = False
        add_table(self.outline, grid, has_names=has_names)

    def _aside(self, aside: Element) -> None:
        kind = tag_of(aside).removesuffix("Reference")
        if kind == "txbxContent":
            self.add_blocks(aside)
        elif kind not in _NOTES:
            add_graphics(self.outline, self._package, self._part, aside)
        elif (note := self._notes.pop((kind, attribute(aside, "id")), None)) is not None:
            self._counts[kind] += 1
            author = attribute(note, "author")
            label = f"by {author}" if author else self._counts[kind]
            if text := self._flat(note, []):
                self.outline.prose(f"{kind.title()} {label}: {text}")

    def _imported(self, chunk: Element) -> None:
        """Some exporters wrap a whole web page or RTF file, for Word to convert on opening."""
        part = self._package.links(self._part).get(attribute(chunk, "id"), "")
        try:
            self.outline.include(read_enclosed(self._file, self._package.data(part), part).blocks)
        except Unreadable as error:
            self.notices.append(f"An embedded part was not read: {error}")
