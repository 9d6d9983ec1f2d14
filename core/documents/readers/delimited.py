"""CSV and TSV, whatever the delimiter. Values stay as they were written."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import clevercsv

from core.documents import limits
from core.documents.document import SHARED_CELLS, Document, Outline
from core.documents.readers import File
from core.documents.readers.tables import add_sheet
from core.documents.readers.text import decode

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_NO_DELIMITER = "\x01"
_SAMPLE = 16_384

csv.field_size_limit(limits.MAX_FILE_MB * limits.MB)


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    text = text.replace("\x00", "").replace(_NO_DELIMITER, ",").rstrip("\x1a")
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter_of(text)
    outline = Outline()
    outline.label(PurePosixPath(file.name).stem, 1)
    if not declared and _is_one_column(rows_of(text[:_SAMPLE], delimiter, []), delimiter):
        rows = [row for row in rows_of(text, _NO_DELIMITER, notices) if any(row)]
        outline.table(rows[1:], rows[0] if rows else [])
    else:
        add_sheet(outline, rows_of(text, delimiter, notices))
    return Document(title=outline.first_heading(), blocks=outline.blocks, notices=notices)


def _parse(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter not in " \t")


def _delimiter_of(text: str) -> str:
    sample = text[:_SAMPLE].rpartition("\n")[0] if len(text) > _SAMPLE else text
    dialect = clevercsv.Detector().detect(sample or text[:_SAMPLE], _DELIMITERS)
    return (dialect and dialect.delimiter) or _NO_DELIMITER


def _is_one_column(rows: list[list[str]], delimiter: str) -> bool:
    """Under a lone name, commas may be in the odd sentence or in decimal figures."""
    rows = list(islice(filter(any, rows), 200))
    cut = [delimiter.join(row) for row in rows if len(row) > 1]
    if not rows or len(rows[0]) > 1:
        return False
    is_rare = len(cut) < 2 or (delimiter == "," and len(cut) * 5 < len(rows))
    return is_rare or all(re.fullmatch(r"-?\d+,\d+", line) for line in cut)


def rows_of(text: str, delimiter: str, notices: list[str]) -> list[list[str]]:
    lines = [f"{line}\n" for line in text.split("\n")]
    rows: list[list[str]] = []
    unclosed, stripped = [], lru_cache(SHARED_CELLS)(str.strip)
    # A quoted value that spans lines must end at a quote, followed by a delimiter or a line end.
    quoted = re.compile(rf'"(?:[^"]|"")*+(" *+(?:{re.escape(delimiter)}|\n|$))?')
    start = 0
    while start < len(lines):
        reader, offset = _parse(map(lines.__getitem__, range(start, len(lines))), delimiter), start
        for row in reader:
            end = offset + reader.line_num
            if end - start > 1 and not _is_closed("".join(lines[start:end]), quoted):
                unclosed.append(start + 1)
                rows.append([cell.strip(' "\n') for cell in lines[start].split(delimiter)])
                start += 1
                break
            rows.append([*map(stripped, row)])
            start = end
    if unclosed:
        notices.append(
            f"A quotation mark on line {unclosed[0]} is never closed, so it was ignored."
            + (f" So were {len(unclosed) - 1} more." if unclosed[1:] else "")
        )
    return rows


def _is_closed(record: str, quoted: re.Pattern[str]) -> bool:
    return "\n" not in quoted.sub(lambda value: "" if value[1] else value[0], record)[:-1]
