"""Draws the page of a PDF that a passage came from, and finds the passage on it."""

import base64
import ctypes
import faulthandler
import io
import math
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.locating import (
    Box,
    Character,
    align,
    comparable_words,
    folded,
    letters_of,
    locate_cells,
)
from core.documents.pool import child_environment
from core.errors import NotFound, PasswordNeeded, SourcebookError, Unreadable
from core.types import CitedPages, PageImage

# A table's rows as their cells, and a cell by its row and column.
Rows = Sequence[Sequence[str]]
Cells = Sequence[tuple[int, int]]

_SECONDS = 30
_AT_ONCE = threading.Semaphore(2)
_LONG_SIDE = 1800
_GRID = 100_000
_LEAST_FOUND = 0.4


class _Letter(NamedTuple):
    page: int
    place: int


class _Found(NamedTuple):
    passage: set[_Letter]
    quoted: set[_Letter]
    notice: str | None


def cited_pages(
    data: bytes,
    number: int,
    passage: str,
    quotes: Sequence[str],
    password: str | None = None,
    rows: Rows = (),
    cells: Cells = (),
) -> CitedPages:
    """The page, and the next one if the passage runs on to it.

    PDFium is not thread-safe and a bad file can hang or crash it, so it runs in a process apart.
    """
    try:
        with _AT_ONCE:
            child = subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                input=pickle.dumps((data, number, passage, list(quotes), password, rows, cells)),
                env=child_environment(),
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
    except (subprocess.SubprocessError, OSError):
        raise Unreadable(f"Page {number} could not be drawn. Open the original instead.") from None
    reply: CitedPages | SourcebookError = pickle.loads(child.stdout)
    if isinstance(reply, SourcebookError):
        raise reply
    return reply


def _answer_parent() -> None:
    # Ends this process even if the server was killed while it was stuck.
    faulthandler.dump_traceback_later(_SECONDS + 5, exit=True)
    reply: CitedPages | SourcebookError
    try:
        reply = draw_cited_pages(*pickle.load(sys.stdin.buffer))
    except SourcebookError as error:
        reply = error
    pickle.dump(reply, sys.stdout.buffer)


def draw_cited_pages(
    data: bytes,
    number: int,
    passage: str,
    quotes: Sequence[str],
    password: str | None,
    rows: Rows = (),
    cells: Cells = (),
) -> CitedPages:
    with ExitStack() as stack:
        pdf = stack.enter_context(closing(_open(data, password)))
        if not 1 <= number <= len(pdf):
            raise NotFound(f"The PDF has no page {number}.")
        try:
            pages = [stack.enter_context(closing(p)) for p in _page_and_next(pdf, number)]
            texts = [stack.enter_context(closing(page.get_textpage())) for page in pages]
            return _drawn(pages, texts, number, _find(texts, passage, quotes, rows, cells))
        except pdfium.PdfiumError:
            raise Unreadable(f"Page {number} of the PDF is damaged.") from None


def _open(data: bytes, password: str | None) -> pdfium.PdfDocument:
    for attempt in dict.fromkeys((None, password or None)):
        try:
            return pdfium.PdfDocument(data, password=attempt)
        except pdfium.PdfiumError as error:
            if error.err_code != pdfium_c.FPDF_ERR_PASSWORD:
                raise Unreadable("The PDF is truncated or damaged.") from None
    raise PasswordNeeded(
        "The password is wrong." if password else "Enter the PDF's password to see this page."
    )


def _page_and_next(pdf: pdfium.PdfDocument, number: int) -> list[pdfium.PdfPage]:
    pages = [pdf[number - 1]]
    try:
        return [*pages, pdf[number]] if number < len(pdf) else pages
    except pdfium.PdfiumError:
        return pages


def _find(
    texts: list[pdfium.PdfTextPage], passage: str, quotes: Sequence[str], rows: Rows, cells: Cells
) -> _Found:
    prose, quoted = _find_prose(texts, passage, quotes)
    located = locate_cells(rows, _characters(texts[0])) if rows else {}
    in_cells = {cell: {_Letter(0, place) for place in places} for cell, places in located.items()}
    lit = prose.union(*in_cells.values())
    notice = None
    if not lit and (rows or letters_of(passage)):
        # A scan often carries a stamp or a page number as its only real text.
        notice = (
            "This page is a scan, so nothing could be highlighted."
            if len(letters_of(texts[0].get_text_range())) < 40
            else "The passage could not be located on this page, so nothing is highlighted."
        )
    elif cells and in_cells.keys().isdisjoint(cells):
        notice = "The cited cell could not be located on this page."
    return _Found(lit, quoted.union(*(in_cells.get(cell, ()) for cell in cells)), notice)


