"""Turns an HTML tree into headings, paragraphs, code blocks and table rows."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from core.documents.document import Outline, one_line
from core.documents.readers import html_tables
from core.documents.readers.html_looks import BLOCKS, apply_classes, show_formulas, write_looks
from core.documents.readers.numbering import spelled
from core.documents.readers.tables import add_table
from core.errors import Unreadable
from core.tables import CELL_BREAK

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_SKIPPED = {"head", "title", "script", "style", "template", "svg", "rt", "rp"}
_HEAD_TAGS = {"title", "meta", "link", "base", "script", "style", "noscript", "template"}
_ADMONITIONS = {"note", "tip", "warning", "caution", "important", "admonition"}
_TERM_LEVEL = 7
# lxml parses these, but refuses to move text that holds one.
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"(?i)&#(?:0*(\d{1,5})(?!\d)|x0*([\da-f]{1,4})(?![\da-f]));?")
_NUMERALS = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_NUMERALS |= {"lower-latin": "a", "upper-latin": "A"}
_LIST_STYLE = re.compile(rf"list-style[\w-]*\s*:\s*({'|'.join(_NUMERALS)})")
_STRAYS = "(. | tbody)/node()[self::text() or (self::p or self::div) and not(.//tr)]"


def parse(html: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows a stray closing tag; the parser would drop it.
    html = re.sub(r"(?i)</(?:body|html)\s*>|\x00", " ", html)
    html = _REFERENCE.sub(lambda found: found[0] if _is_storable(found) else " ", html)
    html = _CONTROL.sub(" ", html)
    try:
        page = document_fromstring(html.encode("utf-8", "replace"), parser=parser)
    except etree.ParserError:
        return document_fromstring("<p></p>")
    # With no <body> tag, the parser leaves the elements that HTML 4 lacked in the head.
    if strays := [child for child in page.xpath("head/*") if child.tag not in _HEAD_TAGS]:
        body = page.find("body")
        if body is None:
            body = etree.SubElement(page, "body")
        strays[-1].tail, body.text = (strays[-1].tail or "") + (body.text or ""), None
        body[:0] = strays
    apply_classes(page)
    show_formulas(page)
    return page


def _is_storable(reference: re.Match[str]) -> bool:
    return not _CONTROL.match(chr(int(reference[1]) if reference[1] else int(reference[2], 16)))


def outline_of(root: HtmlElement, carry_on: Outline | None = None) -> Outline:
    walker = _Walker(carry_on or Outline())
    try:
        write_looks(root)
        walker.visit_children(root)
    except RecursionError:
        raise Unreadable("The page's markup is nested too deeply to read.") from None
    walker.flush()
    return walker.outline


def _text_of(element: HtmlElement) -> str:
    """An element's text on one line, with a space wherever a block would have broken it."""
    if element.tag in _SKIPPED:
        return ""
    inner = (element.text or "") + "".join(
        _text_of(child) + (child.tail or "") for child in element
    )
    return f" {inner} " if element.tag in BLOCKS else inner


def _whole(value: str | None, otherwise: int) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 9 else otherwise


def _cell_text(cell: HtmlElement) -> str:
    """A table inside a cell keeps its own names, a row after each semicolon."""
    if cell.find(".//table") is None:
        return _text_of(cell)
    walker = _Walker(Outline())
    walker.visit_children(cell)
    walker.flush()
    return "; ".join(block.text.replace(CELL_BREAK, ", ") for block in walker.outline.blocks)


