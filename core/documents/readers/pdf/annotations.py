"""What was added to a page: filled form fields, typed-on text, comments and strikes."""

import ctypes
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf import native
from core.documents.readers.pdf.entries import TICKED, UNTICKED, Entry
from core.documents.readers.pdf.native import Box
from core.documents.readers.pdf.page import Rule

_UNSEEN = pdfium_c.FPDF_ANNOT_FLAG_HIDDEN | pdfium_c.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = pdfium_c.FPDF_FORMFIELD_CHECKBOX, pdfium_c.FPDF_FORMFIELD_RADIOBUTTON
_CHOICES = pdfium_c.FPDF_FORMFIELD_COMBOBOX, pdfium_c.FPDF_FORMFIELD_LISTBOX
_LONGEST_QUOTE = 200


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def annotations_of(text_page: pdfium.PdfTextPage, turn: int) -> Annotations:
    found, page = Annotations(), text_page.page
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        try:
            _add(found, annotation, text_page, turn)
        finally:
            pdfium_c.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, text_page: pdfium.PdfTextPage, turn: int) -> None:
    kind = pdfium_c.FPDFAnnot_GetSubtype(annotation)
    # A pop-up only shows the comment of another annotation.
    if kind in (pdfium_c.FPDF_ANNOT_LINK, pdfium_c.FPDF_ANNOT_POPUP):
        return
    if pdfium_c.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return
    if kind == pdfium_c.FPDF_ANNOT_WIDGET:
        text = _value(text_page.page.pdf.formenv, annotation)
    else:
        rich = re.sub("<[^<>]*>", "", _key(annotation, b"RC").replace("</p>", " "))
        text = _key(annotation, b"Contents") or html.unescape(rich)
    text = " ".join(text.split())
    if kind == pdfium_c.FPDF_ANNOT_STRIKEOUT:
        for left, bottom, right, top in (native.upright(b, turn) for b in _marked(annotation)):
            found.strikes.append(Rule(left, right, bottom + (top - bottom) * 0.47))
    if not text:
        return
    is_typed_on = kind == pdfium_c.FPDF_ANNOT_FREETEXT and "Callout" not in _key(annotation, b"IT")
    if is_typed_on or kind == pdfium_c.FPDF_ANNOT_WIDGET:
        found.entries.append(Entry(text, *native.upright(_box(annotation), turn)))
        return
    author = " ".join(_key(annotation, b"T").split())
    marked = " ".join(text_page.get_text_bounded(*box) for box in _marked(annotation))
    quote = " ".join(marked.split())
    quote = quote if len(quote) <= _LONGEST_QUOTE else quote[:_LONGEST_QUOTE] + "…"
    found.remarks.append(f"Comment{author and f' by {author}'}{quote and f' on “{quote}”'}: {text}")


def _value(form: Any, widget: Any) -> str:
    if not form:
        # Joining PDFs often loses their list of fields, and keeps each field with its value.
        if _key(widget, b"FT") == "Btn" or _key(widget, b"AS"):
            state = _key(widget, b"AS")
            return state and (UNTICKED if state == "Off" else TICKED)
        return _key(widget, b"V")
    kind = pdfium_c.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _BOXES:
        return TICKED if pdfium_c.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    value = _string(pdfium_c.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in _CHOICES:
        labels = [
            _string(pdfium_c.FPDFAnnot_GetOptionLabel, form, widget, option)
            for option in range(pdfium_c.FPDFAnnot_GetOptionCount(form, widget))
            if pdfium_c.FPDFAnnot_IsOptionSelected(form, widget, option)
        ]
        return ", ".join(labels) or value
    flags = pdfium_c.FPDFAnnot_GetFormFieldFlags(form, widget)
    is_shown = not flags & pdfium_c.FPDF_FORMFLAG_TEXT_PASSWORD
    return value if kind == pdfium_c.FPDF_FORMFIELD_TEXTFIELD and is_shown else ""


def _key(annotation: Any, key: bytes) -> str:
    return _string(pdfium_c.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Any, *arguments: Any) -> str:
    length = function(*arguments, None, 0)
    buffer = (pdfium_c.FPDF_WCHAR * (length // 2))()
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium_c.FPDF_WCHAR)), length)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _box(annotation: Any) -> Box:
    rect = pdfium_c.FS_RECTF()
    pdfium_c.FPDFAnnot_GetRect(annotation, rect)
    return _around([rect.left, rect.right], [rect.bottom, rect.top])


def _marked(annotation: Any) -> Iterator[Box]:
    """The stretches of text that it highlights, underlines or strikes out."""
    quad = pdfium_c.FS_QUADPOINTSF()
    for index in range(pdfium_c.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium_c.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        yield _around([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4])


def _around(xs: list[float], ys: list[float]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)
