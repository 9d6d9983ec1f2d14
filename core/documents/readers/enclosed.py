"""Files inside other files. `read` is for a ZIP that must stay one document, as in an e-mail."""

from dataclasses import replace

from core.documents import archive, limits
from core.documents.document import Document, Outline
from core.documents.readers import File, read_here
from core.errors import Unreadable


def read(file: File) -> Document:
    outline = Outline()
    notices: list[str] = []
    for path, content in archive.members(file.data, file.password):
        name = "/".join(path)
        if isinstance(content, Unreadable):
            notices.append(f"{name} was not read: {content}")
        else:
            notices += add_enclosed(outline, name, file, content, name)
    return Document(blocks=outline.blocks, notices=notices)


def read_enclosed(
    outer: File, data: bytes, name: str, served_as: str | None = None, charset: str | None = None
) -> Document:
    if outer.depth >= limits.MAX_NESTING:
        raise Unreadable(f"Files are nested more than {limits.MAX_NESTING} deep.")
    depth = outer.depth + 1
    return read_here(
        replace(outer, data=data, name=name, served_as=served_as, charset=charset, depth=depth)
    )


def add_enclosed(
    outline: Outline,
    heading: str,
    outer: File,
    data: bytes,
    name: str,
    served_as: str | None = None,
    charset: str | None = None,
) -> list[str]:
    """Add the file under `heading`, and return the notices about it."""
    try:
        document = read_enclosed(outer, data, name, served_as, charset)
    except Unreadable as error:
        return [f"{name} was not read: {error}"]
    return add_document(outline, heading, document, name)


def add_document(outline: Outline, heading: str, document: Document, name: str) -> list[str]:
    outline.heading(heading, 1)
    outline.include(document.blocks)
    outline.close(1)
    return [f"{name}: {notice}" for notice in document.notices]
