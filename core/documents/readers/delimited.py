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
_SAMPLE = 65_536


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    text = text.replace("\x00", "").rstrip("\x1a")
    csv.field_size_limit(limits.MAX_FILE_MB * limits.MB)
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    outline = Outline()
    outline.label(PurePosixPath(file.name).stem, 1)
    add_sheet(outline, _rows(text, delimiter, notices))
    return Document(title=outline.first_heading(), blocks=outline.blocks, notices=notices)


def _parse(lines: list[str] | io.StringIO, delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter not in " \t")


def _fit(sample: str, delimiter: str) -> int:
    """How many of the first rows it cuts into the same number of cells."""
    rows = islice(_parse(io.StringIO(sample), delimiter), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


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
