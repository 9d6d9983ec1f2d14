"""EPUB: the book's chapters in reading order, each read as HTML."""

import re

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.package import Package, described, every, find, resolve
from core.documents.readers.text import decode
from core.errors import Unreadable

# To an HTML parser, XHTML's <title/> opens an element that swallows the chapter.
_SELF_CLOSED = re.compile(r"<(?!br\b)(\w++)([^<>]*)/>")
_PAGE_MARKS = "//*[@*[name()='epub:type']='pagebreak' or @role='doc-pagebreak' or @class='pagenum']"


def read(file: File) -> Document:
    package, outline, notices = Package(file.data), Outline(), []
    part = next(every(package.xml("META-INF/container.xml"), "rootfile")).get("full-path")
    book = package.xml(part)
    items = {item.get("id"): item for item in every(book, "item")}
    locks = every(package.xml("META-INF/encryption.xml"), "CipherReference")
    locked = {resolve("", lock.get("URI", "")) for lock in locks}
    for reference in every(book, "itemref"):
        item = items.get(reference.get("idref"))
        if item is None or "nav" in item.get("properties", "").split():
            continue
        chapter = resolve(part, item.get("href", ""))
        if chapter in locked:
            raise Unreadable("The book is locked with DRM.")
        if not (data := package.data(chapter)):
            notices.append(f"The chapter {chapter} is missing from the book.")
        elif "html" in item.get("media-type", "html"):
            page = parse(_SELF_CLOSED.sub(r"<\1\2></\1>", decode(data)[0]))
            for mark in page.xpath(_PAGE_MARKS):
                if len(mark.text_content()) < 12:
                    mark.drop_tree()
            outline_of(page, outline)
    document = described(find(book, "metadata"), outline)
    document.notices = notices
    return document
