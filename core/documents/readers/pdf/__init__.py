"""PDF through PDFium: words with their places, which `layout` makes into paragraphs."""

import ctypes
import math
import re
import threading
from contextlib import closing
from functools import partial
from statistics import mode
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents import limits
from core.documents.document import Document
from core.documents.readers import File
from core.documents.readers.pdf import ocr
from core.documents.readers.pdf.layout import outline_of
from core.documents.readers.pdf.page import Line, Page, Rule, Word, listed
from core.errors import PasswordNeeded, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

# PDFium is not thread-safe, even across documents: every call, closing too, needs this lock.
PDFIUM_LOCK = threading.Lock()

# PDFium puts U+FFFE for a hyphen that ends a line, and leaves that line break out.
_WORD = re.compile("[^\\s\ufffe]+\ufffe?")
_BOLD_FONT = re.compile(rb"bold|black|-medi|cmbx", re.I)
_PLACEHOLDER = re.compile(r"\(?(untitled|anonymous|unknown)\)?|.*\.(docx?|pdf|dvi|indd|odt)", re.I)
# Text that runs up the margin counts as small print, however large it is.
_STAMP_SIZE = 5.0
_LONGEST_STAMP = 160

Box = tuple[float, float, float, float]


class _Style(NamedTuple):
    size: float
    bold: bool
    turn: int  # quarter turns anticlockwise


def read(file: File) -> Document:
    with PDFIUM_LOCK, closing(_open(file)) as pdf:
        count = len(pdf)
        if count > limits.MAX_PAGES:
            raise Unreadable(f"The PDF has more than {limits.MAX_PAGES:,} pages.")
        file.ask_for_time(limits.seconds_for(len(file.data)) + limits.SECONDS_PER_PAGE * count)
        title, author, created = (_field(pdf, key) for key in ("Title", "Author", "CreationDate"))
        pages, damaged = [], []
        for number in range(1, count + 1):
            try:
                pages.append(_page(pdf, number))
            except pdfium.PdfiumError:
                damaged.append(number)
        notices = ocr.read_scans(pages, partial(_picture, pdf), file)
    if damaged:
        notices.append(f"Damage in the PDF kept {listed(damaged)} from being read.")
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


def _page(pdf: pdfium.PdfDocument, number: int) -> Page:
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
        count = text_page.count_chars()
        turns = [_style(text_page.raw, index).turn for index in range(0, count, count // 9 + 1)]
        turn = mode(turns or [0])
        _, bottom, _, top = _upright(page.get_bbox(), turn)
        lines = _lines(text_page, turn)
        return Page(number, bottom, top, lines, _needs_ocr(page, lines), _rules(page, turn))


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


def _picture(pdf: pdfium.PdfDocument, number: int) -> "Image":
    with closing(pdf[number - 1]) as page:
        picture: Image = page.render(scale=ocr.LONGEST_SIDE / max(page.get_size())).to_pil()
        return picture.convert("RGB")


def _characters(text_page: pdfium.PdfTextPage) -> str:
    """The page's text, with one character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) == count:
        return text
    codes = (pdfium_c.FPDFText_GetUnicode(text_page, index) for index in range(count))
    return "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)


def _lines(text_page: pdfium.PdfTextPage, turn: int) -> list[Line]:
    text, handle = _characters(text_page), text_page.raw
    box = pdfium_c.FS_RECTF()

    def place(index: int) -> Box:
        pdfium_c.FPDFText_GetLooseCharBox(handle, index, box)
        return _upright((box.left, box.bottom, box.right, box.top), turn)

    lines: list[Line] = []
    end = 0
    for match in _WORD.finditer(text):
        is_broken = "\n" in text[end : match.start()] or text[end - 1 : end] == "\ufffe"
        start, end = match.span()
        word = match[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        (left, bottom, _, top), (_, _, right, _) = place(start), place(end - 1)
        # PDFium also breaks the line at a superscript.
        if not lines or (is_broken and not _runs_on(lines[-1], left, bottom, top)):
            style = _style(handle, start)
            size = style.size if style.turn == turn else _STAMP_SIZE
            lines.append(Line([Word(word, left, right)], bottom, size, style.bold))
            continue
        line = lines[-1]
        last = line.words[-1]
        if (len(line.words) < 2 and len(last.text) < 4) or line.bold:
            # A bullet or footnote mark does not set the size; a bold lead-in is not a bold line.
            style = _style(handle, start)
            line.size, line.bold = max(line.size, style.size), line.bold and style.bold
        if is_broken and word[0] in ",.;:)":
            last.text, last.right = last.text + word, max(last.right, right)
        else:
            line.words.append(Word(word, left, right))
    return lines


def _runs_on(line: Line, left: float, bottom: float, top: float) -> bool:
    is_level = bottom < line.bottom + line.size and top > line.bottom + line.size / 2
    return is_level and left > line.right - line.size * 1.5


def _rules(page: pdfium.PdfPage, turn: int) -> list[Rule]:
    rules, edges = [], [ctypes.c_float() for _ in range(4)]
    for index in range(pdfium_c.FPDFPage_CountObjects(page)):
        drawn = pdfium_c.FPDFPage_GetObject(page.raw, index)
        if pdfium_c.FPDFPageObj_GetType(drawn) == pdfium_c.FPDF_PAGEOBJ_PATH:
            pdfium_c.FPDFPageObj_GetBounds(drawn, *edges)
            left, bottom, right, top = _upright(
                (edges[0].value, edges[1].value, edges[2].value, edges[3].value), turn
            )
            if top - bottom < 3.5 and right - left > top - bottom:
                rules.append(Rule(left, right, (top + bottom) / 2))
    return rules


def _upright(box: Box, turn: int) -> Box:
    """The box as seen with the page turned so that its text runs from left to right."""
    left, bottom, right, top = box
    for _ in range(turn):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


def _style(handle: object, index: int) -> _Style:
    matrix, font = pdfium_c.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium_c.FPDFText_GetMatrix(handle, index, matrix)
    pdfium_c.FPDFText_GetFontInfo(handle, index, font, len(font), None)
    size = abs(pdfium_c.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    return _Style(round(size, 1), bool(_BOLD_FONT.search(font.value)), turn)
