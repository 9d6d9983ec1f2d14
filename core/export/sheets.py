"""CSV that a spreadsheet shows as text. Every CSV in the product is written here."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from core.export.blocks import writable

_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|[\t\n]")


def safe_cell(value: object) -> object:
    """Numbers stay numbers. Text that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(value, int | float):
        return value
    text = "" if value is None else writable(str(value))
    return f"'{text}" if _FORMULA.match(text) else text


def csv_bytes(head: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    # Quotes keep a semicolon from starting a cell where that is the local separator.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(safe_cell, row) for row in (head, *rows))
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return file.getvalue().encode("utf-8-sig")
