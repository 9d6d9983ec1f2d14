"""The one way in: tell a file's type and hand it to that type's reader."""

from importlib import import_module

from core.documents import formats
from core.documents.document import Document, one_line
from core.documents.readers import File
from core.errors import Unreadable

# Modules of `readers`, imported on first use.
READERS = {
    formats.PDF: "pdf",
    formats.HTML: "html",
    formats.MARKDOWN: "markdown",
    formats.TEXT: "text",
}
MAX_FILE_MB = 500


def read(
    data: bytes,
    name: str,
    *,
    password: str | None = None,
    served_as: str | None = None,
    charset: str | None = None,
) -> Document:
    """Read a file. `served_as` and `charset` are what a web server said of it, if any."""
    if not data:
        raise Unreadable("The file is empty.")
    if len(data) > MAX_FILE_MB * 2**20:
        raise Unreadable(f"The file is larger than {MAX_FILE_MB} MB.")
    media_type = formats.media_type_of(data, name, served_as)
    if media_type not in READERS:
        raise Unreadable(
            f"Unsupported {formats.label_of(media_type)}. "
            "Sourcebook reads PDF, Markdown, text and HTML."
        )
    reader = import_module(f"core.documents.readers.{READERS[media_type]}")
    document: Document = reader.read(File(data, password, charset))
    if not document.blocks:
        raise Unreadable(" ".join(["The file holds no text.", *document.notices]))
    document.media_type = media_type
    document.title, document.author, document.date = (
        one_line(value) for value in (document.title, document.author, document.date)
    )
    return document
