"""The one exporter. A paper is laid out once as blocks, which a writer for each format sets."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from core.errors import BadInput
from core.export.blocks import writable
from core.export.paper import Paper, Part
from core.types.exports import FORMATS, PAPER_FORMATS, Download

__all__ = ["Paper", "Part", "csv_bytes", "download", "export_paper", "file_name", "known_format"]

_OTHER_NAMES = {"markdown": "md", "word": "docx", "bibtex": "bib", "excel": "xlsx"}
_WRITERS = {"md": "to_markdown", "html": "to_html", "docx": "to_docx"}
_LONGEST_STEM = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")

_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|[\t\n]")


def known_format(name: str, offered: tuple[str, ...] = tuple(FORMATS)) -> str:
    chosen = _OTHER_NAMES.get(name.lower(), name.lower())
    if chosen not in offered:
        raise BadInput(f"The format must be one of: {', '.join(offered)}.")
    return chosen


def file_name(title: str, suffix: str) -> str:
    """The title's letters and digits, which every file system takes."""
    letters = unicodedata.normalize("NFKC", title).lower()
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split()
    stem = "-".join(words)[:_LONGEST_STEM].rstrip("-")
    return ("sourcebook" if not stem or _WINDOWS_DEVICE.fullmatch(stem) else stem) + suffix


def download(title: str, format: str, data: bytes, notices: tuple[str, ...] = ()) -> Download:
    _, suffix, media_type = FORMATS[format]
    return Download(file_name(title, suffix), media_type, data, notices)


def export_paper(paper: Paper, format: str, fonts: Path | None = None) -> Download:
    """`fonts` is a folder that a PDF may draw on, besides the system's fonts."""
    from core.export.layout import lay_out

    format, sheet = known_format(format, PAPER_FORMATS), lay_out(paper)
    if format == "pdf":
        from core.export.to_pdf import write

        return download(paper.title, format, *write(sheet, fonts))
    writer = import_module(f"{__name__}.{_WRITERS[format]}")
    return download(paper.title, format, writer.write(sheet))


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
