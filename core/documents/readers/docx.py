"""Word documents, as they read with every tracked change accepted.

python-docx sees no footnotes, text boxes or tracked insertions, so this walks the XML.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set, symbol_field, ticked
from core.documents.readers import File
from core.documents.readers.drawings import add_graphics
from core.documents.readers.enclosed import read_enclosed
from core.documents.readers.equations import UNREAD, UNREAD_NOTICE, beside, linear
from core.documents.readers.flow import (
    Cell,
    Grid,
    Included,
    Paragraph,
    Part,
    Runs,
    add_flow,
    advance,
    flat,
    margin_lines,
    spelled,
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
_BODY_LEVEL = 9
_SAMPLES = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline()
    part = next(iter(package.links("", "officeDocument").values()), "word/document.xml")
    walker = _Walker(file, package, part)
    add_flow(outline, walker.parts(find(package.xml(part), "body")))
    outline.close(0)
    add_flow(outline, [] if file.as_draft else walker.margins())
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
        _is_on(settings.get("strike")) or _is_on(settings.get("dstrike")),
        attribute(fonts, "ascii") or attribute(fonts, "hAnsi"),
        int(rise) if rise.removeprefix("-").isdecimal() else 0,
    )


def _form_value(data: Element) -> str:
    """A classic form field keeps its tick or its choice in its settings, and not as text."""
    if (box := find(data, "checkBox")) is not None:
        state = find(box, "checked")
        return ticked(_is_on(find(box, "default") if state is None else state))
    choices = find(data, "ddList")
    entries = [attribute(entry, "val") for entry in every(choices, "listEntry")]
    chosen = number(find(choices, "result"), "val", number(find(choices, "default"), "val"))
    return "".join(entries[chosen : chosen + 1])


def _is_unfilled(control: Element) -> bool:
    return _is_on(find(control, "sdtPr/showingPlcHdr"))


def _as_prompt(text: str) -> str:
    return f"[not filled in: {text.strip()}]" if text.strip() else text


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
        line, style = Runs(), self._styles.name(paragraph)
        if style.startswith("toc "):
            return Paragraph("")
        self._gather(paragraph, self._styles.of_paragraph(paragraph), line)
        read = line.paragraph(
            self._styles.heading_level(paragraph),
            "code" if style in _CODE_STYLES else "caption" if style.endswith("caption") else "",
        )
        if any(map(_is_unfilled, paragraph.iterancestors("{*}sdt"))):
            read.text = _as_prompt(read.text)
        # An empty item takes a number too, unless it is deleted, hidden or only ends a section.
        gone = ("rPr/del", "rPr/moveFrom", "rPr/vanish", "sectPr")
        if read.text or all(find(paragraph, f"pPr/{path}") is None for path in gone):
            label = "" if self._file.as_draft else self._styles.next_number(paragraph)
            read.text = label + read.text.lstrip() if label and read.text else read.text
        return read

    def _gather(self, element: Element, settings: dict[str, Element], line: Runs) -> None:
        for child in element:
            tag = tag_of(child)
            if tag == "r":
                own = self._styles.of_run(child, settings)
                if not _is_on(own.get("vanish")):
                    self._gather(child, own, line)
            elif tag == "t":
                line.add(child.text or "", _look(settings), _is_on(settings.get("b")))
            elif tag in _CHARACTERS:
                line.add(_CHARACTERS[tag])
            elif tag == "sdt" and _is_unfilled(child):
                prompt = Runs()
                self._gather(child, settings, prompt)
                line.add(_as_prompt(as_set(prompt.pieces)))
            elif tag not in _UNSEEN and not self._special(child, tag, settings, line):
                self._gather(child, settings, line)

    def _special(self, child: Element, tag: str, settings: dict[str, Element], line: Runs) -> bool:
        """Add what is not kept as a run of text. False if `child` is no such thing."""
        if tag == "sym":
            code = attribute(child, "char")
            character = chr(int(code, 16)) if re.fullmatch(r"[\da-fA-F]{1,4}", code) else "\ufffd"
            line.add(character, _look(settings)._replace(font=attribute(child, "font")))
        elif tag == "instrText" or (tag == "fldSimple" and not len(child)):
            line.add(symbol_field(child.text or attribute(child, "instr")))
        elif tag == "ffData":
            line.add(_form_value(child))
        elif tag in ("oMath", "oMathPara"):
            line.add(beside(line.last, linear(child)))
        elif tag == "OLEObject" and attribute(child, "ProgID").startswith("Equation"):
            line.add(UNREAD)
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

    def _note(self, reference: Element, kind: str, line: Runs) -> None:
        if (note := self._notes.pop((kind, attribute(reference, "id")), None)) is None:
            return
        if self._file.as_draft:
            line.asides += [] if kind == "comment" else self.parts(note)
            return
        label = f"by {author}" if (author := attribute(note, "author")) else ""
        # A note with a mark of its own, such as *, takes no number.
        if not label and attribute(reference, "customMarkFollows") not in ("1", "true"):
            self._counts[kind] += 1
            label = str(self._counts[kind])
            if kind != "comment":
                follows_mark = bool(line.pieces) and line.pieces[-1][1].shift > 0
                is_touching = follows_mark and line.last[-1:].isdigit()
                line.add("," * is_touching + label, Look(1))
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
        header = list(takewhile(lambda row: _is_on(find(row, "trPr/tblHeader")), rows))
        return Grid(grid, len(header), attribute(find(table, "tblPr/tblCaption"), "val"))

    def _imported(self, chunk: Element) -> Part:
        """Some exporters wrap a whole web page or RTF file, for Word to convert on opening."""
        part = self._package.links(self._part).get(attribute(chunk, "id"), "")
        try:
            return Included(read_enclosed(self._file, self._package.data(part), part).blocks)
        except Unreadable as error:
            self.notices.append(f"An embedded part was not read: {error}")
            return Included([])


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _style_of(paragraph: Element) -> str:
    return attribute(find(paragraph, "pPr/pStyle"), "val")


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in every(styles, "style")}
        self._lists = {attribute(item, "numId"): item for item in every(numbering, "num")}
        self._schemes = {
            attribute(scheme, "abstractNumId"): scheme for scheme in every(numbering, "abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()
        self._inherited: dict[str, dict[str, Element]] = {}

    def name(self, paragraph: Element) -> str:
        """Built-in styles have English names in every language; only their ids are translated."""
        key = _style_of(paragraph)
        return attribute(find(self._styles.get(key), "name"), "val", key).lower()

    def heading_level(self, paragraph: Element) -> int | None:
        name = self.name(paragraph)
        if match := re.fullmatch(r"title|heading ?(\d)", name):
            return int(match[1] or 0)
        level = number(self._setting(paragraph, "outlineLvl"), "val", _BODY_LEVEL)
        return level + 1 if level < _BODY_LEVEL else None

    def of_paragraph(self, paragraph: Element) -> dict[str, Element]:
        """The character settings that its runs start from, by name."""
        return self._character_settings(_style_of(paragraph))

    def of_run(self, run: Element, inherited: dict[str, Element]) -> dict[str, Element]:
        if (properties := find(run, "rPr")) is None:
            return inherited
        own = {tag_of(setting): setting for setting in properties}
        return inherited | self._character_settings(attribute(own.get("rStyle"), "val")) | own

    def next_number(self, paragraph: Element) -> str:
        """Such as "4.2 ". Word stores no numbers, but people ask about clause 4.2."""
        key = attribute(self._setting(paragraph, "numPr/numId"), "val")
        if (instance := self._lists.get(key)) is None:
            return ""
        scheme = self._scheme(instance)
        levels = {
            number(level, "ilvl"): level
            for holder in (self._schemes.get(scheme), instance)
            for level in every(holder, "lvl")
        }
        depth = self._depth(paragraph, levels)
        counts = self._counts.setdefault(scheme, {})
        if key not in self._begun:
            self._begun.add(key)
            for restart in every(instance, "startOverride"):
                if (level := number(restart.getparent(), "ilvl")) >= depth:
                    counts[level] = number(restart, "val") - 1

        def start(level: int) -> int:
            return number(find(levels.get(level), "start"), "val", 1)

        def style(level: int) -> str:
            return attribute(find(levels.get(level), "numFmt"), "val")

        def spell(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            # Under "Article II", a legal list's sections are 2.01 and not II.01.
            is_legal = level < depth and _is_on(find(levels.get(depth), "isLgl"))
            sample = "1" if is_legal else _SAMPLES.get(style(level), "1")
            return spelled(counts.setdefault(level, start(level)), sample)

        advance(counts, depth, start(depth))
        if style(depth) in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", spell, attribute(find(levels.get(depth), "lvlText"), "val")) + " "

    def _scheme(self, instance: Element) -> str:
        """A list that follows a list style holds no levels, only the name of the style."""
        key = attribute(find(instance, "abstractNumId"), "val")
        if not (link := attribute(find(self._schemes.get(key), "numStyleLink"), "val")):
            return key
        listed = attribute(find(self._styles.get(link), "pPr/numPr/numId"), "val")
        named = (
            k for k, s in self._schemes.items() if attribute(find(s, "styleLink"), "val") == link
        )
        return next(named, attribute(find(self._lists.get(listed), "abstractNumId"), "val", key))

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        """A paragraph or its style names the level, or else a level names the style."""
        key = _style_of(paragraph)
        tied = (
            at for at, level in levels.items() if attribute(find(level, "pStyle"), "val") == key
        )
        inherited = number(self._setting(paragraph, "numPr/ilvl"), "val")
        own = find(paragraph, "pPr/numPr/ilvl")
        return next(tied, inherited) if key and own is None else inherited

    def _character_settings(self, key: str) -> dict[str, Element]:
        if key not in self._inherited:
            holders = [find(style, "rPr") for style in self._lineage(key)]
            self._inherited[key] = {
                tag_of(setting): setting
                for holder in reversed(holders)
                if holder is not None
                for setting in holder
            }
        return self._inherited[key]

    def _setting(self, paragraph: Element, path: str) -> Element | None:
        holders = (paragraph, *self._lineage(_style_of(paragraph)))
        found = (find(holder, f"pPr/{path}") for holder in holders)
        return next((element for element in found if element is not None), None)

    def _lineage(self, key: str) -> Iterator[Element]:
        seen = set()
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = attribute(find(self._styles[key], "basedOn"), "val")
