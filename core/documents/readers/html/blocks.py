"""Turns an HTML tree into headings, paragraphs, code blocks and table rows."""

import re
from collections.abc import Callable
from itertools import takewhile

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from core.documents.document import Outline, one_line
from core.documents.readers.flow import spelled
from core.documents.readers.html.looks import (
    BLOCKS,
    apply_classes,
    is_bold,
    show_formulas,
    write_looks,
)
from core.documents.readers.tables import Bold, Row, add_table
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
_LIST_STYLE = re.compile(rf"list-style(?:-type)?\s*:\s*({'|'.join(_NUMERALS)})")
_STRAYS = "(. | tbody)/node()[self::text() or (self::p or self::div) and not(.//tr)]"
_WIDEST_SPAN = 100
_TALLEST_SPAN = 1000
# More than this, in several paragraphs, is a page's column and not a cell.
_LONGEST_CELL = 1500
_MARKER = re.compile(r"[^\w\s$€£¥%]{1,3}|[o¹²³⁴⁵⁶⁷⁸⁹⁰⁽⁾]+|\(\w{1,4}\)|\^\S+|[\d.]{1,8}\.|\w[.)]")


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
        rows = _rows_of(table)
        marked = _header_rows(rows)
        if _is_layout(table, rows):
            is_narrow = all(len(_cells_of(row)) < 2 for row in rows)
            self._single_column(table, rows[marked:] if is_narrow else [])
            return
        self._flush_lead()
        caption = " ".join(map(_text_of, table.iterchildren("caption")))
        self.outline.prose(caption)
        # Browsers show text that strays between the rows above the table.
        for stray in table.xpath(_STRAYS):
            self.outline.prose(stray if isinstance(stray, str) else _text_of(stray))
        grid = _grid_of(rows, _cell_text)
        if not marked and (items := _list_items(grid)):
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


def _rows_of(table: HtmlElement) -> list[HtmlElement]:
    """In the order shown. A form or the like may stand between a table and its rows."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: row.getparent().tag == "tfoot")


def _cells_of(row: HtmlElement) -> list[HtmlElement]:
    return list(row.iterchildren("td", "th"))


def _header_rows(rows: list[HtmlElement]) -> int:
    """How many rows are marked as the header. Markdown must have one, and it may be empty."""
    marked = list(takewhile(_is_marked, rows))
    return len(marked) if any(row.text_content().strip() for row in marked) else 0


def _is_layout(table: HtmlElement, rows: list[HtmlElement]) -> bool:
    if table.get("role") == "presentation" or max(map(len, map(_cells_of, rows)), default=0) < 2:
        return True
    if _header_rows(rows):
        return False
    if table.xpath(".//h1 or .//h2 or .//h3 or .//table//table"):
        return True
    if table.find(".//table") is not None:
        names = [cell for cell in _cells_of(rows[0]) if cell.text_content().strip()]
        if len(names) < 2 or rows[0].find(".//table") is not None:
            return True
    return any(
        len(cell.text_content()) > _LONGEST_CELL and len(list(cell.iter("p", "br", "tr"))) > 2
        for row in rows
        for cell in _cells_of(row)
    )


def _grid_of(rows: list[HtmlElement], text_of: Callable[[HtmlElement], str]) -> list[Row]:
    """A cell merged downwards stands in each row that it covers."""
    grid: list[dict[int, str | None]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column, is_row_bold = 0, is_bold(row)
        for cell in _cells_of(row):
            while column in grid[index]:
                column += 1
            text = one_line(text_of(cell)) if cell.text or len(cell) else ""
            width = _span(cell, "colspan", _WIDEST_SPAN)
            rest = dict.fromkeys(range(column + 1, column + width), None if text else "")
            own = {column: Bold(text) if text and (is_row_bold or is_bold(cell)) else text}
            for line in grid[index : index + _span(cell, "rowspan", _TALLEST_SPAN)]:
                line.update({**own, **rest})
    return [[line.get(column, "") for column in range(max(line, default=-1) + 1)] for line in grid]


def _list_items(grid: list[Row]) -> list[str]:
    """Filings set each bullet and footnote as a row: its mark, then its text."""
    rows = [cells for row in grid if (cells := [cell for cell in row if cell])]
    is_list = all(len(cells) == 2 and _MARKER.fullmatch(cells[0]) for cells in rows)
    return [" ".join(cells) for cells in rows] if is_list else []


def _is_marked(row: HtmlElement) -> bool:
    cells = [cell for cell in _cells_of(row) if cell.text_content().strip()]
    return row.getparent().tag == "thead" or all(cell.tag == "th" for cell in cells)


def _span(cell: HtmlElement, name: str, most: int) -> int:
    value = cell.get(name, "").strip()
    return max(1, min(int(value), most)) if value.isdecimal() and len(value) < 9 else 1
