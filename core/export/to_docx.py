"""A Word file of styled paragraphs. Links are plain hyperlinks and bookmarks, never fields."""

import io
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count, groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_DIRECTION
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from core.export.blocks import (
    COLOURS,
    Block,
    Code,
    Line,
    Listing,
    Quote,
    Sheet,
    Span,
    Table,
)

_TEXT_WIDTH = 16.4
_STEP = 0.75
_MONOSPACE = "Consolas"
_HAIRLINE = {"val": "single", "sz": 4, "space": 1, "color": "D5D2C8"}
_WASH = {"val": "clear", "fill": "F3F2ED"}
# Word insists on the schema's order: these follow whatever is added to a paragraph's properties.
_LATER = ("w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:outlineLvl", "w:rPr")


def write(sheet: Sheet) -> bytes:
    writer, file = _Writer(sheet.title), io.BytesIO()
    writer.blocks(sheet.blocks)
    writer.document.save(file)
    return file.getvalue()


def _element(name: str, /, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{name}", {qn(f"w:{k}"): str(v) for k, v in attributes.items()})
    element.extend(children)
    return element


def _add_property(paragraph_or_style: Any, element: Any) -> None:
    paragraph_or_style.get_or_add_pPr().insert_element_before(element, *_LATER)


def _blank(title: str) -> Any:
    document: Any = docx.Document()
    facts, page, styles = document.core_properties, document.sections[0], document.styles
    facts.title, facts.author, facts.comments = title, "Sourcebook", ""
    facts.created = facts.modified = datetime.now(UTC)
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm((21 - _TEXT_WIDTH) / 2)
    styles["Normal"].paragraph_format.space_after = Pt(7)
    for level, size in enumerate((19, 14.5, 12, 11, 11, 11), 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.color.rgb = Pt(size), RGBColor(0x1F, 0x25, 0x23)
        heading.paragraph_format.space_after = Pt(5)
    styles["Quote"].font.italic = False
    bar = _element("left", **{**_HAIRLINE, "sz": 18, "space": 8})
    _add_property(styles["Quote"].element, _element("pBdr", bar))
    code = styles.add_style("Code", WD_STYLE_TYPE.PARAGRAPH)
    code.base_style, code.font.name, code.font.size = styles["Normal"], _MONOSPACE, Pt(9)
    _add_property(code.element, _element("shd", **_WASH))
    cell = styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    cell.base_style, cell.font.size = styles["Normal"], Pt(9.5)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(3)
    return document


def _is_rtl(character: str) -> bool | None:
    return {"R": True, "AL": True, "L": False}.get(unicodedata.bidirectional(character))


def _by_direction(text: str, rtl: bool) -> list[tuple[bool, str]]:
    """Word wants right-to-left words in runs of their own."""
    if text.isascii() and not rtl:
        return [(False, text)]

    def direction(character: str) -> bool:
        nonlocal rtl
        rtl = rtl if (own := _is_rtl(character)) is None else own
        return rtl

    return [(way, "".join(run)) for way, run in groupby(text, direction)]


class _Writer:
    def __init__(self, title: str) -> None:
        self.document = _blank(title)
        self._ids = count(100)
        # Looking a style up by its name takes python-docx milliseconds.
        self._styles = {style.name: style.style_id for style in self.document.styles}

    def blocks(self, blocks: Sequence[Block], depth: int = 0, style: str = "Normal") -> None:
        for block in blocks:
            match block:
                case Line():
                    name = f"Heading {block.level}" if block.level else style
                    self._fill(self._paragraph(name, depth), block)
                case Listing():
                    self._listing(block, depth + 1, style)
                case Quote():
                    self.blocks(block.blocks, depth + 1, "Quote")
                case Code():
                    self._paragraph("Code", depth).add_run(block.text)
                case Table():
                    self._table(block)
                case _:
                    rule = _element("pBdr", _element("bottom", **_HAIRLINE))
                    _add_property(self._paragraph("Normal", depth)._p, rule)

    def _paragraph(self, style: str, depth: int) -> Any:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = self._styles[style]
        if depth:
            paragraph.paragraph_format.left_indent = Cm(_STEP * depth)
        return paragraph

    def _listing(self, listing: Listing, depth: int, style: str) -> None:
        numbering = self._numbering(listing.start, depth)
        for item in listing.items:
            paragraph = self._paragraph("List Paragraph" if style == "Normal" else style, 0)
            properties = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            properties.get_or_add_ilvl().val = depth - 1
            properties.get_or_add_numId().val = numbering
            if item and isinstance(item[0], Line):
                self._fill(paragraph, item[0])
                item = item[1:]
            self.blocks(item, depth, style)

    def _numbering(self, start: int | None, depth: int) -> int:
        """Each list has its own, or Word would count on from the list before."""
        number, definitions = next(self._ids), self.document.part.numbering_part.element
        levels = (
            _element(
                "lvl",
                _element("start", val=1 if start is None else start),
                _element("numFmt", val="bullet" if start is None else "decimal"),
                _element("lvlText", val="•" if start is None else f"%{level + 1}."),
                _element("pPr", _element("ind", left=Cm(_STEP * (level + 1)).twips, hanging=340)),
                ilvl=level,
            )
            for level in range(depth)
        )
        definitions.insert(0, _element("abstractNum", *levels, abstractNumId=number))
        return int(definitions.add_num(number).numId)

    def _table(self, block: Table) -> None:
        table = self.document.add_table(len(block.rows), len(block.widths), "Table Grid")
        table.autofit = False
        widths = [Cm(share * _TEXT_WIDTH) for share in block.widths]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        if block.rtl:
            table.table_direction = WD_TABLE_DIRECTION.RTL
        for number, (row, lines) in enumerate(zip(table.rows, block.rows, strict=True)):
            is_head, cells, column = number < block.head, row.cells, 0
            if is_head:
                row._tr.get_or_add_trPr().append(_element("tblHeader"))
            for cell, width in zip(cells, widths, strict=True):
                cell.width = width
            for line in lines:
                first, column = cells[column], column + line.across
                cell = first.merge(cells[column - 1]) if line.across > 1 else first
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._styles["Table Text"]
                self._fill(paragraph, line, bold=is_head)
                if is_head and line.across > 1:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                elif line.is_figure and not block.rtl:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if is_head:
                    cell._tc.get_or_add_tcPr().append(_element("shd", **_WASH))
        # Word joins two tables that touch.
        self._paragraph("Table Text", 0)

    def _fill(self, paragraph: Any, line: Line, *, bold: bool = False) -> None:
        if line.keep_with_next:
            paragraph.paragraph_format.keep_with_next = True
        if line.rtl:
            _add_property(paragraph._p, _element("bidi"))
        if line.anchor:
            number = next(self._ids)
            paragraph._p.append(_element("bookmarkStart", id=number, name=line.anchor))
            paragraph._p.append(_element("bookmarkEnd", id=number))
        for span in line.spans:
            parent = self._link(paragraph, span)
            for rtl, text in _by_direction(span.text, line.rtl and not span.bracketed):
                run = paragraph.add_run(text)
                _style(run.font, span, bold=bold, small=line.small, rtl=rtl)
                parent.append(run._r)

    def _link(self, paragraph: Any, span: Span) -> Any:
        """What the span's runs go into."""
        if span.url:
            link = _element("hyperlink")
            kind = RELATIONSHIP_TYPE.HYPERLINK
            link.set(qn("r:id"), paragraph.part.relate_to(span.url, kind, is_external=True))
        elif span.target:
            link = _element("hyperlink", anchor=span.target)
        else:
            return paragraph._p
        paragraph._p.append(link)
        return link


def _style(font: Any, span: Span, *, bold: bool, small: bool, rtl: bool) -> None:
    settings = {
        "bold": span.bold or bold,
        "italic": span.italic,
        "strike": span.struck,
        "underline": bool(span.url),
        "rtl": rtl,
        "name": span.code and _MONOSPACE,
        "size": small and Pt(9.5),
        "highlight_color": span.highlit and WD_COLOR_INDEX.YELLOW,
    }
    for name, value in settings.items():
        if value:
            setattr(font, name, value)
    if colour := COLOURS.get("accent" if span.url else span.tone):
        font.color.rgb = RGBColor.from_string(colour)