class _Walker:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._pieces: list[str] = []
        # A list number or a term, which waits for the text that it introduces.
        self._lead = ""
        self._term_level = _TERM_LEVEL

    def flush(self) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if text.strip():
            self.outline.prose(self._lead + text)
            self._lead = ""

    def visit_children(self, element: HtmlElement) -> None:
        self._pieces.append(element.text or "")
        for child in element:
            self._visit(child)
            self._pieces.append(child.tail or "")

    def _flush_lead(self) -> None:
        self.flush()
        self.outline.prose(self._lead)
        self._lead = ""

    def _visit(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag in _SKIPPED:
            return
        if tag not in BLOCKS:
            self.visit_children(element)
        else:
            self.flush()
            self._block(element)
            self.flush()

    def _block(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag in _HEADINGS:
            self._flush_lead()
            if _ADMONITIONS.isdisjoint(element.getparent().get("class", "").split()):
                self.outline.heading(_text_of(element), _HEADINGS[tag])
            else:
                self._lead = f"{_text_of(element).strip()}: "
        elif tag == "pre":
            self._flush_lead()
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self.outline.code(element.text_content())
        elif tag == "dl":
            self._definitions(element)
        elif tag == "table":
            self._table(element)
        elif tag == "ol":
            self._numbered(element)
        else:
            self.visit_children(element)

    def _numbered(self, element: HtmlElement) -> None:
        named = _LIST_STYLE.search(element.get("style", ""))
        sample = _NUMERALS[named[1]] if named else element.get("type", "1")
        number = _whole(element.get("start"), 1)
        self._pieces.append(element.text or "")
        for child in element:
            if child.tag == "li":
                number = _whole(child.get("value"), number)
                if child.text_content().strip():
                    self.flush()
                    self._lead += f"{spelled(number, sample)}. "
                number += 1
            self._visit(child)
            self._pieces.append(child.tail or "")

    def _definitions(self, element: HtmlElement) -> None:
        """A term that can be linked to, such as a function's signature, heads its description."""
        terms: list[HtmlElement] = []
        self._term_level += 1
        self._pieces.append(element.text or "")
        for child in element:
            if child.tag == "dt":
                terms.append(child)
            else:
                self._introduce(terms)
                terms = []
                self._visit(child)
            self._pieces.append(child.tail or "")
        self._introduce(terms)
        self._flush_lead()
        self.outline.close(self._term_level)
        self._term_level -= 1

    def _introduce(self, terms: list[HtmlElement]) -> None:
        if not terms:
            return
        self._flush_lead()
        text = "; ".join(one_line(_text_of(term)) for term in terms)
        if any(term.get("id") or "sig" in term.get("class", "").split() for term in terms):
            self.outline.heading(text, self._term_level)
        elif text:
            self._lead = f"{text} " if text[-1] in ":.?!" else f"{text}: "

    def _table(self, table: HtmlElement) -> None:
        rows = html_tables.rows_of(table)
        marked = html_tables.header_rows(rows)
        if html_tables.is_layout(table, rows):
            is_narrow = all(len(html_tables.cells_of(row)) < 2 for row in rows)
            self._single_column(table, rows[marked:] if is_narrow else [])
            return
        self._flush_lead()
        caption = " ".join(map(_text_of, table.iterchildren("caption")))
        self.outline.prose(caption)
        # Browsers show text that strays between the rows above the table.
        for stray in table.xpath(_STRAYS):
            self.outline.prose(stray if isinstance(stray, str) else _text_of(stray))
        grid = html_tables.grid_of(rows, _cell_text)
        if not marked and (items := html_tables.list_items(grid)):
            for item in items:
                self.outline.prose(item)
        else:
            add_table(self.outline, grid, header_rows=marked, caption=caption)

    def _single_column(self, table: HtmlElement, body: list[HtmlElement]) -> None:
        """In a table of one column, a row of paragraphs is one entry: signature, then meaning."""
        if not body or table.find("thead") is None:
            self.visit_children(table)
            return
        self._flush_lead()
        for part in table.iterchildren("caption", "thead"):
            self.outline.row([_text_of(part)], ())
        for row in body:
            self.outline.row([_text_of(part) for part in _paragraphs(row)], ())


def _paragraphs(row: HtmlElement) -> list[HtmlElement]:
    has_loose_text = row.xpath("boolean(*/text()[normalize-space()])")
    return [row] if has_loose_text else list(row.xpath("*/*"))
