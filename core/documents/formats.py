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
CODE = "text/x-source"
CSV = "text/csv"
TSV = "text/tab-separated-values"
JSON = "application/json"
RTF = "application/rtf"
EML = "message/rfc822"
BINARY = "application/octet-stream"
ZIP = "application/zip"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
EPUB = "application/epub+zip"
DOC = "application/msword"
XLS = "application/vnd.ms-excel"
PPT = "application/vnd.ms-powerpoint"
MSG = "application/vnd.ms-outlook"
OPEN_DOCUMENTS = [
    f"application/vnd.oasis.opendocument.{kind}" for kind in ("text", "spreadsheet", "presentation")
]
IMAGES = ["image/png", "image/jpeg", "image/gif", "image/tiff", "image/webp", "image/bmp"]
_OLE = "application/x-ole-storage"
_OTHER_ARCHIVE = "application/x-compressed"

_SIGNATURES = {
    rb"(?:\xef\xbb\xbf)?\s*%PDF-": PDF,
    rb"(?:\xef\xbb\xbf)?\s*\{\\rtf": RTF,
    rb"\xd0\xcf\x11\xe0": _OLE,
    rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY|.{257}ustar[\x00 ][0 ]": _OTHER_ARCHIVE,
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"II\*\x00|MM\x00\*": "image/tiff",
    rb"RIFF....WEBP": "image/webp",
    rb"BM....\x00{4}": "image/bmp",
}
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_MEMBERS = {
    r"word/document\d*\.xml": DOCX,
    r"ppt/presentation\.xml": PPTX,
    r"xl/workbook\.xml": XLSX,
    r"META-INF/container\.xml": EPUB,
    # Programs, iWork files and other Office files are ZIPs too, but not of documents.
    r"META-INF/MANIFEST\.MF|Index/Document\.iwa|\[Content_Types]\.xml": BINARY,
}
_CODE_SUFFIXES = """
    py pyi js mjs cjs jsx ts tsx vue svelte java kt kts scala groovy gradle c h cc cpp cxx hpp cs
    fs go rs swift m mm rb php pl pm lua r jl dart ex exs erl hs ml clj lisp el zig sh bash zsh
    ps1 bat cmd sql css scss less xml xsd yaml yml toml ini cfg conf properties tf proto graphql
    cmake mk asm vb f90 diff patch
"""
_SUFFIXES = {
    **{f".{suffix}": CODE for suffix in _CODE_SUFFIXES.split()},
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mdx"), MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".geojson", ".ipynb"), JSON),
    ".csv": CSV,
    ".tsv": TSV,
    ".svg": "image/svg+xml",
}
_SAMPLE = 8192
_HTML_START = re.compile(
    r"\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_HTML_FRAGMENT = re.compile(r"\s*<(?:p|div|h[1-6]|article|main|table|title|meta)[\s>]", re.I)
_JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:')
_MAIL_HEADERS = re.compile(r"\s*(?:From \S.*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+){2,}")
_MAIL_ONLY = re.compile(r"(?im)^(?:mime-version|message-id|received|return-path|content-type):")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def media_type_of(data: bytes, name: str = "", served_as: str | None = None) -> str:
    if data.startswith(_ZIP_STARTS):
        return _zip_type(data)
    for signature, media_type in _SIGNATURES.items():
        if re.match(signature, data, re.S):
            return _ole_type(data) if media_type == _OLE else media_type
    path = PurePosixPath(name.lower())
    if path.suffix == ".pdf" and b"%PDF-" in data[:1024]:
        return PDF
    sample = data[:_SAMPLE].decode(wide_encoding(data) or "utf-8", "replace").lstrip("\ufeff")
    # Trailing NULs are padding, and a stray control character is common in real text.
    if len(_CONTROL.findall(sample.rstrip("\x00") or sample)) > 2 + len(sample) // 50:
        return BINARY
    if _HTML_START.match(sample) or served_as in (HTML, "application/xhtml+xml"):
        return HTML
    if served_as in (MARKDOWN, CSV, TSV, JSON, EML):
        return served_as
    if path.name in ("makefile", "dockerfile"):
        return CODE
    return _SUFFIXES.get(path.suffix) or _text_type(sample, path.suffix)


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP_STARTS) and _zip_type(data) == ZIP


def refusal(media_type: str, data: bytes) -> str:
    """Why a type that has no reader is refused, and what to do about it."""
    if media_type == _OLE and "EncryptedPackage".encode("utf-16-le") in data:
        return "This Office file is encrypted. Save a copy without the password and add that."
    if media_type == _OLE:
        return (
            "Unsupported older Office file (DOC, XLS, PPT or MSG). "
            "Save it as DOCX, XLSX, PPTX or EML and add that."
        )
    if media_type == _OTHER_ARCHIVE:
        return "Unsupported archive. Unpack it, or pack its files as a ZIP."
    if data.startswith(_ZIP_STARTS) and not zipfile.is_zipfile(io.BytesIO(data)):
        return "The file is truncated or damaged."
    return (
        f"Unsupported {'image' if media_type.startswith('image/') else 'binary file'}. "
        "Sourcebook reads PDF, Office and OpenDocument files, RTF, EPUB, e-mail, HTML, Markdown, "
        "text, CSV, JSON, source code, scans and ZIP archives."
    )


def _text_type(sample: str, suffix: str) -> str:
    headers = _MAIL_HEADERS.match(sample)
    if headers and (suffix in (".eml", ".mbox") or _is_mail(headers[0])):
        return EML
    if _JSON_START.match(sample):
        return JSON
    if table := _table_type(sample):
        return table
    if suffix == ".txt":
        return TEXT
    if _HTML_FRAGMENT.match(sample):
        return HTML
    if sample.startswith(("#!/", "<?xml", "<?php")):
        return CODE
    return MARKDOWN if not suffix and re.match(r"\s*#{1,3} \S", sample) else TEXT


def _is_mail(headers: str) -> bool:
    """A memo also opens with "From:" and "To:", but has none of the machine's headers."""
    return bool(_MAIL_ONLY.search(headers) and re.search(r"(?im)^(?:from|received):", headers))


def _table_type(sample: str) -> str | None:
    """A table under another name: short names on top, and as many fields on every line."""
    lines = re.sub(r'"[^"]*"', "x", sample).strip().splitlines()[:20]
    lines = lines[:-1] if len(sample) > _SAMPLE // 4 else lines
    for delimiter, fewest in (("\t", 1), (";", 2), (",", 2)):
        counts = {line.count(delimiter) for line in lines}
        if len(lines) > 2 and len(counts) == 1 and min(counts) >= fewest:
            names = lines[0].split(delimiter)
            if all(re.fullmatch(r"[^\W\d].{0,39}", name) for name in names):
                return TSV if delimiter == "\t" else CSV
    return None


def _zip_type(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = "\n".join(archive.namelist())
            declared = b""
            if "mimetype" in archive.namelist():
                entry = archive.getinfo("mimetype")
                if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    declared = archive.open(entry).read(100)
    except Exception:  # zipfile has an exception for each kind of damage.
        return BINARY
    for media_type in OPEN_DOCUMENTS:
        if declared.startswith(media_type.encode()):
            return media_type
    found = (kind for name, kind in _ZIP_MEMBERS.items() if re.search(f"(?m)^(?:{name})$", names))
    return next(found, ZIP)


def _ole_type(data: bytes) -> str:
    import anydoc

    return {"doc": DOC, "xlsx": XLS, "ppt": PPT}.get(anydoc.format_from_bytes(data) or "", _OLE)
