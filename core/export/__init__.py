"""The one exporter. A paper is laid out once as blocks, which a writer for each format sets."""

import re
import unicodedata
from importlib import import_module
from pathlib import Path

from core.errors import BadInput
from core.export.paper import Paper, Part
from core.export.sheets import csv_bytes
from core.types.exports import FORMATS, PAPER_FORMATS, Download

__all__ = ["Paper", "Part", "csv_bytes", "download", "export_paper", "file_name", "known_format"]

_OTHER_NAMES = {"markdown": "md", "word": "docx", "bibtex": "bib"}
_WRITERS = {"md": "to_markdown", "html": "to_html", "docx": "to_docx"}
_LONGEST_STEM = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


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
