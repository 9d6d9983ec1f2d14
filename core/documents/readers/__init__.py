"""Tells a file's type and hands it to that type's reader, in this process.

There is one module a format, each with `read(file: File) -> Document`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from core.documents import formats, limits
from core.documents.document import Document, one_line
from core.documents.identity import identify
from core.documents.surroundings import with_surroundings
from core.errors import Unreadable

# Modules of `readers`, imported on first use.
_READERS = {
    formats.PDF: "pdf",
    formats.HTML: "html",
    formats.MARKDOWN: "markdown",
    formats.TEXT: "text",
    formats.DOCX: "docx",
    formats.PPTX: "pptx",
    formats.XLSX: "xlsx",
    formats.RTF: "rtf",
    formats.EPUB: "epub",
    formats.MSG: "outlook",
    formats.ICS: "calendar",
    formats.JSON: "json_values",
    formats.CODE: "source_code",
    formats.ZIP: "enclosed",
    **dict.fromkeys((formats.EML, formats.MHTML), "mail"),
    **dict.fromkeys((formats.VTT, formats.SRT), "subtitles"),
    **dict.fromkeys((formats.CSV, formats.TSV), "delimited"),
    **dict.fromkeys((formats.DOC, formats.XLS, formats.PPT), "older_office"),
    **dict.fromkeys(formats.OPEN_DOCUMENTS, "opendocument"),
    **dict.fromkeys(formats.IMAGES, "image"),
}


def _always(seconds: float) -> bool:
    return True


@dataclass(frozen=True)
class File:
    """`served_as` and `charset` are what a web server or an e-mail said of it, if anything."""

    data: bytes = field(repr=False)
    name: str = ""
    password: str | None = field(default=None, repr=False)
    served_as: str | None = None
    charset: str | None = None
    # Of a Word file, only what its author states: no comments, margins, list numbers or marks.
    as_draft: bool = False
    # Of a spreadsheet, each row as it stands, with its number as the page: no tables are sought.
    as_grid: bool = False
    # How many messages and archives it lies within.
    depth: int = 0
    # Asks for that many seconds from now. False: no time is left, so finish with what is read.
    ask_for_time: Callable[[float], bool] = _always


def check_size(data: bytes) -> None:
    if not data:
        raise Unreadable("The file is empty.")
    if len(data) > limits.MAX_FILE_MB * limits.MB:
        raise Unreadable(limits.TOO_LARGE)


def read_here(file: File) -> Document:
    """Raises only `Unreadable`, but has no defence against a parser that hangs or crashes."""
    check_size(file.data)
    media_type = formats.media_type_of(file.data, file.name, file.served_as)
    if media_type not in _READERS:
        raise Unreadable(formats.refusal(media_type, file.data))
    try:
        reader = import_module(f"core.documents.readers.{_READERS[media_type]}")
        document: Document = reader.read(file)
    except Unreadable:
        raise
    except ImportError as error:
        raise Unreadable(f"The reader for this file is not installed properly: {error}") from error
    except RecursionError as error:
        raise Unreadable("The file's content is nested too deeply to read.") from error
    except MemoryError as error:
        raise Unreadable("There is not enough memory to read the file.") from error
    except Exception as error:
        # Parsers answer damage with every kind of exception, and may quote the file in it.
        raise Unreadable(
            f"The file is damaged, or in a form that cannot be read ({type(error).__name__})."
        ) from error
    if not document.blocks:
        raise Unreadable(" ".join(["The file holds no text.", *document.notices]))
    document.media_type = media_type
    document.blocks = with_surroundings(document.blocks)
    document.title, document.author, document.date = (
        one_line(value) for value in (document.title, document.author, document.date)
    )
    identify(document, file.name)
    document.notices = [one_line(notice) for notice in document.notices]
    return document
