"""Tells a file's type from its content. The name only chooses between kinds of plain text.

anydoc knows documents, chardet tells text from pictures and archives, and Magika tells the kinds
of text apart where the name does not.
"""

import io
import re
import zipfile
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from magika import Magika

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
MHTML = "application/x-mimearchive"
VTT = "text/vtt"
SRT = "application/x-subrip"
ICS = "text/calendar"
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
HEIF = ["image/heic", "image/heif"]
IMAGES = ["image/png", "image/jpeg", "image/gif", "image/tiff", "image/webp", "image/bmp", *HEIF]

_OTHER_ARCHIVE = re.compile(r"application/(?:gzip|zstd|vnd\.rar|x-(?:bzip2|xz|tar|7z-compressed))")
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
OLE_START = b"\xd0\xcf\x11\xe0"
# Programs, iWork files and other Office files are ZIPs too, but not of documents.
_PACKAGE_PARTS = {"META-INF/MANIFEST.MF", "Index/Document.iwa", "[Content_Types].xml"}
_DOCUMENTS = {
    **{"pdf": PDF, "rtf": RTF, "epub": EPUB, "doc": DOC, "ppt": PPT},
    **{"docx": DOCX, "pptx": PPTX, "xlsx": XLSX},
    **dict(zip(("odt", "ods", "odp"), OPEN_DOCUMENTS, strict=True)),
}
_TEXTS = {
    **{"html": HTML, "csv": CSV, "tsv": TSV, "json": JSON, "jsonl": JSON, "ipynb": JSON},
    **{"eml": EML, "mht": MHTML, "vtt": VTT, "srt": SRT, "ics": ICS},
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
    **dict.fromkeys((".eml", ".mbox"), EML),
    **dict.fromkeys((".mht", ".mhtml"), MHTML),
    **dict.fromkeys((".ics", ".ical"), ICS),
    **{".csv": CSV, ".tsv": TSV, ".vtt": VTT, ".srt": SRT, ".svg": "image/svg+xml"},
}
_SAMPLE = 16_384
_DECLARES_HTML = re.compile(r"\s*<(?:!doctype\s+html|html)[\s>]", re.I)
# A memo opens as a message does, and would lose the lines that are not a message's.
_MACHINE_HEADER = re.compile(r"(?im)^(?:mime-version|message-id|received|content-type):")
# Loading Magika takes half a second, which a .txt that opens with plain words is spared.
_MAY_BE_STRUCTURED = re.compile(r"\s*+[^\n]*[<{\[:;,|\t\\%]")


def media_type_of(data: bytes, name: str = "", served_as: str | None = None) -> str:
    import chardet

    if data.startswith((OLE_START, *ZIP_STARTS)):
        return _binary_type(data, BINARY)
    found = chardet.detect(data, max_bytes=_SAMPLE)
    if found["encoding"] is None:
        media_type = _binary_type(data, found["mime_type"] or BINARY)
        # Text that holds NULs, as padding or by accident, looks binary too.
        if media_type != BINARY or not _magika().identify_bytes(data.rstrip(b"\0")).output.is_text:
            return media_type
    path = PurePosixPath(name.lower())
    text = data[:_SAMPLE].decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff")
    if _DECLARES_HTML.match(text) or served_as in (HTML, "application/xhtml+xml"):
        return HTML
    if served_as in (MARKDOWN, *_TEXTS.values()):
        return str(served_as)
    if path.name in ("makefile", "dockerfile"):
        return CODE
    # RTF is text, and so are some PDFs.
    if path.suffix in (".rtf", ".doc", ".pdf") and (document := _binary_type(data, "")):
        return document
    return _SUFFIXES.get(path.suffix) or _text_type(text, path.suffix)


def is_archive(data: bytes) -> bool:
    return data.startswith(ZIP_STARTS) and _binary_type(data, ZIP) == ZIP


def refusal(media_type: str, data: bytes) -> str:
    """Why a type that has no reader is refused, and what to do about it."""
    if _has_stream(data, "EncryptedPackage"):
        return "This Office file is encrypted. Save a copy without the password and add that."
    if data.startswith(OLE_START):
        return (
            "This older Office file is damaged, or is not a DOC, XLS, PPT or MSG. "
            "Save it as DOCX, XLSX, PPTX or PDF and add that."
        )
    if _OTHER_ARCHIVE.fullmatch(media_type):
        return "Unsupported archive. Unpack it, or pack its files as a ZIP."
    if data.startswith(ZIP_STARTS) and _zip_names(data) is None:
        return "The file is truncated or damaged."
    return (
        f"Unsupported {'image' if media_type.startswith('image/') else 'binary file'}. "
        "Sourcebook reads PDF, Office and OpenDocument files, RTF, EPUB, e-mail, calendars, "
        "subtitles, HTML, MHTML, Markdown, text, CSV, JSON, source code, scans, photographs and "
        "ZIP archives."
    )


def _binary_type(data: bytes, by_signature: str) -> str:
    if by_signature in (PDF, *IMAGES):
        return by_signature
    import anydoc

    if kind := anydoc.format_from_bytes(data):
        return XLS if kind == "xlsx" and data.startswith(OLE_START) else _DOCUMENTS[kind]
    if _has_stream(data, "__substg1.0_"):
        return MSG
    if data.startswith(ZIP_STARTS):
        names = _zip_names(data)
        return ZIP if names is not None and _PACKAGE_PARTS.isdisjoint(names) else BINARY
    return by_signature


def _text_type(text: str, suffix: str) -> str:
    if suffix == ".txt" and not _MAY_BE_STRUCTURED.match(text):
        return TEXT
    # Magika looks at both ends, so the sample must not stop in the middle of a line.
    found = _magika().identify_bytes((text.rpartition("\n")[0] or text).encode()).output
    media_type = (_TEXTS | {"pdf": PDF, "rtf": RTF}).get(found.label, TEXT)
    if media_type in (EML, MHTML) and not _MACHINE_HEADER.search(text):
        return TEXT
    if suffix != ".txt" and found.label in ("xml", "shell", "python", "php"):
        return CODE
    return MARKDOWN if found.label == "markdown" and not suffix else media_type


@cache
def _magika() -> "Magika":
    from magika import Magika

    return Magika()


def _has_stream(data: bytes, name: str) -> bool:
    return data.startswith(OLE_START) and name.encode("utf-16-le") in data


def _zip_names(data: bytes) -> list[str] | None:
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    except Exception:  # zipfile has an exception for each kind of damage.
        return None
