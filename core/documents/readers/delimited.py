"""CSV and TSV, whatever the delimiter. Values stay as they were written."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from core.documents import limits
from core.documents.document import Document, Outline
from core.documents.encoding import decode
from core.documents.readers import File
from core.documents.readers.tables import add_sheet

if TYPE_CHECKING:
    from _csv import Reader

# On a tie the earlier wins: commas also turn up in figures and in prose.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_NO_DELIMITER = "\x01"
_SAMPLE = 65_536


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    text = text.replace("\x00", "").replace(_NO_DELIMITER, ",").rstrip("\x1a")
    csv.field_size_limit(limits.MAX_FILE_MB * limits.MB)
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    outline = Outline()
    outline.label(PurePosixPath(file.name).stem, 1)
    if not declared and _is_one_column(text[:_SAMPLE], delimiter):
        rows = [row for row in _rows(text, _NO_DELIMITER, notices) if any(row)]
        outline.table(rows[1:], rows[0] if rows else [])
    else:
        add_sheet(outline, _rows(text, delimiter, notices))
    return Document(title=outline.first_heading(), blocks=outline.blocks, notices=notices)


def _parse(lines: list[str] | io.StringIO, delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter not in " \t")


def _fit(sample: str, delimiter: str) -> tuple[int, bool]:
    """How many of the first rows it cuts into as many cells, and whether it cuts the top one."""
    widths = [len(row) for row in islice(_parse(io.StringIO(sample), delimiter), 200) if row]
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0), bool(widths) and widths[0] > 1


def _is_one_column(sample: str, delimiter: str) -> bool:
    """Whether its commas, if it has any, are only in the odd sentence or in decimal figures."""
    rows = [row for row in islice(_parse(io.StringIO(sample), delimiter), 200) if row]
    cut = [delimiter.join(row) for row in rows if len(row) > 1]
    if not rows or len(rows[0]) > 1:
        return False
    is_rare = len(cut) < 2 or (delimiter == "," and len(cut) * 5 < len(rows))
    return is_rare or all(re.fullmatch(r"-?\d+,\d+", line) for line in cut)


def _rows(text: str, delimiter: str, notices: list[str]) -> list[list[str]]:
    lines = [f"{line}\n" for line in text.split("\n")]
    rows: list[list[str]] = []
    unclosed = []
    # A quoted value that spans lines must end at a quote, followed by a delimiter or a line end.
    closed = re.compile(rf'"(?:[^"]|"")*+" *(?:{re.escape(delimiter)}|\n|$)')
    start = 0
    while start < len(lines):
        reader, offset = _parse(lines[start:] if start else lines, delimiter), start
        for row in reader:
            end = offset + reader.line_num
            if end - start > 1 and not _is_closed("".join(lines[start:end]), closed):
                unclosed.append(start + 1)
                rows.append([cell.strip(' "\n') for cell in lines[start].split(delimiter)])
                start += 1
                break
            rows.append([cell.strip() for cell in row])
            start = end
    if unclosed:
        notices.append(
            f"A quotation mark on line {unclosed[0]} is never closed, so it was ignored."
            + (f" So were {len(unclosed) - 1} more." if unclosed[1:] else "")
        )
    return rows


def _is_closed(record: str, closed: re.Pattern[str]) -> bool:
    return "\n" not in closed.sub("", record).removesuffix("\n")
