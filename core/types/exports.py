"""Files that users take away."""

from dataclasses import dataclass
from typing import NamedTuple


class Format(NamedTuple):
    label: str
    suffix: str
    media_type: str


_CSV = "text/csv; charset=utf-8"
_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

FORMATS = {
    "md": Format("Markdown", ".md", "text/markdown; charset=utf-8"),
    "html": Format("Web page", ".html", "text/html; charset=utf-8"),
    "pdf": Format("PDF", ".pdf", "application/pdf"),
    "docx": Format("Word", ".docx", _DOCX),
    "bib": Format("Sources as BibTeX", ".bib", "application/x-bibtex; charset=utf-8"),
    "csv": Format("Sources as CSV", "-sources.csv", _CSV),
    "table": Format("Table as CSV", "-table.csv", _CSV),
    "xlsx": Format("Table for Excel", "-table.xlsx", _XLSX),
}
PAPER_FORMATS = ("md", "html", "pdf", "docx")
CHECK_FORMATS = (*PAPER_FORMATS, "bib", "csv")
# An HTML paper runs no script and loads nothing.
HTML_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


@dataclass(frozen=True)
class Download:
    """`notices` tell of what the format could not hold."""

    name: str
    media_type: str
    data: bytes
    notices: tuple[str, ...] = ()
