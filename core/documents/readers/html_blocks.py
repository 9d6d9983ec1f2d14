"""Turns an HTML tree into headings, paragraphs, code blocks and table rows."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from core.documents.document import Outline, one_line
from core.errors import Unreadable

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "nav", "blockquote"),
    *("ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "details", "summary", "address"),
    *("table", "tr", "td", "th", "caption", "form", "fieldset", "center", "pre", "hr", "br"),
    *_HEADINGS,
}
_SKIPPED = {"head", "title", "script", "style", "template", "svg", "annotation", "rt", "rp"}
_HEAD_TAGS = {"title", "meta", "link", "base", "script", "style", "noscript", "template"}
_ADMONITIONS = {"note", "tip", "warning", "caution", "important", "admonition"}
_TERM_LEVEL = 7
_MAX_SPAN = 100


def parse(html: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows a stray closing tag; the parser would drop it.
    html = re.sub(r"(?i)</(?:body|html)\s*>|\x00", " ", html)
    html = re.sub("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", html)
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
    return page


def outline_of(root: HtmlElement, carry_on: Outline | None = None) -> Outline:
    # Old pages leave these open by the hundred, each nested in the last.
    etree.strip_tags(root, "font", "span", "a", "i")
    walker = _Walker(carry_on or Outline())
    try:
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
    return f" {inner} " if element.tag in _BLOCKS else _raised(element, inner)


def _raised(element: HtmlElement, text: str) -> str:
    """Keep 2<sup>31</sup> from reading as 231."""
    if element.tag == "sup" and re.fullmatch(r"[-−+]?\d+", text):
        previous = element.getprevious()
        before = element.getparent().text if previous is None else previous.tail
        if before and before[-1].isdigit():
            return f"^{text}"
    return text


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()
    return max(1, min(int(value), _MAX_SPAN)) if value.isdecimal() and len(value) < 9 else 1


def _grid(rows: list[HtmlElement]) -> list[list[HtmlElement | None]]:
    """The cell at each position, a merged cell standing in all that it covers."""
    grid: list[dict[int, HtmlElement]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in grid[index]:
                column += 1
            covered = range(column, column + _span(cell, "colspan"))
            for line in grid[index : index + _span(cell, "rowspan")]:
                line.update(dict.fromkeys(covered, cell))
    return [[line.get(column) for column in range(max(line, default=-1) + 1)] for line in grid]


def _is_header(row: HtmlElement) -> bool:
    cells = [cell for cell in row.iterchildren("td", "th") if cell.text_content().strip()]
    return row.getparent().tag == "thead" or all(
        cell.tag == "th" or cell.xpath("normalize-space(.//b | .//strong) = normalize-space()")
        for cell in cells
    )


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
        if tag in ("sup", "math"):
            self._pieces.append(_text_of(element))
        elif tag not in _BLOCKS:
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
        start = element.get("start", "")
        number = int(start) if start.isdecimal() and len(start) < 9 else 1
        self._pieces.append(element.text or "")
        for child in element:
            if child.tag == "li" and child.text_content().strip():
                self.flush()
                self._lead += f"{number}. "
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
        rows = table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
        grid = _grid(rows)
        width = max(map(len, grid), default=0)
        headers = next((index for index, row in enumerate(rows) if not _is_header(row)), 1)
        is_layout = table.xpath("boolean(.//table | .//h1 | .//h2 | .//h3 | form | div)")
        if width < 2 or table.get("role") == "presentation" or (is_layout and not headers):
            self._single_column(table, rows[headers:] if width == 1 else [])
            return
        self._flush_lead()
        for caption in table.iterchildren("caption"):
            self.outline.prose(_text_of(caption))
        names: list[dict[str, None]] = [{} for _ in range(width)]
        for line in grid[:headers]:
            if len(line) > 1 and line[0] is not None and all(cell is line[0] for cell in line):
                self.outline.prose(_text_of(line[0]))
                continue
            for column, cell in enumerate(line):
                if cell is not None:
                    names[column][one_line(_text_of(cell))] = None
        body = [
            [
                "" if cell is None or (column and cell is line[column - 1]) else _text_of(cell)
                for column, cell in enumerate(line)
            ]
            for line in grid[headers:]
        ]
        self.outline.table(body, [" ".join(parts) for parts in names])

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
