"""Excel workbooks through openpyxl: each sheet's values, as they were last calculated."""

import io
import re
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set
from core.documents.readers import File
from core.documents.readers.drawings import paragraphs
from core.documents.readers.package import Package, attribute, described, every, find
from core.documents.readers.workbook import CellStyle, Rows, add_worksheet, look_of, shown

_WORKBOOK = "xl/workbook.xml"
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_MEANINGFUL_LOOKS = (b"superscript", b"subscript", b"strike", b'"Symbol', b'"Wingdings', b'"Webd')
_SHIFTS = {"superscript": 1, "subscript": -1}


def read(file: File) -> Document:
    package, outline, notices = Package(file.data), Outline(file.as_grid), []
    links = package.links(_WORKBOOK)
    parts = {
        sheet.get("name"): links.get(attribute(sheet, "id"), "")
        for sheet in every(package.xml(_WORKBOOK), "sheet")
    }
    strings = package.links(_WORKBOOK, "sharedStrings").values()
    book = openpyxl.load_workbook(
        io.BytesIO(file.data),
        read_only=True,
        data_only=True,
        keep_links=False,
        rich_text=any(_has_looks(package.data(part)) for part in strings),
    )
    for sheet in book.worksheets:
        part = parts.get(sheet.title, "")
        merges, uncalculated, has_looks = _survey(package.data(part))
        rows = _rows(sheet)
        if has_looks:
            _restore_inline_looks(package, part, rows)
        ranges = (range_boundaries(merge.decode()) for merge in merges)
        add_worksheet(outline, sheet.title, rows, ranges, _remarks(package, part))
        if uncalculated:
            notices.append(
                f"The sheet '{sheet.title}' has formulas with no saved result ({uncalculated}). "
                "Open the file in a spreadsheet program, save it and add it again."
            )
    document = described(package.xml("docProps/core.xml"), Outline())
    document.blocks, document.notices = outline.blocks, notices
    return document


def _rows(sheet: Any) -> Rows:
    styles: dict[int, CellStyle] = {}

    def text(cell: Any) -> str:
        key = id(cell.style_array)
        if (style := styles.get(key)) is None:
            font = cell.font
            style = CellStyle(cell.number_format or "General", bool(font.b), _look(font, font.name))
            styles[key] = style
        if isinstance(cell.value, CellRichText):
            return shown(_rich(cell.value, style.look), style._replace(look=Look()))
        return shown(cell.value, style)

    # The size that a sheet states is often wrong.
    sheet.reset_dimensions()
    return [["" if cell.value is None else text(cell) for cell in row] for row in sheet.iter_rows()]


def _look(font: Any, name: str | None) -> Look:
    return look_of(_SHIFTS.get(font.vertAlign, 0), bool(font.strike), name or "")


def _rich(text: CellRichText, look: Look) -> str:
    return as_set(
        (run, look) if isinstance(run, str) else (run.text or "", _look(run.font, run.font.rFont))
        for run in text
    )


def _has_looks(xml: bytes) -> bool:
    """Rich text is slow to read, so it is read only where it could change what a cell says."""
    return b"rPr>" in xml and any(look in xml for look in _MEANINGFUL_LOOKS)


def _survey(sheet: bytes) -> tuple[list[bytes], int, bool]:
    """What openpyxl does not tell when it streams: merges, formulas with no result, rich text."""
    cells = (
        sheet[sheet.rfind(b"<c ", 0, formula.start()) : formula.start()]
        for formula in _UNCALCULATED.finditer(sheet)
    )
    # A formula whose result is the empty string has been calculated.
    uncalculated = sum(b't="str"' not in cell for cell in cells)
    return _MERGE.findall(sheet), uncalculated, _has_looks(sheet)


def _restore_inline_looks(package: Package, part: str, rows: Rows) -> None:
    for inline in every(package.xml(part), "is"):
        if find(inline, "r") is not None and (place := inline.getparent().get("r")):
            row, column = coordinate_to_tuple(place)
            text = _rich(CellRichText.from_tree(inline), Look())
            rows[row - 1][column - 1] = shown(text, CellStyle())


def _remarks(package: Package, part: str) -> list[str]:
    comments = [
        f"Comment on {comment.get('ref')}: "
        + "".join(text.text or "" for text in every(find(comment, "text"), "t"))
        for comment in every(package.linked(part, "comments"), "comment")
    ]
    return paragraphs(package.linked(part, "drawing")) + comments
