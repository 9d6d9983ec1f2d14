"""PDF through PDFium: words with their places, which `layout` makes into paragraphs."""

import re
import threading
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents import limits
from core.documents.document import Document
from core.documents.readers import File
from core.documents.readers.pdf import native, ocr, right_to_left
from core.documents.readers.pdf.annotations import Entry, annotations_of, fill_in
from core.documents.readers.pdf.baselines import lines_of, with_formulas
from core.documents.readers.pdf.characters import UNKNOWN, characters_of
from core.documents.readers.pdf.fonts import Fonts
from core.documents.readers.pdf.layout import outline_of
from core.documents.readers.pdf.line_numbers import drop_line_numbers
from core.documents.readers.pdf.page import Line, Page, listed
from core.documents.readers.pdf.rules import rules_of, struck_out
from core.documents.readers.pdf.spans import spans_of
from core.documents.readers.pdf.undecoded import Undecoded
from core.documents.readers.pdf.view import View
from core.errors import PasswordNeeded, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

# PDFium is not thread-safe, even across documents: every call, closing too, needs this lock.
PDFIUM_LOCK = threading.Lock()

_LONGEST_STAMP = 160


def read(file: File) -> Document:
    with PDFIUM_LOCK, closing(_open(file)) as pdf:
        count = len(pdf)
        if count > limits.MAX_PAGES:
            raise Unreadable(f"The PDF has more than {limits.MAX_PAGES:,} pages.")
        file.ask_for_time(limits.seconds_for(len(file.data)) + limits.SECONDS_PER_PAGE * count)
        title, author, created = (_field(pdf, key) for key in ("Title", "Author", "CreationDate"))
        pages, notices = _pages(pdf, file)
    outline = outline_of(pages)
    day = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", created)
    return Document(
        title=title or outline.first_heading(),
        author=author,
        date="-".join(day.groups()) if day else "",
        blocks=outline.blocks,
        notices=notices,
    )


def _open(file: File) -> pdfium.PdfDocument:
    # A password given for a batch must not lock out the files that need none.
    for password in dict.fromkeys((None, file.password or None)):
        try:
            return pdfium.PdfDocument(file.data, password=password)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium_c.FPDF_ERR_SECURITY:
                raise Unreadable("The PDF is protected in a way that is not supported.") from None
            if error.err_code != pdfium_c.FPDF_ERR_PASSWORD:
                raise Unreadable("The PDF is truncated or damaged.") from None
    raise PasswordNeeded(
        "The password for this PDF is wrong." if file.password else "This PDF needs a password."
    )


def _field(pdf: pdfium.PdfDocument, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key).strip())
    except UnicodeError:
        return ""


def _pages(pdf: pdfium.PdfDocument, file: File) -> tuple[list[Page], list[str]]:
    pages, damaged, undecoded = [], [], Undecoded(file)
    entries: dict[int, list[Entry]] = {}
    is_dynamic_form = pdf.get_formtype() == pdfium_c.FORMTYPE_XFA_FULL
    pdf.init_forms()
    for number in range(1, len(pdf) + 1):
        try:
            page, entries[number] = _page(pdf, number, undecoded)
            pages.append(page)
        except pdfium.PdfiumError:
            damaged.append(number)
    notices = ocr.read_scans(pages, lambda at: _picture(pdf, at, not entries[at]), file)
    numbered = drop_line_numbers(pages)
    for page in pages:
        fill_in(page.lines, entries[page.number])
    notices += undecoded.notices(
        [page.number for page in pages if any(UNKNOWN in line.text for line in page.lines)]
    )
    if numbered:
        notices.append(f"The line numbers in the margin of {listed(numbered)} were left out.")
    if is_dynamic_form:
        notices.append("This is an XFA form, whose fields may be missing. Print it to a new PDF.")
    if damaged:
        notices.append(f"Damage in the PDF kept {listed(damaged)} from being read.")
    return pages, notices


def _page(pdf: pdfium.PdfDocument, number: int, undecoded: Undecoded) -> tuple[Page, list[Entry]]:
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
        fonts = Fonts(text_page.raw)
        characters, turn = characters_of(text_page, fonts)
        view = View(text_page, turn)
        if characters.undecoded.any():
            undecoded.settle(characters, view, fonts, number)
        rules, added = rules_of(page, turn), annotations_of(text_page, turn)
        is_declared = right_to_left.is_declared(pdf)
        if is_mixed := is_declared or right_to_left.is_present(characters):
            characters = right_to_left.as_seen(characters, view, is_declared)
        spans = spans_of(characters, partial(struck_out, rules, added.strikes, view))
        lines = lines_of(with_formulas(spans, rules), fonts.is_bold)
        if is_mixed:
            lines = right_to_left.in_logical_order(lines)
        left, bottom, _, top = native.upright(page.get_bbox(), turn)
        is_scan = _needs_ocr(page, lines)
        # OCR measures from the page's left edge.
        edge = left if is_scan else 0
        entries = [e._replace(left=e.left - edge, right=e.right - edge) for e in added.entries]
        return Page(number, bottom, top, lines, is_scan, rules, added.remarks), entries


def _needs_ocr(page: pdfium.PdfPage, lines: list[Line]) -> bool:
    text = "".join(line.text for line in lines)
    if not text:
        return bool(pdfium_c.FPDFPage_CountObjects(page))
    # A scan often carries a stamp or a page number as its only real text.
    return ocr.is_garbled(text) or (len(text) < _LONGEST_STAMP and _is_covered_by_images(page))


def _is_covered_by_images(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    area = 0.0
    for image in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]):
        # An image in a form has its bounds in the form's own units.
        while image.container is not None:
            image = image.container
        left, bottom, right, top = image.get_bounds()
        area += (right - left) * (top - bottom)
    return bool(area > width * height * 0.4)


def _picture(pdf: pdfium.PdfDocument, number: int, with_annotations: bool) -> "Image":
    with closing(pdf[number - 1]) as page:
        scale = ocr.LONGEST_SIDE / max(page.get_size())
        bitmap = page.render(scale, draw_annots=with_annotations, may_draw_forms=False)
        picture: Image = bitmap.to_pil()
        return picture.convert("RGB")