def _character(text: pdfium.PdfTextPage, place: int) -> str:
    return chr(min(pdfium_c.FPDFText_GetUnicode(text, place), 0x10FFFF))


def _characters(text: pdfium.PdfTextPage) -> list[Character]:
    """A wide table is often printed on its side."""
    characters = []
    for place in range(text.count_chars()):
        left, bottom, right, top = text.get_charbox(place, loose=True)
        for _ in range(round(pdfium_c.FPDFText_GetCharAngle(text, place) / (math.pi / 2)) % 4):
            left, bottom, right, top = -top, left, -bottom, right
        characters.append(Character(_character(text, place), (left, bottom, right, top)))
    return characters


def _find_prose(
    texts: list[pdfium.PdfTextPage], passage: str, quotes: Sequence[str]
) -> tuple[set[_Letter], set[_Letter]]:
    letters, printed = [], []
    for page, text in enumerate(texts):
        for place in range(text.count_chars()):
            for letter in folded(_character(text, place)):
                letters.append(_Letter(page, place))
                printed.append(letter)
    words = comparable_words(passage)
    wanted = "".join(words)
    found = {at: letters[to] for at, to in align(words, "".join(printed)).items()}
    if len(found) < _LEAST_FOUND * len(wanted) or all(page for page, _ in found.values()):
        return set(), set()
    quoted = {
        at
        for quote in map(letters_of, quotes)
        if (start := wanted.find(quote)) >= 0
        for at in range(start, start + len(quote))
    }
    return set(found.values()), {found[at] for at in quoted & found.keys()}


def _drawn(
    pages: list[pdfium.PdfPage], texts: list[pdfium.PdfTextPage], number: int, found: _Found
) -> CitedPages:
    images = []
    for index, (page, text) in enumerate(zip(pages, texts, strict=True)):
        lit, quoted = ({at for on, at in each if on == index} for each in found[:2])
        if lit or not index:
            images.append(
                PageImage(
                    number=number + index,
                    image=_picture(page),
                    passage=_boxes(page, text, lit),
                    quotes=_boxes(page, text, quoted),
                )
            )
    return CitedPages(pages=images, notice=found.notice)


def _boxes(page: pdfium.PdfPage, text: pdfium.PdfTextPage, places: set[int]) -> list[Box]:
    """One box for each stretch of a line, whichever way the line runs."""
    merged: list[Box] = []
    previous = -9
    for place in sorted(places):
        left, bottom, right, top = box = text.get_charbox(place, loose=True)
        if merged and place - previous <= 6 and _continues(merged[-1], box):
            was = merged.pop()
            box = min(left, was[0]), min(bottom, was[1]), max(right, was[2]), max(top, was[3])
        merged.append(box)
        previous = place
    return [_on_picture(page, box) for box in merged]


def _continues(line: Box, letter: Box) -> bool:
    for along, across in ((0, 1), (1, 0)):
        size = letter[across + 2] - letter[across]
        level = all(abs(line[edge] - letter[edge]) < size / 3 for edge in (across, across + 2))
        gap = max(letter[along] - line[along + 2], line[along] - letter[along + 2])
        if level and gap < 1.5 * size:
            return True
    return False


def _on_picture(page: pdfium.PdfPage, box: Box) -> Box:
    """PDFium applies the page's rotation and cropping."""
    xs, ys = [], []
    for corner in (box[:2], box[2:]):
        x, y = ctypes.c_int(), ctypes.c_int()
        pdfium_c.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, *corner, x, y)
        xs.append(min(max(x.value, 0), _GRID))
        ys.append(min(max(y.value, 0), _GRID))
    width, height = abs(xs[0] - xs[1]), abs(ys[0] - ys[1])
    return min(xs) / _GRID, min(ys) / _GRID, width / _GRID, height / _GRID


def _picture(page: pdfium.PdfPage) -> str:
    file = io.BytesIO()
    with closing(page.render(scale=_LONG_SIDE / max(*page.get_size(), 1))) as bitmap:
        bitmap.to_pil().convert("RGB").save(file, "JPEG", quality=82)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


if __name__ == "__main__":
    _answer_parent()
