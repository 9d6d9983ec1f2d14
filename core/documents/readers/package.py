"""The XML parts of a zipped document: Office, OpenDocument or EPUB.

Elements and attributes are matched by local name, since each format has several namespaces
for the same thing (Strict and Transitional Office files, for one).
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from core.documents.archive import open_zip, unpacked
from core.documents.document import Document, Outline
from core.errors import Unreadable

Element = Any


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), default)


def number(element: Element | None, name: str, default: int = 0) -> int:
    value = attribute(element, name)
    return int(value) if value.isdecimal() else default


def find(element: Element | None, path: str) -> Element | None:
    """The first element down a path of local names, such as "pPr/pStyle"."""
    for name in path.split("/"):
        element = None if element is None else next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def every(element: Element | None, *names: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iter(*(f"{{*}}{name}" for name in names))


def described(metadata: Element | None, outline: Outline) -> Document:
    """A document of the outline's blocks, with its Dublin Core title, author and date."""

    def first(*names: str) -> str:
        texts = (element.text or "" for name in names for element in every(metadata, name))
        return next((text.strip() for text in texts if text.strip()), "")

    day = re.match(r"\d{4}(?:-\d\d){0,2}", first("created", "creation-date", "date"))
    return Document(
        title=first("title") or outline.first_heading(),
        author=first("initial-creator", "creator"),
        date=day[0] if day else "",
        blocks=outline.blocks,
    )


def resolve(part: str, target: str) -> str:
    path = posixpath.join(posixpath.dirname(part), unquote(target.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = open_zip(data)
        self._entries = {entry.filename.lower(): entry for entry in self.archive.infolist()}

    def data(self, part: str) -> bytes:
        """Empty if there is no such part."""
        entry = self._entries.get(part.lower())
        return unpacked(self.archive, entry, None) if entry else b""

    def xml(self, part: str) -> Element | None:
        if not (data := self.data(part).lstrip()):
            return None
        parser = etree.XMLParser(
            resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True
        )
        try:
            root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError:
            raise Unreadable(f"The file is damaged: its part {part} is not valid XML.") from None
        # Office writes newer drawings twice, the second time for older programs.
        for copy in list(every(root, "Fallback")):
            if any(text.text for text in every(find(copy.getparent(), "Choice"), "t")):
                copy.getparent().remove(copy)
        return root

    def links(self, part: str, kind: str = "") -> dict[str, str]:
        """The parts that an Office part refers to, by id; only those of `kind`, if given."""
        folder, name = posixpath.split(part)
        listing = self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.get("Id"): resolve(part, link.get("Target", ""))
            for link in every(listing, "Relationship")
            if link.get("TargetMode") != "External"
            and (not kind or link.get("Type", "").endswith(f"/{kind}"))
        }

    def linked(self, part: str, kind: str) -> Element | None:
        return self.xml(next(iter(self.links(part, kind).values()), ""))
