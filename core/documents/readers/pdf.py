"""PDF through PDFium: words with their places, which `pdf_layout` makes into paragraphs."""

import ctypes
import math
import re
import threading
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.document import Document
from core.documents.readers import File
from core.documents.readers.pdf_layout import outline_of
from core.documents.readers.pdf_lines import Cell, Line, Page
from core.errors import PasswordNeeded, Unreadable

# PDFium is not thread-safe, even across documents: every call, closing too, needs this lock.
PDFIUM_LOCK = threading.Lock()
MAX_PAGES = 20_000

# PDFium puts U+FFFE for a hyphen that ends a line, and leaves that line break out.
_WORD = re.compile("[^\\s\ufffe]+\ufffe?")
_BOLD_FONT = re.compile(rb"bold|black|-medi|cmbx", re.I)
_PLACEHOLDER = re.compile(r"\(?(untitled|anonymous|unknown)\)?|.*\.(docx?|pdf|dvi|indd|odt)", re.I)
_CELL_GAP = 1.2


def read(file: File) -> Document:
    with PDFIUM_LOCK:
        pdf = _open(file)
    try:
        with PDFIUM_LOCK:
            count = len(pdf)
            title, author, created = (
                _field(pdf, key) for key in ("Title", "Author", "CreationDate")
            )
        if count > MAX_PAGES:
            raise Unreadable(f"The PDF has more than {MAX_PAGES:,} pages.")
        pages, damaged = [], []
        for number in range(1, count + 1):
            # Page by page, so that a long file does not hold up every other reader.
            with PDFIUM_LOCK:
                try:
                    pages.append(_page(pdf, number))
                except pdfium.PdfiumError:
                    damaged.append(number)
    finally:
        with PDFIUM_LOCK:
            pdf.close()
    notices = []
    if empty := [page.number for page in pages if not page.lines or page.is_scan]:
        notices.append(f"No text was found on {_listed(empty)} (blank, or scanned and needs OCR).")
    if damaged:
        notices.append(f"Damage in the PDF kept {_listed(damaged)} from being read.")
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
        value: str = pdf.get_metadata_value(key).strip()
    except UnicodeError:
        return ""
    return "" if _PLACEHOLDER.fullmatch(value) else value


def _listed(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    ranges = ", ".join("–".join(map(str, run)) for run in runs)
    return f"page {ranges}" if len(numbers) == 1 else f"pages {ranges}"


def _page(pdf: pdfium.PdfDocument, number: int) -> Page:
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
        _, bottom, _, top = page.get_bbox()
        lines = _lines(text_page)
        # A scan often carries a stamp or a page number as its only real text.
        is_scan = sum(len(line.text) for line in lines) < 40 and _is_covered_by_image(page)
        return Page(number, bottom, top, lines, is_scan)


def _is_covered_by_image(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]))
    return any((x1 - x0) * (y1 - y0) > width * height * 0.7 for x0, y0, x1, y1 in bounds)


def _characters(text_page: pdfium.PdfTextPage) -> str:
    """The page's text, with one character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) == count:
        return text
    codes = (pdfium_c.FPDFText_GetUnicode(text_page, index) for index in range(count))
    return "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)


def _lines(text_page: pdfium.PdfTextPage) -> list[Line]:
    text, handle = _characters(text_page), text_page.raw
    first, last = pdfium_c.FS_RECTF(), pdfium_c.FS_RECTF()
    lines: list[Line] = []
    end = 0
    for match in _WORD.finditer(text):
        is_broken = "\n" in text[end : match.start()] or text[end - 1 : end] == "\ufffe"
        start, end = match.span()
        word = match[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        pdfium_c.FPDFText_GetLooseCharBox(handle, start, first)
        pdfium_c.FPDFText_GetLooseCharBox(handle, end - 1, last)
        # PDFium also breaks the line at a superscript.
        if not lines or (
            is_broken and not lines[-1].runs_on_to(first.left, first.bottom, first.top)
        ):
            size, bold = _style(handle, start)
            lines.append(Line([Cell(word, first.left, last.right)], first.bottom, size, bold))
            continue
        line = lines[-1]
        cell = line.cells[-1]
        if len(cell.text) < 4 or line.bold:
            # A bullet or footnote mark does not set the size; a bold lead-in is not a bold line.
            size, bold = _style(handle, start)
            line.size, line.bold = max(line.size, size), line.bold and bold
        if first.left - cell.right > line.size * _CELL_GAP and not cell.is_marker:
            line.cells.append(Cell(word, first.left, last.right))
        else:
            cell.text += word if is_broken and word[0] in ",.;:)" else f" {word}"
            cell.right = max(cell.right, last.right)
    return lines


def _style(handle: object, index: int) -> tuple[float, bool]:
    matrix, font = pdfium_c.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium_c.FPDFText_GetMatrix(handle, index, matrix)
    pdfium_c.FPDFText_GetFontInfo(handle, index, font, len(font), None)
    size = abs(pdfium_c.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    # Text that runs up the margin is never a heading, however large.
    is_level = abs(matrix.b) <= abs(matrix.a)
    return round(size if is_level else min(size, 10), 1), bool(_BOLD_FONT.search(font.value))
