"""Excel 97-2003 workbooks through xlrd, written as the same workbook would be from XLSX."""

import datetime as dt
import io
import re
from itertools import pairwise
from typing import Any

import xlrd

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set
from core.documents.readers import File
from core.documents.readers.workbook import CellStyle, add_worksheet, look_of, shown

_SHIFTS = {1: 1, 2: -1}
_ELAPSED = re.compile(r"(?i)\[(?:h+|m+|s+)\]")


def read(file: File) -> Document:
    book = xlrd.open_workbook(
        file_contents=file.data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    looks = [
        look_of(_SHIFTS.get(font.escapement, 0), bool(font.struck_out), font.name)
        for font in book.font_list
    ]
    formats = {key: each.format_str for key, each in book.format_map.items()}
    styles = [
        CellStyle(
            formats.get(style.format_key) or "General",
            book.font_list[style.font_index].weight >= 600,
            looks[style.font_index],
        )
        for style in book.xf_list
    ]
    outline = Outline(file.as_grid)
    for sheet in book.sheets():
        rows: list[list[str | None]] = [
            [
                _text(cell, styles[cell.xf_index], book.datemode) if cell.value != "" else ""
                for cell in row
            ]
            for row in sheet.get_rows()
        ]
        for (row, column), changes in sheet.rich_text_runlist_map.items():
            cell = sheet.cell(row, column)
            style = styles[cell.xf_index]
            starts = [(0, style.look), *((at, looks[font]) for at, font in changes), (None, Look())]
            runs = ((cell.value[start:end], look) for (start, look), (end, _) in pairwise(starts))
            rows[row][column] = shown(as_set(runs), style._replace(look=Look()))
        merges = [(left + 1, top + 1, right, low) for top, low, left, right in sheet.merged_cells]
        comments = [
            f"Comment on {xlrd.cellname(*place)}: {note.text}"
            for place, note in sorted(sheet.cell_note_map.items())
        ]
        add_worksheet(outline, sheet.name, rows, merges, comments)
    return Document(blocks=outline.blocks)


def _text(cell: Any, style: CellStyle, date_system: int) -> str:
    value = cell.value
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "#VALUE!")
    elif cell.ctype == xlrd.XL_CELL_DATE:
        if _ELAPSED.search(style.number_format):
            value = dt.timedelta(days=value)
        elif 0 <= value < 2_958_466:
            moment = xlrd.xldate_as_datetime(value, date_system)
            value = moment.time() if value < 1 else moment
        else:
            style = style._replace(number_format="General")
    return shown(value, style)
