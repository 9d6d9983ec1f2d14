"""What XLSX and XLS share: how a cell's value is written, and how merged cells fill a grid."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import NamedTuple

from core.documents.document import Outline
from core.documents.glyphs import Look, as_set, is_symbol_font
from core.documents.readers.number_formats import formatted
from core.documents.readers.tables import Bold, add_sheet

Rows = list[list[str | None]]
# Left, top, right and bottom, counted from 1.
Range = tuple[int, int, int, int]

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_PLAIN = Look()


class CellStyle(NamedTuple):
    number_format: str = "General"
    is_bold: bool = False
    look: Look = _PLAIN


def look_of(shift: int, is_struck: bool, font: str) -> Look:
    """Most cells come out plain, and are then written with no more ado."""
    return Look(shift, is_struck, font if is_symbol_font(font) else "")


def shown(value: object, style: CellStyle) -> str:
    text = _written(value, style.number_format)
    if style.look != _PLAIN:
        text = as_set([(text, style.look)])
    return Bold(text) if style.is_bold and text else text


def add_worksheet(
    outline: Outline, name: str, rows: Rows, merges: Iterable[Range], remarks: list[str]
) -> None:
    for row in rows:
        while row and not row[-1]:
            row.pop()
    _merge(rows, merges)
    if remarks or any(map(any, rows)):
        outline.heading(name, 1)
        add_sheet(outline, rows)
        for remark in remarks:
            outline.prose(remark)


def _merge(rows: Rows, merges: Iterable[Range]) -> None:
    width = max(map(len, rows), default=0)
    for left, top, right, bottom in merges:
        if top > len(rows) or left > len(rows[top - 1]) or not rows[top - 1][left - 1]:
            continue
        value, right = rows[top - 1][left - 1], min(right, width)
        for row in rows[top - 1 : bottom]:
            if any(row):
                row += [""] * (right - len(row))
                row[left - 1 : right] = [value, *[None] * (right - left)]


def _written(value: object, number_format: str) -> str:
    """Dates in ISO form and numbers unrounded, with the unit that the cell's format gives them."""
    if isinstance(value, str):
        return _ESCAPED.sub(" ", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return formatted(value, number_format)
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, dt.datetime):
        return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, dt.time):
        return value.isoformat("seconds").removesuffix(":00")
    return str(value)
