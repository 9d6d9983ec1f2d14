"""Tells a file's type from its content. The name only chooses between kinds of plain text."""

import io
import re
import zipfile
from pathlib import PurePosixPath

from core.documents.encoding import wide_encoding

PDF = "application/pdf"
HTML = "text/html"
MARKDOWN = "text/markdown"
TEXT = "text/plain"
BINARY = "application/octet-stream"
ZIP = "application/zip"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ODT = "application/vnd.oasis.opendocument.text"
EPUB = "application/epub+zip"

_LABELS = {
    ZIP: "ZIP archive",
    DOCX: "Word document (DOCX)",
    PPTX: "PowerPoint presentation (PPTX)",
    XLSX: "Excel workbook (XLSX)",
    ODT: "OpenDocument text (ODT)",
    EPUB: "EPUB book",
    "application/x-ole-storage": "older or encrypted Office file",
    "application/gzip": "gzip archive",
    "application/rtf": "RTF document",
    "application/json": "JSON file (JSON Lines can be added with --records)",
    "message/rfc822": "e-mail message (EML)",
    "text/csv": "CSV table",
    "text/tab-separated-values": "TSV table",
}
_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "application/x-ole-storage",
    b"\x1f\x8b": "application/gzip",
    b"{\\rtf": "application/rtf",
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}
_ZIP_MEMBERS = {"word/document.xml": DOCX, "ppt/presentation.xml": PPTX, "xl/workbook.xml": XLSX}
_SUFFIXES = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mdx"), MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".json", ".jsonl"), "application/json"),
    ".txt": TEXT,
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".eml": "message/rfc822",
    ".svg": "image/svg+xml",
}
_SAMPLE = 8192
_HTML_START = re.compile(
    r"\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_HTML_FRAGMENT = re.compile(r"\s*<(?:p|div|h[1-6]|article|main|table|title|meta)[\s>]", re.I)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def media_type_of(data: bytes, name: str = "", served_as: str | None = None) -> str:
    if re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-", data):
        return PDF
    if data.startswith(b"PK\x03\x04"):
        return _zip_type(data)
    for signature, media_type in _SIGNATURES.items():
        if data.startswith(signature):
            return media_type
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".pdf" and b"%PDF-" in data[:1024]:
        return PDF
    sample = data[:_SAMPLE].decode(wide_encoding(data) or "utf-8", "replace").lstrip("\ufeff")
    # Trailing NULs are padding, and a stray control character is common in real text.
    if len(_CONTROL.findall(sample.rstrip("\x00") or sample)) > 2 + len(sample) // 50:
        return BINARY
    if _HTML_START.match(sample) or served_as in (HTML, "application/xhtml+xml"):
        return HTML
    if served_as == MARKDOWN:
        return MARKDOWN
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if _HTML_FRAGMENT.match(sample):
        return HTML
    return MARKDOWN if not suffix and re.match(r"\s*#{1,3} \S", sample) else TEXT


def label_of(media_type: str) -> str:
    return _LABELS.get(media_type, "image" if media_type.startswith("image/") else "binary file")


def _zip_type(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = set(archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return BINARY
    if "META-INF/container.xml" in members:
        return EPUB
    if ODT.encode() in data[:200]:
        return ODT
    return next((kind for member, kind in _ZIP_MEMBERS.items() if member in members), ZIP)
