"""Excel workbooks through openpyxl: each sheet's values, as they were last calculated."""

import datetime as dt
import io
import re
from functools import lru_cache

import openpyxl
from openpyxl.utils import range_boundaries

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.drawings import paragraphs
from core.documents.readers.package import Package, attribute, described, every, find
from core.documents.readers.tables import add_sheet

_WORKBOOK = "xl/workbook.xml"
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_CURRENCY = re.compile(r"[€£¥₹₩]|(?<!\[)\$")
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read(file: File) -> Document:
    package, outline, notices = Package(file.data), Outline(), []
    links = package.links(_WORKBOOK)
    parts = {
        sheet.get("name"): links.get(attribute(sheet, "id"), "")
        for sheet in every(package.xml(_WORKBOOK), "sheet")
    }
    book = openpyxl.load_workbook(
        io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False
    )
    for sheet in book.worksheets:
        part = parts.get(sheet.title, "")
        merges, uncalculated = _survey(package.data(part))
        # The size that a sheet states is often wrong.
        sheet.reset_dimensions()
        rows: list[list[str | None]] = []
        for cells in sheet.iter_rows():
            row: list[str | None] = [
                "" if cell.value is None else _shown(cell.value, cell.number_format or "")
                for cell in cells
            ]
            while row and not row[-1]:
                row.pop()
            rows.append(row)
        _merge(rows, merges)
        remarks = _remarks(package, part)
        if remarks or any(map(any, rows)):
            outline.heading(sheet.title, 1)
            add_sheet(outline, rows)
            for remark in remarks:
                outline.prose(remark)
        if uncalculated:
            notices.append(
                f"The sheet '{sheet.title}' has formulas with no saved result ({uncalculated}). "
                "Open the file in a spreadsheet program, save it and add it again."
            )
    document = described(package.xml("docProps/core.xml"), Outline())
    document.blocks, document.notices = outline.blocks, notices
    return document


def _survey(sheet: bytes) -> tuple[list[bytes], int]:
    """What openpyxl does not tell when it streams: merged ranges, and formulas with no result."""
    cells = (
        sheet[sheet.rfind(b"<c ", 0, formula.start()) : formula.start()]
        for formula in _UNCALCULATED.finditer(sheet)
    )
    # A formula whose result is the empty string has been calculated.
    return _MERGE.findall(sheet), sum(b't="str"' not in cell for cell in cells)


def _remarks(package: Package, part: str) -> list[str]:
    comments = [
        f"Comment on {comment.get('ref')}: "
        + "".join(text.text or "" for text in every(find(comment, "text"), "t"))
        for comment in every(package.linked(part, "comments"), "comment")
    ]
    return paragraphs(package.linked(part, "drawing")) + comments


def _merge(rows: list[list[str | None]], merges: list[bytes]) -> None:
    width = max(map(len, rows), default=0)
    for merge in merges:
        left, top, right, bottom = range_boundaries(merge.decode())
        if top > len(rows) or left > len(rows[top - 1]) or not rows[top - 1][left - 1]:
            continue
        value, right = rows[top - 1][left - 1], min(right, width)
        for row in rows[top - 1 : bottom]:
            if any(row):
                row += [""] * (right - len(row))
                row[left - 1 : right] = [value, *[None] * (right - left)]


def _shown(value: object, number_format: str) -> str:
    """Dates in ISO form and numbers unrounded, with the unit that the cell's format gives them."""
    if isinstance(value, str):
        return _ESCAPED.sub(" ", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        before, factor, digits, after = _units(number_format)
        text = str(value * factor) if isinstance(value, int) else f"{value * factor:.15g}"
        return f"{before}{text.zfill(digits)}{after}"
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, dt.datetime):
        return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, dt.time):
        return value.isoformat("seconds").removesuffix(":00")
    return str(value)


@lru_cache(maxsize=512)
def _units(number_format: str) -> tuple[str, int, int, str]:
    """What goes before a number, its factor, its least count of digits, and what goes after."""
    positive = re.sub(r"[_*].", "", number_format.split(";")[0])
    if "%" in positive:
        return "", 100 if "%" in re.sub(r'"[^"]*"|\\.', "", positive) else 1, 0, "%"
    if currency := _CURRENCY.search(positive):
        return currency[0], 1, 0, ""
    # A trailing comma shows thousands, and the unit after it would not fit the whole number.
    unit = re.search(r'[0#][\\ ]*"\s*([^"]+)"$', positive)
    digits = len(positive) if set(positive) == {"0"} else 0
    return "", 1, digits, f" {unit[1]}" if unit else ""
