"""Word documents, as they read with every tracked change accepted.

python-docx sees no footnotes, text boxes or tracked insertions, so this walks the XML.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set, symbol_field, ticked
from core.documents.readers import File
from core.documents.readers.docx_styles import Styles, is_on
from core.documents.readers.drawings import add_graphics
from core.documents.readers.enclosed import read_enclosed
from core.documents.readers.equations import UNREAD, UNREAD_NOTICE, beside, linear
from core.documents.readers.flow import (
    Cell,
    Grid,
    Included,
    Paragraph,
    Part,
    add_flow,
    flat,
    margin_lines,
)
from core.documents.readers.package import (
    Element,
    Package,
    attribute,
    described,
    every,
    find,
    number,
    tag_of,
)
from core.errors import Unreadable

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_NOTES = ("footnote", "endnote", "comment")
_REFERENCES = {f"{kind}Reference": kind for kind in _NOTES}
_SHIFTS = {"superscript": 1, "subscript": -1}
_CODE_STYLES = ("code", "source code", "html preformatted")


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline()
    part = next(iter(package.links("", "officeDocument").values()), "word/document.xml")
    walker = _Walker(file, package, part)
    add_flow(outline, walker.parts(find(package.xml(part), "body")))
    outline.close(0)
    add_flow(outline, walker.margins())
    document = described(package.xml("docProps/core.xml"), outline)
    document.notices = list(dict.fromkeys(walker.notices))
    return document


def _children(parent: Element | None, *names: str) -> Iterator[Element]:
    """Children of these names, looking through content controls and tracked insertions."""
    for child in () if parent is None else parent:
        if tag_of(child) in names:
            yield child
        elif tag_of(child) not in _UNSEEN:
            yield from _children(child, *names)


def _look(settings: dict[str, Element]) -> Look:
    fonts, rise = settings.get("rFonts"), attribute(settings.get("position"), "val")
    return Look(
        _SHIFTS.get(attribute(settings.get("vertAlign"), "val"), 0),
        is_on(settings.get("strike")) or is_on(settings.get("dstrike")),
        attribute(fonts, "ascii") or attribute(fonts, "hAnsi"),
        int(rise) if rise.removeprefix("-").isdecimal() else 0,
    )


def _form_value(data: Element) -> str:
    """A classic form field keeps its tick or its choice in its settings, and not as text."""
    if (box := find(data, "checkBox")) is not None:
        state = find(box, "checked")
        return ticked(is_on(find(box, "default") if state is None else state))
    choices = find(data, "ddList")
    entries = [attribute(entry, "val") for entry in every(choices, "listEntry")]
    chosen = number(find(choices, "result"), "val", number(find(choices, "default"), "val"))
    return "".join(entries[chosen : chosen + 1])


def _is_unfilled(control: Element) -> bool:
    return is_on(find(control, "sdtPr/showingPlcHdr"))


def _as_prompt(text: str) -> str:
    return f"[not filled in: {text.strip()}]" if text.strip() else text


@dataclass
class _Line:
    runs: list[tuple[str, Look]] = field(default_factory=list)
    asides: list[Part] = field(default_factory=list)
    weights: set[bool] = field(default_factory=set)


class _Walker:
    def __init__(self, file: File, package: Package, part: str) -> None:
        self.notices: list[str] = []
        self._file, self._package, self._part = file, package, part
        self._styles = Styles(package.linked(part, "styles"), package.linked(part, "numbering"))
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES
            for note in every(package.linked(part, f"{kind}s"), kind)
        }
        self._counts: Counter[str] = Counter()

    def parts(self, parent: Element | None) -> list[Part]:
        readers = {"p": self._paragraph, "tbl": self._table, "altChunk": self._imported}
        return [readers[tag_of(block)](block) for block in _children(parent, *readers)]

    def margins(self) -> list[Part]:
        return margin_lines(
            [
                flat([self._paragraph(paragraph)])
                for kind in ("header", "footer")
                for part in self._package.links(self._part, kind).values()
                for paragraph in every(self._package.xml(part), "p")
            ]
        )

    def _paragraph(self, paragraph: Element) -> Part:
        line, style = _Line(), self._styles.name(paragraph)
        if style.startswith("toc "):
            return Paragraph("")
        self._gather(paragraph, self._styles.of_paragraph(paragraph), line)
        text = as_set(line.runs).rstrip()
        if any(map(_is_unfilled, paragraph.iterancestors("{*}sdt"))):
            text = _as_prompt(text)
        # An empty item takes a number too, unless it is deleted, hidden or only ends a section.
        gone = ("rPr/del", "rPr/moveFrom", "rPr/vanish", "sectPr")
        if text or all(find(paragraph, f"pPr/{path}") is None for path in gone):
            label = self._styles.next_number(paragraph)
            text = label + text.lstrip() if label and text else text
        return Paragraph(
            text,
            self._styles.heading_level(paragraph),
            "code" if style in _CODE_STYLES else "caption" if style.endswith("caption") else "",
            line.weights == {True},
            line.asides,
        )

    def _gather(self, element: Element, settings: dict[str, Element], line: _Line) -> None:
        for child in element:
            tag = tag_of(child)
            if tag == "r":
                own = self._styles.of_run(child, settings)
                if not is_on(own.get("vanish")):
                    self._gather(child, own, line)
            elif tag == "t":
                line.runs.append((child.text or "", _look(settings)))
                if (child.text or "").strip():
                    line.weights.add(is_on(settings.get("b")))
            elif tag in _CHARACTERS:
                line.runs.append((_CHARACTERS[tag], Look()))
            elif tag == "sdt" and _is_unfilled(child):
                prompt = _Line()
                self._gather(child, settings, prompt)
                line.runs.append((_as_prompt(as_set(prompt.runs)), Look()))
            elif tag not in _UNSEEN and not self._special(child, tag, settings, line):
                self._gather(child, settings, line)

    def _special(self, child: Element, tag: str, settings: dict[str, Element], line: _Line) -> bool:
        """Add what is not kept as a run of text. False if `child` is no such thing."""
        if tag == "sym":
            code = attribute(child, "char")
            character = chr(int(code, 16)) if re.fullmatch(r"[\da-fA-F]{1,4}", code) else "\ufffd"
            line.runs.append((character, _look(settings)._replace(font=attribute(child, "font"))))
        elif tag == "instrText" or (tag == "fldSimple" and not len(child)):
            line.runs.append((symbol_field(child.text or attribute(child, "instr")), Look()))
        elif tag == "ffData":
            line.runs.append((_form_value(child), Look()))
        elif tag in ("oMath", "oMathPara"):
            line.runs.append((beside(line.runs[-1][0] if line.runs else "", linear(child)), Look()))
        elif tag == "OLEObject" and attribute(child, "ProgID").startswith("Equation"):
            line.runs.append((UNREAD, Look()))
            self.notices.append(UNREAD_NOTICE)
        elif tag == "txbxContent":
            line.asides += self.parts(child)
        elif tag in ("chart", "relIds"):
            drawn = Outline()
            add_graphics(drawn, self._package, self._part, child)
            line.asides.append(Included(drawn.blocks))
        elif tag in _REFERENCES:
            self._note(child, _REFERENCES[tag], line)
        else:
            return False
        return True

    def _note(self, reference: Element, kind: str, line: _Line) -> None:
        if (note := self._notes.pop((kind, attribute(reference, "id")), None)) is None:
            return
        label = f"by {author}" if (author := attribute(note, "author")) else ""
        # A note with a mark of its own, such as *, takes no number.
        if not label and attribute(reference, "customMarkFollows") not in ("1", "true"):
            self._counts[kind] += 1
            label = str(self._counts[kind])
            if kind != "comment":
                follows_mark = bool(line.runs) and line.runs[-1][1].shift > 0
                is_touching = follows_mark and line.runs[-1][0][-1:].isdigit()
                line.runs.append(("," * is_touching + label, Look(1)))
        if text := flat(self.parts(note)):
            line.asides.append(Paragraph(f"{f'{kind.title()} {label}'.strip()}: {text}"))

    def _table(self, table: Element) -> Part:
        rows = [row for row in _children(table, "tr") if find(row, "trPr/del") is None]
        grid = []
        for row in rows:
            skipped = number(find(row, "trPr/gridBefore"), "val")
            cells = [Cell(span=skipped)] if skipped else []
            for cell in _children(row, "tc"):
                merge, span = find(cell, "tcPr/vMerge"), find(cell, "tcPr/gridSpan")
                across = find(cell, "tcPr/hMerge")
                if cells and across is not None and attribute(across, "val") != "restart":
                    cells[-1].span += 1
                    cells[-1].parts += self.parts(cell)
                    continue
                continues = merge is not None and attribute(merge, "val") != "restart"
                cells.append(Cell(self.parts(cell), number(span, "val", 1), continues))
            grid.append(cells)
        header = list(takewhile(lambda row: is_on(find(row, "trPr/tblHeader")), rows))
        return Grid(grid, len(header), attribute(find(table, "tblPr/tblCaption"), "val"))

    def _imported(self, chunk: Element) -> Part:
        """Some exporters wrap a whole web page or RTF file, for Word to convert on opening."""
        part = self._package.links(self._part).get(attribute(chunk, "id"), "")
        try:
            return Included(read_enclosed(self._file, self._package.data(part), part).blocks)
        except Unreadable as error:
            self.notices.append(f"An embedded part was not read: {error}")
            return Included([])
